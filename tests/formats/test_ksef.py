"""What KSeF senders write beyond the sample, and what is then owed."""

import re
from datetime import date
from decimal import Decimal

import pytest

from tests.formats.owed import owed
from tests.formats.sample import sample
from tests.harness.extraction import charges, flags, read

CORRECTION = sample("corrections/ksef")
TOTALS = {"P_13_1": 1000, "P_14_1": 230, "P_15": 1230}
DUE_DATE = "<Platnosc><TerminPlatnosci><Termin>2026-04-03</Termin></TerminPlatnosci></Platnosc>"
PAID = "<Platnosc><Zaplacono>1</Zaplacono><DataZaplaty>2026-03-04</DataZaplaty></Platnosc>"
NAMES_ADVANCE = "<FakturaZaliczkowa><NrFaZaliczkowej>ZAL-1</NrFaZaliczkowej></FakturaZaliczkowa>"


def elements(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def row(**values):
    return elements(FaWiersz=elements(**values))


def invoice(kind, *content, **totals):
    """The sample's parties, with a number such as ZAL-1."""
    head = elements(KodWaluty="PLN", P_1="2026-03-04", P_2=f"{kind}-1", **(totals or TOTALS))
    body = elements(Fa=head + elements(RodzajFaktury=kind) + "".join(content))
    return re.sub("<Fa>.*</Fa>", body, sample("ksef"), flags=re.DOTALL)


def record_of(kind, *content, **totals):
    return read(invoice(kind, *content, **totals), "ksef").only


def corrects(*numbers):
    return "".join(elements(DaneFaKorygowanej=elements(NrFaKorygowanej=n)) for n in numbers)


def partly_paid(amount, marker=1):
    payment = elements(KwotaZaplatyCzesciowej=amount)
    return elements(Platnosc=elements(ZnacznikZaplatyCzesciowej=marker, ZaplataCzesciowa=payment))


def adjusted(added=0, deducted=0, reason="Cło", **result):
    lists = elements(
        Obciazenia=elements(Kwota=added, Powod=reason), Odliczenia=elements(Kwota=deducted)
    )
    return elements(Rozliczenie=lists + elements(**result))


def test_a_freight_bill_has_its_trip_its_parties_and_its_references():
    record = read(sample("ksef"), "ksef").only
    assert (record["document_key"], record["mode"]) == ("5550001119:FV/8/008", "road")
    assert (record["delivery_date"], record["due_date"]) == (date(2026, 3, 2), date(2026, 4, 3))
    assert [item["description"] for item in record["items"]] == ["Meble"]
    assert {p["role"]: (p["tax_id"], p["zip"], p["city"]) for p in record["parties"]} == {
        "seller": ("5550001119", "33-100", "Tarnów"),
        "buyer": ("DE123456789", None, None),
        "ship_from": (None, "30-701", None),
        "ship_to": (None, "01067", "Dresden"),
    }
    assert [(each["type"], each["number"], each["date"]) for each in record["references"]] == [
        ("purchase_order", "PO-9", date(2026, 2, 20)),
        ("contract", "U-5", None),
    ]
    assert charges(record, "quantity", "unit", "rate")[0] == (520, "km", Decimal("2.5"))
    assert [part["amount"] for part in record["line_items"][0]["parts"]] == [-50]


def test_several_transports_are_shipments():
    second = elements(Transport=elements(RodzajTransportu=2, NrZleceniaTransportu="T-78"))
    record = read(sample("ksef", "</Transport>", "</Transport>" + second), "ksef").only
    shipments = [(each["pro_number"], each["mode"]) for each in record["shipments"]]
    assert (shipments, record["flags"]) == ([("T-77", "road"), ("T-78", "rail")], [])


@pytest.mark.parametrize("factor", ["", "<Podmiot3><Rola>1</Rola></Podmiot3>"])
def test_a_factors_account_is_the_payees(factor):
    xml = sample("ksef", "RachunekBankowy>", "RachunekBankowyFaktora>", "<Fa>", factor + "<Fa>")
    parties = read(xml, "ksef").only["parties"]
    assert [party["role"] for party in parties if party["bank_account"]] == ["payee"]


@pytest.mark.parametrize(
    ("text", "category", "accessorial"),
    [
        ("Usługa transportowa Łódź - Rabat", "freight", None),
        ("Transport w tym opłaty drogowe", "freight", None),
        ("DOPŁATA PALIWOWA", "fuel", None),
        ("Opłaty drogowe", "accessorial", "toll"),
        ("Rabat za transport", "discount", None),
    ],
)
def test_polish_words_give_the_category(text, category, accessorial):
    record = record_of("VAT", row(P_7=text, P_11=1000))
    assert charges(record, "category", "accessorial") == [(category, accessorial)]


@pytest.mark.parametrize(
    ("rows", "amounts", "tax_included"),
    [
        ([{"P_11": 1000, "P_11A": 1230}], [1000], False),
        ([{"P_11A": 1230}], [1230], True),
        ([{"P_11": 900, "P_11A": 1107}, {"P_11A": 123}], [1107, 123], True),
        ([{"P_11": 900}, {"P_11A": 123, "P_11Vat": 23}], [900, 100], False),
        ([{"P_8B": 320, "P_9A": "3.125"}], [1000], False),
        ([{"P_8B": 2, "P_9B": 620, "P_10": 10}], [1230], True),
    ],
)
def test_rows_may_be_net_or_gross_or_have_only_a_price(rows, amounts, tax_included):
    record = record_of("VAT", *(row(**each) for each in rows))
    assert charges(record, "amount") == [(amount,) for amount in amounts]
    assert (record["tax_included"], record["unexplained_amount"]) == (tax_included, 0)
    assert record["flags"] == []


def test_vat_in_zlotys_is_not_added_to_the_vat_in_the_invoices_currency():
    xml = sample("ksef", "PLN", "EUR", "<P_15>", "<P_14_1W>1290.00</P_14_1W><P_15>")
    record = read(xml, "ksef").only
    assert (record["currency"], record["tax_amount"], record["flags"]) == ("EUR", 300, [])


def test_a_margin_invoice_shows_no_vat():
    record = record_of("VAT", row(P_11A=900), P_13_11=900, P_15=900)
    assert (record["tax_amount"], record["unexplained_amount"], record["flags"]) == (None, 0, [])


@pytest.mark.parametrize(("totals", "amount"), [(TOTALS, 1000), ({"P_15": 1230}, 1230)])
def test_a_simplified_invoice_needs_no_prices(totals, amount):
    record = record_of("UPR", row(P_7="Kurier"), **totals)
    assert charges(record, "description", "amount") == [("Kurier", amount)]
    assert (record["unexplained_amount"], record["flags"]) == (0, [])


@pytest.mark.parametrize(
    ("xml", "flag"),
    [
        (sample("ksef", ">30.00<", ">3.00<"), "total_amount:unbalanced"),
        (sample("ksef", ">300.00<", ">30.00<"), "total_amount:unbalanced"),
        (sample("ksef", "<P_11>30.00</P_11>", ""), "line_items[1].amount:missing"),
        (sample("ksef", ">VAT<", ">PRO<"), "purpose:unknown_code"),
        (sample("ksef", "<RodzajFaktury>VAT</RodzajFaktury>", ""), "purpose:missing"),
        (CORRECTION.replace("<StanPrzed>1</StanPrzed>", ""), "total_amount:unbalanced"),
        (CORRECTION.replace("<StanPrzed>1", "<StanPrzed>2"), "line_items[0].amount:unknown_code"),
        (invoice("VAT"), "line_items[0].amount:missing"),
        (invoice("VAT", row(P_11=1230)), "total_amount:unbalanced"),
        (invoice("ZAL", **TOTALS | {"P_15": 1320}), "total_amount:unbalanced"),
        (invoice("ROZ", row(P_11=900)), "total_amount:unbalanced"),
        (invoice("ROZ", row(P_11=3000), **TOTALS | {"P_15": 1320}), "total_amount:unbalanced"),
    ],
    ids=lambda value: value[:40] if "<" not in value else "",
)
def test_a_damaged_invoice_is_flagged(xml, flag):
    assert flag in flags(read(xml, "ksef").only)


@pytest.mark.parametrize(
    ("content", "due"),
    [
        (PAID, 0),
        (partly_paid(200), 1030),
        (partly_paid(1230, marker=2), 0),
        (adjusted(70, 100), 1200),
        (adjusted(70, 100, DoZaplaty=1200) + partly_paid(200), 1000),
        (adjusted(70, 100, DoZaplaty=1000) + partly_paid(200), 1000),
        (adjusted(0, 1300, DoRozliczenia=70), 0),
        (PAID.replace(">1<", ">2<"), "unknown_code"),
        (partly_paid(200, marker=3), "unknown_code"),
        (partly_paid(2000), "ambiguous"),
        (elements(Platnosc=elements(ZnacznikZaplatyCzesciowej=1)), "ambiguous"),
        (adjusted(0, 200) + partly_paid(200), "ambiguous"),
        (adjusted(70, 100, DoZaplaty=1230), "ambiguous"),
        (adjusted(0, 100, DoRozliczenia=70), "ambiguous"),
        (adjusted(70, reason="Zaległość z lutego", DoZaplaty=1300), "ambiguous"),
    ],
)
def test_the_amount_due_follows_the_payments_additions_and_deductions(content, due):
    record = record_of("VAT", row(P_11=1000), content)
    expected = (None, [f"amount_due:{due}"]) if isinstance(due, str) else (due, [])
    assert (record["amount_due"], flags(record)) == expected


def test_an_addition_that_is_already_in_the_total_is_not_added_again():
    record = record_of("VAT", row(P_11=1000), adjusted(70), **TOTALS | {"P_15": 1300})
    assert (record["amount_due"], record["unexplained_amount"], record["flags"]) == (1300, 0, [])


def test_a_correction_takes_back_its_rows_as_they_were():
    record = read(CORRECTION, "ksef").only
    assert (record["document_type"], record["purpose"]) == ("correction", "supplement")
    assert (charges(record, "amount"), record["flags"]) == ([(-1250,), (1150,)], [])
    assert [line["parts"][0]["amount"] for line in record["line_items"]] == [50, -50]
    assert owed("ksef", sample("ksef"), CORRECTION) == {"FV/8/008": 1000, "FK/8/001": -123}


def test_a_rebate_on_several_invoices_counts_once_and_waits_for_them_all():
    rebate = invoice("KOR", corrects("FV/8/008", "VAT-1"), P_13_1=-100, P_14_1=-23, P_15=-123)
    bills = sample("ksef"), invoice("VAT", row(P_11=1000))
    assert owed("ksef", *bills, rebate) == {"FV/8/008": 1000, "VAT-1": 1230, "KOR-1": -123}
    assert owed("ksef", bills[0], rebate)["KOR-1"] is None


def test_a_correction_that_repeats_its_invoices_payment_is_not_taken_as_paid():
    record = read(CORRECTION.replace("</Fa>", PAID + "</Fa>"), "ksef").only
    assert (record["amount_due"], flags(record)) == (None, ["amount_due:ambiguous"])


@pytest.mark.parametrize(("terms", "advance_due"), [(DUE_DATE, 1230), (PAID, 0), ("", 0)])
@pytest.mark.parametrize("order", [{"P_11": 3000}, {"P_11A": 3690}])
def test_an_advance_is_not_paid_again_with_its_settlement(terms, advance_due, order):
    advance = invoice("ZAL", terms)
    settlement = invoice("ROZ", NAMES_ADVANCE, row(**order), P_13_1=2000, P_14_1=460, P_15=2460)
    assert owed("ksef", advance, settlement) == {"ZAL-1": advance_due, "ROZ-1": 2460}


def test_the_charges_of_an_advance_and_its_settlement_add_up_to_the_order():
    settlement = record_of("ROZ", NAMES_ADVANCE, row(P_11=3000), P_13_1=2000, P_14_1=460, P_15=2460)
    assert charges(record_of("ZAL", row(P_11=3000)), "code", "amount") == [("P_13_1", 1000)]
    assert charges(settlement, "code", "amount") == [(None, 3000), ("ZAL", -1000)]


@pytest.mark.parametrize(
    ("content", "due"),
    [
        (row(P_11=1000), None),
        (row(P_11=1000) + partly_paid(615), 615),
        (row(P_11=1500) + row(P_11=-500), 1230),
        (row(P_11=1500) + partly_paid(615), None),
        (row(P_11=1500) + adjusted(0, 30, DoZaplaty=1200), 1200),
        (row(P_11=1500) + elements(ZaliczkaCzesciowa=elements(P_15Z=230)), 1000),
    ],
)
def test_a_settlement_needs_review_unless_it_deducts_the_advance_exactly_once(content, due):
    assert owed("ksef", invoice("ROZ", NAMES_ADVANCE, content)) == {"ROZ-1": due}


def test_an_advance_and_a_settlement_can_both_be_corrected():
    less, more = {name: -amount for name, amount in TOTALS.items()}, TOTALS
    unchanged = row(P_11=3000, StanPrzed=1) + row(P_11=3000)
    documents = (
        invoice("ZAL", DUE_DATE),
        invoice("ROZ", NAMES_ADVANCE, row(P_11=3000), P_13_1=2000, P_14_1=460, P_15=2460),
        invoice("KOR_ZAL", corrects("ZAL-1"), DUE_DATE, **less),
        invoice("KOR_ROZ", corrects("ROZ-1"), unchanged, **more),
    )
    assert sum(owed("ksef", *documents).values()) == 3690
