from datetime import date
from decimal import Decimal

import pytest

from tests.formats.owed import owed
from tests.formats.sample import raw_sample
from tests.harness.extraction import charges, flags, read


def changed(*changes, name="810"):
    return read(raw_sample(name, *changes), "x12").only


def test_a_warehouses_bill_for_freight_and_storage():
    record = changed()
    expected = {
        "invoice_id": "W-3003",
        "scac": "SHLG",
        "bill_date": date(2026, 3, 4),
        "due_date": date(2026, 4, 3),
        "account_number": "ACCT-5",
        "currency": "USD",
        "total_amount": 306.75,
        "tax_amount": 18.75,
        "tax_included": False,
        "amount_due": 306.75,
        "unexplained_amount": Decimal("0.001"),
        "pro_number": "PRO-88",
        "origin_zip": "89502",
        "dest_zip": "93721",
        "weight_lbs": 1250,
        "mode": "road",
        "flags": [],
    }
    assert {name: record[name] for name in expected} == expected
    assert charges(record, "amount", "category") == [
        (230, "freight"),
        (Decimal("36.999"), "accessorial"),
        (-2, "discount"),
        (23, "fuel"),
    ]
    assert [party["role"] for party in record["parties"]][:2] == ["seller", "buyer"]


@pytest.mark.parametrize("signs", [(), ("TDS*", "TDS*-", "IT1*1*1", "IT1*1*-1")])
def test_a_credit_is_negative_however_it_is_written(signs):
    record = changed(*signs, name="810_credit")
    assert (record["document_type"], record["total_amount"]) == ("credit_note", -23)
    assert (charges(record, "amount"), flags(record)) == ([(-23,)], [])
    amounts = owed("x12", raw_sample("810"), raw_sample("810_credit", *signs))
    assert amounts == {"W-3003": 306.75, "W-3010": -23}


@pytest.mark.parametrize(
    ("codes", "purpose"),
    [("", "original"), ("DI*07", "copy"), ("DI*01", "cancellation"), ("CO", "replacement")],
)
def test_the_big_says_whether_to_pay(codes, purpose):
    assert changed("DI*00", codes)["purpose"] == purpose


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("DI*00", "ZZ*00", "total_amount:unknown_code"),
        ("18.40*HP", "18.40*PD", "line_items[0].amount:unknown_code"),
        ("18.40*HP", "18.40*", "total_amount:unbalanced"),
        ("LB*18.40*HP", "LB**HP", "line_items[0].amount:missing"),
        ("SAC*C*", "SAC*R*", "line_items[3].amount:unknown_code"),
        ("TDS*30675", "TDS*306.75", "total_amount:bad_number"),
    ],
)
def test_what_cannot_be_read_is_flagged(old, new, flag):
    assert flag in flags(changed(old, new))


@pytest.mark.parametrize(
    "changes",
    [
        ("1250*LB*18.40*HP", "12.5*CW*18.40*HP"),
        ("***200", "***-200"),
        ("CTT", "SAC*N*D500***900~\nSAC*C*D500***900*******15~\nCTT"),
        ("IT1*2", "TXI*ST*18.75~\nIT1*2"),
        ("TXI*ST*18.75", "TXI*ST*10~\nTXI*CT*8.75~\nTXI*TX*18.75"),
        ("TXI*ST*18.75", "SAC*C*H850***1875"),
        ("TXI*ST*18.75", "TXI*ST*10~\nSAC*C*H850***875"),
        ("IT1*1*1250*LB*18.40*HP*VN*LH", "IT1*1~\nSAC*C*D240******0.184*LB*1250"),
    ],
    ids=[
        "a quantity in hundreds",
        "an allowance with a minus sign",
        "charges that are not billed",
        "tax on a line and in the summary",
        "taxes and their total",
        "tax as a charge",
        "tax in both forms",
        "a line that only heads its charge",
    ],
)
def test_each_charge_and_each_tax_counts_once(changes):
    record = changed(*changes)
    assert (record["tax_amount"], record["unexplained_amount"]) == (18.75, Decimal("0.001"))
    assert flags(record) == []


def test_lines_with_different_tracking_numbers_are_shipments():
    record = changed(
        "REF*CN*PRO-88~\n", "", "IT1*2", "REF*2I*A1~\nIT1*2", "SAC*A", "REF*2I*B2~\nSAC*A"
    )
    assert [shipment["pro_number"] for shipment in record["shipments"]] == ["A1", "B2"]
    assert charges(record, "shipment_index") == [(0,), (1,), (1,), (None,)]
