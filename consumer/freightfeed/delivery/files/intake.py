"""What becomes of an arrival, and which sequence its delivery gets.

The sequence is the number that orders a carrier's deliveries. Records have it in `source`.
A delivery gets its sequence when its arrival is decided, whatever the outcome. A lane decides each
carrier's arrivals in their order, so that is the order of the numbers. Commands never change them.

The number is the time at which the router saw the arrival, in microseconds. If that is not above
the carrier's last number, it is the last number plus one. Unlike a counter, this time is known
before the file is decided, so the records can be encoded with it. It also keeps rising after an
older backup is imported. The arrival time that the event itself states is not used.
"""

from datetime import datetime
from typing import Any

from freightfeed.clock import epoch_microseconds
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.files.duplicates import original_of
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.outcomes import State, duplicate, ignored, judged, quarantine
from freightfeed.delivery.files.prepare import Order, Prepared
from freightfeed.delivery.identity import delivery_id, unread_delivery_id
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.work import Announced
from freightfeed.delivery.transitions import DUPLICATE, step_for
from freightfeed.errors import Reason, Refusal

_RECENT_FILES = 200
"""How many earlier files with the same name are searched for one that came with the same event."""


def order_for(item: Announced, state: State) -> Order | None:
    arrival = item.arrival
    if arrival is None or ignoring_pattern(arrival.uri, state.ignore):
        return None
    mapping = state.carriers.mappings.get(arrival.carrier)
    return Order(
        uri=arrival.uri,
        arrival=arrival,
        mapping=mapping,
        announced_at=item.routed_at,
        arrived_at=_arrived_at(item),
        sequence=epoch_microseconds(item.routed_at),
    )


def take_in(item: Announced, prepared: Prepared | None, state: State) -> Effect:
    arrival = item.arrival
    if arrival is None:
        refusal = prepared.refusal if prepared else None
        refusal = refusal or Refusal(Reason.BAD_EVENT, item.problem or "unreadable")
        return _refuse(_delivery(item, item.origin), refusal, item, state)
    uri = prepared.uri if prepared else arrival.uri
    if pattern := ignoring_pattern(arrival.uri, state.ignore):
        return ignored(_delivery(item, unread_delivery_id(arrival, uri), uri=uri), pattern, state)
    assert prepared
    delivery = _numbered_delivery(item, prepared, state.ledger)
    is_registered = arrival.carrier in state.carriers.mappings
    if first := original(delivery, prepared, state):
        effect = duplicate(delivery, first, prepared, state)
    elif prepared.extracted:
        effect = judged(delivery, prepared, state)
    else:
        assert prepared.refusal
        # `unknown_carrier` takes precedence over any other fault of the file.
        refusal = prepared.refusal if is_registered else state.unknown_carrier(arrival.carrier)
        effect = _refuse(delivery, refusal, item, state)
    assert effect.delivery
    # A carrier with nothing to bill may send the same empty file every day. Each is a duplicate,
    # but it still counts as the latest delivery, so that the carrier does not look silent.
    says_nothing_again = first and first.was_whole and not first.records and first.uri != uri
    if is_registered and (effect.delivery.outcome != Outcome.DUPLICATE or says_nothing_again):
        effect.writes[entries.LATEST + arrival.carrier] = effect.delivery
    return effect


def _numbered_delivery(item: Announced, prepared: Prepared, ledger: Ledger) -> Delivery:
    arrival, uri, sha256 = item.arrival, prepared.uri, prepared.sha256
    assert arrival
    sequence = max(epoch_microseconds(item.routed_at), ledger.last_sequence(arrival.carrier) + 1)
    if sha256:
        identity = delivery_id(arrival.carrier, uri, sha256)
    else:
        identity = unread_delivery_id(arrival, uri)
    known = {"uri": uri, "sha256": sha256, "size": prepared.size, "sequence": sequence}
    return with_earlier_sequence(_delivery(item, identity, **known), ledger)


