from datetime import date
from decimal import Decimal

import pytest

from tests.formats.owed import owed
from tests.formats.sample import raw_sample
from tests.harness.extraction import charges, flags, kilograms, read

TOTAL = Decimal("1011.50")


def changed(*changes, name="invoic"):
    return read(raw_sample(name, *changes), "edifact").only


def test_a_forwarders_invoic():
    record = changed()
    expected = {
        "invoice_id": "F-1001",
        "document_key": "F-1001",
        "bill_date": date(2026, 3, 4),
        "due_date": date(2026, 4, 3),
        "purpose": "original",
        "account_number": "C-42",
        "freight_terms": "prepaid",
        "currency": "EUR",
        "total_amount": TOTAL,
        "tax_amount": 161.5,
        "amount_due": TOTAL,
        "unexplained_amount": 0,
        "pro_number": "CMR-5150",
        "ship_date": date(2026, 2, 26),
        "delivery_date": date(2026, 3, 2),
        "origin_zip": "24103",
        "dest_country": "FR",
        "weight_lbs": kilograms(1250),
        "pieces": 4,
        "mode": "road",
        "flags": [],
    }
    assert {name: record[name] for name in expected} == expected
    assert charges(record, "amount", "category", "rate", "rate_basis") == [
        (800, "freight", 64, "100 KGM"),
        (90, "fuel", 100, None),
        (-40, "discount", 5, None),
    ]
    assert [part["amount"] for part in record["line_items"][1]["parts"]] == [-10]
    assert [(r["type"], r["number"], r["date"]) for r in record["references"]] == [
        ("purchase_order", "PO-77", date(2026, 2, 20)),
        ("waybill", "CMR-5150", None),
    ]
    assert [(p["role"], p["tax_id"], p["bank_account"]) for p in record["parties"][:2]] == [
        ("seller", "DE123456789", "DE02120300000000202051"),
        ("buyer", "FR12345678901", None),
    ]


def test_an_ocean_carriers_iftfcc_ties_its_charges_to_its_consignments():
    record = changed(name="iftfcc")
    names = "scac", "currency", "total_amount", "unexplained_amount", "freight_terms"
    assert [record[name] for name in names] == ["ABCD", "USD", 3390, 0, "collect"]
    assert charges(record, "amount", "shipment_index") == [
        (2000, 0),
        (110, 0),
        (1250, 1),
        (30, None),
    ]
    names = (
        "pro_number",
        "mode",
        "origin_port",
        "dest_port",
        "equipment_type",
        "pieces",
        "weight_lbs",
    )
    assert [[shipment[name] for name in names] for shipment in record["shipments"]] == [
        ["BL-1", "sea", "CNSHA", "NLRTM", "42G1", 20, kilograms(8000)],
        ["BL-2", "sea", "CNSHA", "NLRTM", "22G1", 5, kilograms(900)],
    ]
    assert flags(record) == ["line_items[1].rate:other_currency"]


def test_a_consignments_amount_is_a_charge_only_if_the_heading_has_none():
    first, second = "CNI+1+BL-1'\nTCC+101021'\nMOA+64:2140", "CNI+2+BL-2'\nTCC+101021'\nMOA+64:1250"
    totals = "CNI+1+BL-1", first, "CNI+2+BL-2", second
    assert changed(*totals, name="iftfcc")["unexplained_amount"] == 0
    text = raw_sample("iftfcc")
    record = changed(text[text.index("TCC") : text.index("NAD")], "", *totals, name="iftfcc")
    assert (charges(record, "amount", "shipment_index"), flags(record)) == (
        [(2140, 0), (1250, 1)],
        [],
    )


def test_a_charge_that_is_only_in_another_currency_is_not_taken_for_dollars():
    line = changed("MOA+23:110.00:USD'\n", "", name="iftfcc")["line_items"][1]
    assert (line["amount"], line["original_amount"], line["original_currency"]) == (
        None,
        100,
        "EUR",
    )


def test_a_credit_note_is_negative_and_reduces_what_is_owed():
    record = changed(name="credit_note")
    assert (record["document_type"], record["tax_amount"]) == ("credit_note", Decimal("-17.10"))
    assert (charges(record, "amount"), flags(record)) == ([(-90,)], [])
    assert record["references"][0]["type"] == "original_invoice"
    amounts = owed("edifact", raw_sample("invoic"), raw_sample("credit_note"))
    assert amounts == {"F-1001": TOTAL, "G-12": Decimal("-107.10")}


def test_a_negative_credit_note_is_clear_only_in_iftfcc():
    assert "total_amount:ambiguous" in flags(changed("+86:", "+86:-", name="credit_note"))
    signed = "BGM+780", "BGM+381", "MOA+39:", "MOA+39:-", "MOA+23:", "MOA+23:-"
    for changes in (signed, signed[:2]):
        record = changed(*changes, name="iftfcc")
        assert (record["total_amount"], record["unexplained_amount"]) == (-3390, 0)


