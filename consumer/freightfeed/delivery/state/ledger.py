"""One replica's copy of the state topic. It lives on the spool disk, so memory stays flat."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from freightfeed.delivery.state import entries
from freightfeed.delivery.state.bloom_filter import BloomFilter
from freightfeed.delivery.state.entries import (
    Attempts,
    Delivery,
    Entry,
    Outcome,
    Position,
    Result,
    Totals,
    Waiting,
)
from freightfeed.delivery.state.old_baselines import open_baseline
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.delivery.state.receipts import RECEIPTS
from freightfeed.delivery.state.scratch_table import LedgerLost, as_outage
from freightfeed.delivery.state.stored import StoredValue
from freightfeed.shape.baseline import Baseline, Evidence
from freightfeed.spool_disk import unnamed_database

Writes = dict[str, BaseModel | None]
"""New values by key; None deletes."""
OpenCounts = list[tuple[str, str, str, int, float, float]]
"""Carrier, outcome and reason ("" for none), the count, and the first and last time of opening."""

_RESULTS_KEPT = timedelta(days=7)
_ON_DISK: dict[str, type[BaseModel]] = {
    entries.ENTRY: Entry,
    entries.RESULT: Result,
    entries.WAITING: Waiting,
}
# At most one value per carrier, and read for every file.
_IN_MEMORY: dict[str, type[BaseModel]] = {
    entries.BASELINE: Baseline,
    entries.FIRST_BASELINE: Baseline,
    entries.EVIDENCE: Evidence,
    entries.LATEST: Delivery,
    entries.TOTALS: Totals,
    entries.POSITION: Position,
    entries.ATTEMPTS: Attempts,
}
_ON_DISK_KEYS, _IN_MEMORY_KEYS = tuple(_ON_DISK), tuple(_IN_MEMORY)
_FILTER_BYTES, _MOST_UNWRITTEN = 512 * 1024, 50
_TABLE = """
PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -512;
PRAGMA recursive_triggers = ON;  -- So that a REPLACE counts as a deletion too.
CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB, since REAL, is_open, carrier, outcome,
                    reason, uri, sha256, was_whole, sequence);
CREATE INDEX closed ON state (outcome IS NULL, since) WHERE NOT is_open;
CREATE INDEX by_uri ON state (uri, carrier, was_whole) WHERE uri IS NOT NULL;
CREATE INDEX by_content ON state (sha256, carrier, was_whole) WHERE sha256 IS NOT NULL;
CREATE INDEX by_age ON state (carrier, outcome, reason, since) WHERE is_open;

-- Triggers keep these counts, since counting a pile of open files would slow down each new file.
CREATE TABLE counts (carrier, outcome, reason, count, PRIMARY KEY (carrier, outcome, reason));
CREATE TRIGGER opening AFTER INSERT ON state WHEN new.is_open BEGIN
    INSERT INTO counts VALUES (new.carrier, new.outcome, new.reason, 1)
    ON CONFLICT (carrier, outcome, reason) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER closing AFTER DELETE ON state WHEN old.is_open BEGIN
    UPDATE counts SET count = count - 1
    WHERE (carrier, outcome, reason) = (old.carrier, old.outcome, old.reason);
