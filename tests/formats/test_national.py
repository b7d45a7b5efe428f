"""What CT-e, CFDI, FatturaPA and Finvoice senders write beyond the samples."""

import re
from datetime import date

import pytest

from tests.formats.sample import sample
from tests.harness.containers import zipped
from tests.harness.extraction import flags, kilograms, read


def changed(name, *changes):
    return read(sample(name, *changes), name).only


def without(name, element, instead=""):
    return re.sub(rf"<{element}>.*</{element}>", instead, sample(name), flags=re.DOTALL)


def cte_weighing(*measures):
    measure = "<infQ><cUnid>{}</cUnid><tpMed>{}</tpMed><qCarga>{}</qCarga></infQ>"
    load = "".join(measure.format(*parts) for parts in measures)
    return read(without("cte", "infQ", load), "cte").only


@pytest.mark.parametrize(
    ("other", "real"),
    [("PESO CUBADO", "Peso Aferido"), ("PESO TAXADO", "PESO"), ("02", "03"), ("04", "02")],
)
def test_a_cte_prefers_the_real_weight(other, real):
    assert cte_weighing(("01", other, 90), ("01", real, 70))["weight_lbs"] == kilograms(70)


def test_a_cte_weight_in_pieces_is_flagged():
    assert flags(cte_weighing(("03", "PESO BRUTO", 7))) == ["weight_lbs:unknown_unit"]


def test_withheld_icms_is_the_tax_of_a_cte():
    assert changed("cte", "ICMS00", "ICMS60", "vICMS", "vICMSSTRet")["tax_amount"] == 300


@pytest.mark.parametrize(("year", "tax"), [("2026", 300), ("2027", 310)])
def test_ibs_and_cbs_count_once_they_are_part_of_the_total(year, tax):
    taxes = "<IBSCBS><gIBSCBS><vIBS>1</vIBS><gCBS><vCBS>9</vCBS></gCBS></gIBSCBS></IBSCBS></imp>"
    assert changed("cte", "2026", year, "</imp>", taxes)["tax_amount"] == tax
    assert changed("cte", "2026", year)["tax_amount"] == 300


def test_a_cfdis_tax_includes_local_taxes():
    local = "<cfdi:Complemento>", '<cfdi:Complemento><ImpuestosLocales TotaldeTraslados="7.00"/>'
    assert changed("cfdi", *local)["tax_amount"] == 307
    assert changed("cfdi", *local, 'TotalImpuestosTrasladados="300.00"', "")["tax_amount"] == 7


@pytest.mark.parametrize(
    ("code", "category"), [("78121603", "freight"), ("78131601", "accessorial"), ("84111506", None)]
)
def test_a_cfdis_product_code_gives_its_category(code, category):
    record = changed("cfdi", "78121601", code, "Maniobras", "Servicio")
    assert record["line_items"][1]["category"] == category


def test_a_cfdis_fuel_is_fuel_under_the_freights_product_code():
    record = changed("cfdi", "78121601", "78101802", "Maniobras", "Cargo por combustible")
    assert record["line_items"][1]["category"] == "fuel"


def test_a_carta_porte_may_be_weighed_in_short_tons():
    assert changed("cfdi", "KGM", "STN", '"120.5', '"0.125')["weight_lbs"] == 250


@pytest.mark.parametrize("unit", ["TNE", "GRM", "LBR"])
def test_a_gross_weight_that_repeats_the_goods_kilograms_is_not_in_another_unit(unit):
    assert changed("cfdi", "KGM", unit)["weight_lbs"] == kilograms(110)


def test_carta_porte_1_has_a_lane():
    stops = """<Ubicacion><Origen FechaHoraSalida="2026-03-02T06:00:00"/>
      <Domicilio CodigoPostal="01000"/></Ubicacion>
      <Ubicacion><Destino/><Domicilio CodigoPostal="02000"/></Ubicacion>"""
    xml = without("cfdi", "cp:Ubicaciones", f"<Ubicaciones>{stops}</Ubicaciones>")
    record = read(xml, "cfdi").only
    lane = [record[field] for field in ("origin_zip", "dest_zip", "ship_date")]
    assert lane == ["01000", "02000", date(2026, 3, 2)]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("fatturapa", ("TD01", "TD04", ">500.00", ">-500.00")),
        ("finvoice", ("INV01", "INV02", ">1000", ">-1000")),
    ],
)
def test_a_positive_credit_note_with_a_negative_payment_is_not_owed(name, change):
    record = changed(name, *change)
    assert (record["total_amount"], record["amount_due"]) == (-1500, -1000)


