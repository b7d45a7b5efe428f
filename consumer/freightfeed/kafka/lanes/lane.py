"""A lane works through one partition in a thread of its own, so it never delays another lane.

The consumer's thread appends messages to the lane's queue. The lane takes them in batches, and a
message leaves the queue only once a committed offset has passed it.

Every failure is handled the same way: the lane drops its producer, backs off, and makes a new one,
which aborts any open transaction. The lane then resumes from what Kafka has committed.
"""

import itertools
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from confluent_kafka import TopicPartition

from freightfeed.clock import Clock
from freightfeed.errors import BadRelease, ConfigError, Interrupted, Outage
from freightfeed.health import Health
from freightfeed.kafka.lanes.broker import Broker
from freightfeed.kafka.lanes.transactions import Aborted, Transactions
from freightfeed.limits import MIB
from freightfeed.logs import log
from freightfeed.metrics import LAG, STALLED, WAITING, Metrics, Sample
from freightfeed.settings import Settings

BATCH = 500
_FULL_MESSAGES, _FULL_BYTES = 2000, 4 * MIB
_LONGEST_BACK_OFF, _LONGEST_WAIT = 10, 0.5
_serials = itertools.count()


class Incoming(NamedTuple):
    offset: int
    timestamp: float
    value: bytes | None


@dataclass(frozen=True, slots=True, kw_only=True)
class LaneContext:
    broker: Broker
    settings: Settings
    clock: Clock
    metrics: Metrics
    health: Health
    work_partitions: int
    fail: Callable[[BaseException], None]
    """Stops the process."""


