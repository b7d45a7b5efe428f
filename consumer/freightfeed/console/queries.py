"""The SQL queries that the pages make of the index."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from freightfeed.console.index import Index
from freightfeed.console.plots import Day, Mark
from freightfeed.delivery.explaining.backlog import SetAside
from freightfeed.delivery.explaining.causes import Cause
from freightfeed.delivery.state.entries import Delivery, Entry, Waiting
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change

_FILES = "SELECT arrived_at, id, carrier, name, status, reason, invoices, flagged FROM files"
_CARRIERS = """
SELECT c.carrier, f.id, f.arrived_at,
    (SELECT max(is_learning) FROM baselines b WHERE b.carrier = c.carrier)
FROM carriers c LEFT JOIN files f ON f.rowid = (
    SELECT rowid FROM files WHERE carrier = c.carrier AND status = 'published'
    ORDER BY arrived_at DESC LIMIT 1
)
"""
_MARKS = """
SELECT min(at), id, kind, text, count(*) FROM marks WHERE carrier = ? AND at >= ? * 86400
GROUP BY CAST(at / 86400 AS INTEGER), kind, text ORDER BY 1 DESC
"""


class FileRow(NamedTuple):
    arrived_at: datetime
    id: str
    carrier: str | None
    name: str
    status: str
    """Its outcome, or `replaced`."""
    reason: str | None
    invoices: int
    flagged: int


class WaitingFileRow(NamedTuple):
    sent_at: datetime
    carrier: str
    name: str


class CarrierRow(NamedTuple):
    id: str
    last_good: str | None = None
    last_good_at: datetime | None = None
    is_learning: bool | None = None
    """None if it has no baseline."""


@dataclass(frozen=True, slots=True)
class Queries:
    """Where one takes a `carrier`, None stands for all."""

    index: Index

    def carriers(self, carrier: str | None = None) -> dict[str, CarrierRow]:
        rows = self._rows(_CARRIERS, {"c.carrier = ?": carrier})
        return {
            own: CarrierRow(own, last, at and _time(at), stage) for own, last, at, stage in rows
        }

    def baselines(self, carrier: str) -> dict[str, Baseline]:
        """By format; "" is the one that was learned before the carrier had several."""
        rows = self.index.run("SELECT format, value FROM baselines WHERE carrier = ?", carrier)
        return {form: Baseline.model_validate_json(value) for form, value in rows}

    def days(self, days: range, carrier: str | None = None) -> defaultdict[str, list[Day]]:
        found = defaultdict[str, list[Day]](lambda: [Day()] * len(days))
        filters = {"day >= ?": days.start, "day < ?": days.stop, "carrier = ?": carrier}
        for own, day, status, *counts in self._rows("SELECT * FROM days", filters):
            line, place = found[own], day - days.start
            if status == "held":
                line[place] = line[place]._replace(held=counts[0])
            else:
                line[place] = Day(line[place].held, *counts)
        return found

    def marks(self, days: range, carrier: str) -> list[Mark]:
        """The latest first. Those of one day that say the same are one."""
        rows = self.index.run(_MARKS, carrier, days.start)
        return [Mark(_time(at), *rest) for at, *rest in rows]

    def open_counts(self) -> Counter[tuple[str, str]]:
        """By carrier and outcome."""
        rows = self.index.run("SELECT carrier, outcome, count(*) FROM open GROUP BY 1, 2")
        return Counter({(carrier, outcome): count for carrier, outcome, count in rows})

    def causes(
        self, wanted: slice, carrier: str | None = None, key: str | None = None
    ) -> tuple[list[Cause], int]:
        """Some of them, held files first and then the oldest, and how many there are."""
        columns = "id, count(*), sum(invoices), count(DISTINCT carrier), outcome, min(arrived_at)"
        filters, order = {"carrier = ?": carrier, "cause = ?": key}, "GROUP BY cause ORDER BY 5, 6"
        rows = self._rows(f"SELECT {columns} FROM open", filters, order)
        return [
            Cause(first=first, files=files, invoices=invoices, carriers=carriers)
            for identity, files, invoices, carriers, *_ in rows[wanted]
            if (first := self.entry(identity))
        ], len(rows)

    def set_aside(self, carrier: str | None = None) -> list[SetAside]:
        query = "SELECT value, count(*), min(offset) FROM set_aside"
        rows = self._rows(query, {"carrier = ?": carrier}, "GROUP BY carrier")
        return [SetAside.behind(Waiting.model_validate_json(value), n) for value, n, _ in rows]

    def files(
        self,
        wanted: slice,
        carrier: str | None = None,
        text: str | None = None,
        cause: str | None = None,
    ) -> list[FileRow]:
        """The latest first."""
        filters = {
            "carrier = ?": carrier,
            "instr(words, ?)": text and text.casefold(),
            "id IN (SELECT id FROM open WHERE cause = ?)": cause,
        }
        order = f"ORDER BY arrived_at DESC LIMIT {wanted.start}, {wanted.stop - wanted.start}"
        return [FileRow(_time(at), *rest) for at, *rest in self._rows(_FILES, filters, order)]

    def waiting_files(self, text: str, carrier: str | None, most: int) -> list[WaitingFileRow]:
        """Those that are announced and not yet decided, the latest first."""
        filters = {"carrier = ?": carrier, "instr(words, ?)": text.casefold()}
        # For a moment, one that is being set aside has two rows.
        ending = f"GROUP BY partition, offset ORDER BY sent_at DESC LIMIT {most}"
        rows = self._rows("SELECT sent_at, carrier, name FROM waiting_files", filters, ending)
        return [WaitingFileRow(_time(at), *rest) for at, *rest in rows]

    def ids_starting(self, start: str) -> list[str]:
        """At most two, of which the first is `start` itself if that is an id."""
        query = "SELECT id FROM files WHERE id >= ? ORDER BY id LIMIT 2"
        return [found for (found,) in self.index.run(query, start) if found.startswith(start)]

    def entry(self, identity: str) -> Entry | None:
        rows = self.index.run("SELECT value FROM entries WHERE id = ?", identity)
        return Entry.model_validate_json(rows[0][0]) if rows else None

    def outcomes(self, identity: str, most: int) -> list[Delivery]:
        """The last ones, in their order."""
        query = "SELECT value FROM outcomes WHERE id = ? ORDER BY at DESC LIMIT ?"
        rows = reversed(self.index.run(query, identity, most))
        return [Delivery.model_validate_json(value) for (value,) in rows]

    def first_changes(self, identity: str) -> list[Change]:
        """Those that were reported when it was first judged."""
        query = "SELECT value FROM changes WHERE id = ? ORDER BY at LIMIT 1"
        rows = self.index.run(query, identity)
        return [Change.model_validate(each) for (value,) in rows for each in json.loads(value)]

    def _rows(self, query: str, filters: dict[str, Any], ending: str = "") -> list[Any]:
        """A filter is an SQL condition with its parameter, and is left out if that is None."""
        given = {sql: value for sql, value in filters.items() if value is not None}
        return self.index.run(f"{query} WHERE {' AND '.join(given) or 1} {ending}", *given.values())


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
