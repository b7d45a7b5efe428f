"""`state import`: writing an export to empty state and work topics, in one transaction.

The `arrivals` and `deliveries` topics may be the same ones that were in use at the export. In that
case the router's offsets are reset to those in the export, and the outcomes since the export are
added to the state. So importing even an old export neither loses a file nor publishes one again.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC
from functools import partial

from confluent_kafka import KafkaException, Producer, TopicPartition

from freightfeed.delivery.state import entries
from freightfeed.delivery.state.backup import (
    Backup,
    ExportedMessage,
    TopicProgress,
    caught_up,
    is_spent,
    summed,
)
from freightfeed.delivery.state.entries import Delivery, Entry, TopicLayout, Totals
from freightfeed.delivery.state.scratch_table import Scratch
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.layout import IMPORT, ImportMark, partition_of
from freightfeed.kafka.sending import send
from freightfeed.kafka.tools.history import outcomes
from freightfeed.kafka.topic_reader import key_of, read_settled
from freightfeed.kafka.topics import verify_topics

# This has the same prefix as the workers' transactional ids, so the service's Kafka user may use
# it.
_TRANSACTIONAL_ID = "worker.import"
_CALL_SECONDS = 60
# Key prefixes in the scratch table. The messages under _TO_SEND sort in the order of sending.
_OUTCOMES, _TO_SEND = "outcomes/", "send/"


@dataclass(slots=True)
class Imported:
    contents: Counter[str] = field(default_factory=Counter)
    later_outcomes: int | None = None
    """How many outcomes came after the export. None if the deliveries topic is a different one."""


class Import:
    """The constructor reads and verifies the whole export. Only `run` writes to Kafka."""

    def __init__(self, admin: Admin, backup: Backup, scratch: Scratch) -> None:
        self._admin = admin
        self._backup = backup
        self._scratch = scratch
        self._partitions = verify_topics(admin)
        self._arrival_partitions = admin.partitions("arrivals")
        self._has_same_arrivals = self._is_same("arrivals", backup.header.arrivals)
        for number, exported in enumerate(backup.messages()):
            self._stage(number, exported)

    def run(self) -> Imported | None:
        """Returns None if this same export has been imported already."""
        admin, imported = self._admin, Imported()
        producer = admin.clients.producer(admin.topic(_TRANSACTIONAL_ID))
        with admin.errors():
            producer.init_transactions(_CALL_SECONDS)  # Aborts what a killed import left open.
        mark = self._check_empty()
        if mark and mark.finished:
            return None
        later = self._catch_up()
        if self._is_same("deliveries", self._backup.header.deliveries):
            imported.later_outcomes = later
        if not mark:
            send(admin, "state", [(IMPORT, ImportMark().dump(), 0)])
            self._check_empty()
        with admin.errors():
            producer.begin_transaction()
            try:
                self._send_all(producer, imported.contents)
                producer.commit_transaction(_CALL_SECONDS)
            except BaseException:
                with suppress(KafkaException):
                    producer.abort_transaction(5)
                raise
        return imported

    def _is_same(self, name: str, progress: TopicProgress) -> bool:
        return progress.topic_id is not None and progress.topic_id == self._admin.topic_id(name)

    def _place_of(self, exported: ExportedMessage) -> int:
        if exported.carrier is not None:
            return partition_of(exported.carrier, self._partitions)
        count = len(self._arrival_partitions) if exported.topic == "arrivals" else self._partitions
        return exported.partition % count

    def _stage(self, number: int, exported: ExportedMessage) -> None:
        if exported.topic == "state":
            self._stage_state(exported)
        elif not (exported.topic == "arrivals" and self._has_same_arrivals):
            self._scratch.put(f"{_TO_SEND}{exported.topic}/{number:015}", exported.dump())

    def _stage_state(self, exported: ExportedMessage) -> None:
        slot = _slot(self._place_of(exported), exported.key)
        if exported.carrier is None and (other := self._scratch.get(slot)):
            both = (Totals.model_validate_json(k.value) for k in (exported, _unstaged(other)))
            exported = exported.model_copy(update={"value": summed(*both).dump()})
        is_dropped = exported.carrier == "" and exported.key.startswith(entries.ENTRY)
        is_dropped = is_dropped and is_spent(Entry.model_validate_json(exported.value))
        self._scratch.put(slot, None if is_dropped else exported.dump())

    def _check_empty(self) -> ImportMark | None:
        """Raise ConfigError if the topics are in use.

        Returns the mark that an earlier import left, if that import was of this same export or did
        not finish.
        """
        admin, mark, is_used = self._admin, None, False
        for message in read_settled(admin, "state", {0: 0}):
            if is_used := key_of(message) != IMPORT:
                break
            mark = ImportMark.model_validate_json(message.value() or b"")
        if mark and mark.finished == self._backup.sha256:
            return mark
        work, state = admin.topic("work"), admin.topic("state")
        if admin.members("worker") or admin.members("router"):
            raise ConfigError(
                f"a service is running on {state}, or was killed too recently for Kafka to notice; "
                "an import needs empty topics that no service uses"
            )
        others = dict.fromkeys(range(1, self._partitions), 0)
        if is_used or _has_any(admin, "state", others) or _has_any(admin, "work", None):
            raise ConfigError(
                f"{state} and {work} are not empty, and an import never overwrites state; use "
                "another prefix, or delete both and run `freightfeed topics create`"
            )
        return mark

    def _catch_up(self) -> int:
        """Add the outcomes that came after the export. Returns how many there were."""
        scratch, count = self._scratch, 0
        starts = self._starts("deliveries", self._backup.header.deliveries)
        for count, outcome in enumerate(outcomes(self._admin, lambda _: True, starts), 1):
            time = outcome.decided_at.astimezone(UTC).isoformat(timespec="microseconds")
            scratch.put(f"{_OUTCOMES}{time}/{count:015}", outcome.dump())
        for _, value in scratch.items(_OUTCOMES):
            outcome = Delivery.model_validate_json(value)
            carrier = outcome.carrier or ""
            for entry in caught_up(outcome, partial(self._entry, carrier)):
                key = entries.ENTRY + entry.delivery.delivery_id
                self._stage_state(
                    ExportedMessage(
                        topic="state", key=key, carrier=carrier, partition=0, value=entry.dump()
                    )
                )
        return count

    def _entry(self, carrier: str, identity: str) -> Entry | None:
        slot = _slot(partition_of(carrier, self._partitions), entries.ENTRY + identity)
        staged = self._scratch.get(slot)
        return Entry.model_validate_json(_unstaged(staged).value) if staged else None

    def _starts(self, name: str, progress: TopicProgress) -> dict[int, int]:
        """For each partition, the first offset that the export does not cover."""
        known = progress.offsets if self._is_same(name, progress) else {}
        starts = self._admin.starts(name, self._admin.partitions(name))
        return {number: known.get(number, start) for number, start in starts.items()}

    def _send_all(self, producer: Producer, contents: Counter[str]) -> None:
        topic = self._admin.topic
        # Both groups' offsets are set, since Kafka may still have those of a deleted topic.
        groups = {
            "router": ("arrivals", self._starts("arrivals", self._backup.header.arrivals)),
            "worker": ("work", dict.fromkeys(range(self._partitions), 0)),
        }
        for group, (name, offsets) in groups.items():
            places = [TopicPartition(topic(name), *each) for each in offsets.items()]
            with closing(self._admin.clients.consumer(group)) as consumer:
                membership = consumer.consumer_group_metadata()
            producer.send_offsets_to_transaction(places, membership, _CALL_SECONDS)
        for exported in self._messages():
            contents[exported.kind] += 1
            name, place = topic(exported.topic), self._place_of(exported)
            while True:
                try:
                    producer.produce(
                        name, exported.value, exported.key, place, timestamp=exported.timestamp
                    )
                    break
                except BufferError:
                    producer.poll(0.1)

    def _messages(self) -> Iterator[ExportedMessage]:
        mark, layout = (
            ImportMark(finished=self._backup.sha256),
            TopicLayout(partitions=self._partitions),
        )
        for key, value in ((IMPORT, mark), (entries.LAYOUT, layout)):
            yield ExportedMessage(topic="state", key=key, partition=0, value=value.dump())
        yield from (_unstaged(staged) for _, staged in self._scratch.items(_TO_SEND))


def _slot(partition: int, key: str) -> str:
    return f"{_TO_SEND}state/{partition}/{key}"


def _unstaged(staged: bytes) -> ExportedMessage:
    return ExportedMessage.model_validate_json(staged)


def _has_any(admin: Admin, name: str, starts: dict[int, int] | None) -> bool:
    return next(read_settled(admin, name, starts), None) is not None