class Lane(ABC):
    loop: ClassVar[str]
    reads: ClassVar[str]
    writes: ClassVar[tuple[str, ...]]

    def __init__(self, context: LaneContext, partition: int) -> None:
        self._broker = context.broker
        self._settings = context.settings
        self._clock = context.clock
        self._metrics = context.metrics
        self._health = context.health
        self._work_partitions = context.work_partitions
        self._fail = context.fail
        self.partition = partition
        self.name = f"{self.loop}-{partition}#{next(_serials)}"
        self.end_offset = 0
        self.membership: Any = None
        """The consumer's group metadata. The loop sets it: only its thread may use the consumer."""
        self.wake = threading.Event()
        """Set when there may be something new to do."""
        self.progressed = context.clock.monotonic()
        self.count_aside = 0
        self.oldest_aside: float | None = None
        """How many items are set aside, and the time of the oldest one."""
        self._topic = context.broker.topic(self.reads)
        self._queue: deque[Incoming] = deque()
        self._bytes_in = self._bytes_out = 0
        self._stopping = threading.Event()
        self._may_finish = self._in_transaction = False
        self._transactions: Transactions | None = None
        self._done_offset = 0
        self._dropped_offset = -1
        self._failures = 0
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)

    @abstractmethod
    def open(self) -> int:
        """Catch up with what is committed, now that no other producer can add to it.

        Returns the first offset that is not done.
        """

    @abstractmethod
    def handle(self, batch: list[Incoming]) -> float:
        """Work on some or all of the batch, in a `transaction`. The batch may be empty.

        Returns how many seconds the next call can wait, unless `wake` is set.
        """

    def close(self, *, crashed: bool) -> None:  # noqa: B027
        """Called last, in the lane's thread."""

    # The loop's thread calls the methods from here to `readings`.

    def start(self) -> None:
        self._thread.start()

    def offer(self, message: Incoming) -> None:
        if not (self._queue or self.count_aside):
            self.progressed = self._clock.monotonic()
        self._queue.append(message)
        self._bytes_in += len(message.value or b"")
        self.wake.set()

    @property
    def fullness(self) -> float:
        """At 1, the consumer should pause the partition."""
        waiting = self._bytes_in - self._bytes_out
        return max(len(self._queue) / _FULL_MESSAGES, waiting / _FULL_BYTES)

    def stop(self, *, may_finish: bool) -> None:
        """With `may_finish`, a transaction that has begun goes on while the broker answers."""
        self._may_finish = may_finish
        self._stopping.set()
        self.wake.set()

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds` for the lane to end, and return whether it has."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def readings(self) -> Iterator[Sample]:
        lag, waiting, stalled = float(self.count_aside), 0.0, 0.0
        times = [self.oldest_aside] if self.count_aside and self.oldest_aside else []
        if queue := self._queue.copy():
            lag += max(self.end_offset, queue[-1].offset + 1) - queue[0].offset
            times.append(queue[0].timestamp)
        if times:
            waiting = max(self._clock.now().timestamp() - min(times), 0)
            stalled = self._clock.monotonic() - self.progressed
        for gauge, value in ((LAG, lag), (WAITING, waiting), (STALLED, stalled)):
            yield gauge, (self.loop, str(self.partition)), value

    # The lane's own thread calls the rest.

    def progress(self) -> None:
        """Note that the work has moved forward, and call `alive`."""
        self.progressed = self._clock.monotonic()
        self.alive()

    def alive(self) -> None:
        """Feed the liveness probe. Raises Interrupted if the lane must stop."""
        if self._stopping.is_set() and not (self._may_finish and self._in_transaction):
            raise Interrupted
        self._health.beat(self.name)

    def outage(self, outage: Outage) -> None:
        if self._stopping.is_set():
            raise Interrupted
        self._health.outage(self.name, outage)
        self.alive()

    def first_waiting(self, start: int) -> int:
        """The first unhandled offset in the queue, or the partition's `start` if that is lower."""
        waiting = (m.offset for m in self._queue.copy() if m.offset >= self._done_offset)
        return min(next(waiting, start), start)

    @contextmanager
    def transaction(self, next_offset: int) -> Iterator[Transactions]:
        assert self._transactions
        self.alive()
        position = TopicPartition(self._topic, self.partition, next_offset)
        self._in_transaction = True
        try:
            with self._transactions.transaction(position, self.membership):
                yield self._transactions
        finally:
            self._in_transaction = False
        self._done_offset = next_offset
        self.progressed = self._clock.monotonic()

    def _run(self) -> None:
        crashed = False
        try:
            while True:
                seconds = self.step()
                # New messages must not cut a back-off short.
                (self._stopping if self._failures else self.wake).wait(seconds)
        except Interrupted:
            pass
        except BaseException as error:
            crashed = not isinstance(error, ConfigError | BadRelease)
            self._fail(error)
        finally:
            self._transactions = None
            self.close(crashed=crashed)
            self._health.leave(self.name)

    def step(self) -> float:
        """Do what can be done now. Returns the seconds to wait before the next step."""
        try:
            seconds = self._step()
        except Outage as outage:
            self.outage(outage)
        except Aborted as aborted:
            self._metrics.aborted.inc()
            log.warning("transaction_aborted", seen_by=self.name, detail=str(aborted))
        else:
            self._failures = 0
            self._health.recovered(self.name)
            return min(seconds, _LONGEST_WAIT)
        self._transactions, self._failures = None, self._failures + 1
        return float(min(0.05 * 2 ** min(self._failures, 10), _LONGEST_BACK_OFF))

    def _step(self) -> float:
        self.alive()
        if self._transactions is None:
            self._transactions = self._broker.transactions(
                f"{self.loop}.{self.partition}", self.writes, self.progress, self.outage
            )
            self._done_offset = self.open()
        self.wake.clear()
        # Work on a copy, so that a message which arrives meanwhile cannot skip the check below.
        waiting = self._queue.copy()
        while waiting and waiting[0].offset < self._done_offset:
            if waiting[0].offset <= self._dropped_offset:
                # The consumer went back, so the topic was truncated or created again. These
                # messages may be new despite their offsets, so ask Kafka what is committed.
                self._transactions, self._dropped_offset = None, -1
                return 0
            self._dropped_offset = waiting.popleft().offset
            self._bytes_out += len(self._queue.popleft().value or b"")
        return self.handle(_next_batch(waiting) if waiting else [])


def _next_batch(waiting: deque[Incoming]) -> list[Incoming]:
    """The first messages, for as long as their offsets rise."""
    pairs = itertools.pairwise(itertools.islice(waiting, BATCH))
    rising = itertools.takewhile(lambda pair: pair[0].offset < pair[1].offset, pairs)
    return [waiting[0], *(later for _, later in rising)]
