"""What the console has read of the topics, in a temporary SQLite file, so that memory stays flat.

Invoices' values and arrival events' text are dropped here, on the way in, so that no page can show
them. Messages may come in any order between topics, and any number of times.
"""

import json
import sqlite3
import threading
from datetime import datetime
from hashlib import blake2b
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from freightfeed.console import marks
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.explaining.causes import cause_key
from freightfeed.delivery.explaining.wording import without_values
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import (
    Acceptance,
    Delivery,
    Entry,
    Outcome,
    Position,
    Waiting,
)
from freightfeed.delivery.state.old_baselines import open_baseline
from freightfeed.delivery.state.work import WORK_ITEM, Announced, WorkItem
from freightfeed.record.flags import FlagCode
from freightfeed.shape.baseline import section
from freightfeed.shape.changes import Change

UNROUTED, ROUTED, SET_ASIDE = range(3)
"""Where a waiting file is: on the arrivals topic, on the work topic, or set aside in the state."""
_BASELINE_FIELDS: dict[str, Any] = dict.fromkeys(("version", "files", "records", "rates"), True)
_BASELINE_FIELDS["counts"] = {section("namespace")}
_ENTRY_FIELDS = set(Entry.model_fields) - {"event", "copies", "standing"}
_STATUS = (
    "arrived_at, is_original, at, status, reason, duplicate_of, "
    "invoices, flagged, unbalanced, repeats"
)
_ADD_FILE = f"""
INSERT INTO files VALUES ({", ".join("?" * 15)}) ON CONFLICT DO UPDATE SET
    ({_STATUS}) = (excluded.{_STATUS.replace(", ", ", excluded.")})
WHERE (excluded.is_original, excluded.at) > (is_original, at)
"""
_ADD_WORD = "UPDATE files SET words = words || ' ' || ?2 WHERE id = ?1 AND NOT instr(words, ?2)"
_ADD_MARK = """
INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    (rank, at, value) = (excluded.rank, excluded.at, excluded.value) WHERE excluded.rank < rank
"""
_DROP_WAITING_FILES = "DELETE FROM waiting_files WHERE stage = ? AND partition = ?"
_ADD_BASELINE = """
REPLACE INTO baselines SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS
    (SELECT 1 FROM baselines WHERE (carrier, format) = (?1, ?2) AND is_current > ?3)
"""


def readable_uri(uri: str | None) -> str:
    """Undoes the percent-encoding, which only a file: URI has."""
    return unquote(uri) if uri and uri.startswith("file:") else uri or ""


def file_name(uri: str | None) -> str:
    return readable_uri(uri).rpartition("/")[2]


def place_of(delivery: Delivery) -> bytes | None:
    """A short hash of the carrier and the URI, by which files of the same name are found."""
    both = json.dumps([delivery.carrier, delivery.uri]).encode()
    return blake2b(both, digest_size=8).digest() if delivery.uri else None


