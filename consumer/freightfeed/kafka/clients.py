"""Creates Kafka clients, and translates their errors into Outage or ConfigError."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.msk import MskSignIn
from freightfeed.limits import MESSAGE_OVERHEAD, MIB
from freightfeed.settings import Settings

Client = TypeVar("Client")

# The delivery guarantees depend on these properties, so settings cannot override them.
_FIXED = {
    *("acks", "request.required.acks", "enable.idempotence", "transactional.id"),
    *("transaction.timeout.ms", "message.timeout.ms", "delivery.timeout.ms", "message.max.bytes"),
    *("group.id", "enable.auto.commit", "auto.offset.reset", "isolation.level"),
    *("enable.partition.eof", "partition.assignment.strategy", "group.protocol"),
}
_SECRET_WORDS = ("password", "secret", "jaas", "key.pem", "oauthbearer.config", "passphrase")
_DENIED = {
    KafkaError.SASL_AUTHENTICATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
}
# librdkafka has one code for all failed sign-ins. Only the text shows that the broker refused.
_BROKERS_ANSWERS = ("SASL authentication error", "Unsupported SASL mechanism")
_TRANSIENT = (
    *("Local:", "Disconnected", "Too many connects", "Internal error"),
    "Cannot change principals",  # EKS Pod Identity renames its sessions. Reconnecting works.
)
_ERROR_LASTS_SECONDS = 60  # librdkafka reports a lasting error again every 30 seconds.
_SILENT = logging.Logger("librdkafka", logging.CRITICAL + 1)


class Clients:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.clock = clock or Clock()
        self.message_bytes = max(settings.max_message_bytes + MESSAGE_OVERHEAD, MIB)
        """The message size that topics must allow. It is at least 1 MiB, for events and state."""
        self._own = {
            name.lower().replace("_", "."): value.get_secret_value()
            for name, value in settings.kafka.items()
        }
        for name in sorted(_FIXED & set(self._own)):
            raise ConfigError(f"freightfeed sets the Kafka property {name} itself; remove it")
        region = settings.msk_iam_region
        self._msk = MskSignIn(region, self.clock) if region else None
        self._last_error: tuple[KafkaError, float] | None = None

    def topic(self, name: str) -> str:
        return f"{self.settings.topic_prefix}.{name}"

    def admin(self) -> AdminClient:
        return self._make(AdminClient, {})

    def producer(
        self, transactional_id: str | None = None, *, wait_ms: int = 0, linger_ms: int = 20
    ) -> Producer:
        """Without a transactional id, a message is retried for `wait_ms`. 0 means for ever."""
        properties: dict[str, Any] = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # As Java clients place keys.
            "compression.type": "lz4",
            "linger.ms": linger_ms,  # A commit or a flush does not wait for it.
            "message.max.bytes": self.message_bytes,
            "queue.buffering.max.kbytes": 2 * max(self.message_bytes, 8 * MIB) // 1024,
            "queue.buffering.max.messages": 2000,  # Each costs more memory than a small invoice.
            "retry.backoff.ms": 20,
            "message.timeout.ms": wait_ms,
        }
        if transactional_id:
            timeout_ms = self.settings.transaction_timeout_seconds * 1000
            properties |= {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": timeout_ms,
                "message.timeout.ms": timeout_ms,
                "socket.timeout.ms": min(30_000, timeout_ms - 100),
                # By default, a client that loses all brokers starts again from the bootstrap
                # servers, and sending offsets then hangs. We replace a failed producer instead.
                "metadata.recovery.strategy": "none",
            }
        return self._make(Producer, properties)

    def consumer(self, group: str, *, report_end: bool = False) -> Consumer:
        """A consumer in one of freightfeed's own groups, whose ids have the topics' prefix."""
        return self.in_group(self.topic(group), report_end=report_end)

    def in_group(self, group: str, *, report_end: bool = False, committed: bool = True) -> Consumer:
        """A consumer for the group with exactly this id. It joins only if it subscribes."""
        properties = {
            "group.id": group,
            "group.protocol": "classic",  # The newer protocol rejects our session settings.
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed" if committed else "read_uncommitted",
            "enable.partition.eof": report_end,
            # Partitions that stay with a replica keep working through a rebalance.
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": min(30_000, int(self._number("max.poll.interval.ms", 30_000))),
            "heartbeat.interval.ms": min(1000, self._number("session.timeout.ms", 3000) // 3),
            "queued.max.messages.kbytes": 4096,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
        }
        return self._make(Consumer, properties)

    def explain(self, error: KafkaError) -> str:
        text = redact(error.str())
        for name, value in self._own.items():
            if value and any(word in name for word in _SECRET_WORDS):
                text = text.replace(value, "***")
        return text

    def translate(self, error: KafkaError) -> Outage | ConfigError:
        """Refused credentials need a person to fix them. Any other error may be temporary."""
        if _is_denial(error) and not (self._msk and self._msk.outage):
            return ConfigError(f"Kafka refuses: {self.explain(error)}")
        return self.outage(self.explain(error))

    def outage(self, symptom: str) -> Outage:
        """An outage of the broker. If there is no token to sign in with, it names that cause."""
        cause = self._msk and self._msk.outage
        return Outage("broker", f"{cause.detail}; {symptom}" if cause else symptom)

    def take_last_error(self) -> KafkaError | None:
        """Return and clear the last recent connection error, which may explain a time-out."""
        last, self._last_error = self._last_error, None
        return last[0] if last and self.clock.monotonic() - last[1] < _ERROR_LASTS_SECONDS else None

    def _number(self, name: str, default: int) -> int:
        value = self._own.get(name, "")
        return int(value) if value.isdecimal() else default

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error, self.clock.monotonic()

    def _make(self, kind: Callable[[dict[str, Any]], Client], properties: dict[str, Any]) -> Client:
        shared = {
            "bootstrap.servers": self.settings.bootstrap_servers,
            "client.id": "freightfeed",
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 2000,
            # librdkafka writes plain text to standard error; its errors reach our log anyway.
            "log_level": 7 if "debug" in self._own else 0,
            "error_cb": self._note,
        }
        if "debug" not in self._own:
            shared["logger"] = _SILENT  # A fenced producer logs at any log_level.
        if self._msk:
            shared |= self._msk.properties()
        try:
            return kind(shared | properties | self._own)
        except KafkaException as error:
            raise ConfigError(f"Kafka settings: {self.explain(error.args[0])}") from None


def _is_denial(error: KafkaError) -> bool:
    if error.code() != KafkaError._AUTHENTICATION:
        return error.code() in _DENIED
    text = error.str()
    return any(sign in text for sign in _BROKERS_ANSWERS) and not any(
        sign in text for sign in _TRANSIENT
    )
