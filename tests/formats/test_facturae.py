"""What Facturae senders write beyond the sample, and what is then owed."""

import re
from datetime import date

import pytest

from tests.formats.owed import owed
from tests.formats.sample import sample
from tests.harness.extraction import charges, flags, read

BILL, CREDIT = sample("facturae"), sample("corrections/facturae")
DEBIT = CREDIT.replace(">-", ">")
SIGNATURE = '<ds:Signature xmlns:ds="http://www.w3.org/2000/09/xmldsig#">{}</ds:Signature>'


def changed(*changes):
    return read(sample("facturae", *changes), "facturae").only


def element(name, xml=BILL):
    return re.search(f"<{name}>.*</{name}>", xml, flags=re.DOTALL)[0]


def nested(path, text):
    for name in reversed(path.split("/")):
        text = f"<{name}>{text}</{name}>"
    return text


def by_method(xml, method):
    return xml.replace("<CorrectionMethod>02", f"<CorrectionMethod>{method}")


def test_a_freight_bill_has_its_parties_and_its_references():
    record = changed()
    assert (record["document_key"], record["purpose"]) == ("B00000001:T-9009", "original")
    assert (record["delivery_date"], record["due_date"]) == (date(2026, 3, 2), date(2026, 4, 3))
    fields = "role", "zip", "city", "country", "bank_account"
    assert [tuple(party[field] for field in fields) for party in record["parties"]] == [
        ("seller", "24001", "León", "ES", "ES0099990000000000000001"),
        ("buyer", "69002", "Lyon", "FR", None),
    ]
    references = [(each["type"], each["number"]) for each in record["references"]]
    assert references == [("purchase_order", "PO-9"), ("waybill", "T-77")]
    assert [part["amount"] for part in record["line_items"][0]["parts"]] == [-50]


def test_a_signature_changes_nothing():
    inside = BILL.replace("</fe:Facturae>", SIGNATURE.format("<ds:Object/>") + "</fe:Facturae>")
    around = SIGNATURE.format(nested("ds:Object", BILL.partition("\n")[2]))
    assert read(inside, "facturae").only == read(around, "facturae").only == changed()


def test_each_invoice_of_a_batch_has_the_batchs_parties():
    batch = BILL.replace("</Invoices>", element("Invoice", CREDIT) + "</Invoices>")
    assert read(batch, "facturae").column("document_key") == ["B00000001:T-9009", "B00000001:R-1"]
    assert owed("facturae", batch) == {"T-9009": 1000, "R-1": -121}


def test_a_debited_account_is_the_buyers_and_an_assignees_is_the_payees():
    assignee = nested("Assignee/LegalEntity/CorporateName", "Factor")
    account = nested("PaymentDetails/Installment/AccountToBeCredited/IBAN", "ES02")
    factoring = nested("FactoringAssignmentData", assignee + account)
    record = changed("ToBeCredited", "ToBeDebited", "</Batch>", "</Batch>" + factoring)
    accounts = {party["role"]: party["bank_account"] for party in record["parties"]}
    assert accounts == {"seller": None, "buyer": "ES0099990000000000000001", "payee": "ES02"}


def test_lines_with_different_delivery_notes_are_shipments():
    def line(*numbers):
        notes = "".join(nested("DeliveryNote/DeliveryNoteNumber", number) for number in numbers)
        charge = nested("ItemDescription", "Porte") + nested("GrossAmount", 0)
        return nested("InvoiceLine", nested("DeliveryNotesReferences", notes) + charge)

    record = changed("</Items>", line("A") + line("T-77") + line("B", "C") + "</Items>")
    assert [each["pro_number"] for each in record["shipments"]] == ["T-77", "A", "B", "C"]
    assert charges(record, "shipment_index")[:4] == [(0,), (1,), (0,), (None,)]
    assert record["flags"] == []


def test_discounts_and_surcharges_may_be_given_only_as_sums():
    record = changed(element("GeneralDiscounts"), "", element("GeneralSurcharges"), "")
    assert (charges(record, "amount"), record["flags"]) == ([(1250,), (-80,), (30,)], [])


