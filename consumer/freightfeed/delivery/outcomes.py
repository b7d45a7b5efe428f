"""The effect of each outcome."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from freightfeed.delivery import entries
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Delivery, Entry
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.prepare import Extracted
from freightfeed.errors import Refusal
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import Arrived
from freightfeed.shape.judge import judge


@dataclass(frozen=True, slots=True)
class State:
    """All that a decision depends on, beside its item and its file. It is only read."""

    ledger: Ledger
    mappings: dict[str, Mapping]
    now: datetime


def decided(delivery: Delivery, outcome: Outcome, now: datetime, **more: Any) -> Delivery:
    fresh = {"outcome": outcome, "decided_at": now, "reason": None, "detail": None}
    return delivery.model_copy(update=fresh | {"closes": ()} | more)


def quarantine(delivery: Delivery, refusal: Refusal, event: bytes, state: State) -> Effect:
    cause = {"reason": refusal.reason, "detail": refusal.detail}
    delivery = decided(delivery, Outcome.QUARANTINED, state.now, **cause)
    effect = Effect(delivery=delivery, event=event)
    effect.remember(Entry(delivery=delivery, since=state.now, event=event), state.ledger)
    return effect


def publish(
    delivery: Delivery, extracted: Extracted, changes: tuple[Change, ...], state: State
) -> Effect:
    ledger = state.ledger
    superseded = [
        entry
        for entry in ledger.open_entries(delivery.carrier or "", Outcome.QUARANTINED, delivery.uri)
        if _takes_the_place_of(delivery, entry.delivery)
    ]
    closes = tuple(entry.delivery.delivery_id for entry in superseded)
    delivery = decided(extracted.described(delivery), Outcome.PUBLISHED, state.now, closes=closes)
    effect = Effect(delivery=delivery, invoices=extracted.spool)
    effect.remember(Entry(delivery=delivery, since=delivery.decided_at, changes=changes), ledger)
    for entry in superseded:
        effect.remember(closed(entry, delivery), ledger)
    return effect


def closed(entry: Entry, successor: Delivery) -> Entry:
    update = {"closed_by": successor.delivery_id, "since": successor.decided_at, "event": None}
    return entry.model_copy(update=update)


def _takes_the_place_of(published: Delivery, other: Delivery) -> bool:
    if other.delivery_id == published.delivery_id:
        return False
    # Without a trace id, only the very same event shows that a missing file has turned up.
    same_event = other.sha256 is None and other.arrival == published.arrival
    return same_event or other.audit_trace_id == published.audit_trace_id


def judged(
    delivery: Delivery, extracted: Extracted, state: State, again_with: Baseline | None = None
) -> Effect:
    """Hold or publish a file, however it came. `again_with` is for one that was judged before."""
    carrier, ledger = delivery.carrier or "", state.ledger
    file = to_judge(delivery, extracted, seen_before=again_with is not None)
    verdict = judge(file, again_with or ledger.baseline(carrier))
    delivery = delivery.model_copy(update={"baseline_version": verdict.baseline.version})
    if verdict.action == "hold":
        cause = next(change.summary for change in verdict.changes if change.action == "hold")
        delivery = decided(extracted.described(delivery), Outcome.HELD, state.now, detail=cause)
        effect = Effect(delivery=delivery)
        entry = Entry(delivery=delivery, since=delivery.decided_at, changes=verdict.changes)
        effect.remember(entry, ledger)
    else:
        effect = publish(delivery, extracted, verdict.changes, state)
    effect.changes = verdict.changes
    effect.checked_paths = extracted.profile.path_count
    keep_baseline(effect, carrier, verdict.baseline, ledger)
    return effect


def keep_baseline(effect: Effect, carrier: str, baseline: Baseline, ledger: Ledger) -> None:
    """Write only what has changed: for most files, that is nothing or the small evidence."""
    before = ledger.baseline(carrier)
    has_learned = baseline.model_copy(update={"evidence": before.evidence}) != before
    if has_learned:
        effect.writes[entries.BASELINE + carrier] = baseline
    # 0.1.0 kept its evidence inside the baseline, which must not be replaced without it.
    if baseline.evidence != before.evidence or (has_learned and before.outdated):
        effect.writes[entries.EVIDENCE + carrier] = baseline.evidence


def to_judge(delivery: Delivery, extracted: Extracted, *, seen_before: bool = False) -> Arrived:
    return Arrived(
        profile=extracted.profile,
        mapping=extracted.mapping,
        at=delivery.arrived_at,
        name=delivery.delivery_id,
        seen_before=seen_before,
    )
