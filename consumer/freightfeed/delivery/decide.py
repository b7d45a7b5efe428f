"""Decides what becomes of a work item, from its prepared file and the state. It changes nothing."""

from freightfeed.delivery.commands import results
from freightfeed.delivery.files import intake
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Order, Prepared
from freightfeed.delivery.state.work import Announced, WorkItem


def order_for(item: WorkItem, state: State) -> Order | None:
    """The file that must be prepared before the item is decided in this state."""
    if isinstance(item, Announced):
        return intake.order_for(item, state)
    return results.order_for(item, state)


def decide(item: WorkItem, prepared: Prepared | None, state: State) -> Effect:
    """For an item that needs no file, `prepared` is None or only carries a reason to refuse it."""
    if isinstance(item, Announced):
        return intake.take_in(item, prepared, state)
    return results.carry_out(item, prepared, state)
