"""Choosing deliveries by their ids, their carriers and other filters."""

import sqlite3
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path

from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.operator import Snapshot, scan_state, sole_id
from freightfeed.spool_disk import unnamed_database

Values = str | Iterable[str] | None
"""A filter's value or values. None matches every file, and an empty list matches none."""
Time = datetime | date | str | None
WhyNot = Callable[[Entry], str | None]
"""For a file that passes the filters, the reason to leave it out of a decision, or None."""

_TABLE = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE files (id TEXT PRIMARY KEY, arrived, part, is_open, why_not TEXT, delivery);
CREATE INDEX by_arrival ON files (why_not, arrived);
"""
_OUTSIDE = "not matched by the other filters"


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    ids: tuple[str, ...] | None = None
    """Whole ids, or the starts of ids."""
    since: datetime | None = None
    until: datetime | None = None
    carriers: tuple[str, ...] | None = None
    outcomes: tuple[str, ...] | None = None
    reasons: tuple[str, ...] | None = None
    only_open: bool = False

    def fits(self, entry: Entry) -> bool:
        """Whether the entry passes every filter but `ids`."""
        found = entry.delivery
        return (
            (self.since is None or found.arrived_at >= self.since)
            and (self.until is None or found.arrived_at < self.until)
            and (self.carriers is None or found.carrier in self.carriers)
            and (self.outcomes is None or found.outcome in self.outcomes)
            and (self.reasons is None or found.reason in self.reasons)
            and (not self.only_open or entry.is_open)
        )


def values_of(given: Values, allowed: type[StrEnum] | None = None) -> tuple[str, ...] | None:
    if given is None:
        return None
    values = (given,) if isinstance(given, str) else tuple(given)
    for value in values:
        if allowed and value not in list(allowed):
            raise ConfigError(f"{value!r} is not one of {', '.join(allowed)}")
    return values


def period(since: Time, until: Time) -> tuple[datetime | None, datetime | None]:
    """A time without a zone is in UTC, and a date means the start of that day."""
    start, end = _time("--since", since), _time("--until", until)
    if start and end and start >= end:
        raise ConfigError("--since must be earlier than --until")
    return start, end


def _time(option: str, given: Time) -> datetime | None:
    if given is None:
        return None
    try:
        time = datetime.fromisoformat(str(given))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ConfigError(
            f"{option}: {given!r} is not a time such as 2026-03-04 or 2026-03-04T06:00Z"
        ) from None


class Chosen:
    """Deliveries in the order of their arrival. They are kept on disk, as there may be many."""

    def __init__(self, folder: Path | None) -> None:
        self._database = unnamed_database(folder, _TABLE)
        weakref.finalize(self, self._database.close)
        self._count: int | None = None

    def __len__(self) -> int:
        if self._count is None:
            query = "SELECT count(*) FROM files WHERE why_not IS NULL"
            self._count = self._database.execute(query).fetchone()[0]
        return self._count

    def __iter__(self) -> Iterator[Delivery]:
        for delivery, _ in self.with_partitions():
            yield delivery

    def with_partitions(self) -> Iterator[tuple[Delivery, int]]:
        query = "SELECT delivery, part FROM files WHERE why_not IS NULL ORDER BY arrived, rowid"
        for stored, partition in self._database.execute(query):
            yield Delivery.model_validate_json(stored), partition

    def left_out(self) -> dict[str, int]:
        """How many files were left out, by reason."""
        query = "SELECT why_not FROM files WHERE why_not IS NOT NULL"
        return dict(Counter(why for (why,) in self._database.execute(query)))

    def count_open(self) -> int:
        """How many of the chosen files are held or quarantined, and have not been replaced."""
        query = "SELECT count(*) FROM files WHERE why_not IS NULL AND is_open"
        return int(self._database.execute(query).fetchone()[0])

    def put(self, entry: Entry, partition: int, why_not: str | None) -> None:
        delivery = entry.delivery
        facts = delivery.delivery_id, delivery.arrived_at.timestamp(), partition, entry.is_open
        stored = None if why_not else delivery.dump()
        self._write("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", *facts, why_not, stored)

    def drop(self, delivery_id: str) -> None:
        self._write("DELETE FROM files WHERE id = ?", delivery_id)

    def _write(self, statement: str, *values: object) -> None:
        self._count = None
        try:
            self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise Outage("spool", str(error)) from None


def choose(admin: Admin, selection: Selection, why_not: WhyNot) -> tuple[Chosen, Snapshot]:
    """Raises ConfigError for an id that does not identify exactly one delivery."""
    chosen, ids = Chosen(admin.settings.spool_dir), selection.ids
    matching: set[str] = set()

    def take(identity: str, entry: Entry | None, partition: int) -> None:
        if entry and selection.fits(entry):
            chosen.put(entry, partition, why_not(entry))
        elif entry and ids:
            chosen.put(entry, partition, _OUTSIDE)
        else:
            chosen.drop(identity)
        if ids and entry:
            matching.add(identity)
        else:
            matching.discard(identity)

    snapshot = scan_state(admin, take, ("",) if ids is None else ids)
    for identity in matching - {sole_id(matching, start) for start in ids or ()}:
        chosen.drop(identity)  # A whole id can also be the start of another.
    return chosen, snapshot