def test_a_fatturapas_delivery_notes_are_shipments_unless_it_has_transport_data():
    notes = "".join(f"<DatiDDT><NumeroDDT>{n}</NumeroDDT></DatiDDT>" for n in ("T-77", "B"))
    record = read(without("fatturapa", "DatiTrasporto", notes), "fatturapa").only
    assert [shipment["pro_number"] for shipment in record["shipments"]] == ["T-77", "B"]
    whole = changed("fatturapa", "<DatiTrasporto>", f"{notes}<DatiTrasporto>")
    assert (whole["dest_zip"], flags(whole)) == ("00184", ["pro_number:ambiguous"])


def test_a_fatturapas_gross_weight_of_zero_is_a_placeholder():
    record = changed("fatturapa", "120.50</PesoLordo>", "0.00</PesoLordo><PesoNetto>9</PesoNetto>")
    assert record["weight_lbs"] == kilograms(9)


def test_a_finvoices_untdid_code_is_heeded():
    code = "<OriginCode>", "<InvoiceTypeCodeUN>380</InvoiceTypeCodeUN><OriginCode>"
    assert changed("finvoice", *code)["total_amount"] == 1500
    assert changed("finvoice", *code, "380", "384")["document_type"] == "correction"
    assert changed("finvoice", *code, "380", "381", "INV01", "INV02")["total_amount"] == -1500
    assert "total_amount:ambiguous" in flags(changed("finvoice", *code, "380", "381"))


def test_every_kind_of_finvoice_receipt_is_skipped():
    assert read(sample("finvoice", "INV01", "REC05"), "finvoice").records == []


def test_a_finvoices_payment_in_another_currency_is_flagged():
    record = changed("finvoice", '"EUR">1000', '"SEK">1000')
    assert (record["amount_due"], flags(record)) == (None, ["amount_due:other_currency"])


@pytest.mark.parametrize(
    ("row", "vat", "amounts"),
    [
        ("<RowAmount>9,00</RowAmount>", "300,00", [None]),
        ("<RowAmount>9,00</RowAmount>", "0,00", [9]),
        ("<UnitPriceAmount>9,00</UnitPriceAmount>", "300,00", [None]),
        ("<UnitPriceAmount>0,00</UnitPriceAmount>", "300,00", []),
        ("<ArticleName>Ennakkomaksu</ArticleName><RowAmount>-9,00</RowAmount>", "300,00", []),
        ("<ArticleName>Alennus</ArticleName><RowAmount>-9,00</RowAmount>", "300,00", [None]),
        ("<RowAmount>-9,00</RowAmount>", "0,00", [-9]),
    ],
)
def test_a_priced_finvoice_row_is_not_dropped(row, vat, amounts):
    record = changed("finvoice", "<RowFreeText>Kiitos</RowFreeText>", row, "300,00", vat)
    assert [line["amount"] for line in record["line_items"]] == [1250, *amounts, 30, -80]
    raised = [flag for flag in flags(record) if flag != "total_amount:unbalanced"]
    assert raised == ["line_items[1].amount:missing"] * amounts.count(None)


def test_a_finvoice_may_have_its_weight_on_a_row_and_its_country_in_the_delivery():
    xml = """<Finvoice><DeliveryDetails><DestinationCountryCode>SE</DestinationCountryCode>
      </DeliveryDetails><InvoiceRow><RowDeliveryDetails><RowPackageDetails>
      <RowPackageWeight QuantityUnitCode="kg">7,5</RowPackageWeight>
      </RowPackageDetails></RowDeliveryDetails></InvoiceRow></Finvoice>"""
    record = read(xml, "finvoice").only
    assert (record["dest_country"], record["weight_lbs"]) == ("SE", kilograms(7.5))


