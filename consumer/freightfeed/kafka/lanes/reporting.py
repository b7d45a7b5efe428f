"""Metrics and log lines for what a worker commits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Outcome, Result, Totals, Waiting
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.totals import Count, added, counts_of
from freightfeed.delivery.state.work import Announced, Command, WorkItem
from freightfeed.kafka.layout import partition_of
from freightfeed.logs import log
from freightfeed.metrics import (
    COUNTED,
    LAST_DELIVERY,
    NEWEST_OPEN,
    OLDEST_OPEN,
    OPEN,
    RUNNING_SINCE,
    SET_ASIDE,
    UNREGISTERED,
    Metrics,
    Sample,
)

_LOGGED = {"reason", "detail", "uri", "size", "records", "skipped", "flags", "replay_id", "closes"}
_LOGGED |= {"skipped_member_count", "duplicate_of"}


Counts = dict[str, list[Count]]
"""What a transaction adds to the counters, by `carrier` label."""


def report(
    decided: list[tuple[WorkItem, Effect]], sums: Counts, metrics: Metrics, now: datetime
) -> None:
    for carrier, counts in sums.items():
        metrics.count(carrier, counts)
    for item, effect in decided:
        if effect.delivery:
            _log_outcome(effect.delivery, effect)
        if isinstance(item, Announced):
            carrier = metrics.label(item.arrival.carrier if item.arrival else None)
            metrics.delay.labels(carrier).observe(max((now - item.sent_at).total_seconds(), 0))
        elif isinstance(result := effect.writes.get(entries.RESULT + item.id), Result):
            _log_command(item, result)


def report_waiting(heads: list[Waiting]) -> None:
    """Log why each carrier waits. `heads` has the first set-aside item of each such carrier."""
    for waiting in heads:
        facts = {"carrier": waiting.carrier, "detail": waiting.cause, "root": waiting.root}
        if isinstance(waiting.item, Announced) and (arrival := waiting.item.arrival):
            facts |= {"uri": arrival.uri, "audit_trace_id": arrival.audit_trace_id}
        known = {name: fact for name, fact in facts.items() if fact}
        (log.warning if waiting.cause else log.info)("set_aside", **known)


def stage_totals(sums: Counts, ledger: Ledger, now: datetime) -> None:
    """The running totals go in the same transaction as the outcomes that they count."""
    for carrier, counts in sums.items():
        key = entries.TOTALS + carrier
        ledger.stage({key: added(ledger.get(key, Totals), counts, now)})


def counts_by_label(effects: Iterable[Effect], metrics: Metrics) -> Counts:
    sums: dict[str, dict[tuple[str, str], int]] = defaultdict(lambda: defaultdict(int))
    for effect in effects:
        if effect.delivery:
            own = sums[metrics.label(effect.delivery.carrier)]
            for name, value, count in counts_of(effect):
                own[name, value] += count
    return {carrier: [(*what, n) for what, n in own.items()] for carrier, own in sums.items()}


def _log_command(command: Command, result: Result) -> None:
    log.info(
        "command",
        action=command.decision.action,
        by=command.decision.by,
        delivery_id=command.delivery_id,
        status=result.status,
        detail=result.message,
    )


def _log_outcome(delivery: Delivery, effect: Effect) -> None:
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


class StateGauges:
    """A copy of what one partition's state shows, for the thread that serves a scrape."""

    def __init__(self, partition: int, partitions: int, metrics: Metrics) -> None:
        self._partition, self._partitions = partition, partitions
        self._metrics = metrics
        self._readings: list[Sample] = []
        self._totals: dict[str, Totals] | None = None

    def update(self, ledger: Ledger, set_aside: dict[str, int]) -> None:
        label = self._metrics.label
        readings: list[Sample] = [(SET_ASIDE, (label(c),), n) for c, n in set_aside.items()]
        for delivery in ledger.latest():
            if delivery.carrier in self._metrics.carriers:
                at = delivery.decided_at.timestamp()
                readings.append((LAST_DELIVERY, (delivery.carrier,), at))
        for carrier, outcome, reason, count, oldest, newest in ledger.open_counts():
            labels = (label(carrier), outcome, reason or "shape")
            readings += [(OPEN, labels, count), (OLDEST_OPEN, labels, oldest)]
            readings.append((NEWEST_OPEN, labels, newest))
        self._readings, self._totals = readings, ledger.totals()

    def readings(self) -> Iterator[Sample]:
        yield from self._readings
        if (totals := self._totals) is not None:
            for carrier in self._metrics.carriers:
                if partition_of(carrier, self._partitions) == self._partition:
                    yield from _running(totals.get(carrier), carrier, "")
            # Unregistered carriers may be on any partition, so each has its own series.
            yield from _running(totals.get(UNREGISTERED), UNREGISTERED, str(self._partition))


def _running(totals: Totals | None, carrier: str, partition: str) -> Iterator[Sample]:
    """The samples of a carrier's running totals. A series with no count yet is given as zero."""
    labels = carrier, partition
    if totals:
        yield RUNNING_SINCE, labels, totals.since.timestamp()
    for counted in COUNTED:
        counts = totals.counts.get(counted.name, {}) if totals else {}
        for value, count in (dict.fromkeys(counted.values_for(carrier), 0) | counts).items():
            yield counted.running, (*labels, value) if value else labels, count
