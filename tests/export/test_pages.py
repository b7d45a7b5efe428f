"""The tables join an invoice's pages again. Whole records stay as the service publishes them."""

import io
import re

import fastavro
import pytest

from freightfeed.export import forms, parts
from freightfeed.export.tables import Table
from freightfeed.limits import MIB
from tests.harness.commands import freightfeed
from tests.harness.paged import LIMIT, MAPPING, file_of, invoice
from tests.harness.tables import csv_rows, parquet_rows, without


@pytest.fixture
def parse(tmp_path):
    """The file has a short invoice, a long one, a repeat of the long one, and another long one."""
    long = invoice("b", flawed=True)
    (tmp_path / "ACME.yaml").write_text(MAPPING)
    (tmp_path / "a.xml").write_bytes(file_of(invoice("a", 2), long, long, invoice(None)))

    def run(limit, *arguments):
        env = {"FREIGHTFEED_MAX_MESSAGE_BYTES": str(limit)}
        start = "parse", tmp_path / "a.xml", "-m", tmp_path / "ACME.yaml"
        result = freightfeed(*start, *arguments, env=env)
        assert result.status == 0, result.err
        return result

    return run


@pytest.mark.parametrize("table", Table)
def test_csv_and_the_summary_are_the_same_with_and_without_pages(parse, table):
    paged, whole = (parse(limit, "--format", "csv", "--table", table) for limit in (LIMIT, MIB))
    assert without(csv_rows(paged), "arrived_at") == without(csv_rows(whole), "arrived_at")
    assert paged.err == whole.err
    assert "Flags in 2 of 4 record(s)" in paged.err


@pytest.mark.parametrize(
    ("table", "count"), [("invoices", 4), ("charges", 612), ("shipments", 302)]
)
def test_parquet_has_the_same_rows_with_and_without_pages(parse, table, count):
    results = (parse(limit, "--format", "parquet", "--table", table) for limit in (LIMIT, MIB))
    paged, whole = (without(parquet_rows(result), "arrived_at") for result in results)
    assert paged == whole
    assert len(paged) == count


@pytest.mark.parametrize("limit", [LIMIT, MIB])
def test_a_charge_has_its_shipments_pro_or_the_flag_that_says_why_not(parse, tmp_path, limit):
    (tmp_path / "a.xml").write_bytes(file_of(invoice().replace(" pro='7-90'", "")))
    rows = csv_rows(parse(limit, "--table", "charges"))
    pros = ["" if index == 90 else f"7-{index}" for index in range(100) for _ in range(2)]
    assert [row["pro_number"] for row in rows] == ["", *pros, ""]
    assert [(row["shipment_index"], row["flags"]) for row in rows if row["flags"]] == [
        ("90", "shipments[90].pro_number:missing")
    ] * 2


def test_a_large_record_is_written_in_pieces_as_the_same_line(parse, monkeypatch):
    def lines():
        return re.sub(r'"(ingested|arrived)_at": "[^"]*"', "", parse(MIB).out)

    at_once = lines()
    for module in (forms, parts):
        monkeypatch.setattr(module, "LARGE_RECORD_BYTES", LIMIT)
    assert lines() == at_once


def test_json_lines_and_avro_have_the_pages(parse):
    lines = parse(LIMIT).records
    records = list(fastavro.reader(io.BytesIO(parse(LIMIT, "--format", "avro").data)))
    ids = [record["record_id"] for record in records]
    assert [line["record_id"] for line in lines] == ids
    assert len(set(ids)) == sum(r["page_count"] for r in records if not r["page_index"]) > 4
    assert sum(len(record["shipments"]) for record in records) == 302
