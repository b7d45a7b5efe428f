"""The consumer's loop and the router's lane. No broker takes part."""

import json
import queue
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, TopicPartition

from freightfeed.delivery.state.work import WORK_ITEM
from freightfeed.health import Health
from freightfeed.kafka.lanes.lane import LaneContext
from freightfeed.kafka.lanes.loop import Loop
from freightfeed.kafka.lanes.router import RouterLane
from freightfeed.metrics import Metrics
from freightfeed.settings import Settings
from tests.harness.deployment import wait_for
from tests.harness.memory_broker import MemoryBroker, StoppedClock

PLACE = [TopicPartition("arrivals", 0)]


class ScriptedConsumer:
    """Each poll calls the next function of the script, and gives what that returns."""

    def __init__(self):
        self.script = queue.Queue()
        self.is_paused = self.is_closed = False

    def subscribe(self, topics, on_assign, on_revoke, on_lost):
        self.assign, self.revoke = partial(on_assign, self, PLACE), partial(on_revoke, self, PLACE)
        self.assign()

    def unsubscribe(self):
        self.revoke()

    def poll(self, seconds):
        try:
            return self.script.get(timeout=seconds)()
        except queue.Empty:
            return None

    def pause(self, places):
        self.is_paused = True

    def resume(self, places):
        self.is_paused = False

    def close(self):
        self.is_closed = True

    def incremental_assign(self, places):
        pass

    def consumer_group_metadata(self):
        pass


@pytest.fixture
def router():
    broker, clock, consumer, failures = MemoryBroker(), StoppedClock(), ScriptedConsumer(), []
    broker.consumer = lambda group: consumer
    metrics, stopping = Metrics([]), threading.Event()
    shared = LaneContext(
        broker=broker,
        settings=Settings(),
        clock=clock,
        metrics=metrics,
        health=Health(metrics, 300, ["/inbox"], clock),
        work_partitions=1,
        fail=failures.append,
    )
    loop = Loop(RouterLane, partial(RouterLane, shared), shared, stopping)

    def bring(*offsets, padding=0):
        for offset in offsets:
            event = (
                json.dumps({"uri": f"/inbox/{offset}", "carrier": "A"}).encode() + b" " * padding
            )
            facts = {"error": None, "partition": 0, "offset": offset, "value": event}
            facts["timestamp"] = (0, -1)
            message = SimpleNamespace(**{k: lambda v=v: v for k, v in facts.items()})
            broker.topics["arrivals"].append((None, event))
            consumer.script.put(lambda message=message: message)

    def routed():
        return [WORK_ITEM.validate_json(value) for _, value in broker.topics["work"]]

    loop.thread.start()
    yield SimpleNamespace(**locals())
    stopping.set()
    loop.thread.join()
    assert (failures, consumer.is_closed) == ([], True)


def test_an_event_without_a_timestamp_gets_the_clocks(router):
    router.clock.advance(3600)
    router.bring(0)
    [item] = wait_for(router.routed)
    assert item.routed_at == router.clock.now()
    assert abs((item.sent_at - router.clock.now()).total_seconds()) < 0.001


def test_what_a_partition_brings_again_after_a_rebalance_is_routed_once(router):
    router.bring(0, 1)
    wait_for(lambda: len(router.routed()) == 2)
    router.consumer.script.put(router.consumer.revoke)
    router.consumer.script.put(router.consumer.assign)
    router.bring(0, 1, 2)
    wait_for(lambda: len(router.routed()) >= 3)
    assert [item.origin for item in router.routed()] == [f"arrivals:0:{n}" for n in range(3)]


@pytest.mark.parametrize(("count", "padding"), [(2500, 0), (30, 200_000)])
def test_a_partition_is_paused_while_its_lane_is_behind(router, count, padding):
    commits = threading.Event()
    router.broker.before_commit = lambda sent: commits.wait(60)
    router.bring(*range(count), padding=padding)
    wait_for(lambda: router.consumer.is_paused)
    commits.set()
    wait_for(lambda: not router.consumer.is_paused and len(router.routed()) == count)


@pytest.mark.parametrize(
    ("code", "rejoins"), [(KafkaError.NOT_COORDINATOR, True), (KafkaError._TRANSPORT, False)]
)
def test_the_loop_joins_again_when_its_coordinator_has_moved(router, code, rejoins):
    router.broker.translate = lambda error: SimpleNamespace(detail=error.str())
    router.bring(0)
    wait_for(router.routed)
    first_lane = router.loop.lanes[0]
    router.consumer.script.put(lambda: SimpleNamespace(error=lambda: KafkaError(code)))
    router.bring(1)
    wait_for(lambda: len(router.routed()) == 2)
    assert (router.loop.lanes[0] is not first_lane) == rejoins
