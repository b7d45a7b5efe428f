"""A lane's copy of the receipts, on the spool disk and indexed by fingerprint.

Like the ledger that owns it, it stages changes until Kafka has committed them. It does not use
SQLite's transactions for that, because their journal would hold much of the index in memory.
It keeps each changed page's earlier value in the table `undo` instead.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from freightfeed.delivery.state.receipts import (
    NUMBER_BYTES,
    RECEIPT_BYTES,
    RECEIPTS,
    RECORDS_PER_PAGE,
    Page,
)
from freightfeed.delivery.state.scratch_table import LedgerLost, unnamed_database
from freightfeed.record.fingerprint import FINGERPRINT_BYTES, Recognisable, plain_fingerprint

_TABLES = f"""
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
PRAGMA cache_size = -4096;
CREATE TABLE pages (id INTEGER PRIMARY KEY, key TEXT UNIQUE, published_at REAL, value BLOB);
CREATE INDEX by_age ON pages (published_at);
CREATE TABLE receipts (fingerprint, page, number, PRIMARY KEY (fingerprint, page)) WITHOUT ROWID;
CREATE TABLE undo (key TEXT PRIMARY KEY, value BLOB);

-- With these numbers, SQLite cuts a packed list into its items, which is far quicker than Python.
CREATE TABLE items (n INTEGER PRIMARY KEY);
WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT {2 * RECORDS_PER_PAGE})
INSERT INTO items SELECT n FROM up;
"""
_OF_PACKED = f"FROM items WHERE n < length(:packed) / {RECEIPT_BYTES}"
_FINGERPRINT = f"substr(:packed, n * {RECEIPT_BYTES} + 1, {FINGERPRINT_BYTES})"
_NUMBER = f"substr(:packed, n * {RECEIPT_BYTES} + {FINGERPRINT_BYTES} + 1, {NUMBER_BYTES})"
_ADD = f"INSERT OR IGNORE INTO receipts SELECT {_FINGERPRINT}, :page, {_NUMBER} {_OF_PACKED}"
_REMOVE = f"""
DELETE FROM receipts WHERE page = :page AND fingerprint IN (SELECT {_FINGERPRINT} {_OF_PACKED})
"""
_FIND = f"""
SELECT fingerprint, key, number FROM items CROSS JOIN receipts CROSS JOIN pages
WHERE n < length(:packed) / {FINGERPRINT_BYTES} AND pages.id = page
  AND fingerprint = substr(:packed, n * {FINGERPRINT_BYTES} + 1, {FINGERPRINT_BYTES})
"""
_OF_DELIVERY = f"key > '{RECEIPTS}' || ?1 || '/' AND key < '{RECEIPTS}' || ?1 || '0'"


class ReceiptIndex:
    """Only one thread may use it. Its methods raise LedgerLost if the disk fails."""

    def __init__(self, folder: Path | None) -> None:
        self.has_staged = False
        self._carriers_with_plain: set[str] = set()
        self._database = unnamed_database(folder, _TABLES)

    def close(self) -> None:
        self._database.close()

    def first_records_of(
        self, carrier: str, invoices: Sequence[Recognisable], apart_from: str = ""
    ) -> dict[bytes, str]:
        """Like `first_records`, but it also finds the records of 0.1.0, by their plain values."""
        found = self.first_records([fingerprint for fingerprint, _ in invoices], apart_from)
        if carrier not in self._carriers_with_plain:
            return found
        plain = {full: plain_fingerprint(carrier, values) for full, values in invoices if values}
        old = self.first_records(list(plain.values()), apart_from)
        return {full: old[each] for full, each in plain.items() if each in old} | found

    def first_records(self, fingerprints: list[bytes], apart_from: str = "") -> dict[bytes, str]:
        """The record id for each fingerprint that has a receipt, apart from one delivery's own."""
        found = {}
        for start in range(0, len(fingerprints), RECORDS_PER_PAGE):
            packed = b"".join(fingerprints[start : start + RECORDS_PER_PAGE])
            for fingerprint, key, number in self._run(_FIND, {"packed": packed}):
                if (delivery_id := key.split("/")[1]) != apart_from:
                    found[fingerprint] = f"{delivery_id}-{int.from_bytes(number)}"
        return found

    def pages_of(self, delivery_id: str) -> Iterator[Page]:
        for key in self._keys_of(delivery_id):
            [(value,)] = self._run("SELECT value FROM pages WHERE key = ?", (key,))
            yield Page.model_validate_json(value)

    def restore(self, key: str, value: bytes | None) -> None:
        """Take in a message of the state topic."""
        for page_id, old in self._run("SELECT id, value FROM pages WHERE key = ?", (key,)):
            self._run(_REMOVE, {"page": page_id, "packed": Page.model_validate_json(old).receipts})
            self._run("DELETE FROM pages WHERE id = ?", (page_id,))
        if value:
            page = Page.model_validate_json(value)
            row = (key, page.published_at.timestamp(), value)
            [(page_id,)] = self._run("INSERT INTO pages VALUES (NULL, ?, ?, ?) RETURNING id", row)
            self._run(_ADD, {"page": page_id, "packed": page.receipts})
            if page.is_plain:
                self._carriers_with_plain.add(page.carrier)

    def replace(self, delivery_id: str, pages: Iterable[bytes]) -> None:
        """Stage these pages in place of those that the delivery has."""
        left_over = set(self._keys_of(delivery_id))
        for number, value in enumerate(pages):
            key = f"{RECEIPTS}{delivery_id}/{number}"
            self._stage(key, value)
            left_over.discard(key)
        for key in left_over:
            self._stage(key, None)

    def expire(self, before: datetime, most: int) -> None:
        """Stage the deletion of pages that were published before this time."""
        query = "SELECT key FROM pages WHERE published_at < ? LIMIT ?"
        for (key,) in self._run(query, (before.timestamp(), most)):
            self._stage(key, None)

    def staged(self) -> Iterator[tuple[str, bytes | None]]:
        """The messages that carry the staged changes."""
        query = "SELECT key, pages.value FROM undo LEFT JOIN pages USING (key)"
        return self._rows(query) if self.has_staged else iter(())

    def commit(self) -> None:
        if self.has_staged:
            self._run("DELETE FROM undo")
        self.has_staged = False

    def roll_back(self) -> None:
        for key, value in self._rows("SELECT key, value FROM undo"):
            self.restore(key, value)
        self.commit()

    def _keys_of(self, delivery_id: str) -> list[str]:
        rows = self._run(f"SELECT key FROM pages WHERE {_OF_DELIVERY}", (delivery_id,))
        return [key for (key,) in rows]

    def _stage(self, key: str, value: bytes | None) -> None:
        earlier = "(SELECT value FROM pages WHERE key = ?1)"
        self._run(f"INSERT OR IGNORE INTO undo VALUES (?1, {earlier})", (key,))
        self.has_staged = True
        self.restore(key, value)

    def _run(self, statement: str, parameters: Any = ()) -> list[Any]:
        try:
            return self._database.execute(statement, parameters).fetchall()
        except sqlite3.OperationalError as error:
            raise LedgerLost("spool", str(error)) from None

    def _rows(self, query: str) -> Iterator[Any]:
        """Like `_run`, for a result that may be too large to hold."""
        try:
            yield from self._database.execute(query)
        except sqlite3.OperationalError as error:
            raise LedgerLost("spool", str(error)) from None
