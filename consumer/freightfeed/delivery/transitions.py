"""What each event does to a delivery, in one table.

A file that is judged ends as `published` or `held`, and one that is refused as `quarantined`. A
quarantined delivery is `replaced` when another is published in its place.
"""

from enum import Enum, auto

from freightfeed.delivery.entries import Entry
from freightfeed.delivery.work import Command


class Step(Enum):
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
    """Report the arrival, and change nothing."""
    UNCHANGED = auto()
    """The command has had its effect already."""
    REFUSED = auto()


JUDGE, REJUDGE, ACCEPT, PUBLISH, REPUBLISH, DISCARD, DUPLICATE, UNCHANGED, REFUSED = Step
READS_THE_FILE = {JUDGE, REJUDGE, ACCEPT, PUBLISH, REPUBLISH}

# fmt: off
_STANDINGS =     ("unknown", "quarantined", "replaced", "held",    "published", "discarded")
TRANSITIONS = {
    "arrival":   (JUDGE,     JUDGE,         JUDGE,      DUPLICATE, DUPLICATE,   DUPLICATE),
    "accept":    (REFUSED,   REFUSED,       REFUSED,    ACCEPT,    ACCEPT,      REFUSED),
    "release":   (REFUSED,   REFUSED,       REFUSED,    PUBLISH,   UNCHANGED,   REFUSED),
    "discard":   (REFUSED,   DISCARD,       UNCHANGED,  DISCARD,   REFUSED,     UNCHANGED),
    "replay":    (REFUSED,   JUDGE,         UNCHANGED,  REJUDGE,   UNCHANGED,   UNCHANGED),
    "republish": (REFUSED,   JUDGE,         UNCHANGED,  REJUDGE,   REPUBLISH,   UNCHANGED),
    # What an accept does to the carrier's other held files.
    "rerun":     (REFUSED,   UNCHANGED,     UNCHANGED,  REJUDGE,   UNCHANGED,   UNCHANGED),
}
# fmt: on


def step_for(event: str, entry: Entry | None) -> Step:
    standing = "unknown" if not entry else "replaced" if entry.closed_by else entry.delivery.outcome
    return TRANSITIONS[event][_STANDINGS.index(standing)]


def event_of(command: Command) -> str:
    action = command.decision.action
    if action == "replay" and command.republish:
        return "republish"
    return "rerun" if command.rerun else action
