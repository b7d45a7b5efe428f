"""Invoices as Kafka messages."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, Final, NamedTuple

from freightfeed.record.avro_writer import Encode, encode_array, encode_value, record_encoder
from freightfeed.record.flags import CONTINUED, FlagCode, Flagged
from freightfeed.record.invoice import INVOICE
from freightfeed.record.long_invoice import STORED
from freightfeed.record.schema import invoice_schema
from freightfeed.record.values import Values, blank

Message = tuple[bytes, bytes, str]
"""A key, a value and a record id."""
Cuts = tuple[int, int]
"""The offsets of `purpose` and `record_id` in a message, for editing it without decoding."""
Content = tuple[bytes, bytes]
"""A record's encoded bytes before `purpose`, and from `purpose` up to `record_id`."""

_EPOCH: Final = datetime.fromtimestamp(0, UTC)
_REPEAT: Final = Flagged(FlagCode.REPEAT, None, "the carrier has sent it before; see repeat_of")
_COPY: Final = Flagged(FlagCode.NOT_PAYABLE, None, "its purpose is copy")
_WITHDRAWN: Final = Flagged(
    FlagCode.WITHDRAWN,
    None,
    "a replay no longer found this invoice; discard the earlier record with this record_id",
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
    arrived_at: datetime | None = None
    sequence: int | None = None


@cache
def _fields() -> dict[str, Any]:
    """The schema's fields by name, in the order of their bytes. Those of `source` are inline."""
    fields: list[Any] = []
    for field in invoice_schema()["fields"]:
        fields += field["type"]["fields"] if field["name"] == "source" else [field]
    return {field["name"]: field for field in fields}


@cache
def _stretches() -> tuple[Encode, Encode, Encode, Encode]:
    """Encoders for four parts of the schema, cut at `purpose`, `record_id` and `delivery_id`."""
    names, fields = list(_fields()), list(_fields().values())
    purpose, identity, shared = map(names.index, ("purpose", "record_id", "delivery_id"))
    return (
        record_encoder(fields[:purpose]),
        record_encoder(fields[purpose:identity]),
        record_encoder(fields[identity:shared]),
        record_encoder(fields[shared:]),
    )


@cache
def _around_members() -> tuple[Encode, dict[str, Encode]]:
    """The encoder from `purpose` up to the charges, and that of each member's type by its name."""
    names, fields = list(_fields()), list(_fields().values())
    purpose, charges, identity = map(names.index, ("purpose", "line_items", "record_id"))
    assert names[charges:identity] == ["line_items", "shipments", "flags"]
    named: dict[str, Encode] = {}
    before = record_encoder(fields[purpose:charges], named)
    record_encoder(fields[charges:identity], named)
    return before, named


def member_encoder(type_name: str) -> Encode:
    """The encoder of one LineItem, Shipment or Flag."""
    return _around_members()[1][type_name]


def trailer(provenance: Provenance, page_index: int, page_count: int) -> bytes:
    """The bytes that a message ends with, from `source.delivery_id` on."""
    values: Values = provenance._asdict()
    values["page_index"], values["page_count"] = page_index, page_count
    for name in ("ingested_at", "arrived_at"):
        if values[name] is not None:
            values[name] = (values[name].astimezone(UTC) - _EPOCH) // timedelta(microseconds=1)
    return _stretches()[3](values)


class InvoiceEncoder:
    def __init__(self, provenance: Provenance, prefix: bytes) -> None:
        """`prefix` is the framing that starts each message."""
        self.carrier = provenance.carrier
        self._head, self._body, self._identity, _ = _stretches()
        self._provenance, self._prefix = provenance, prefix
        self._id_start = f"{provenance.delivery_id}-"
        self._trailer_of_whole = trailer(provenance, 0, 1)

    def replay_bytes(self) -> int:
        """How many bytes the replay id adds to each message."""
        first = trailer(self._provenance._replace(replay_id=None), 0, 1)
        return len(self._trailer_of_whole) - len(first)

    def encode(self, invoice: Values) -> tuple[Message, Cuts]:
        """Encode with an id made from `record_index`. `amended` can mark it as a repeat later."""
        head, body = self._head(invoice), self._body(invoice)
        return self._message(invoice, head, body, self._trailer_of_whole)

    def as_records(self, invoices: list[Values]) -> list[Values]:
        """Give encoded invoices the other fields of their records, for the writers of `parse`.

        Gives none for a long invoice, since only its encoded record has its shipments.
        """
        if STORED in invoices[0]:  # A long invoice is always alone in its batch.
            return []
        shared = self._provenance._asdict() | {"page_index": 0, "page_count": 1}
        for invoice in invoices:
            own = {"record_index": invoice["record_index"], "member": invoice["member"]}
            invoice.update(shared, source=shared | own)
        return invoices

    def content(
        self, header: Values, charges: list[bytes], shipments: list[bytes], flags: list[bytes]
    ) -> Content:
        """The three lists are encoded already, and take the place of the header's own."""
        lists = encode_array(charges), encode_array(shipments), encode_array(flags)
        return self._head(header), b"".join((_around_members()[0](header), *lists))

    def page(
        self, invoice: Values, content: Content, index: int, count: int
    ) -> tuple[Message, Cuts]:
        """Every page has the invoice's key and record id. Publishing gives later pages new ids."""
        end = trailer(self._provenance, index, count)
        return self._message(invoice, content[0], content[1], end)

    def withdrawal(self, number: int, invoice_id: str | None, first_page: int | None) -> Message:
        """A message that withdraws a record. `invoice_id` gives it that record's key and partition.

        If that record is a later page, `first_page` is the number of its invoice's first page.
        """
        flags = [_WITHDRAWN] if first_page is None else [_WITHDRAWN, CONTINUED]
        own = {"invoice_id": invoice_id, "record_index": number, "member": None}
        record = blank(INVOICE) | own | {"flags": [flag.on("record") for flag in flags]}
        key, value, record_id = self.encode(record)[0]
        if first_page is not None and not invoice_id:
            key = f"{self._id_start}{first_page}".encode()
        return key, value, record_id

    def _message(
        self, invoice: Values, head: bytes, body: bytes, end: bytes
    ) -> tuple[Message, Cuts]:
        invoice["record_id"] = record_id = f"{self._id_start}{invoice['record_index']}"
        invoice["repeat_of"] = None
        key = f"{self.carrier}:{invoice['invoice_id']}" if invoice["invoice_id"] else record_id
        value = b"".join((self._prefix, head, body, self._identity(invoice), end))
        purpose_at = len(self._prefix) + len(head)
        return (key.encode(), value, record_id), (purpose_at, purpose_at + len(body))


def amended(
    message: Message,
    cuts: Cuts,
    record_id: str,
    repeat_of: str | None,
    is_payable: bool,
    first_page_id: str,
) -> Message:
    """The message under another id, or marked as a repeat.

    `is_payable` means that the record has no `not_payable` flag yet. An invoice without a number is
    keyed by `first_page_id`, which equals `record_id` except on a later page.
    """
    (key, value, old_id), (purpose_at, id_at) = message, cuts
    start = value[:id_at]
    if repeat_of:
        # Avro encodes `purpose` as a zero byte (null), or as a branch byte, a length byte and text.
        purpose_end = purpose_at + (2 + value[purpose_at + 1] // 2 if value[purpose_at] else 1)
        # The flags array ends with a zero byte just before the id. Replace that with another block.
        middle = value[purpose_end : id_at - 1]
        start = value[:purpose_at] + _optional("copy") + middle + _repeat_flags(is_payable)
    rest = value[id_at + len(_text(old_id) + _optional(None)) :]
    key = first_page_id.encode() if key == old_id.encode() else key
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
