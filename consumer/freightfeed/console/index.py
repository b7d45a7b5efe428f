"""What the console has read of the topics, in a temporary SQLite file, so that memory stays flat.

Invoices' values and arrival events' text are dropped here, on the way in, so that no page can show
them. Messages may come in any order between topics, and any number of times.
"""

import json
import sqlite3
import threading
from datetime import datetime
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from freightfeed.delivery.explaining.causes import cause_key
from freightfeed.delivery.explaining.wording import leading_change, without_values
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome, Position, Waiting
from freightfeed.delivery.state.old_baselines import open_baseline
from freightfeed.delivery.state.work import WORK_ITEM, Announced, Decision, WorkItem
from freightfeed.record.flags import FlagCode
from freightfeed.shape.changes import Change

_BASELINE_FIELDS = {"version", "files", "records", "rates"}
_ENTRY_FIELDS = {"delivery", "since", "changes", "accepted", "relearned", "closed_by"}
_ADD_FILE = """
INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    (arrived_at, is_original, at, status, reason, invoices, flagged, unbalanced) = (
        excluded.arrived_at, excluded.is_original, excluded.at, excluded.status, excluded.reason,
        excluded.invoices, excluded.flagged, excluded.unbalanced
    ) WHERE (excluded.is_original, excluded.at) > (is_original, at)
"""
_ADD_WORD = "UPDATE files SET words = words || ' ' || ?2 WHERE id = ?1 AND NOT instr(words, ?2)"
_DROP_WAITING_FILES = "DELETE FROM waiting_files WHERE partition = ? AND is_set_aside = ?"
_ADD_BASELINE = """
REPLACE INTO baselines SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS
    (SELECT 1 FROM baselines WHERE (carrier, format) = (?1, ?2) AND is_current > ?3)
"""


def readable_uri(uri: str | None) -> str:
    """Undoes the percent-encoding, which only a file: URI has."""
    return unquote(uri) if uri and uri.startswith("file:") else uri or ""


def file_name(uri: str | None) -> str:
    return readable_uri(uri).rpartition("/")[2]


