"""Telling the file that kills the process from the files that were merely nearby.

A marker is stored before each batch. If it is still there when the partition is next opened, each
of its files has seen one crash. Those are then taken singly, from fetch to commit, while no other
file is parsed, so that further crashes count against the right file only.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime

from confluent_kafka import KafkaError, Message

from freightfeed.delivery import entries
from freightfeed.delivery.entries import Attempts
from freightfeed.delivery.reading import NotYet
from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.extract.spool import Spool
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.lane import Lane
from freightfeed.kafka.right_of_way import RightOfWay
from freightfeed.limits import MIB

CRASH_LIMIT = 3
OVERRUN_LIMIT = 2
_LARGE_BYTES = MIB
# The fewest tries before storage's answer is believed, however old the event is.
_FEWEST_TRIES = {Reason.NOT_FOUND: 1, Reason.UNREADABLE: 2}


class Supervision:
    """What a process's lanes share: the markers' producer, and turns at parsing."""

    def __init__(self, clients: Clients) -> None:
        # Not transactional, so a marker can still be taken back after its lane was fenced.
        self.producer = clients.producer(linger_ms=0)
        self.topic = clients.topic("state")
        # One large and one small file at a time: that bounds memory, and small files need not
        # wait for a large one. More would only fight over the interpreter.
        self.large, self.small = threading.Lock(), threading.Lock()
        self.right_of_way = RightOfWay()


class Record:
    """One partition's crashes, overruns and waits, by work offset."""

    def __init__(self, lane: Lane, supervision: Supervision) -> None:
        self.lane = lane
        self.supervision = supervision
        self.crashes: dict[int, int] = {}
        self.overruns: Counter[int] = Counter()
        self.tries: Counter[int] = Counter()

    def is_suspect(self, offset: int) -> bool:
        return offset in self.crashes or offset in self.overruns

    def forget_before(self, offset: int) -> None:
        for counts in (self.crashes, self.overruns, self.tries):
            for done in [key for key in counts if key < offset]:
                del counts[done]

    @contextmanager
    def marked(self, offsets: list[int]) -> Iterator[None]:
        """If the process dies within, these have seen one more crash. No other end counts."""
        locks = self.supervision
        with self.turn(locks.large, locks.small) if offsets[0] in self.crashes else nullcontext():
            try:
                self._store({n: self.crashes.get(n, 0) + 1 for n in offsets}, wait=True)
                yield
            finally:
                self._store({}, wait=False)

    @contextmanager
    def turn(self, *locks: "threading.Lock") -> Iterator[None]:
        with ExitStack() as stack:
            for lock in locks:
                while not lock.acquire(timeout=0.1):
                    self.lane.progress()
                stack.callback(lock.release)
            yield

    def _store(self, more: dict[int, int], *, wait: bool) -> None:
        answers: list[KafkaError | None] = []

        def note(error: KafkaError | None, message: Message) -> None:
            answers.append(error)

        producer, marker = self.supervision.producer, Attempts(crashes=self.crashes | more).dump()
        producer.produce(
            self.supervision.topic, marker, entries.ATTEMPTS, self.lane.partition, on_delivery=note
        )
        for waited_ms in range(0, 10**9, 2) if wait else ():
            # Short polls, since another lane's poll may be the one that brings our answer.
            producer.poll(0.002)
            if answers:
                break
            self.lane.alive()
            if waited_ms % 3000 == 2998:
                self.lane.outage(Outage("broker", "it takes no messages"))
        if answers and answers[0]:
            raise self.lane.shared.admin.clients.translate(answers[0])

    def settle(self) -> None:
        """See the last marker stored, before the partition's next owner reads it."""
        self.supervision.producer.flush(3)


@dataclass(slots=True)
class WorkAttempt:
    """One try at one work item; see `delivery.reading.Attempt`."""

    record: Record
    offset: int
    routed_at: datetime | None
    spools: ExitStack = field(default_factory=ExitStack)

    def progress(self) -> None:
        self.record.lane.progress()
        # At the limit a file is still fetched, for its id. One more crash shows that this kills.
        self._refuse_from(CRASH_LIMIT + 1)

    def own(self, spool: Spool) -> None:
        self.spools.callback(spool.close)

    def wait_if_early(self, refusal: Refusal) -> None:
        if refusal.reason not in _FEWEST_TRIES:
            return
        self.record.tries[self.offset] += 1
        grace = self.record.lane.shared.admin.clients.settings.grace_seconds
        age = (datetime.now(UTC) - self.routed_at).total_seconds() if self.routed_at else grace
        if abs(age) < grace or self.record.tries[self.offset] < _FEWEST_TRIES[refusal.reason]:
            raise NotYet

    def parsing(self, size: int) -> AbstractContextManager[None]:
        record, locks = self.record, self.record.supervision
        self._refuse_from(CRASH_LIMIT)
        if record.overruns[self.offset] >= OVERRUN_LIMIT:
            detail = "its transaction twice passed FREIGHTFEED_TRANSACTION_TIMEOUT_SECONDS"
            raise Refusal(Reason.LIMIT_EXCEEDED, f"{detail} or the broker's message size")
        if self.offset in record.crashes:
            return nullcontext()  # `marked` has taken both turns.
        return record.turn(locks.large if size > _LARGE_BYTES else locks.small)

    def _refuse_from(self, limit: int) -> None:
        if (crashes := self.record.crashes.get(self.offset, 0)) >= limit:
            raise Refusal(Reason.CRASH_LOOP, f"the process died {crashes} times on this file")