def pick(members, *fields):
    return [tuple(member[field] for field in fields) for member in members]


@pytest.mark.parametrize(
    "kind",
    [
        "PESO CUBADO",
        "Peso Base de Cálculo",
        "PESO TAXADO",
        "PESO AFORADO",
        "PESO CALC.",
        "04",
        "05",
    ],
)
def test_a_ctes_cubed_or_charged_weight_is_billed_and_not_actual(kind):
    record = cte_weighing(("01", kind, 90))
    assert (record["weight_lbs"], record["billed_weight_lbs"]) == (None, kilograms(90))


@pytest.mark.parametrize(
    ("status", "purpose"),
    [
        (100, "original"),
        (150, "original"),
        (101, "cancellation"),
        (110, "rejected"),
        (539, "rejected"),
    ],
)
def test_the_answer_that_follows_a_cte_gives_its_purpose(status, purpose):
    answer = f"</CTe><protCTe><infProt><cStat>{status}</cStat></infProt></protCTe>"
    bare = sample("cte").partition("\n")[2]
    answered = bare.replace("</CTe>", answer).replace("4004", "4003")
    first, second = read(f"<lote>{answered}{bare}</lote>", "cte").records
    assert (first["purpose"], second["purpose"]) == (purpose, "original")


@pytest.mark.parametrize(("town", "zip_code"), [("3550308", "01310100"), ("4106902", None)])
def test_a_ctes_sender_in_another_town_than_the_services_start_is_no_origin(town, zip_code):
    start = "</ide>", "<cMunIni>3550308</cMunIni><UFIni>SP</UFIni></ide>"
    record = changed("cte", *start, "<enderExped>", f"<enderExped><cMun>{town}</cMun>")
    assert (record["origin_zip"], record["origin_country"]) == (zip_code, "BR")


def test_a_cte_names_who_pays_what_is_withheld_and_what_it_adds_to():
    record = changed(
        "cte",
        *("<tpCTe>0</tpCTe>", "<tpCTe>1</tpCTe><modal>02</modal><toma3><toma>3</toma></toma3>"),
        *("</imp>", "<infTribFed><vIR>2</vIR><vINSS>3</vINSS></infTribFed></imp>"),
        *("<infCTeNorm>", "<infCteComp><chCTe>35</chCTe></infCteComp><infCTeNorm>"),
    )
    facts = ("purpose", "freight_terms", "mode", "withheld_amount", "pieces")
    assert pick([record], *facts) == [("supplement", "collect", "air", 5, 8)]
    assert pick(record["references"], "type", "number") == [("original_invoice", "35")]
    assert pick(record["parties"], "role", "country")[0] == ("buyer", "AR")


def test_a_carta_porte_has_its_stops_distance_and_goods():
    goods = '<cp:Mercancia PesoEnKg="10" BienesTransp="501" Dimensiones="254/127/508cm"/>'
    record = changed(
        "cfdi", 'IdCCP="', 'TotalDistRec="160.9344" IdCCP="', '<cp:Mercancia PesoEnKg="10"/>', goods
    )
    assert pick(record["parties"], "role", "zip") == [
        ("ship_from", "06600"),
        ("stop", "64000"),
        ("ship_to", "78040"),
    ]
    sizes = pick(record["items"], "length_in", "height_in", "width_in")[1]
    assert (record["distance_miles"], *sizes) == pytest.approx((100, 100, 50, 200))
    assert (record["document_key"], record["flags"]) == ("OWN", [])


@pytest.mark.parametrize(
    ("size", "inches"), [("1/2/3PLG", (1, 2, 3)), ("1/2/3", None), ("1/2/3mm", None)]
)
def test_a_carta_portes_dimensions_are_not_guessed_to_be_centimetres(size, inches):
    record = changed("cfdi", 'PesoEnKg="10"/', f'PesoEnKg="10" Dimensiones="{size}"/')
    sizes = pick(record["items"], "length_in", "height_in", "width_in")[1]
    assert (sizes, len(record["flags"])) == ((inches, 0) if inches else ((None,) * 3, 3))


