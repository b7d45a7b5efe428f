"""The SQL queries that the pages make of the index."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

from freightfeed.console.index import UNROUTED, Index, place_of
from freightfeed.console.marks import Mark
from freightfeed.console.plots import Day
from freightfeed.delivery.explaining.advice import later_files
from freightfeed.delivery.explaining.backlog import SetAside
from freightfeed.delivery.explaining.causes import Cause
from freightfeed.delivery.state.entries import Delivery, Entry, Waiting
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change

_FILES = """
SELECT arrived_at, id, carrier, name, status, reason, invoices, flagged, repeats,
    (SELECT status FROM files o WHERE o.id = f.duplicate_of),
    id IN (SELECT id FROM open) AND EXISTS
        (SELECT 1 FROM files o WHERE o.place = f.place AND o.arrived_at > f.arrived_at)
FROM files f
"""
_CARRIERS = """
SELECT c.carrier, f.id, f.arrived_at,
    (SELECT max(arrived_at, coalesce(f.arrived_at, 0)) FROM latest WHERE carrier = c.carrier),
    (SELECT max(files) FROM baselines WHERE carrier = c.carrier),
    EXISTS (SELECT 1 FROM waiting_files WHERE carrier = c.carrier)
FROM (SELECT carrier FROM latest UNION SELECT carrier FROM baselines) c
LEFT JOIN files f ON f.rowid = (
    SELECT rowid FROM files WHERE carrier = c.carrier AND status = 'published'
    ORDER BY arrived_at DESC LIMIT 1
)
"""
_MARKS = """
SELECT key, at, value, id, (SELECT name FROM files WHERE id = m.id), count(*), min(rank)
FROM marks m
"""
_AFTER_ALL_KEYS = "~"
MOST_OUTCOMES = 100


class FileRow(NamedTuple):
    arrived_at: datetime
    id: str
    carrier: str | None
    name: str
    status: str
    """The file's outcome, or `replaced`."""
    reason: str | None
    invoices: int
    """The number of invoices, not counting those that were sent before."""
    flagged: int
    repeats: int
    original_status: str | None
    """For a duplicate, the present status of the delivery that it repeats."""
    has_later_file: bool
    """Whether the file is open, and a later file has arrived under the same name."""


class WaitingFileRow(NamedTuple):
    sent_at: datetime
    carrier: str
    name: str
    is_routed: bool


class MarkRow(NamedTuple):
    mark: Mark
    id: str
    name: str | None
    """`id` and `name` identify the accepted file, or for other marks the mark's first file."""
    files: int


class CarrierRow(NamedTuple):
    id: str
    last_good: str | None = None
    last_good_at: datetime | None = None
    last_file_at: datetime | None = None
    """When the latest file arrived, not counting duplicates and ignored files."""
    has_published: bool = False
    has_waiting_files: bool = False


class CauseRow(NamedTuple):
    cause: Cause
    refused: Entry | None
    """The file for which a command was last refused."""


