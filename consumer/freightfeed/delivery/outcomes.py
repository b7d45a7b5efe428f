"""The effect of each outcome."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from freightfeed.delivery import entries
from freightfeed.delivery.baselines import baseline_name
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
from freightfeed.shape.judge import judge_together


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
    delivery: Delivery,
    extracted: Extracted,
    state: State,
    again_with: dict[str, Baseline] | None = None,
) -> Effect:
    """Hold or publish a file, however it came.

    `again_with` is for one that was judged before, and has any baselines that are not stored yet.
    """
    ledger = state.ledger
    files = to_judge(delivery, extracted, ledger, seen_before=again_with is not None)
    before = {name: (again_with or {}).get(name) or ledger.baseline(name) for name in files}
    changes, baselines = judge_together(files, before)
    version = max(baseline.version for baseline in baselines.values())
    delivery = delivery.model_copy(update={"baseline_version": version})
    cause = next((change.summary for change in changes if change.action == "hold"), None)
    if cause:
        delivery = decided(extracted.described(delivery), Outcome.HELD, state.now, detail=cause)
        effect = Effect(delivery=delivery)
        effect.remember(Entry(delivery=delivery, since=state.now, changes=changes), ledger)
    else:
        effect = publish(delivery, extracted, changes, state)
    effect.changes = changes
    effect.checked_paths = sum(file.profile.path_count for file in files.values())
    for name, baseline in baselines.items():
        keep_baseline(effect, name, baseline, ledger)
    return effect


def keep_baseline(effect: Effect, name: str, baseline: Baseline, ledger: Ledger) -> None:
    """Write only what has changed: for most files, that is nothing or the small evidence."""
    before = ledger.baseline(name)
    has_learned = baseline.model_copy(update={"evidence": before.evidence}) != before
    if has_learned:
        effect.writes[entries.BASELINE + name] = baseline
    # 0.1.0 kept its evidence inside the baseline, which must not be replaced without it.
    if baseline.evidence != before.evidence or (has_learned and before.outdated):
        effect.writes[entries.EVIDENCE + name] = baseline.evidence


def to_judge(
    delivery: Delivery, extracted: Extracted, ledger: Ledger, *, seen_before: bool
) -> dict[str, Arrived]:
    """The file's records in each format, by the name of their baseline."""
    return {
        baseline_name(delivery.carrier or "", extracted.mapping, format_name, ledger): Arrived(
            profile=profile,
            mapping=extracted.mapping.of_format(format_name),
            at=delivery.arrived_at,
            name=delivery.delivery_id,
            seen_before=seen_before,
        )
        for format_name, profile in extracted.profiles.by_format.items()
    }
