"""One work item on its way to a decision.

The item's file is prepared in tries, one at a time. A try that meets an outage is repeated with a
growing pause, without limit. A try that is refused while the file may still be uploading is
repeated until the grace period ends. If the item's file or mapping changes, it starts afresh.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from freightfeed.clock import Clock
from freightfeed.delivery.files.prepare import Attempt, Order, Prepared, Preparer, is_outdated
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.work import Announced, WorkItem
from freightfeed.errors import Outage, Refusal
from freightfeed.kafka.lanes.preparation import Preparation

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.1, 10
_GRACE_RETRY_SHARE = 0.1
# A file that never stops changing is refused in the end.
_MOST_GRACE_PERIODS = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskContext:
    preparer: Preparer
    clock: Clock
    hanging_seconds: float
    outage_at: Callable[[str], Outage | None]
    """The outage of a URI's root, if one is known."""
    ledger: Ledger
    on_news: Callable[[], None]
    on_outage: Callable[[Outage], None]


def unreadable_item(origin: str, problem: str | None, event: bytes, now: datetime) -> Announced:
    """A work item that names no file, and so will be quarantined."""
    return Announced(origin=origin, sent_at=now, routed_at=now, problem=problem, event=event)


class Task:
    def __init__(
        self, offset: int, carrier: str, item: WorkItem, since: datetime, context: TaskContext
    ):
        self.offset = offset
        self.carrier = carrier
        self.item = item
        self.since = since
        self.order: Order | None = None
        self.preparation: Preparation | None = None
        """The try that is running, or that holds the prepared file."""
        self.outage: Outage | None = None
        self.unfinished: Prepared | None = None
        """The last try's refusal, while the file has its grace period."""
        self.refusal: Refusal | None = None
        """Set by the lane: the item is refused, whatever its file holds."""
        self.overruns = self.bugs = 0
        self._at_head_since: float | None = None
        self._context = context
        self._tries = 0
        self._retry_at = self._grace_ends = 0.0

    def is_ready(self, order: Order | None) -> bool:
        """Whether the item can be decided now. `order` names the file that it currently needs."""
        if order != self.order:
            self.drop()
            self.order, self.outage, self.unfinished = order, None, None
        if order is None:
            return True
        result = self.preparation.result if self.preparation else None
        if isinstance(result, Prepared):
            return self._is_final(result)
        if isinstance(result, Outage):
            self._fail(result)
        elif self.preparation is None or self.preparation.size is None:
            self._check_storage(order)
        elif self.outage and self.outage.dependency == "storage":
            self.outage = None
        return False

    @property
    def is_due(self) -> bool:
        now = self._context.clock.monotonic()
        return self.order is not None and self.preparation is None and now >= self._retry_at

    def seconds_at_head(self) -> float:
        """How long the task has been first on the topic, measured from the first call."""
        now = self._context.clock.monotonic()
        self._at_head_since = now if self._at_head_since is None else self._at_head_since
        return now - self._at_head_since

    def start(self) -> Preparation:
        assert self.order
        context = self._context
        attempt = Attempt(ledger=context.ledger, earlier=self.unfinished, refusal=self.refusal)
        prepare = partial(context.preparer.prepare, self.order)
        self.preparation = Preparation(
            prepare, attempt, self.order.arrival.size, context.clock, context.on_news
        )
        return self.preparation

    def drop(self) -> None:
        if self.preparation:
            self.preparation.close()
        self.preparation = None

    @property
    def prepared(self) -> Prepared | None:
        """What `decide` gets, once the task is ready."""
        result = self.preparation.result if self.preparation else None
        assert not isinstance(result, Outage)
        if self.refusal and not (result and result.is_known):
            return (result or Prepared(uri="")).refused(self.refusal)
        return result

    def _is_final(self, prepared: Prepared) -> bool:
        """Whether the item can be decided on this result. If not, another try will follow."""
        self.outage, now = None, self._context.clock.monotonic()
        if self.order and is_outdated(self.order, prepared, self._context.ledger):
            self.drop()
            return False
        grace = self._context.preparer.grace.total_seconds()
        if prepared.may_change and self.unfinished is None:
            self._grace_ends = now + grace * _MOST_GRACE_PERIODS
        if prepared.may_change and now < self._grace_ends:
            self.unfinished = prepared
            self._back_off(min(grace * _GRACE_RETRY_SHARE, _LAST_RETRY_SECONDS))
            return False
        return True

    def _check_storage(self, order: Order) -> None:
        now, context = self._context.clock.monotonic(), self._context
        if outage := context.outage_at(order.uri):
            self.drop()
            self.outage, self._tries, self._retry_at = outage, 0, now + _FIRST_RETRY_SECONDS
        elif self.preparation and now - self.preparation.progressed > context.hanging_seconds:
            self._fail(Outage("storage", "fetching a file makes no progress"))

    def _fail(self, outage: Outage) -> None:
        self.outage = outage
        self._context.on_outage(outage)
        self._back_off(_LAST_RETRY_SECONDS)

    def _back_off(self, longest: float) -> None:
        self.drop()
        pause = min(_FIRST_RETRY_SECONDS * 2 ** min(self._tries, 10), longest)
        self._tries, self._retry_at = self._tries + 1, self._context.clock.monotonic() + pause