def with_earlier_sequence(delivery: Delivery, ledger: Ledger) -> Delivery:
    """A file that comes again with the same name and bytes keeps its first place in the order.

    Otherwise it would overtake the corrections that came after it. Such a file is either still in
    quarantine, or was published so long ago that only its receipts are left.
    """
    if page := next(ledger.receipts.pages_of(delivery.delivery_id), None):
        earlier: int | None = page.sequence or epoch_microseconds(page.published_at)
    else:
        entry = ledger.entry(delivery.delivery_id)
        # Files that could not be read and had no announced hash share an id, but may differ.
        is_same = entry and entry.is_open and entry.delivery.claimed_sha256
        earlier = entry.delivery.sequence if entry and is_same else None
    return delivery.model_copy(update={"sequence": earlier}) if earlier else delivery


def _delivery(item: Announced, identity: str, **known: Any) -> Delivery:
    arrival = item.arrival
    return Delivery(
        delivery_id=identity,
        outcome=Outcome.QUARANTINED,
        carrier=arrival.carrier if arrival else None,
        audit_trace_id=(arrival.audit_trace_id if arrival else None) or identity,
        arrival=arrival,
        origin=item.origin,
        arrived_at=_arrived_at(item),
        decided_at=item.routed_at,
        **known,
    )


def _arrived_at(item: Announced) -> datetime:
    return (item.arrival.arrived_at if item.arrival else None) or item.sent_at


def as_read(delivery: Delivery, prepared: Prepared) -> Delivery:
    """The delivery with the URI, hash and size that were read, and the id that they give."""
    assert delivery.arrival and prepared.sha256
    identity = delivery_id(delivery.arrival.carrier, prepared.uri, prepared.sha256)
    known = {"uri": prepared.uri, "sha256": prepared.sha256, "size": prepared.size}
    ids = {"delivery_id": identity, "audit_trace_id": delivery.arrival.audit_trace_id or identity}
    return delivery.model_copy(update=known | ids)


def original(delivery: Delivery, prepared: Prepared, state: State) -> Delivery | None:
    """The delivery that this one repeats. A file that is gone is known by its announced hash."""
    is_gone = prepared.refusal and prepared.refusal.reason == Reason.NOT_FOUND
    sha256 = delivery.claimed_sha256 if is_gone else prepared.sha256
    if not (sha256 and delivery.carrier):
        return None
    return original_of(delivery.carrier, prepared.uri, sha256, state.ledger)


def _refuse(delivery: Delivery, refusal: Refusal, item: Announced, state: State) -> Effect:
    """Quarantine the file, unless the same event has been dealt with before."""
    entry = state.ledger.entry(delivery.delivery_id)
    # The events must be equal. Otherwise, once an operator has discarded one missing file, the next
    # file that goes missing under the same name would pass for its duplicate.
    if entry and entry.delivery.arrival == delivery.arrival and not delivery.sha256:
        if step_for("arrival", entry) is DUPLICATE:
            return duplicate(delivery, entry.delivery, None, state)
        successor = state.ledger.entry(entry.closed_by or "")
        if successor and refusal.reason == Reason.CHECKSUM_MISMATCH:
            return duplicate(delivery, successor.delivery, None, state)
    if first := _taken_by_this_event(delivery, state):
        return duplicate(delivery, first, None, state)
    return quarantine(delivery, refusal, item.event, state)


def _taken_by_this_event(unread: Delivery, state: State) -> Delivery | None:
    """The delivery that the same event brought earlier, before its file was replaced or removed."""
    arrival = unread.arrival
    if unread.sha256 or not (arrival and unread.uri):
        return None
    for entry in state.ledger.whole_named(arrival.carrier, unread.uri, _RECENT_FILES):
        first = entry.delivery
        is_pinned = arrival.etag or arrival.version or first.origin == unread.origin
        if first.arrival == arrival and is_pinned and first.arrived_at == unread.arrived_at:
            return first
    return None
