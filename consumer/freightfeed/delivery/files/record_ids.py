"""Which id each record of a file gets, when the file may have been published before.

An id belongs to its element's place in the file. So a record keeps its id whatever a new mapping
changes about it or around it, and an id never passes to another invoice.

Receipts that were rebuilt from the invoices topic do not know the records' places. In that case, a
record takes the id at its position if nothing suggests that elements have moved. Otherwise it takes
the id of the record that had the same number, date, currency and total.

A long invoice's first page has the invoice's id. Its later pages get numbers above those of all the
file's elements, and each belongs to the first page's number and its own `page_index`.
"""

from collections.abc import Iterator
from pathlib import Path

from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import Issued, Page, split_id, values_hash
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.extract.labels import Label

_UNUSED, _FREE, _TAKEN = range(3)


class EarlierIds:
    """The ids that a delivery has used before. A new delivery has none."""

    def __init__(
        self, delivery_id: str, elements: int, receipts: ReceiptIndex, folder: Path | None
    ) -> None:
        """`elements` is how many record elements the file has now, skipped ones included."""
        self._delivery_id, self._elements, self._receipts = delivery_id, elements, receipts
        self._by_place, self._firsts = LargeDict(folder), LargeDict(folder)
        self._uses = bytearray()
        """For each number, whether it was ever used, and whether this reading has taken it."""
        self._page: Page | None = None
        for page in receipts.pages_of(delivery_id):
            self._page = page
            for issued in page.issued():
                self._uses.extend(bytes(max(issued.number + 1 - len(self._uses), 0)))
                self._uses[issued.number] = _FREE
                for key in filter(None, issued.place.split("/")):  # Rebuilt: INDEX/HASH.
                    self._by_place.put(key, tuple(issued))
        self._next_new = max(len(self._uses), elements)

    def __bool__(self) -> bool:
        return self._page is not None

    def close(self) -> None:
        self._by_place.close()
        self._firsts.close()

    def take(self, label: Label) -> tuple[int, Issued | None]:
        """The record's number, and what was published under it before."""
        if before := self._earlier_self(label):
            self._uses[before.number] = _TAKEN
            return before.number, before
        index = label.record_index
        if index >= len(self._uses) or self._uses[index] == _UNUSED:
            return index, None
        return self._new_number(), None

    def take_later_page(self, place: str) -> int:
        """The number of the page that has this `later_page_place`."""
        if before := self._free_at(place):
            self._uses[before.number] = _TAKEN
            return before.number
        return self._new_number()

    def left_over(self) -> Iterator[Issued]:
        """The ids that no record of this reading has taken."""
        for page in self._receipts.pages_of(self._delivery_id) if self else ():
            yield from (each for each in page.issued() if self._uses[each.number] == _FREE)

    def stays_repeat_of(self, first_id: str, mapping_version: str) -> bool:
        """Whether a republished repeat must stay one, whatever its fingerprint is now.

        A new mapping may change the repeat's fingerprint, while the first record's receipt keeps
        the old one. Fingerprints are compared again once one mapping has read both records.
        """
        delivery_id, _ = split_id(first_id)
        if delivery_id == self._delivery_id:
            return False
        if self._firsts.get(delivery_id) is None:
            self._firsts.put(delivery_id, "")
            for page in self._receipts.pages_of(delivery_id):
                self._firsts.put(delivery_id, page.mapping_version or "")
                for withdrawn in (each for each in page.issued() if not each.stands):
                    self._firsts.put(f"{delivery_id}-{withdrawn.number}", True)
        is_withdrawn = self._firsts.get(first_id)
        return not is_withdrawn and self._firsts.get(delivery_id) != mapping_version

    def _new_number(self) -> int:
        self._next_new += 1
        return self._next_new - 1

    def _free_at(self, key: str) -> Issued | None:
        found = self._by_place.get(key)
        return Issued(*found) if found and self._uses[found[0]] == _FREE else None

    def _earlier_self(self, label: Label) -> Issued | None:
        page, values = self._page, label.plain_values
        if page is None or page.unplaced_among is None:
            return self._free_at(label.place)
        there = self._free_at(str(label.record_index))
        if there and page.unplaced_among == self._elements:
            number = there.invoice_id
            if number is None or number == label.invoice_id:
                return there
            # It is still the same invoice if only the invoice number has changed.
            if values and there.place.endswith(values_hash(page.carrier, (number, *values[1:]))):
                return there
        return self._free_at(values_hash(page.carrier, values)) if values else None
