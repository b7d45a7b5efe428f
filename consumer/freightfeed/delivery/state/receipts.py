"""Receipts: which invoices have been published, and under which ids. This is a stored format.

A receipt leads from an invoice's fingerprint to the id of its first record. Each published delivery
has pages on the state topic, and most need only one. A page holds the receipts of some of the
delivery's records. It also lists those records, so that a republish can keep their ids.

These pages have nothing to do with those of a long invoice. Such an invoice has one receipt, and
each of its pages is listed as a record.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import AwareDatetime

from freightfeed.delivery.state.stored import StoredValue
from freightfeed.record.fingerprint import FINGERPRINT_BYTES, PlainValues, plain_fingerprint

RECEIPTS = "receipts/"
"""A page's full key is `receipts/DELIVERY_ID/PAGE_NUMBER`."""
NUMBER_BYTES = 4
RECEIPT_BYTES = FINGERPRINT_BYTES + NUMBER_BYTES
# Together, these keep a page within the smallest message that the state topic may allow.
RECORDS_PER_PAGE, _LONGEST_INVOICE_ID = 2048, 64
_SHORT_BYTES = 512


class Issued(NamedTuple):
    """A record id that a delivery has used. It is never used for another element of the file."""

    number: int
    """What follows the hyphen in the id."""
    place: str
    invoice_id: str | None
    """Kept so that a withdrawal can name the invoice, even if the mapping no longer reads it."""
    repeat_of: str | None
    stands: bool
    """False once the record is withdrawn."""


class Page(StoredValue):
    carrier: str
    published_at: AwareDatetime
    mapping_version: str | None = None
    sequence: int | None = None
    """The delivery's sequence. It is kept here too, since pages outlive the delivery's entry."""
    receipts: bytes
    """Each is a fingerprint, followed by the number of its record."""
    records: bytes
    """One list for each field of `Issued`, as JSON, which is compressed unless it is short."""
    unplaced_among: int | None = None
    """Only on rebuilt pages, whose records have no places: the file's number of record elements."""
    is_plain: bool | None = None
    """Whether the fingerprints cover only number, date, currency and total, as for 0.1.0."""

    def issued(self) -> list[Issued]:
        text = self.records if self.records.startswith(b"[") else zlib.decompress(self.records)
        return list(map(Issued, *json.loads(text)))

    def fingerprints(self) -> list[bytes]:
        starts = range(0, len(self.receipts), RECEIPT_BYTES)
        return [self.receipts[start : start + FINGERPRINT_BYTES] for start in starts]


class PageWriter:
    """Collects one delivery's records, and hands on each page as it fills."""

    def __init__(
        self, on_page: Callable[[bytes], None], published_at: datetime, **facts: object
    ) -> None:
        """`facts` are the other fields that all the pages share."""
        self._on_page = on_page
        self._facts = facts | {"published_at": published_at}
        self._columns: list[list[Any]] = [[] for _ in Issued._fields]
        self._receipts: list[bytes] = []

    def add(self, columns: Sequence[Sequence[Any]], receipts: Iterable[tuple[bytes, int]]) -> None:
        """Add up to RECORDS_PER_PAGE records, as one list for each field of `Issued`.

        Each receipt is a fingerprint and the number of one of these records. A record may have two.
        """
        if len(self._columns[0]) + len(columns[0]) > RECORDS_PER_PAGE:
            self.flush()
        for column, more in zip(self._columns, columns, strict=True):
            column += more
        self._receipts += [each + number.to_bytes(NUMBER_BYTES) for each, number in receipts]

    def flush(self) -> None:
        numbers, places, invoice_ids, *others = self._columns
        if numbers:
            kept = [own if own and len(own) <= _LONGEST_INVOICE_ID else None for own in invoice_ids]
            text = json.dumps([numbers, places, kept, *others]).encode()
            records = text if len(text) <= _SHORT_BYTES else zlib.compress(text, 1)
            own = {"receipts": b"".join(self._receipts), "records": records}
            self._on_page(Page.model_validate(self._facts | own).dump())
            self._columns, self._receipts = [[] for _ in Issued._fields], []


def values_hash(carrier: str, values: PlainValues) -> str:
    """The HASH in `INDEX/HASH`, which a rebuilt page stores because it lacks the record's place."""
    return plain_fingerprint(carrier, values).hex()


def later_page_place(first_page: int, page_index: int) -> str:
    """The place of an invoice's later page. `first_page` is the number in its first page's id."""
    return f"{first_page}+{page_index}"


def first_page_of(place: str) -> int | None:
    """The number that `later_page_place` was given, or None for any other place."""
    first_page, plus, _ = place.partition("+")
    return int(first_page) if plus else None


def split_id(record_id: str) -> tuple[str, int]:
    """A record id's delivery id and number."""
    delivery_id, _, number = record_id.rpartition("-")
    return delivery_id, int(number)
