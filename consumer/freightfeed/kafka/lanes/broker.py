"""Everything that lanes and loops ask of Kafka. Tests replace it with an in-memory broker."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from confluent_kafka import Consumer, KafkaError, Message, Producer

from freightfeed.delivery.state.ledger import Ledger
from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.lanes.transactions import Transactions
from freightfeed.kafka.migrating import migrate_state
from freightfeed.kafka.topic_reader import key_of, read_topic

_POLLS_PER_OUTAGE, _POLL_SECONDS = 300, 0.01


class Broker:
    """Topics are named without their prefix."""

    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        self._clients = admin.clients

    def topic(self, name: str) -> str:
        return self._clients.topic(name)

    def translate(self, error: KafkaError) -> Outage | ConfigError:
        return self._clients.translate(error)

    def consumer(self, group: str) -> Consumer:
        return self._clients.consumer(group)

    def transactions(
        self,
        name: str,
        topics: Iterable[str],
        on_progress: Callable[[], None],
        on_outage: Callable[[Outage], None],
    ) -> Transactions:
        return Transactions(self._clients, self.topic(name), topics, on_progress, on_outage)

    def start(self, name: str, partition: int) -> int:
        return self._admin.starts(name, [partition])[partition]

    def end(self, name: str, partition: int) -> int:
        return self._admin.ends(name, [partition])[partition]

    def committed(self, group: str, name: str, partition: int) -> int | None:
        return self._admin.committed(group, name, partition)

    def read(
        self, name: str, partition: int, start: int, end: int, on_idle: Callable[[], None]
    ) -> Iterator[tuple[str, bytes | None]]:
        """The key and value of each committed message."""
        for message in read_topic(self._admin, name, {partition: start}, {partition: end}, on_idle):
            yield key_of(message), message.value()

    def migrate(
        self, ledger: Ledger, is_ours: Callable[[str], bool], progress: Callable[[], None]
    ) -> None:
        migrate_state(self._admin, ledger, is_ours, progress)

    def store(
        self, partition: int, key: str, value: bytes, on_outage: Callable[[Outage], None]
    ) -> None:
        """Write state and wait for it. It uses no transaction, so it works for a fenced lane."""
        answers: list[KafkaError | None] = []

        def note(error: KafkaError | None, message: Message) -> None:
            answers.append(error)

        self._producer.produce(self.topic("state"), value, key, partition, on_delivery=note)
        polls = 0
        while not answers:
            # Short polls, since another lane's poll may be the one that brings our answer.
            self._producer.poll(_POLL_SECONDS)
            polls += 1
            if polls % _POLLS_PER_OUTAGE == 0:
                on_outage(self._clients.outage("it is not accepting messages"))
        if answers[0]:
            raise self.translate(answers[0])

    @cached_property
    def _producer(self) -> Producer:
        return self._clients.producer(linger_ms=0)
