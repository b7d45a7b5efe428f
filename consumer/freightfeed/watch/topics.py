"""All that watch reads from Kafka, and writes to it."""

from collections.abc import Callable, Iterator

from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.state.entries import (
    ENTRY,
    LATEST,
    TOTALS,
    WATCHED,
    Delivery,
    Entry,
    Totals,
)
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.layout import stored_layout
from freightfeed.kafka.operator import announce, send
from freightfeed.kafka.router import partition_of
from freightfeed.kafka.topic_reader import key_of, read_topic
from freightfeed.logs import log
from freightfeed.watch.entries import StateChange, dump, load
from freightfeed.watch.memory import Memory
from freightfeed.watch.outcomes import Outcomes


class Topics:
    def __init__(self, admin: Admin, progress: Callable[[], None]) -> None:
        self.memory, self.outcomes = Memory(), Outcomes()
        self._admin = admin
        self._progress = progress
        self._decoder = TopicDecoder(admin.clients.settings)
        self._positions: dict[str, dict[int, int]] = {"state": {}, "deliveries": {}}

    def catch_up(self) -> None:
        """Read all that is new. Raises Outage, and goes on from there when it is called again."""
        if not self._positions["state"]:
            stored_layout(self._admin)  # Refuses an unfinished import, which has watch's memory.
        for message in self._new_in("state"):
            key, value = key_of(message), message.value()
            if key.startswith(WATCHED):
                self.memory.put(key, load(key, value) if value else None)
            elif key.startswith(ENTRY):
                self.outcomes.note_entry(key, Entry.model_validate_json(value) if value else None)
            elif key.startswith(LATEST) and value:
                latest = Delivery.model_validate_json(value)
                self.outcomes.latest[key.removeprefix(LATEST)] = latest
                self.outcomes.note(latest)
            elif key.startswith(TOTALS) and value:
                since = Totals.model_validate_json(value).since
                self.outcomes.note_activity(key.removeprefix(TOTALS), since)
        # Duplicates are only here, and may be the last trace of a file that the state has dropped.
        foreign = []
        for message in self._new_in("deliveries"):
            try:
                record = self._decoder.decode("deliveries", message.value() or b"")
            except ForeignMessage as error:
                foreign.append(str(error))
            else:
                self.outcomes.note(Delivery.model_validate(record))
        if foreign:
            log.warning("deliveries_unread", count=len(foreign), detail=foreign[0])

    def write(self, arrivals: list[Arrival], changes: list[StateChange]) -> None:
        """Announce, and only then store the changes."""
        if arrivals:
            announce(self._admin, arrivals)
        if changes:
            count = len(self._admin.partitions("state"))
            messages = (
                (value.key, None if delete else dump(value), partition_of(value.carrier, count))
                for value, delete in changes
            )
            send(self._admin, "state", messages)

    def _new_in(self, name: str) -> Iterator[Message]:
        """Waits for workers' open transactions, since what watch has stored may lie behind one."""
        positions = self._positions[name]
        ends = self._admin.ends(name, self._admin.partitions(name))
        starts = {number: positions.get(number, 0) for number in ends}
        for message in read_topic(self._admin, name, starts, ends, self._progress):
            self._progress()
            yield message
            positions[message.partition() or 0] = (message.offset() or 0) + 1
        for number, end in ends.items():
            positions[number] = max(end, positions.get(number, 0))
