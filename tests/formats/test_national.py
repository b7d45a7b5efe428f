"""What CT-e, CFDI, FatturaPA and Finvoice senders write beyond the samples."""

import re
from datetime import date

import pytest

from tests.formats.sample import sample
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
        ("<RowAmount>-9,00</RowAmount>", "300,00", []),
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
