from pathlib import Path

import pytest

from freightfeed.limits import Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.onboarding.drafting.excerpt import take_excerpt

SAMPLES = Path(__file__).parent / "samples"
IDOCS = Path(__file__).parents[2] / "registry" / "fixtures" / "SAP_IDOC"


def invoice(extra="", date="2026-03-04", total="10.00", charge=None):
    return (
        f"<Invoice><InvoiceNo>N1</InvoiceNo><InvoiceDate>{date}</InvoiceDate>{extra}"
        f"<Charge><Amount>{charge or total}</Amount></Charge><Total>{total}</Total></Invoice>"
    )


def batch(*invoices):
    return f"<Batch>{''.join(invoices)}</Batch>"


def flags(record):
    return {f"{flag['field']}:{flag['code']}" for flag in record["flags"]}


def pick(record, *names):
    return [record[name] for name in names]


def amounts(record):
    return [line["amount"] for line in record["line_items"]]


def test_attributes_and_a_header_are_mapped(onboard):
    draft = onboard(SAMPLES / "attributes.xml")
    first, second = draft.records
    assert pick(first, "invoice_id", "total_amount", "pro_number", "account_number") == [
        *("FB-100", "1150.00", "0012345", "88120")
    ]
    assert pick(first, "origin_zip", "dest_zip", "currency") == ["02110", "30301", "USD"]
    assert first["weight_lbs"] == pytest.approx(220.462, abs=0.001)
    assert amounts(first) == ["1000.00", "150.00"]
    assert pick(second, "bill_date", "pro_number", "flags") == ["2026-03-04", None, []]


def test_unmapped_header_values_stay_out_of_the_draft(onboard):
    assert "hunter2" not in onboard(SAMPLES / "attributes.xml").text


def test_one_european_invoice_per_file_is_read_by_its_own_conventions(onboard):
    draft = onboard(SAMPLES / "european.xml")
    [record] = draft.records
    assert pick(record, "invoice_id", "bill_date", "total_amount", "tax_amount", "flags") == [
        *("2026-0042", "2026-03-04", "1428.00", "228.00", [])
    ]
    assert record["weight_lbs"] == pytest.approx(2755.778, abs=0.001)
    assert amounts(record) == ["1100.00", "100.00"]
    assert "urn:example:spedition:1" in draft.text
    assert draft.asked == {"other_documents"}


def test_qualifier_pairs_are_told_apart_and_a_credit_note_is_negative(onboard):
    first, credit = onboard(SAMPLES / "qualifiers.xml").records
    assert pick(first, "invoice_id", "pro_number", "bill_date", "ship_date") == [
        *("Q1", "555001", "2026-03-04", "2026-03-01")
    ]
    assert pick(first, "origin_zip", "dest_zip", "total_amount") == ["07960", "94105", "100.00"]
    assert pick(credit, "document_type", "total_amount") == ["credit_note", "-10.00"]


def test_a_consolidated_invoice_gets_shipments_and_every_source_of_charges(onboard):
    draft = onboard(SAMPLES / "consolidated.xml")
    [record] = draft.records
    assert pick(record, "invoice_id", "bill_date", "total_amount") == ["C1", "2026-03-08", "35.00"]
    shipments = [pick(s, "pro_number", "weight_lbs") for s in record["shipments"]]
    assert shipments == [["1Z01", 12.5], ["1Z02", 2.0]]
    lines = [pick(line, "amount", "shipment_index") for line in record["line_items"]]
    assert lines == [["20.00", 0], ["11.00", 1], ["4.00", None]]
    assert "qualifiers" not in draft.text


