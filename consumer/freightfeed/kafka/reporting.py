"""Metrics and log lines for what has been committed."""

from datetime import datetime

from freightfeed.delivery import entries
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Delivery, Result, Waiting
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.work import Announced, WorkItem
from freightfeed.logs import log
from freightfeed.metrics import LAST_DELIVERY, NEWEST_OPEN, OLDEST_OPEN, OPEN, Metrics, Reading

_LOGGED = {"reason", "detail", "uri", "size", "records", "skipped", "flags", "replay_id", "closes"}
_LOGGED |= {"skipped_member_count"}


def report(item: WorkItem, effect: Effect, metrics: Metrics, now: datetime) -> None:
    if delivery := effect.delivery:
        _count(delivery, effect, metrics)
        _log(delivery, effect)
    if isinstance(item, Announced):
        carrier = metrics.label(item.arrival.carrier if item.arrival else None)
        metrics.delay.labels(carrier).observe(max((now - item.sent_at).total_seconds(), 0))
    elif isinstance(result := effect.writes.get(entries.RESULT + item.id), Result):
        log.info(
            "command",
            action=item.decision.action,
            by=item.decision.by,
            delivery_id=item.delivery_id,
            status=result.status,
            detail=result.message,
        )


def report_waiting(firsts: list[Waiting]) -> None:
    """Each is the first of its carrier's items that are set aside."""
    for waiting in firsts:
        facts = {"carrier": waiting.carrier, "detail": waiting.cause, "root": waiting.root}
        if isinstance(waiting.item, Announced) and (arrival := waiting.item.arrival):
            facts |= {"uri": arrival.uri, "audit_trace_id": arrival.audit_trace_id}
        known = {name: fact for name, fact in facts.items() if fact}
        (log.warning if waiting.cause else log.info)("set_aside", **known)


def _count(delivery: Delivery, effect: Effect, metrics: Metrics) -> None:
    carrier = metrics.label(delivery.carrier)
    metrics.deliveries.labels(carrier, delivery.outcome).inc()
    if delivery.outcome != Outcome.DISCARDED:
        metrics.file_bytes.labels(carrier).inc(delivery.size or 0)
    if delivery.reason:
        metrics.quarantined.labels(carrier, delivery.reason).inc()
    if delivery.outcome == Outcome.PUBLISHED:
        metrics.invoices.labels(carrier).inc(delivery.records)
        metrics.skipped.labels(carrier).inc(delivery.skipped)
        metrics.skipped_members.labels(carrier).inc(delivery.skipped_member_count)
        for code, count in delivery.flags.items():
            metrics.flags.labels(carrier, code).inc(count)
    for change in effect.changes:
        metrics.shape_changes.labels(carrier, change.kind).inc()


def _log(delivery: Delivery, effect: Effect) -> None:
    about = log.bind(
        audit_trace_id=delivery.audit_trace_id,
        delivery_id=delivery.delivery_id,
        carrier=delivery.carrier,
    )
    if effect.checked_paths is not None:
        about.info(
            "shape_checked",
            paths=effect.checked_paths,
            records=delivery.records,
            changes=len(effect.changes),
            baseline_version=delivery.baseline_version,
        )
    waits = delivery.outcome in (Outcome.HELD, Outcome.QUARANTINED)
    facts = delivery.model_dump(include=_LOGGED, exclude_defaults=True)
    (about.warning if waits else about.info)(delivery.outcome.value, **facts)


def state_readings(ledger: Ledger, metrics: Metrics) -> list[Reading]:
    readings: list[Reading] = [
        (LAST_DELIVERY, (delivery.carrier,), delivery.decided_at.timestamp())
        for delivery in ledger.latest()
        if delivery.carrier == metrics.label(delivery.carrier) and delivery.carrier
    ]
    for carrier, outcome, reason, count, oldest, newest in ledger.open_totals():
        labels = (metrics.label(carrier), outcome, reason or "shape")
        readings += [(OPEN, labels, count), (OLDEST_OPEN, labels, oldest)]
        readings.append((NEWEST_OPEN, labels, newest))
    return readings
