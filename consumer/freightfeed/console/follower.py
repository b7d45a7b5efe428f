"""Threads that read the topics into the index, and report whether it is up to date."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Self

from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.clock import Clock
from freightfeed.console.index import Index
from freightfeed.delivery.arrivals.events import read_event
from freightfeed.delivery.explaining.backlog import Backlog
from freightfeed.errors import ConfigError, Interrupted, Outage, refusal_for_bug
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.backlog import BacklogReader
from freightfeed.kafka.topic_reader import key_of, read_topic

_TOPICS = ("state", "deliveries", "shape-changes")
_PAUSE_SECONDS, _FORGET_SECONDS = 2, 3600
_TOPIC_RETENTION = timedelta(days=90)


class Follower:
    def __init__(self, admin: Admin, index: Index, clock: Clock) -> None:
        self.backlog: Backlog | None = None
        self.unreadable = 0
        """Messages that were skipped, since another program or a later release wrote them."""
        self.failure: str | None = None
        """Set after a bug or a full disk, when all the threads have stopped."""
        self._admin = admin
        self._index = index
        self._clock = clock
        settings = admin.settings
        self._decoder = TopicDecoder(settings)
        self._history = max(timedelta(days=settings.remember_days), _TOPIC_RETENTION)
        self._backlog_reader: BacklogReader | None = None
        self._problems: dict[str, str] = {}
        self._next_offsets: dict[str, dict[int, int]] = {}
        self._spans_at_start: dict[str, dict[int, range]] = {}
        self._behind = set(_TOPICS)
        self._stopping = threading.Event()
        jobs: dict[str, Callable[[], None]] = {
            **{name: partial(self._follow, name) for name in _TOPICS},
            "work": self._follow_work,
            "arrivals": self._follow_arrivals,
            "backlog": self._read_backlog,
            "forget": self._forget,
        }
        self._threads = [
            threading.Thread(target=self._repeat, args=(name, job), name=f"console-{name}")
            for name, job in jobs.items()
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    @property
    def problem(self) -> str | None:
        """Why Kafka cannot be read just now."""
        return min(self._problems.copy().values(), default=None)

    @property
    def has_caught_up(self) -> bool:
        return not self._behind

    @property
    def is_current(self) -> bool:
        return self.has_caught_up and not (self.problem or self.failure)

    @property
    def progress(self) -> float:
        """How much of the messages that existed at startup has been read, from 0 to 1."""
        spans = [
            (span, self._next_offsets[name][number])
            for name, partitions in self._spans_at_start.copy().items()
            for number, span in partitions.items()
        ]
        read = sum(min(offset, span.stop) - span.start for span, offset in spans)
        return read / max(1, sum(len(span) for span, _ in spans))

    def _repeat(self, name: str, job: Callable[[], None]) -> None:
        with suppress(Interrupted):
            while not self._stopping.is_set():
                try:
                    job()
                except (Outage, ConfigError) as error:
                    self._problems[name] = str(error)
                except Exception as error:
                    self.failure = refusal_for_bug(error).detail
                    self._stopping.set()
                else:
                    self._problems.pop(name, None)
                self._stopping.wait(_FORGET_SECONDS if name == "forget" else _PAUSE_SECONDS)

    def _follow(self, name: str) -> None:
        partitions = self._admin.partitions(name)
        starts, ends = self._admin.starts(name, partitions), self._admin.ends(name, partitions)
        places = self._next_offsets[name] = starts | self._next_offsets.get(name, {})
        self._spans_at_start.setdefault(name, {n: range(starts[n], ends[n]) for n in partitions})
        self._problems.pop(name, None)
        # First read up to the topic's present end, and then follow it indefinitely.
        for until, patience in ((ends, 1), (None, None)):
            for message in read_topic(
                self._admin, name, places, until, self._check_stop, patience=patience
            ):
                self._check_stop()
                self._take(name, message)
                places[message.partition() or 0] = (message.offset() or 0) + 1
            self._behind.discard(name)

    def _follow_work(self) -> None:
        if "state" not in self._behind:  # The state says how far the service has got.
            self._follow_waiting("work", self._index.positions)

    def _follow_arrivals(self) -> None:
        if self.backlog and self.backlog.unrouted:  # Kafka has said how far the router has got.
            self._follow_waiting("arrivals", self._index.routed)

    def _follow_waiting(self, name: str, done: dict[int, int]) -> None:
        """Follow a topic from the offsets in `done`, which say how far the service has got."""
        starts = self._admin.starts(name, self._admin.partitions(name))
        places = {number: max(start, done.get(number, 0)) for number, start in starts.items()}
        self._problems.pop(name, None)
        for message in read_topic(self._admin, name, places, None, self._check_stop):
            self._check_stop()
            self._take(name, message)

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise Interrupted

    def _take(self, name: str, message: Message) -> None:
        index, partition, value = self._index, message.partition() or 0, message.value()
        try:
            if name == "state":
                store = partial(index.take_state, partition, key_of(message), value)
            elif name == "work":
                store = partial(index.take_work, partition, message.offset() or 0, value or b"")
            elif name == "arrivals":
                settings, offset = self._admin.settings, message.offset() or 0
                events = read_event(value, settings.key_pattern, settings.ignore, settings.sources)
                found = [each.arrival for each in events]
                at = datetime.fromtimestamp(max(message.timestamp()[1], 0) / 1000, UTC)
                origin = f"{message.topic()}:{partition}:{offset}"
                store = partial(index.take_arrival, partition, offset, origin, at, found)
            else:  # Decoding may wait for a Schema Registry, so it is done outside the lock.
                take = index.take_delivery if name == "deliveries" else index.take_changes
                store = partial(take, self._decoder.decode(name, value or b""))
            with index.lock:
                store()
        except (ForeignMessage, ValueError, OverflowError):
            self.unreadable += 1

    def _read_backlog(self) -> None:
        """Refresh `backlog`. This also detects a broker outage, which idle consumers miss."""
        try:
            if "state" in self._behind:  # The positions are not known yet.
                self._admin.metadata()
                return
            self._backlog_reader = self._backlog_reader or BacklogReader(
                Admin(self._admin.clients), self._clock, lambda n: self._index.positions.get(n, 0)
            )
            backlog = self._backlog_reader.read()
            if backlog.unrouted:
                with self._index.lock:
                    self._index.take_routed(self._backlog_reader.routed)
            self.backlog = backlog
        except (Outage, ConfigError):
            # A client that has lost a group's coordinator does not find it again.
            self.backlog = self._backlog_reader = None
            raise

    def _forget(self) -> None:
        with self._index.lock:
            self._index.forget(self._clock.now() - self._history)
