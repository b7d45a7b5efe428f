"""Every metric. Labels never hold a file's name or path, or an unregistered carrier's id."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from freightfeed.delivery.state.entries import Outcome
from freightfeed.delivery.state.totals import Count
from freightfeed.errors import Dependency, Reason
from freightfeed.record.flags import FlagCode
from freightfeed.shape.changes import Kind

UNREGISTERED = "(unregistered)"
"""The `carrier` of unreadable events and of carriers without a mapping."""


@dataclass(frozen=True, slots=True)
class Gauge:
    """Computed at each scrape from this replica's partitions, so it follows them in a rebalance."""

    name: str
    description: str
    labels: tuple[str, ...]
    merge: Callable[[list[float]], float] = max
    kind: Literal["gauge", "counter"] = "gauge"


Sample = tuple[Gauge, tuple[str, ...], float]

OPEN = Gauge(
    "freightfeed_open_deliveries",
    "Held and quarantined files that wait for an operator. A held file's reason is `shape`.",
    ("carrier", "outcome", "reason"),
    sum,
)
OLDEST_OPEN = Gauge(
    "freightfeed_oldest_open_timestamp_seconds",
    "When the oldest open file was held or quarantined.",
    OPEN.labels,
    min,
)
NEWEST_OPEN = Gauge(
    "freightfeed_newest_open_timestamp_seconds",
    "When the newest open file was held or quarantined. It comes from stored state, so a restart "
    "does not hide a bad file.",
    OPEN.labels,
)
LAST_DELIVERY = Gauge(
    "freightfeed_last_delivery_timestamp_seconds",
    "When the carrier's latest file reached an outcome. Ignored files do not count, and a "
    "duplicate counts only if it has no invoices.",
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
    "Age of the oldest event that waits or is being handled; 0 when there is none.",
    LAG.labels,
)
STALLED = Gauge(
    "freightfeed_stalled_seconds",
    "How long work has waited with no byte read and no commit. For a slow file it stays near 0.",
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
    "Files and commands of a delayed carrier, which wait while other carriers go on.",
    ("carrier",),
    sum,
)
POOL_SIZE = Gauge(
    "freightfeed_pool_size", "Children that read files, without the reserve for small ones.", ()
)
POOL_BUSY = Gauge("freightfeed_pool_busy", "Child processes that are reading a file.", ())
POOL_WAITING = Gauge("freightfeed_pool_waiting", "Fetched files that wait for a child.", ())
POOL_MEMORY = Gauge(
    "freightfeed_pool_resident_memory_bytes",
    "The memory of all children together. `process_*` covers only their parent.",
    (),
)
MAPPING_INFO = Gauge(
    "freightfeed_mapping_info",
    "1 for the version of each mapping that this replica runs.",
    ("carrier", "version"),
)
MAPPING_BROKEN = Gauge(
    "freightfeed_mapping_broken",
    "1 while the carrier's mapping does not load, else 0. For `(unregistered)`, while the whole "
    "registry is empty or unreadable.",
    ("carrier",),
)
RUNNING_SINCE = Gauge(
    "freightfeed_running_since_timestamp_seconds",
    "When the carrier's running totals began from zero. Absent until its first outcome.",
    ("carrier", "partition"),
)
SUBSCRIBER_WAITING = Gauge(
    "freightfeed_subscriber_waiting_seconds",
    "Age of the oldest invoice past the committed offsets of a group in "
    "`FREIGHTFEED_SUBSCRIBER_GROUPS`; 0 when it has read all. Absent while it cannot be checked.",
    ("group",),
)


@dataclass(frozen=True)
class Counted:
    """A count with two metrics: one since this process started, and a total kept in the state."""

    name: str
    description: str
    label: tuple[str, ...] = ()
    values: Iterable[str] = ("",)
    needs_mapping: bool = True

    def values_for(self, carrier: str) -> Iterable[str]:
        return () if self.needs_mapping and carrier == UNREGISTERED else self.values

    @cached_property
    def running(self) -> Gauge:
        description = f"The running total of `freightfeed_{self.name}_total`."
        labels = ("carrier", "partition", *self.label)
        return Gauge(f"freightfeed_running_{self.name}_total", description, labels, kind="counter")


