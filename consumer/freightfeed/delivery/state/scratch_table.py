"""Tables on the spool disk, for whatever may be too large to hold in memory."""

import marshal
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from freightfeed.errors import Outage
from freightfeed.spool_disk import unnamed_database

_TABLE = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE scratch (key TEXT PRIMARY KEY, value BLOB);
"""
_LAST_CHARACTER = "\U0010ffff"
_MOST_KEYS_IN_MEMORY = 20_000


class LedgerLost(Outage):
    """The disk failed under a lane's copy of the state, which must be restored from the start."""


@contextmanager
def as_outage(kind: type[Outage] = Outage) -> Iterator[None]:
    """Turn SQLite's errors into an outage, since a full or failing disk is not the file's fault."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise kind("spool", str(error)) from None


class Scratch:
    """A table that is sorted by its keys."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self._database = database
        self.folder = folder

    def put(self, key: str, value: bytes | None) -> None:
        """None deletes, as on a compacted topic."""
        if value is None:
            self._database.execute("DELETE FROM scratch WHERE key = ?", (key,))
        else:
            self._database.execute("REPLACE INTO scratch VALUES (?, ?)", (key, value))

    def get(self, key: str) -> bytes | None:
        row = self._database.execute("SELECT value FROM scratch WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def items(self, start: str = "") -> Iterator[tuple[str, bytes]]:
        """The items whose keys begin with `start`, in the order of their keys."""
        query = "SELECT key, value FROM scratch WHERE key >= ? AND key < ? ORDER BY key"
        return self._database.execute(query, (start, start + _LAST_CHARACTER))


@contextmanager
def scratch_table(folder: Path | None) -> Iterator[Scratch]:
    with closing(unnamed_database(folder, _TABLE)) as database, as_outage():
        yield Scratch(database, folder)


class LargeDict:
    """A dictionary of plain values that moves to the disk as it grows. Raises Outage."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._recent: dict[str | bytes, Any] = {}
        self._database: sqlite3.Connection | None = None

    def get(self, key: str | bytes) -> Any:
        if self._database is None or key in self._recent:
            return self._recent.get(key)
        with as_outage():
            found = self._database.execute("SELECT value FROM scratch WHERE key = ?", (key,))
            return marshal.loads(row[0]) if (row := found.fetchone()) else None

    def put(self, key: str | bytes, value: Any) -> None:
        self._recent[key] = value
        self._move_to_disk_if_large()

    def set_defaults(self, keys: Sequence[bytes], values: Sequence[Any]) -> list[Any]:
        """Give each key its value unless it has one, and return the values that they then have."""
        if self._database:
            for key in keys:
                if (stored := self.get(key)) is not None:
                    self._recent[key] = stored
        result = list(map(self._recent.setdefault, keys, values))
        self._move_to_disk_if_large()
        return result

    def _move_to_disk_if_large(self) -> None:
        if len(self._recent) < _MOST_KEYS_IN_MEMORY:
            return
        self._database = self._database or unnamed_database(self._folder, _TABLE)
        rows = ((key, marshal.dumps(self._recent[key])) for key in sorted(self._recent))
        with as_outage():
            self._database.executemany("REPLACE INTO scratch VALUES (?, ?)", rows)
        self._recent = {}

    def close(self) -> None:
        if self._database:
            self._database.close()