def test_where_names_say_nothing_candidates_are_offered_and_none_is_taken(onboard):
    draft = onboard(IDOCS / "invoices.xml")
    assert draft.asked == {
        *("record", "invoice_id", "bill_date", "document_type", "other_documents"),
        *("total_amount", "tax_amount"),
    }
    assert """# total_amount: "E1EDS01[SUMID='011']/SUMME\"""" in draft.text
    assert """# invoice_id: "E1EDK02[QUALF='009']/BELNR\"""" in draft.text
    first, _ = draft.records
    assert flags(first) == {
        "purpose:ambiguous",
        "invoice_id:missing",
        "bill_date:missing",
        "total_amount:missing",
        "tax_amount:missing",
    }
    assert amounts(first) == ["1100.00", "132.00", "-32.00"]


def test_an_ambiguous_date_order_is_asked_and_flagged(onboard):
    draft = onboard(batch(invoice(date="03/04/2026"), invoice(date="05/04/2026", total="9.00")))
    assert "date_formats" in draft.asked
    assert [flags(record) for record in draft.records] == [{"bill_date:bad_date"}] * 2


@pytest.mark.parametrize(("telling", "day"), [("25/04/2026", "04-03"), ("04/25/2026", "03-04")])
def test_one_telling_date_in_any_sample_settles_the_order(onboard, telling, day):
    draft = onboard(invoice(date="03/04/2026"), invoice(date=telling))
    assert draft.records[0]["bill_date"] == f"2026-{day}"


def test_dates_that_contradict_each_other_settle_nothing(onboard):
    draft = onboard(batch(*(invoice(date=d) for d in ("25/04/2026", "04/25/2026", "03/04/2026"))))
    assert "date_formats" in draft.asked
    assert {record["bill_date"] for record in draft.records} == {None}


@pytest.mark.parametrize("total", ["1,234", "1.234"])
def test_an_ambiguous_decimal_mark_is_asked_and_flagged(onboard, total):
    extra = "<Version>1.0</Version><Class>70</Class>"
    draft = onboard(invoice(extra, total=total))
    assert "decimal_separator" in draft.asked
    assert flags(draft.records[0]) == {"total_amount:bad_number", "line_items[0].amount:bad_number"}


@pytest.mark.parametrize("totals", [["1,234", "1.234"], ["1,234", "1.234", "1.50", "2,50"]])
def test_beside_both_marks_no_doubtful_number_is_read(onboard, totals):
    draft = onboard(batch(*(invoice(total=total) for total in totals)))
    assert "decimal_separator" in draft.asked
    assert [record["total_amount"] for record in draft.records[:2]] == [None, None]


@pytest.mark.parametrize(("telling", "total"), [("5.50", "1234.00"), ("5,50", "1.234")])
def test_one_telling_number_settles_the_mark(onboard, telling, total):
    draft = onboard(batch(invoice(total="1,234"), invoice(total=telling)))
    assert draft.records[0]["total_amount"] == total


def test_a_half_class_keeps_its_point_beside_decimal_commas(onboard):
    [record] = onboard(invoice("<Class>77.5</Class>", total="10,50")).records
    assert pick(record, "freight_class", "total_amount") == [77.5, "10.50"]


@pytest.mark.parametrize("rival", ["GrandTotal", "FinalAmount"])
def test_of_several_totals_none_is_taken(onboard, rival):
    draft = onboard(invoice(f"<{rival}>11.90</{rival}>"))
    assert f"# total_amount: {rival}" in draft.text
    assert "# total_amount: Total " in draft.text
    assert flags(draft.records[0]) == {"total_amount:missing"}


def test_a_weight_without_a_unit_is_not_taken_for_pounds(onboard):
    draft = onboard(invoice("<Weight>500</Weight>"))
    assert "weight_lbs" in draft.asked
    assert flags(draft.records[0]) == {"weight_lbs:unknown_unit"}


def test_amounts_without_any_mark_raise_the_question_of_cents(onboard):
    assert "implied_decimals" in onboard(invoice(total="1700")).asked


def test_charges_that_miss_the_total_are_pointed_out(onboard):
    assert "line_items" in onboard(invoice(charge="9.00")).asked


