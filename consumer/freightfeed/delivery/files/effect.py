"""What a decision asks Kafka to carry out, all in one transaction."""

from dataclasses import dataclass, field
from typing import Any

from freightfeed.delivery.files.publication import Publication
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.delivery.state.ledger import Ledger, Writes
from freightfeed.delivery.state.work import Command
from freightfeed.shape.changes import Change


@dataclass(slots=True, kw_only=True)
class Effect:
    delivery: Delivery | None = None
    publication: Publication | None = None
    changes: tuple[Change, ...] = ()
    """The changes to report in a shape-change event."""
    event: bytes | None = None
    """The arrival event, for a dead letter."""
    writes: Writes = field(default_factory=dict)
    follow_ups: list[Command] = field(default_factory=list)
    checked_paths: int | None = None
    """How many paths the file has, if its shape was judged."""

    def stage_in(self, ledger: Ledger) -> None:
        """Let later decisions see this one's changes to the state."""
        ledger.stage(self.writes)
        if self.publication:
            self.publication.stage_receipts()

    def remember(self, entry: Entry, ledger: Ledger) -> None:
        """Store an entry. One that stays open keeps the time when it was opened."""
        identity = entry.delivery.delivery_id
        earlier = ledger.entry(identity)
        if earlier and (earlier.copies or earlier.acceptances or earlier.refused):
            lasting = {"copies": earlier.copies, "acceptances": earlier.acceptances}
            entry = entry.model_copy(update=lasting | {"refused": None})
        if earlier and earlier.is_open and earlier.delivery.outcome == entry.delivery.outcome:
            entry = entry.model_copy(update={"since": earlier.since})
        self.writes[entries.ENTRY + identity] = entry

    def close(self, entry: Entry) -> None:
        """Close an open entry as replaced by this delivery or, for a duplicate, by its original."""
        successor, identity = self.delivery, entry.delivery.delivery_id
        assert successor
        self.writes[entries.ENTRY + identity] = entry.replaced_by(successor)
        closes = tuple(dict.fromkeys((*successor.closes, identity)))
        self.delivery = successor.model_copy(update={"closes": closes})

    def events(self) -> list[tuple[str, str, dict[str, Any]]]:
        """The topic, key and record of each event."""
        if self.delivery is None:
            return []
        record = self.delivery.model_dump()
        identity, now = self.delivery.delivery_id, self.delivery.decided_at
        events = [("deliveries", identity, record)]
        if self.delivery.outcome == Outcome.QUARANTINED:
            letter = record | {"quarantined_at": now, "event": self.event or b""}
            events.append(("quarantine", identity, letter))
        if self.changes:
            verdict = "hold" if self.delivery.outcome == Outcome.HELD else "warn"
            changes = [change.model_dump() for change in self.changes]
            report = record | {"detected_at": now, "verdict": verdict, "changes": changes}
            events.append(("shape-changes", record["carrier"], report))
        return events
