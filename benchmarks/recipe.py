"""The two-pass recipe: the usual way to do this job with lxml, and the benchmark's baseline.

    python benchmarks/recipe.py MAPPING OUTPUT FILE...

The first pass counts each element's path. The second looks up each field with `find` and converts
it with `strptime` or `Decimal`, and fastavro writes the records as an Avro container. It flags
nothing. It imports nothing from freightfeed, whose start-up it must not pay for.
"""

import gc
import json
import sys
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
from lxml import etree

_SCHEMA = Path(__file__).parents[1] / "schemas" / "invoice.avsc"
_NOW = datetime.now(UTC)
_ID = "0" * 24

# What the recipe looks up in each format: field, path and conversion.
LAYOUTS = {
    "DEMO": {
        "namespaces": {None: "urn:example:demo-freight:v2"},
        "constants": {"scac": "DEMO"},
        "fields": [
            ("invoice_id", "InvoiceID", str),
            ("pro_number", "ProNumber", str),
            ("bill_date", "BillDate", lambda text: datetime.strptime(text, "%m/%d/%Y").date()),  # noqa: DTZ007
            ("origin_zip", "Shipment/Origin/Zip", str),
            ("dest_zip", "Shipment/Destination/Zip", str),
            ("weight_lbs", "Shipment/Weight", float),
            ("freight_class", "Shipment/Class", float),
            ("total_amount", "Total", Decimal),
        ],
        "currency": ("Total", "currency"),
        "lines": "Charges/LineItem",
        "line_fields": [
            ("code", "Code", str),
            ("description", "Description", str),
            ("amount", "Amount", Decimal),
        ],
    },
    "ubl": {
        "namespaces": {
            "cac": "urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2",
            "cbc": "urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2",
        },
        "constants": {},
        "fields": [
            ("invoice_id", "cbc:ID", str),
            ("bill_date", "cbc:IssueDate", lambda text: datetime.strptime(text, "%Y-%m-%d").date()),  # noqa: DTZ007
            ("tax_amount", "cac:TaxTotal/cbc:TaxAmount", Decimal),
            ("total_amount", "cac:LegalMonetaryTotal/cbc:TaxInclusiveAmount", Decimal),
            ("amount_due", "cac:LegalMonetaryTotal/cbc:PayableAmount", Decimal),
        ],
        "currency": ("cac:LegalMonetaryTotal/cbc:PayableAmount", "currencyID"),
        "lines": "cac:InvoiceLine",
        "line_fields": [
            ("code", "cac:Item/cac:SellersItemIdentification/cbc:ID", str),
            ("description", "cac:Item/cbc:Name", str),
            ("amount", "cbc:LineExtensionAmount", Decimal),
        ],
    },
}


def _release(element):
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def count_paths(file):
    paths = Counter()
    for _, element in etree.iterparse(file):
        steps, step = [], element
        while step is not None:
            steps.append(step.tag.rpartition("}")[2])
            step = step.getparent()
        paths["/".join(reversed(steps))] += 1
        if steps[0] == "Invoice":
            _release(element)
    return paths


def read_records(file, mapping):
    layout = LAYOUTS[mapping]
    namespaces, (amount_path, currency) = layout["namespaces"], layout["currency"]
    source = {
        "delivery_id": _ID,
        "uri": Path(file).absolute().as_uri(),
        "mapping_version": "0" * 12,
    }

    def read(element, fields):
        return {
            f: convert(element.find(path, namespaces).text.strip()) for f, path, convert in fields
        }

    account, index = None, 0
    for _, element in etree.iterparse(file, tag=("{*}Invoice", "{*}Account")):
        if element.tag.endswith("Account"):
            account = element.text
            continue
        record = read(element, layout["fields"])
        lines = element.iterfind(layout["lines"], namespaces)
        record |= layout["constants"] | {
            "account_number": account,
            "currency": element.find(amount_path, namespaces).get(currency),
            "line_items": [read(line, layout["line_fields"]) for line in lines],
            "document_type": "invoice",
            "record_id": f"{_ID}-{index}",
            "source": source | {"record_index": index},
            "ingested_at": _NOW,
            "carrier": mapping,
            "audit_trace_id": _ID,
        }
        yield record
        index += 1
        _release(element)


def main(mapping, output, *files):
    def records():
        for file in files:
            count_paths(file)
            yield from read_records(file, mapping)

    schema = fastavro.parse_schema(json.loads(_SCHEMA.read_bytes()))
    # freightfeed tunes the garbage collector in this way, so the recipe gets the same.
    gc.freeze()
    gc.set_threshold(20_000)
    with Path(output).open("wb") as out:
        fastavro.writer(out, schema, records())


if __name__ == "__main__":
    main(*sys.argv[1:])