def test_a_total_that_seems_to_leave_out_tax_is_pointed_out(onboard):
    assert "total_amount" in onboard(invoice("<Tax>1.90</Tax>")).asked


def test_another_partys_id_is_not_the_invoices(onboard):
    sample = invoice().replace("<InvoiceNo>N1</InvoiceNo>", "<Carrier><ID>77</ID></Carrier>")
    assert onboard(sample).records[0]["invoice_id"] is None


def test_an_envelopes_own_id_and_date_are_offered_and_not_taken(onboard):
    draft = onboard("<Interchange Id='77' Date='2026-03-04'><S><E>1</E></S></Interchange>")
    assert pick(draft.records[0], "invoice_id", "bill_date") == [None, None]
    assert "# bill_date: '@Date'" in draft.text


def test_an_unknown_document_type_leaves_the_sign_open(onboard):
    draft = onboard(invoice("<InvoiceType>Z7</InvoiceType>"))
    assert "document_type" in draft.asked
    assert draft.records[0]["total_amount"] is None


@pytest.mark.parametrize("total", ["10.00", "-10.00"])
def test_credit_note_elements_are_records_too_and_come_out_negative(onboard, total):
    credit = invoice(total=total).replace("Invoice>", "CreditNote>")
    records = onboard(batch(invoice(), credit)).records
    assert [pick(record, "document_type", "total_amount") for record in records] == [
        *(["invoice", "10.00"], ["credit_note", "-10.00"])
    ]


def test_a_batchs_own_number_and_total_are_not_an_invoices(onboard):
    header = "<Id>9</Id><Date>2026-01-01</Date><Total>20.00</Total>"
    records = onboard(batch(header, invoice(), invoice())).records
    assert [pick(record, "invoice_id", "total_amount") for record in records] == [
        ["N1", "10.00"]
    ] * 2


def test_the_samples_text_stays_text(onboard):
    odd = "x&#10;allow_empty: true&#10;# TODO 'a' \"b\" #&#x2028;c: d&#x85;&#x9b;[red]&#x1F600;"
    names = f"<null>{odd}</null><a.b-c>{odd}</a.b-c><or><div>1</div></or><e\u0301>1</e\u0301>"
    sample = invoice(f"{names}<InvoiceType>{odd}</InvoiceType><Ref type='a&apos;]'>1</Ref>")
    sample = sample.replace("N1", "#1: &#10;- 'x'").replace("<Invoice>", "<Invoice xmlns='u:a#b'>")
    draft = onboard(sample, carrier="NULL")
    definition = load_mapping(draft.added.mapping_file).definition
    assert (definition.allow_empty, definition.scac) == (False, "NULL")
    assert list(definition.namespaces.values()) == ["u:a#b"]
    assert all(line.isprintable() for line in draft.text.split("\n"))
    assert len(draft.added.questions) == len(definition.questions)


@pytest.mark.parametrize(
    "sample",
    [
        "<a/>",
        "<a>text</a>",
        "<a><b/><b/></a>",
        "<null x='1'/>",
        "<Invoice><Invoice>1</Invoice></Invoice>",
        "<or><and><div>1.50</div></and><and><div>2.50</div></and></or>",
    ],
)
def test_any_xml_gives_a_draft_that_loads_and_flags_what_it_lacks(onboard, sample):
    assert "total_amount:missing" in flags(onboard(sample).records[0])


def test_a_long_sample_is_studied_through_a_bounded_even_excerpt(tmp_path):
    sample = tmp_path / "long.xml"
    sample.write_text(batch(*(invoice(total=str(index)) for index in range(12_000))))
    records = take_excerpt([sample], ["Invoice"], Limits()).records
    assert len(records) <= 3000
    assert int(records[0].text_at("Total")) == 0
    assert int(records[-1].text_at("Total")) > 11_990


