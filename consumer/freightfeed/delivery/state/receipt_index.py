"""A lane's copy of the receipts, on the spool disk and indexed by fingerprint.

Like the ledger that owns it, it stages changes until Kafka has committed them. A few staged pages
simply wait in memory. They go into SQLite early only if there are many, or if a query may concern
them. The table `undo` then keeps the values that they replace. SQLite's own transactions are not
used, because their journal would hold much of the index in memory.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from freightfeed.delivery.state.bloom_filter import BloomFilter
from freightfeed.delivery.state.receipts import (
    NUMBER_BYTES,
    RECEIPT_BYTES,
    RECEIPTS,
    RECORDS_PER_PAGE,
    Page,
)
from freightfeed.delivery.state.scratch_table import LedgerLost, as_outage
from freightfeed.limits import MIB
from freightfeed.record.fingerprint import FINGERPRINT_BYTES, PlainValues, plain_fingerprint
from freightfeed.spool_disk import unnamed_database

_NEW, _OLD = (
    f"substr({row}.receipts, n * {RECEIPT_BYTES} + 1, {FINGERPRINT_BYTES})"
    for row in ("new", "old")
)
_NEW_NUMBER = f"substr(new.receipts, n * {RECEIPT_BYTES} + {FINGERPRINT_BYTES} + 1, {NUMBER_BYTES})"
_TABLES = f"""
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
PRAGMA cache_size = -4096;
CREATE TABLE pages (id INTEGER PRIMARY KEY, key TEXT UNIQUE, published_at, receipts, value);
CREATE INDEX by_age ON pages (published_at);
CREATE TABLE receipts (fingerprint, page, number, PRIMARY KEY (fingerprint, page)) WITHOUT ROWID;

-- With these numbers, SQLite cuts a packed list into its items, which is far quicker than Python.
CREATE TABLE items (n INTEGER PRIMARY KEY);
WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT {2 * RECORDS_PER_PAGE})
INSERT INTO items SELECT n FROM up;

CREATE TRIGGER indexing AFTER INSERT ON pages BEGIN
    INSERT OR IGNORE INTO receipts SELECT {_NEW}, new.id, {_NEW_NUMBER}
    FROM items WHERE n < length(new.receipts) / {RECEIPT_BYTES};
END;
CREATE TRIGGER unindexing AFTER DELETE ON pages BEGIN
    DELETE FROM receipts WHERE page = old.id AND fingerprint IN (
        SELECT {_OLD} FROM items WHERE n < length(old.receipts) / {RECEIPT_BYTES}
    );
END;

-- A row that is inserted into this view replaces a page, or deletes it if its value is null.
CREATE VIEW restoring AS SELECT key, published_at, receipts, value FROM pages;
CREATE TRIGGER restore INSTEAD OF INSERT ON restoring BEGIN
    DELETE FROM pages WHERE key = new.key;
    INSERT INTO pages SELECT NULL, new.key, new.published_at, new.receipts, new.value
    WHERE new.value IS NOT NULL;
END;

-- This one does the same, and first notes how to undo it.
CREATE TABLE undo (key TEXT PRIMARY KEY, value);
CREATE VIEW staging AS SELECT * FROM restoring;
CREATE TRIGGER stage INSTEAD OF INSERT ON staging BEGIN
    INSERT OR IGNORE INTO undo VALUES (new.key, (SELECT value FROM pages WHERE key = new.key));
    INSERT INTO restoring VALUES (new.key, new.published_at, new.receipts, new.value);
END;
"""
_FIND = f"""
SELECT fingerprint, key, number FROM items CROSS JOIN receipts CROSS JOIN pages
WHERE n < length(?1) / {FINGERPRINT_BYTES} AND pages.id = page
  AND fingerprint = substr(?1, n * {FINGERPRINT_BYTES} + 1, {FINGERPRINT_BYTES})
