"""The table of what is owed. The rules are those of `freightfeed.subscriber.Payables`.

The table of a period is what was owed at its end, less what was owed at its start, so the tables of
consecutive periods add up to the whole. Records are assigned to periods by `ingested_at`. With
`arrived_at`, a file that is accepted late or republished would change a period already paid.
"""

import marshal
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from freightfeed.delivery.local import Invoice, decoded
from freightfeed.delivery.state.scratch_table import Scratch, scratch_table
from freightfeed.export.forms import ROWS_PER_PIECE, TableForm
from freightfeed.export.tables import Table, columns
from freightfeed.export.versions import Versions, Window, versions_on_disk
from freightfeed.record.disk_sort import DiskSort

if TYPE_CHECKING:
    from freightfeed.subscriber import Payables

Row = dict[str, Any]


@dataclass
class PayablesForm:
    """Any record may correct any other, so no row is written until all records have been seen."""

    table_form: TableForm
    spool_dir: Path | None
    documents: int = 0
    to_review: int = 0

    @property
    def is_binary(self) -> bool:
        return self.table_form.is_binary

    def pieces(self, records: list[bytes], values: list[Invoice] | None = None) -> Iterator[bytes]:
        yield marshal.dumps(records)

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        records = (decoded(record) for piece in pieces for record in marshal.loads(piece))
        self.write(records, Window(), out)

    def write(self, records: Iterable[Invoice], window: Window, out: IO[bytes]) -> None:
        from freightfeed.subscriber import Payables  # Imports Kafka's client, which is slow.

        with (
            versions_on_disk(self.spool_dir, Window()) as versions,
            scratch_table(self.spool_dir) as earlier,
            closing(DiskSort(self.spool_dir)) as in_period,
            tempfile.TemporaryDirectory(prefix="freightfeed-", dir=self.spool_dir) as folder,
            Payables(Path(folder, "payables.sqlite")) as payables,
        ):
            payables.add_all(_opening_records(records, window, versions, in_period))
            if window.since:
                for document in payables.documents():
                    earlier.put(document.record_id, pickle.dumps(document))
                payables.add_all(in_period)
            self.table_form.join(self._pieces(self._changes(earlier, payables), versions), out)

    def summary(self) -> str:
        advice = " They have no payable_amount, and needs_review says why." * bool(self.to_review)
        return f"{self.to_review} of {self.documents} document(s) need review.{advice}"

    def _changes(self, earlier: Scratch, payables: "Payables") -> Iterator[Row]:
        """The new or changed documents, and then the earlier amounts that no longer count."""
        for document in payables.documents():
            stored = earlier.get(document.record_id)
            if stored and pickle.loads(stored) == document:
                earlier.put(document.record_id, None)
            else:
                self.documents += 1
                self.to_review += document.needs_review is not None
                yield document._asdict() | {"reversal": None}
        for record_id, stored in earlier.items():
            document = pickle.loads(stored)
            if amount := document.payable_amount:
                status, _ = payables.status_of(record_id)
                reason = "republished" if status == "payable" else status.value
                yield document._asdict() | {"payable_amount": -amount, "reversal": reason}

    def _pieces(self, changes: Iterator[Row], versions: Versions) -> Iterator[bytes]:
        names = columns(Table.PAYABLES)
        rows = (row | versions.arrival_of(row["record_id"]) for row in changes)
        while some := list(islice(rows, ROWS_PER_PIECE)):
            yield self.table_form.piece([[row[name] for row in some] for name in names])


def _opening_records(
    records: Iterable[Invoice], window: Window, versions: Versions, in_period: DiskSort
) -> Iterator[Invoice]:
    """Yield the records from before `since`, and put the period's own records in `in_period`.

    Without `since` there is nothing to compare with, so the period's records are yielded at once.
    """
    for record in records:
        if window.until and record["ingested_at"] >= window.until:
            continue
        versions.add(record)
        if window.since and record["ingested_at"] >= window.since:
            in_period.add(0, record)
        else:
            yield record
