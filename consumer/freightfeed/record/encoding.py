"""Invoices as Kafka messages."""

from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from fastavro import parse_schema

from freightfeed.record.avro_writer import Encode, encode_value, record_encoder
from freightfeed.record.schema import invoice_schema
from freightfeed.record.values import Values

Message = tuple[bytes, bytes, str]
"""A key, a value and a record id."""


class Provenance(NamedTuple):
    """What all the records of one reading of a file have in common."""

    delivery_id: str
    uri: str
    mapping_version: str
    ingested_at: datetime
    carrier: str
    audit_trace_id: str
    replay_id: str | None = None
    contract_version_id: str | None = None


@cache
def _halves() -> tuple[Encode, Any]:
    """The schema cut in two: each record's own fields, and the provenance that ends it."""
    fields: list[Any] = []
    for field in invoice_schema()["fields"]:
        fields += field["type"]["fields"] if field["name"] == "source" else [field]
    cut = [field["name"] for field in fields].index("delivery_id")
    shared = {"type": "record", "name": "Provenance", "fields": fields[cut:]}
    return record_encoder(fields[:cut]), parse_schema(shared)


class InvoiceEncoder:
    def __init__(self, provenance: Provenance, prefix: bytes) -> None:
        """`prefix` is the framing that starts each message."""
        self._own, shared = _halves()
        self._prefix = prefix
        self._id_start = f"{provenance.delivery_id}-"
        self._key_start = f"{provenance.carrier}:"
        self._shared = encode_value(shared, provenance._asdict())

    def encode(self, invoices: list[Values]) -> list[Message]:
        messages = []
        for invoice in invoices:
            invoice["record_id"] = record_id = f"{self._id_start}{invoice['record_index']}"
            key = self._key_start + invoice["invoice_id"] if invoice["invoice_id"] else record_id
            value = b"".join((self._prefix, self._own(invoice), self._shared))
            messages.append((key.encode(), value, record_id))
        return messages
