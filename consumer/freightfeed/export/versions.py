"""The latest version of each record, kept on the disk and given back in the order of arrival."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from freightfeed.delivery.local import Invoice
from freightfeed.errors import Outage
from freightfeed.record.flags import FlagCode, is_withdrawn
from freightfeed.spool_disk import unnamed_database

# Times are ISO text in UTC, which sorts as they do. Bodies have a table of their own, so that
# counting and sorting do not read them.
_TABLES = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE records (
    record_id TEXT PRIMARY KEY, first_read_at, read_at, arrived_at, carrier, sequence, delivery_id,
    record_index, page_index, page_count, is_withdrawn, is_repeat, is_flagged, body_id,
    arrival AS (coalesce(arrived_at, first_read_at))
) WITHOUT ROWID;
CREATE INDEX in_order
    ON records (carrier, sequence, arrival, delivery_id, record_index, read_at, page_index);
"""
_ADD = "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_IN_WINDOW = "(:since IS NULL OR arrival >= :since) AND (:until IS NULL OR arrival < :until)"
_INVOICE = "carrier, sequence, arrival, delivery_id, record_index, read_at"
_CHOSEN = f"records INDEXED BY in_order WHERE NOT is_withdrawn AND {_IN_WINDOW}"
_BODIES = f"""
SELECT (SELECT body FROM bodies WHERE id = body_id), page_count
FROM {_CHOSEN} ORDER BY {_INVOICE}, page_index
"""
_LACKING_PAGES = f"""
SELECT min(record_id), arrival FROM {_CHOSEN} AND page_count > 1
GROUP BY {_INVOICE} HAVING count(*) != max(page_count) ORDER BY arrival DESC LIMIT 1
"""
_COUNTS = f"""
SELECT count(*), total(is_flagged AND NOT is_repeat), total(is_repeat) FROM (
    SELECT max(is_flagged) AS is_flagged, max(is_repeat) AS is_repeat
    FROM {_CHOSEN} GROUP BY {_INVOICE}
)
"""


class Window(NamedTuple):
    """The times to select, from `since` up to but not including `until`."""

    since: datetime | None = None
    until: datetime | None = None


class Counts(NamedTuple):
    invoices: int
    flagged: int
    repeats: int


class Versions:
    """Takes every record, and gives back only those whose files arrived within the window.

    A record of an earlier release has no `arrived_at`, and counts as having arrived when its first
    version was read. So a replay never moves a record into another window.
    """

    def __init__(self, database: sqlite3.Connection, window: Window) -> None:
        self._database = database
        self._window = {"since": _text(window.since), "until": _text(window.until)}

    def add(self, record: Invoice, body: bytes | None = None) -> None:
        """`body` is the record in this release's schema, if `bodies` is to give it back."""
        run, source = self._database.execute, record["source"]
        identity, read_at = record["record_id"], _text(record["ingested_at"])
        query = "SELECT min(first_read_at, ?1), read_at > ?1 FROM records WHERE record_id = ?2"
        first_read_at, has_later = run(query, (read_at, identity)).fetchone() or (read_at, False)
        if has_later:
            query = "UPDATE records SET first_read_at = ? WHERE record_id = ?"
            run(query, (first_read_at, identity))
            return
        body_id = body and run("INSERT INTO bodies VALUES (NULL, ?)", (body,)).lastrowid
        times = first_read_at, read_at, _text(record["arrived_at"])
        file = record["carrier"], source["sequence"], source["delivery_id"]
        place = source["record_index"], record["page_index"], record["page_count"]
        is_flagged = any(flag["code"] != FlagCode.CONTINUED for flag in record["flags"])
        marks = is_withdrawn(record), bool(record["repeat_of"]), is_flagged
        run(_ADD, (identity, *times, *file, *place, *marks, body_id))

    def bodies(self) -> Iterator[tuple[bytes, int]]:
        """The records that are not withdrawn, with their `page_count`. Pages come together."""
        return self._database.execute(_BODIES, self._window)

    def last_lacking_pages(self) -> tuple[str, str] | None:
        """A record id and the arrival time of the latest invoice that lacks pages, if any."""
        return next(self._database.execute(_LACKING_PAGES, self._window), None)

    def counts(self) -> Counts:
        """An invoice in pages counts once, and a repeat does not count as flagged."""
        return Counts(*map(int, self._database.execute(_COUNTS, self._window).fetchone()))

    def arrival_of(self, record_id: str) -> dict[str, object]:
        query = "SELECT sequence, arrived_at FROM records WHERE record_id = ?"
        [(sequence, time)] = self._database.execute(query, (record_id,))
        return {"sequence": sequence, "arrived_at": time and datetime.fromisoformat(time)}


@contextmanager
def versions_on_disk(folder: Path | None, window: Window) -> Iterator[Versions]:
    with closing(unnamed_database(folder, _TABLES)) as database:
        try:
            yield Versions(database, window)
        except sqlite3.OperationalError as error:
            raise Outage("spool", str(error)) from None


def _text(time: datetime | None) -> str | None:
    return time.astimezone(UTC).isoformat(timespec="microseconds") if time else None
