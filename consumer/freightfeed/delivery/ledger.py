"""One replica's copy of the state topic. It lives on the spool disk, so memory stays flat."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from freightfeed.delivery import entries
from freightfeed.delivery.entries import Attempts, Delivery, Entry, Position, Result
from freightfeed.delivery.work import Stored
from freightfeed.errors import Outage
from freightfeed.shape.baseline import Baseline, Evidence

Writes = dict[str, BaseModel | None]
"""New values by key; None deletes."""
Totals = list[tuple[str | None, str, str | None, int, float, float]]
"""Carrier, outcome and reason, with the count and the first and last time of opening."""

_RESULTS_KEPT = timedelta(days=7)
_ON_DISK: dict[str, type[BaseModel]] = {entries.ENTRY: Entry, entries.RESULT: Result}
# At most one value per carrier, and read for every file.
_IN_MEMORY: dict[str, type[BaseModel]] = {
    entries.BASELINE: Baseline,
    entries.FIRST_BASELINE: Baseline,
    entries.EVIDENCE: Evidence,
    entries.LATEST: Delivery,
    entries.POSITION: Position,
    entries.ATTEMPTS: Attempts,
}
_TABLE = """
PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -512;
CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB, since REAL, is_open, carrier, outcome,
                    reason, uri);
CREATE INDEX closed ON state (outcome IS NULL, since) WHERE NOT is_open;
CREATE INDEX opened ON state (carrier, uri) WHERE is_open;
"""
Model = TypeVar("Model", bound=BaseModel)


class Ledger:
    """Writes are staged: later reads see them, and `roll_back` forgets them."""

    def __init__(self, folder: Path | None) -> None:
        try:
            # The name goes at once, so the file cannot outlive the process.
            with tempfile.NamedTemporaryFile(dir=folder) as file:
                self._database = sqlite3.connect(file.name)
                self._database.executescript(_TABLE)
        except (OSError, sqlite3.Error) as error:
            raise _disk_failed(error) from None
        self._values: dict[str, Any] = {}
        self._staged: Writes = {}
        self._totals: Totals | None = None

    def close(self) -> None:
        self._database.close()

    def restore(self, key: str, value: bytes | None) -> None:
        """Take in a message of the state topic; `commit` afterwards."""
        name, slash, _ = key.partition("/")
        if model := _ON_DISK.get(name + slash):
            self._put(key, model.model_validate_json(value) if value else None, value)
        elif model := _IN_MEMORY.get(name + slash):
            self._values[key] = model.model_validate_json(value) if value else None

    def stage(self, writes: Writes) -> None:
        self._staged |= writes
        for key, value in writes.items():
            if key.startswith(tuple(_ON_DISK)):
                self._put(key, value, _dump(value))

    def staged(self) -> Iterator[tuple[str, bytes | None]]:
        """The messages that carry the staged writes."""
        return ((key, _dump(value)) for key, value in self._staged.items())

    def commit(self) -> None:
        self._run("COMMIT" if self._database.in_transaction else "")
        self._values |= {k: v for k, v in self._staged.items() if k.startswith(tuple(_IN_MEMORY))}
        self._staged = {}

    def roll_back(self) -> None:
        with suppress(sqlite3.Error):
            self._database.rollback()
        self._staged, self._totals = {}, None

    def get(self, key: str, model: type[Model]) -> Model | None:
        if not key.startswith(tuple(_ON_DISK)):
            value: Model | None = self._staged.get(key) or self._values.get(key)  # type: ignore[assignment]
            return value
        row = self._run("SELECT value FROM state WHERE key = ?", key).fetchone()
        return model.model_validate_json(row[0]) if row else None

    def entry(self, delivery_id: str) -> Entry | None:
        return self.get(entries.ENTRY + delivery_id, Entry)

    def baseline(self, carrier: str) -> Baseline:
        stored = (self.get(key + carrier, Baseline) for key in entries.BASELINE_KEYS)
        baseline = next(filter(None, stored), None) or Baseline()
        evidence = self.get(entries.EVIDENCE + carrier, Evidence)
        return baseline.model_copy(update={"evidence": evidence}) if evidence else baseline

    def latest(self) -> list[Delivery]:
        """Each carrier's latest committed delivery."""
        return [v for key, v in self._values.items() if v and key.startswith(entries.LATEST)]

    def open_entries(self, carrier: str, uri: str | None = None) -> Iterator[Entry]:
        query = "SELECT value FROM state WHERE is_open AND carrier = ?"
        rows = self._run(f"{query} AND uri = ?", carrier, uri) if uri else self._run(query, carrier)
        return (Entry.model_validate_json(value) for (value,) in rows)

    def open_totals(self) -> Totals:
        """Counted anew only after a change, so that a pile of open files slows no sound one."""
        if self._totals is None:
            self._totals = self._run(
                "SELECT carrier, outcome, reason, count(*), min(since), max(since) "
                "FROM state INDEXED BY opened WHERE is_open GROUP BY 1, 2, 3"
            ).fetchall()
        return self._totals

    def expired(self, now: datetime, remember: timedelta, most: int) -> Writes:
        """Deletions of closed deliveries and of results that are past their time."""
        query = "SELECT key FROM state WHERE NOT is_open AND (outcome IS NULL) = ? AND since < ?"
        return {
            key: None
            for is_result, age in ((False, remember), (True, _RESULTS_KEPT))
            for (key,) in self._run(f"{query} LIMIT ?", is_result, (now - age).timestamp(), most)
        }

    def _put(self, key: str, model: BaseModel | None, value: bytes | None) -> None:
        if (isinstance(model, Entry) and model.is_open) or (self._totals and self._is_open(key)):
            self._totals = None
        row: tuple[Any, ...]
        if isinstance(model, Entry):
            delivery = model.delivery
            row = (model.since.timestamp(), model.is_open, delivery.carrier, delivery.outcome)
            row += (delivery.reason, delivery.uri)
        elif isinstance(model, Result):
            row = (model.at.timestamp(), False, None, None, None, None)
        else:
            self._run("DELETE FROM state WHERE key = ?", key)
            return
        self._run("REPLACE INTO state VALUES (?, ?, ?, ?, ?, ?, ?, ?)", key, value, *row)

    def _is_open(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM state WHERE key = ? AND is_open", key).fetchone())

    def _run(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, parameters)
        except sqlite3.OperationalError as error:
            raise LedgerLost("spool", str(error)) from None


class LedgerLost(Outage):
    """The disk failed under the ledger, which must be restored from the start."""


def _disk_failed(error: OSError | sqlite3.Error) -> Outage:
    return Outage("spool", getattr(error, "strerror", None) or str(error))


def _dump(value: BaseModel | None) -> bytes | None:
    if isinstance(value, Stored):
        return value.dump()
    return None if value is None else value.model_dump_json().encode()