class Index:
    """Hold `lock` while using it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.positions: dict[int, int] = {}
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript((files(__package__) / "tables.sql").read_text())

    def close(self) -> None:
        self._database.close()

    def run(self, statement: str, *parameters: Any) -> list[Any]:
        return self._database.execute(statement, parameters).fetchall()

    def take_state(self, partition: int, key: str, value: bytes | None) -> None:
        name = key.partition("/")[2]
        if key.startswith(entries.ENTRY):
            self._take_entry(name, Entry.model_validate_json(value) if value else None)
        elif key.startswith(entries.WAITING):
            waiting = Waiting.model_validate_json(value) if value else None
            self._take_set_aside(partition, int(name), waiting)
        elif value and key.startswith(entries.BASELINE_KEYS):
            carrier, _, form = name.partition("/")
            baseline = open_baseline(value)
            facts = key.startswith(entries.BASELINE), baseline.version, baseline.learning
            kept = baseline.model_dump_json(include=_BASELINE_FIELDS)
            self.run(_ADD_BASELINE, carrier, form, *facts, kept)
            self._put("carriers", carrier)
        elif value and key.startswith(entries.LATEST):
            self._put("carriers", name)
        elif value and key == entries.POSITION:
            position = self.positions[partition] = Position.model_validate_json(value).offset
            self.run(f"{_DROP_WAITING_FILES} AND offset < ?", partition, False, position)

    def take_work(self, partition: int, offset: int, value: bytes) -> None:
        if offset >= self.positions.get(partition, 0):
            self._note_waiting_file(partition, offset, WORK_ITEM.validate_json(value), False)

    def take_delivery(self, record: dict[str, Any]) -> None:
        delivery = _without_values(Delivery.model_validate(record))
        at = delivery.decided_at
        self._put(
            "outcomes", delivery.delivery_id, at.timestamp(), delivery.origin, delivery.dump()
        )
        self._note_file(delivery, delivery.outcome, at)
        self._note_decision(delivery, delivery.decision)

    def take_changes(self, record: dict[str, Any]) -> None:
        changes = [without_values(Change.model_validate(each)) for each in record["changes"]]
        identity, value = record["delivery_id"], json.dumps([c.model_dump() for c in changes])
        self._put("changes", identity, record["detected_at"].timestamp(), value)
        if change := leading_change(changes):
            at = record["arrived_at"].timestamp()
            self._put("marks", record["carrier"], at, identity, record["verdict"], change.summary)

    def forget(self, before: datetime) -> None:
        """Drop what the topics have dropped: all that is older, unless the state still has it."""
        for table in ("files", "outcomes", "changes", "marks"):
            old = f"FROM {table} WHERE at < ? AND id NOT IN (SELECT id FROM entries)"
            self.run(f"DELETE {old}", before.timestamp())
        self.run("DELETE FROM days WHERE (day + 1) * 86400 < ?", before.timestamp())

    def _take_set_aside(self, partition: int, offset: int, waiting: Waiting | None) -> None:
        if waiting is None:
            self.run("DELETE FROM set_aside WHERE (partition, offset) = (?, ?)", partition, offset)
            self.run(f"{_DROP_WAITING_FILES} AND offset = ?", partition, True, offset)
            return
        item = waiting.item.model_copy(update={"event": b""})
        kept = waiting.model_copy(update={"item": item})
        self._put("set_aside", waiting.carrier, partition, offset, kept.dump())
        self._note_waiting_file(partition, offset, item, True)

    def _note_waiting_file(
        self, partition: int, offset: int, item: WorkItem, is_set_aside: bool
    ) -> None:
        if isinstance(item, Announced) and (arrival := item.arrival):
            words = f"{readable_uri(arrival.uri)} {arrival.audit_trace_id or ''}".casefold()
            about = item.sent_at.timestamp(), arrival.carrier, file_name(arrival.uri), words
            self._put("waiting_files", partition, offset, is_set_aside, *about)

    def _take_entry(self, identity: str, entry: Entry | None) -> None:
        self.run("DELETE FROM open WHERE id = ?", identity)
        if entry is None:
            self.run("DELETE FROM entries WHERE id = ?", identity)
            return
        delivery, changes = _without_values(entry.delivery), map(without_values, entry.changes)
        kept = entry.model_copy(update={"delivery": delivery, "changes": tuple(changes)})
        self._put(
            "entries", identity, kept.model_dump_json(include=_ENTRY_FIELDS, exclude_none=True)
        )
        if entry.is_open:
            facts = delivery.outcome, delivery.arrived_at.timestamp(), delivery.records
            self._put("open", identity, cause_key(entry), delivery.carrier, *facts)
        if entry.closed_by:
            self._note_file(delivery, "replaced", entry.since)
        else:
            self._note_file(delivery, delivery.outcome, delivery.decided_at)
        # Accepting a published file's warnings gives it no new outcome.
        self._note_decision(delivery, entry.accepted)

    def _note_file(self, delivery: Delivery, status: str, at: datetime) -> None:
        identity = delivery.delivery_id
        words = f"{identity} {readable_uri(delivery.uri)}".casefold()
        about = delivery.carrier, file_name(delivery.uri), delivery.arrived_at.timestamp(), words
        # Announcing a file again gives a `duplicate` or `ignored`, which must not hide its outcome.
        is_original = status not in (Outcome.DUPLICATE, Outcome.IGNORED)
        counts = _counts(delivery)
        self.run(
            _ADD_FILE,
            identity,
            *about,
            is_original,
            at.timestamp(),
            status,
            delivery.reason,
            *counts,
        )
        self.run(_ADD_WORD, identity, delivery.audit_trace_id.casefold())

    def _note_decision(self, delivery: Delivery, decision: Decision | None) -> None:
        if decision and delivery.carrier:
            where = delivery.carrier, decision.at.timestamp(), delivery.delivery_id
            self._put("marks", *where, "decision", f"{decision.action} by {decision.by}")

    def _put(self, table: str, *row: Any) -> None:
        self.run(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def _counts(delivery: Delivery) -> tuple[int, int, int]:
    """Its invoices, the flagged ones and the unbalanced ones, without withdrawals and repeats."""
    flags, flagged = delivery.flags, delivery.flagged
    if flagged is None:
        flagged = min(sum(flags.values()), delivery.records)
    invoices = delivery.invoices - delivery.repeats
    return invoices, flagged - delivery.withdrawn, flags.get(FlagCode.UNBALANCED, 0)


def _without_values(delivery: Delivery) -> Delivery:
    """A held file's detail repeats its first change, which may quote a value."""
    is_held = delivery.outcome == Outcome.HELD
    return delivery.model_copy(update={"detail": None}) if is_held else delivery
