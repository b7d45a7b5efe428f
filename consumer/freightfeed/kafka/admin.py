"""Questions to the cluster about its topics and offsets."""

import time
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import TypeVar

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ClusterMetadata, OffsetSpec

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.clients import Clients

TIMEOUT = 5
_QUIET_WAIT_SECONDS = 30
# A new cluster, or one whose broker has just restarted, gives these for a moment.
_COORDINATOR_NOT_READY = (
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
)
_COORDINATOR_SECONDS = 15
T = TypeVar("T")


class Admin:
    """Topics and groups are named without their prefix."""

    def __init__(self, clients: Clients) -> None:
        self.clients = clients
        self.client = clients.admin()
        self.settings = clients.settings
        self.clock = clients.clock

    def topic(self, name: str) -> str:
        return self.clients.topic(name)

    def ask_coordinator(self, ask: Callable[[], Future[T]]) -> T:
        """Ask again for as long as a group's coordinator is loading or moving."""
        deadline = self.clock.monotonic() + _COORDINATOR_SECONDS
        while True:
            try:
                return ask().result(2 * TIMEOUT)
            except KafkaException as failure:
                is_transient = failure.args[0].code() in _COORDINATOR_NOT_READY
                if not is_transient or self.clock.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raises Outage or ConfigError in place of the client's errors."""
        self.client.poll(0)
        try:
            yield
        except TimeoutError:
            raise self.clients.outage("it does not answer") from None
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
        topic = self.topic(name)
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

    def quiet_end(self, name: str, partition: int) -> int:
        """An end offset at which no transaction was open, so that reading up to it splits none."""
        deadline, latest = self.clock.monotonic() + _QUIET_WAIT_SECONDS, OffsetSpec.latest()
        while True:
            # Get the stable offset first. If the later end equals it, no transaction was open.
            stable = self._offsets(name, [partition], latest, IsolationLevel.READ_COMMITTED)
            if stable == self.ends(name, [partition]):
                return stable[partition]
            if self.clock.monotonic() > deadline:
                raise Outage(
                    "broker",
                    f"a transaction stays open on {self.topic(name)}; if its process was "
                    "killed, it ends when that process starts again or when it times out",
                )
            time.sleep(0.05)

    def topic_id(self, name: str) -> str | None:
        """The topic's id, which changes if the topic is recreated. None on old brokers."""
        topic = self.topic(name)
        with self.errors():
            answers = self.client.describe_topics(TopicCollection([topic]), request_timeout=TIMEOUT)
            found = answers[topic].result(2 * TIMEOUT).topic_id
        return str(found) if found and found.get_most_significant_bits() else None

    def members(self, group: str, unless: Container[int] = ()) -> int | None:
        """The number of members. None if the broker answers with an error code in `unless`."""
        name = self.topic(group)
        with self.errors():
            describe = self.client.describe_consumer_groups
            try:
                found = self.ask_coordinator(
                    lambda: describe([name], request_timeout=TIMEOUT)[name]
                )
                return len(found.members)
            except KafkaException as failure:
                if failure.args[0].code() == KafkaError.GROUP_ID_NOT_FOUND:
                    return 0
                if failure.args[0].code() in unless:
                    return None
                raise

    def committed(self, group: str, name: str, partition: int) -> int | None:
        """A group's offset, once no transaction is pending on it."""
        return self.offsets_of(self.topic(group), name, [partition]).get(partition)

    def offsets_of(
        self, group_id: str, name: str, partitions: list[int], *, settled: bool = True
    ) -> dict[int, int]:
        """The committed offsets of any group, by its whole id, for the partitions that have one.

        With `settled`, it waits for transactions that are about to change them.
        """
        places = [TopicPartition(self.topic(name), number) for number in partitions]
        # The admin client's own call for this crashes the process when a coordinator moves.
        with self.errors(), closing(self.clients.in_group(group_id, committed=settled)) as consumer:
            found = consumer.committed(places, timeout=TIMEOUT)
            for error in filter(None, (place.error for place in found)):
                raise KafkaException(error)
        return {place.partition: place.offset for place in found if place.offset >= 0}

    def _offsets(
        self,
        name: str,
        partitions: list[int],
        spec: OffsetSpec,
        level: IsolationLevel = IsolationLevel.READ_UNCOMMITTED,
    ) -> dict[int, int]:
        if not partitions:
            return {}
        client = self.client
        try:
            return self._ask_leaders(client, name, partitions, spec, level)
        except Outage:
            # After a leader election, a client keeps using stale leaders and epochs, so replace it.
            if self.client is client:
                self.client = self.clients.admin()
            raise

    def _ask_leaders(
        self,
        client: AdminClient,
        name: str,
        partitions: list[int],
        spec: OffsetSpec,
        level: IsolationLevel,
    ) -> dict[int, int]:
        request = {TopicPartition(self.topic(name), number): spec for number in partitions}
        with self.errors():
            answers = client.list_offsets(request, isolation_level=level, request_timeout=TIMEOUT)
            offsets = {
                place.partition: answer.result(2 * TIMEOUT).offset
                for place, answer in answers.items()
            }
        # When a leader cannot be reached, the client gives a negative offset and no error. Used as
        # an end offset, that would make a partition that holds state look empty.
        if min(offsets.values()) < 0:
            raise self.clients.outage(f"a leader of {self.topic(name)} does not answer")
        return offsets
