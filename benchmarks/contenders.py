"""Four ways through a file. Each but the floor gives the invoices' Avro bodies to `emit`."""

import io
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

import xmltodict
from fastavro import parse_schema, schemaless_writer
from lxml import etree

from freightfeed.avro.schemas import load_schema
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool, encode_block
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from tests.harness.programs import CHECKOUT

SCHEMA = parse_schema(load_schema("invoice"))
_NOW = datetime.now(UTC)
_ID = "0" * 24
_LIMITS = Limits()

# What a hand-written reader of each format looks up: field, path and conversion.
LAYOUTS = {
    "DEMO": {
        "namespaces": {None: "urn:example:demo-freight:v2"},
        "depth": 2,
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
        "depth": 1,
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


@cache
def _mapping(name):
    return Registry(CHECKOUT / "tests/cases/registry").find(name)


def freightfeed(content, name, emit):
    """As the worker does it: map, flag, profile, encode and spool."""
    provenance = Provenance(
        delivery_id=_ID,
        uri="file:///inbox/batch.xml",
        mapping_version="0" * 12,
        ingested_at=_NOW,
        carrier=name,
        audit_trace_id=_ID,
    )
    encoder = InvoiceEncoder(provenance, b"")

    def keep(invoices):
        spool.add(encode_block(invoices, encoder, _LIMITS))

    with closing(Spool(None)) as spool:
        read_file(io.BytesIO(content), _mapping(name), _LIMITS, keep)
        for block in spool.blocks():
            for _, value, _ in block:
                emit(value)


def _encode(record, layout, name, index):
    source = {"delivery_id": _ID, "uri": "file:///inbox/batch.xml", "mapping_version": "0" * 12}
    record |= layout["constants"] | {
        "document_type": "invoice",
        "record_id": f"{_ID}-{index}",
        "source": source | {"record_index": index},
        "ingested_at": _NOW,
        "carrier": name,
        "audit_trace_id": _ID,
    }
    body = io.BytesIO()
    schemaless_writer(body, SCHEMA, record)
    return body.getvalue()


def _release(element):
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def recipe(content, name, emit):
    """The usual way: one pass to count paths, and one with `find`, strptime and Decimal."""
    layout, paths = LAYOUTS[name], Counter()
    namespaces = layout["namespaces"]
    for _, element in etree.iterparse(io.BytesIO(content)):
        steps, step = [], element
        while step is not None:
            steps.append(step.tag.rpartition("}")[2])
            step = step.getparent()
        paths["/".join(reversed(steps))] += 1
        if steps[0] == "Invoice":
            _release(element)

    def read(element, fields):
        return {
            f: convert(element.find(path, namespaces).text.strip()) for f, path, convert in fields
        }

    account, index = None, 0
    for _, element in etree.iterparse(io.BytesIO(content), tag=("{*}Invoice", "{*}Account")):
        if element.tag.endswith("Account"):
            account = element.text
            continue
        record = read(element, layout["fields"])
        record["account_number"] = account
        record["currency"] = element.find(layout["currency"][0], namespaces).get(
            layout["currency"][1]
        )
        lines = element.iterfind(layout["lines"], namespaces)
        record["line_items"] = [read(line, layout["line_fields"]) for line in lines]
        emit(_encode(record, layout, name, index))
        index += 1
        _release(element)


def with_xmltodict(content, name, emit):
    """Streaming xmltodict and fastavro. It takes no profile, so it does less."""
    layout, state = LAYOUTS[name], {"account": None, "index": 0}

    def at(item, path):
        for step in path.split("/"):
            item = item[step]
        return item

    def read(item, fields):
        found = ((field, at(item, path), convert) for field, path, convert in fields)
        return {f: convert(v["#text"] if isinstance(v, dict) else v) for f, v, convert in found}

    def handle(path, item):
        if path[-1][0] == "Header":
            state["account"] = item["Account"]
            return True
        record = read(item, layout["fields"])
        record["account_number"] = state["account"]
        record["currency"] = at(item, layout["currency"][0])[f"@{layout['currency'][1]}"]
        record["line_items"] = [
            read(line, layout["line_fields"]) for line in at(item, layout["lines"])
        ]
        emit(_encode(record, layout, name, state["index"]))
        state["index"] += 1
        return True

    xmltodict.parse(io.BytesIO(content), item_depth=layout["depth"], item_callback=handle)


def parsing_alone(content, name, emit):
    for _, element in etree.iterparse(io.BytesIO(content), tag="{*}Invoice"):
        _release(element)


def compared_fields(name):
    """Those that every contender reads."""
    layout = LAYOUTS[name]
    return [field for field, _, _ in layout["fields"]] + ["currency", "account_number"]
