"""What an outcome adds to its carrier's counts."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.state.entries import Outcome, Totals

Count = tuple[str, str, int]
"""The counter's name, its label (an outcome, reason, code or kind, or ""), and the amount."""


def counts_of(effect: Effect) -> Iterator[Count]:
    delivery = effect.delivery
    if delivery is None:
        return
    yield "deliveries", delivery.outcome.value, 1
    if delivery.outcome not in (Outcome.DISCARDED, Outcome.IGNORED):
        yield "file_bytes", "", delivery.size or 0
    if delivery.reason:
        yield "quarantined", delivery.reason.value, 1
    if delivery.outcome == Outcome.PUBLISHED:
        yield "invoices", "", delivery.records
        yield "skipped_records", "", delivery.skipped
        yield "skipped_members", "", delivery.skipped_member_count
        yield from (("flags", code, count) for code, count in delivery.flags.items())
    yield from (("shape_changes", str(change.kind), 1) for change in effect.changes)


def added(totals: Totals | None, more: Iterable[Count], now: datetime) -> Totals:
    totals = totals or Totals(since=now)
    counts = {name: dict(each) for name, each in totals.counts.items()}
    for name, value, count in more:
        each = counts.setdefault(name, {})
        each[value] = each.get(value, 0) + count
    return totals.model_copy(update={"counts": counts})
