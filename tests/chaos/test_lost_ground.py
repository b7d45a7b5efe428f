"""A replica that finds the world changed: its partition taken, or its topic made anew."""

import signal
from contextlib import suppress

from confluent_kafka import KafkaException
from confluent_kafka.admin import NewTopic

from tests.chaos import traps
from tests.harness.batches import batch
from tests.harness.deployment import wait_for


def test_a_fenced_replica_carries_on_and_logs_only_json(deployment):
    folder = deployment.folder / "traps"
    folder.mkdir()
    (folder / "before-commit").write_text("freeze")
    frozen = deployment.start(traps.__name__)
    deployment.announce("a", batch("a"))
    wait_for((folder / f"sprung-{frozen.process.pid}").exists)
    successor = deployment.start()
    assert deployment.outcome("a")["outcome"] == "published"
    successor.stop()
    frozen.process.send_signal(signal.SIGCONT)
    assert deployment.deliver("b", batch("b"))["outcome"] == "published"
    wait_for(lambda: frozen.logs("transaction_aborted"))
    assert deployment.invoice_ids() == ["a-0", "b-0"]


def test_arrivals_are_routed_when_their_topic_is_made_anew_under_a_running_service(deployment):
    deployment.start()
    for name in "abc":
        deployment.deliver(name, batch(name))
    topic, admin = deployment.topic("arrivals"), deployment.admin
    admin.delete_topics([topic])[topic].result()

    def is_made():
        with suppress(KafkaException):  # The old one is not quite gone.
            admin.create_topics([NewTopic(topic, deployment.partitions)])[topic].result()
            return True

    wait_for(is_made)
    assert deployment.deliver("d", batch("d"))["outcome"] == "published"
