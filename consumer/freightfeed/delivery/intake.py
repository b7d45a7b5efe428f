"""What becomes of an arrival."""

from typing import Any

from freightfeed.delivery import entries
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Delivery
from freightfeed.delivery.identity import delivery_id, unread_delivery_id
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.outcomes import State, decided, judged, quarantine
from freightfeed.delivery.prepare import Order, Prepared, unknown_carrier
from freightfeed.delivery.transitions import DUPLICATE, step_for
from freightfeed.delivery.work import Announced
from freightfeed.errors import Reason, Refusal


def order_for(item: Announced) -> Order | None:
    if item.arrival is None:
        return None
    return Order(uri=item.arrival.uri, arrival=item.arrival, announced_at=item.routed_at)


def take_in(item: Announced, prepared: Prepared | None, state: State) -> Effect:
    arrival = item.arrival
    if arrival is None:
        refusal = prepared.refusal if prepared else None
        refusal = refusal or Refusal(Reason.BAD_EVENT, item.problem or "unreadable")
        return _refuse(_delivery(item, item.origin), refusal, item, state)
    assert prepared
    delivery = _delivery(item, unread_delivery_id(arrival, prepared.uri), uri=prepared.uri)
    delivery = as_read(delivery, prepared) if prepared.sha256 else delivery
    is_registered = arrival.carrier in state.mappings
    if repeat := duplicate(delivery, state):
        return repeat
    if prepared.extracted:
        effect = judged(delivery, prepared.extracted, state)
    else:
        assert prepared.refusal
        # An unregistered carrier comes before whatever else is wrong with its file.
        refusal = prepared.refusal if is_registered else unknown_carrier()
        effect = _refuse(delivery, refusal, item, state)
    if is_registered and effect.delivery and effect.delivery.outcome != Outcome.DUPLICATE:
        effect.writes[entries.LATEST + arrival.carrier] = effect.delivery
    return effect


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


def as_read(delivery: Delivery, prepared: Prepared) -> Delivery:
    """The delivery under the id that its bytes give it."""
    assert delivery.arrival and prepared.sha256
    identity = delivery_id(delivery.arrival.carrier, prepared.uri, prepared.sha256)
    known = {"uri": prepared.uri, "sha256": prepared.sha256, "size": prepared.size}
    ids = {"delivery_id": identity, "audit_trace_id": delivery.arrival.audit_trace_id or identity}
    return delivery.model_copy(update=known | ids)


def first_delivery(identity: str, ledger: Ledger) -> Delivery | None:
    """The delivery that an arrival with this id would repeat. Its bytes must have been read."""
    entry = ledger.entry(identity)
    is_repeat = entry and entry.delivery.sha256 and step_for("arrival", entry) is DUPLICATE
    return entry.delivery if entry and is_repeat else None


def duplicate(delivery: Delivery, state: State) -> Effect | None:
    first = first_delivery(delivery.delivery_id, state.ledger)
    return _repeat(delivery, first, state) if first else None


def _repeat(delivery: Delivery, first: Delivery, state: State) -> Effect:
    known = {"detail": f"already {first.outcome}", "sha256": first.sha256}
    return Effect(delivery=decided(delivery, Outcome.DUPLICATE, state.now, **known))


def _refuse(delivery: Delivery, refusal: Refusal, item: Announced, state: State) -> Effect:
    entry = state.ledger.entry(delivery.delivery_id)
    # Discarding one missing file must not silence the next that goes missing under its name.
    is_same_event = entry and entry.delivery.arrival == delivery.arrival and not delivery.sha256
    if entry and is_same_event and step_for("arrival", entry) is DUPLICATE:
        return _repeat(delivery, entry.delivery, state)
    return quarantine(delivery, refusal, item.event, state)
