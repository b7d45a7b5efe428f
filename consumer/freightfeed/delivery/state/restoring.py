"""What must change in exported state before other topics can take it."""

from collections.abc import Callable, Iterator

from freightfeed.delivery.state.entries import Delivery, Entry, Outcome, Totals
from freightfeed.delivery.state.totals import added


def summed(first: Totals, second: Totals) -> Totals:
    """For two partitions that become one."""
    earlier, later = sorted((first, second), key=lambda totals: totals.since)
    more = ((name, *each) for name, counts in later.counts.items() for each in counts.items())
    return added(earlier, more, earlier.since)


def is_spent(entry: Entry) -> bool:
    """Whether to drop it. A closed `bad_event` has an offset as its id, which new topics reuse."""
    return entry.delivery.arrival is None and not entry.is_open


def caught_up(outcome: Delivery, entry_of: Callable[[str], Entry | None]) -> Iterator[Entry]:
    """The entries as they are after an outcome that came later than the export."""

    def is_news_to(entry: Entry) -> bool:
        return max(entry.delivery.decided_at, entry.since) < outcome.decided_at

    if outcome.outcome not in (Outcome.DUPLICATE, Outcome.IGNORED):
        own = entry_of(outcome.delivery_id)
        if own is None or is_news_to(own):
            lasting = {"copies": own.copies, "acceptances": own.acceptances} if own else {}
            yield Entry(delivery=outcome, since=outcome.decided_at).model_copy(update=lasting)
    for closed in filter(None, map(entry_of, outcome.closes)):
        if closed.is_open and is_news_to(closed):
            yield closed.replaced_by(outcome)
