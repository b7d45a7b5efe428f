"""How much the payer sends, and to which account. Each sample's total is 1500, with 300 of tax."""

import re
from decimal import Decimal

import pytest

from tests.formats.sample import sample
from tests.harness.extraction import flags, read

TOTALS_END = {
    "ubl": "</cac:LegalMonetaryTotal>",
    "cii": "</ram:SpecifiedTradeSettlementHeaderMonetarySummation>",
    "finvoice": "</InvoiceDetails>",
}


def element(name, content):
    return f"<{name}>{content}</{name}>"


def due(name, *changes):
    """The amount due, or the code of its flag."""
    return due_of(read(sample(name, *changes), name).only)


def due_of(record):
    codes = [flag["code"] for flag in record["flags"] if flag["field"] == "amount_due"]
    return codes[0] if codes else record["amount_due"]


def in_totals(name, tag, amount):
    return TOTALS_END[name], element(tag, amount) + TOTALS_END[name]


@pytest.mark.parametrize("name", ["ubl", "cii", "cte", "finvoice"])
@pytest.mark.parametrize(("stated", "expected"), [(1500, 1500), (0, 0), (3000, "ambiguous")])
def test_more_than_the_total_is_never_due(name, stated, expected):
    assert due(name, ">1000", f">{stated}") == expected


@pytest.mark.parametrize("name", ["ubl", "cii"])
def test_nothing_is_due_against_the_totals_sign(name):
    assert due(name, ">1500", ">-1500") == "ambiguous"


@pytest.mark.parametrize(
    ("name", "tag"),
    [("ubl", "PrepaidAmount"), ("cii", "TotalPrepaidAmount"), ("finvoice", "InvoicePaidAmount")],
)
@pytest.mark.parametrize(("prepaid", "expected"), [(500, 1000), (700, "ambiguous")])
def test_what_was_prepaid_is_not_due_again(name, tag, prepaid, expected):
    assert due(name, *in_totals(name, tag, prepaid)) == expected


@pytest.mark.parametrize(
    ("name", "tag"),
    [
        ("ubl", "PayableRoundingAmount"),
        ("cii", "RoundingAmount"),
        ("finvoice", "InvoiceTotalRoundoffAmount"),
    ],
)
def test_a_stated_rounding_may_come_on_top(name, tag):
    assert due(name, ">1000", ">1501", *in_totals(name, tag, 1)) == 1501


@pytest.mark.parametrize(
    ("prepaid", "code", "expected"), [(200, 380, 1300), (-200, 380, 1300), (200, 381, -1300)]
)
def test_a_cii_without_an_amount_due_has_its_total_less_what_was_prepaid(prepaid, code, expected):
    changes = "DuePayableAmount>1000.00", f"TotalPrepaidAmount>{prepaid}", ">380<", f">{code}<"
    assert due("cii", *changes, "DuePayableAmount", "TotalPrepaidAmount") == expected


@pytest.mark.parametrize(
    ("status", "expected"), [("NOTPAID", 1000), ("PAID", "ambiguous"), ("X", "unknown_code")]
)
def test_a_finvoice_that_is_paid_has_no_clear_amount_due(status, expected):
    details = element("PaymentStatusDetails", element("PaymentStatusCode", status))
    assert due("finvoice", "<EpiDetails>", f"{details}<EpiDetails>") == expected


@pytest.mark.parametrize(("stated", "expected"), [(1200, 1200), (1500, "ambiguous")])
def test_a_cte_cannot_ask_for_what_it_says_is_withheld(stated, expected):
    assert due("cte", "vICMS", "vICMSSTRet", ">1000", f">{stated}") == expected


@pytest.mark.parametrize(
    ("tax", "total", "payable"),
    [(300, 1500, 1440), (300, 1500, 1500), (240, 1500, 1440), (300, 1440, 1440), (240, 1440, 1440)],
)
def test_ubl_withholding_is_deducted_once_wherever_the_sender_deducts_it(tax, total, payable):
    withheld = element("WithholdingTaxTotal", element("TaxAmount", 60))
    xml = sample(
        "ubl",
        *(">1500", f">{total}", ">1000", f">{payable}"),
        *("300.00</cbc:TaxAmount><cac:TaxSub", f"{tax}</cbc:TaxAmount><cac:TaxSub"),
        *("<cac:Legal", f"{withheld}<cac:Legal"),
        *in_totals("ubl", "AllowanceTotalAmount", 80),
        *in_totals("ubl", "ChargeTotalAmount", 30),
    )
    record = read(xml, "ubl").only
    amounts = [record[field] for field in ("tax_amount", "withheld_amount", "amount_due")]
    assert (amounts, record["flags"]) == ([300, 60, 1440], [])


@pytest.mark.parametrize(
    ("name", "end", "category"),
    [
        ("ubl", "</cac:TaxSubtotal>", "<TaxCategory><ID>B</ID></TaxCategory>"),
        (
            "cii",
            "</ram:ApplicableHeaderTradeSettlement>",
            "<ApplicableTradeTax><CalculatedAmount>300</CalculatedAmount>"
            "<CategoryCode>B</CategoryCode></ApplicableTradeTax>",
        ),
    ],
)
@pytest.mark.parametrize("payable", [1200, 1500])
def test_vat_under_split_payment_is_withheld(name, end, category, payable):
    record = read(sample(name, end, category + end, ">1000", f">{payable}"), name).only
    assert (record["withheld_amount"], record["amount_due"], record["flags"]) == (300, 1200, [])