def test_a_cte_partys_unknown_country_is_flagged():
    record = changed("cte", "<CEP>04000000</CEP><UF>SP</UF>", "<UF>EX</UF><cPais>9999</cPais>")
    assert flags(record) == ["parties[0].country:unknown_code"]


CTE_KEY = "35260311222333000181570020000040041000000019"


def cte_with_event(kind=110111, status=135, environment=1):
    event = f"""<procEventoCTe xmlns="http://www.portalfiscal.inf.br/cte"><eventoCTe><infEvento>
      <tpAmb>{environment}</tpAmb><chCTe>{CTE_KEY}</chCTe><dhEvento>2026-03-05T10:00:00Z</dhEvento>
      <tpEvento>{kind}</tpEvento></infEvento></eventoCTe>
      <retEventoCTe><infEvento><cStat>{status}</cStat></infEvento></retEventoCTe></procEventoCTe>"""
    bill = sample("cte", "<infCte ", f'<infCte Id="CTe{CTE_KEY}" ')
    return read(zipped({"bill.xml": bill, "event.xml": event}), "cte")


def test_the_event_that_cancels_a_cte_is_a_cancellation_of_that_bill():
    bill, event = cte_with_event().records
    assert pick([bill, event], "purpose", "invoice_id", "document_key", "total_amount") == [
        ("original", "2-4004", CTE_KEY, 1500),
        ("cancellation", "2-4004", CTE_KEY, None),
    ]
    assert pick(event["references"], "type", "number") == [("original_invoice", CTE_KEY)]
    assert cte_with_event(environment=2).column("purpose") == ["original", "test"]


@pytest.mark.parametrize("event", [{"kind": 110110}, {"status": 220}])
def test_another_cte_event_and_a_refused_cancellation_are_skipped(event):
    found = cte_with_event(**event)
    assert (found.column("purpose"), found.profile.skipped) == (["original"], 1)


@pytest.mark.parametrize("event", [{"kind": 119999}, {"status": 128}, {"environment": 3}])
def test_a_cte_event_with_an_unknown_code_is_flagged_and_not_dropped(event):
    record = cte_with_event(**event).records[1]
    assert (record["purpose"], "purpose:unknown_code" in flags(record)) == (None, True)


@pytest.mark.parametrize("prefix", ["CTe", "CTE", "", " cte"])
def test_a_ctes_key_does_not_depend_on_its_prefix(prefix):
    record = changed("cte", "<infCte ", f'<infCte Id="{prefix}{CTE_KEY}" ')
    assert record["document_key"] == CTE_KEY


@pytest.mark.parametrize("spelled", [str.upper, str.lower])
def test_a_cfdis_key_and_the_references_to_it_have_one_letter_case(spelled):
    uuid = "0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
    bill = changed("cfdi", "OWN", spelled(uuid))
    correction = changed("cfdi", "OTHER", spelled(uuid), '"07"', '"04"')
    assert bill["document_key"] == correction["references"][0]["number"] == uuid


@pytest.mark.parametrize(
    ("attributes", "city"),
    [
        ('Localidad="07" Municipio="039"', None),
        ('Localidad="07" Municipio="Laredo"', "Laredo"),
        ('Localidad="29 Palms"', "29 Palms"),
    ],
)
def test_a_carta_portes_city_is_a_name_and_not_a_catalogue_key(attributes, city):
    record = changed("cfdi", 'Pais="USA"', f'Pais="USA" {attributes}')
    assert record["parties"][-1]["city"] == city


def test_a_cte_has_no_city_called_exterior():
    record = changed("cte", "São Paulo", "EXTERIOR")
    assert record["parties"][0]["city"] is None


def fatturapa_with(element, total=""):
    stated = total and f"<ImportoTotaleDocumento>{total}</ImportoTotaleDocumento>"
    xml = sample("fatturapa", "</Numero>", f"</Numero>{element}<Here/>")
    xml = re.sub("<ImportoTotaleDocumento>.*</ImportoTotaleDocumento>", "", xml)
    return read(xml.replace("<Here/>", stated), "fatturapa").only


DISCOUNT = "<ScontoMaggiorazione><Tipo>{}</Tipo>{}</ScontoMaggiorazione>"


