"""Looking up past deliveries and records.

The state has an entry for each recent delivery. Duplicates, ignored files and older deliveries are
only on the deliveries topic, which is slower to search.
"""

from collections.abc import Callable, Collection, Iterator

from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.operator import read_state, sole_id
from freightfeed.kafka.topic_reader import key_of, read_settled


def outcomes(
    admin: Admin, wanted: Callable[[Message], bool], starts: dict[int, int] | None = None
) -> Iterator[Delivery]:
    """The outcomes on the deliveries topic. Only the wanted messages are decoded."""
    decoder = TopicDecoder(admin.settings)
    for message in filter(wanted, read_settled(admin, "deliveries", starts)):
        yield Delivery.model_validate(decoder.decode("deliveries", message.value() or b""))


def last_outcomes(admin: Admin, id_starts: tuple[str, ...]) -> dict[str, Entry]:
    """By id, an entry made from the delivery's last outcome on the deliveries topic."""
    found = outcomes(admin, lambda message: key_of(message).startswith(id_starts))
    in_order = sorted(found, key=lambda delivery: delivery.decided_at)
    return {d.delivery_id: Entry(delivery=d, since=d.decided_at) for d in in_order}


def known_entries(admin: Admin, id_starts: Collection[str]) -> dict[str, Entry]:
    """By id, the delivery's entry in the state, or its last outcome if the state has none."""
    known, _ = read_state(admin, id_starts=id_starts)
    rest = tuple(start for start in id_starts if start not in known)
    return last_outcomes(admin, rest) | known if rest else known


def known_entry(admin: Admin, id_start: str) -> Entry:
    known = known_entries(admin, [id_start])
    return known[sole_id(known, id_start)]


def with_same_bytes(admin: Admin, delivery: Delivery) -> Iterator[Delivery]:
    """The outcomes of the carrier's files that had this delivery's bytes, under any name."""
    digest = (delivery.sha256 or "").encode()
    found = outcomes(admin, lambda message: digest in (message.value() or b""))
    return (d for d in found if (d.carrier, d.sha256) == (delivery.carrier, delivery.sha256))


def record_id_of(message: Message) -> str:
    """The record_id of a message on the invoices topic, read from its header without decoding."""
    identity = dict(message.headers() or ()).get("record_id")
    return identity.decode(errors="replace") if isinstance(identity, bytes) else ""
