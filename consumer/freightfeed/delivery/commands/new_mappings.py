"""When a carrier's mapping appears, the service replays the files that were waiting for it."""

import uuid

from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.state.entries import Outcome
from freightfeed.delivery.state.work import Command, Decision
from freightfeed.errors import Reason


def replays_for_new_mappings(state: State) -> list[tuple[str, Command]]:
    """The carrier and a replay command for each waiting file, oldest first.

    Sending the same replay twice is harmless.
    """
    decision = Decision(action="replay", by="freightfeed", at=state.now)
    waiting = (
        entry.delivery
        for carrier, _, reason, *_ in state.ledger.open_counts()
        if reason == Reason.UNKNOWN_CARRIER and carrier in state.carriers.mappings
        for entry in state.ledger.open_entries(carrier, Outcome.QUARANTINED)
        if entry.delivery.reason == reason
    )
    return [
        (
            found.carrier or "",
            Command(
                id=uuid.uuid4().hex,
                decision=decision,
                delivery_id=found.delivery_id,
                on_mapping=True,
            ),
        )
        for found in sorted(waiting, key=lambda found: (found.arrived_at, found.decided_at))
    ]
