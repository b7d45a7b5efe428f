"""A lane works through one partition in a thread of its own, so its waits hold up no other."""

import itertools
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from confluent_kafka import TopicPartition

from freightfeed.errors import Interrupted, Outage
from freightfeed.health import Health
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.transactions import Aborted, Transactions
from freightfeed.limits import MIB
from freightfeed.logs import log
from freightfeed.metrics import LAG, STALLED, WAITING, Metrics, Reading

_BATCH = 500
_FULL_MESSAGES, _FULL_BYTES = 2000, 4 * MIB
_LONGEST_BACK_OFF = 10
_serials = itertools.count()


class Incoming(NamedTuple):
    offset: int
    timestamp: float
    value: bytes | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Shared:
    """What all lanes of a process use."""

    admin: Admin
    metrics: Metrics
    health: Health
    work_partitions: int
    fail: Callable[[BaseException], None]
    """Stops the process."""


class Lane(ABC):
    """Messages stay queued until their transaction commits, so a failure never needs a seek."""

    loop: ClassVar[str]
    reads: ClassVar[str]
    writes: ClassVar[tuple[str, ...]]

    def __init__(self, shared: Shared, partition: int) -> None:
        self.shared = shared
        self.partition = partition
        self.name = f"{self.loop}-{partition}#{next(_serials)}"
        self.end_offset = 0
        self.membership: Any = None
        """The consumer's group metadata. The loop sets it: only its thread may use the consumer."""
        self._topic = shared.admin.clients.topic(self.reads)
        self._queue: deque[Incoming] = deque()
        self._bytes_in = self._bytes_out = 0
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._may_finish = self._in_transaction = False
        self._transactions: Transactions | None = None
        self._done_offset = 0
        self._dropped_offset = -1
        self._progressed = time.monotonic()
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)

    @abstractmethod
    def open(self) -> int:
        """Catch up with what is committed, now that no other producer can add to it.

        Returns the first offset that is not done.
        """

    @abstractmethod
    def handle(self, batch: list[Incoming]) -> None:
        """Work on the batch, or on its start, in a `transaction`."""

    def close(self) -> None:  # noqa: B027
        """Called last, in the lane's thread."""

    # The loop's thread calls these.

    def start(self) -> None:
        self._thread.start()

    def offer(self, message: Incoming) -> None:
        if not self._queue:
            self._progressed = time.monotonic()
        self._queue.append(message)
        self._bytes_in += len(message.value or b"")
        self._wake.set()

    @property
    def fullness(self) -> float:
        waiting = self._bytes_in - self._bytes_out
        return max(len(self._queue) / _FULL_MESSAGES, waiting / _FULL_BYTES)

    def stop(self, *, may_finish: bool) -> None:
        """With `may_finish`, a transaction that has begun goes on while the broker answers."""
        self._may_finish = may_finish
        self._stopping.set()
        self._wake.set()

    def wait(self, seconds: float) -> bool:
        """Whether the lane has ended, after at most this long."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def readings(self) -> Iterator[Reading]:
        lag = waiting = stalled = 0.0
        if queue := self._queue.copy():
            lag = max(self.end_offset, queue[-1].offset + 1) - queue[0].offset
            waiting = max(time.time() - queue[0].timestamp, 0)
            stalled = time.monotonic() - self._progressed
        for gauge, value in ((LAG, lag), (WAITING, waiting), (STALLED, stalled)):
            yield gauge, (self.loop, str(self.partition)), value

    # The lane's own thread calls the rest.

    def progress(self) -> None:
        self._progressed = time.monotonic()
        self.alive()

    def alive(self) -> None:
        if self._stopping.is_set() and not (self._may_finish and self._in_transaction):
            raise Interrupted
        self.shared.health.beat(self.name)

    def outage(self, outage: Outage) -> None:
        if self._stopping.is_set():
            raise Interrupted
        self.shared.health.outage(self.name, outage)
        self.alive()

    def pause(self, seconds: float) -> None:
        self._stopping.wait(seconds)
        self.alive()

    def first_waiting(self, start: int) -> int:
        """The first offset still to be had, if the partition now begins at `start`."""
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
        self._progressed = time.monotonic()

    def _run(self) -> None:
        try:
            self._work()
        except Interrupted:
            pass
        except BaseException as error:
            self.shared.fail(error)
        finally:
            self._transactions = None
            self.close()
            self.shared.health.leave(self.name)

    def _work(self) -> None:
        failures = 0
        while True:
            try:
                self._step()
                failures = 0
                self.shared.health.recovered(self.name)
                continue
            except Outage as outage:
                self.outage(outage)
                if outage.dependency != "storage":
                    self._transactions = None
            except Aborted as aborted:
                self._transactions = None
                self.shared.metrics.aborted.inc()
                log.warning("transaction_aborted", seen_by=self.name, detail=str(aborted))
            self.pause(min(0.1 * 2 ** min(failures, 10), _LONGEST_BACK_OFF))
            failures += 1

    def _step(self) -> None:
        self.alive()
        if self._transactions is None:
            clients = self.shared.admin.clients
            identity = clients.topic(f"{self.loop}.{self.partition}")
            self._transactions = Transactions(
                clients, identity, self.writes, self.progress, self.outage
            )
            self._done_offset = self.open()
        self._wake.clear()
        # Only what is here now: a message that comes later has not been compared yet.
        waiting = self._queue.copy()
        while waiting and waiting[0].offset < self._done_offset:
            if waiting[0].offset <= self._dropped_offset:
                # The consumer went back, so the log was cut or made anew: these may not be done.
                self._transactions, self._dropped_offset = None, -1
                return
            self._dropped_offset = waiting.popleft().offset
            self._bytes_out += len(self._queue.popleft().value or b"")
        if waiting:
            self.handle(_next_batch(waiting))
        elif not self._stopping.is_set():
            self._wake.wait(0.5)


def _next_batch(waiting: deque[Incoming]) -> list[Incoming]:
    """The first messages, for as long as their offsets rise."""
    pairs = itertools.pairwise(itertools.islice(waiting, _BATCH))
    rising = itertools.takewhile(lambda pair: pair[0].offset < pair[1].offset, pairs)
    return [waiting[0], *(later for _, later in rising)]
