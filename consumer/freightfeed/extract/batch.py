"""Numbering a file's invoices across its documents, and passing them to a sink in batches."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Final

from freightfeed.limits import MIB
from freightfeed.record.values import Values

Sink = Callable[[list[Values]], None]
"""Receives invoices in file order. They must not be published unless the whole file is read."""
NUMBER: Final = "_number"
"""Key in an invoice: its position in its archive member, from 1, for error messages."""
PLACE: Final = "_place"
"""Key in an invoice: which element of the file it was read from, whatever the mapping.

It is a hash of the member's name and the element's path, and the element's number among all that
have this path. A group of rows has its first row's place.
Places are stored in receipts, so the formula can never change.
"""
# A batch ends at this many records, bytes of XML, or bytes of extracted values. The values can be
# far larger than the XML if every record copies a long header or note.
_MOST_RECORDS, _MOST_BYTES, _MOST_BUILT_BYTES = 256, 256 * 1024, 2 * MIB


class Batch:
    def __init__(self, sink: Sink, keeps_statistics: bool) -> None:
        self.keeps_statistics = keeps_statistics
        self.before_flush: list[Callable[[], None]] = []
        self.records = self.records_in_member = 0
        """How many records have been started, including those that the mapping skips."""
        self._member: str | None = None
        self._path = self._path_hash = self._place = ""
        self._counts: dict[str, int] = {}
        """How many records each earlier path has had, by the hash of its member and the path."""
        self._count = 0
        self._sink = sink
        self._invoices: list[Values] = []
        self._bytes = self._built = 0

    def begin_member(self, name: str | None) -> None:
        self._member, self.records_in_member, self._path = name, 0, ""

    def next_place(self, path: str) -> str:
        """The PLACE of the next record element, whose `path` has the local names from the root."""
        if path != self._path:
            self._counts[self._path_hash] = self._count
            whole = f"{self._member or ''}\0{path}".encode()
            self._path, self._path_hash = path, blake2b(whole, digest_size=8).hexdigest()
            self._count = self._counts.get(self._path_hash, 0)
        self._count += 1
        return f"{self._path_hash}.{self._count}"

    def begin_record(self, place: str) -> None:
        self.records += 1
        self.records_in_member += 1
        self._place = place

    def add(self, invoice: Values, built: int) -> None:
        invoice["record_index"], invoice["member"] = self.records - 1, self._member
        invoice[NUMBER] = self.records_in_member
        invoice[PLACE] = self._place
        self._invoices.append(invoice)
        self._built += built + len(self._member or "")
        if len(self._invoices) >= _MOST_RECORDS or self._built >= _MOST_BUILT_BYTES:
            self.flush()

    def note_read(self, size: int) -> None:
        self._bytes += size
        if self._bytes >= _MOST_BYTES:
            self.flush()

    def flush(self) -> None:
        invoices, self._invoices, self._bytes, self._built = self._invoices, [], 0, 0
        if invoices:
            for count in self.before_flush:
                count()
            self._sink(invoices)
