"""A watcher's metrics and health. Labels never hold a file's name or a carrier's id."""

from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
)

from freightfeed.clock import Clock
from freightfeed.errors import Dependency

NeedsPerson = Literal["no_carrier", "too_old", "unreadable"]


class Monitor:
    def __init__(self, liveness_seconds: float, clock: Clock) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry = self.registry = CollectorRegistry()
        self.last_scan = Gauge(
            "freightfeed_watch_last_scan_timestamp_seconds",
            "When the last complete scan ended; 0 before this process's first.",
            registry=registry,
        )
        self.announced = Counter(
            "freightfeed_watch_announced", "Files that this process announced.", registry=registry
        )
        self.unannounced = Gauge(
            "freightfeed_watch_unannounced_files",
            "Stored files that need a person, at the last complete scan.",
            ["reason"],
            registry=registry,
        )
        self.retries = Counter(
            "freightfeed_watch_retries",
            "Scans that an outage cut short.",
            ["dependency"],
            registry=registry,
        )
        for reason in get_args(NeedsPerson):
            self.unannounced.labels(reason)
        for dependency in ("storage", "broker", "schema_registry"):
            self.retries.labels(dependency)
        ProcessCollector(registry=registry)
        self.failure: Dependency | None = None
        self._liveness_seconds, self._clock = liveness_seconds, clock
        self._beat_at = clock.monotonic()

    def beat(self) -> None:
        self._beat_at = self._clock.monotonic()

    def not_live(self) -> list[str]:
        is_silent = self._clock.monotonic() - self._beat_at > self._liveness_seconds
        return ["the scan makes no progress"] if is_silent else []

    def not_ready(self) -> list[str]:
        return [f"{self.failure} is unavailable"] if self.failure else []
