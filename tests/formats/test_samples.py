from datetime import date

import pytest

from freightfeed.mapping.registry import built_in_formats
from tests.formats.sample import FORMATS, sample
from tests.harness.extraction import charges, flags, kilograms, read

ALIKE = {
    "bill_date": date(2026, 3, 4),
    "document_type": "invoice",
    "total_amount": 1500,
    "tax_amount": 300,
    "weight_lbs": kilograms(120.5),
    "shipments": [],
    "flags": [],
}
NAMES = ("invoice_id", "currency", "amount_due", "account_number", "pro_number", "ship_date")
LANE = ("origin_zip", "origin_country", "dest_zip", "dest_country")
MARCH_1 = date(2026, 3, 1)
OWN = {
    "ubl": ("U-1001", "EUR", 1000, "0042", "T-77", MARCH_1, "21120", "SE", "01067", "DE"),
    "cii": ("C-2002", "EUR", 1000, "0042", "T-77", MARCH_1, "67000", "FR", "01067", "DE"),
    "x12": ("X-3003", "CAD", 1500, "0042", "T-77", MARCH_1, "H7T2T9", "CA", "07102", "US"),
    "cte": ("2-4004", "BRL", 1000, None, "4004", None, "01310100", "BR", "00001425", "AR"),
    "cfdi": ("F-5005", "MXN", 1500, None, "CCC-77", MARCH_1, "06600", "MX", "78040", "US"),
    "fatturapa": ("6/006", "EUR", 1000, None, "T-77", MARCH_1, None, None, "00184", "IT"),
    "finvoice": ("7007", "EUR", 1000, "0042", "T-77", None, "10111", "EE", "00100", "FI"),
    "ksef": ("FV/8/008", "PLN", 1000, "0042", "T-77", MARCH_1, "30-701", "PL", "01067", "DE"),
    "facturae": ("T-9009", "EUR", 1000, "0042", "T-77", None, None, None, None, None),
}
WITHOUT_WEIGHT = ("ksef", "facturae")
LINES = {
    "ubl": [
        ("FRT", "Frakt Malmö", 1250, "freight"),
        ("HD", None, 30, "accessorial"),
        (None, "Rabatt", -80, "discount"),
    ],
    "cii": [
        ("STG", "Stückgut", 1250, "freight"),
        ("95", None, -80, "discount"),
        (None, "Vorlauf", 30, "freight"),
    ],
    "x12": [
        (None, None, 1250, "freight"),
        ("405", "Fuel", 30, "fuel"),
        ("DSC", None, -80, "discount"),
        ("GST", None, 300, "tax"),
    ],
    "cte": [(None, "FRETE PESO", 1470, "freight"), (None, "Pedágio", 30, "accessorial")],
    "cfdi": [
        ("78101802", "Flete Querétaro", 1250, "freight"),
        ("MAN", "Maniobras", 30, "accessorial"),
        ("78101802", "Flete Querétaro", -80, "discount"),
    ],
    "fatturapa": [
        ("TRA", "Trasporto da Forlì", 1280, "freight"),
        (None, "Sconto", -80, "discount"),
    ],
    "finvoice": [
        ("RAH", "Rahti, pääkuljetus", 1250, "freight"),
        (None, "Nouto", 30, "accessorial"),
        (None, "Alennus", -80, "discount"),
    ],
    "ksef": [
        ("PRZ", "Przewóz Kraków - Drezno", 1250, "freight"),
        (None, "Postój", 30, "accessorial"),
        (None, "Rabat", -80, "discount"),
    ],
    "facturae": [
        ("POR", "Transporte León - Lyon", 1250, "freight"),
        (None, "Pronto pago", -80, "discount"),
        (None, "Recargo por combustible", 30, "fuel"),
    ],
}


def test_every_built_in_format_has_a_sample():
    assert set(built_in_formats()) == {*FORMATS, "edifact"}  # Its samples are raw files.


