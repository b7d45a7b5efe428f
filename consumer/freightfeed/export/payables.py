"""The table of what is owed. The rules are those of `freightfeed.subscriber.Payables`."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from freightfeed.delivery.local import Invoice, decoded
from freightfeed.export.forms import ROWS_PER_PIECE, TableForm
from freightfeed.export.tables import Table, columns
from freightfeed.export.versions import Versions, Window, versions_on_disk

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
        """All the records settle what stands. The window only chooses among the resulting rows."""
        from freightfeed.subscriber import Payables  # It brings Kafka's client, which is slow.

        with (
            versions_on_disk(self.spool_dir, window) as versions,
            tempfile.TemporaryDirectory(prefix="freightfeed-", dir=self.spool_dir) as folder,
            Payables(Path(folder, "payables.sqlite")) as payables,
        ):
            payables.add_all(_added_to(versions, records))
            rows = self._rows((each._asdict() for each in payables.documents()), versions)
            self.table_form.join(self._pieces(rows), out)

    def summary(self) -> str:
        advice = " They have no payable_amount, and needs_review says why." * bool(self.to_review)
        return f"{self.to_review} of {self.documents} document(s) need review.{advice}"

    def _pieces(self, rows: Iterator[Row]) -> Iterator[bytes]:
        names = columns(Table.PAYABLES)
        while some := list(islice(rows, ROWS_PER_PIECE)):
            yield self.table_form.piece([[row[name] for row in some] for name in names])

    def _rows(self, documents: Iterable[Row], versions: Versions) -> Iterator[Row]:
        for document in documents:
            if arrival := versions.arrival_of(document["record_id"]):
                self.documents += 1
                self.to_review += document["needs_review"] is not None
                yield document | {"sequence": arrival[0], "arrived_at": arrival[1]}


def _added_to(versions: Versions, records: Iterable[Invoice]) -> Iterator[Invoice]:
    for record in records:
        versions.add(record)
        yield record
