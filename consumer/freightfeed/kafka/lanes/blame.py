"""Finding the work item that raises a bug or makes a commit fail, so that only it is refused.

An exception while deciding is blamed on the item being decided. A failed transaction may hold many
items, so they are committed again one at a time, and an item that fails alone is blamed.

If only one carrier's files raise a bug, they are quarantined, however many there are. If the files
of several carriers in a row raise one, the release itself is probably broken. The process then
stops, so that the whole backlog does not end up in quarantine.
"""

from freightfeed.clock import Clock
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Outcome, Position
from freightfeed.delivery.state.work import Announced
from freightfeed.errors import BadRelease, Reason, Refusal, refusal_for_bug
from freightfeed.kafka.lanes.task import Task, unreadable_item
from freightfeed.kafka.lanes.transactions import Aborted

_MOST_OVERRUNS = 2


class Blame:
    def __init__(self, max_internal_errors: int, clock: Clock) -> None:
        self._max_internal_errors = max_internal_errors
        self._clock = clock
        self._left_to_isolate = 0

    @property
    def is_isolating(self) -> bool:
        """Whether the next item must have a transaction to itself."""
        return self._left_to_isolate > 0

    def decided(self, effect: Effect, position: Position) -> None:
        """Count the carriers in a row whose files raise a bug. Raises BadRelease at the limit.

        The count is stored with the position, so that it survives a restart.
        """
        errors, delivery = position.internal_errors, effect.delivery
        if delivery and delivery.reason == Reason.INTERNAL_ERROR:
            errors = tuple(dict.fromkeys((*errors, delivery.carrier or "")))
            if len(errors) >= self._max_internal_errors:
                raise BadRelease(f"files of {len(errors)} carriers raised a bug: {delivery.detail}")
        elif delivery and delivery.outcome in (Outcome.PUBLISHED, Outcome.HELD):
            errors = ()
        if errors != position.internal_errors:
            effect.writes[entries.POSITION] = position.model_copy(
                update={"internal_errors": errors}
            )

    def raised(self, task: Task, error: Exception) -> None:
        """Refuse the item. If that raises too, drop its parsed arrival and refuse it again."""
        task.refusal, task.bugs = refusal_for_bug(error), task.bugs + 1
        if task.bugs == 2 and isinstance(task.item, Announced):
            task.item = unreadable_item(task.item.origin, None, task.item.event, self._clock.now())
        elif task.bugs >= 2:
            raise BadRelease(f"a bug prevents even quarantining an item: {task.refusal.detail}")

    def committed(self, count: int) -> None:
        self._left_to_isolate = max(self._left_to_isolate - count, 0)

    def commit_failed(self, tasks: list[Task], error: Exception) -> None:
        """Raises the error again if it is a bug, and the transaction held no item."""
        if isinstance(error, Aborted) and not error.too_big:
            return  # An outage or a rebalance, which is no item's fault.
        if len(tasks) > 1:
            self._left_to_isolate = len(tasks)
        elif tasks and isinstance(error, Aborted):
            _count_overrun(tasks[0])
        elif tasks:
            self.raised(tasks[0], error)
        elif not isinstance(error, Aborted):
            raise error


def _count_overrun(task: Task) -> None:
    task.overruns += 1
    if task.overruns >= _MOST_OVERRUNS:
        detail = (
            "publishing it failed twice, because it took longer than "
            "FREIGHTFEED_TRANSACTION_TIMEOUT_SECONDS or a message was too large for the broker"
        )
        task.refusal = Refusal(Reason.LIMIT_EXCEEDED, detail)
