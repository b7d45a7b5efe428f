"""Which id each record of a file gets, when the file may have been published before.

An id belongs to its element's place in the file. So a record keeps its id whatever a new mapping
changes about it or around it, and an id never passes to another invoice.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import Issued, Page, split_id, stand_in_place
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.extract.spool import Label

_UNUSED, _FREE, _TAKEN = range(3)


class EarlierIds:
    """The ids that a delivery has used before. A new delivery has none."""

    def __init__(
        self, delivery_id: str, elements: int, receipts: ReceiptIndex, folder: Path | None
    ) -> None:
        """`elements` is how many record elements the file has now, skipped ones included."""
        self._delivery_id, self._receipts = delivery_id, receipts
        self._by_place = LargeDict(folder)
        self._uses = bytearray()
        """For each number, whether it was ever used, and whether this reading has taken it."""
        self._page: Page | None = None
        self._elements = elements
        for self._page in receipts.pages_of(delivery_id):
            for issued in self._page.issued():
                self._uses.extend(bytes(max(issued.number + 1 - len(self._uses), 0)))
                self._uses[issued.number] = _FREE
                place = str(issued.number) if self._has_same_elements() else issued.place
                self._by_place.put(place, tuple(issued))
        self._next_new = max(len(self._uses), elements)

    def __bool__(self) -> bool:
        return self._page is not None

    def close(self) -> None:
        self._by_place.close()

    def take(self, label: Label) -> tuple[int, Issued | None]:
        """The record's number, and what was published under it before."""
        place = self._place_of(label)
        found = self._by_place.get(place) if place else None
        if found and self._uses[found[0]] == _FREE:
            self._uses[found[0]] = _TAKEN
            return found[0], Issued(*found)
        index = label.record_index
        if index >= len(self._uses) or self._uses[index] == _UNUSED:
            return index, None
        self._next_new += 1
        return self._next_new - 1, None

    def left_over(self) -> Iterator[Issued]:
        """The ids that no record of this reading has taken."""
        for page in self._receipts.pages_of(self._delivery_id) if self else ():
            yield from (each for each in page.issued() if self._uses[each.number] == _FREE)

    def _has_same_elements(self) -> bool:
        """Where places were not stored, an unchanged count of elements shows that none moved."""
        return self._page is not None and self._page.unplaced_among == self._elements

    def _place_of(self, label: Label) -> str:
        if self._page is None or self._page.unplaced_among is None:
            return label.place
        if self._has_same_elements():
            return str(label.record_index)
        return stand_in_place(self._page.carrier, label.plain_values)


class FirstRecords:
    """Looks up the records that a republished file's repeats point to."""

    def __init__(self, receipts: ReceiptIndex, mapping_version: str) -> None:
        self._receipts, self._mapping_version = receipts, mapping_version
        self._of_delivery = lru_cache(maxsize=32)(self._read)

    def is_still_repeated(self, first_id: str, label: Label) -> bool:
        """A repeat stays one while its first record stands, even if a new mapping reads it anew.

        But if this very mapping gives the two different numbers, they never were one invoice.
        """
        delivery_id, number = split_id(first_id)
        standing, mapping_version = self._of_delivery(delivery_id)
        if number not in standing:
            return False
        return mapping_version != self._mapping_version or standing[number] == label.invoice_id

    def _read(self, delivery_id: str) -> tuple[dict[int, str | None], str | None]:
        standing: dict[int, str | None] = {}
        mapping_version = None
        for page in self._receipts.pages_of(delivery_id):
            standing |= {each.number: each.invoice_id for each in page.issued() if each.stands}
            mapping_version = page.mapping_version
        return standing, mapping_version
