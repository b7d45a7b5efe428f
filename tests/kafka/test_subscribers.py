"""How long invoices wait for a subscriber group, on a real broker."""

import time
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.subscribers import SubscriberWatch
from freightfeed.metrics import Metrics
from freightfeed.settings import Settings
from tests.harness.deployment import wait_for

HOUR = 3600
WAITING = "freightfeed_subscriber_waiting_seconds"


def watching(cluster, prefix, group):
    settings = Settings(
        bootstrap_servers=cluster.bootstrap, topic_prefix=prefix, subscriber_groups=group
    )
    clients, metrics = Clients(settings), Metrics([])
    watch = SubscriberWatch(Admin(clients), metrics)

    def checked(name):
        watch.check()
        return metrics.registry.get_sample_value(name, {"group": group})

    return clients, checked


def test_only_committed_invoices_past_the_groups_offsets_count(deployment):
    group, topic = f"rates-{deployment.prefix}", deployment.topic("invoices")
    clients, checked = watching(deployment.cluster, deployment.prefix, group)
    producer = clients.producer(group)
    producer.init_transactions(30)

    def publish(partition, *hours_old, end=producer.commit_transaction):
        producer.begin_transaction()
        for hours in hours_old:
            sent = int((time.time() - hours * HOUR) * 1000)
            producer.produce(topic, b"invoice", partition=partition, timestamp=sent)
        producer.flush(30)
        end(30)

    def hours_after_reading(partition, offset):
        with closing(clients.in_group(group)) as consumer:
            consumer.commit(offsets=[TopicPartition(topic, partition, offset)], asynchronous=False)
        return pytest.approx(checked(WAITING) / HOUR, abs=0.1)

    assert checked(WAITING) == 0
    publish(0, 5, 3)
    publish(1, 4)
    publish(1, 9, end=producer.abort_transaction)
    publish(0, 8, end=lambda _: None)  # It stays open.
    assert checked(WAITING) == pytest.approx(5 * HOUR, abs=300)
    assert hours_after_reading(0, 1) == 4
    assert hours_after_reading(1, 1) == 3
    assert hours_after_reading(0, 2) == 0


def test_a_group_that_cannot_be_checked_is_counted_and_has_no_reading(cluster):
    _, checked = watching(cluster, "without-topics", "rates")
    assert checked("freightfeed_subscriber_check_failures_total") == 1
    assert checked(WAITING) is None


def test_a_replica_reports_each_named_group(deployment):
    deployment.producer.produce(
        deployment.topic("invoices"), b"", timestamp=int(time.time() - HOUR) * 1000
    )
    deployment.producer.flush(30)
    replica = deployment.start(subscriber_groups="rates, payments", pool_size=1)
    wait_for(lambda: replica.metric("subscriber_waiting_seconds", group="payments"))
    assert replica.metric("subscriber_waiting_seconds", group="rates") >= HOUR