END;
"""
_ITS_FILES = "state WHERE is_open AND (carrier, outcome, reason) = (t.carrier, t.outcome, t.reason)"
_OPEN_COUNTS = f"""
SELECT *, (SELECT min(since) FROM {_ITS_FILES}), (SELECT max(since) FROM {_ITS_FILES})
FROM counts t WHERE count
"""
_IS_UNNUMBERED = "outcome IS NOT NULL AND carrier != '' AND sequence IS NULL"
_UNNUMBERED = f"""
SELECT key, coalesce(last_before, 0) FROM (
    SELECT key, outcome, carrier, sequence,
           max(sequence) OVER (PARTITION BY carrier ORDER BY since) AS last_before FROM state
) WHERE {_IS_UNNUMBERED}
"""
Model = TypeVar("Model", bound=BaseModel)


class Ledger:
    """A lane's state. Writes are staged: later reads see them, and `roll_back` forgets them.

    One thread writes. Others may look entries up.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._database = unnamed_database(folder, _TABLE)
        self.receipts = ReceiptIndex(folder)
        self._values: dict[str, Any] = {}
        self._staged: Writes = {}
        self._dumped: dict[str, bytes | None] = {}
        """The JSON of the staged values that are on disk."""
        self._staged_on_disk: list[str] = []
        """The keys of the staged entries that are too many to hold in memory."""
        self._last_sequences: dict[str | None, int] = {}
        self._staged_sequences: dict[str | None, int] = {}
        """By carrier, the highest sequence among the committed values, and among the staged."""
        self._unwritten: list[tuple[Any, ...]] = []
        """Buffered rows. They are written before the next query, since one statement is faster."""
        self._lock = threading.Lock()
        self._ever_stored = BloomFilter(_FILTER_BYTES)

    def close(self) -> None:
        with self._lock:
            self._database.close()
        self.receipts.close()

    def restore(self, key: str, value: bytes | None) -> None:
        """Take in a message of the state topic; `commit` afterwards."""
        name, slash, _ = key.partition("/")
        if name + slash == RECEIPTS:
            self.receipts.restore(key, value)
        elif model := _ON_DISK.get(name + slash):
            stored = model.model_validate_json(value) if value else None
            self._put(key, stored, value)
            _note_sequence(stored, self._last_sequences)
        elif model := _IN_MEMORY.get(name + slash):
            parse = open_baseline if model is Baseline else model.model_validate_json
            self._values[key] = parse(value) if value else None
            _note_sequence(self._values[key], self._last_sequences)

    def stage(self, writes: Writes) -> None:
        self._staged |= writes
        for key, value in writes.items():
            if key.startswith(_ON_DISK_KEYS):
                self._dumped[key] = _dump(value)
                self._put(key, value, self._dumped[key])
                _note_sequence(value, self._staged_sequences)

    def stage_on_disk(self, entry: Entry) -> None:
        """Like `stage`, for a migration that may rewrite every entry. It cannot be rolled back.

        SQLite keeps in memory whatever it may have to undo, which would be the whole table.
        """
        key = entries.ENTRY + entry.delivery.delivery_id
        self._put(key, entry, entry.dump())
        self._staged_on_disk.append(key)
        _note_sequence(entry, self._staged_sequences)
        if self._database.in_transaction:
            self._run("COMMIT")

    @property
    def can_roll_back(self) -> bool:
        return not self._staged_on_disk

    @property
    def has_staged(self) -> bool:
        return bool(self._staged or self._staged_on_disk) or self.receipts.has_staged

    def staged(self) -> Iterator[tuple[str, bytes | None]]:
        """The messages that carry the staged writes."""
        yield from self.receipts.staged()
        for key in self._staged_on_disk:
            yield from self._run("SELECT key, value FROM state WHERE key = ?", key)
        for key, value in self._staged.items():
            yield key, self._dumped.get(key) or _dump(value)

    def commit(self) -> None:
        self._run("")  # Writes the unwritten rows.
        self._run("COMMIT" if self._database.in_transaction else "")
        self.receipts.commit()
        self._values |= {k: v for k, v in self._staged.items() if k.startswith(_IN_MEMORY_KEYS)}
        self._last_sequences |= {name: self.last_sequence(name) for name in self._staged_sequences}
        self._forget_staged()

    def roll_back(self) -> None:
        with self._lock, suppress(sqlite3.Error):
            self._unwritten = []
            self._database.rollback()
        self.receipts.roll_back()
        self._forget_staged()

    def _forget_staged(self) -> None:
        self._staged, self._dumped, self._staged_on_disk, self._staged_sequences = {}, {}, [], {}

    def get(self, key: str, model: type[Model]) -> Model | None:
        if not key.startswith(_ON_DISK_KEYS):
            value: Model | None = self._staged.get(key, self._values.get(key))  # type: ignore[assignment]
            return value
        if not self._ever_stored.may_have(("key", key)):
            return None
        rows = self._run("SELECT value FROM state WHERE key = ?", key)
        return model.model_validate_json(rows[0][0]) if rows else None

    def entry(self, delivery_id: str) -> Entry | None:
        return self.get(entries.ENTRY + delivery_id, Entry)

    def last_sequence(self, carrier: str | None) -> int:
        """The carrier's highest sequence. It is never lost, since `latest/` does not expire."""
        return max(self._last_sequences.get(carrier, 0), self._staged_sequences.get(carrier, 0))

    def has_unnumbered(self) -> bool:
        return bool(self._run(f"SELECT 1 FROM state WHERE {_IS_UNNUMBERED} LIMIT 1"))

    def unnumbered(self) -> Iterator[tuple[Entry, int]]:
        """Each entry without a sequence, and the highest one among its carrier's older entries."""
        for key, last_before in self._run(_UNNUMBERED):
            yield self._entries("key = ?", key)[0], last_before

    def has_baseline(self, name: str) -> bool:
        return self.get(entries.BASELINE + name, Baseline) is not None

    def names_under(self, key_start: str) -> set[str]:
        """What follows `key_start` in each key that has it, among the values held in memory."""
        keys = (key for key in (*self._values, *self._staged) if key.startswith(key_start))
        return {key.removeprefix(key_start) for key in keys}

    def baseline_names(self, carrier: str) -> set[str]:
        names = self.names_under(entries.BASELINE)
        return {name for name in names if name.partition("/")[0] == carrier}

    def baseline(self, name: str) -> Baseline:
        baseline = self.get(entries.BASELINE + name, Baseline) or Baseline()
        evidence = self.get(entries.EVIDENCE + name, Evidence)
        if evidence is None or evidence is baseline.evidence:
            return baseline
        return baseline.model_copy(update={"evidence": evidence})

    def latest(self) -> list[Delivery]:
        """Each carrier's latest committed delivery."""
        return [v for key, v in self._values.items() if v and key.startswith(entries.LATEST)]

    def totals(self) -> dict[str, Totals]:
        """The committed totals, by the `carrier` label of the metrics."""
        found = ((key.partition("/"), value) for key, value in self._values.items())
        return {name: v for (kind, _, name), v in found if v and f"{kind}/" == entries.TOTALS}

    def open_entries(self, carrier: str, outcome: Outcome) -> list[Entry]:
        return self._entries("is_open AND carrier = ? AND outcome = ?", carrier, outcome)

    def published_entries(self) -> Iterator[Entry]:
        query = "SELECT key, value FROM state WHERE key > ? AND outcome = ? ORDER BY key LIMIT 500"
        last = ""
        while rows := self._run(query, last, Outcome.PUBLISHED):
            yield from (Entry.model_validate_json(value) for _, value in rows)
            last = rows[-1][0]

    def whole_with(self, carrier: str, sha256: str) -> list[Entry]:
        """The deliveries with these bytes that were ever published or held."""
        if not self._ever_stored.may_have(("whole", sha256)):
            return []
        return self._entries("sha256 = ? AND carrier = ? AND was_whole = 1", sha256, carrier)

    def whole_named(self, carrier: str, uri: str, most: int) -> list[Entry]:
        """The deliveries with this URI that were ever published or held, the latest first."""
        return self._entries(
            "uri = ? AND carrier = ? AND was_whole = 1 ORDER BY rowid DESC LIMIT ?",
            uri,
            carrier,
            most,
        )

    def quarantined_with(self, carrier: str, sha256: str) -> list[Entry]:
        """The open quarantines of files that had these bytes, or were announced with them."""
        return self._quarantined("sha256", sha256, carrier)

    def quarantined_named(self, carrier: str, uri: str) -> list[Entry]:
        return self._quarantined("uri", uri, carrier)

    def _quarantined(self, column: str, value: str, carrier: str) -> list[Entry]:
        """Only the latest 50, so that a pile of quarantines does not slow down each new file."""
        if not self._ever_stored.may_have(("quarantined", value)):
            return []
        # The plus keeps SQLite from choosing the index of all open files.
        condition = f"{column} = ? AND carrier = ? AND was_whole = 0 AND +is_open"
        return self._entries(f"{condition} ORDER BY rowid DESC LIMIT 50", value, carrier)

    def _entries(self, condition: str, *parameters: Any) -> list[Entry]:
        rows = self._run(f"SELECT value FROM state WHERE {condition}", *parameters)
        return [Entry.model_validate_json(value) for (value,) in rows]

    def open_counts(self) -> OpenCounts:
        return self._run(_OPEN_COUNTS)

    def waiting(self) -> list[tuple[int, str]]:
        """The offset and the carrier of each item that is set aside, in order."""
        rows = self._run(f"SELECT key, carrier FROM state WHERE key GLOB '{entries.WAITING}*'")
        return sorted((int(key.removeprefix(entries.WAITING)), carrier) for key, carrier in rows)

    def expired(self, now: datetime, remember: timedelta, most: int) -> Writes:
        """Deletions of closed deliveries and of results that are past their time."""
        query = "SELECT key FROM state WHERE NOT is_open AND (outcome IS NULL) = ? AND since < ?"
        return {
            key: None
            for is_result, age in ((False, remember), (True, _RESULTS_KEPT))
            for (key,) in self._run(f"{query} LIMIT ?", is_result, (now - age).timestamp(), most)
        }

    def _put(self, key: str, model: BaseModel | None, value: bytes | None) -> None:
        row: tuple[Any, ...]
        if isinstance(model, Entry):
            delivery = model.delivery
            row = (model.since.timestamp(), model.is_open, delivery.carrier or "")
            row += (delivery.outcome, delivery.reason or "", delivery.uri)
            row += (delivery.claimed_sha256, delivery.was_whole, delivery.sequence)
            if delivery.was_whole:
                self._ever_stored.add(("whole", delivery.claimed_sha256))
            elif model.is_open:
                self._ever_stored.add(("quarantined", delivery.uri))
                self._ever_stored.add(("quarantined", delivery.claimed_sha256))
        elif isinstance(model, Result):
            row = (model.at.timestamp(), False, None, None, None, None, None, None, None)
        elif isinstance(model, Waiting):  # Neither open nor closed, so it never expires.
            row = (None, None, model.carrier, None, None, None, None, None, None)
        else:
            self._run("DELETE FROM state WHERE key = ?", key)
            return
        self._ever_stored.add(("key", key))
        with self._lock:
            self._unwritten.append((key, value, *row))
        if len(self._unwritten) >= _MOST_UNWRITTEN:
            self._run("")

    def _run(self, statement: str, *parameters: Any) -> list[Any]:
        with as_outage(LedgerLost), self._lock:
            if rows := self._unwritten:
                places = ", ".join(["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"] * len(rows))
                self._database.execute(f"REPLACE INTO state VALUES {places}", [*chain(*rows)])
                self._unwritten = []
            return self._database.execute(statement, parameters).fetchall()


def _note_sequence(value: BaseModel | None, highest: dict[str | None, int]) -> None:
    delivery = value.delivery if isinstance(value, Entry) else value
    if isinstance(delivery, Delivery) and delivery.sequence:
        highest[delivery.carrier] = max(highest.get(delivery.carrier, 0), delivery.sequence)


def _dump(value: BaseModel | None) -> bytes | None:
    if isinstance(value, StoredValue):
        return value.dump()
    return None if value is None else value.model_dump_json().encode()
