"""The service on librdkafka's mock cluster, and the means to send it files and commands.

The mock speaks Kafka's protocol on loopback, but it does not fence old producers or hide aborted
transactions. It is good for showing the product, but proves nothing about the delivery guarantees.
"""

import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from confluent_kafka import Producer
from pydantic_settings import PydanticBaseSettingsSource

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.state.entries import Entry, Result
from freightfeed.delivery.state.work import Command, Decision
from freightfeed.errors import NoAnswer, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.sending import announce
from freightfeed.kafka.tools.operator import scan_state, send_commands
from freightfeed.kafka.topic_reader import read_whole
from freightfeed.kafka.topics import TOPICS
from freightfeed.service.service import Service
from freightfeed.settings import Settings
from freightfeed.sources import describe

_TIMEOUT_SECONDS = 60


class _IsolatedSettings(Settings):
    """Ignores the environment, which may point at a real cluster or Schema Registry."""

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: Any, init_settings: PydanticBaseSettingsSource, *more: Any, **others: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


class Sandbox:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self._clock = clock
        self.inbox = folder / "inbox"
        self.carriers = folder / "carriers"
        self.inbox.mkdir()
        self.carriers.mkdir()
        self._unsent: list[Arrival] = []
        self._announced = 0
        self._cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        broker = next(iter(self._cluster.list_topics(timeout=10).brokers.values()))
        self.settings = _IsolatedSettings.model_validate(
            {
                "bootstrap_servers": f"{broker.host}:{broker.port}",
                "registry": folder,
                "sources": [str(self.inbox)],
                "http_port": 0,
            }
        )
        self.admin = Admin(Clients(self.settings))
        for name in TOPICS:  # The mock cannot create or describe topics; asking for one makes it.
            self._cluster.list_topics(self.admin.topic(name), timeout=10)

    @contextmanager
    def service(self) -> Iterator[Service]:
        service = Service(self.settings, lambda admin: len(admin.partitions("work")))
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(service.run)
            try:
                yield service
            finally:
                service.stop()
                running.result()

    def write_mapping(self, carrier: str, text: str) -> None:
        (self.carriers / f"{carrier}.yaml").write_text(text)

    def add_file(self, carrier: str, name: str, content: bytes, at: datetime | None = None) -> None:
        """Store a file. The next call of `outcomes` announces it."""
        path = self.inbox / name
        path.write_bytes(content)
        event = describe(str(path)) | {"carrier": carrier, "arrived_at": at}
        self._unsent.append(Arrival.model_validate(event))

    def outcomes(self) -> dict[str, dict[str, Any]]:
        """Announce new files, wait for their outcomes, and return the latest by file name."""
        announce(self.admin, self._unsent)
        self._announced, self._unsent = self._announced + len(self._unsent), []
        deadline = self._clock.monotonic() + _TIMEOUT_SECONDS
        while self._clock.monotonic() < deadline:
            deliveries = self.read("deliveries")
            if len({delivery["origin"] for delivery in deliveries}) >= self._announced:
                deliveries.sort(key=lambda delivery: delivery["decided_at"])
                return {delivery["uri"].rpartition("/")[2]: delivery for delivery in deliveries}
            time.sleep(0.1)
        raise Outage("broker", "the embedded cluster gave no outcome")

    def decide(self, action: str, delivery_id: str, by: str, at: datetime) -> list[Result]:
        decision = Decision.model_validate({"action": action, "by": by, "at": at})
        command = Command(id=uuid.uuid4().hex, decision=decision, delivery_id=delivery_id)
        addressed = []

        def address(identity: str, entry: Entry | None, partition: int) -> None:
            if entry:
                addressed.append((command, entry.delivery.carrier or "", partition))

        scan_state(self.admin, address, [delivery_id])
        try:
            return list(send_commands(self.admin, addressed[-1:], _TIMEOUT_SECONDS))
        except NoAnswer:
            raise Outage("broker", "the embedded cluster gave no result") from None

    def read(self, topic: str) -> list[dict[str, Any]]:
        decoder = TopicDecoder(self.settings)
        return [decoder.decode(topic, m.value() or b"") for m in read_whole(self.admin, topic)]
