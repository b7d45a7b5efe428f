"""What a deployment is doing, and which files wait for an operator."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from freightfeed.delivery.explaining.advice import later_files
from freightfeed.delivery.explaining.backlog import Backlog, Pile, SetAside
from freightfeed.delivery.explaining.causes import Cause, by_cause
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.backlog import BacklogReader
from freightfeed.kafka.tools.history import last_outcomes
from freightfeed.kafka.tools.operator import Snapshot, read_state, sole_id
from freightfeed.shape.baseline import Baseline


@dataclass(frozen=True, slots=True)
class BaselineStatus:
    format: str | None
    """The format's name under the carrier's `formats`, if the carrier has several."""
    version: int
    learning: bool
    files: int
    records: int


@dataclass(frozen=True, slots=True)
class CarrierStatus:
    carrier: str
    baselines: list[BaselineStatus]
    last_delivery: Delivery | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    carriers: list[CarrierStatus]
    causes: dict[Cause, list[Entry]]
    """The open files, grouped by what would fix them."""
    backlog: Backlog
    piles: list[Pile]
    """The waiting work at each of three stages: not yet routed, not yet done, and set aside."""
    set_aside: list[SetAside]
    warnings: list[str]

    @property
    def replicas(self) -> int | None:
        """None if Kafka does not describe the consumer groups."""
        return self.backlog.replicas

    @property
    def waiting(self) -> Pile:
        """All the work that the service has yet to do."""
        return sum(self.piles, Pile())

    @property
    def held(self) -> list[Entry]:
        return self._oldest_first(Outcome.HELD)

    @property
    def quarantined(self) -> list[Entry]:
        return self._oldest_first(Outcome.QUARANTINED)

    def _oldest_first(self, outcome: Outcome) -> list[Entry]:
        own = (e for group in self.causes.values() for e in group if e.delivery.outcome == outcome)
        return sorted(own, key=lambda entry: entry.since)


class Related(NamedTuple):
    """The other deliveries that an operator needs to know of when looking at one."""

    original: Entry | None
    """For a duplicate, the delivery that first had its bytes, unless that is forgotten."""
    later: list[Entry]
    """For an open file, some of the files that arrived later under the same name."""


def overview_of(admin: Admin, carrier: str | None) -> Overview:
    found, snapshot = read_state(
        admin, lambda e: e.is_open and carrier in (None, e.delivery.carrier)
    )
    backlog, set_aside = BacklogReader(admin, admin.clock).read(), _set_aside(snapshot, carrier)
    return Overview(
        carriers=[_carrier(snapshot, own) for own in snapshot.carriers() if carrier in (None, own)],
        causes=by_cause(found.values()),
        backlog=backlog,
        piles=backlog.piles(set_aside, carrier),
        set_aside=set_aside,
        warnings=snapshot.warnings_about([] if carrier is None else [carrier]),
    )


def entry_of(admin: Admin, id_start: str) -> Entry:
    """Duplicates and ignored files are only on the deliveries topic, which is slower to search."""
    found, _ = read_state(admin, id_starts=[id_start])
    if not found:
        try:
            found = last_outcomes(admin, (id_start,))
        except ConfigError as error:  # The service's own Kafka user may not read that topic.
            raise ConfigError(
                f"{id_start!r} matches no delivery. "
                f"Duplicates and ignored files were not searched: {error}"
            ) from None
        unstored = (Outcome.DUPLICATE, Outcome.IGNORED)
        found = {name: e for name, e in found.items() if e.delivery.outcome in unstored}
    return found[sole_id(found, id_start)]


def related_to(admin: Admin, entry: Entry) -> Related:
    """Only the carrier's own partition of the state is read."""
    own = entry.delivery
    if own.duplicate_of:
        found, _ = read_state(admin, id_starts=[own.duplicate_of], carrier=own.carrier)
        return Related(found.get(own.duplicate_of), [])
    if not (entry.is_open and own.uri):
        return Related(None, [])

    def is_later(other: Entry) -> bool:
        has_its_name = (other.delivery.carrier, other.delivery.uri) == (own.carrier, own.uri)
        return has_its_name and other.delivery.arrived_at > own.arrived_at

    found, _ = read_state(admin, is_later, carrier=own.carrier)
    return Related(None, later_files(sorted(found.values(), key=lambda e: e.delivery.arrived_at)))


def _carrier(snapshot: Snapshot, carrier: str) -> CarrierStatus:
    baselines = [
        BaselineStatus(name, own.version, own.learning, own.files, own.records)
        for name, own in (snapshot.baselines_of(carrier) or {None: Baseline()}).items()
    ]
    return CarrierStatus(carrier, baselines, snapshot.latest.get(carrier))


def _set_aside(snapshot: Snapshot, only: str | None) -> list[SetAside]:
    counts = Counter(waiting.carrier for waiting in snapshot.waiting)
    firsts = {waiting.carrier: waiting for waiting in reversed(snapshot.waiting)}
    return [
        SetAside.behind(firsts[own], counts[own]) for own in sorted(firsts) if only in (None, own)
    ]
