"""`state export`: reading the state, and the work that the service has not done yet.

The service may be running, so the order of reading matters: the deliveries topic, the state, the
router's offsets, the work topic, and then the arrivals topic. Each step notes how far it got, and
the next step takes over from there. A file that the service handles in the meantime may be exported
twice, which only gives a `duplicate` after the import. It is never missed.
"""

import json
from collections.abc import Iterator
from contextlib import suppress

from freightfeed.delivery.arrivals.redaction import redact_event
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.backup import ExportedMessage, Header, TopicProgress
from freightfeed.delivery.state.entries import Entry, Position
from freightfeed.delivery.state.receipts import RECEIPTS
from freightfeed.delivery.state.scratch_table import Scratch
from freightfeed.delivery.state.work import WORK_ITEM, Announced
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.layout import IMPORT, stored_layout
from freightfeed.kafka.topic_reader import key_of, read_settled, read_topic
from freightfeed.metrics import UNREGISTERED

_NAMED_BY_CARRIER = (*entries.BASELINE_KEYS, entries.EVIDENCE, entries.LATEST, entries.TOTALS)
_OF_THESE_TOPICS = (entries.POSITION, entries.ATTEMPTS, entries.LAYOUT, IMPORT)
# Not exported as state: items that are set aside are exported as work, and results are not needed.
_OF_THEIR_WORK = (entries.WAITING, entries.RESULT)


def export_state(admin: Admin, scratch: Scratch) -> tuple[Header, Iterator[ExportedMessage]]:
    stored_layout(admin)
    taken_at, was_running = admin.clock.now(), bool(admin.members("worker"))
    decided = _quiet_ends(admin, "deliveries")
    ends = _quiet_ends(admin, "state")
    for message in read_topic(admin, "state", dict.fromkeys(ends, 0), ends):
        scratch.put(f"{message.partition()}/{key_of(message)}", message.value())
    if not any(scratch.items()):  # An empty export might overwrite a good backup.
        raise ConfigError(f"{admin.topic('state')} has no state to export")
    routed = _routed(admin)
    header = Header(
        prefix=admin.settings.topic_prefix,
        taken_at=taken_at,
        was_running=was_running,
        arrivals=TopicProgress(topic_id=admin.topic_id("arrivals"), offsets=routed),
        deliveries=TopicProgress(topic_id=admin.topic_id("deliveries"), offsets=decided),
    )
    return header, _messages(admin, scratch, routed)


def _quiet_ends(admin: Admin, name: str) -> dict[int, int]:
    return {number: admin.quiet_end(name, number) for number in admin.partitions(name)}


def _routed(admin: Admin) -> dict[int, int]:
    """The offsets from which the router would continue."""
    partitions = admin.partitions("arrivals")
    offsets = admin.offsets_of(admin.topic("router"), "arrivals", partitions)
    starts, ends = admin.starts("arrivals", partitions), admin.ends("arrivals", partitions)
    return starts | {number: offset for number, offset in offsets.items() if offset <= ends[number]}


def _messages(admin: Admin, scratch: Scratch, routed: dict[int, int]) -> Iterator[ExportedMessage]:
    yield from _state(scratch)
    yield from _set_aside(admin, scratch)
    yield from _queued(admin, scratch)
    for message in read_settled(admin, "arrivals", routed):
        yield ExportedMessage(
            topic="arrivals",
            key="",
            partition=message.partition() or 0,
            timestamp=max(message.timestamp()[1], 0),
            value=redact_event(message.value() or b""),
        )


def _state(scratch: Scratch) -> Iterator[ExportedMessage]:
    for place, value in scratch.items():
        partition, _, key = place.partition("/")
        if key not in _OF_THESE_TOPICS and not key.startswith(_OF_THEIR_WORK):
            carrier = _owner(key, value)
            yield ExportedMessage(
                topic="state", key=key, carrier=carrier, partition=int(partition), value=value
            )


def _owner(key: str, value: bytes) -> str | None:
    if key == entries.TOTALS + UNREGISTERED:
        return None
    if key.startswith(_NAMED_BY_CARRIER):
        return key.split("/")[1]
    with suppress(ValueError, LookupError, TypeError):
        if key.startswith(entries.ENTRY):
            return Entry.model_validate_json(value).delivery.carrier or ""
        if key.startswith((entries.WATCHED, RECEIPTS)):
            return str(json.loads(value)["carrier"] or "")
    raise ConfigError(f"this release cannot read the state under {key!r}; export with a later one")


def _set_aside(admin: Admin, scratch: Scratch) -> Iterator[ExportedMessage]:
    for partition in admin.partitions("state"):
        start = f"{partition}/{entries.WAITING}"
        for offset in sorted(int(key.removeprefix(start)) for key, _ in scratch.items(start)):
            waiting = json.loads(scratch.get(f"{start}{offset}") or b"")
            yield _work(waiting["carrier"], partition, json.dumps(waiting["item"]).encode())


def _queued(admin: Admin, scratch: Scratch) -> Iterator[ExportedMessage]:
    partitions, positions = admin.partitions("work"), {}
    starts, ends = admin.starts("work", partitions), admin.ends("work", partitions)
    for number in partitions:
        stored = scratch.get(f"{number}/{entries.POSITION}")
        positions[number] = Position.model_validate_json(stored).offset if stored else 0
        if positions[number] > ends[number] > starts[number]:
            raise ConfigError(
                f"{admin.topic('work')} is shorter than its state says, so it is not known "
                "which of its items are done; empty the topic, and announce those files again"
            )
    for message in read_topic(admin, "work", positions, ends):
        partition, item = message.partition() or 0, message.value() or b""
        yield _work(_carrier_of(item, partition, scratch), partition, item)


def _carrier_of(value: bytes, partition: int, scratch: Scratch) -> str:
    try:
        item = WORK_ITEM.validate_json(value)
    except ValueError:
        return ""  # The service will quarantine the item on any partition.
    if isinstance(item, Announced):
        return item.arrival.carrier if item.arrival else ""
    key = entries.ENTRY + item.delivery_id
    entry = scratch.get(f"{partition}/{key}")
    return (entry and _owner(key, entry)) or ""


def _work(carrier: str, partition: int, item: bytes) -> ExportedMessage:
    return ExportedMessage(
        topic="work", key=carrier, carrier=carrier, partition=partition, value=item
    )
