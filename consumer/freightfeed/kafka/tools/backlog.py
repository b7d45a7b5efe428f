"""Asking Kafka how many replicas are running and how much work waits, without joining a group.

Messages are counted by reading them. Subtracting offsets would also count the markers that end
transactions, and so would show work on every idle partition.
"""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from confluent_kafka import KafkaError

from freightfeed.clock import Clock
from freightfeed.delivery.explaining.backlog import Backlog, Pile
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Position
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.operator import read_state
from freightfeed.kafka.topic_reader import key_of, read_topic

_MOST_READ = 2000
"""How many offsets of each partition are read. A longer backlog is estimated from those."""
_NOT_TOLD = (KafkaError._UNSUPPORTED_FEATURE, KafkaError.GROUP_AUTHORIZATION_FAILED)
_Spans = dict[int, range]


class BacklogReader:
    def __init__(
        self, admin: Admin, clock: Clock, position_of: Callable[[int], int] | None = None
    ) -> None:
        """`position_of` gives a work partition's next offset. By default, the state is read."""
        self._admin = admin
        self._clock = clock
        self._position_of = position_of or self._stored_position
        self._counted: dict[str, tuple[_Spans, dict[str, Pile]]] = {}
        self.routed: dict[int, int] = {}
        """The router's offsets, as the last call of `read` found them."""

    def read(self) -> Backlog:
        self._admin.partitions("work")  # Gives the clearest error if the topics are missing.
        replicas = self._admin.members("worker", unless=_NOT_TOLD)
        if replicas is None:
            undone = self._count("work", {}, self._position_of)
            return Backlog(replicas=None, unrouted=None, undone=undone)
        self.routed = self._committed("router", "arrivals")
        unrouted = self._count("arrivals", self.routed, lambda _: 0)
        undone = self._count("work", self._committed("worker", "work"), self._position_of)
        return Backlog(replicas=replicas, unrouted=sum(unrouted.values(), Pile()), undone=undone)

    def _committed(self, group: str, name: str) -> dict[int, int]:
        admin = self._admin
        return admin.offsets_of(admin.topic(group), name, admin.partitions(name), settled=False)

    def _count(
        self, name: str, committed: dict[int, int], otherwise: Callable[[int], int]
    ) -> dict[str, Pile]:
        """Count the messages past a group's committed offsets, by key.

        Kafka deletes a group's offsets if no replica runs for days. For a partition without a
        usable offset, `otherwise` says where to start counting.
        """
        partitions = self._admin.partitions(name)
        starts, ends = self._admin.starts(name, partitions), self._admin.ends(name, partitions)
        spans = {}
        for number in (number for number in partitions if starts[number] < ends[number]):
            done = committed.get(number, -1)
            done = done if 0 <= done <= ends[number] else otherwise(number)
            spans[number] = range(max(done, starts[number]), ends[number])
        if name not in self._counted or self._counted[name][0] != spans:
            self._counted[name] = spans, self._piles(name, spans)
        return self._counted[name][1]

    def _piles(self, name: str, spans: _Spans) -> dict[str, Pile]:
        samples = {number: span[:_MOST_READ] for number, span in spans.items() if span}
        starts = {number: sample.start for number, sample in samples.items()}
        ends = {number: sample.stop for number, sample in samples.items()}
        counts: Counter[tuple[int, str]] = Counter()
        oldest: dict[str, float] = {}
        now = self._clock.now().timestamp()
        for message in read_topic(self._admin, name, starts, ends, patience=0):
            number, sent = message.partition() or 0, message.timestamp()[1] / 1000
            if message.offset() in samples[number]:
                # On the arrivals topic the sender chooses the key and timestamp, or sets none.
                key = key_of(message) if name == "work" else ""
                counts[number, key] += 1
                oldest[key] = min(oldest.get(key, now), sent if sent > 0 else now)
        piles: dict[str, Pile] = {}
        for (number, key), count in counts.items():
            scale = len(spans[number]) / len(samples[number])
            pile = Pile(round(count * scale), datetime.fromtimestamp(oldest[key], UTC), scale == 1)
            piles[key] = piles.get(key, Pile()) + pile
        return piles

    def _stored_position(self, partition: int) -> int:
        stored, ends = None, self._admin.ends("state", [partition])
        for message in read_topic(self._admin, "state", {partition: 0}, ends, patience=1):
            if message.key() == entries.POSITION.encode():
                stored = message.value()
        return Position.model_validate_json(stored).offset if stored else 0


def oldest_work(admin: Admin, carriers: Collection[str]) -> datetime | None:
    """When the oldest undecided item of these carriers was queued, or None if none waits.

    If `carriers` is empty, every carrier counts. The work topic is read before the state, so an
    item that is set aside between the two reads is not missed.
    """
    undone = BacklogReader(admin, admin.clock).read().undone
    _, snapshot = read_state(admin, id_starts=())
    times = [(carrier, pile.since) for carrier, pile in undone.items()]
    times += [(item.carrier, item.since) for item in snapshot.waiting]
    wanted = (since for carrier, since in times if not carriers or carrier in carriers)
    return min(filter(None, wanted), default=None)
