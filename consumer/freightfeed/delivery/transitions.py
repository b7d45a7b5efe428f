"""What each event does to a delivery, in one table.

A row is an event, and a column is the status that the delivery has when the event comes.

A file that is judged ends as `published` or `held`, and one that is refused as `quarantined`. An
open delivery is `replaced` when another is published in its place, or it proves to be `ignored`.
"""

from enum import Enum, auto

from freightfeed.delivery.state.entries import Entry, Outcome
from freightfeed.delivery.state.work import Command


class Transition(Enum):
    JUDGE = auto()
    """Read the file, and judge it as new."""
    REJUDGE = auto()
    """Read a held file, and judge it by today's mapping and baseline."""
    ACCEPT = auto()
    """Read the file, and make its changes part of the baseline. A held one is judged again."""
    PUBLISH = auto()
    """Read the file, and publish it whatever its shape."""
    REPUBLISH = auto()
    """Read the file, and publish it again unless required fields are empty."""
    DISCARD = auto()
    DUPLICATE = auto()
    """Publish nothing, since another delivery has these bytes."""
    IGNORE = auto()
    UNCHANGED = auto()
    """The command has had its effect already."""
    REFUSED = auto()


JUDGE, REJUDGE, ACCEPT, PUBLISH, REPUBLISH, DISCARD, DUPLICATE, IGNORE, UNCHANGED, REFUSED = (
    Transition
)
READS_THE_FILE = {JUDGE, REJUDGE, ACCEPT, PUBLISH, REPUBLISH}

# fmt: off
_STATUSES =      ("unknown", "quarantined", "replaced", "held",    "published", "discarded")
TRANSITIONS = {
    "arrival":   (JUDGE,     JUDGE,         JUDGE,      DUPLICATE, DUPLICATE,   DUPLICATE),
    "accept":    (REFUSED,   REFUSED,       REFUSED,    ACCEPT,    ACCEPT,      REFUSED),
    "release":   (REFUSED,   REFUSED,       REFUSED,    PUBLISH,   UNCHANGED,   REFUSED),
    "discard":   (REFUSED,   DISCARD,       UNCHANGED,  DISCARD,   REFUSED,     UNCHANGED),
    "replay":    (REFUSED,   JUDGE,         UNCHANGED,  REJUDGE,   UNCHANGED,   UNCHANGED),
    "republish": (REFUSED,   JUDGE,         UNCHANGED,  REJUDGE,   REPUBLISH,   UNCHANGED),
    "reopen":    (REFUSED,   JUDGE,         UNCHANGED,  REJUDGE,   UNCHANGED,   JUDGE),
    # What a new mapping does to its carrier's files.
    "mapping":   (REFUSED,   JUDGE,         UNCHANGED,  UNCHANGED, UNCHANGED,   UNCHANGED),
    # What an accept does to the carrier's other held files.
    "rerun":     (REFUSED,   UNCHANGED,     UNCHANGED,  REJUDGE,   UNCHANGED,   UNCHANGED),
}
# fmt: on


def step_for(event: str, entry: Entry | None) -> Transition:
    status = entry.delivery.outcome.value if entry else "unknown"
    if entry and (entry.closed_by or status == Outcome.IGNORED):
        status = "replaced"
    return TRANSITIONS[event][_STATUSES.index(status)]


def event_of(command: Command, entry: Entry) -> str:
    """The row of the table for this command."""
    special = {
        "reopen": command.reopen and entry.delivery.outcome == Outcome.DISCARDED,
        "republish": command.republish,
        "mapping": command.on_mapping,
        "rerun": command.rerun,
    }
    return next((event for event, is_set in special.items() if is_set), command.decision.action)
