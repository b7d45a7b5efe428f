"""Carrying out an operator's command and storing its result. Every command is safe to repeat."""

from typing import Literal

from freightfeed.delivery.commands.steps import CommandOnDelivery, Declined
from freightfeed.delivery.files.duplicates import copies_of, pinned
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Order, Prepared
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome, Refused, Result
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.work import Command
from freightfeed.delivery.transitions import READS_THE_FILE
from freightfeed.errors import Reason, Refusal


def order_for(command: Command, state: State) -> Order | None:
    try:
        case = CommandOnDelivery(command, _entry(command, state), None, state)
        step = case.step()
    except Refusal:
        return None
    first = case.entry.delivery
    if step not in READS_THE_FILE or not (first.arrival and first.uri):
        return None
    return Order(
        uri=first.uri,
        arrival=pinned(first) if first.sha256 else first.arrival,
        mapping=state.carriers.mappings[first.arrival.carrier],
        copies=copies_of(case.entry, state.ledger),
        keeps_uri=bool(first.sha256),
        even_if_known=first.outcome != Outcome.QUARANTINED,
        replay_id=command.replay_id,
        arrived_at=first.arrived_at,
        sequence=first.sequence,
    )


def _entry(command: Command, state: State) -> Entry:
    if entry := state.ledger.entry(command.delivery_id):
        return entry
    raise Declined("refused", "no such delivery is remembered")


def carry_out(command: Command, prepared: Prepared | None, state: State) -> Effect:
    key, ledger = entries.RESULT + command.id, state.ledger
    if ledger.get(key, Result):
        return Effect()
    effect, outcome, reason, fields = Effect(), None, None, tuple[str, ...]()
    status: Literal["done", "unchanged", "refused"] = "done"
    try:
        entry = _entry(command, state)
        outcome = entry.delivery.outcome
        effect = CommandOnDelivery(command, entry, prepared, state).decide()
        outcome = effect.delivery.outcome if effect.delivery else outcome
        message = _summary(effect.delivery)
        _update_latest(effect, entry.delivery, ledger)
    except Declined as declined:
        status, message, fields = declined.status, declined.detail, declined.fields
    except Refusal as refusal:
        status, message, reason = "refused", str(refusal), refusal.reason
    if status == "refused" and (known := ledger.entry(command.delivery_id)):
        if fault := _mapping_fault(known.delivery.carrier, state):
            message += f" (the service has kept the last mapping that loaded: {fault})"
        # The entry keeps the refusal, so that the advice for it can take that into account.
        refused = Refused(decision=command.decision, message=message, reason=reason, fields=fields)
        entry = known.model_copy(update={"refused": refused})
        effect.writes[entries.ENTRY + command.delivery_id] = entry
    effect.writes[key] = Result(
        delivery_id=command.delivery_id,
        status=status,
        outcome=outcome,
        message=message,
        at=state.now,
        follow_ups=tuple(follow_up.id for follow_up in effect.follow_ups),
    )
    return effect


def _mapping_fault(carrier: str | None, state: State) -> str | None:
    return state.carriers.broken.get(carrier) if carrier in state.carriers.mappings else None


def _update_latest(effect: Effect, before: Delivery, ledger: Ledger) -> None:
    """If the command changed the carrier's latest delivery, update it but keep `decided_at`."""
    if now := effect.delivery:
        key = entries.LATEST + (now.carrier or "")
        latest = ledger.get(key, Delivery)
        if latest and latest.delivery_id == before.delivery_id:
            effect.writes[key] = now.model_copy(update={"decided_at": latest.decided_at})
        # A file that arrived before its carrier had a mapping was not stored as the latest delivery
        # then. Store it now, unless a later file has arrived.
        is_unnoted = before.reason == Reason.UNKNOWN_CARRIER and now.was_whole
        if is_unnoted and (latest is None or latest.decided_at < before.decided_at):
            effect.writes[key] = now.model_copy(update={"decided_at": before.decided_at})


def _summary(delivery: Delivery | None) -> str:
    if delivery is None:
        return "its changes are now part of the baseline"
    if delivery.outcome == Outcome.PUBLISHED:
        others = {"repeats": delivery.repeats, "withdrawn": delivery.withdrawn}
        flags = sum(delivery.flags.values()) - sum(others.values())
        more = "".join(f", {count} {what}" for what, count in others.items() if count)
        return f"published: {delivery.invoices} records, {flags} flags{more}"
    return ": ".join(filter(None, (delivery.outcome, delivery.reason, delivery.detail)))
