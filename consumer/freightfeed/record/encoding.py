"""Invoices as Kafka messages."""

from datetime import datetime
from functools import cache
from typing import Any, Final, NamedTuple

from fastavro import parse_schema

from freightfeed.record.avro_writer import Encode, encode_value, record_encoder
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.invoice import INVOICE
from freightfeed.record.schema import invoice_schema
from freightfeed.record.values import Values, blank

Message = tuple[bytes, bytes, str]
"""A key, a value and a record id."""
Cuts = tuple[int, int]
"""Where `purpose` and `record_id` begin in a value. With these it changes without being decoded."""

_REPEAT: Final = Flagged(FlagCode.REPEAT, None, "the carrier has sent it before; see repeat_of")
_COPY: Final = Flagged(FlagCode.NOT_PAYABLE, None, "its purpose is copy")
_WITHDRAWN: Final = Flagged(
    FlagCode.WITHDRAWN,
    None,
    "a replay found that this record is no invoice; it takes back the earlier one",
)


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
def _fields() -> dict[str, Any]:
    """The schema's fields by name, in the order of their bytes. Those of `source` are inline."""
    fields: list[Any] = []
    for field in invoice_schema()["fields"]:
        fields += field["type"]["fields"] if field["name"] == "source" else [field]
    return {field["name"]: field for field in fields}


@cache
def _stretches() -> tuple[Encode, Encode, Encode, Any]:
    """The schema, cut before `purpose`, before `record_id` and before the provenance."""
    names, fields = list(_fields()), list(_fields().values())
    purpose, identity, shared = map(names.index, ("purpose", "record_id", "delivery_id"))
    return (
        record_encoder(fields[:purpose]),
        record_encoder(fields[purpose:identity]),
        record_encoder(fields[identity:shared]),
        parse_schema({"type": "record", "name": "Provenance", "fields": fields[shared:]}),
    )


class InvoiceEncoder:
    def __init__(self, provenance: Provenance, prefix: bytes) -> None:
        """`prefix` is the framing that starts each message."""
        self.carrier = provenance.carrier
        self._head, self._body, self._identity, shared = _stretches()
        self._prefix = prefix
        self._id_start = f"{provenance.delivery_id}-"
        self._shared = encode_value(shared, provenance._asdict())

    def encode(self, invoice: Values) -> tuple[Message, Cuts]:
        """The record is numbered by its `record_index`, and is no repeat."""
        invoice["record_id"] = record_id = f"{self._id_start}{invoice['record_index']}"
        invoice["repeat_of"] = None
        key = f"{self.carrier}:{invoice['invoice_id']}" if invoice["invoice_id"] else record_id
        head, body = self._head(invoice), self._body(invoice)
        value = b"".join((self._prefix, head, body, self._identity(invoice), self._shared))
        purpose_at = len(self._prefix) + len(head)
        return (key.encode(), value, record_id), (purpose_at, purpose_at + len(body))

    def withdrawal(self, number: int, invoice_id: str | None) -> Message:
        """With the invoice's id, it has the key and the partition of the record it takes back."""
        own = {"invoice_id": invoice_id, "record_index": number, "member": None}
        return self.encode(blank(INVOICE) | own | {"flags": [_WITHDRAWN.on("record")]})[0]


def amended(
    message: Message, cuts: Cuts, record_id: str, repeat_of: str | None, is_payable: bool
) -> Message:
    """The message under another id, or marked as a repeat.

    `is_payable` says that it does not have the flag `not_payable` yet.
    """
    (key, value, old_id), (purpose_at, id_at) = message, cuts
    start = value[:id_at]
    if repeat_of:
        # A purpose is null, or a branch, a length of one byte and a short word.
        purpose_end = purpose_at + (2 + value[purpose_at + 1] // 2 if value[purpose_at] else 1)
        # The flags end in a zero just before the id. Avro lets another block of them go there.
        middle = value[purpose_end : id_at - 1]
        start = value[:purpose_at] + _optional("copy") + middle + _repeat_flags(is_payable)
    rest = value[id_at + len(_text(old_id) + _optional(None)) :]
    key = record_id.encode() if key == old_id.encode() else key
    return key, start + _text(record_id) + _optional(repeat_of) + rest, record_id


def _text(text: str) -> bytes:
    """Avro's form of an id or a word, which is ASCII and under 64 bytes."""
    return bytes([2 * len(text)]) + text.encode()


def _optional(text: str | None) -> bytes:
    return b"\0" if text is None else b"\2" + _text(text)


@cache
def _repeat_flags(is_payable: bool) -> bytes:
    flags = (_REPEAT, _COPY) if is_payable else (_REPEAT,)
    return encode_value(_fields()["flags"]["type"], [flag.on("record") for flag in flags])
