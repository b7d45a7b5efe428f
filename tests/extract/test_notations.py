"""Numbers and dates, in their many spellings."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.extraction import flags, read

COMMA = "decimal_separator: ','"


def record_of(field, text, conventions):
    mapping = f"record: I\nrequired: []\nfields:\n  {field}: {{path: V, {conventions}}}"
    return read(f"<I><V>{text}</V></I>", mapping).only


@pytest.mark.parametrize(
    ("conventions", "texts", "expected"),
    [
        ("", "1234.5|1,234.50|1 234.5|1\u202f234.5|1'234.5|+1234.5|001234.500000000", "1234.5"),
        ("", "$1,234.50|USD 1234.5|1234.5 usd|1234.5€|US$ 1234.5|1234.5 DR|1234.5EUR", "1234.5"),
        ("", "-5|5-|(5.00)|\u22125|-$5|$-5|($5)|5 CR|- 5|5.00CR", "-5"),
        ("", ".5|0.5|$.50", "0.5"),
        ("", "5.|5", "5"),
        ("", "12,34,567", "1234567"),
        ("", "999999999999.999999", "999999999999.999999"),
        (COMMA, "1234,5|1.234,50|1 234,5 kr|R$ 1.234,50", "1234.5"),
        ("implied_decimals: 2", "-5|5-|-0005", "-0.05"),
    ],
)
def test_a_number_is_read_in_its_usual_spellings(conventions, texts, expected):
    for text in texts.split("|"):
        assert record_of("total_amount", text, conventions)["total_amount"] == Decimal(expected), (
            text
        )


@pytest.mark.parametrize(
    ("conventions", "texts", "code", "hint"),
    [
        ("", "12,5|1.234,50|0,125|1234,567", "bad_number", 'decimal_separator: ","'),
        (COMMA, "12.5|1,234.50|0.125", "bad_number", 'decimal_separator: "."'),
        ("thousands_separator: ''", "1,250.00", "bad_number", "thousands_separator"),
        ("implied_decimals: 2", "17.00", "bad_number", "implied_decimals"),
        ("", "N/A|NaN|inf|1e3|1_000|--5|(-5)|-5 CR|5%|5K|1.2.3|1,23,4|12 34|٥|²|-|.|0x10|5 10",  # noqa: RUF001
         "bad_number", "not a number"),
        ("", "0.0000001|1000000000000|-1000000000000", "excess_precision", "never rounded"),
    ],
)  # fmt: skip
def test_a_number_in_another_convention_is_flagged_with_its_remedy(conventions, texts, code, hint):
    for text in texts.split("|"):
        record = record_of("total_amount", text, conventions)
        (flag,) = record["flags"]
        assert (record["total_amount"], flag["code"], flag["raw"]) == (None, code, text)
        assert hint in flag["hint"], text


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(-(10**18) + 1, 10**18 - 1), st.integers(0, 6), st.sampled_from(["f", ",f"]))
def test_an_amount_survives_xml_and_avro_exactly(digits, decimals, form):
    amount = Decimal(int(Decimal(digits).scaleb(decimals - 6))).scaleb(-decimals)
    text = format(amount, form)
    assert record_of("total_amount", text, "")["total_amount"] == amount
    european = text.translate(str.maketrans(",.", ".,"))
    assert record_of("total_amount", european, COMMA)["total_amount"] == amount


@pytest.mark.parametrize(
    ("formats", "texts"),
    [
        ("", "2026-03-04|20260304|2026-03-04Z|2026-03-04-05:00|2026-W10-3|2026-03-04 10:00"),
        ("", "2026-03-04T23:59:59.123-11:00|2026-03-04t00:00:00z|20260304T101500+0100"),
        ("'%m/%d/%Y'", "03/04/2026|3/4/2026|2026-03-04"),
        ("'%d-%b-%y'", "04-Mar-26|4-MAR-26"),
        ("'%y%m%d', '%d.%m.%Y %H:%M'", "260304|20260304|04.03.2026 10:00"),
    ],
)
def test_a_date_is_read_as_written(formats, texts):
    for text in texts.split("|"):
        record = record_of("bill_date", text, f"date_formats: [{formats}]")
        assert record["bill_date"] == date(2026, 3, 4), text


@pytest.mark.parametrize(
    ("formats", "text", "code", "hint"),
    [
        ("", "03/04/2026", "bad_date", '"%m/%d/%Y" or "%d/%m/%Y"'),
        ("'%m/%d/%Y'", "25/03/2026", "bad_date", '"%d/%m/%Y"'),
        ("'%m/%d/%Y'", "03/04/26", "bad_date", "%m/%d/%y"),
        ("'%m/%d/%Y', '%d/%m/%Y'", "03/04/2026", "ambiguous", "different days"),
        ("'%Y%m%d'", "2026111", "bad_date", "not a real day"),
        ("", "2026-02-30", "bad_date", "not a real day"),
        ("", "0001-01-01", "bad_date", "not a real day"),
        ("", "2026-03", "bad_date", "not a real day"),
    ],
)
def test_a_date_is_never_guessed(formats, text, code, hint):
    record = record_of("bill_date", text, f"date_formats: [{formats}]")
    (flag,) = record["flags"]
    assert (record["bill_date"], flag["code"]) == (None, code)
    assert hint in flag["hint"]


SEVERAL_NUMBERS = """
record: I
required: []
balance: false
fields: {total_amount: T, weight_lbs: W}
line_items: {each: C, amount: .}
"""


@pytest.mark.parametrize("text", ["1,250", "1.250", "-$1,250"])
def test_a_decimal_comma_puts_the_records_other_marks_in_doubt(text):
    xml = f"<I><T>{text}</T><W>2.000</W><C>12,50</C><C>7</C><C>1,250.00</C></I>"
    record, following = read(f"<B>{xml}<I><T>1,250</T></I></B>", SEVERAL_NUMBERS).records
    assert set(flags(record)) == {
        "total_amount:ambiguous",
        "weight_lbs:ambiguous",
        "line_items[0].amount:bad_number",
    }
    assert (record["total_amount"], record["weight_lbs"]) == (None, None)
    assert [charge["amount"] for charge in record["line_items"]] == [None, 7, 1250]
    assert following["total_amount"] == 1250


@pytest.mark.parametrize(
    ("settings", "charge"),
    [("", "junk"), ("decimal_separator: .", "12,50"), ("thousands_separator: ','", "12,50")],
)
def test_a_comma_groups_thousands_if_that_is_stated_or_not_contradicted(settings, charge):
    record = read(f"<I><T>1,250</T><W>1</W><C>{charge}</C></I>", SEVERAL_NUMBERS + settings).only
    assert (record["total_amount"], flags(record)) == (1250, ["line_items[0].amount:bad_number"])
