"""The codes that decide whether an XML invoice is paid. Each comes from a closed list."""

import pytest

from tests.formats.sample import sample
from tests.harness.extraction import flags, read


def before(tag, element):
    return lambda code: (tag, element.format(code) + tag)


# Each code's format, and the change that puts a value of it into the sample.
CODES = {
    "ubl type": lambda code: (">380<", f">{code}<"),
    "ubl credit type": lambda code: (">380<", f">{code}<", "Invoice", "CreditNote"),
    "ubl copy": before("<cbc:IssueDate>", "<CopyIndicator>{}</CopyIndicator>"),
    "cii type": lambda code: (">380<", f">{code}<"),
    "cii purpose": before("<ram:TypeCode>", "<PurposeCode>{}</PurposeCode>"),
    "cii copy": before(
        "<ram:TypeCode>", "<CopyIndicator><Indicator>{}</Indicator></CopyIndicator>"
    ),
    "cii test": before(
        "<rsm:ExchangedDocument>",
        "<ExchangedDocumentContext><TestIndicator>{}</TestIndicator></ExchangedDocumentContext>",
    ),
    "fatturapa type": lambda code: ("TD01", code),
    "finvoice type": lambda code: ("INV01", code),
    "finvoice untdid": before("<OriginCode>", "<InvoiceTypeCodeUN>{}</InvoiceTypeCodeUN>"),
    "finvoice origin": lambda code: ("Original", code),
    "cte type": lambda code: ("<tpCTe>0", f"<tpCTe>{code}"),
    "cte environment": before("<tpCTe>", "<tpAmb>{}</tpAmb>"),
    "cte status": before("</cteProc>", "<protCTe><infProt><cStat>{}</cStat></infProt></protCTe>"),
    "cfdi type": lambda code: ('Comprobante="I"', f'Comprobante="{code}"'),
    "cfdi relation": lambda code: ('"07"', f'"{code}"'),
}
SELF_INVOICES = [f"TD{number}" for number in (*range(16, 24), 27, 28, 29)]


def with_code(kind, code, settings=""):
    name = kind.split()[0]
    return read(sample(name, *CODES[kind](code)), f"extends: {name}\n{settings}").only


@pytest.mark.parametrize("kind", CODES)
def test_an_unknown_code_is_flagged_and_is_no_original(kind):
    record = with_code(kind, "99")
    (flag,) = (flag for flag in record["flags"] if flag["field"] == "purpose")
    assert (record["purpose"], flag["code"], flag["raw"]) == (None, "unknown_code", "99")


@pytest.mark.parametrize(
    ("kind", "code", "purpose"),
    [
        ("ubl type", 935, "pro_forma"),
        ("ubl type", 71, "reminder"),
        ("ubl credit type", 325, "pro_forma"),
        ("ubl copy", 1, "copy"),
        ("cii type", 130, "pro_forma"),
        ("cii purpose", 1, "cancellation"),
        ("cii purpose", 7, "copy"),
        ("cii purpose", 31, "copy"),
        ("cii purpose", 46, "pro_forma"),
        ("cii purpose", 53, "test"),
        ("cii copy", "true", "copy"),
        ("cii test", "true", "test"),
        *(("fatturapa type", code, "pro_forma") for code in SELF_INVOICES),
        ("finvoice type", "INV05", "reminder"),
        ("finvoice origin", "Cancel", "cancellation"),
        ("cte environment", 2, "test"),
    ],
)
def test_a_document_that_is_not_to_be_paid_has_only_that_flag(kind, code, purpose):
    record = with_code(kind, code)
    assert (record["purpose"], flags(record)) == (purpose, ["record:not_payable"])


@pytest.mark.parametrize(
    ("kind", "code", "purpose"),
    [
        ("ubl type", 780, "original"),
        ("ubl type", 527, "supplement"),
        ("ubl copy", "false", "original"),
        ("cii purpose", 9, "original"),
        ("cii purpose", 5, "replacement"),
        ("cii test", 0, "original"),
        ("fatturapa type", "TD24", "original"),
        ("fatturapa type", "TD26", "original"),
        ("finvoice type", "INV03", "original"),
        ("cte environment", 1, "original"),
        ("cfdi relation", "06", "original"),
        ("cfdi relation", "02", "supplement"),
    ],
)
def test_a_payable_document_has_no_flag(kind, code, purpose):
    record = with_code(kind, code)
    assert (record["purpose"], record["flags"]) == (purpose, [])


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("ubl type", 553),
        ("cii type", 751),
        ("finvoice untdid", 457),
        ("finvoice type", "INV09"),
        ("cfdi relation", "01"),
    ],
)
def test_a_code_that_does_not_say_whether_to_pay_is_flagged(kind, code):
    record = with_code(kind, code)
    assert (record["purpose"], flags(record)) == (None, ["purpose:ambiguous"])


@pytest.mark.parametrize("kind", ["ubl type", "cii type", "finvoice untdid"])
@pytest.mark.parametrize(
    ("code", "table"),
    [(751, "document_purpose: {751: original}"), (9, "document_type: {9: invoice}")],
)
def test_a_carriers_mapping_can_settle_a_type(kind, code, table):
    record = with_code(kind, code, f"lookups: {{{table}}}")
    assert (record["purpose"], record["flags"]) == ("original", [])


def test_a_replaced_pro_forma_is_still_a_pro_forma():
    xml = sample("cii", ">380<", ">325<", *CODES["cii purpose"](5))
    assert read(xml, "cii").only["purpose"] == "pro_forma"


def test_a_cte_that_was_cancelled_in_a_test_cancels_nothing():
    xml = sample("cte", *CODES["cte status"](101), *CODES["cte environment"](2))
    assert read(xml, "cte").only["purpose"] == "test"


def test_a_fatturapa_for_a_transfer_within_one_company_is_not_payable():
    own = "<DatiAnagrafici><IdFiscaleIVA><IdCodice>1</IdCodice></IdFiscaleIVA></DatiAnagrafici>"
    both = f"{own}</CedentePrestatore><CessionarioCommittente>{own}</CessionarioCommittente>"
    xml = sample("fatturapa", "TD01", "TD26", "</CedentePrestatore>", both)
    assert flags(read(xml, "fatturapa").only) == ["record:not_payable"]
