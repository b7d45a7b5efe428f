"""What publishing a file sends: its records with their repeats marked, and its withdrawals.

The pass that read the file knew no state. Here its records are compared with the receipts, and with
the ids that the file has used before. Nothing is changed yet: the caller calls `stage_receipts`,
and sends the staged state and `blocks` in one transaction.
"""

import marshal
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from freightfeed.delivery.files.record_ids import EarlierIds
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import PageWriter
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.extract.spool import Label, Spool
from freightfeed.record.encoding import Cuts, InvoiceEncoder, Message, Provenance, amended
from freightfeed.record.flags import FlagCode

Amendment = tuple[Cuts, str, str | None, bool]
"""The arguments of `amended`, after the message."""
Changes = dict[int, Amendment | None]
"""For one block, by position, the records that do not go as they are. None leaves a record out."""


class Publication:
    def __init__(
        self,
        spool: Spool,
        provenance: Provenance,
        elements: int,
        receipts: ReceiptIndex,
        now: datetime,
    ) -> None:
        """`elements` counts the file's record elements, skipped ones included."""
        self.records = self.flagged = 0
        """Repeats and withdrawals count as records. A repeat never counts as flagged."""
        self.flags: Counter[str] = Counter()
        self.kept_ids = 0
        """How many records of an earlier publication are replaced, and not withdrawn."""
        self.repeated_members: list[str] = []
        self.spool, self.provenance = spool, provenance
        self._pages = spool.new_pieces()
        self._changes, self._withdrawals = spool.new_pieces(), spool.new_pieces()
        self._receipts = receipts
        self._writer = PageWriter(
            self._pages.append,
            now,
            carrier=provenance.carrier,
            mapping_version=provenance.mapping_version,
        )
        self._left_out_until = -1
        self._repeated = _repeated_members(spool.labels(), spool.folder) if elements > 1 else {}
        with (
            closing(LargeDict(spool.folder)) as self._in_this_file,
            closing(
                EarlierIds(provenance.delivery_id, elements, receipts, spool.folder)
            ) as self._earlier,
        ):
            for labels in spool.labels():
                self._changes.append(marshal.dumps(self._take(labels)))
            self._withdraw_the_rest()
        self._writer.flush()

    @property
    def has_only_repeats(self) -> bool:
        return 0 < self.flags[FlagCode.REPEAT] == self.records - self.flags[FlagCode.WITHDRAWN]

    @property
    def withdraws_all(self) -> bool:
        return self.flags[FlagCode.WITHDRAWN] > 0 and not self.kept_ids

    def stage_receipts(self) -> None:
        """They replace any that an earlier publication of this file has left."""
        if self._earlier:
            self._receipts.remove(self.provenance.delivery_id)
        self._receipts.add(self.provenance.delivery_id, self._pages)

    def changes(self) -> Iterator[Changes]:
        """One for each of the spool's blocks."""
        return map(marshal.loads, self._changes)

    def blocks(self, prefix: bytes) -> Iterator[list[Message]]:
        """The messages to send. `prefix` is the framing that the spooled ones have."""
        for messages, changes in zip(self.spool.blocks(), self.changes(), strict=True):
            yield changed(messages, changes)
        encoder = None
        for packed in self._withdrawals:
            encoder = encoder or InvoiceEncoder(self.provenance, prefix)
            yield [encoder.withdrawal(*marshal.loads(packed))]

    def _take(self, labels: list[Label]) -> Changes:
        changes: Changes = {}
        id_start, has_earlier = f"{self.provenance.delivery_id}-", bool(self._earlier)
        invoices = [(each.fingerprint, each.plain_values) for each in labels if each.fingerprint]
        published = self._receipts.first_records_of(
            self.provenance.carrier, invoices, apart_from=self.provenance.delivery_id
        )
        for position, label in enumerate(labels):
            index, _, place, invoice_id, fingerprint, _, codes, cuts = label
            if self._repeated and self._is_left_out(label):
                changes[position] = None
                continue
            number, first = index, None
            if has_earlier:
                number, first = self._as_before(label)
            if fingerprint:
                first = first or published.get(fingerprint) or self._in_this_file.get(fingerprint)
                if not first:
                    self._in_this_file.put(fingerprint, f"{id_start}{number}")
                    self._writer.add_receipt(fingerprint, number)
            self._writer.add(number, place, invoice_id, first, True)
            if first or number != index:
                is_payable = FlagCode.NOT_PAYABLE not in codes
                changes[position] = cuts, f"{id_start}{number}", first, is_payable
            if first:
                self.flags.update([FlagCode.REPEAT.value])
            elif codes:
                self.flags.update(codes)
                self.flagged += 1
            self.records += 1
        return changes

    def _is_left_out(self, label: Label) -> bool:
        if label.record_index in self._repeated:
            self._left_out_until = self._repeated[label.record_index]
            self.repeated_members.append(label.member or "")
        return label.record_index <= self._left_out_until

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
            self._writer.add(number, place, invoice_id, None, False)
            if stands:
                self._withdrawals.append(marshal.dumps((number, invoice_id)))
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


def _repeated_members(blocks: Iterator[list[Label]], folder: Path | None) -> dict[int, int]:
    """The members whose invoices are all in earlier members, as XML is beside its PDF.

    Each is given as the index of its first record, which leads to the index of its last.
    """
    repeated = {}
    with closing(LargeDict(folder)) as first_seen:
        for member, labels in groupby(chain.from_iterable(blocks), attrgetter("member")):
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
