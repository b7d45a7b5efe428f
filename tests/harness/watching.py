"""`freightfeed watch` beside a deployment, and the files that it finds."""

import json
import os
import sys
import time

from confluent_kafka import OFFSET_END, TopicPartition

from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.topic_reader import read_whole
from freightfeed.settings import Settings
from tests.harness.deployment import Replica

DAY = 86_400


def store(path, content, days_old=0):
    """As an upload does that keeps the file's own time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if days_old:
        os.utime(path, (time.time() - days_old * DAY,) * 2)
    return path


def start(deployment, *arguments):
    """A command as a process of its own, which reads the storage drivers' variables afresh."""
    log_file = deployment.folder / f"command-{len(deployment.replicas)}.log"
    command = [sys.executable, "-m", "freightfeed", *map(str, arguments)]
    deployment.replicas.append(Replica(command, deployment.env, log_file))
    return deployment.replicas[-1]


def start_watch(deployment, root, *options):
    return start(deployment, "watch", root, "--interval", 0.1, "--settle", 0, *options)


def once(deployment, *options):
    """The lines of its log."""
    done = deployment.cli("watch", deployment.inbox, "--once", "--settle", 0, *options)
    assert done.status == 0, done.err
    return [json.loads(line) for line in done.err.splitlines()]


def states(records):
    return {record["uri"].rpartition("/")[2]: record["state"] for record in records}


def expire(deployment, name):
    """Delete all that the topic has, as its retention would."""
    topic = deployment.topic(name)
    places = [TopicPartition(topic, number, OFFSET_END) for number in range(deployment.partitions)]
    for answer in deployment.admin.delete_records(places).values():
        answer.result(60)


def messages(deployment, name):
    settings = Settings(
        bootstrap_servers=deployment.cluster.bootstrap, topic_prefix=deployment.prefix
    )
    return list(read_whole(Admin(Clients(settings)), name))


def announced(deployment):
    """The names of the files in all arrival events, sorted."""
    events = (json.loads(message.value()) for message in messages(deployment, "arrivals"))
    return sorted(event["uri"].rpartition("/")[2] for event in events)
