"""Questions to the cluster about its topics and offsets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ClusterMetadata, OffsetSpec

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.clients import Clients

TIMEOUT = 5


class Admin:
    def __init__(self, clients: Clients) -> None:
        self.clients = clients
        self.client = clients.admin()

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raises Outage or ConfigError in place of the client's errors."""
        self.client.poll(0)
        try:
            yield
        except TimeoutError:
            raise Outage("broker", "it does not answer") from None
        except KafkaException as failure:
            self.client.poll(0)
            error: KafkaError = failure.args[0]
            if error.code() in (KafkaError._TRANSPORT, KafkaError._TIMED_OUT):
                error = self.clients.take_last_error() or error
            raise self.clients.translate(error) from None
        self.client.poll(0)
        self.clients.take_last_error()  # The call went through, so that trouble is over.

    def metadata(self) -> ClusterMetadata:
        with self.errors():
            return self.client.list_topics(timeout=TIMEOUT)

    def partitions(self, name: str) -> list[int]:
        topic = self.clients.topic(name)
        found = self.metadata().topics.get(topic)
        if found is None:
            raise ConfigError(f"the topic {topic} is missing; run `freightfeed topics create`")
        if not found.partitions:
            raise Outage("broker", f"the topic {topic} has no leader yet")
        return sorted(found.partitions)

    def ends(self, name: str, partitions: list[int]) -> dict[int, int]:
        """The offset past each partition's last message, open transactions included."""
        return self._offsets(name, partitions, OffsetSpec.latest())

    def starts(self, name: str, partitions: list[int]) -> dict[int, int]:
        return self._offsets(name, partitions, OffsetSpec.earliest())

    def committed(self, group: str, name: str, partition: int) -> int | None:
        """A group's offset, once no transaction is pending on it."""
        place = TopicPartition(self.clients.topic(name), partition)
        # A read_committed consumer waits for pending offsets. This one never joins the group.
        with self.errors(), closing(self.clients.consumer(group)) as consumer:
            [found] = consumer.committed([place], timeout=TIMEOUT)
            if found.error:
                raise KafkaException(found.error)
        return found.offset if found.offset >= 0 else None

    def _offsets(self, name: str, partitions: list[int], spec: OffsetSpec) -> dict[int, int]:
        if not partitions:
            return {}
        client = self.client
        try:
            return self._ask_leaders(client, name, partitions, spec)
        except Outage:
            # A client goes on asking with the leaders and epochs that it knew before an election.
            if self.client is client:
                self.client = self.clients.admin()
            raise

    def _ask_leaders(
        self, client: AdminClient, name: str, partitions: list[int], spec: OffsetSpec
    ) -> dict[int, int]:
        request = {TopicPartition(self.clients.topic(name), number): spec for number in partitions}
        with self.errors():
            answers = client.list_offsets(
                request, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=TIMEOUT
            )
            offsets = {
                place.partition: answer.result(2 * TIMEOUT).offset
                for place, answer in answers.items()
            }
        # When a leader cannot be reached, the client gives a negative offset and no error.
        # Taken for an end, it would make a partition that holds state look empty.
        if min(offsets.values()) < 0:
            raise Outage("broker", f"a leader of {self.clients.topic(name)} does not answer")
        return offsets
