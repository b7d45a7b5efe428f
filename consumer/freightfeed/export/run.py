"""One run of `parse`: its parts in order, with repeats marked as the service would mark them."""

import pickle
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, compress, islice, repeat
from pathlib import Path

from freightfeed.delivery.files.publication import Changes, Publication, changed
from freightfeed.delivery.local import decoded
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.export.flag_summary import FlagSummary
from freightfeed.export.forms import Form, TableForm
from freightfeed.export.parts import Note, Part
from freightfeed.export.payables import PayablesForm
from freightfeed.extract.spool import Spool
from freightfeed.inputs.containers import SkippedMembers
from freightfeed.record.encoding import Message
from freightfeed.record.flags import FlagCode

_MOST_MEMBERS_SHOWN = 10


class _FirstRecords(ReceiptIndex):
    """The run's receipts. They never go to Kafka, so they are kept in a quicker dictionary."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._ids = LargeDict(folder)

    def add_part(self, spool: Spool, delivery_id: str) -> bool:
        """Note a part's invoices. True if none of them is a repeat or has pages."""
        is_plain = True
        for labels in spool.labels():
            keys = list(filter(None, labels.fingerprints))
            indexes = compress(labels.record_indexes, labels.fingerprints)
            ids = [f"{delivery_id}-{index}" for index in indexes]
            is_plain &= self._ids.set_defaults(keys, ids) == ids and labels.page_count == 1
        return is_plain

    def first_records(self, fingerprints: list[bytes], apart_from: str = "") -> dict[bytes, str]:
        ids = zip(fingerprints, map(self._ids.get, fingerprints), strict=True)
        return {key: first for key, first in ids if first and not first.startswith(apart_from)}

    def close(self) -> None:
        super().close()
        self._ids.close()


class Run:
    def __init__(self, form: Form, files: int, folder: Path) -> None:
        """`files` is how many inputs there are."""
        self.refused: list[str] = []
        self._form, self._files, self._folder = form, files, folder
        self._receipts = _FirstRecords(folder)
        self._flags = FlagSummary()
        self._skipped = self._skipped_members = 0
        self._members: list[str] = []
        self._unread: list[str] = []

    def close(self) -> None:
        self._receipts.close()

    def is_sound(self, part: Part) -> bool:
        """Whether the file was read. If it was not, its refusal is noted."""
        if part.refusal and part.output:
            part.output.spool.close()
            self.refused.append(f"refused: {self._where(part)}{part.refusal}")
        return part.refusal is None

    def pieces(self, part: Part) -> Iterator[bytes]:
        """The output of a part that was not refused. Later parts may repeat its invoices."""
        provenance, output = part.provenance, part.output
        assert provenance and output
        with closing(output.spool) as spool:
            notes = (Note(*pickle.loads(each)) for each in output.notes)
            if self._receipts.add_part(spool, provenance.delivery_id):
                yield from self._pieces(zip(spool.blocks(), notes, repeat({}), strict=False))
                self._flags.records += part.elements - part.skipped
                return self._count(part, part.skipped_members)
            publication = Publication(
                spool, provenance, part.elements, self._receipts, provenance.ingested_at
            )
            yield from self._pieces(zip(spool.blocks(), notes, publication.changes(), strict=True))
        self._flags.records += publication.records
        self._flags.repeats += publication.flags[FlagCode.REPEAT]
        return self._count(part, part.skipped_members.together_with(publication.repeated_members))

    def _pieces(self, blocks: Iterator[tuple[list[Message], Note, Changes]]) -> Iterator[bytes]:
        form = self._form
        for messages, note, changes in blocks:
            for position in sorted(note.flagged.keys() - changes.keys()):
                self._flags.count(note.flagged[position])
            if note.pieces is not None and not changes:
                yield from note.pieces
            elif not (records := _records(messages, changes)):
                continue
            elif note.positions is not None and isinstance(form, TableForm):
                later = islice(blocks, note.page_count - 1)
                pages = (
                    (decoded(_records(page, its_changes)[0]), its_note.positions or [])
                    for page, its_note, its_changes in chain([(messages, note, changes)], later)
                )
                yield from form.pieces_of_pages(pages, self._folder)
            else:
                yield from form.pieces(records)

    def _count(self, part: Part, members: SkippedMembers) -> None:
        self._skipped += part.skipped
        self._skipped_members += members.count
        self._members += (self._where(part) + name for name in members.names)
        del self._members[_MOST_MEMBERS_SHOWN:]
        self._unread += (f"warning: {self._where(part)}{each.sentence}" for each in members.unread)

    def _where(self, part: Part) -> str:
        return f"{part.name}: " * (self._files != 1)

    def summary(self) -> list[str]:
        lines = self._flags.lines()
        if self._skipped:
            lines.append(f"The mapping's skip_when left out {self._skipped} of the records.")
        if count := self._skipped_members:
            lines.append(f"Skipped {count} member(s) that gave no invoice, or only repeated ones:")
            lines += [f"  {name}" for name in self._members]
            lines += [f"  and {count - len(self._members)} more"] * (count > len(self._members))
        if self._unread:
            lines += self._unread
            lines.append("Any invoices in those members are missing from the output.")
        lines += self.refused
        if self._files != 1:
            read, refused = self._files - len(self.refused), len(self.refused)
            lines.append(
                f"{self._flags.records} invoice(s) from {read} file(s); {refused} refused."
            )
        if isinstance(self._form, PayablesForm) and len(self.refused) < self._files:
            lines.append(self._form.summary())
            if self.refused or self._unread:
                lines.append(
                    "warning: The payables may be wrong. What could not be read may hold further "
                    "bills, or may replace or cancel bills that are in the table."
                )
        return lines


def _records(messages: list[Message], changes: Changes) -> list[bytes]:
    return [value for _, value, _ in changed(messages, changes)]
