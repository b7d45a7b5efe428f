"""Which of a partition's work items is decided next, and which are prepared ahead.

Each carrier has one queue, and only the item at its head can be decided. That keeps the carrier's
items in order. Across carriers, items are normally decided in the order of the work topic, since
Kafka stores only one position for the partition.

An item that meets an outage, or keeps other carriers waiting, is *set aside*: it is stored in the
state, so that the position can move past it. It stays in its carrier's queue, and so the carrier's
later items are set aside too. Carriers with items aside take turns with the topic.

One budget limits how many files are prepared ahead, and with it the use of memory and of the spool
disk. It is the only back-pressure between the work topic and the pool. `room_for` says what each
file counts for.

The worker calls `begin_round` for each transaction, and then `next_ready` and `take` for each item.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice

from freightfeed.delivery.files.prepare import Order
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Waiting
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.kafka.lanes.crash_marker import CrashMarker
from freightfeed.kafka.lanes.lane import BATCH, Incoming
from freightfeed.kafka.lanes.preparation import Preparation
from freightfeed.kafka.lanes.task import Task, TaskContext

PATIENCE_SECONDS = 0.5
"""How long the topic's first item may keep other carriers waiting."""
EXTRA_HEADS = 8
"""Queue heads may exceed the budget by this much, so that one carrier cannot block the others."""
_MOST_AHEAD = 32
"""How far the scheduler looks into the topic, and into each carrier's items that are aside.
It bounds the threads too, since each file that is being prepared has one."""


