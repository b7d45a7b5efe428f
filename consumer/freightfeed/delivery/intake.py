"""What becomes of an arrival."""

from typing import Any

from freightfeed.delivery import entries
from freightfeed.delivery.arrival import Arrival
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Delivery
from freightfeed.delivery.identity import delivery_id, unread_delivery_id
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.outcomes import decided, judged, quarantine
from freightfeed.delivery.reading import Attempt, Reader, StoredFile, bugs_refused
from freightfeed.delivery.work import Announced
from freightfeed.errors import Reason, Refusal


def take_in(item: Announced, reader: Reader, ledger: Ledger, attempt: Attempt) -> Effect:
    arrival = item.arrival
    if arrival is None:
        refusal = Refusal(Reason.BAD_EVENT, item.problem or "unreadable")
        return _refuse(_delivery(item, item.origin), refusal, item, ledger)
    effect = _read(item, arrival, reader, ledger, attempt)
    if (
        effect.delivery
        and effect.delivery.outcome != Outcome.DUPLICATE
        and arrival.carrier in reader.mappings
    ):
        effect.writes[entries.LATEST + arrival.carrier] = effect.delivery
    return effect


def _read(
    item: Announced, arrival: Arrival, reader: Reader, ledger: Ledger, attempt: Attempt
) -> Effect:
    uri, delivery = arrival.uri, None
    try:
        with bugs_refused():
            uri = reader.storage.resolve(uri)
            if arrival.sha256:  # The id is known already, so a duplicate need not be fetched.
                announced = _delivery(item, unread_delivery_id(arrival, uri), uri=uri)
                if repeat := duplicate(announced, ledger):
                    return repeat
            with reader.fetch(uri, arrival, attempt) as stored:
                delivery = as_read(_delivery(item, item.origin, uri=uri), stored)
                if repeat := duplicate(delivery, ledger):
                    return repeat
                extracted = reader.extract(stored, delivery, attempt)
            return judged(delivery, extracted, ledger)
    except Refusal as refusal:
        delivery = delivery or _delivery(item, unread_delivery_id(arrival, uri), uri=uri)
        return _refuse(delivery, reader.first_cause(arrival.carrier, refusal), item, ledger)


def _delivery(item: Announced, identity: str, **known: Any) -> Delivery:
    arrival = item.arrival
    return Delivery(
        delivery_id=identity,
        outcome=Outcome.QUARANTINED,
        carrier=arrival.carrier if arrival else None,
        audit_trace_id=(arrival.audit_trace_id if arrival else None) or identity,
        arrival=arrival,
        origin=item.origin,
        arrived_at=(arrival.arrived_at if arrival else None) or item.sent_at,
        decided_at=item.routed_at,
        **known,
    )


def as_read(delivery: Delivery, stored: StoredFile) -> Delivery:
    """The delivery under the id that its bytes give it."""
    assert delivery.arrival and delivery.uri
    identity = delivery_id(delivery.arrival.carrier, delivery.uri, stored.sha256)
    known = {"delivery_id": identity, "sha256": stored.sha256, "size": stored.size}
    trace = delivery.arrival.audit_trace_id or identity
    return delivery.model_copy(update=known | {"audit_trace_id": trace})


def duplicate(delivery: Delivery, ledger: Ledger) -> Effect | None:
    """The effect if these bytes were read before, and published, held or discarded."""
    entry = ledger.entry(delivery.delivery_id)
    if not entry or entry.delivery.outcome == Outcome.QUARANTINED or not entry.delivery.sha256:
        return None
    return _repeat(delivery, entry.delivery)


def _repeat(delivery: Delivery, first: Delivery) -> Effect:
    detail = f"already {first.outcome}"
    return Effect(delivery=decided(delivery, Outcome.DUPLICATE, detail=detail, sha256=first.sha256))


def _refuse(delivery: Delivery, refusal: Refusal, item: Announced, ledger: Ledger) -> Effect:
    entry = ledger.entry(delivery.delivery_id)
    if entry and entry.delivery.outcome != Outcome.QUARANTINED:
        first = entry.delivery
        # Discarding one missing file must not silence the next that goes missing under its name.
        if first.sha256 or (first.arrival == delivery.arrival and not delivery.sha256):
            return _repeat(delivery, first)
    return quarantine(delivery, refusal, item.event, ledger)
