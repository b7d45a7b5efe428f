"""Numbering the deliveries that an earlier release has stored, once, when a lane restores them.

The deliveries are ordered by arrival time, and ties by their events' offsets. Each sequence is made
from the arrival time in microseconds, so it is comparable with those from `files.intake`.
"""

import re
from collections.abc import Callable

from freightfeed.clock import epoch_microseconds
from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.scratch_table import scratch_table

_NUMBER = re.compile(r"(?<=:)\d+")


def number_old_deliveries(ledger: Ledger, progress: Callable[[], None]) -> None:
    """Stage a sequence for each delivery that has none."""
    if not ledger.has_unnumbered():
        return
    with scratch_table(ledger.folder) as in_order:
        for entry, last_before in ledger.unnumbered():
            delivery = entry.delivery
            origin = _NUMBER.sub(lambda number: number[0].zfill(20), delivery.origin)
            key = f"{_arrival_time(delivery):020}/{origin}/{delivery.delivery_id}"
            # After a rollback, the earlier release adds files without numbers among numbered ones.
            # Such a file must come after all that were decided before it. `since` says when it was
            # decided, unless a command or a resend has changed the entry.
            is_untouched = delivery.decision is None and entry.closed_by is None
            in_order.put(key, b"%d" % (last_before if is_untouched else 0))
            progress()
        last: dict[str | None, int] = {}
        for key, floor in in_order.items():
            found = ledger.entry(key.rpartition("/")[2])
            assert found
            carrier = found.delivery.carrier
            sequence = _published_with(found, ledger)
            if sequence is None:
                least = max(last.get(carrier, 0), int(floor)) + 1
                sequence = last[carrier] = max(_arrival_time(found.delivery), least)
            delivery = found.delivery.model_copy(update={"sequence": sequence})
            ledger.stage_on_disk(found.model_copy(update={"delivery": delivery}))
            progress()


def _arrival_time(delivery: Delivery) -> int:
    """An event may announce any time, but a file cannot have arrived after it was decided."""
    return max(epoch_microseconds(min(delivery.arrived_at, delivery.decided_at)), 0)


def _published_with(entry: Entry, ledger: Ledger) -> int | None:
    """The sequence in the entry's receipts, which survives if a rollback drops the entry's own."""
    page = next(ledger.receipts.pages_of(entry.delivery.delivery_id), None)
    return page.sequence if page else None