class Index:
    """Hold `lock` during every call."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.positions: dict[int, int] = {}
        self.routed: dict[int, int] = {}
        """The router's offsets on the arrivals topic."""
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
            facts = key.startswith(entries.BASELINE), baseline.learning, baseline.files
            kept = baseline.model_dump_json(include=_BASELINE_FIELDS)
            self.run(_ADD_BASELINE, carrier, form, *facts, kept)
        elif value and key.startswith(entries.LATEST):
            self._take_latest(name, _without_values(Delivery.model_validate_json(value)))
        elif value and key == entries.POSITION:
            position = self.positions[partition] = Position.model_validate_json(value).offset
            self.run(f"{_DROP_WAITING_FILES} AND offset < ?", ROUTED, partition, position)

    def take_work(self, partition: int, offset: int, value: bytes) -> None:
        if offset >= self.positions.get(partition, 0):
            self._note_waiting_file(partition, offset, WORK_ITEM.validate_json(value), ROUTED)

    def take_arrival(
        self, partition: int, offset: int, origin: str, at: datetime, found: list[Arrival | None]
    ) -> None:
        """Note the files of one arrival event as waiting, unless the event is already routed."""
        for part, arrival in enumerate(found if offset >= self.routed.get(partition, 0) else ()):
            if arrival:
                about = _about_waiting(origin, at, arrival)
                self._put("waiting_files", UNROUTED, partition, offset, part, *about)

    def take_routed(self, offsets: dict[int, int]) -> None:
        self.routed = offsets
        for partition, offset in offsets.items():
            self.run(f"{_DROP_WAITING_FILES} AND offset < ?", UNROUTED, partition, offset)

    def take_delivery(self, record: dict[str, Any]) -> None:
        delivery = _without_values(Delivery.model_validate(record))
        at = delivery.decided_at
        self._put(
            "outcomes", delivery.delivery_id, at.timestamp(), delivery.origin, delivery.dump()
        )
        self._note_file(delivery, delivery.outcome, at)
        self._note_decision(delivery)

    def take_changes(self, record: dict[str, Any]) -> None:
        changes = [without_values(Change.model_validate(each)) for each in record["changes"]]
        identity, at = record["delivery_id"], record["detected_at"]
        self._put(
            "changes", identity, at.timestamp(), json.dumps([c.model_dump() for c in changes])
        )
        # A carrier's reports share a partition, so any earlier one has been read.
        earlier = "SELECT 1 FROM changes WHERE id = ? AND at < ?"
        is_again = bool(self.run(earlier, identity, at.timestamp()))
        if changes:
            at = at if is_again else record["arrived_at"]
            mark = marks.of_changes(changes, record["verdict"], at, is_again)
            self._note_mark(record["carrier"], identity, mark, at.timestamp())

    def forget(self, before: datetime) -> None:
        """Drop rows older than `before`, as the topics do, unless the state still has the file."""
        kept = "SELECT id FROM entries UNION ALL SELECT id FROM latest"
        for table in ("files", "outcomes", "changes", "marks"):
            self.run(f"DELETE FROM {table} WHERE at < ? AND id NOT IN ({kept})", before.timestamp())
        self.run("DELETE FROM days WHERE (day + 1) * 86400 < ?", before.timestamp())

    def _take_latest(self, carrier: str, delivery: Delivery) -> None:
        """The state keeps a carrier's latest delivery after it has forgotten all the others."""
        facts = delivery.delivery_id, delivery.arrived_at.timestamp(), delivery.dump()
        self._put("latest", carrier, *facts)
        # A held or quarantined delivery may have been replaced since, so its outcome is not used.
        if delivery.outcome == Outcome.PUBLISHED:
            self._note_file(delivery, delivery.outcome, delivery.decided_at)

    def _take_set_aside(self, partition: int, offset: int, waiting: Waiting | None) -> None:
        if waiting is None:
            self.run("DELETE FROM set_aside WHERE (partition, offset) = (?, ?)", partition, offset)
            self.run(f"{_DROP_WAITING_FILES} AND offset = ?", SET_ASIDE, partition, offset)
            return
        item = waiting.item.model_copy(update={"event": b""})
        kept = waiting.model_copy(update={"item": item})
        self._put("set_aside", waiting.carrier, partition, offset, kept.dump())
        self._note_waiting_file(partition, offset, item, SET_ASIDE)

    def _note_waiting_file(self, partition: int, offset: int, item: WorkItem, stage: int) -> None:
        if isinstance(item, Announced) and item.arrival:
            event = ":".join(item.origin.split(":")[:3])
            about = _about_waiting(event, item.sent_at, item.arrival)
            self._put("waiting_files", stage, partition, offset, 0, *about)

    def _take_entry(self, identity: str, entry: Entry | None) -> None:
        self.run("DELETE FROM open WHERE id = ?", identity)
        if entry is None:
            self.run("DELETE FROM entries WHERE id = ?", identity)
            return
        kept = _entry_without_values(entry)
        delivery, refused = kept.delivery, kept.refused
        value = kept.model_dump_json(include=_ENTRY_FIELDS, exclude_defaults=True)
        self._put("entries", identity, value)
        if entry.is_open:
            facts = delivery.outcome, delivery.arrived_at.timestamp(), delivery.records
            trouble = refused and refused.decision.at.timestamp(), entry.is_out_of_reach
            self._put("open", identity, cause_key(entry), delivery.carrier, *facts, *trouble)
        if entry.closed_by:
            self._note_file(delivery, "replaced", entry.since)
        else:
            self._note_file(delivery, delivery.outcome, delivery.decided_at)
        self._note_decision(delivery)
        for acceptance in kept.acceptances:
            mark = marks.of_decision(acceptance.decision, acceptance)
            self._note_mark(delivery.carrier, identity, mark, rank=0)

    def _note_file(self, delivery: Delivery, status: str, at: datetime) -> None:
        identity, arrival = delivery.delivery_id, delivery.arrival
        words = f"{identity} {readable_uri(delivery.uri)}".casefold()
        about = delivery.carrier, file_name(delivery.uri), place_of(delivery), words
        # Announcing a file again gives a `duplicate` or `ignored`, which must not hide its outcome.
        is_original = status not in (Outcome.DUPLICATE, Outcome.IGNORED)
        times = delivery.arrived_at.timestamp(), is_original, at.timestamp()
        outcome = status, delivery.reason, delivery.duplicate_of
        self.run(_ADD_FILE, identity, *about, *times, *outcome, *_counts(delivery))
        announced = readable_uri(arrival.uri if arrival else None)
        for word in filter(None, (delivery.audit_trace_id, delivery.claimed_sha256, announced)):
            if word.casefold() not in words:
                self.run(_ADD_WORD, identity, word.casefold())

    def _note_decision(self, delivery: Delivery) -> None:
        """Add the delivery's decision to the timeline.

        An accept also puts its decision on the other held files that it runs again. Those files are
        ranked after the accepted file, so that the mark names the accepted file.
        """
        if delivery.decision:
            mark, rank = marks.of_decision(delivery.decision), delivery.decided_at.timestamp()
            self._note_mark(delivery.carrier, delivery.delivery_id, mark, rank)

    def _note_mark(self, carrier: str | None, identity: str, mark: marks.Mark, rank: float) -> None:
        if carrier:
            words = json.dumps([mark.kind, mark.title, mark.lines])
            self.run(_ADD_MARK, carrier, mark.key, identity, rank, mark.at.timestamp(), words)

    def _put(self, table: str, *row: Any) -> None:
        self.run(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def _about_waiting(event: str, at: datetime, arrival: Arrival) -> tuple[Any, ...]:
    words = f"{readable_uri(arrival.uri)} {arrival.audit_trace_id or ''} {arrival.sha256 or ''}"
    return event, at.timestamp(), arrival.carrier, file_name(arrival.uri), words.casefold()


def _counts(delivery: Delivery) -> tuple[int, int, int, int]:
    """The numbers of new invoices, of flagged and of unbalanced ones among them, and of repeats."""
    flags, flagged = delivery.flags, delivery.flagged
    if flagged is None:
        flagged = min(sum(flags.values()), delivery.records)
    invoices, unbalanced = delivery.invoices - delivery.repeats, flags.get(FlagCode.UNBALANCED, 0)
    return invoices, flagged - delivery.withdrawn, unbalanced, delivery.repeats


def _entry_without_values(entry: Entry) -> Entry:
    """The entry without any values from invoices.

    The hashes for recognising a resend are replaced by a placeholder, since the pages only need to
    know whether there are any.
    """
    refused, acceptances = entry.refused, entry.acceptances
    is_published = entry.delivery.outcome == Outcome.PUBLISHED
    if refused and is_published and refused.decision.action == "replay" and not refused.reason:
        # The refusal of a republish repeats a change, which may quote a value.
        refused = refused.model_copy(update={"message": "`freightfeed status DELIVERY` says why."})
    # An earlier release stored only `accepted` and `relearned`.
    if entry.accepted and not acceptances:
        acceptances = (Acceptance(decision=entry.accepted, relearned=entry.relearned),)
    update = {
        "delivery": _without_values(entry.delivery),
        "changes": tuple(map(without_values, entry.changes)),
        "awaited_invoices": b"?" if entry.awaited_invoices or entry.invoice_marks else None,
    }
    return entry.model_copy(
        update=update | {"invoice_marks": (), "refused": refused, "acceptances": acceptances}
    )


def _without_values(delivery: Delivery) -> Delivery:
    """Drop a held file's `detail`, which repeats its first change and so may quote a value."""
    is_held = delivery.outcome == Outcome.HELD
    return delivery.model_copy(update={"detail": None}) if is_held else delivery
