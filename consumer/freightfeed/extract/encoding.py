"""Encoding invoices as Avro.

fastavro is the largest cost of a pass, so it is handed values in their stored form (no logical
types), with each union's branch named, and the fields that a whole file shares only once.
"""

from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import Any

from fastavro import parse_schema, schemaless_writer

from freightfeed.avro.schemas import load_schema
from freightfeed.extract.fields import Values
from freightfeed.mapping.canonical import INVOICE_FIELDS, SHIPMENT_FIELDS

_NULL = ("null", None)
_BRANCHES = {"date": "int", "weight": "double", "number": "double", "amount": "bytes"}
_INVOICE_BRANCHES = [(name, _BRANCHES.get(kind, "string")) for name, kind in INVOICE_FIELDS.items()]
_SHIPMENT_BRANCHES = [branch for branch in _INVOICE_BRANCHES if branch[0] in SHIPMENT_FIELDS]


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    """What all the records of one reading of a file have in common."""

    delivery_id: str
    uri: str
    mapping_version: str
    replay_id: str | None = None
    ingested_at: datetime
    carrier: str
    audit_trace_id: str
    contract_version_id: str | None = None


def _stored_form(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_stored_form(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "logicalType" in schema:
        return schema["type"]
    return {key: _stored_form(value) for key, value in schema.items()}


@cache
def _schemas() -> tuple[Any, Any]:
    """The schema cut in two. A record's encoding is that of its fields, one after another."""
    fields: list[Any] = []
    for field in load_schema("invoice")["fields"]:
        fields += field["type"]["fields"] if field["name"] == "source" else [field]
    cut = [field["name"] for field in fields].index("delivery_id")
    own = {"type": "record", "name": "Own", "fields": _stored_form(fields[:cut])}
    shared = {"type": "record", "name": "Shared", "fields": fields[cut:]}
    return parse_schema(own), parse_schema(shared)


def _decimal(amount: int) -> bytes:
    return amount.to_bytes(amount.bit_length() // 8 + 1, signed=True)


def _named(values: Values, branches: list[tuple[str, str]]) -> Values:
    named = values.copy()
    for name, branch in branches:
        value = values[name]
        if value is None:
            named[name] = _NULL
        else:
            named[name] = (branch, _decimal(value) if branch == "bytes" else value)
    return named


class InvoiceEncoder:
    def __init__(self, provenance: Provenance, prefix: bytes) -> None:
        """`prefix` is the framing that starts each message."""
        self._own, shared = _schemas()
        self._prefix = prefix
        self._id_start = f"{provenance.delivery_id}-"
        self._key_start = f"{provenance.carrier}:"
        buffer = BytesIO()
        schemaless_writer(buffer, shared, asdict(provenance))
        self._shared = buffer.getvalue()

    def encode(self, invoice: Values) -> tuple[bytes, bytes, str]:
        """The message's key, its value and the record id."""
        record = _named(invoice, _INVOICE_BRANCHES)
        record_id = record["record_id"] = f"{self._id_start}{invoice['record_index']}"
        record["line_items"] = [
            {
                "code": _NULL if (v := line["code"]) is None else ("string", v),
                "description": _NULL if (v := line["description"]) is None else ("string", v),
                "amount": _NULL if (v := line["amount"]) is None else ("bytes", _decimal(v)),
                "category": _NULL if (v := line["category"]) is None else ("string", v),
                "shipment_index": _NULL if (v := line["shipment_index"]) is None else ("int", v),
            }
            for line in invoice["line_items"]
        ]
        if invoice["shipments"]:
            record["shipments"] = [_named(s, _SHIPMENT_BRANCHES) for s in invoice["shipments"]]
        buffer = BytesIO()
        schemaless_writer(buffer, self._own, record)
        invoice_id = invoice["invoice_id"]
        key = self._key_start + invoice_id if invoice_id else record_id
        return key.encode(), self._prefix + buffer.getvalue() + self._shared, record_id
