"""The service: start-up, its two loops, and a clean stop."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from freightfeed.avro.schema_registry import framing_for
from freightfeed.delivery.reading import Reader
from freightfeed.errors import ConfigError, Interrupted, Outage
from freightfeed.health import Health, serve
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.attempts import Supervision
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.lane import Shared
from freightfeed.kafka.layout import pin_layout
from freightfeed.kafka.loop import Loop
from freightfeed.kafka.router import RouterLane
from freightfeed.kafka.topics import verify_topics
from freightfeed.kafka.worker import WorkerLane, Workshop
from freightfeed.logs import log
from freightfeed.mapping.registry import Registry
from freightfeed.metrics import Metrics
from freightfeed.settings import Settings
from freightfeed.sources import Sources

T = TypeVar("T")
_BROKER_PROBE_SECONDS, _STORAGE_PROBE_SECONDS = 2, 10


class Service:
    def __init__(
        self, settings: Settings, check_topics: Callable[[Admin], int] = verify_topics
    ) -> None:
        """`check_topics` returns the number of work partitions."""
        self._settings = settings
        self._check_topics = check_topics
        self._mappings = Registry(settings.registry).carriers()
        self._sources = Sources(settings.sources, settings.spool_dir, settings)
        if settings.spool_dir and not settings.spool_dir.is_dir():
            raise ConfigError(f"FREIGHTFEED_SPOOL_DIR: {settings.spool_dir} is not a folder")
        self._admin = Admin(Clients(settings))
        self.metrics = Metrics(self._mappings)
        self.health = Health(self.metrics, settings.liveness_seconds)
        self._stopping = threading.Event()
        self._failure: BaseException | None = None

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Work until `stop`. Raises what made the service stop by itself."""
        settings = self._settings
        server = serve(settings.http_host, settings.http_port, self.health, self.metrics)
        versions = {carrier: mapping.version for carrier, mapping in self._mappings.items()}
        log.info("starting", http_port=server.server_port, mappings=versions)
        try:
            loops = self._start()
            probe = partial(
                self._watch, "storage-probe", self._sources.probe, _STORAGE_PROBE_SECONDS
            )
            threading.Thread(target=probe, daemon=True).start()
            self._watch("broker-probe", partial(self._read_ends, loops), _BROKER_PROBE_SECONDS)
            for loop in loops:
                loop.thread.join()
        except Interrupted:
            pass
        finally:
            server.shutdown()
            server.server_close()
        if self._failure:
            raise self._failure
        log.info("stopped")

    def _start(self) -> list[Loop]:
        settings = self._settings
        register = settings.schema_registry_register
        partitions = self._patiently(lambda: self._check_topics(self._admin))
        self._patiently(lambda: pin_layout(self._admin, partitions))
        framing = self._patiently(lambda: framing_for(settings, register=register))
        shared = Shared(
            admin=self._admin,
            metrics=self.metrics,
            health=self.health,
            work_partitions=partitions,
            fail=self._fail,
        )
        reader = Reader(
            mappings=self._mappings,
            storage=self._sources,
            limits=settings,
            spool_dir=settings.spool_dir,
            invoice_prefix=framing.prefix("invoices"),
        )
        shop = Workshop(
            reader=reader, framing=framing, supervision=Supervision(self._admin.clients)
        )
        loops = [
            Loop(RouterLane, partial(RouterLane, shared), shared, self._stopping),
            Loop(WorkerLane, partial(WorkerLane, shop, shared), shared, self._stopping),
        ]
        for loop in loops:
            loop.thread.start()
        return loops

    def _patiently(self, step: Callable[[], T]) -> T:
        while True:
            try:
                result = step()
            except Outage as outage:
                self.health.outage("start-up", outage)
                if self._stopping.wait(1):
                    raise Interrupted from None
            else:
                self.health.recovered("start-up")
                return result

    def _watch(self, name: str, probe: Callable[[], None], seconds: float) -> None:
        """Probe until the service stops, so that an outage shows even when no file comes."""
        wait = 0.0
        while not self._stopping.wait(wait):
            try:
                probe()
            except Outage as outage:
                self.health.outage(name, outage)
                wait = 1
            except Exception as error:
                self._fail(error)
            else:
                self.health.recovered(name)
                wait = seconds

    def _read_ends(self, loops: list[Loop]) -> None:
        for loop in loops:
            lanes = dict(loop.lanes)
            for number, end in self._admin.ends(loop.kind.reads, list(lanes) or [0]).items():
                if number in lanes:
                    lanes[number].end_offset = end

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._stopping.set()