class Scheduler:
    def __init__(
        self,
        ledger: Ledger,
        marker: CrashMarker,
        context: TaskContext,
        ahead: int,
        to_task: Callable[[Incoming], Task],
        order_of: Callable[[Task], Order | None],
    ) -> None:
        """`ahead` is the budget: the number of large files that keep the pool busy."""
        self._ledger = ledger
        self._marker = marker
        self._context = context
        self._ahead = ahead
        self._to_task = to_task
        self._order_of = order_of
        self._tasks: dict[int, Task] = {}
        """The tasks by offset. They survive a failed commit, so that no file is read twice."""
        self._started: set[Task] = set()
        """The tasks that are being prepared, or are prepared and not yet decided."""
        self._queues: dict[str, deque[int]] = {}
        """By carrier, the offsets of its undecided items. Those below `position` are aside."""
        self._topic: deque[Task] = deque()
        """The tasks from `position` on, in the topic's order."""
        self._is_more_on_topic = False
        self._turns: deque[Task] = deque()
        """The tasks that `next_ready` has yet to look at."""
        self._causes: dict[int, tuple[str | None, str | None]] = {}
        """By offset, the stored cause and storage root of an item that is set aside."""
        self._is_spool_short = False
        self.position = 0
        """The first offset that is neither decided nor set aside."""
        self.newly_waiting: list[Waiting] = []
        """The heads of carriers' queues whose cause of waiting has changed in this round."""

    def restore(self, position: int) -> None:
        """Rebuild the queues from the ledger, which has been rolled back to what is committed."""
        self.position, self._queues, self._topic, self._causes = position, {}, deque(), {}
        for offset, carrier in self._ledger.waiting():
            self._queues.setdefault(carrier, deque()).append(offset)
        for task in [task for task in self._tasks.values() if self.is_done(task.offset)]:
            self.forget(task)

    def is_done(self, offset: int) -> bool:
        return offset < self.position and self._stored(offset) is None

    def first_aside(self) -> list[int]:
        """The offsets of the items set aside that may be prepared first."""
        return [offset for carrier in self._queues for offset in self._front_aside(carrier)]

    def count_aside(self) -> dict[str, int]:
        on_topic = Counter(task.carrier for task in self._topic)
        counts = {name: len(queue) - on_topic[name] for name, queue in self._queues.items()}
        return {name: count for name, count in counts.items() if count}

    def heads(self) -> list[Task]:
        """The topic's first item, and each carrier's first item that is set aside."""
        aside = (queue[0] for queue in self._queues.values() if queue[0] < self.position)
        return [*islice(self._topic, 1), *map(self._task_aside, aside)]

    def begin_round(self, messages: list[Incoming]) -> None:
        """Queue the new tasks. `messages` are the work topic's messages from `position` on."""
        for message in messages[len(self._topic) :]:
            task = self._tasks.get(message.offset) or self._to_task(message)
            self._tasks[task.offset] = task
            self._topic.append(task)
            self._queues.setdefault(task.carrier, deque()).append(task.offset)
        self._is_more_on_topic, self.newly_waiting = len(messages) >= BATCH, []
        self.retry()

    def retry(self) -> None:
        """Have `next_ready` look again at the tasks that were not ready."""
        self._turns = deque(self.heads())

    def next_ready(self) -> Task | None:
        """A task that can be decided now. It stays in its queue until `take`."""
        while self._turns:
            task = self._turns.popleft()
            is_head = self._queues[task.carrier][0] == task.offset
            if is_head and self._is_ready(task):
                return task
            if task.offset < self.position:
                if (cause := _cause(task))[0] and cause != self._causes.get(task.offset):
                    self._store(task)
            elif not is_head or task.outage or self._holds_up_others(task):
                self._set_aside(task)
        self.prepare_ahead()
        return None

    def take(self, task: Task) -> None:
        """Remove from its queue the task that `next_ready` gave, now that it has been decided."""
        self._started.discard(task)
        queue = self._queues.pop(task.carrier)
        queue.popleft()
        if queue:  # It goes to the end, so that the next round starts with other carriers.
            self._queues[task.carrier] = queue
        if task.offset >= self.position:
            self._pass_first_on_topic()
        else:
            self._ledger.stage({entries.WAITING + str(task.offset): None})
            if queue and queue[0] < self.position:
                self._turns.append(self._task_aside(queue[0]))

    def prepare_ahead(self) -> None:
        """Start the next files, for as long as the budget has room."""
        room = 0 if self._is_spool_short else self._room_left()
        for task in self._next_in_line() if room > 0 else ():
            if task.preparation or self._marker.is_accused(task.offset):
                continue
            task.is_ready(self._order_of(task))
            if task.is_due and not (task.outage or task.unfinished):
                room -= self._start(task).room
                if room <= 0:
                    return

    def is_preparing_since(self, moment: float) -> bool:
        """Whether some file that is not yet decided was begun after this moment."""
        return any(t.preparation and t.preparation.began > moment for t in self._started)

    def forget(self, task: Task) -> None:
        """Call this once the task's decision is committed."""
        task.drop()
        self._started.discard(task)
        self._causes.pop(task.offset, None)
        self._marker.end_turn(task.offset, is_done=True)
        del self._tasks[task.offset]

    def drop_files(self) -> None:
        for task in self._tasks.values():
            task.drop()
        self._started.clear()
        self._marker.release_turn()

    def _next_in_line(self) -> Iterator[Task]:
        """The tasks to prepare next. Carriers with an outage are left out, to save the budget."""
        held_back = set()
        for head in self.heads():
            if head.outage or head.offset < self.position:
                held_back.add(head.carrier)
            if not head.outage:
                yield from map(self._task_aside, self._front_aside(head.carrier))
        yield from (t for t in islice(self._topic, _MOST_AHEAD) if t.carrier not in held_back)

    def _front_aside(self, carrier: str) -> list[int]:
        return [
            offset
            for offset in islice(self._queues[carrier], _MOST_AHEAD)
            if offset < self.position
        ]

    def _task_aside(self, offset: int) -> Task:
        if offset not in self._tasks:
            stored = self._stored(offset)
            assert stored
            self._tasks[offset] = Task(
                offset, stored.carrier, stored.item, stored.since, self._context
            )
            self._causes[offset] = stored.cause, stored.root
        return self._tasks[offset]

    def _stored(self, offset: int) -> Waiting | None:
        return self._ledger.get(entries.WAITING + str(offset), Waiting)

    def _holds_up_others(self, task: Task) -> bool:
        if task.seconds_at_head() < PATIENCE_SECONDS:
            return False
        return self._is_more_on_topic or any(t.carrier != task.carrier for t in self._topic)

    def _set_aside(self, task: Task) -> None:
        self._store(task)
        self._pass_first_on_topic()
        if not (task.preparation or task.offset in self._front_aside(task.carrier)):
            del self._tasks[task.offset], self._causes[task.offset]  # This keeps memory flat.

    def _pass_first_on_topic(self) -> None:
        self.position = self._topic.popleft().offset + 1
        self._turns += islice(self._topic, 1)

    def _store(self, task: Task) -> None:
        """Only a queue's head is stored with a cause. The others wait because of that head."""
        is_head = self._queues[task.carrier][0] == task.offset
        cause, root = self._causes[task.offset] = _cause(task) if is_head else (None, None)
        waiting = Waiting(
            offset=task.offset,
            carrier=task.carrier,
            item=task.item,
            since=task.since,
            cause=cause,
            root=root,
        )
        self._ledger.stage({entries.WAITING + str(task.offset): waiting})
        if is_head:
            self.newly_waiting.append(waiting)

    def _is_ready(self, head: Task) -> bool:
        """If the head of a queue is not ready, this starts its next try when that is due."""
        head.refusal = head.refusal or self._marker.refusal(head.offset)
        if head.is_ready(self._order_of(head)):
            self._is_spool_short &= not head.preparation
            return self._marker.take_turn(head.offset)
        if head.preparation is None:
            self._started.discard(head)
            self._marker.end_turn(head.offset, is_done=False)
        # Cancel the files that must wait for the outage to end, to free their part of the budget.
        if head.outage and head.outage.dependency == "spool":
            self._is_spool_short = True
            self._cancel(self._started - set(self.heads()))
        elif head.outage:
            self._cancel({task for task in self._started if task.carrier == head.carrier} - {head})
        may_start = head.is_due and self._room_left() + EXTRA_HEADS > 0
        if may_start and self._marker.take_turn(head.offset):
            self._start(head)
        return False

    def _room_left(self) -> float:
        return self._ahead - sum(t.preparation.room for t in self._started if t.preparation)

    def _start(self, task: Task) -> Preparation:
        self._started.add(task)
        return task.start()

    def _cancel(self, tasks: set[Task]) -> None:
        for task in tasks:
            task.drop()
        self._started -= tasks


def _cause(task: Task) -> tuple[str | None, str | None]:
    if task.outage:
        return str(task.outage), task.outage.root
    refusal = task.unfinished.refusal if task.unfinished else None
    return f"the file is in its grace period ({refusal.reason})" if refusal else None, None
