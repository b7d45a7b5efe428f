"""The topics: creating them, and refusing settings that would lose data."""

import time
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import TIMEOUT, Admin

_DAY_MS = 86_400_000


def _kept(days: int | None) -> dict[str, str]:
    retention = days * _DAY_MS if days else -1
    return {"cleanup.policy": "delete", "retention.ms": str(retention), "retention.bytes": "-1"}


TOPICS = {
    "arrivals": _kept(30),
    "invoices": _kept(30),
    "shape-changes": _kept(90),
    "deliveries": _kept(90),
    "quarantine": _kept(90),
    "work": _kept(None),
    # Only closed segments are compacted, so small ones keep a restore short.
    "state": {"cleanup.policy": "compact", "segment.bytes": str(64 * 1024 * 1024)},
}
_MUST_MATCH = {"work": ("cleanup.policy", "retention.ms", "retention.bytes")}


def create_topics(admin: Admin, partitions: int, replication: int | None) -> dict[str, bool]:
    """Create those that are missing. Returns whether each topic is new."""
    metadata = admin.metadata()
    copies = replication or min(3, len(metadata.brokers))
    shared = {
        "max.message.bytes": str(admin.clients.message_bytes),
        "min.insync.replicas": "2" if copies >= 3 else "1",
        "unclean.leader.election.enable": "false",
    }
    topics = [
        NewTopic(admin.clients.topic(name), partitions, copies, config=config | shared)
        for name, config in TOPICS.items()
    ]
    created = dict.fromkeys((topic.topic for topic in topics), False)
    missing = [topic for topic in topics if topic.topic not in metadata.topics]
    answers = admin.client.create_topics(missing, request_timeout=30) if missing else {}
    with admin.errors():
        for topic, answer in answers.items():
            try:
                answer.result()
                created[topic] = True
            except KafkaException as failure:
                if failure.args[0].code() < 0:  # The client's own errors, such as a time-out.
                    raise
                if failure.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise ConfigError(f"cannot create {topic}: {failure.args[0].str()}") from None
    _await_leaders(admin)
    return created


def _await_leaders(admin: Admin) -> None:
    """Brokers take up new topics a moment after they are created."""
    deadline = time.monotonic() + 30
    while True:
        try:
            for name in TOPICS:
                admin.ends(name, admin.partitions(name))
            return
        except (ConfigError, Outage):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def verify_topics(admin: Admin) -> int:
    """Raise ConfigError for all that would lose data; else return the work partitions' number."""
    counts = {name: len(admin.partitions(name)) for name in TOPICS}
    metadata = admin.metadata()
    problems = []
    if counts["work"] != counts["state"]:
        work, state = admin.clients.topic("work"), admin.clients.topic("state")
        problems.append(f"{work} and {state} need the same number of partitions")
    for name in TOPICS:
        topic = admin.clients.topic(name)
        resource = ConfigResource(ResourceType.TOPIC, topic)
        with admin.errors():
            answer = admin.client.describe_configs([resource], request_timeout=TIMEOUT)[resource]
            config = {key: str(entry.value) for key, entry in answer.result().items()}
        copies = len(metadata.topics[topic].partitions[0].replicas)
        faults = _faults(name, config, copies, admin.clients.message_bytes)
        problems += [f"{topic} needs {need} (it has {config[key]})" for key, need in faults]
    if problems:
        raise ConfigError("these topic settings would lose data: " + "; ".join(problems))
    return counts["work"]


def _faults(
    name: str, config: dict[str, str], copies: int, message_bytes: int
) -> Iterator[tuple[str, str]]:
    for key in _MUST_MATCH.get(name, ("cleanup.policy",)):
        if config.get(key, TOPICS[name][key]) != TOPICS[name][key]:
            yield key, f"{key}={TOPICS[name][key]}"
    if name == "arrivals":  # The gateway writes it, and hears of its own failures.
        return
    if int(config.get("max.message.bytes", message_bytes)) < message_bytes:
        yield "max.message.bytes", f"max.message.bytes of at least {message_bytes}"
    if config.get("unclean.leader.election.enable") == "true":
        yield "unclean.leader.election.enable", "unclean.leader.election.enable=false"
    if copies >= 3 and config.get("min.insync.replicas") == "1":
        yield "min.insync.replicas", "min.insync.replicas of at least 2"
