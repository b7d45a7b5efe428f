"""Reading a long record's slices as one invoice, whose shipments stay on the disk."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from freightfeed.extract.plan.invoice import MARKS, InvoiceReader
from freightfeed.extract.profile.counts import CodeLists
from freightfeed.extract.profile.own_numbers import FIRST_SHIPMENT
from freightfeed.extract.profile.statistics import PARTS, PLACEHOLDERS
from freightfeed.extract.profile.trie import PathNode
from freightfeed.extract.profile.walk import Walker
from freightfeed.extract.slices.shares import Shares
from freightfeed.extract.slices.stored import NotSliceable, StoredRecord
from freightfeed.extract.slices.survey import Survey
from freightfeed.record.balance import UNCHANGED, ChargeSums
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.long_invoice import POSITION, STORED, Billed
from freightfeed.record.values import Values
from freightfeed.spool_disk import spool_disk

_OWN_GROUPS = [name for name in INVOICE.groups if name != SHIPMENTS.name]


class StoredShipments:
    """Each slice's shipments and their charges, as they were before the balance was checked."""

    def __init__(self, reader: InvoiceReader, folder: Path | None) -> None:
        self.count = 0
        self.invoice: Values = {}
        self.negation = UNCHANGED
        """`invoice` and `negation` are set when the invoice is finished."""
        self._reader, self._folder = reader, folder
        self._offsets = [0]
        with spool_disk(self._folder, lambda: 0):
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def clear(self) -> None:
        self.count, self._offsets = 0, [0]

    def add(self, shipments: list[Values], charges: list[Values], placeholders: list[str]) -> None:
        with spool_disk(self._folder, lambda: self._offsets[-1]):
            self._file.seek(self._offsets[-1])
            pickle.dump((self.count, shipments, charges, placeholders), self._file)
            self._file.flush()
        self._offsets.append(self._file.tell())
        self.count += len(shipments)

    def parts(self) -> Iterator[Values]:
        """Each slice, finished, as an invoice that has nothing but its shipments and charges."""
        for offset in self._offsets[:-1]:
            with spool_disk(self._folder, lambda: 0):
                self._file.seek(offset)
                first, shipments, charges, placeholders = pickle.load(self._file)
            self.negation.apply(charges)
            for charge in charges:
                charge["shipment_index"] += first
            part = self._reader.finished_part(self.invoice, shipments, charges)
            part[PLACEHOLDERS], part[FIRST_SHIPMENT] = placeholders, first
            yield part

    def __iter__(self) -> Iterator[Billed]:
        for part in self.parts():
            billed = [Billed(shipment, []) for shipment in part[SHIPMENTS.name]]
            for charge in part[LINE_ITEMS.name]:
                billed[charge["shipment_index"] - part[FIRST_SHIPMENT]].charges.append(charge)
            yield from billed


def read_slices(
    survey: Survey, reader: InvoiceReader, scac: str | None, shipments: StoredShipments
) -> Values:
    """The invoice in the form of `record.long_invoice`. Raises NotSliceable."""
    invoice, sums, marks = _read(survey, reader, shipments, frozenset())
    if len(marks) > 1:  # Slices saw different currency marks, so reread each with all of the marks.
        shipments.clear()
        invoice, sums, _ = _read(survey, reader, shipments, frozenset().union(*marks))
    if shipments.count < 2:
        raise NotSliceable("it does not have several shipments")
    for name in _OWN_GROUPS:
        invoice[name].sort(key=itemgetter(POSITION))
    shipments.negation = reader.finish(invoice, scac, sums)
    shipments.invoice = invoice.copy()
    invoice[STORED], invoice[PARTS] = shipments, shipments.parts
    return invoice


def _read(
    survey: Survey, reader: InvoiceReader, shipments: StoredShipments, marks: frozenset[str]
) -> tuple[Values, ChargeSums, set[frozenset[str]]]:
    """Read every slice. The invoice's own fields are equal in all, so use the first slice's."""
    invoice: Values = {}
    sums, seen_marks = ChargeSums(), set()
    for owned in survey.shares.by_shipments():
        with survey.slice(owned) as own:
            part = reader.read_slice(own.record, marks)
        sums.add(part[LINE_ITEMS.name])
        seen_marks.add(part[MARKS])
        charges = [each for each in part[LINE_ITEMS.name] if each["shipment_index"] is not None]
        shipments.add(part[SHIPMENTS.name], charges, part[PLACEHOLDERS])
        part[LINE_ITEMS.name] = [c for c in part[LINE_ITEMS.name] if c["shipment_index"] is None]
        invoice = invoice or part | {name: [] for name in INVOICE.groups}
        for name in _OWN_GROUPS:
            invoice[name] += part[name]
    return invoice, sums, seen_marks - {frozenset()}


def count_paths(
    stored: StoredRecord, shares: Shares, walker: Walker, root: PathNode, codes: CodeLists
) -> Counter[PathNode]:
    """How often one walk over the whole record would meet each node."""
    walker.walk(stored.assemble([]).record, root, codes)
    met = Counter(walker.met)
    for span in shares.in_file_order():
        record, pieces = stored.assemble([span])
        containers = {element for element, piece in pieces.items() if piece in stored.containers}
        walker.walk_slice(record, root, containers)
        met.update(walker.met)
    return met
