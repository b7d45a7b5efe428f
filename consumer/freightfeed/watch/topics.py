"""All that watch reads from Kafka, and writes to it."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import ENTRY, LATEST, Delivery, Entry, Outcome
from freightfeed.delivery.state.receipts import RECEIPTS
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.layout import partition_of, stored_layout
from freightfeed.kafka.sending import announce, send
from freightfeed.kafka.topic_reader import key_of, read_topic
from freightfeed.logs import log
from freightfeed.sources.store import bare_etag
from freightfeed.watch.entries import FILE, ROOT, Status, Value, WatchedFile, dump, load
from freightfeed.watch.migration import OLD_KEYS, migrated
from freightfeed.watch.monitor import Monitor


class Outcomes:
    """What the service did with files. Outcomes may be noted in any order, and more than once."""

    def __init__(self) -> None:
        self.with_receipts: set[str] = set()
        """The ids of published deliveries. Their receipts are kept longer than their outcomes."""
        self.hashes: dict[tuple[str, str | None], str] = {}
        """By URI and ETag, the SHA-256 of the objects that the service has read."""
        self._delivered: set[tuple[str, str]] = set()
        """Pairs of URI and SHA-256.

        The carrier is left out, so a file delivered for one carrier is not announced for another.
        """
        self._refused: set[tuple[str, str, str]] = set()
        """Carrier, URI and SHA-256."""
        self._unread: dict[tuple[str, str, str], datetime] = {}
        """By carrier, URI and the announced SHA-256 or size, the time of the latest outcome."""

    def note(self, delivery: Delivery) -> None:
        arrival, uri, sha256 = delivery.arrival, delivery.uri, delivery.sha256
        # An ignored file must be announced once FREIGHTFEED_IGNORE no longer matches it.
        if not (arrival and uri) or delivery.outcome == Outcome.IGNORED:
            return
        if sha256 and arrival.etag and delivery.size is not None:
            self.hashes[uri, bare_etag(arrival.etag)] = sha256
        if sha256 and (delivery.was_whole or delivery.outcome == Outcome.DUPLICATE):
            self._delivered.add((uri, sha256))
        elif sha256:
            self._refused |= {(arrival.carrier, uri, sha256), ("", uri, sha256)}
        # A file that is too large to hash can be matched with its outcome only by its size.
        if not (sha256 and arrival.sha256):
            for claim in filter(None, (arrival.sha256, arrival.size)):
                key, time = (arrival.carrier, uri, str(claim)), delivery.decided_at
                self._unread[key] = max(time, self._unread.get(key, time))

    def status_of(self, file: WatchedFile, stored_at: datetime) -> Status | None:
        """The status that the service's outcomes give the file, or None if it has had no outcome.

        An outcome for which the service read no bytes, such as `not_found`, counts only if it came
        after `stored_at`, when the file was stored.
        """
        key = (file.carrier, file.uri, file.content)
        if key[1:] in self._delivered or delivery_id(*key) in self.with_receipts:
            return Status.DELIVERED
        if key in self._refused:
            return Status.REFUSED
        return Status.UNREAD if key in self._unread and self._unread[key] >= stored_at else None


class Topics:
    def __init__(
        self, admin: Admin, monitor: Monitor, progress: Callable[[], None], dry_run: bool
    ) -> None:
        self.entries: dict[str, Value] = {}
        """Watch's entries by key, including those that other watchers keep for their roots."""
        self.outcomes = Outcomes()
        self.retained: dict[int, range] = {}
        """The offsets that each partition of the arrivals topic still has."""
        self._admin, self._monitor = admin, monitor
        self._progress, self._dry_run = progress, dry_run
        self._decoder = TopicDecoder(admin.settings)
        self._positions: dict[str, dict[int, int]] = {"state": {}, "deliveries": {}}
        self._old_values: dict[str, bytes] = {}
        self._old_partitions: dict[str, int] = {}

    def catch_up(self, remember: timedelta) -> None:
        """Read the new messages. After an Outage, the next call continues where this one ended."""
        if not self._positions["state"]:
            stored_layout(self._admin)  # Raises during an import, when entries may be missing.
        for message in self._new_in("state"):
            self._take_in(key_of(message), message.value(), message.partition() or 0)
        if self._old_values:
            self._migrate(remember)
        # Duplicates, and files that the state has forgotten, are only on the deliveries topic.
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
        partitions = self._admin.partitions("arrivals")
        starts = self._admin.starts("arrivals", partitions)
        ends = self._admin.ends("arrivals", partitions)
        self.retained = {number: range(starts[number], ends[number]) for number in partitions}

    def announce(self, arrivals: list[Arrival]) -> list[tuple[int, int]]:
        """Returns each event's partition and offset. A dry run has none."""
        if self._dry_run or not arrivals:
            return []
        events = announce(self._admin, arrivals)
        self._monitor.announced.inc(len(arrivals))
        for arrival in arrivals:
            log.info("announced", carrier=arrival.carrier, uri=arrival.uri, sha256=arrival.sha256)
        return events

    def store(self, values: list[Value], *, delete: bool = False) -> None:
        """Write or delete entries on the state topic. The next `catch_up` updates `entries`."""
        if values and not self._dry_run:
            count = len(self._admin.partitions("state"))
            messages = (
                (value.key, None if delete else dump(value), partition_of(value.carrier, count))
                for value in values
            )
            send(self._admin, "state", messages)

    def _take_in(self, key: str, value: bytes | None, partition: int) -> None:
        if not value:
            self.entries.pop(key, None)
            self._old_values.pop(key, None)
        elif key.startswith((FILE, ROOT)):
            self.entries[key] = load(key, value)
        elif key.startswith(OLD_KEYS):
            self._old_values[key], self._old_partitions[key] = value, partition
        elif key.startswith(ENTRY):
            self.outcomes.note(Entry.model_validate_json(value).delivery)
        elif key.startswith(LATEST):
            self.outcomes.note(Delivery.model_validate_json(value))
        elif key.startswith(RECEIPTS):
            self.outcomes.with_receipts.add(key.split("/")[1])

    def _migrate(self, remember: timedelta) -> None:
        """The old values are deleted last, so that an interrupted migration is simply repeated."""
        values = migrated(self._old_values, self._admin.clock.now(), remember)
        new = {value.key: value for value in values if value.key not in self.entries}
        self.store(list(new.values()))
        self.entries |= new
        if not self._dry_run:
            send(
                self._admin, "state", ((k, None, self._old_partitions[k]) for k in self._old_values)
            )
        self._old_values, self._old_partitions = {}, {}

    def _new_in(self, name: str) -> Iterator[Message]:
        """The topic's messages since the last call.

        This waits for workers' open transactions to end, because entries that watch has stored may
        come after one, and are invisible until then.
        """
        positions = self._positions[name]
        ends = self._admin.ends(name, self._admin.partitions(name))
        starts = {number: positions.get(number, 0) for number in ends}
        for message in read_topic(self._admin, name, starts, ends, self._progress):
            self._progress()
            yield message
            positions[message.partition() or 0] = (message.offset() or 0) + 1
        for number, end in ends.items():
            positions[number] = max(end, positions.get(number, 0))
