"""What a transaction makes of its producer's answers. No broker takes part."""

import threading
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from confluent_kafka import KafkaError, KafkaException

from freightfeed.errors import Outage
from freightfeed.kafka.lanes import transactions
from freightfeed.kafka.lanes.transactions import Aborted, Transactions
from freightfeed.settings import Settings
from tests.harness.memory_broker import StoppedClock

INVOICE = (b"key", b"value", b"id")


@pytest.fixture
def kafka():
    producer, clock, outages = MagicMock(), StoppedClock(), []
    clients = SimpleNamespace(
        producer=lambda _: producer, clock=clock, settings=Settings(), topic=str, explain=str
    )
    clients.outage = lambda symptom: Outage("broker", symptom)
    made = Transactions(clients, "id", [], lambda: None, outages.append)

    def publish(meanwhile=lambda: None):
        with made.transaction(None, None):
            meanwhile()
            made.send_invoices([INVOICE], "trace")

    return SimpleNamespace(producer=producer, clock=clock, outages=outages, publish=publish)


def test_a_full_queue_is_drained_and_the_same_record_is_sent_again(kafka):
    kafka.producer.produce.side_effect = [BufferError, None]
    kafka.publish()
    first, second = kafka.producer.produce.call_args_list
    assert (first, kafka.producer.poll.call_count) == (second, 1)


def test_a_retriable_error_repeats_the_commit(kafka):
    timeout = KafkaException(KafkaError(KafkaError._TIMED_OUT, retriable=True))
    kafka.producer.commit_transaction.side_effect = [timeout, None]
    kafka.publish()
    assert (len(kafka.outages), kafka.producer.abort_transaction.called) == (1, False)


@pytest.mark.parametrize(
    ("code", "too_big"), [(KafkaError.MSG_SIZE_TOO_LARGE, True), (KafkaError._FENCED, False)]
)
def test_another_error_aborts_and_only_size_is_the_contents_fault(kafka, code, too_big):
    kafka.producer.commit_transaction.side_effect = [KafkaException(KafkaError(code))]
    with pytest.raises(Aborted) as caught:
        kafka.publish()
    assert (caught.value.too_big, kafka.producer.abort_transaction.called) == (too_big, True)


def test_a_call_to_send_offsets_that_never_returns_is_left_behind(kafka, monkeypatch):
    monkeypatch.setattr(transactions, "_CALL_SECONDS", 0.01)
    released = threading.Event()
    kafka.producer.send_offsets_to_transaction.side_effect = lambda *_: released.wait()
    with pytest.raises(Aborted, match="coordinator") as caught:
        kafka.publish()
    released.set()
    assert (caught.value.too_big, kafka.producer.produce.called) == (False, False)


@pytest.mark.parametrize("is_healthy", [True, False])
def test_running_out_of_time_is_the_contents_fault_only_on_a_healthy_broker(kafka, is_healthy):
    if not is_healthy:
        kafka.producer.produce.side_effect, kafka.producer.poll.return_value = [BufferError], 0
    with pytest.raises(Aborted) as caught:
        kafka.publish(lambda: kafka.clock.advance(601))
    assert (caught.value.too_big, kafka.producer.commit_transaction.called) == (is_healthy, False)