def fatturapa(total=1500, payments=(), terms="I", retained=0, kind="TD01", method="MP05"):
    details = "".join(
        element(
            "DettaglioPagamento",
            element("ModalitaPagamento", method)
            + element("ImportoPagamento", amount)
            + "<IBAN>IT1</IBAN>",
        )
        for amount in payments
    )
    retention = element("DatiRitenuta", element("ImportoRitenuta", retained)) if retained else ""
    xml = sample(
        "fatturapa",
        *("1500.00", str(total), "TD01", kind, "</Numero>", f"</Numero>{retention}"),
        *("</Imposta>", "</Imposta>" + element("EsigibilitaIVA", terms)),
        *("</CedentePrestatore>", "</CedentePrestatore><CessionarioCommittente/>"),
    )
    xml = re.sub("<DettaglioPagamento>.*</DettaglioPagamento>", details, xml, flags=re.DOTALL)
    return read(xml, "fatturapa").only


@pytest.mark.parametrize(
    ("invoice", "withheld", "expected"),
    [
        ({}, None, 1500),
        ({"payments": [750, 750.01]}, None, Decimal("1500.01")),
        ({"payments": [1500, 1500]}, None, "ambiguous"),
        ({"payments": [1500], "method": "MP22"}, None, 0),
        ({"terms": "S"}, 300, 1200),
        ({"terms": "S", "payments": [1500]}, 300, 1200),
        ({"terms": "S", "payments": [600, 600]}, 300, 1200),
        ({"terms": "S", "payments": [1200, 1200]}, 300, "ambiguous"),
        ({"terms": "S", "total": 1200}, 300, 1200),
        ({"terms": "S", "total": 1200, "payments": [1200]}, 300, 1200),
        ({"terms": "S", "total": 1200, "payments": [1500]}, 300, "ambiguous"),
        ({"terms": "S", "total": 1400}, 300, "ambiguous"),
        ({"terms": "S", "kind": "TD04"}, -300, -1200),
        ({"terms": "S", "kind": "TD04", "total": -1500}, -300, -1200),
        ({"terms": "X", "payments": [1500]}, None, "unknown_code"),
        ({"retained": 40}, 40, 1460),
        ({"retained": 40, "total": 1460}, 40, 1460),
        ({"retained": 40, "terms": "S", "total": 1200}, 340, 1160),
        ({"retained": 40, "terms": "S", "total": 1200, "payments": [1160]}, 340, 1160),
        ({"retained": 40, "terms": "S", "payments": [1460]}, 340, "ambiguous"),
    ],
)
def test_a_fatturapa_is_due_without_what_goes_to_the_state(invoice, withheld, expected):
    record = fatturapa(**invoice)
    assert (record["withheld_amount"], due_of(record)) == (withheld, expected)


def accounts(record):
    return {p["role"]: p["bank_account"] for p in record["parties"] if p["bank_account"]}


@pytest.mark.parametrize(
    ("method", "role"), [("MP05", "payee"), ("MP09", "buyer"), ("MP12", "buyer"), ("MP19", "buyer")]
)
def test_a_fatturapas_way_to_pay_says_whose_account_it_gives(method, role):
    assert accounts(fatturapa(payments=[1500], method=method)) == {role: "IT1"}


def test_the_account_of_an_unknown_way_to_pay_is_flagged():
    record = fatturapa(payments=[1500], method="MP99")
    assert (accounts(record), flags(record)) == ({}, ["parties[1].bank_account:unknown_code"])


DIRECT_DEBITS = {
    "ubl": """<Invoice><AccountingCustomerParty><Party/></AccountingCustomerParty><PayeeParty/>
      <PaymentMeans><PayeeFinancialAccount><ID>{}</ID></PayeeFinancialAccount><PaymentMandate>
      <PayerFinancialAccount><ID>OURS</ID></PayerFinancialAccount></PaymentMandate></PaymentMeans>
      </Invoice>""",
    "cii": """<CrossIndustryInvoice><SupplyChainTradeTransaction><ApplicableHeaderTradeAgreement>
      <BuyerTradeParty/></ApplicableHeaderTradeAgreement><ApplicableHeaderTradeSettlement>
      <PayeeTradeParty/><SpecifiedTradeSettlementPaymentMeans>
      <PayerPartyDebtorFinancialAccount><IBANID>OURS</IBANID></PayerPartyDebtorFinancialAccount>
      <PayeePartyCreditorFinancialAccount><IBANID>{}</IBANID></PayeePartyCreditorFinancialAccount>
      </SpecifiedTradeSettlementPaymentMeans></ApplicableHeaderTradeSettlement>
      </SupplyChainTradeTransaction></CrossIndustryInvoice>""",
    "finvoice": """<Finvoice><BuyerPartyDetails/><DirectDebitInfo>
      <DebitedAccountID>OURS</DebitedAccountID></DirectDebitInfo><EpiDetails><EpiPartyDetails>
      <EpiBeneficiaryPartyDetails><EpiAccountID>{}</EpiAccountID></EpiBeneficiaryPartyDetails>
      </EpiPartyDetails></EpiDetails></Finvoice>""",
}


@pytest.mark.parametrize("name", DIRECT_DEBITS)
def test_a_debited_account_is_the_buyers_and_never_the_payees(name):
    sound, repeated = (read(DIRECT_DEBITS[name].format(x), name).only for x in ("THEIRS", "OURS"))
    assert accounts(sound) == {"buyer": "OURS", "payee": "THEIRS"}
    assert accounts(repeated) == {"buyer": "OURS"}
