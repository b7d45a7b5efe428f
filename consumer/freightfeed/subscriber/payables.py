"""Working out what is owed. Records may be added in any order, and more than once."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from freightfeed.errors import ConfigError
from freightfeed.record.joining import is_continued
from freightfeed.subscriber.facts import (
    CORRECTIONS,
    WITHDRAWN,
    Facts,
    Record,
    facts_of,
    microseconds,
)
from freightfeed.subscriber.rules import Status, apply_rules

_VERSION = 1
# In `records`, `entry` holds a record's `Facts` as JSON. `links` connects the names of documents
# that refer to each other, and has each pair in both directions.
_TABLES = f"""
CREATE TABLE IF NOT EXISTS records (
    record_id TEXT PRIMARY KEY, carrier TEXT, name TEXT, read_at INTEGER, entry TEXT,
    first_read_at INTEGER
);
CREATE INDEX IF NOT EXISTS by_name ON records (carrier, name);
CREATE TABLE IF NOT EXISTS links (
    carrier TEXT, name TEXT, other TEXT, PRIMARY KEY (carrier, name, other)
) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
"""
# A replay gives a record a new version. The version that was read last is kept.
_ADD = """
INSERT INTO records VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (record_id) DO UPDATE SET
    name = iif((excluded.read_at, excluded.entry) > (read_at, entry), excluded.name, name),
    entry = iif((excluded.read_at, excluded.entry) > (read_at, entry), excluded.entry, entry),
    read_at = max(excluded.read_at, read_at),
    first_read_at = coalesce(
        min(excluded.first_read_at, first_read_at),
        excluded.first_read_at,
        first_read_at
    )
"""
_BY_NAME = """
SELECT carrier, name, entry, first_read_at,
    EXISTS (SELECT 1 FROM links WHERE (carrier, name) = (records.carrier, records.name))
FROM records {} ORDER BY carrier, name
"""


class Document(NamedTuple):
    """An invoice, a credit note or a correction that is payable or needs review."""

    carrier: str
    document_key: str | None
    currency: str | None
    payable_amount: Decimal | None
    """Negative for a credit, and None if the document needs review."""
    needs_review: str | None
    """Why a person must look at the document."""
    invoice_id: str | None
    bill_date: date | None
    document_type: str | None
    record_id: str


class Payables:
    """Keeps a few facts of each record in SQLite. Use it from one thread."""

    def __init__(self, path: str | Path | None = None) -> None:
        """Without a path, the data is kept in a temporary file, which `close` deletes."""
        self._database = sqlite3.connect(path or "")
        [(version,)] = self._database.execute("PRAGMA user_version")
        if version > _VERSION:
            self._database.close()
            raise ConfigError(f"a later release of freightfeed wrote {path}")
        # With a write-ahead log, another process can ask what is owed while this one adds records.
        self._database.execute(f"PRAGMA journal_mode = {'WAL' if path else 'MEMORY'}")
        if version < _VERSION:
            self._database.executescript(_TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def add(self, record: Record) -> None:
        """Add a decoded record of any release. It is on the disk when this returns."""
        self.add_all([record])

    def add_all(self, records: Iterable[Record]) -> None:
        """Add the records in one transaction, which is much quicker than one at a time."""
        with self._database:
            for record in records:
                if not is_continued(record):  # Only an invoice's first page has its totals.
                    self._insert(record["carrier"], facts_of(record), record["ingested_at"])

    def documents(self, carrier: str | None = None) -> Iterator[Document]:
        """The documents that are payable or need review, by carrier. Add none while iterating."""
        for own_carrier, records in self._related_groups(carrier):
            for facts, status, reason in apply_rules(records, self._is_withdrawn):
                if status is Status.PAYABLE or status is Status.NEEDS_REVIEW:
                    yield _document(own_carrier, facts, reason)

    def totals(self) -> dict[tuple[str, str | None], Decimal]:
        """The payable amounts by carrier and currency, without the documents that need review."""
        totals: dict[tuple[str, str | None], Decimal] = {}
        for document in self.documents():
            if document.payable_amount is not None:
                key = document.carrier, document.currency
                totals[key] = totals.get(key, 0) + document.payable_amount
        return totals

    def status_of(self, record_id: str) -> tuple[Status, str | None]:
        """What has become of a record, and why it needs review if it does.

        Raises KeyError for a record that was never added, and for a later page of an invoice.
        """
        query = "SELECT carrier, name FROM records WHERE record_id = ?"
        if not (found := self._database.execute(query, (record_id,)).fetchone()):
            raise KeyError(record_id)
        rulings = apply_rules(self._related(*found), self._is_withdrawn)
        return next((r.status, r.reason) for r in rulings if r.record.record_id == record_id)

    def _insert(self, carrier: str, facts: Facts, read_at: Any) -> None:
        name, stored = facts.name, json.dumps(facts[:-1])
        row = facts.record_id, carrier, name, microseconds(read_at), stored, facts.first_read_at
        self._database.execute(_ADD, row)
        others = {facts.own_key}
        if facts.purpose in CORRECTIONS:
            others |= {other for other, _ in facts.references}
        for other in others - {name, None}:
            both_ways = (carrier, name, other), (carrier, other, name)
            self._database.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", both_ways)

    def _related_groups(self, carrier: str | None) -> Iterator[tuple[str, list[Facts]]]:
        """Each carrier's records, in groups that are linked by their names."""
        only = () if carrier is None else (carrier,)
        rows = self._database.execute(_BY_NAME.format("WHERE carrier = ?" * len(only)), only)
        done: set[tuple[str, str]] = set()
        for (own_carrier, name, has_links), group in groupby(rows, itemgetter(0, 1, 4)):
            if (own_carrier, name) in done:  # It was in the group of an earlier name.
                done.remove((own_carrier, name))
            elif has_links:
                records = self._related(own_carrier, name)
                done |= {(own_carrier, facts.name) for facts in records if facts.name != name}
                yield own_carrier, records
            else:
                yield own_carrier, [_loaded(*row[2:4]) for row in group]

    def _related(self, carrier: str, first: str) -> list[Facts]:
        """The records under the name `first`, and under every name that links lead to from it."""
        records, waiting, seen = list[Facts](), [first], {first}
        while waiting:
            where = carrier, waiting.pop()
            query = "SELECT entry, first_read_at FROM records WHERE carrier = ? AND name = ?"
            records += (_loaded(*row) for row in self._database.execute(query, where))
            query = "SELECT other FROM links WHERE carrier = ? AND name = ?"
            new = {other for (other,) in self._database.execute(query, where)} - seen
            waiting += new
            seen |= new
        return records

    def _is_withdrawn(self, record_id: str) -> bool:
        query = "SELECT entry, first_read_at FROM records WHERE record_id = ?"
        rows = self._database.execute(query, (record_id,))
        return any(_loaded(*row).purpose == WITHDRAWN for row in rows)


def _loaded(stored: str, first_read_at: int | None) -> Facts:
    return Facts(*json.loads(stored))._replace(first_read_at=first_read_at)


def _document(carrier: str, facts: Facts, reason: str | None) -> Document:
    return Document(
        carrier=carrier,
        document_key=facts.document_key,
        currency=facts.currency,
        payable_amount=None if reason or facts.amount is None else Decimal(facts.amount),
        needs_review=reason,
        invoice_id=facts.invoice_id,
        bill_date=date.fromisoformat(facts.bill_date) if facts.bill_date else None,
        document_type=facts.document_type,
        record_id=facts.record_id,
    )
