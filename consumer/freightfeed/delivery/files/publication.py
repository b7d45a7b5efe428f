"""What publishing a file sends: its records with their repeats marked, and its withdrawals.

The file was read without access to the state. Here its records are compared with the receipts, and
with the ids that the file has used before. Nothing is changed yet: the caller calls
`stage_receipts`, and sends the staged state and `blocks` in one transaction.
"""

import marshal
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

from freightfeed.delivery.files.record_ids import EarlierIds
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import PageWriter, first_page_of, later_page_place
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.extract.labels import Label, Labels
from freightfeed.extract.spool import Spool
from freightfeed.record.encoding import Cuts, InvoiceEncoder, Message, Provenance, amended, trailer
from freightfeed.record.flags import FlagCode

Value = TypeVar("Value")
Amendment = tuple[Cuts, str, str | None, bool, str]
"""The arguments of `amended`, after the message."""
Changes = dict[int, Amendment | None]
"""The records of one block that must be amended, by position. None leaves a record out."""


class _FirstPage(NamedTuple):
    """What was decided for a long invoice's first page. Its later pages are treated the same."""

    number: int
    invoice_id: str | None
    repeat_of: str | None
    is_payable: bool


class Publication:
    def __init__(
        self,
        spool: Spool,
        provenance: Provenance,
        elements: int,
        receipts: ReceiptIndex,
        now: datetime,
        sequence: int | None = None,
    ) -> None:
        """`elements` counts the file's record elements, skipped ones included.

        The spooled records were encoded with `provenance`. A `sequence` replaces the one in it.
        """
        self.records = self.flagged = 0
        """Repeats and withdrawals count as records, and all the pages of an invoice count as one.
        A repeat never counts as flagged."""
        self.flags: Counter[str] = Counter()
        self.kept_ids = 0
        """How many records of an earlier publication are replaced, and not withdrawn."""
        self.repeated_members: list[str] = []
        self.spool, self._as_spooled = spool, provenance
        self.provenance = provenance._replace(sequence=sequence or provenance.sequence)
        self._pages = spool.new_pieces()
        self._changes, self._withdrawals = spool.new_pieces(), spool.new_pieces()
        self._receipts = receipts
        self._writer = PageWriter(
            self._pages.append,
            now,
            carrier=provenance.carrier,
            mapping_version=provenance.mapping_version,
            sequence=self.provenance.sequence,
        )
        self._left_out_until = -1
        self._first_page: _FirstPage | None = None
        """The first page of the long invoice that is being taken. None if it is left out."""
        self._repeated = _repeated_members(spool.each_label(), spool.folder) if elements > 1 else {}
        with (
            closing(LargeDict(spool.folder)) as self._in_this_file,
            closing(
                EarlierIds(provenance.delivery_id, elements, receipts, spool.folder)
            ) as self._earlier,
        ):
            for labels in spool.labels():
                changes = self._take_later_page(labels) if labels.page_index else self._take(labels)
                self._changes.append(marshal.dumps(changes))
            self._withdraw_the_rest()
        self._writer.flush()

    @property
    def has_only_repeats(self) -> bool:
        return 0 < self.flags[FlagCode.REPEAT] == self.records - self.flags[FlagCode.WITHDRAWN]

    @property
    def withdraws_all(self) -> bool:
        return self.flags[FlagCode.WITHDRAWN] > 0 and not self.kept_ids

    def stage_receipts(self) -> None:
        """The file's receipts replace any that an earlier publication of the same file has left."""
        if self._earlier:
            self._receipts.remove(self.provenance.delivery_id)
        self._receipts.add(self.provenance.delivery_id, self._pages)

    def changes(self) -> Iterator[Changes]:
        """The changes for each of the spool's blocks in turn."""
        return map(marshal.loads, self._changes)

    def blocks(self, prefix: bytes) -> Iterator[list[Message]]:
        """The messages to send. `prefix` is the framing that the spooled ones have."""
        for messages, changes in zip(self._with_true_sequence(), self.changes(), strict=True):
            yield changed(messages, changes)
        encoder = None
        for packed in self._withdrawals:
            encoder = encoder or InvoiceEncoder(self.provenance, prefix)
            yield [encoder.withdrawal(*marshal.loads(packed))]

    def _with_true_sequence(self) -> Iterator[list[Message]]:
        """The spooled blocks, with their sequence rewritten if the lane assigned another one."""
        if self.provenance == self._as_spooled:
            yield from self.spool.blocks()
            return
        for messages, labels in zip(self.spool.blocks(), self.spool.labels(), strict=True):
            page = labels.page_index, labels.page_count
            old, new = trailer(self._as_spooled, *page), trailer(self.provenance, *page)
            yield [(key, value[: -len(old)] + new, own_id) for key, value, own_id in messages]

    def _take(self, labels: Labels) -> Changes:
        """Every record passes through here, so each step works on a whole block at once."""
        changes: Changes = dict.fromkeys(self._left_out(labels))
        positions = [each for each in range(len(labels.places)) if each not in changes]

        def kept(column: list[Value]) -> list[Value]:
            return [column[position] for position in positions] if changes else column

        indexes, fingerprints = kept(labels.record_indexes), kept(labels.fingerprints)
        numbers = indexes
        firsts: list[str | None] = [None] * len(positions)
        if self._earlier:
            each_label = list(labels.one_by_one())
            before = [self._as_before(each_label[position]) for position in positions]
            numbers, firsts = [number for number, _ in before], [first for _, first in before]
        found = self._first_records(labels, fingerprints, numbers)
        repeat_of = [first or other for first, other in zip(firsts, found, strict=True)]

        records = zip(fingerprints, numbers, repeat_of, strict=True)
        receipts = [(own, number) for own, number, first in records if own and not first]
        issued = numbers, kept(labels.places), kept(labels.invoice_ids), repeat_of
        self._writer.add((*issued, [True] * len(numbers)), receipts)
        self.records += len(numbers)
        if labels.flag_codes or any(repeat_of) or numbers != indexes:
            changes |= self._count_and_amend(
                labels, zip(positions, numbers, repeat_of, strict=True)
            )
        self._first_page = None
        if labels.page_count > 1 and numbers:
            is_payable = FlagCode.NOT_PAYABLE not in labels.flag_codes.get(0, [])
            self._first_page = _FirstPage(
                numbers[0], labels.invoice_ids[0], repeat_of[0], is_payable
            )
        return changes

    def _count_and_amend(
        self, labels: Labels, records: Iterator[tuple[int, int, str | None]]
    ) -> Changes:
        """Count the records' flags, and amend those that are repeats or get another number.

        Each record is given as its position in the block, its number and its `repeat_of`.
        """
        changes: Changes = {}
        for position, number, first in records:
            codes = labels.flag_codes.get(position, [])
            self.flags.update([FlagCode.REPEAT.value] if first else codes)
            self.flagged += bool(codes and not first)
            if first or number != labels.record_indexes[position]:
                record_id = f"{self.provenance.delivery_id}-{number}"
                is_payable = FlagCode.NOT_PAYABLE not in codes
                changes[position] = labels.cuts[position], record_id, first, is_payable, record_id
        return changes

    def _take_later_page(self, labels: Labels) -> Changes:
        """A later page gets its own id. It is a repeat, or is left out, if its first page is."""
        first = self._first_page
        if first is None:
            return {0: None}
        place = later_page_place(first.number, labels.page_index)
        number = self._earlier.take_later_page(place)
        self._writer.add(([number], [place], [first.invoice_id], [first.repeat_of], [True]), ())
        own_id, first_id = (f"{self.provenance.delivery_id}-{n}" for n in (number, first.number))
        return {0: (labels.cuts[0], own_id, first.repeat_of, first.is_payable, first_id)}

    def _first_records(
        self, labels: Labels, fingerprints: list[bytes | None], numbers: list[int]
    ) -> list[str | None]:
        """For each record, the id of the one that it repeats, in another delivery or in this."""
        own_id = self.provenance.delivery_id
        published = self._receipts.first_records_of(
            self.provenance.carrier, labels.fingerprints, labels.plain_values(), apart_from=own_id
        )
        keys = [each or b"" for each in fingerprints]
        in_this_file = self._in_this_file.set_defaults(keys, numbers)
        return [
            published.get(key) or (f"{own_id}-{first}" if key and first != number else None)
            for key, number, first in zip(keys, numbers, in_this_file, strict=True)
        ]

    def _left_out(self, labels: Labels) -> Iterator[int]:
        """The positions of the records in members that only repeat earlier members."""
        for position, index in enumerate(labels.record_indexes if self._repeated else ()):
            if index in self._repeated:
                self._left_out_until = self._repeated[index]
                self.repeated_members.append(labels.members[position] or "")
            if index <= self._left_out_until:
                yield position

    def _as_before(self, label: Label) -> tuple[int, str | None]:
        """The record's number and, if it was a repeat and stays one, the id of its first record."""
        number, before = self._earlier.take(label)
        if before is None or not before.stands:
            return number, None
        self.kept_ids += 1
        first, version = before.repeat_of, self.provenance.mapping_version
        return number, first if first and self._earlier.stays_repeat_of(first, version) else None

    def _withdraw_the_rest(self) -> None:
        for number, place, invoice_id, _, stands in self._earlier.left_over():
            self._writer.add(([number], [place], [invoice_id], [None], [False]), ())
            first_page = first_page_of(place)
            if stands:
                self._withdrawals.append(marshal.dumps((number, invoice_id, first_page)))
            if stands and first_page is None:
                self.flags[FlagCode.WITHDRAWN.value] += 1
                self.records += 1
                self.flagged += 1


def changed(messages: list[Message], changes: Changes) -> list[Message]:
    if not changes:
        return messages
    result = []
    for position, message in enumerate(messages):
        if position not in changes:
            result.append(message)
        elif amendment := changes[position]:
            result.append(amended(message, *amendment))
    return result


def _repeated_members(all_labels: Iterator[Label], folder: Path | None) -> dict[int, int]:
    """The members that only repeat earlier members' invoices, such as a PDF and its XML copy.

    The result maps the index of each such member's first record to the index of its last.
    """
    repeated = {}
    with closing(LargeDict(folder)) as first_seen:
        for member, labels in groupby(all_labels, attrgetter("member")):
            if member is None:  # The file is no archive.
                break
            start = end = -1
            is_repeated = True
            for label in labels:
                start, end = label.record_index if start < 0 else start, label.record_index
                seen_at = first_seen.get(label.fingerprint) if label.fingerprint else None
                is_repeated = is_repeated and seen_at is not None and seen_at < start
                if label.fingerprint and seen_at is None:
                    first_seen.put(label.fingerprint, label.record_index)
            if is_repeated:
                repeated[start] = end
    return repeated
