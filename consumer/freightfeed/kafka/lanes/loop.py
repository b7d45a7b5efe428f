"""A member of a consumer group. It only polls, so a slow file cannot make it miss a poll."""

import threading
from collections.abc import Callable, Iterator

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from freightfeed.errors import ConfigError
from freightfeed.kafka.lanes.lane import Incoming, Lane, LaneContext
from freightfeed.logs import log
from freightfeed.metrics import Sample

# We stop waiting for a lane that is silent for this long. The partition's next owner fences it.
_HANDOVER_SECONDS = 10
_COORDINATOR_MOVED = (
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)


class Loop:
    def __init__(
        self,
        kind: type[Lane],
        make_lane: Callable[[int], Lane],
        context: LaneContext,
        stopping: threading.Event,
    ) -> None:
        self.kind = kind
        self.lanes: dict[int, Lane] = {}
        self._make_lane = make_lane
        self._broker = context.broker
        self._clock = context.clock
        self._health = context.health
        self._fail = context.fail
        self._stopping = stopping
        self._topic = context.broker.topic(kind.reads)
        self._consumer = context.broker.consumer(kind.loop)
        self._paused: set[int] = set()
        self.thread = threading.Thread(target=self._run, name=kind.loop, daemon=True)
        context.metrics.gauge_sources.append(self._readings)

    def _readings(self) -> Iterator[Sample]:
        for lane in list(self.lanes.values()):
            yield from lane.readings()

    def _run(self) -> None:
        try:
            self._join()
            while not self._stopping.is_set():
                self._poll()
            for lane in self.lanes.values():
                lane.stop(may_finish=True)
            while any(map(self._is_finishing, self.lanes.values())):
                self._poll()
        except BaseException as error:
            self._fail(error)
        finally:
            self._revoke(self._consumer, [TopicPartition(self._topic, n) for n in self.lanes])
            self._consumer.close()

    def _join(self) -> None:
        self._consumer.subscribe(
            [self._topic], on_assign=self._assign, on_revoke=self._revoke, on_lost=self._revoke
        )

    def _is_finishing(self, lane: Lane) -> bool:
        return not lane.wait(0) and self._health.silence(lane.name) < _HANDOVER_SECONDS

    def _poll(self) -> None:
        self._health.beat(self.kind.loop)
        # Each message is handed on before the next poll, which may bring a rebalance.
        wait = 0.1
        for _ in range(500):
            message = self._consumer.poll(wait)
            if message is None:
                break
            self._dispatch(message)
            wait = 0
        self._share_membership()
        for number, lane in self.lanes.items():
            if number not in self._paused and lane.fullness >= 1:
                self._consumer.pause([TopicPartition(self._topic, number)])
                self._paused.add(number)
            elif number in self._paused and lane.fullness < 0.5:
                self._consumer.resume([TopicPartition(self._topic, number)])
                self._paused.discard(number)

    def _share_membership(self) -> None:
        membership = self._consumer.consumer_group_metadata()
        for lane in self.lanes.values():
            lane.membership = membership

    def _dispatch(self, message: Message) -> None:
        if error := message.error():
            self._report(error)
        elif lane := self.lanes.get(message.partition() or 0):
            # A producer may set no timestamp, or one so large that it is not a valid date.
            sent, now = message.timestamp()[1] / 1000, self._clock.now().timestamp()
            lane.offer(
                Incoming(message.offset() or 0, sent if 0 < sent < now else now, message.value())
            )

    def _report(self, error: KafkaError) -> None:
        problem = self._broker.translate(error)
        if isinstance(problem, ConfigError):
            raise problem
        if error.fatal():
            raise KafkaException(error)
        log.warning("consumer_error", seen_by=self.kind.loop, detail=problem.detail)
        if error.code() in _COORDINATOR_MOVED:
            # If the coordinator moves while librdkafka fetches the offsets of new partitions,
            # librdkafka never retries and never reads them. Rejoining the group makes it retry.
            self._consumer.unsubscribe()
            self._join()

    def _assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign(partitions)
        consumer.resume(partitions)  # A partition revoked while paused comes back paused.
        self._health.awaited.discard(self.kind.loop)
        if partitions and not self._stopping.is_set():
            for place in partitions:
                self.lanes[place.partition] = self._make_lane(place.partition)
            self._share_membership()
            for place in partitions:
                self.lanes[place.partition].start()
            log.info("assigned", loop=self.kind.loop, partitions=[p.partition for p in partitions])

    def _revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        numbers = [place.partition for place in partitions if place.partition in self.lanes]
        leaving = [self.lanes.pop(number) for number in numbers]
        self._paused.difference_update(numbers)
        for lane in leaving:
            lane.stop(may_finish=False)
        deadline = self._clock.monotonic() + _HANDOVER_SECONDS
        for lane in leaving:
            lane.wait(max(deadline - self._clock.monotonic(), 0))
        if numbers:
            log.info("revoked", loop=self.kind.loop, partitions=numbers)