@dataclass(frozen=True, slots=True)
class Queries:
    """In every method, a `carrier` of None means all carriers."""

    index: Index

    def carriers(self, carrier: str | None = None) -> dict[str, CarrierRow]:
        rows = self._rows(_CARRIERS, {"c.carrier = ?": carrier})
        return {
            own: CarrierRow(own, good, at and _time(at), last and _time(last), bool(files), waits)
            for own, good, at, last, files, waits in rows
        }

    def learning(self, carrier: str | None = None) -> defaultdict[str, dict[str, bool]]:
        """By carrier and format, whether each baseline is still learning. "" is for no format."""
        found = defaultdict[str, dict[str, bool]](dict)
        query = "SELECT carrier, format, is_learning FROM baselines"
        for own, form, is_learning in self._rows(query, {"carrier = ?": carrier}):
            found[own][form] = is_learning
        return found

    def has_baseline(self, name: str) -> bool:
        """`name` is as in the state: `ACME`, or `ACME/ubl` for a carrier with several formats."""
        query = "SELECT 1 FROM baselines WHERE (carrier, format) = (?, ?)"
        return bool(self.index.run(query, *name.partition("/")[::2]))

    def baseline(self, name: str) -> Baseline:
        query = "SELECT value FROM baselines WHERE (carrier, format) = (?, ?)"
        rows = self.index.run(query, *name.partition("/")[::2])
        return Baseline.model_validate_json(rows[0][0]) if rows else Baseline()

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

    def marks(self, days: range, carrier: str) -> list[MarkRow]:
        """The latest first."""
        return self._marks({"carrier = ?": carrier, "at >= ? * 86400": days.start})

    def mark(self, carrier: str, key: str) -> MarkRow | None:
        return next(iter(self._marks({"carrier = ?": carrier, "key = ?": key})), None)

    def _marks(self, filters: dict[str, Any]) -> list[MarkRow]:
        rows = self._rows(_MARKS, filters, "GROUP BY key ORDER BY at DESC")
        return [
            MarkRow(Mark(key, _time(at), *json.loads(value)), identity, name, files)
            for key, at, value, identity, name, files, _ in rows
        ]

    def open_counts(self) -> Counter[tuple[str, str]]:
        """By carrier and outcome."""
        rows = self.index.run("SELECT carrier, outcome, count(*) FROM open GROUP BY 1, 2")
        return Counter({(carrier, outcome): count for carrier, outcome, count in rows})

    def causes(
        self, wanted: slice, carrier: str | None = None, key: str | None = None
    ) -> tuple[list[CauseRow], int]:
        """The wanted slice of the causes, held files first and then the oldest, and their count."""
        query = """
            SELECT outcome, min(arrived_at), cause, id, count(*), sum(invoices),
                count(DISTINCT carrier), count(refused_at), sum(is_out_of_reach) FROM open
        """
        filters, order = {"carrier = ?": carrier, "cause = ?": key}, "GROUP BY cause ORDER BY 1, 2"
        rows, found = self._rows(query, filters, order), []
        for _, _, own, identity, files, invoices, carriers, refused, lost in rows[wanted]:
            of_cause = filters | {"cause = ?": own}
            at_hand = of_cause | {"is_out_of_reach = ?": False}
            stand_in = self._last_open(at_hand, "arrived_at") if lost else None
            if first := self.entry(identity):
                counts = {"files": files, "invoices": invoices, "carriers": carriers}
                cause = Cause(first=first, stand_in=stand_in, **counts)
                found.append(
                    CauseRow(cause, self._last_open(of_cause, "refused_at") if refused else None)
                )
        return found, len(rows)

    def _last_open(self, filters: dict[str, Any], column: str) -> Entry | None:
        rows = self._rows("SELECT id FROM open", filters, f"ORDER BY {column} DESC LIMIT 1")
        return self.entry(rows[0][0]) if rows else None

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
        mark: str | None = None,
    ) -> list[FileRow]:
        """The latest first. `mark` is the key of one of the carrier's marks, or a key's start."""
        marked = "id IN (SELECT id FROM marks WHERE carrier = ? AND key >= ? AND key < ?)"
        filters = _search(text) | {
            "carrier = ?": carrier,
            "id IN (SELECT id FROM open WHERE cause = ?)": cause,
            marked: (carrier, mark, mark + _AFTER_ALL_KEYS) if mark else None,
        }
        return self._files(filters, f"DESC LIMIT {wanted.start}, {wanted.stop - wanted.start}")

    def later_files(self, delivery: Delivery, *, in_state: bool = False) -> list[FileRow]:
        """Some of the files that came under this one's name after it."""
        filters = {
            "place = ?": place_of(delivery) or b"",
            "arrived_at > ?": delivery.arrived_at.timestamp(),
            "id != ?": delivery.delivery_id,
            "(id IN (SELECT id FROM entries)) = ?": in_state or None,
        }
        both_ends = self._files(filters, "LIMIT 10") + self._files(filters, "DESC LIMIT 1")
        return later_files(list(dict.fromkeys(both_ends)))

    def later_entries(self, entry: Entry) -> list[Entry]:
        """The entries of an open file's `later_files`, if they are still in the state."""
        rows = self.later_files(entry.delivery, in_state=True) if entry.is_open else []
        return [found for row in rows if (found := self.entry(row.id))]

    def _files(self, filters: dict[str, Any], ending: str) -> list[FileRow]:
        rows = self._rows(_FILES, filters, f"ORDER BY arrived_at {ending}")
        return [FileRow(_time(at), *rest) for at, *rest in rows]

    def waiting_files(self, text: str, carrier: str | None, most: int) -> list[WaitingFileRow]:
        """The files that are announced and have no outcome yet, the latest first."""
        query = "SELECT sent_at, carrier, name, max(stage) FROM waiting_files"
        # For a moment, a file that moves on to the next stage has two rows.
        ending = f"GROUP BY origin, words ORDER BY sent_at DESC LIMIT {most}"
        rows = self._rows(query, _search(text) | {"carrier = ?": carrier}, ending)
        return [WaitingFileRow(_time(at), own, name, s != UNROUTED) for at, own, name, s in rows]

    def ids_starting(self, start: str) -> list[str]:
        """Up to two ids that begin with `start`. If `start` is a whole id, it comes first."""
        query = "SELECT id FROM files WHERE id >= ? ORDER BY id LIMIT 2"
        return [found for (found,) in self.index.run(query, start) if found.startswith(start)]

    def entry(self, identity: str) -> Entry | None:
        rows = self.index.run("SELECT value FROM entries WHERE id = ?", identity)
        return Entry.model_validate_json(rows[0][0]) if rows else None

    def outcomes(self, identity: str, most: int) -> list[Delivery]:
        """The delivery's latest outcomes, oldest first."""
        query = "SELECT value FROM outcomes WHERE id = ? ORDER BY at DESC LIMIT ?"
        rows = reversed(self.index.run(query, identity, most))
        return [Delivery.model_validate_json(value) for (value,) in rows]

    def known_entry(self, identity: str) -> Entry | None:
        """Like `entry`, but also finds duplicates, ignored files and forgotten deliveries."""
        if entry := self.entry(identity):
            return entry
        latest = self.index.run("SELECT value FROM latest WHERE id = ?", identity)
        known = [Delivery.model_validate_json(value) for (value,) in latest]
        known += self.outcomes(identity, MOST_OUTCOMES)
        last = max(reversed(known), key=lambda each: each.outcome != "duplicate", default=None)
        return Entry(delivery=last, since=last.decided_at) if last else None

    def reports(self, identity: str) -> dict[datetime, list[Change]]:
        """The changes that were reported each time that the file was judged, in order."""
        rows = self.index.run("SELECT at, value FROM changes WHERE id = ? ORDER BY at", identity)
        return {_time(at): list(map(Change.model_validate, json.loads(v))) for at, v in rows}

    def _rows(self, query: str, filters: dict[str, Any], ending: str = "") -> list[Any]:
        """A filter is an SQL condition with its parameters, and is left out if they are None."""
        given = {sql: value for sql, value in filters.items() if value is not None}
        values = (each for v in given.values() for each in (v if isinstance(v, tuple) else [v]))
        return self.index.run(f"{query} WHERE {' AND '.join(given) or 1} {ending}", *values)


def _search(text: str | None) -> dict[str, Any]:
    """The filter for a search. The index has decoded URIs, but `text` may be percent-encoded."""
    if not text:
        return {}
    readable = unquote(text).removeprefix("file://") or text
    forms = tuple({text.casefold(), readable.casefold()})
    return {f"({' OR '.join(['instr(words, ?)'] * len(forms))})": forms}


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
