import io
import json
from datetime import date
from decimal import Decimal

import pyarrow.parquet
import pytest

from freightfeed.export.tables import Table, columns
from freightfeed.json_form import as_json
from tests.formats.sample import FOLDER, FORMATS
from tests.harness.commands import freightfeed
from tests.harness.tables import csv_rows, parquet_rows

MAPPING = """
record: I
required: []
fields: {invoice_id: N, bill_date: D, total_amount: T, currency: {value: USD}}
line_items: {each: C, description: "@text", amount: .}
shipments: {each: S, pro_number: "@pro", weight_lbs: .}
"""
LARGE = "999999999998.5678"


def invoice(number="007", text="Fuel"):
    return (
        f"<I><N>{number}</N><D>2026-03-04</D><T>{LARGE}</T><S pro='P1'>5</S><S pro='P2'>x</S>"
        f"<C text='{text}'>999999999999.5678</C><C>-1</C></I>"
    )


@pytest.fixture
def export(tmp_path):
    def run(xml, *arguments):
        (tmp_path / "ACME.yaml").write_text(MAPPING)
        (tmp_path / "a.xml").write_text(xml, "utf-8")
        return freightfeed("parse", tmp_path / "a.xml", "-m", tmp_path / "ACME.yaml", *arguments)

    return run


def test_amounts_stay_exact_in_csv(export):
    [row] = csv_rows(export(invoice(), "--format", "csv"))
    assert (row["invoice_id"], row["bill_date"], row["total_amount"]) == (
        "007",
        "2026-03-04",
        LARGE,
    )
    lines = csv_rows(export(invoice(), "--format", "csv", "--table", "charges"))
    assert [Decimal(line["amount"]) for line in lines] == [Decimal(LARGE) + 1, -1]
    assert {(line["record_id"], line["currency"]) for line in lines} == {(row["record_id"], "USD")}


def test_parquet_has_decimals_and_dates(export):
    [row] = parquet_rows(export(invoice("=1"), "--format", "parquet"))
    assert (row["invoice_id"], row["bill_date"]) == ("=1", date(2026, 3, 4))
    assert (row["total_amount"], row["tax_amount"]) == (Decimal(LARGE), None)


def test_a_row_has_the_flags_that_explain_its_nulls(export):
    rows = parquet_rows(export(invoice(), "--format", "parquet", "--table", "shipments"))
    assert [(row["pro_number"], row["weight_lbs"], row["flags"]) for row in rows] == [
        ("P1", 5, None),
        ("P2", None, "shipments[1].weight_lbs:bad_number"),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\uff1d1"])
def test_text_that_a_spreadsheet_would_run_stays_text(export, text):
    [row, _] = csv_rows(export(invoice(text, text), "--format", "csv", "--table", "charges"))
    assert row["invoice_id"] == row["description"] == f"'{text}"


@pytest.mark.parametrize("table", Table)
@pytest.mark.parametrize("name", FORMATS)
def test_both_forms_have_the_same_rows(name, table):
    command = "parse", FOLDER / f"{name}.xml", "-m", name, "--table", table, "--format"
    texts, typed = (
        csv_rows(freightfeed(*command, "csv")),
        parquet_rows(freightfeed(*command, "parquet")),
    )
    assert texts
    for text, row in zip(texts, typed, strict=True):
        assert list(text) == list(row) == list(columns(table))
        assert {key for key in text if text[key]} == {key for key in row if row[key] is not None}


def test_lists_without_a_table_are_kept_as_json():
    command = "parse", FOLDER / "ubl.xml", "-m", "ubl"
    [row], [record] = (
        csv_rows(freightfeed(*command, "--format", "csv")),
        freightfeed(*command).records,
    )
    assert json.loads(row["parties"]) == record["parties"]


def test_a_table_without_rows_still_has_its_columns(export):
    assert export("<I/>", "--format", "csv", "--table", "charges").out.startswith('"record_id"')
    assert parquet_rows(export("<I/>", "--format", "parquet", "--table", "charges")) == []


def test_a_table_is_csv_unless_a_format_is_given(export):
    rows = csv_rows(export(invoice(), "--table", "charges"))
    assert [(row["document_key"], row["sequence"]) for row in rows] == [("007", "1")] * 2


def test_the_charges_of_a_lone_shipment_have_its_pro(export):
    rows = csv_rows(export(invoice().replace("<S pro='P2'>x</S>", ""), "--table", "charges"))
    assert [row["pro_number"] for row in rows] == ["P1", "P1"]


def test_a_table_needs_a_form_that_has_tables(export):
    result = export(invoice(), "--table", "charges", "--format", "jsonl")
    assert (result.status, "--table goes with" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("out.avro", [], b"Obj"),
        ("out.CSV", [], b'"record_id"'),
        ("out.parquet", [], b"PAR1"),
        ("out.txt", [], b"{"),
        ("out.txt", ["--table", "charges"], b'"record_id"'),
        ("out.csv", ["--format", "jsonl"], b"{"),
    ],
)
def test_the_ending_of_the_output_names_the_format(export, tmp_path, name, options, start):
    assert export(invoice(), "-o", tmp_path / name, *options).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_parquet_is_written_in_row_groups_so_that_memory_does_not_grow(export, monkeypatch):
    monkeypatch.setattr("freightfeed.export.parquet._GROUP_BYTES", 1)
    monkeypatch.setattr("freightfeed.export.parquet._BATCH_BYTES", 1)
    data = export(f"<B>{invoice() * 600}</B>", "--format", "parquet").data
    metadata = pyarrow.parquet.read_metadata(io.BytesIO(data))
    assert (metadata.num_rows, metadata.num_row_groups > 1) == (600, True)


def test_a_value_without_a_json_form_is_not_written_as_null():
    with pytest.raises(TypeError, match="set has no JSON form"):
        as_json({"codes": {"a"}})