@pytest.mark.parametrize("name", FORMATS)
def test_a_two_line_carrier_reads_every_field_of_its_format(name):
    invoice = read(sample(name), f"extends: {name}\nscac: ABCD").only
    expected = ALIKE | dict(zip(NAMES + LANE, OWN[name], strict=True)) | {"scac": "ABCD"}
    if name in WITHOUT_WEIGHT:
        expected["weight_lbs"] = None
    assert {field: invoice[field] for field in expected} == expected
    assert charges(invoice, "code", "description", "amount", "category") == LINES[name]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ubl", (">380<", ">381<")),
        ("ubl", (">380<", "> 396 <")),
        ("ubl", ("Invoice", "CreditNote")),
        ("ubl", ("Invoice", "CreditNote", "CreditNote ", "SelfBilledCreditNote ",
                 "/CreditNote>", "/SelfBilledCreditNote>")),
        ("cii", (">380<", ">381<")),
        ("cii", (">380<", ">261<")),
        ("cte", ("<tpCTe>0", "<tpCTe>2")),
        ("cfdi", ('Comprobante="I"', 'Comprobante="e"')),
        ("fatturapa", ("TD01", "TD04")),
        ("finvoice", ("INV01", "INV02")),
    ],
)  # fmt: skip
def test_a_credit_note_with_positive_amounts_is_negated_throughout(name, change):
    credit = read(sample(name, *change), name).only
    assert (credit["document_type"], credit["flags"]) == ("credit_note", [])
    assert (credit["total_amount"], credit["tax_amount"]) == (-1500, -300)
    assert credit["amount_due"] == -OWN[name][2]
    assert charges(credit, "amount") == [(-line[2],) for line in LINES[name]]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("fatturapa", ("TD01", "TD04", ">1500", ">-1500")),
        ("finvoice", ("INV01", "INV02", ">1500", ">-1500")),
        ("finvoice", ("INV01", "INV02", ">1500", ">-1500", ">1000", ">-1000")),
        ("x12", (">150000", ">-150000")),
    ],
)
def test_a_credit_note_that_has_its_own_signs_keeps_them(name, change):
    credit = read(sample(name, *change), name).only
    assert (credit["document_type"], credit["total_amount"]) == ("credit_note", -1500)
    assert credit["amount_due"] == -OWN[name][2]


def b308(code):
    return '<element Id="B311">', f'<element Id="B308">{code}</element><element Id="B311">'


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ubl", (">380<", ">384<")),
        ("cii", (">380<", ">384<")),
        ("x12", b308("RB")),
        ("cte", ("<tpCTe>0", "<tpCTe>3")),
        ("cfdi", ('Relacion="07"', 'Relacion="04"')),
    ],
)
def test_a_correction_is_named_and_keeps_its_sign(name, change):
    record = read(sample(name, *change), name).only
    assert (record["document_type"], record["total_amount"]) == ("correction", 1500)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("cii", (">380<", ">999<")),
        ("x12", b308("ZZ")),
        ("cte", ("<tpCTe>0", "<tpCTe>9")),
        ("cfdi", ('Comprobante="I"', 'Comprobante="X"')),
        ("fatturapa", ("TD01", "TD99")),
        ("finvoice", ("INV01", "XYZ01")),
    ],
)
def test_a_type_that_does_not_give_the_sign_leaves_no_amount_to_pay(name, change):
    record = read(sample(name, *change), name).only
    assert (record["total_amount"], record["amount_due"]) == (None, None)
    assert set(charges(record, "amount")) == {(None,)}
    assert "total_amount:unknown_code" in flags(record)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("x12", ('"210"', '"214"', '"B3', '"B10')),
        ("cte", ("<mod>57", "<mod>64")),
        ("cfdi", ('Comprobante="I"', 'Comprobante="T"')),
        ("finvoice", ("INV01", "TES01")),
    ],
)
def test_a_document_that_bills_nothing_is_skipped_and_counted(name, change):
    found = read(sample(name, *change), name)
    assert (found.records, found.profile.skipped) == ([], 2 if name == "x12" else 1)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, ("1500.00", "1,500")) for name in ("ubl", "cii", "cte", "cfdi", "fatturapa")),
        *((name, ("1500.00", "1,500")) for name in ("ksef", "facturae")),
        ("finvoice", ("1500,00", "1.500")),
        ("x12", ("150000", "1500.00")),
    ],
)
def test_a_number_that_the_standard_forbids_is_flagged(name, change):
    record = read(sample(name, *change), name).only
    assert record["total_amount"] is None
    assert "total_amount:bad_number" in flags(record)


@pytest.mark.parametrize(("name", "line"), [("ubl", 2), ("cii", 1)])
def test_an_unknown_charge_indicator_is_not_guessed(name, line):
    record = read(sample(name, ">false<", ">no<"), name).only
    assert record["line_items"][line]["amount"] is None
    assert flags(record)[-1] == f"line_items[{line}].amount:unknown_code"
    assert record["unexplained_amount"] is None


def test_an_unknown_ubl_type_is_flagged_and_the_root_gives_the_sign():
    record = read(sample("ubl", ">380<", ">999<"), "ubl").only
    assert (record["total_amount"], record["purpose"]) == (1500, None)
    assert flags(record) == ["document_type:unknown_code", "purpose:unknown_code"]


def test_a_cfdi_without_a_folio_has_its_own_stamp_as_its_id():
    assert read(sample("cfdi", 'Folio="5005"', ""), "cfdi").only["invoice_id"] == "OWN"
    assert read(sample("cfdi", 'Serie="F"', ""), "cfdi").only["invoice_id"] == "5005"


def test_a_carta_porte_weighed_in_boxes_has_the_weight_of_its_goods():
    record = read(sample("cfdi", "KGM", "XBX", "cfd/4", "cfd/3"), "cfdi").only
    assert (record["weight_lbs"], record["flags"]) == (kilograms(110), [])


