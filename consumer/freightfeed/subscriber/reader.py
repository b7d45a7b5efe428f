"""Consuming and decoding freightfeed's messages in a Python subscriber."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.errors import ConfigError
from freightfeed.kafka.clients import Clients
from freightfeed.limits import MIB
from freightfeed.settings import load_settings

_POLL_SECONDS, _CONNECT_SECONDS = 0.2, 30
_BATCH_RECORDS, _BATCH_BYTES = 1000, MIB


class Decoder:
    """Decodes a message of any release, in either framing, into this release's schema."""

    def __init__(
        self,
        schema_registry_url: str | None = None,
        *,
        username: str | None = None,
        password: str | None = None,
        token: str | None = None,
        ca_file: str | Path | None = None,
    ) -> None:
        """The arguments are for a Schema Registry. Each defaults to its FREIGHTFEED_ variable."""
        settings = load_settings(
            schema_registry_url=schema_registry_url,
            schema_registry_username=username,
            schema_registry_password=password,
            schema_registry_token=token,
            schema_registry_ca_file=ca_file,
        )
        self._decoder = TopicDecoder(settings)

    def decode(
        self,
        message: bytes,
        topic: Literal["invoices", "deliveries", "shape-changes", "quarantine"] = "invoices",
    ) -> dict[str, Any]:
        """A message's value as a dict, with Decimal amounts and date objects.

        Raises ForeignMessage for bytes that no known schema wrote, and Outage while the Schema
        Registry cannot be reached.
        """
        return self._decoder.decode(topic, message)


class Reader:
    """Gives each committed record at least once, starting where its consumer group left off."""

    def __init__(
        self,
        group: str,
        bootstrap_servers: str | None = None,
        *,
        follow: bool = True,
        **settings: Any,
    ) -> None:
        """With `follow=False`, the reader stops at the topic's end.

        `settings` are the service's own, such as `topic_prefix`, `kafka` or `schema_registry_url`.
        Each defaults to its FREIGHTFEED_ variable.
        """
        own = load_settings(bootstrap_servers=bootstrap_servers, **settings)
        self._clients, self._decoder, self._follow = Clients(own), TopicDecoder(own), follow
        self._group = group

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        """A batch is committed when you ask for the next. If you stop first, you get it again.

        Raises ConfigError if Kafka refuses the credentials or has no such topic, ForeignMessage for
        a message that no known schema wrote, and Outage if Kafka or the registry cannot be reached.
        """
        topic = self._clients.topic("invoices")
        consumer = self._clients.in_group(self._group, report_end=True)
        try:
            self._check(consumer, topic)
            consumer.subscribe([topic])
            ended: set[int | None] = set()
            while self._follow or not _has_ended(consumer, ended):
                if messages := self._take(consumer, ended):
                    yield [self._decoder.decode("invoices", m.value() or b"") for m in messages]
                    self._commit(consumer, messages)
        finally:
            consumer.close()

    def _check(self, consumer: Consumer, topic: str) -> None:
        """Without this check, a wrong address or topic would look like an empty topic."""
        try:
            topics = consumer.list_topics(timeout=_CONNECT_SECONDS).topics
        except KafkaException as failure:
            consumer.poll(0)  # Runs the error callback, which notes why the call failed.
            cause = self._clients.take_last_error() or failure.args[0]
            raise self._clients.translate(cause) from None
        if topic not in topics:
            raise ConfigError(f"there is no topic {topic}, or this user may not read it")

    def _take(self, consumer: Consumer, ended: set[int | None]) -> list[Message]:
        messages: list[Message] = []
        size, wait = 0, _POLL_SECONDS
        while len(messages) < _BATCH_RECORDS and size < _BATCH_BYTES:
            message, wait = consumer.poll(wait), 0
            if message is None:
                break
            if (error := message.error()) is None:
                messages.append(message)
                size += len(message)
            elif error.code() == KafkaError._PARTITION_EOF:
                ended.add(message.partition())
            elif error.code() != KafkaError._MAX_POLL_EXCEEDED:  # The consumer rejoins by itself.
                raise self._clients.translate(error)
        return messages

    def _commit(self, consumer: Consumer, messages: list[Message]) -> None:
        last = {message.partition(): message for message in messages}.values()
        offsets = [
            TopicPartition(m.topic() or "", m.partition() or 0, (m.offset() or 0) + 1) for m in last
        ]
        try:
            consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as failure:
            # If a rebalance or an outage stops the commit, the batch is read again, which is safe.
            if isinstance(problem := self._clients.translate(failure.args[0]), ConfigError):
                raise problem from None


def _has_ended(consumer: Consumer, ended: set[int | None]) -> bool:
    own = {each.partition for each in consumer.assignment()}
    return bool(own) and own <= ended
