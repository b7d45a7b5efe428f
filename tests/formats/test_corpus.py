import json
import re
from collections import Counter
from decimal import Decimal

import pytest

from tests.harness.commands import freightfeed
from tests.harness.corpus import CORPUS, audit_facts, expected_rows, needs_corpus
from tests.harness.expectations import assert_matches
from tests.harness.extraction import flags, read, refusal
from tests.harness.programs import CHECKOUT

pytestmark = needs_corpus
ROWS, FACTS = expected_rows(), audit_facts()
REGISTRY = CHECKOUT / "tests/cases/registry"
UPS = CORPUS / "x12" / "omniparser__ups_edi_210.xml"

UNBALANCED, TEST, NO_UNIT = (
    "total_amount:unbalanced",
    "record:not_payable",
    "weight_lbs:unknown_unit",
)
# Every other file has no flag.
REAL_FAULTS = {
    "cfdi/satcfdi__cfdv40-min.xml": {"invoice_id:missing", UNBALANCED},
    "cii/phive__factur-x-3.xml": {TEST},
    "cii/phive__zugferd-invoice-3.xml": {TEST},
    "cii/phive__zugferd-invoice-4.xml": {TEST},
    "cii/phive__zugferd-invoice-5.xml": {TEST},
    "cte/nfelib__35170799999999999999670000000000261309301440-cte-of.xml": {TEST},
    "cte/nfelib__43120178408960000182570010000000041000000047-cte.xml": {TEST},
    "cte/spedda__cte_hom_com_prot-2.xml": {TEST},
    "cte/spedda__cte_hom_com_prot.xml": {NO_UNIT, TEST},
    "fatturapa/fenet__IT02182030391_32.windows-1252.xml": {"pro_number:ambiguous", UNBALANCED},
    "finvoice/rfinvoice__2.01.xml": {"record:not_payable", UNBALANCED},
    "ubl/phubl__UBL-CreditNote-2.0-Example.xml": {UNBALANCED},
    "x12/omniparser__ups_edi_210.xml": {NO_UNIT, f"billed_{NO_UNIT}", TEST},
    "x12/x12net__CN_FreightInvoiceSample1.xml": {NO_UNIT},
    "x12/x12net__CN_FreightInvoiceSample2.xml": {NO_UNIT},
    "x12/x12net__FedEx_SampleInvoice1.xml": {
        "dest_zip:ambiguous",
        "ship_date:ambiguous",
        UNBALANCED,
    },
}


@pytest.mark.parametrize("name", ROWS)
def test_a_public_file_gives_its_expected_values(name):
    xml, mapping, rows = (CORPUS / name).read_bytes(), name.split("/")[0], ROWS[name]
    if rows[0]["result"] not in ("record", "skipped"):
        assert refusal(xml, mapping).reason == rows[0]["result"]
        return
    found = read(xml, mapping)
    assert found.profile.skipped == sum(row["result"] == "skipped" for row in rows)
    rows = [row for row in rows if row["result"] == "record"]
    for row, record in zip(rows, found.records, strict=True):
        record["line_sum"] = sum(line["amount"] for line in record["line_items"])
        for field, cell in row.items():
            if field in ("total_amount", "line_sum"):
                assert record[field] == Decimal(cell), field
            elif field != "result" and cell != "*":
                assert str(record[field] or "") == cell, field
    raised = {flag.rpartition(".")[2] for record in found.records for flag in flags(record)}
    assert raised == REAL_FAULTS.get(name, set())


@pytest.mark.parametrize("name", FACTS)
def test_a_public_file_gives_its_audit_facts(name):
    result = freightfeed(
        "parse", CORPUS / name, "-m", FACTS[name]["mapping"], "--registry", REGISTRY
    )
    for actual, expected in zip(result.records, FACTS[name]["records"], strict=True):
        assert_matches(actual, expected)


TWINS = {
    "X12.NET__FedEx_SampleInvoice1.txt": "x12net__FedEx_SampleInvoice1.xml",
    "X12.NET__CN_FreightInvoiceSample1.txt": "x12net__CN_FreightInvoiceSample1.xml",
    "X12.NET__CN_FreightInvoiceSample2.txt": "x12net__CN_FreightInvoiceSample2.xml",
    "X12.NET__DBSchenker_SampleMotorFreightDetailsAndInvoice.txt": (
        "x12net__DBSchenker_SampleMotorFreightDetailsAndInvoice.xml"
    ),
    "omniparser__2_ups_edi_210.input.txt": UPS.name,
}


@pytest.mark.parametrize("name", TWINS)
def test_raw_x12_gives_the_values_and_the_shape_of_its_xml_twin(name):
    files = CORPUS / "x12" / TWINS[name], CORPUS / "wrapped" / name
    xml, raw = (read(file.read_bytes(), "extends: x12\nencoding: latin-1") for file in files)
    # UPS's first SE counts 46 of 48 segments. FedEx's and Schenker's GE02 is 24, and GS06 is 1.
    if "CN_" not in name:
        assert raw.records[0]["flags"].pop(0)["code"] == "miscounted"
    assert raw.records == xml.records
    result = freightfeed("shape", "diff", *files, "-m", "X12_LATIN", "--registry", REGISTRY)
    assert result.status == 0, result.out


def test_the_large_ups_invoice_is_one_record_whose_charges_are_tied_to_its_shipments():
    invoice = read(UPS.read_bytes(), "x12").records[-1]
    numbers = Counter(shipment["pro_number"] for shipment in invoice["shipments"])
    assert (numbers.total(), numbers.pop(None), len(numbers)) == (56, 8, 37)
    assert sum(line["amount"] for line in invoice["line_items"]) == invoice["total_amount"]
    assert None not in {line["shipment_index"] for line in invoice["line_items"]}
    fourth = [line["amount"] for line in invoice["line_items"] if line["shipment_index"] == 3]
    assert fourth == [Decimal("653.40"), Decimal("6.50"), Decimal("130.68")]
    lane = [invoice["shipments"][3][key] for key in ("origin_zip", "dest_zip", "dest_country")]
    assert lane == ["H3B2Y4", "06600", "MX"]
    assert invoice["shipments"][0]["origin_zip"] is None
    assert (invoice["pro_number"], invoice["tax_amount"]) == (None, Decimal("118.72"))


def test_removing_the_total_from_an_x12_file_is_a_change_of_shape(tmp_path):
    changed = tmp_path / "new.xml"
    changed.write_bytes(re.sub(rb'<element Id="B307">\d+</element>', b"", UPS.read_bytes()))
    before, after = (read(file.read_bytes(), "x12").profile.types["210"] for file in (UPS, changed))
    total = "/ediroot/interchange/group/transaction/segment[@Id=B3]/element[@Id=B307]"
    assert before.paths.keys() - after.paths.keys() == {total, f"{total}/@Id"}
    result = freightfeed("shape", "diff", UPS, changed, "--mapping", "x12", "--json")
    assert (result.status, json.loads(result.out)["verdict"]) == (1, "hold")
    removal = json.loads(result.out)["changes"][0]
    assert (removal["kind"], removal["path"]) == ("removed", total)
    assert "total_amount" in removal["fields"]
