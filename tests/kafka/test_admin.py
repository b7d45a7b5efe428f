from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException

from freightfeed.kafka.admin import Admin
from tests.harness.memory_broker import StoppedClock


def answering(*codes):
    answers = [Future() for _ in range(len(codes) + 1)]
    for answer, code in zip(answers, codes, strict=False):
        answer.set_exception(KafkaException(KafkaError(code)))
    answers[-1].set_result("members")
    return iter(answers).__next__


def test_a_coordinator_that_is_not_ready_is_asked_again_and_a_refusal_is_not():
    clients = SimpleNamespace(admin=lambda: None, settings=None, clock=StoppedClock())
    ask_coordinator = Admin(clients).ask_coordinator
    loading = answering(KafkaError.NOT_COORDINATOR, KafkaError.COORDINATOR_LOAD_IN_PROGRESS)
    assert ask_coordinator(loading) == "members"
    with pytest.raises(KafkaException):
        ask_coordinator(answering(KafkaError.GROUP_AUTHORIZATION_FAILED))
