"""The work that the service has yet to do, and whether any replica is there to do it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from freightfeed.delivery.explaining.wording import counted, duration
from freightfeed.delivery.state.entries import Waiting
from freightfeed.delivery.state.work import Announced


@dataclass(frozen=True, slots=True)
class Pile:
    """A count of the items that wait at one stage."""

    items: int = 0
    since: datetime | None = None
    """When the oldest item arrived."""
    is_exact: bool = True

    def __add__(self, other: "Pile") -> "Pile":
        since = min(filter(None, (self.since, other.since)), default=None)
        return Pile(self.items + other.items, since, self.is_exact and other.is_exact)

    def counted(self, thing: str) -> str:
        return "about " * (not self.is_exact) + counted(self.items, thing)


@dataclass(frozen=True, slots=True, kw_only=True)
class SetAside:
    """A carrier's items that are set aside. `since` and the fields below describe the first."""

    carrier: str
    items: int
    since: datetime
    cause: str | None
    root: str | None
    uri: str | None

    @classmethod
    def behind(cls, first: Waiting, items: int) -> "SetAside":
        arrival = first.item.arrival if isinstance(first.item, Announced) else None
        facts = first.model_dump(include={"carrier", "since", "cause", "root"})
        return cls(items=items, uri=arrival.uri if arrival else None, **facts)

    @property
    def waits_for(self) -> str:
        return self.cause or "being read"


@dataclass(frozen=True, slots=True, kw_only=True)
class Backlog:
    replicas: int | None
    unrouted: Pile | None
    """The waiting arrival events. None, like `replicas`, if Kafka does not describe the groups."""
    undone: dict[str, Pile] = field(default_factory=dict)
    """Files and commands on the work topic, by carrier."""

    @property
    def replicas_in_words(self) -> str:
        if self.replicas is None:
            return "Kafka does not describe the groups, so replicas and arrivals are not counted."
        if not self.replicas:
            return "No replica is running: nothing is published, and commands wait."
        return (
            f"{counted(self.replicas, 'replica')} {'is' if self.replicas == 1 else 'are'} running."
        )

    def piles(self, set_aside: Iterable[SetAside], carrier: str | None = None) -> list[Pile]:
        """The items that are not yet routed, not yet done, and set aside.

        The first pile is never narrowed to `carrier`, since an event's carrier is not known yet.
        """
        undone = (pile for own, pile in self.undone.items() if carrier in (None, own))
        aside = (Pile(row.items, row.since) for row in set_aside if carrier in (None, row.carrier))
        return [self.unrouted or Pile(), sum(undone, Pile()), sum(aside, Pile())]

    def waiting_in_words(self, piles: list[Pile], now: datetime) -> str:
        stages = (("arrival", "not yet routed"), ("item", "not yet done"), ("item", "set aside"))
        parts = [
            f"{pile.counted(thing)} {stage}"
            for pile, (thing, stage) in zip(piles, stages, strict=True)
            if pile.items
        ]
        if since := sum(piles, Pile()).since:
            return f"Waiting: {', '.join(parts)}. The oldest came {duration(now - since)} ago."
        return "No work is waiting." if self.unrouted else "No routed work is waiting."
