"""The router turns arrival events, with any key, into work items on their carrier's partition."""

from datetime import UTC, datetime

from freightfeed.delivery.arrivals.events import read_event
from freightfeed.delivery.state.work import Announced
from freightfeed.kafka.lanes.lane import Incoming, Lane
from freightfeed.kafka.layout import partition_of
from freightfeed.logs import log


class RouterLane(Lane):
    loop = "router"
    reads = "arrivals"
    writes = ("work",)

    _expected: int | None = None

    def open(self) -> int:
        offset = self._broker.committed(self.loop, self.reads, self.partition)
        if offset is not None and offset > self._broker.end(self.reads, self.partition):
            offset = None  # The topic was truncated, so the consumer starts from its beginning.
        self._expected = offset
        self._count_expired()
        return self._expected or 0

    def handle(self, batch: list[Incoming]) -> float:
        if not batch:
            return float("inf")
        if batch[0].offset != self._expected:
            self._count_expired()
        topic, settings = self._broker.topic(self.reads), self._settings
        ignored = 0
        with self.transaction(batch[-1].offset + 1) as transaction:
            for message in batch:
                announcements = read_event(
                    message.value, settings.key_pattern, settings.ignore, settings.sources
                )
                ignored += not announcements
                origin = f"{topic}:{self.partition}:{message.offset}"
                for index, found in enumerate(announcements):
                    item = Announced(
                        origin=f"{origin}:{index}" if len(announcements) > 1 else origin,
                        sent_at=datetime.fromtimestamp(message.timestamp, UTC),
                        routed_at=self._clock.now(),
                        arrival=found.arrival,
                        problem=found.problem,
                        event=found.event,
                    )
                    carrier = found.arrival.carrier if found.arrival else ""
                    partition = partition_of(carrier, self._work_partitions)
                    transaction.send("work", carrier, item.dump(), partition)
        self._expected = batch[-1].offset + 1
        self._metrics.ignored.inc(ignored)
        return 0

    def _count_expired(self) -> None:
        """Count, log and skip the arrivals that Kafka deleted before the router read them."""
        if self._expected is None:
            return
        start = self._broker.start(self.reads, self.partition)
        if (lost := self.first_waiting(start) - self._expected) > 0:
            with self.transaction(self._expected + lost):
                pass
            self._metrics.expired.inc(lost)
            log.error("offsets_expired", partition=self.partition, first=self._expected, count=lost)
            self._expected += lost
