"""A sorted table on the spool disk, for a command that collects more than memory should hold."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from freightfeed.errors import Outage

_TABLE = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE scratch (key TEXT PRIMARY KEY, value BLOB);
"""
_LAST_CHARACTER = "\U0010ffff"


class Scratch:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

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
        """Those whose keys start so, in their order."""
        query = "SELECT key, value FROM scratch WHERE key >= ? AND key < ? ORDER BY key"
        return self._database.execute(query, (start, start + _LAST_CHARACTER))


@contextmanager
def scratch_table(folder: Path | None) -> Iterator[Scratch]:
    try:
        # The name goes at once, so the file cannot outlive the process.
        with tempfile.NamedTemporaryFile(dir=folder) as file:
            database = sqlite3.connect(file.name)
            database.executescript(_TABLE)
    except (OSError, sqlite3.Error) as error:
        raise Outage("spool", getattr(error, "strerror", None) or str(error)) from None
    try:
        yield Scratch(database)
    except sqlite3.OperationalError as error:
        raise Outage("spool", str(error)) from None
    finally:
        database.close()
