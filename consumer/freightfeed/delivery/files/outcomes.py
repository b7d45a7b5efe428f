"""The effect of each outcome that a file can have: quarantined, ignored, held and so on."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from freightfeed.delivery.files import resends
from freightfeed.delivery.files.baselines import baseline_name
from freightfeed.delivery.files.duplicates import with_copy
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.prepare import Extracted, Prepared
from freightfeed.delivery.files.publication import Publication
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.old_baselines import up_to_date
from freightfeed.errors import Reason, Refusal
from freightfeed.extract.spool import Spool
from freightfeed.mapping.registry import Carriers
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.judge import judge_together


@dataclass(frozen=True, slots=True)
class State:
    """All that a decision depends on, apart from its item and its file. Decisions only read it."""

    ledger: Ledger
    carriers: Carriers
    now: datetime
    ignore: tuple[str, ...] = ()
    """The patterns of FREIGHTFEED_IGNORE: the names of files to ignore."""

    def unknown_carrier(self, carrier: str) -> Refusal:
        fault = self.carriers.broken.get(carrier)
        detail = f"its mapping does not load: {fault}" if fault else None
        return Refusal(
            Reason.UNKNOWN_CARRIER, detail or "the registry has no mapping for this carrier"
        )


def decided(delivery: Delivery, outcome: Outcome, now: datetime, **more: Any) -> Delivery:
    fresh = {"outcome": outcome, "decided_at": now, "reason": None, "detail": None}
    return delivery.model_copy(update=fresh | {"closes": (), "duplicate_of": None} | more)


def quarantine(delivery: Delivery, refusal: Refusal, event: bytes, state: State) -> Effect:
    cause = {"reason": refusal.reason, "detail": refusal.detail}
    delivery = decided(delivery, Outcome.QUARANTINED, state.now, **cause)
    effect = Effect(delivery=delivery, event=event)
    awaited = resends.invoices_to_await(delivery.carrier or "", refusal, state.ledger)
    entry = Entry(delivery=delivery, since=state.now, event=event, awaited_invoices=awaited)
    effect.remember(entry, state.ledger)
    return effect


def ignored(delivery: Delivery, pattern: str, state: State) -> Effect:
    detail = f"its name fits {pattern} in FREIGHTFEED_IGNORE"
    return Effect(delivery=decided(delivery, Outcome.IGNORED, state.now, detail=detail))


def duplicate(
    delivery: Delivery, first: Delivery, prepared: Prepared | None, state: State
) -> Effect:
    detail = f"already {first.outcome}"
    if first.delivery_id != delivery.delivery_id:
        detail += f" as {first.delivery_id}, {first.uri}"
    known = {"detail": detail, "sha256": first.sha256, "duplicate_of": first.delivery_id}
    nothing = {"records": 0, "flags": {}, "flagged": None}
    delivery = decided(
        delivery, Outcome.DUPLICATE, state.now, sequence=first.sequence, **nothing, **known
    )
    effect, ledger = Effect(delivery=delivery), state.ledger
    entry = ledger.entry(first.delivery_id)
    was_fetched = delivery.arrival and delivery.size is not None
    if entry and was_fetched and (delivery.uri != first.uri or entry.is_out_of_reach):
        effect.writes[entries.ENTRY + first.delivery_id] = with_copy(entry, delivery)
    if prepared and prepared.sha256 and first.outcome == Outcome.PUBLISHED:
        _close_resent(effect, None, ledger)
    return effect


def publication_of(extracted: Extracted, state: State, sequence: int | None = None) -> Publication:
    spool, elements, receipts = extracted.spool, extracted.profiles.elements, state.ledger.receipts
    return Publication(spool, extracted.provenance, elements, receipts, state.now, sequence)


def publish(
    delivery: Delivery, extracted: Extracted, changes: tuple[Change, ...], state: State, **more: Any
) -> Effect:
    """`more` sets further fields of the delivery."""
    publication, ledger = publication_of(extracted, state, delivery.sequence), state.ledger
    more |= _contents(extracted, publication)
    delivery = decided(delivery, Outcome.PUBLISHED, state.now, **more)
    effect = Effect(delivery=delivery, publication=publication)
    _close_resent(effect, extracted.spool, ledger)
    assert effect.delivery
    effect.remember(Entry(delivery=effect.delivery, since=state.now, changes=changes), ledger)
    return effect


def _contents(extracted: Extracted, publication: Publication) -> dict[str, Any]:
    """The fields of a `Delivery` that say what its file holds."""
    members = extracted.profiles.skipped_members.together_with(publication.repeated_members)
    return {
        "records": publication.records,
        "skipped": extracted.profiles.skipped,
        "skipped_members": tuple(members.names),
        "skipped_member_count": members.count,
        "flags": dict(publication.flags),
        "flagged": publication.flagged,
        "mapping_version": extracted.mapping.version,
    }


def _close_resent(effect: Effect, spool: Spool | None, ledger: Ledger) -> None:
    assert effect.delivery
    for entry in resends.quarantines_closed_by(effect.delivery, spool, ledger):
        effect.close(entry)


def judged(
    delivery: Delivery,
    prepared: Prepared,
    state: State,
    again_with: dict[str, Baseline] | None = None,
) -> Effect:
    """Judge a file's shape, and hold or publish the file. Both arrivals and commands use this.

    `again_with` is None for a new file. For a file that was judged before, it has the baselines
    that an accept has just amended, which are not stored yet.
    """
    ledger, extracted = state.ledger, prepared.extracted
    assert extracted
    files = to_judge(delivery, extracted, ledger, seen_before=again_with is not None)
    stored = {name: ledger.baseline(name) for name in files}
    before = {name: up_to_date(stored[name], file.mapping) for name, file in files.items()}
    before |= again_with or {}
    changes, baselines = judge_together(files, before, _other_baselines(delivery, before, ledger))
    version = max(baseline.version for baseline in baselines.values())
    cause = next((change.summary for change in changes if change.action == "hold"), None)
    if cause:
        contents = _contents(extracted, publication_of(extracted, state))
        contents |= {"detail": cause, "baseline_version": version}
        delivery = decided(delivery, Outcome.HELD, state.now, **contents)
        effect = Effect(delivery=delivery)
        effect.remember(Entry(delivery=delivery, since=state.now, changes=changes), ledger)
    else:
        effect = publish(delivery, extracted, changes, state, baseline_version=version)
        # These invoices have been seen before, so they are no further evidence of what is usual.
        if effect.publication and effect.publication.has_only_repeats:
            baselines = before
    effect.changes = changes
    effect.checked_paths = sum(file.profile.path_count for file in files.values())
    for name, baseline in baselines.items():
        keep_baseline(effect, name, baseline, stored[name])
    return effect


def _other_baselines(
    delivery: Delivery, used: Container[str], ledger: Ledger
) -> Iterator[Baseline]:
    """The baselines of the carrier's other formats. Lazy, since only unread members need them."""
    for name in ledger.baseline_names(delivery.carrier or ""):
        if name not in used:
            yield ledger.baseline(name)


def keep_baseline(effect: Effect, name: str, baseline: Baseline, stored: Baseline) -> None:
    """Write only what has changed: for most files, that is nothing or the small evidence."""
    if not baseline.has_same_tallies(stored):
        effect.writes[entries.BASELINE + name] = baseline
    if baseline.evidence is not stored.evidence:
        effect.writes[entries.EVIDENCE + name] = baseline.evidence


def to_judge(
    delivery: Delivery, extracted: Extracted, ledger: Ledger, *, seen_before: bool
) -> dict[str, FileToJudge]:
    """The file's records in each format, by the name of their baseline."""
    return {
        baseline_name(delivery.carrier or "", extracted.mapping, format_name, ledger): FileToJudge(
            profile=profile,
            mapping=extracted.mapping.of_format(format_name),
            at=delivery.arrived_at,
            name=delivery.delivery_id,
            seen_before=seen_before,
        )
        for format_name, profile in extracted.profiles.by_format.items()
    }
