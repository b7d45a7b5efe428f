"""Every metric. Labels never hold a file's name or path, or an unregistered carrier's id."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from freightfeed.delivery.outcome import Outcome
from freightfeed.errors import Dependency, Reason
from freightfeed.record.flags import FlagCode
from freightfeed.shape.changes import Kind

UNREGISTERED = "(unregistered)"
"""The `carrier` of unreadable events and of carriers without a mapping."""


@dataclass(frozen=True, slots=True)
class Gauge:
    """Read at each scrape from the partitions that this replica owns, so it moves with them."""

    name: str
    description: str
    labels: tuple[str, ...]
    merge: Callable[[list[float]], float] = max


Reading = tuple[Gauge, tuple[str, ...], float]

OPEN = Gauge(
    "freightfeed_open_deliveries",
    "Held and quarantined files that wait for an operator. A held file's reason is `shape`.",
    ("carrier", "outcome", "reason"),
    sum,
)
OLDEST_OPEN = Gauge(
    "freightfeed_oldest_open_timestamp_seconds",
    "When the oldest of those files was held or quarantined.",
    OPEN.labels,
    min,
)
NEWEST_OPEN = Gauge(
    "freightfeed_newest_open_timestamp_seconds",
    "When the newest was. It comes from stored state, so a restart does not hide a bad file.",
    OPEN.labels,
)
LAST_DELIVERY = Gauge(
    "freightfeed_last_delivery_timestamp_seconds",
    "When the carrier's latest file, duplicates aside, reached an outcome.",
    ("carrier",),
)
LAG = Gauge(
    "freightfeed_lag_messages",
    "Offsets between the next to be handled and the partition's end, plus the items set "
    "aside; 0 when nothing waits. `loop` is `router` or `worker`.",
    ("loop", "partition"),
)
WAITING = Gauge(
    "freightfeed_waiting_seconds",
    "Age of the oldest event that waits or is in hand; 0 when there is none.",
    LAG.labels,
)
STALLED = Gauge(
    "freightfeed_stalled_seconds",
    "Time for which work has waited without a byte read or a commit. A slow file stays near 0.",
    LAG.labels,
)
DEPENDENCY_UP = Gauge(
    "freightfeed_dependency_up",
    "0 while `broker`, `schema_registry`, `spool`, `pool` or any root of `storage` is failing, "
    "else 1.",
    ("dependency",),
)
ROOT_UP = Gauge(
    "freightfeed_storage_root_up",
    "0 while this root of `FREIGHTFEED_SOURCES` is failing, else 1.",
    ("root",),
)
SET_ASIDE = Gauge(
    "freightfeed_set_aside_items",
    "Files and commands that wait in the state, so that other carriers can go on.",
    ("carrier",),
    sum,
)
POOL_SIZE = Gauge(
    "freightfeed_pool_size", "Children that read files, without the reserve for small ones.", ()
)
POOL_BUSY = Gauge("freightfeed_pool_busy", "Those of them that are reading a file.", ())
POOL_WAITING = Gauge("freightfeed_pool_waiting", "Fetched files that wait for a child.", ())
POOL_MEMORY = Gauge(
    "freightfeed_pool_resident_memory_bytes",
    "The memory of all children together. `process_*` covers only their parent.",
    (),
)
GAUGES = [OPEN, OLDEST_OPEN, NEWEST_OPEN, LAST_DELIVERY, LAG, WAITING, STALLED, SET_ASIDE]
GAUGES += [DEPENDENCY_UP, ROOT_UP, POOL_SIZE, POOL_BUSY, POOL_WAITING, POOL_MEMORY]

_DELAY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 60, 300, 900, 3600)


class Metrics(Collector):
    """One service's metrics. Counters of outcomes move only after the commit."""

    def __init__(self, carriers: Iterable[str]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self.gauge_sources: list[Callable[[], Iterable[Reading]]] = []
        self._carriers = frozenset(carriers)
        known = sorted(self._carriers)
        anyone = [*known, UNREGISTERED]
        self.deliveries = self._counter(
            "deliveries", "Outcomes of files.", carrier=anyone, outcome=Outcome
        )
        self.quarantined = self._counter(
            "quarantined", "Files quarantined, by reason.", carrier=anyone, reason=Reason
        )
        self.invoices = self._counter("invoices", "Invoices published.", carrier=known)
        self.skipped = self._counter(
            "skipped_records",
            "Records of published files that `skip_when` left out.",
            carrier=known,
        )
        self.skipped_members = self._counter(
            "skipped_members",
            "Members of published containers that are no invoice documents, or repeat one.",
            carrier=known,
        )
        self.flags = self._counter(
            "flags", "Flags on published invoices.", carrier=known, code=FlagCode
        )
        self.shape_changes = self._counter(
            "shape_changes", "Changes of shape reported.", carrier=known, kind=Kind
        )
        self.file_bytes = self._counter(
            "file_bytes", "Stored bytes of the files read.", carrier=anyone
        )
        self.retries = self._counter(
            "retries", "Attempts put off by an outage.", dependency=get_args(Dependency)
        )
        self.aborted = self._counter(
            "aborted_transactions", "Transactions that failed; their work is done again."
        )
        self.child_deaths = self._counter(
            "pool_deaths", "Children that died or fell silent while they read a file."
        )
        self.expired = self._counter(
            "expired_offsets", "Arrival offsets that Kafka deleted before they were read."
        )
        self.ignored = self._counter(
            "ignored_events", "Bucket notifications that announce no file, such as removals."
        )
        self.delay = Histogram(
            "freightfeed_delivery_delay_seconds",
            "Time from an arrival event's Kafka timestamp to the commit of its outcome.",
            ["carrier"],
            buckets=_DELAY_BUCKETS,
            registry=self.registry,
        )
        for carrier in anyone:
            self.delay.labels(carrier)
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def label(self, carrier: str | None) -> str:
        """The `carrier` label for a carrier id that came from outside."""
        return carrier if carrier in self._carriers else UNREGISTERED

    def collect(self) -> Iterator[GaugeMetricFamily]:
        readings: dict[Gauge, dict[tuple[str, ...], list[float]]]
        readings = {gauge: defaultdict(list) for gauge in GAUGES}
        for source in self.gauge_sources:
            for gauge, labels, value in source():
                readings[gauge][labels].append(value)
        for gauge, series in readings.items():
            family = GaugeMetricFamily(gauge.name, gauge.description, labels=gauge.labels)
            for labels, values in series.items():
                family.add_metric(labels, gauge.merge(values))
            yield family

    def _counter(self, name: str, description: str, **labels: Iterable[str]) -> Counter:
        """A counter whose known series start at zero."""
        counter = Counter(f"freightfeed_{name}", description, list(labels), registry=self.registry)
        if labels:
            for values in product(*labels.values()):
                counter.labels(*values)
        return counter
