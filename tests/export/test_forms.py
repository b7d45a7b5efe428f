"""The writers take a record's values as they were read, and must give what its Avro decodes to."""

import csv
import io
from datetime import UTC, datetime

import pyarrow.parquet
import pytest

from freightfeed.delivery.local import decoded
from freightfeed.export.forms import Csv, JsonLines
from freightfeed.export.parquet import Parquet
from freightfeed.export.tables import Table
from freightfeed.extract.reader import read_file
from freightfeed.json_form import as_json
from freightfeed.limits import Limits
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from tests.harness.extraction import mapping_of
from tests.harness.programs import CHECKOUT

MAPPING = """
    record: I
    fields: {invoice_id: N, total_amount: T, bill_date: D, weight_lbs: W, pieces: P}
    extra: {note: N}
    line_items: {each: ., description: N, amount: T, rate: R}
"""
AMOUNTS = ["0", "-0.000001", "0.5", "-1", "10.10", "999999999999.999999", "-100.123", "x"]
TEXTS = ['a"b', "=1", " \n-1", "\x9b\u00e9\U0001f69a", "a\\b&#13;\nc", "", "@", "1,2"]
ODD = "".join(
    f"<I><N>{text}</N><T>{amount}</T><R>{amount}</R><D>1969-12-31</D><W>0.1</W><P>0</P></I>"
    for text, amount in zip(TEXTS, AMOUNTS, strict=True)
)
SAMPLES = CHECKOUT / "tests" / "formats" / "samples"
FILES = {MAPPING: f"<B>{ODD}</B>".encode()}
FILES |= {name: (SAMPLES / f"{name}.xml").read_bytes() for name in ("ubl", "cfdi", "x12")}
TABLES = Table.INVOICES, Table.CHARGES, Table.SHIPMENTS


def records_and_values(mapping):
    now, invoices = datetime(2026, 3, 4, 5, 6, 7, 89, UTC), []
    encoder = InvoiceEncoder(Provenance("d", "file:///a", "v", now, "C", "t", sequence=7), b"")
    read_file(io.BytesIO(FILES[mapping]), mapping_of(mapping), Limits(), invoices.extend)
    return [encoder.encode(each)[0][1] for each in invoices], encoder.as_records(invoices)


def written(form, *records_and_values):
    form.join(form.pieces(*records_and_values), out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("mapping", FILES, ids=["odd values", "ubl", "cfdi", "x12"])
def test_the_output_is_the_same_from_values_and_from_avro(mapping):
    records, values = records_and_values(mapping)
    lines = "".join(f"{as_json(decoded(record))}\n" for record in records).encode()
    assert written(JsonLines(), records, values) == written(JsonLines(), records) == lines
    for form in [make(table) for make in (Csv, Parquet) for table in TABLES]:
        assert written(form, records, values) == written(form, records)


def test_tables_hold_the_values_that_a_subscriber_decodes():
    records, values = records_and_values(MAPPING)
    invoices = list(map(decoded, records))
    table = pyarrow.parquet.read_table(io.BytesIO(written(Parquet(TABLES[0]), records, values)))
    for name in ("invoice_id", "total_amount", "bill_date", "weight_lbs", "pieces"):
        assert table[name].to_pylist() == [invoice[name] for invoice in invoices]
    rows = csv.DictReader(io.StringIO(written(Csv(TABLES[0]), records, values).decode(), ""))
    assert [(row["invoice_id"], row["total_amount"]) for row in rows] == [
        ('a"b', "0.00"),
        ("'=1", "-0.000001"),
        ("'-1", "0.50"),
        ("\x9b\u00e9\U0001f69a", "-1.00"),
        ("a\\b\r\nc", "10.10"),
        ("", "999999999999.999999"),
        ("'@", "-100.123"),
        ("1,2", ""),
    ]