@pytest.mark.parametrize(
    ("bgm", "purpose", "flag"),
    [
        ("380+F-1001", "original", None),
        ("380+F-1001+5", "replacement", None),
        ("384+F-1001+9", "replacement", None),
        ("383+F-1001+9", "supplement", None),
        ("380+F-1001+1", "cancellation", "record:not_payable"),
        ("380+F-1001+7", "copy", "record:not_payable"),
        ("325+F-1001+5", "pro_forma", "record:not_payable"),
        ("380+F-1001+4", None, "purpose:unknown_code"),
        ("382+F-1001+9", None, "purpose:ambiguous"),
        ("999+F-1001+9", None, "total_amount:unknown_code"),
    ],
)
def test_the_bgm_says_whether_to_pay(bgm, purpose, flag):
    record = changed("380+F-1001+9", bgm)
    assert record["purpose"] == purpose
    assert flag in flags(record) if flag else flags(record) == []


def test_a_test_interchange_is_not_payable():
    assert changed("0900+4711", "0900+4711++++++1")["purpose"] == "test"


@pytest.mark.parametrize(
    ("changes", "amounts"),
    [
        (("MOA+203:800.00'\n", ""), [800, 90, -40]),
        (("MOA+203:90.00", "MOA+66:100.00"), [800, 100, -10, -40]),
        (("MOA+203:90.00'\n", ""), [800, 100, -10, -40]),
        (("MOA+204:40.00", "MOA+8:-40.00"), [800, 90, -40]),
        (("MOA+204:40.00'\n", "", "MOA+131:50", "MOA+131:40"), [800, 90, -40]),
        (("LIN+1+", "ALC+C++5'\nMOA+8:7'\nALC+N'\nMOA+8:9'\nLIN+1+"), [800, 90, -40]),
        (("UNS+S", "LIN+3++X+1:2'\nQTY+47:1'\nPRI+AAA:5'\nUNS+S"), [800, 90, -40]),
        (("MOA+203:90.00'\nPRI+AAB:100'\nALC+A'\nMOA+204:10", "ALC+C'\nMOA+23:90"), [800, 90, -40]),
        (("MOA+176:161.50'\n", ""), [800, 90, -40]),
        (("MOA+77:1011.50", "MOA+77:1100:USD'\nMOA+77:1011.50:EUR"), [800, 90, -40]),
    ],
    ids=[
        "a quantity and a price per 100",
        "a line before its allowance",
        "a gross price",
        "an allowance with a minus sign",
        "an allowance whose amount is in the summary",
        "charges that are not billed",
        "a sub-line",
        "a line that only heads its charges",
        "tax only by rate",
        "a total in two currencies",
    ],
)
def test_each_charge_counts_once(changes, amounts):
    record = changed(*changes)
    assert [amount for (amount,) in charges(record, "amount")] == amounts
    assert (record["total_amount"], record["unexplained_amount"], flags(record)) == (TOTAL, 0, [])


@pytest.mark.parametrize(
    ("new", "due"),
    [
        ("MOA+77:1011.50'\nMOA+113:11.50", 1000),
        ("MOA+113:11.50'\nMOA+9:1000", 1000),
        ("MOA+113:-11.50'\nMOA+9:1000", 1000),
        ("MOA+388:1011.50'\nMOA+165:0.50'\nMOA+9:1012", 1012),
        ("MOA+39:1011.50'\nMOA+113:11.50'\nMOA+9:1011.50", None),
    ],
)
def test_the_amount_due_leaves_out_what_was_prepaid(new, due):
    record = changed("MOA+77:1011.50", new)
    assert (record["total_amount"], record["amount_due"]) == (TOTAL, due)
    assert flags(record) == ([] if due else ["amount_due:ambiguous"])


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("MOA+77:1011.50", "MOA+77:1111.50", "total_amount:unbalanced"),
        ("MOA+77:1011.50'\n", "", "total_amount:missing"),
        ("ALC+A++++DI", "ALC+J++++DI", "line_items[2].amount:unknown_code"),
        ("CUX+2:EUR:4'\n", "", "currency:missing"),
        ("TOD+5+PP", "TOD+5+IC", "amount_due:ambiguous"),
        ("137:20260304:102", "137:040326:2", "bill_date:bad_date"),
        ("11:20260226:102", "11:202602:610", "ship_date:bad_date"),
        ("CNT+7:1250:KGM", "CNT+7:1250", "weight_lbs:unknown_unit"),
    ],
)
def test_what_cannot_be_read_is_flagged(old, new, flag):
    assert flags(changed(old, new)) == [flag]


def test_tax_that_only_the_lines_state_is_added_up():
    summary = "MOA+176:161.50'\n", "", "MOA+124:161.50'\n", ""
    record = changed(*summary, "PRI+AAB:100", "TAX+7+VAT'\nMOA+124:9.50")
    assert (record["tax_amount"], flags(record)) == (161.5, [])


def test_lines_with_their_own_waybills_are_shipments():
    first, second = "RFF+AAM:W1'\nNAD+CN+++A++++1011+NL'\nLIN+2", "RFF+AAM:W2'\nALC+A'\n"
    record = changed("LIN+2", first, "ALC+A'\nMOA+204:10", f"{second}MOA+204:10")
    lanes = [(each["pro_number"], each["dest_zip"], each["mode"]) for each in record["shipments"]]
    assert lanes == [("W1", "1011", "road"), ("W2", None, "road")]
    assert charges(record, "shipment_index") == [(0,), (1,), (None,)]
