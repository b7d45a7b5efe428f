"""What a draft asks, which values wait for the answers, and what it proposes."""

from decimal import Decimal

import pytest
import yaml

from tests.harness.extraction import flags, read


def invoice(extra="", total="5.00", number="N1"):
    return (
        f"<Invoice><InvoiceNo>{number}</InvoiceNo><InvoiceDate>2026-03-04</InvoiceDate>{extra}"
        f"<Charge><Amount>{total}</Amount></Charge><Total>{total}</Total></Invoice>"
    )


def batch(*extras):
    return f"<B>{''.join(invoice(extra, number=f'N{n}') for n, extra in enumerate(extras))}</B>"


def confirmed(draft):
    """The draft with its questions deleted, and no other change."""
    return yaml.safe_dump(yaml.safe_load(draft.text) | {"questions": None})


def is_ordinary(record):
    return (record["purpose"], record["flags"]) == ("original", [])


PROPOSED = [
    ("<Status>Open</Status>", "<Status>Cancelled</Status>", "cancellation"),
    ("<Kopf><Status>offen</Status></Kopf>", "<Kopf><Status>Storno</Status></Kopf>", "cancellation"),
    ("<Estado>EMITIDA</Estado>", "<Estado>ANULADA</Estado>", "cancellation"),
    ("<Purpose>ORIGINAL</Purpose>", "<Purpose>DUPLICATE</Purpose>", "copy"),
    ("<Type>INVOICE</Type>", "<Type>VOID</Type>", "cancellation"),
    ("<DocType>Invoice</DocType>", "<DocType>Pro forma invoice</DocType>", "pro_forma"),
    ("<CopyIndicator>false</CopyIndicator>", "<CopyIndicator>true</CopyIndicator>", "copy"),
    ("<Cancelled/>", "<Cancelled>Y</Cancelled>", "cancellation"),
    ("", "<Flags reprint='1'/>", "copy"),
]
ONLY_ASKED = [
    ("", "<Storno/>"),
    ("", "<CancelsInvoice>N0</CancelsInvoice>"),
    ("", "<OriginalInvoiceNumber>N0</OriginalInvoiceNumber>"),
    ("<Note>Thanks</Note>", "<Note>It's a duplicate, do not pay</Note>"),
    ("<Meta><Life>ISSUED</Life></Meta>", "<Meta><Life>CANCELLED</Life></Meta>"),
    ("<PaymentStatus>Late</PaymentStatus>", "<PaymentStatus>VOID</PaymentStatus>"),
    ("<Status>OPEN</Status>", "<Status>Z9</Status>"),
    ("<Header type='ORIGINAL'><Clerk/></Header>", "<Header type='COPY'><Clerk/></Header>"),
    ("<IsCredit>no</IsCredit>", "<IsCredit>yes</IsCredit>"),
]


@pytest.mark.parametrize(("plain", "marked"), [case[:2] for case in PROPOSED] + ONLY_ASKED)
def test_a_marked_document_waits_for_its_answer_and_an_ordinary_one_does_not(
    onboard, plain, marked
):
    draft = onboard(batch(plain, marked))
    first, second = read(batch(plain, marked), draft.text).records
    assert (is_ordinary(first), first["total_amount"], second["purpose"]) == (True, 5, None)
    [hint] = [flag["hint"] for flag in second["flags"] if flag["field"] == "purpose"]
    assert any(question.endswith(hint) for _, question in draft.added.questions)


@pytest.mark.parametrize(("plain", "marked", "purpose"), PROPOSED)
def test_deleting_the_question_confirms_what_the_draft_proposes(onboard, plain, marked, purpose):
    mapping = confirmed(onboard(batch(plain, marked)))
    assert read(batch(plain, marked), mapping).column("purpose") == ["original", purpose]


@pytest.mark.parametrize("name", ["Status", "InvoiceType"])
def test_an_unknown_code_stays_flagged_if_its_question_is_deleted_unanswered(onboard, name):
    sample = batch(f"<{name}>Z9</{name}>")
    assert "purpose:unknown_code" in flags(read(sample, confirmed(onboard(sample))).only)