COUNTED = [
    Counted("deliveries", "Outcomes of files.", ("outcome",), Outcome, needs_mapping=False),
    Counted(
        "quarantined", "Files quarantined, by reason.", ("reason",), Reason, needs_mapping=False
    ),
    Counted("invoices", "Records published, including repeats and withdrawals."),
    Counted("skipped_records", "Records of published files that `skip_when` left out."),
    Counted(
        "skipped_members",
        "Files inside published archives that were skipped, because they had no "
        "invoice or only repeated ones.",
    ),
    Counted(
        "flags",
        "Flags on published invoices. A repeat counts only under `repeat`.",
        ("code",),
        FlagCode,
    ),
    Counted("shape_changes", "Changes of shape reported.", ("kind",), Kind),
    Counted("file_bytes", "Stored bytes of the files read.", needs_mapping=False),
]
GAUGES = [*(counted.running for counted in COUNTED), RUNNING_SINCE, MAPPING_INFO, MAPPING_BROKEN]
GAUGES += [OPEN, OLDEST_OPEN, NEWEST_OPEN, LAST_DELIVERY, LAG, WAITING, STALLED, SET_ASIDE]
GAUGES += [DEPENDENCY_UP, ROOT_UP, POOL_SIZE, POOL_BUSY, POOL_WAITING, POOL_MEMORY]
GAUGES += [SUBSCRIBER_WAITING]

_DELAY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 60, 300, 900, 3600)


class Metrics(Collector):
    """One service's metrics. Counters of outcomes move only after the commit."""

    def __init__(self, carriers: Iterable[str]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self.gauge_sources: list[Callable[[], Iterable[Sample]]] = []
        self.carriers: frozenset[str] = frozenset()
        self.counted = {
            each.name: self._counter(
                each.name, each.description, **dict.fromkeys(("carrier", *each.label), ())
            )
            for each in COUNTED
        }
        self.retries = self._counter(
            "retries",
            "Attempts that failed because of an outage, and will be repeated.",
            dependency=get_args(Dependency),
        )
        self.aborted = self._counter(
            "aborted_transactions", "Transactions that failed; their work is done again."
        )
        self.child_deaths = self._counter(
            "pool_deaths", "Child processes that died or stopped answering while they read a file."
        )
        self.expired = self._counter(
            "expired_offsets", "Arrival offsets that Kafka deleted before they were read."
        )
        self.ignored = self._counter(
            "ignored_events",
            "Known notifications that announce no file, such as removals.",
        )
        self.subscriber_failures = self._counter(
            "subscriber_check_failures", "Checks of a subscriber group that failed.", group=()
        )
        self.delay = Histogram(
            "freightfeed_delivery_delay_seconds",
            "Time from an arrival event's Kafka timestamp to the commit of its outcome.",
            ["carrier"],
            buckets=_DELAY_BUCKETS,
            registry=self.registry,
        )
        self.set_carriers(carriers)
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def set_carriers(self, carriers: Iterable[str]) -> None:
        """Set the registered carriers. A new carrier's series start at zero."""
        now = frozenset(carriers)
        for carrier in (*sorted(now - self.carriers), UNREGISTERED):
            self.delay.labels(carrier)
            self.count(carrier, ((c.name, v, 0) for c in COUNTED for v in c.values_for(carrier)))
        self.carriers = now

    def count(self, carrier: str, counts: Iterable[Count]) -> None:
        for name, value, count in counts:
            self.counted[name].labels(*filter(None, (carrier, value))).inc(count)

    def label(self, carrier: str | None) -> str:
        """The `carrier` label for a carrier id that came from outside."""
        return carrier if carrier in self.carriers else UNREGISTERED

    def collect(self) -> Iterator[Metric]:
        readings: dict[Gauge, dict[tuple[str, ...], list[float]]]
        readings = {gauge: defaultdict(list) for gauge in GAUGES}
        for source in self.gauge_sources:
            for gauge, labels, value in source():
                readings[gauge][labels].append(value)
        for gauge, series in readings.items():
            kind = CounterMetricFamily if gauge.kind == "counter" else GaugeMetricFamily
            family = kind(gauge.name, gauge.description, labels=gauge.labels)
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
