"""Which of a partition's work items is decided next.

Each carrier's items keep their order, but no carrier waits for another. The work topic is taken in
order for as long as its first item is soon ready. One that meets an outage, or keeps other carriers
waiting, is set aside in the state, and its carrier's later items follow it there. The topic and
each carrier with items aside are then lines that take turns.

The first items of each line are prepared ahead, within a limit that bounds the use of the spool.
A run of small files goes further ahead, since handing each over takes as long as reading it.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from freightfeed.delivery import entries
from freightfeed.delivery.entries import Waiting
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.prepare import Order
from freightfeed.kafka.crash_marker import CrashMarker
from freightfeed.kafka.lane import BATCH, Incoming
from freightfeed.kafka.preparation import SMALL_BYTES
from freightfeed.kafka.task import Task, Tools

PATIENCE_SECONDS = 0.5
"""How long the topic's first item may keep other carriers waiting."""
MORE_FIRSTS = 8
"""How many lines' first items may be in hand, beside those that are prepared ahead."""
_FURTHER_AHEAD = 8
_SMALL_SECONDS = 0.25
_TOPIC = None
_Line = str | None
"""A carrier with items aside, or the topic."""


class Agenda:
    def __init__(
        self,
        ledger: Ledger,
        marker: CrashMarker,
        tools: Tools,
        ahead: int,
        to_task: Callable[[Incoming], Task],
        order_of: Callable[[Task], Order | None],
    ) -> None:
        """`ahead` is how many files keep the pool busy."""
        self._ledger = ledger
        self._marker = marker
        self._tools = tools
        self._least_ahead = self._ahead = ahead
        self._to_task = to_task
        self._order_of = order_of
        self._tasks: dict[int, Task] = {}
        self._in_hand: set[Task] = set()
        self._aside: dict[str, deque[int]] = {}
        self._causes: dict[int, tuple[str | None, str | None]] = {}
        self._topic: deque[Incoming] = deque()
        self._is_more_on_topic = False
        self._lines: deque[_Line] = deque()
        self._unready: list[_Line] = []
        self._is_spool_short = False
        self.position = 0
        """The first offset that is neither decided nor set aside."""
        self.newly_waiting: list[Waiting] = []
        """The first items of lines, whose cause of waiting this round has changed."""

    def restore(self, position: int) -> None:
        """Follow the ledger, which has been rolled back to what is committed."""
        self.position, self._aside, self._causes = position, {}, {}
        for offset, carrier in self._ledger.waiting():
            self._aside.setdefault(carrier, deque()).append(offset)
        for task in [task for task in self._tasks.values() if self.is_done(task.offset)]:
            self.forget(task)

    def is_done(self, offset: int) -> bool:
        return offset < self.position and self._stored(offset) is None

    def first_aside(self) -> list[int]:
        return [offset for line in self._aside.values() for offset in islice(line, self._ahead)]

    def count_aside(self) -> dict[str, int]:
        return {carrier: len(line) for carrier, line in self._aside.items()}

    def firsts(self) -> list[Task]:
        """The first item of each line."""
        return [task for line in (*self._aside, _TOPIC) for task in islice(self._of(line), 1)]

    def begin_round(self, messages: list[Incoming]) -> None:
        self._topic, self._is_more_on_topic = deque(messages), len(messages) >= BATCH
        self._lines, self._unready, self.newly_waiting = deque([_TOPIC, *self._aside]), [], []

    def next_ready(self) -> Task | None:
        """It leaves its line only with `take`. A line that is not ready sits out until `retry`."""
        while self._lines:
            line = self._lines[0]
            if task := self._ready_on_topic() if line is _TOPIC else self._ready_aside(line):
                return task
            self._unready.append(self._lines.popleft())
        return None

    def take(self, task: Task) -> None:
        """The task that `next_ready` gave is decided."""
        self._in_hand.discard(task)
        if _is_small(task) and task.seconds_as_first() < _SMALL_SECONDS:
            self._ahead = self._least_ahead + _FURTHER_AHEAD
        line = self._lines[0]
        self._lines.rotate(-1)
        if line is _TOPIC:
            self.position = self._topic.popleft().offset + 1
        else:
            self._ledger.stage({entries.WAITING + str(self._aside[line].popleft()): None})
            # To the end, so that the next round starts with others.
            if rest := self._aside.pop(line):
                self._aside[line] = rest
        self._prepare_ahead(line)

    def retry(self) -> None:
        self._lines += self._unready
        self._unready = []

    def is_preparing_since(self, moment: float) -> bool:
        """Whether some file that is still in hand was begun after this moment."""
        return any(t.preparation and t.preparation.began > moment for t in self._in_hand)

    def forget(self, task: Task) -> None:
        task.drop()
        self._in_hand.discard(task)
        self._causes.pop(task.offset, None)
        self._marker.end_turn(task.offset, is_done=True)
        del self._tasks[task.offset]

    def drop_files(self) -> None:
        for task in self._tasks.values():
            task.drop()
        self._in_hand.clear()
        self._marker.release_turn()

    def _of(self, line: _Line) -> Iterator[Task]:
        if line is _TOPIC:
            return map(self._task_on_topic, self._topic)
        return map(self._task_aside, self._aside.get(line, ()))

    def _task_on_topic(self, message: Incoming) -> Task:
        if message.offset not in self._tasks:
            self._tasks[message.offset] = self._to_task(message)
        return self._tasks[message.offset]

    def _task_aside(self, offset: int) -> Task:
        if offset not in self._tasks:
            stored = self._stored(offset)
            assert stored
            self._tasks[offset] = Task(
                offset, stored.carrier, stored.item, stored.since, self._tools
            )
            self._causes[offset] = stored.cause, stored.root
        return self._tasks[offset]

    def _stored(self, offset: int) -> Waiting | None:
        return self._ledger.get(entries.WAITING + str(offset), Waiting)

    def _ready_on_topic(self) -> Task | None:
        while self._topic:
            task = self._task_on_topic(self._topic[0])
            if task.carrier not in self._aside:
                if self._is_ready(task, _TOPIC):
                    return task
                if not (task.outage or self._holds_up_others(task)):
                    return None
                self._unready.append(task.carrier)
            self._set_aside(task)
        return None

    def _ready_aside(self, carrier: str) -> Task | None:
        for task in islice(self._of(carrier), 1):
            if self._is_ready(task, carrier):
                return task
            if self._causes.get(task.offset, (None, None)) != (cause := _cause(task)) and cause[0]:
                self._store(task)
        return None

    def _holds_up_others(self, task: Task) -> bool:
        if task.seconds_as_first() < PATIENCE_SECONDS:
            return False
        return self._is_more_on_topic or any(t.carrier != task.carrier for t in self._of(_TOPIC))

    def _set_aside(self, task: Task) -> None:
        line = self._aside.setdefault(task.carrier, deque())
        line.append(task.offset)
        self._store(task)
        self.position = self._topic.popleft().offset + 1
        if len(line) > self._ahead and not task.preparation:
            del self._tasks[task.offset], self._causes[task.offset]  # Any number may wait.

    def _store(self, task: Task) -> None:
        cause, root = self._causes[task.offset] = _cause(task)
        waiting = Waiting(
            offset=task.offset,
            carrier=task.carrier,
            item=task.item,
            since=task.since,
            cause=cause,
            root=root,
        )
        self._ledger.stage({entries.WAITING + str(task.offset): waiting})
        if self._aside[task.carrier][0] == task.offset:
            self.newly_waiting.append(waiting)

    def _is_ready(self, first: Task, line: _Line) -> bool:
        first.refusal = first.refusal or self._marker.refusal(first.offset)
        if first.is_ready(self._order_of(first)):
            self._is_spool_short &= not first.preparation
            return self._marker.take_turn(first.offset)
        if first.seconds_as_first() > _SMALL_SECONDS:
            self._ahead = self._least_ahead
        if first.preparation is None:
            self._in_hand.discard(first)
            self._marker.end_turn(first.offset, is_done=False)
        if first.outage and first.outage.dependency == "spool":
            self._is_spool_short = True
            self._drop_ahead(self._in_hand - set(self.firsts()))
        elif first.outage:
            self._drop_ahead(
                {task for task in self._in_hand if task.carrier == first.carrier} - {first}
            )
        if first.is_due and self._has_room() and self._marker.take_turn(first.offset):
            self._start(first)
        if not first.outage:
            self._prepare_ahead(line)
        return False

    def _has_room(self) -> bool:
        """Small files stay in memory, and take no room on the spool disk."""
        return sum(not _is_small(task) for task in self._in_hand) < self._ahead + MORE_FIRSTS

    def _prepare_ahead(self, line: _Line) -> None:
        if large := {t for t in self._in_hand if t.preparation and t.preparation.has_given_up}:
            self._ahead = self._least_ahead
            self._drop_ahead(large)
        for place, task in enumerate(islice(self._of(line), self._ahead)):
            if len(self._in_hand) >= self._ahead or self._is_spool_short:
                return
            if task.preparation:
                continue
            is_plain = not (
                self._marker.is_suspect(task.offset) or self._marker.refusal(task.offset)
            )
            is_in_line = line is not _TOPIC or task.carrier not in self._aside
            if is_plain and is_in_line:
                task.is_ready(self._order_of(task))
                if task.is_due and not (task.outage or task.unfinished):
                    self._start(task, only_if_small=place >= self._least_ahead)

    def _start(self, task: Task, *, only_if_small: bool = False) -> None:
        task.start(only_if_small=only_if_small)
        self._in_hand.add(task)

    def _drop_ahead(self, tasks: set[Task]) -> None:
        for task in tasks:
            task.drop()
        self._in_hand -= tasks


def _is_small(task: Task) -> bool:
    size = task.preparation.size if task.preparation else None
    return size is not None and size <= SMALL_BYTES


def _cause(task: Task) -> tuple[str | None, str | None]:
    if task.outage:
        return str(task.outage), task.outage.root
    refusal = task.unfinished.refusal if task.unfinished else None
    return f"the file is in its grace period ({refusal.reason})" if refusal else None, None
