"""Amounts in a second currency, however the file says so."""

from decimal import Decimal

import pytest

from tests.harness.extraction import charges, flags, read

MAPPING = """
record: I
required: []
balance: false
negate_when: "@credit"
fields:
  currency: {path: Bill/Waehrung, optional: true}
  total_amount: {path: Total, optional: true}
  tax_amount: {path: Tax, pick: sum, optional: true}
line_items: {each: L, optional: true, amount: [A, "@a"], rate: {path: R, optional: true}}
"""
FOREIGN = ["line_items[0].amount:other_currency"]


def invoice(body, currency="USD", settings="", attributes=""):
    xml = f"<I {attributes}><Bill><Waehrung>{currency}</Waehrung></Bill>{body}</I>"
    return read(xml, MAPPING + settings).only


@pytest.mark.parametrize(
    "line",
    [
        "<L><A>5 {}</A></L>",
        "<L><A currency='{}'>5</A></L>",
        "<L><A currencyID=' {} '>5</A></L>",
        "<L><A>5</A><CurrencyCode>{}</CurrencyCode></L>",
        "<L><Waehrung>{}</Waehrung><A>5</A></L>",
        "<L ccy='{}'><A>5</A></L>",
        "<L a='5' Currency='{}'/>",
        "<L ccy='CHF'><A currency='{}'>5</A></L>",
    ],
)
def test_a_charge_in_another_currency_is_kept_as_written_and_never_as_an_amount(line):
    fields = ("amount", "original_amount", "original_currency")
    own, other = invoice(line.format("usd")), invoice(line.format("eur"))
    assert (charges(own, *fields), own["flags"]) == ([(5, None, None)], [])
    assert (charges(other, *fields), flags(other)) == ([(None, 5, "EUR")], FOREIGN)


@pytest.mark.parametrize(
    ("text", "agreeing", "other", "kept"),
    [
        ("$5", "MXN", "EUR", "$"),
        ("5 €", "EUR", "USD", "EUR"),
        ("US$5", "USD", "CAD", "USD"),
        ("R$ 5", "BRL", "USD", "BRL"),
        ("¥5", "CNY", "USD", "¥"),
        ("5 kr.", "NOK", "EUR", "KR."),
        ("£5", "GBP", "EUR", "£"),
        ("$5 CAD", "CAD", "USD", "CAD"),
    ],
)
def test_a_sign_agrees_with_each_currency_that_has_it(text, agreeing, other, kept):
    line = f"<L><A>{text}</A></L>"
    assert charges(invoice(line, agreeing), "amount") == [(5,)]
    assert charges(invoice(line, other), "amount", "original_currency") == [(None, kept)]


def test_a_sum_with_one_term_in_another_currency_is_no_sum():
    record = invoice("<Tax currency='USD'>1</Tax><Tax currency='EUR'>2</Tax>")
    assert (record["tax_amount"], flags(record)) == (None, ["tax_amount:other_currency"])


def test_one_number_with_and_without_its_sign_is_not_ambiguous():
    assert invoice("<Total>$5</Total><Total>5.00</Total>")["total_amount"] == 5


def test_a_credit_note_negates_what_was_written_and_not_the_rate():
    record = invoice("<L><A>€5</A><R>€0.1234567891</R></L>", attributes="credit=''")
    assert charges(record, "original_amount", "rate") == [(-5, Decimal("0.1234567891"))]


def test_a_rate_in_another_currency_than_its_charge_is_flagged():
    record = invoice("<L><A>5</A><R currency='JPY'>700</R></L>")
    assert (charges(record, "amount", "rate"), flags(record)) == (
        [(5, None)],
        ["line_items[0].rate:other_currency"],
    )


def test_without_a_currency_amounts_must_agree_with_the_total_or_with_each_other():
    lines = "<L><A>€1</A></L><L><A>$2</A></L>"
    assert charges(invoice("<Total>$3</Total>" + lines, ""), "amount") == [(None,), (2,)]
    assert charges(invoice("<Total>3</Total>" + lines, ""), "amount") == [(None,), (None,)]
    assert invoice("<Total>3</Total>" + lines.replace("$", "€"), "")["flags"] == []


def test_currency_at_names_the_place_or_says_that_there_is_none():
    line = "<L><A currency='EUR'>5</A><In>CHF</In></L>"
    assert invoice(line, settings="currency_at: []")["flags"] == []
    named = invoice(line, settings="currency_at: ../In")
    assert charges(named, "original_currency") == [("CHF",)]


def test_the_currencys_lookup_translates_the_marks_too():
    mapping = """{record: I, required: [], lookups: {iso: {840: USD, 978: EUR}},
      fields: {currency: {path: T/@c, lookup: iso}, total_amount: T},
      line_items: {each: L, amount: .}}"""
    record = read("<I><T c='840'>2</T><L c='978'>1</L><L c='840'>1</L></I>", mapping).only
    assert charges(record, "amount", "original_currency") == [(None, "EUR"), (1, None)]
