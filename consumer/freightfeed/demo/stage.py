"""The service and its operator on librdkafka's mock cluster.

The mock speaks Kafka's protocol on loopback, but neither fences nor hides aborted transactions. It
shows the product; it is no evidence for the delivery guarantees.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from confluent_kafka import Producer
from pydantic_settings import PydanticBaseSettingsSource

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.delivery.arrival import Arrival
from freightfeed.errors import Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.operator import announce
from freightfeed.kafka.reading import read_whole
from freightfeed.kafka.topics import TOPICS
from freightfeed.service.service import Service
from freightfeed.settings import Settings
from freightfeed.sources import describe

_PATIENCE_SECONDS = 60


class _OwnSettings(Settings):
    """Deaf to the environment, which may point at a real cluster or Schema Registry."""

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: Any, init_settings: PydanticBaseSettingsSource, *more: Any, **others: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


class Stage:
    def __init__(self, folder: Path) -> None:
        self.inbox = folder / "inbox"
        self.mapping_file = folder / "carriers" / "DEMO.yaml"
        self.inbox.mkdir()
        self.mapping_file.parent.mkdir()
        self._cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        broker = next(iter(self._cluster.list_topics(timeout=10).brokers.values()))
        self.settings = _OwnSettings.model_validate(
            {
                "bootstrap_servers": f"{broker.host}:{broker.port}",
                "registry": folder,
                "sources": [str(self.inbox)],
                "http_port": 0,
                # The mock makes a group that has just been left wait for about a session.
                "kafka": {"session_timeout_ms": "3000"},
            }
        )
        self.admin = Admin(Clients(self.settings))
        for name in TOPICS:  # The mock cannot create or describe topics; asking for one makes it.
            self._cluster.list_topics(self.admin.clients.topic(name), timeout=10)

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

    def deliver(self, name: str, content: bytes) -> dict[str, Any]:
        """Store and announce a file, and return its outcome."""
        path = self.inbox / name
        path.write_bytes(content)
        announce(self.admin, [Arrival.model_validate({"carrier": "DEMO", **describe(str(path))})])
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            for delivery in self.read("deliveries"):
                if delivery["uri"].endswith(f"/{name}"):
                    return delivery
            time.sleep(0.1)
        raise Outage("broker", "the embedded cluster gave no outcome")

    def read(self, topic: str) -> list[dict[str, Any]]:
        decoder = TopicDecoder(self.settings)
        return [decoder.decode(topic, m.value() or b"") for m in read_whole(self.admin, topic)]
