"""The topics: creating them, and refusing settings that would lose data."""

import time
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import TIMEOUT, Admin
from freightfeed.limits import MIB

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
_MAY_BE_FIXED = (
    "segment.bytes",
    "min.insync.replicas",
    "unclean.leader.election.enable",
    "max.message.bytes",
    "retention.bytes",
)


def create_topics(admin: Admin, partitions: int, replication: int | None) -> dict[str, bool]:
    """Create those that are missing. Returns whether each topic is new."""
    metadata = admin.metadata()
    copies = replication or min(3, len(metadata.brokers))
    shared = {
        "max.message.bytes": str(admin.clients.message_bytes),
        "min.insync.replicas": "2" if copies >= 3 else "1",
        "unclean.leader.election.enable": "false",
    }
    wanted = {admin.topic(name): config | shared for name, config in TOPICS.items()}
    missing = {topic: config for topic, config in wanted.items() if topic not in metadata.topics}

    def ask(configs: dict[str, dict[str, str]], *, only_try: bool = False) -> dict[str, KafkaError]:
        topics = [NewTopic(name, partitions, copies, config=c) for name, c in configs.items()]
        return _refusals(admin, topics, only_try)

    # A managed service fixes some settings, and refuses a topic that names them. We leave those
    # out, and `verify_topics` checks that the service's own values are safe.
    for topic in ask(missing, only_try=True):
        needed = {key: value for key, value in missing[topic].items() if key not in _MAY_BE_FIXED}
        missing[topic] = needed | {
            key: value
            for key, value in missing[topic].items()
            if key not in needed and not ask({topic: needed | {key: value}}, only_try=True)
        }
    for topic, error in ask(missing).items():
        if error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
            raise ConfigError(f"cannot create {topic}: {error.str()}")
        del missing[topic]
    _await_leaders(admin)
    return {topic: topic in missing for topic in wanted}


def _refusals(admin: Admin, topics: list[NewTopic], only_try: bool) -> dict[str, KafkaError]:
    refusals: dict[str, KafkaError] = {}
    if not topics:
        return refusals
    answers = admin.client.create_topics(topics, request_timeout=30, validate_only=only_try)
    with admin.errors():
        for topic, answer in answers.items():
            try:
                answer.result()
            except KafkaException as failure:
                if failure.args[0].code() < 0:  # The client's own errors, such as a time-out.
                    raise
                refusals[topic] = failure.args[0]
    return refusals


def _await_leaders(admin: Admin) -> None:
    """Brokers take up new topics a moment after they are created."""
    deadline = admin.clock.monotonic() + 30
    while True:
        try:
            for name in TOPICS:
                admin.ends(name, admin.partitions(name))
            return
        except (ConfigError, Outage):
            if admin.clock.monotonic() > deadline:
                raise
            time.sleep(0.1)


def verify_topics(admin: Admin) -> int:
    """Return the number of work partitions. Raises ConfigError if a setting would lose data."""
    counts = {name: len(admin.partitions(name)) for name in TOPICS}
    metadata = admin.metadata()
    problems = []
    if counts["work"] != counts["state"]:
        work, state = admin.topic("work"), admin.topic("state")
        problems.append(f"{work} and {state} need the same number of partitions")
    for name in TOPICS:
        topic = admin.topic(name)
        resource = ConfigResource(ResourceType.TOPIC, topic)
        with admin.errors():
            answer = admin.client.describe_configs([resource], request_timeout=TIMEOUT)[resource]
            config = {
                key: str(entry.value) for key, entry in answer.result().items() if entry.value
            }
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
    if name == "arrivals":  # Only gateways write it, and they see their own write errors.
        return
    if int(config.get("max.message.bytes", message_bytes)) < message_bytes:
        need = f"max.message.bytes of at least {message_bytes}"
        yield (
            "max.message.bytes",
            need + ", or a lower FREIGHTFEED_MAX_MESSAGE_BYTES" * (message_bytes > MIB),
        )
    if config.get("unclean.leader.election.enable") == "true":
        yield "unclean.leader.election.enable", "unclean.leader.election.enable=false"
    if copies >= 3 and config.get("min.insync.replicas") == "1":
        yield "min.insync.replicas", "min.insync.replicas of at least 2"