def test_a_fatturapa_without_a_total_has_the_exact_sum_of_its_summaries():
    xml = sample("fatturapa", "<ImportoTotaleDocumento>1500.00</ImportoTotaleDocumento>", "")
    assert read(xml, "fatturapa").only["total_amount"] == 1500


def test_a_simplified_fatturapa_has_lines_that_include_tax():
    line = "<DatiBeniServizi><Descrizione>x</Descrizione><Importo>{}</Importo><DatiIVA>{}</DatiIVA>"
    xml = f"""<FatturaElettronicaSemplificata><FatturaElettronicaBody>
      <DatiGenerali><DatiGeneraliDocumento><TipoDocumento>TD08</TipoDocumento><Divisa>EUR</Divisa>
      <Data>2026-03-04</Data><Numero>1</Numero></DatiGeneraliDocumento></DatiGenerali>
      {line.format("122.00", "<Imposta>22.00</Imposta>")}</DatiBeniServizi>
      {line.format("11.00", "<Aliquota>10.00</Aliquota>")}</DatiBeniServizi>
      </FatturaElettronicaBody></FatturaElettronicaSemplificata>"""
    record = read(xml, "fatturapa").only
    assert (record["total_amount"], record["tax_amount"], record["flags"]) == (-133, None, [])
    assert charges(record, "amount") == [(-122,), (-11,)]


def test_a_simplified_cte_has_the_charges_of_each_service():
    xml = """<CTeSimp xmlns="http://www.portalfiscal.inf.br/cte"><infCte>
      <ide><serie>1</serie><nCT>9</nCT><dhEmi>2026-03-04T10:00:00Z</dhEmi><tpCTe>5</tpCTe></ide>
      <det><vPrest>70.00</vPrest><Comp><xNome>Frete</xNome><vComp>70.00</vComp></Comp></det>
      <det><vPrest>30.00</vPrest></det>
      <total><vTPrest>100.00</vTPrest><vTRec>100.00</vTRec></total></infCte></CTeSimp>"""
    record = read(xml, "cte").only
    assert (record["total_amount"], record["flags"]) == (100, [])
    assert charges(record, "amount") == [(70,), (30,)]


@pytest.mark.parametrize(
    ("name", "end", "line"),
    [
        ("ubl", "</Invoice>",
         "<InvoiceLine><LineExtensionAmount>1</LineExtensionAmount>"
         "<Delivery><TrackingID>{}</TrackingID></Delivery></InvoiceLine>"),
        ("cii", "</rsm:SupplyChainTradeTransaction>",
         "<IncludedSupplyChainTradeLineItem><SpecifiedLineTradeDelivery>"
         "<ConsignmentNoteReferencedDocument><IssuerAssignedID>{}</IssuerAssignedID>"
         "</ConsignmentNoteReferencedDocument></SpecifiedLineTradeDelivery>"
         "</IncludedSupplyChainTradeLineItem>"),
        ("finvoice", "</Finvoice>",
         "<InvoiceRow><RowDeliveryDetails><RowWaybillIdentifier>{}</RowWaybillIdentifier>"
         "</RowDeliveryDetails><RowVatExcludedAmount>1</RowVatExcludedAmount></InvoiceRow>"),
    ],
)  # fmt: skip
def test_lines_that_name_different_waybills_are_shipments(name, end, line):
    record = read(sample(name, end, "".join(map(line.format, "ABA")) + end), name).only
    shipments = [(shipment["pro_number"], shipment["dest_zip"]) for shipment in record["shipments"]]
    assert shipments == [("A", OWN[name][8]), ("B", OWN[name][8])]
    assert [index for (index,) in charges(record, "shipment_index") if index is not None] == [
        0,
        1,
        0,
    ]
    assert record["pro_number"] is None


def test_a_ubl_freight_invoice_has_a_shipment_for_each_consignment():
    consignment = '<Consignment><ID>{0}</ID><GrossWeightMeasure unitCode="LBR">{0}</GrossWeightMeasure></Consignment>'  # noqa: E501
    shipment = f"<Shipment>{consignment.format(5)}{consignment.format(6)}</Shipment></Invoice>"
    record = read(sample("ubl", "</Invoice>", shipment), "ubl").only
    assert [(s["pro_number"], s["weight_lbs"]) for s in record["shipments"]] == [("5", 5), ("6", 6)]


@pytest.mark.parametrize("name", ["ubl", "cii", "fatturapa", "finvoice", "ksef", "facturae"])
@pytest.mark.parametrize("filler", ["N/A", "none", "0000", "-", "XXX"])
def test_a_word_for_nothing_is_no_pro_number(name, filler):
    record = read(sample(name, "T-77", filler), name).only
    assert (record["pro_number"], record["flags"]) == (None, [])
