"""A file's invoices on their way out: numbered across its documents, and handed on in batches."""

from collections.abc import Callable
from operator import itemgetter
from typing import Final

from freightfeed.extract import standing
from freightfeed.limits import MIB
from freightfeed.record.values import Values

Sink = Callable[[list[Values]], None]
"""Gets invoices in file order. They count for nothing unless the whole pass succeeds."""
NUMBER: Final = "_number"
"""In an invoice: its place in its member, from 1, as a refusal names it."""
# A batch ends at this many records, this much XML, or this much in values, which can be far more
# where they repeat a header or a note.
_MOST_RECORDS, _MOST_BYTES, _MOST_BUILT_BYTES = 256, 256 * 1024, 2 * MIB
_ID = itemgetter("invoice_id")


class Batch:
    def __init__(self, sink: Sink, stood: bytes, keeps_statistics: bool) -> None:
        """`stood` is the records that an earlier reading of the file has published."""
        self.keeps_statistics = keeps_statistics
        self._stood = stood
        self._skipped = bytearray()
        self.before_flush: list[Callable[[], None]] = []
        self.records = self.records_in_member = 0
        """Those that were begun, skipped ones included."""
        self._member: str | None = None
        self._outer_ids: list[str] = []
        self._sink = sink
        self._invoices: list[Values] = []
        self._bytes = self._built = 0

    def begin_member(self, name: str | None) -> None:
        self._member, self.records_in_member = name, 0

    def begin_record(self) -> None:
        self.records += 1
        self.records_in_member += 1

    def add(self, invoice: Values, built: int) -> None:
        invoice["record_index"], invoice["member"] = self.records - 1, self._member
        invoice[NUMBER] = self.records_in_member
        self._invoices.append(invoice)
        self._built += built + len(self._member or "")
        if len(self._invoices) >= _MOST_RECORDS or self._built >= _MOST_BUILT_BYTES:
            self.flush()

    def outer_ids(self) -> tuple[str, ...]:
        """The first and the last invoice id so far."""
        self._note_ids(self._invoices)
        return tuple(self._outer_ids)

    def _note_ids(self, invoices: list[Values]) -> None:
        for ordered in (invoices, reversed(invoices)):
            if found := next(filter(None, map(_ID, ordered)), None):
                self._outer_ids[1:] = [found]

    def skip(self, invoice_id: Callable[[], str | None]) -> None:
        standing.add(self._skipped, self.records - 1)
        if standing.has(self._stood, self.records - 1):
            self.add(standing.withdrawal(invoice_id()), 0)

    def finish(self) -> bytes | None:
        """Returns which records now stand, packed, unless that is all that were sent."""
        count, self._member = self.records, None
        for index in standing.indexes_from(self._stood, count):
            self.records = index + 1
            self.add(standing.withdrawal(None), 0)
        self.flush()
        if not self._skipped and self.records == count:
            return None
        return standing.packed(standing.all_but(count, self._skipped))

    def note_read(self, size: int) -> None:
        self._bytes += size
        if self._bytes >= _MOST_BYTES:
            self.flush()

    def flush(self) -> None:
        invoices, self._invoices, self._bytes, self._built = self._invoices, [], 0, 0
        if invoices:
            self._note_ids(invoices)
            for count in self.before_flush:
                count()
            self._sink(invoices)
