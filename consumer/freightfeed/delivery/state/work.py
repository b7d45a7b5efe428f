"""What travels on the work topic, as JSON. This is a stored format."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, TypeAdapter

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.state.stored import StoredValue


class Announced(StoredValue):
    """One file of an arrival event, or an event that could not be read."""

    kind: Literal["arrival"] = "arrival"
    origin: str
    """The event's topic:partition:offset, followed by :index if the event names several files."""
    sent_at: AwareDatetime
    routed_at: AwareDatetime
    arrival: Arrival | None = None
    problem: str | None = None
    event: bytes


class Decision(StoredValue):
    action: Literal["accept", "release", "discard", "replay"]
    by: str
    at: AwareDatetime
    note: str | None = None
    """The operator's own words. Nothing depends on them, so an earlier release may drop them."""


class Command(StoredValue):
    """An operator's decision on one delivery."""

    kind: Literal["command"] = "command"
    id: str
    decision: Decision
    delivery_id: str
    baseline_version: int | None = None
    mapping_version: str | None = None
    """The two versions that the operator saw. The worker refuses the command if its own differ."""
    seen_as: str | None = None
    """For a discard, the outcome or reason that the operator saw. It must still be the same."""
    relearn: bool = False
    on_purpose: tuple[str, ...] = ()
    """The fields that the operator named with `--field`."""
    rerun: bool = False
    """Set on the commands that an accept sends for the carrier's other held files."""
    replay_id: str | None = None
    republish: bool = False
    withdraw_all: bool = False
    """Allows a republish that withdraws every record of its file."""
    reopen: bool = False
    """Set on a replay that undoes a discard."""
    on_mapping: bool = False
    """Set on the replays that the service sends when an unknown carrier's mapping appears."""


WorkItem = Announced | Command
WORK_ITEM: TypeAdapter[WorkItem] = TypeAdapter(
    Annotated[WorkItem, Field(discriminator="kind")], config=ConfigDict(val_json_bytes="base64")
)
