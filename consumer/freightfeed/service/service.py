"""The service: start-up, its two loops, and a clean stop."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

from freightfeed.avro.schema_registry import framing_for
from freightfeed.clock import Clock
from freightfeed.delivery.files.prepare import Preparer
from freightfeed.errors import ConfigError, Interrupted, Outage
from freightfeed.health import Health, serve
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.lanes.broker import Broker
from freightfeed.kafka.lanes.lane import LaneContext
from freightfeed.kafka.lanes.loop import Loop
from freightfeed.kafka.lanes.router import RouterLane
from freightfeed.kafka.lanes.worker import WorkerContext, WorkerLane
from freightfeed.kafka.layout import pin_layout
from freightfeed.kafka.subscribers import SubscriberWatch
from freightfeed.kafka.topics import verify_topics
from freightfeed.logs import log
from freightfeed.metrics import Metrics
from freightfeed.pool.child_process import Bounds
from freightfeed.pool.pool import usable_cpus
from freightfeed.service.reading import ServicePool
from freightfeed.service.reloading import LiveRegistry
from freightfeed.settings import Settings
from freightfeed.sources import Sources
from freightfeed.sources.root_watch import RootWatch

T = TypeVar("T")
_BROKER_PROBE_SECONDS, _STORAGE_PROBE_SECONDS = 2, 10
_SUBSCRIBER_CHECK_SECONDS = 60


def _wake_without_preempting() -> None:
    """Keep a thread that wakes up from taking the CPU from a running one.

    A thread releases the GIL at every system call, which wakes another thread. Switching to that
    thread at once would make small files cost a quarter more. The setting passes to the threads and
    children that are started later, and does not change their share of the CPU.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


class Service:
    def __init__(
        self, settings: Settings, check_topics: Callable[[Admin], int] = verify_topics
    ) -> None:
        """`check_topics` returns the number of work partitions."""
        self._settings = settings
        self._check_topics = check_topics
        self._clock = Clock()
        self.metrics = Metrics([])
        self._registry = LiveRegistry(settings.registry, self.metrics, self._clock)
        self._sources = Sources(settings.sources, settings)
        if settings.spool_dir and not settings.spool_dir.is_dir():
            raise ConfigError(f"FREIGHTFEED_SPOOL_DIR: {settings.spool_dir} is not a folder")
        self._admin = Admin(Clients(settings, self._clock))
        self._roots = RootWatch(self._sources, self._clock)
        self._pool_size = settings.pool_size or usable_cpus()
        liveness = settings.liveness_seconds
        self.health = Health(self.metrics, liveness, self._sources.roots, self._clock)
        self._stopping = threading.Event()
        self._failure: BaseException | None = None

    def stop(self) -> None:
        self._stopping.set()

    def reload_mappings(self) -> None:
        self._registry.reload()

    def run(self) -> None:
        """Work until `stop`. Raises what made the service stop by itself."""
        settings = self._settings
        _wake_without_preempting()
        server = serve(settings.http_host, settings.http_port, self.health, self.metrics.registry)
        mappings = self._registry.carriers.mappings
        versions = {carrier: mapping.version for carrier, mapping in mappings.items()}
        log.info(
            "starting", http_port=server.server_port, pool_size=self._pool_size, mappings=versions
        )
        with ExitStack() as resources, suppress(Interrupted):
            resources.callback(server.server_close)
            resources.callback(server.shutdown)
            threading.Thread(target=self._follow_registry, name="registry", daemon=True).start()
            loops = self._start(resources)
            self._watch_storage()
            subscribers = SubscriberWatch(self._admin, self.metrics)
            self._start_watching("subscribers", subscribers.check, _SUBSCRIBER_CHECK_SECONDS)
            self._watch("broker-probe", partial(self._read_ends, loops), _BROKER_PROBE_SECONDS)
            for loop in loops:
                loop.thread.join()
        if self._failure:
            raise self._failure
        log.info("stopped")

    def _start(self, resources: ExitStack) -> list[Loop]:
        settings = self._settings
        register = settings.schema_registry_register
        partitions = self._retrying(lambda: self._check_topics(self._admin))
        self._retrying(lambda: pin_layout(self._admin, partitions))
        framing = self._retrying(lambda: framing_for(settings, register=register))
        context = LaneContext(
            broker=Broker(self._admin),
            settings=settings,
            clock=self._clock,
            metrics=self.metrics,
            health=self.health,
            work_partitions=partitions,
            fail=self._fail,
        )
        size, limits = self._pool_size, settings.only_limits()
        bounds = Bounds(settings.pool_memory_bytes, settings.liveness_seconds)
        pool = ServicePool(size, limits, bounds, framing.prefix("invoices"), self.metrics)
        resources.enter_context(closing(pool))
        preparer = Preparer(
            storage=self._sources,
            read=pool.read,
            clock=self._clock,
            grace=timedelta(seconds=settings.grace_seconds),
        )
        worker = WorkerContext(
            preparer=preparer,
            registry=self._registry,
            outage_at=self._roots.outage_at,
            ahead=2 * size,
            framing=framing,
            suspects_turn=threading.Lock(),
        )
        loops = [
            Loop(RouterLane, partial(RouterLane, context), context, self._stopping),
            Loop(WorkerLane, partial(WorkerLane, worker, context), context, self._stopping),
        ]
        for loop in loops:
            loop.thread.start()
        return loops

    def _retrying(self, step: Callable[[], T]) -> T:
        """Try until no outage is in the way, or the service stops."""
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

    def _follow_registry(self) -> None:
        try:
            self._registry.follow(self._stopping)
        except Exception as error:
            self._fail(error)

    def _watch_storage(self) -> None:
        """Probe each root in its own thread, as a probe may hang. Another thread reports hangs."""

        def report_hanging() -> None:
            self.health.report("storage-watch", self._roots.hanging().values())

        self._start_watching("hang-watch", report_hanging, _BROKER_PROBE_SECONDS)
        for number, root in enumerate(self._sources.roots, 1):
            probe = partial(self._roots.probe, root)
            self._start_watching(f"storage-probe-{number}", probe, _STORAGE_PROBE_SECONDS)

    def _start_watching(self, name: str, probe: Callable[[], None], seconds: float) -> None:
        threading.Thread(target=self._watch, args=(name, probe, seconds), daemon=True).start()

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