@pytest.mark.parametrize(
    ("sample", "later"),
    [
        ("<Status>OPEN</Status>", "<Status>X</Status>"),
        ("<Type>INVOICE</Type>", "<Type>CANCEL</Type>"),
        ("<Type>INVOICE</Type>", "<Type>INVOICE</Type><Peruttu>1</Peruttu>"),
        ("<Vorgang>R</Vorgang>", "<Vorgang>S</Vorgang>"),
        ("<Header><Clerk>Ann Lee</Clerk></Header>", "<Header x='1'><Clerk>Bo</Clerk></Header>"),
        ("", "<Type>CREDIT</Type>"),
    ],
)
def test_a_mark_that_no_sample_had_is_not_taken_for_an_original(onboard, sample, later):
    first, second = read(batch(sample, later), onboard(batch(sample)).text).records
    assert (is_ordinary(first), second["purpose"]) == (True, None)


def test_a_new_element_may_mark_a_credit_where_nothing_else_does(onboard):
    record = read(invoice("<Hyvitys/>"), onboard(invoice()).text).only
    assert (record["total_amount"], record["line_items"][0]["amount"]) == (None, None)


@pytest.mark.parametrize(
    "extra",
    [
        "<Shipper><Name>Copy Shop</Name><State>NJ</State></Shipper>",
        "<Shipment><Status>Delivered</Status></Shipment>",
        "<CreditLimit>none at all</CreditLimit><Terms>PP</Terms>",
        "<PaymentMethod>Invoice</PaymentMethod><AwbPrefix>020</AwbPrefix>",
    ],
)
def test_what_describes_something_else_raises_no_question(onboard, extra):
    assert onboard(batch(extra)).asked == {"other_documents"}


def test_an_element_that_is_named_like_a_cancellation_is_asked_about(onboard):
    sample = f"<B>{invoice()}{invoice().replace('Invoice>', 'CancelledInvoice>')}</B>"
    draft = onboard(sample)
    assert [record["purpose"] for record in draft.records] == ["original", None]
    assert read(sample, confirmed(draft)).column("purpose") == ["original", "cancellation"]


def test_a_batch_that_calls_itself_a_test_is_asked_about_without_its_secrets(onboard):
    draft = onboard(f"<B mode='TEST'><H><Key>hunter2</Key></H>{invoice()}</B>")
    assert (draft.records[0]["purpose"], "hunter2" in draft.text) == (None, False)


@pytest.mark.parametrize("later", ["7.25", "-7.25", "(7.25)", "7.25-"])
@pytest.mark.parametrize("sampled", ["5.00", "-5.00"])
def test_credits_come_out_negative_whichever_sign_the_samples_had(onboard, sampled, later):
    credit = "<Type>CREDIT</Type>"
    draft = onboard(f"<B>{invoice('<Type>INVOICE</Type>')}{invoice(credit, sampled)}</B>")
    record = read(invoice(credit, later), draft.text).only
    assert (record["total_amount"], record["flags"]) == (Decimal("-7.25"), [])


@pytest.mark.parametrize("name", ["Series", "Serie", "InvoiceSeries", "NumberPrefix"])
def test_a_series_is_asked_about_and_proposed_as_part_of_the_number(onboard, name):
    sample = f"<B>{invoice(f'<{name}>A</{name}>')}{invoice(f'<{name}>B</{name}>')}{invoice()}</B>"
    draft = onboard(sample)
    assert [record["invoice_id"] for record in draft.records] == [None, None, "N1"]
    assert read(sample, confirmed(draft)).column("document_key") == ["A-N1", "B-N1", "N1"]


def test_amounts_that_may_be_cents_wait(onboard):
    [record] = onboard(invoice(total="1700")).records
    assert (record["total_amount"], record["line_items"][0]["amount"]) == (None, None)


def test_no_amount_is_read_while_the_decimal_mark_is_open(onboard):
    draft = onboard(invoice(total="1,234"))
    assert read(invoice(total="1.234"), draft.text).only["total_amount"] is None


@pytest.mark.parametrize("weight", ["7", "1,250", "1.250"])
def test_the_decimal_mark_is_asked_if_no_sample_shows_it(onboard, weight):
    draft = onboard(invoice(f"<Weight unit='kg'>{weight}</Weight>", total="1700"))
    assert "decimal_separator" in draft.asked


def test_a_total_that_may_lack_its_tax_waits_where_there_is_tax(onboard):
    draft = onboard(batch("<Tax>0.95</Tax>", "<Tax>0.00</Tax>"))
    assert [record["total_amount"] for record in draft.records] == [None, "5.00"]


def test_an_element_that_may_be_no_invoice_is_not_an_original(onboard):
    draft = onboard(invoice().replace("Invoice>", "Order>"))
    assert ("record" in draft.asked, draft.records[0]["purpose"]) == (True, None)
