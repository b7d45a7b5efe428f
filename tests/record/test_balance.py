from decimal import Decimal

import pytest

from tests.harness.extraction import charges, flags, read

MAPPING = """
record: I
required: []
negate_when: "@credit"
fields:
  currency: {path: "@currency", default: USD}
  total_amount: Total
  tax_amount: {path: Tax, optional: true}
  tax_included: {path: "@included", optional: true}
  document_type: {path: "@type", optional: true}
line_items:
  - {each: L, amount: ., optional: true, parts: {each: "self::*[@part]", amount: "@part"}}
  - {each: Off, amount: ., optional: true, category: {value: discount}}
"""
UNBALANCED = ["total_amount:unbalanced"]


def invoice(total, *lines, more="", attributes="", settings=""):
    body = "".join(f"<L>{line}</L>" for line in lines)
    return read(f"<I {attributes}><Total>{total}</Total>{body}{more}</I>", MAPPING + settings).only


@pytest.mark.parametrize(
    ("currency", "total", "lines", "raised"),
    [
        ("USD", "1.01", 1, []),
        ("USD", "1.011", 1, UNBALANCED),
        ("USD", "0.98", 1, UNBALANCED),
        ("USD", "5.025", 5, []),
        ("USD", "5.03", 5, UNBALANCED),
        ("JPY", "2", 1, []),
        ("JPY", "3", 1, UNBALANCED),
        ("KWD", "1.001", 1, []),
        ("KWD", "1.002", 1, UNBALANCED),
    ],
)
def test_rounding_may_explain_half_a_minor_unit_a_charge_and_at_least_one(
    currency, total, lines, raised
):
    record = invoice(total, *[1] * lines, attributes=f"currency='{currency}'")
    assert (record["unexplained_amount"], flags(record)) == (Decimal(total) - lines, raised)
    assert record["total_amount"] == Decimal(total)


@pytest.mark.parametrize(
    ("total", "stated", "included", "unexplained"),
    [(120, "", False, 0), (100, "", True, 0), (150, "", False, 30), (100, "no", False, -20)],
)
def test_tax_is_on_top_unless_the_mapping_or_the_balance_says_otherwise(
    total, stated, included, unexplained
):
    record = invoice(total, 100, more="<Tax>20</Tax>", attributes=f"included='{stated}'")
    assert (record["tax_included"], record["unexplained_amount"]) == (included, unexplained)


def test_a_format_whose_charges_usually_hold_the_tax_falls_back_on_that():
    usually = "balance: {tax_usually_included: true}"
    found = (invoice(total, 100, more="<Tax>20</Tax>", settings=usually) for total in (120, 150))
    assert [(r["tax_included"], r["unexplained_amount"]) for r in found] == [(False, 0), (True, 50)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"lines": ()},
        {"lines": (1, "x")},
        {"lines": (1, "EUR 1")},
        {"lines": (1,), "more": "<Tax>x</Tax>"},
        {"lines": (1,), "settings": "balance: false"},
        {"lines": (1,), "more": "<R>x</R>", "settings": "balance: {includes: [R]}"},
    ],
)
def test_nothing_is_said_of_a_balance_that_cannot_be_worked_out(arguments):
    record = invoice(999, *arguments.pop("lines"), **arguments)
    assert record["unexplained_amount"] is None
    assert UNBALANCED[0] not in flags(record)


def test_an_unreadable_tax_is_not_needed_where_the_charges_hold_it():
    record = invoice(1, 1, more="<Tax>x</Tax>", attributes="included='yes'")
    assert record["unexplained_amount"] == 0


def test_a_charge_with_too_many_decimals_counts_as_it_is_written():
    record = invoice("1.00", "0.33333333", "0.66666667")
    first = charges(record, "amount", "original_amount", "original_currency")[0]
    assert (first, record["unexplained_amount"]) == ((None, Decimal("0.33333333"), "USD"), 0)
    assert flags(record) == [f"line_items[{n}].amount:excess_precision" for n in (0, 1)]


@pytest.mark.parametrize(
    ("total", "lines"), [("5.00", ["0.33333333"]), ("999999999999", ["-999999999999"])]
)
def test_a_gap_that_fits_no_amount_is_null_and_still_flagged(total, lines):
    record = invoice(total, *lines)
    assert (record["unexplained_amount"], flags(record)[0]) == (None, UNBALANCED[0])


@pytest.mark.parametrize(
    ("total", "discounts", "amounts", "raised"),
    [
        (70, [30], [-30], []),
        (70, [-30], [-30], []),
        (60, [30, -10], [-30, -10], []),
        (130, [30], [30], []),
        (55, [30], [30], UNBALANCED),
    ],
)
def test_an_unsigned_discount_takes_the_sign_that_balances(total, discounts, amounts, raised):
    record = invoice(total, 100, more="".join(f"<Off>{amount}</Off>" for amount in discounts))
    assert ([amount for (amount,) in charges(record, "amount")[1:]], flags(record)) == (
        amounts,
        raised,
    )


def test_an_unsigned_discount_on_a_credit_note_is_given_back():
    record = invoice(70, 100, more="<Off>30</Off>", attributes="credit=''")
    assert (record["total_amount"], charges(record, "amount")) == (-70, [(-100,), (30,)])


def test_of_two_readings_that_balance_with_other_signs_neither_is_taken():
    record = invoice(110, 100, more="<Off>10</Off><Tax>20</Tax>")
    assert (charges(record, "amount")[1], flags(record)) == ((10,), UNBALANCED)


@pytest.mark.parametrize(("line", "tax"), [(100, 22), (-100, 22), (100, -22), (-100, -22)])
def test_a_credit_notes_charges_and_tax_follow_its_negative_total(line, tax):
    more = f"<L part='{line // 10}'>{line}</L><Tax>{tax}</Tax>"
    record = invoice(-122, more=more, attributes="type='credit_note'")
    (charge,) = record["line_items"]
    assert (charge["amount"], charge["parts"][0]["amount"]) == (-100, -10)
    assert (record["tax_amount"], record["flags"]) == (-22, [])


def test_an_invoice_with_a_negative_total_keeps_its_positive_charges():
    record = invoice(-100, 100)
    assert (charges(record, "amount"), flags(record)) == ([(100,)], UNBALANCED)


@pytest.mark.parametrize(("total", "unexplained"), [(90, 0), (92, 0), (95, 5)])
@pytest.mark.parametrize("sign", [1, -1])
def test_what_a_total_includes_always_counts_and_what_it_may_include_only_if_that_balances(
    total, unexplained, sign
):
    includes = "[{path: Kept, negate_when: true()}, Absent, {path: Stamp, when: Absent}]"
    rules = f"balance: {{includes: {includes}, may_include: [Stamp]}}"
    credit = "credit=''" * (sign < 0)
    more = "<Kept>10</Kept><Stamp>2</Stamp>"
    record = invoice(total, 100, more=more, settings=rules, attributes=credit)
    assert record["unexplained_amount"] == sign * unexplained