def test_german_compounds_are_read_when_capitals_split_them(onboard):
    [record] = onboard(
        "<Rechnung><RechnungsNr>R1</RechnungsNr><SendungsNr>S1</SendungsNr>"
        "<Summen><MwSt>1,90</MwSt><Brutto>11,90</Brutto></Summen></Rechnung>"
    ).records
    assert pick(record, "invoice_id", "pro_number", "total_amount", "tax_amount") == [
        *("R1", "S1", "11.90", "1.90")
    ]


def test_a_truckers_abbreviations_are_read(onboard):
    extra = "<CUST_ACCT>007</CUST_ACCT><PU_DT>2026-03-01</PU_DT><FRT_CLS>77.5</FRT_CLS>"
    extra += "<SHPR_ZIP>07030</SHPR_ZIP><CNEE_ZIP>60601</CNEE_ZIP>"
    [record] = onboard(invoice(extra)).records
    names = ("account_number", "ship_date", "freight_class", "origin_zip", "dest_zip")
    assert pick(record, *names) == ["007", "2026-03-01", 77.5, "07030", "60601"]


def test_a_type_with_unknown_codes_is_offered_as_the_mark_of_a_credit_note(onboard):
    draft = onboard(batch(invoice("<Art>RE</Art>"), invoice("<Art>GS</Art>")))
    assert "document_type" in draft.asked
    assert "negate_when: {path: Art, is: CREDIT, otherwise: INVOICE}" in draft.text
    assert "'RE', 'GS'" in draft.text
    assert [record["total_amount"] for record in draft.records] == [None, None]


def _pairs(element, code, value, pairs):
    form = f"<{element}><{code}>{{}}</{code}><{value}>{{}}</{value}></{element}>"
    return "".join(form.format(*pair) for pair in pairs)


@pytest.mark.parametrize(
    ("code", "value"), [("Name", "Value"), ("Id", "Val"), ("Code", "FieldValue")]
)
def test_code_and_value_pairs_are_told_apart(onboard, code, value):
    pairs = [("InvoiceNumber", "A101"), ("K7", "2026-03-14"), ("Note", "a"), ("Note", "b")]
    reference = _pairs("Reference", "Type", "Number", [("PRO", "555")])
    done = onboard(f"<Invoice>{_pairs('Field', code, value, pairs)}{reference}</Invoice>")
    assert (done.records[0]["invoice_id"], done.records[0]["pro_number"]) == ("A101", "555")
    assert f"# bill_date: \"Field[{code}='K7']/{value}\"" in done.text


def _headed(number, inner=""):
    head = f"<InvoiceNumber>{number}</InvoiceNumber><InvoiceDate>2026-03-14</InvoiceDate>"
    return f"{head}<Total>10.00</Total>{inner}"


@pytest.mark.parametrize(
    "sample",
    [
        f"<Invoice>{_headed(1, ''.join(f'<Bill>{_headed(n)}</Bill>' for n in (2, 3)))}</Invoice>",
        f"<B><Invoice>{_headed(1)}</Invoice><Adjustment>{_headed(2)}</Adjustment></B>",
    ],
    ids=["within it", "beside it"],
)
def test_a_rival_for_the_record_element_is_a_question(onboard, sample):
    done = onboard(sample)
    assert ("record" in done.asked, "# record: " in done.text) == (True, True)


def test_a_mere_wrapper_is_no_rival_and_the_invoices_that_balance_are_counted(onboard):
    charges = (
        "<Charge><Amount>10.00</Amount></Charge>",
        "<Charge><Amount>9.00</Amount></Charge>",
        "",
    )
    invoices = "".join(f"<Invoice>{_headed(n, c)}</Invoice>" for n, c in enumerate(charges))
    done = onboard(f"<Batch><Invoices>{invoices}</Invoices></Batch>")
    assert "record" not in done.asked
    assert done.added.balances == {"balanced": 1, "unbalanced": 1, "unknown": 1}