@pytest.mark.parametrize(
    ("element", "total"),
    [
        (DISCOUNT.format("SC", "<Importo>200</Importo>"), 1300),
        (DISCOUNT.format("SC", "<Importo>-200</Importo>"), 1300),
        (DISCOUNT.format("MG", "<Importo>20</Importo>"), 1520),
        ("<Arrotondamento>-1</Arrotondamento>", 1499),
    ],
)
def test_a_fatturapas_total_is_worked_out_with_its_discounts_and_rounding(element, total):
    record = fatturapa_with(element)
    assert (record["total_amount"], record["unexplained_amount"], record["flags"]) == (total, 0, [])


def test_a_fatturapas_total_is_not_worked_out_past_a_discount_without_an_amount():
    record = fatturapa_with(DISCOUNT.format("SC", "<Percentuale>10</Percentuale>"))
    assert (record["total_amount"], flags(record)) == (None, ["total_amount:missing"])


@pytest.mark.parametrize(
    ("percentages", "total", "raised"),
    [
        ([("SC", 10)], "1350", []),
        ([("SC", 10)], "1380", []),
        ([("MG", 10)], "1650", []),
        ([("SC", 10), ("SC", 5)], "1282.50", []),
        ([("SC", 10)], "1400", ["total_amount:unbalanced"]),
    ],
)
def test_a_percentage_on_the_whole_explains_only_the_total_that_it_gives(
    percentages, total, raised
):
    element = DISCOUNT.format("{}", "<Percentuale>{}</Percentuale>")
    record = fatturapa_with("".join(element.format(*each) for each in percentages), total)
    assert flags(record) == raised


def test_a_percentage_on_the_whole_may_be_taken_off_before_the_tax():
    discount = DISCOUNT.format("SC", "<Percentuale>10</Percentuale>")
    taxable = "1000.10", "880.10", "1500.00", "1380.00"
    record = changed("fatturapa", "</Numero>", f"</Numero>{discount}", *taxable)
    assert (record["unexplained_amount"], record["flags"]) == (0, [])


@pytest.mark.parametrize("total", ["1500", "1502", "1460", "1462"])
def test_a_fatturapas_total_may_hold_stamp_duty_and_withholding_or_not(total):
    stamp = "<DatiBollo><ImportoBollo>2</ImportoBollo></DatiBollo>"
    withheld = "<DatiRitenuta><ImportoRitenuta>40</ImportoRitenuta></DatiRitenuta>"
    record = fatturapa_with(stamp + withheld, total)
    assert (record["withheld_amount"], record["unexplained_amount"], record["flags"]) == (40, 0, [])


def test_a_finvoice_has_its_parties_references_and_a_rows_parts():
    xml = """<Finvoice><SellerPartyDetails><SellerOrganisationName>Oy</SellerOrganisationName>
      <SellerOrganisationTaxCode>FI1</SellerOrganisationTaxCode><SellerPostalAddressDetails>
      <SellerTownName>Turku</SellerTownName></SellerPostalAddressDetails></SellerPartyDetails>
      <InvoiceDetails><InvoiceTypeCode>INV01</InvoiceTypeCode><InvoiceNumber>7</InvoiceNumber>
      <OrderIdentifier>P</OrderIdentifier></InvoiceDetails><InvoiceRow>
      <DeliveredQuantity QuantityUnitCode="kg">2,5</DeliveredQuantity>
      <UnitPriceAmount>4,00</UnitPriceAmount><RowDiscountAmount>1,00</RowDiscountAmount>
      <RowChargeDetails><ReasonText>Polttoainelisä</ReasonText><Amount>2,00</Amount>
      </RowChargeDetails><RowVatExcludedAmount>11,00</RowVatExcludedAmount></InvoiceRow></Finvoice>"""
    record = read(xml, "finvoice").only
    (row,) = record["line_items"]
    assert pick(record["parties"], "role", "name", "city") == [("seller", "Oy", "Turku")]
    assert (record["document_key"], record["references"][0]["number"]) == ("FI1:7", "P")
    assert pick([row], "quantity", "unit", "rate") == [(2.5, "kg", 4)]
    assert pick(row["parts"], "amount", "category") == [(-1, "discount"), (2, "fuel")]