@pytest.mark.parametrize("total", [1488, 1500])
def test_withheld_tax_is_deducted_once_whether_or_not_the_total_holds_it(total):
    withholding = "Withheld>0.00", "Withheld>12.00", ">1500.00", f">{total}"
    record = changed(*withholding, ">1000.00", ">988.00")
    assert (record["total_amount"], record["withheld_amount"]) == (total, 12)
    assert (record["amount_due"], record["unexplained_amount"], record["flags"]) == (988, 0, [])
    assert flags(changed(*withholding)) == ["amount_due:ambiguous"]


@pytest.mark.parametrize(
    ("path", "due"),
    [
        ("Subsidies/Subsidy/SubsidyAmount", 960),
        ("AmountsWithheld/WithholdingAmount", 960),
        ("PaymentInKind/PaymentInKindAmount", 960),
        ("TotalReimbursableExpenses", 1040),
        ("ReimbursableExpenses/ReimbursableExpenses/ReimbursableExpensesAmount", 1040),
        ("TotalFinancialExpenses", 1040),
    ],
)
def test_the_amount_due_must_follow_from_what_is_outside_the_total(path, due):
    addition = "</InvoiceTotals>", nested(path, "40.00") + "</InvoiceTotals>"
    record = changed(*addition, ">1000.00", f">{due}")
    assert (record["total_amount"], record["amount_due"], record["flags"]) == (1500, due, [])
    assert record["withheld_amount"] is None
    assert flags(changed(*addition)) == ["amount_due:ambiguous"]


@pytest.mark.parametrize("amount", [">1250.00", ">80.00", ">30.00", ">300.00", ">1500.00"])
def test_a_damaged_amount_does_not_balance(amount):
    assert "total_amount:unbalanced" in flags(changed(amount, ">7.00"))


@pytest.mark.parametrize(
    ("change", "purpose", "flag"),
    [
        ((">OO<", ">OC<"), "original", None),
        ((">FC<", ">FA<"), "original", None),
        ((">FC<", ">AF<"), "original", None),
        ((">FC<", ">AF<", "FR00000000002", "B00000001"), "pro_forma", "record:not_payable"),
        *(((">OO<", f">{code}<"), "copy", "record:not_payable") for code in ("CO", "CR", "CC")),
        ((">OO<", ">OR<"), None, "purpose:ambiguous"),
        ((">OO<", "><"), None, "purpose:ambiguous"),
        ((">OO<", ">XX<"), None, "purpose:unknown_code"),
        ((">FC<", ">XX<"), None, "purpose:unknown_code"),
    ],
)
def test_the_class_and_the_type_give_the_purpose(change, purpose, flag):
    record = changed(*change)
    assert record["purpose"] == purpose
    assert flag in flags(record) if flag else not record["flags"]


@pytest.mark.parametrize(
    ("sign", "method", "expected"),
    [
        *(("-", method, {"T-9009": 1000, "R-1": -121}) for method in ("01", "02", "03", "04")),
        ("+", "01", {"R-1": 121}),
        ("+", "02", {"T-9009": 1000, "R-1": 121}),
        *(("+", method, {"T-9009": None, "R-1": None}) for method in ("03", "04", "05")),
        ("-", "05", {"T-9009": None, "R-1": None}),
    ],
)
def test_the_method_and_the_sign_say_what_a_correction_does(sign, method, expected):
    assert owed("facturae", BILL, by_method(CREDIT if sign == "-" else DEBIT, method)) == expected


def test_a_volume_discount_that_names_no_invoice_is_a_credit_note():
    discount = by_method(CREDIT, "03").replace("<InvoiceNumber>9009</InvoiceNumber>", "")
    assert read(discount, "facturae").only["document_type"] == "credit_note"
    assert owed("facturae", discount) == {"R-1": -121}


def test_a_carrier_can_say_what_its_authorised_method_means():
    mapping = "extends: facturae\nlookups: {method_purpose: {04: supplement}}"
    assert read(by_method(DEBIT, "04"), mapping).only["purpose"] == "supplement"
