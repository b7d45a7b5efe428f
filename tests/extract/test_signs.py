"""A credit note never comes out as an amount to pay."""

import pytest

from tests.harness.extraction import charges, flags, read

FIELDS = """
record: I
required: []
line_items: {each: L, amount: ., optional: true}
fields:
  total_amount: {path: T, optional: true}
  amount_due: {path: D, optional: true}
"""
TYPED = FIELDS + "  document_type: K\n"
BY_CODE = "negate_when: {path: K, is: credit_note, otherwise: invoice}\n"
BY_XPATH = "negate_when: K = 'credit_note'\n"
EITHER_SIGN = "keep_negative_credits: true\n"


def record_of(mapping, total, line=None, kind="credit_note"):
    return read(f"<I><K>{kind}</K><T>{total}</T><L>{line or total}</L></I>", mapping).only


@pytest.mark.parametrize("total", ["-70.25", "70.25-", "(70.25)", "70.25 CR", "-70.25 USD"])
@pytest.mark.parametrize("mapping", [FIELDS + BY_CODE, FIELDS + BY_XPATH, TYPED + BY_CODE])
def test_a_credit_that_is_negated_twice_has_no_amounts(mapping, total):
    record = record_of(mapping, total)
    assert (record["document_type"], record["total_amount"]) == ("credit_note", None)
    assert charges(record, "amount", "original_amount") == [(None, None)]
    assert flags(record) == ["total_amount:ambiguous", "line_items[0].amount:ambiguous"]


def test_a_credit_note_that_nothing_negates_has_no_amounts():
    assert flags(record_of(TYPED, "5"))[0] == "total_amount:ambiguous"


def test_a_credit_note_without_a_total_goes_by_its_amount_due():
    record = read("<I><K>credit_note</K><D>-5</D></I>", FIELDS + BY_CODE).only
    assert (record["amount_due"], flags(record)) == (None, ["amount_due:ambiguous"])


@pytest.mark.parametrize(("total", "read_as"), [("5", -5), ("0", 0)])
def test_a_credit_note_that_is_not_positive_is_sound(total, read_as):
    record = record_of(TYPED + BY_CODE, total)
    assert (record["total_amount"], flags(record)) == (read_as, [])


def test_a_carrier_may_write_its_invoices_as_negative_if_the_mapping_calls_them_invoices():
    record = record_of(TYPED + "negate_when: true()", "-5", kind="invoice")
    assert (record["total_amount"], flags(record)) == (5, [])


@pytest.mark.parametrize("condition", [BY_CODE, BY_XPATH])
@pytest.mark.parametrize("line", ["5", "-5"], ids=["positive_line", "negative_line"])
@pytest.mark.parametrize("total", ["5", "-5", "5-", "(5)", "5 CR", "-5 EUR"])
def test_a_mapping_can_take_credits_with_either_sign(condition, total, line):
    record = record_of(FIELDS + condition + EITHER_SIGN, total, line)
    assert (record["document_type"], record["total_amount"]) == ("credit_note", -5)
    assert (charges(record, "amount"), flags(record)) == ([(-5,)], [])


def test_a_negative_total_does_not_excuse_an_unlisted_code():
    assert record_of(FIELDS + BY_CODE + EITHER_SIGN, "-5", kind="x")["total_amount"] is None


@pytest.mark.parametrize(
    ("path", "is_named"), [("K", True), ("(K | Other[. = ('A', 'B')])", False)]
)
@pytest.mark.parametrize("kind", ["x", ""])
def test_a_hint_names_a_plain_path_and_never_an_expression(path, is_named, kind):
    condition = f'negate_when: {{path: "{path}", is: C, otherwise: I}}'
    mapping = f'{FIELDS}  invoice_id: "{path.replace("K", "N")}"\n{condition}'
    for flag in record_of(mapping, "5", kind=kind)["flags"]:
        assert ("expected place" not in flag["hint"], "|" in flag["hint"]) == (is_named, False)