"""
_FILTER_BYTES, _MOST_WAITING, _MOST_WAITING_BYTES = 4 * MIB, 200, MIB
_OF_DELIVERY = f"key > '{RECEIPTS}' || ?1 || '/' AND key < '{RECEIPTS}' || ?1 || '0'"


class ReceiptIndex:
    """Not thread-safe. Its methods raise LedgerLost if the disk fails."""

    def __init__(self, folder: Path | None) -> None:
        self._carriers_with_plain: set[str] = set()
        self._ever_stored = BloomFilter(_FILTER_BYTES)
        """Has every fingerprint, and the id of every delivery that has had a page."""
        self._waiting: list[tuple[Any, ...]] = []
        """Rows for the table `pages` that are not written yet."""
        self._waiting_bytes = 0
        self._is_waiting_staged = self._has_undo = False
        self._folder = folder
        self._opened: sqlite3.Connection | None = None

    @property
    def _database(self) -> sqlite3.Connection:
        """Opened on first use, since creating it takes longer than reading a small file."""
        self._opened = self._opened or unnamed_database(self._folder, _TABLES)
        return self._opened

    @property
    def has_staged(self) -> bool:
        return self._has_undo or self._is_waiting_staged

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def first_records_of(
        self,
        carrier: str,
        fingerprints: Sequence[bytes | None],
        plain_values: Iterable[PlainValues | None],
        apart_from: str = "",
    ) -> dict[bytes, str]:
        """Like `first_records`, but it also finds the records of 0.1.0, by their plain values."""
        found = self.first_records(list(filter(None, fingerprints)), apart_from)
        if carrier not in self._carriers_with_plain:
            return found
        pairs = zip(fingerprints, plain_values, strict=True)
        plain = {full: plain_fingerprint(carrier, own) for full, own in pairs if full and own}
        old = self.first_records(list(plain.values()), apart_from)
        return {full: old[each] for full, each in plain.items() if each in old} | found

    def first_records(self, fingerprints: list[bytes], apart_from: str = "") -> dict[bytes, str]:
        """The record id for each fingerprint that has a receipt, apart from one delivery's own."""
        found, fingerprints = {}, self._ever_stored.possible(fingerprints)
        for start in range(0, len(fingerprints), RECORDS_PER_PAGE):
            packed = b"".join(fingerprints[start : start + RECORDS_PER_PAGE])
            for fingerprint, key, number in self._run(_FIND, (packed,)):
                if (delivery_id := key.split("/")[1]) != apart_from:
                    found[fingerprint] = f"{delivery_id}-{int.from_bytes(number)}"
        return found

    def pages_of(self, delivery_id: str) -> Iterator[Page]:
        for key in self._keys_of(delivery_id):
            [(value,)] = self._run("SELECT value FROM pages WHERE key = ?", (key,))
            yield Page.model_validate_json(value)

    def restore(self, key: str, value: bytes | None) -> None:
        """Take in a message of the state topic."""
        self._put(key, value, is_staged=False)

    def add(self, delivery_id: str, pages: Iterable[bytes]) -> None:
        """Stage the pages of a delivery that has none."""
        for number, value in enumerate(pages):
            self._put(f"{RECEIPTS}{delivery_id}/{number}", value, is_staged=True)

    def remove(self, delivery_id: str) -> None:
        """Stage the deletion of a delivery's pages."""
        for key in self._keys_of(delivery_id):
            self._put(key, None, is_staged=True)

    def expire(self, before: datetime, most: int) -> None:
        """Stage the deletion of pages from before this time, except those that wait in memory."""
        query = "SELECT key FROM pages WHERE published_at < ? LIMIT ?"
        waiting = {key for key, *_ in self._waiting}
        for (key,) in self._execute(query, (before.timestamp(), most)):
            if key not in waiting:
                self._put(key, None, is_staged=True)

    def staged(self) -> Iterator[tuple[str, bytes | None]]:
        """The messages that carry the staged changes."""
        if self._has_undo:
            yield from self._rows("SELECT key, pages.value FROM undo LEFT JOIN pages USING (key)")
        if self._is_waiting_staged:
            yield from ((key, value) for key, *_, value in self._waiting)

    def commit(self) -> None:
        self._is_waiting_staged = False
        self._write_waiting()
        if self._has_undo:
            self._execute("DELETE FROM undo")
        self._has_undo = False

    def roll_back(self) -> None:
        if self._is_waiting_staged:
            self._waiting, self._waiting_bytes, self._is_waiting_staged = [], 0, False
        for key, value in self._rows("SELECT key, value FROM undo"):
            self.restore(key, value)
        self.commit()

    def _keys_of(self, delivery_id: str) -> list[str]:
        if not self._ever_stored.may_have(delivery_id):
            return []
        rows = self._run(f"SELECT key FROM pages WHERE {_OF_DELIVERY}", (delivery_id,))
        return [key for (key,) in rows]

    def _put(self, key: str, value: bytes | None, *, is_staged: bool) -> None:
        if is_staged != self._is_waiting_staged:
            self._write_waiting()
        self._is_waiting_staged = is_staged
        if value:
            page = Page.model_validate_json(value)
            self._waiting.append((key, page.published_at.timestamp(), page.receipts, value))
            self._waiting_bytes += len(value)
            self._ever_stored.add(key.split("/")[1], *page.fingerprints())
            if page.is_plain:
                self._carriers_with_plain.add(page.carrier)
        else:
            self._waiting.append((key, None, None, None))
        if len(self._waiting) >= _MOST_WAITING or self._waiting_bytes >= _MOST_WAITING_BYTES:
            self._write_waiting()

    def _write_waiting(self) -> None:
        if self._waiting:
            view = "staging" if self._is_waiting_staged else "restoring"
            rows = ", ".join(["(?, ?, ?, ?)"] * len(self._waiting))
            self._execute(f"INSERT INTO {view} VALUES {rows}", list(chain(*self._waiting)))
            self._has_undo |= self._is_waiting_staged
        self._waiting, self._waiting_bytes, self._is_waiting_staged = [], 0, False

    def _run(self, query: str, parameters: Any) -> list[Any]:
        """For a query that must see the waiting pages too."""
        self._write_waiting()
        return self._execute(query, parameters)

    def _execute(self, statement: str, parameters: Any = ()) -> list[Any]:
        with as_outage(LedgerLost):
            return self._database.execute(statement, parameters).fetchall()

    def _rows(self, query: str) -> Iterator[Any]:
        """Like `_execute`, for a result that may be too large to hold."""
        with as_outage(LedgerLost):
            yield from self._database.execute(query)
