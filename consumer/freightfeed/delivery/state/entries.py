"""The values on the state topic, as JSON, and their keys. This is a stored format."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.state.stored import StoredValue
from freightfeed.delivery.state.work import Decision, WorkItem
from freightfeed.errors import Reason
from freightfeed.record.flags import FlagCode
from freightfeed.shape.changes import Change

# A key is one of these prefixes, followed by the name of a baseline or by the id of a carrier, a
# delivery or a command.
BASELINE = "baseline-2/"
FIRST_BASELINE = "baseline/"
"""The key that 0.1.0 used. Newer baselines have a different key, because after a rollback 0.1.0
would misread them as empty."""
BASELINE_KEYS = (BASELINE, FIRST_BASELINE)
EVIDENCE = "evidence/"
LATEST = "latest/"
ENTRY = "delivery/"
RESULT = "result/"
WAITING = "waiting/"
"""Followed by the item's offset, in the work partition with the same number."""
TOTALS = "totals/"
"""Followed by the metrics' `carrier` label. Carriers without a mapping share one label, so each
partition has its own totals for them."""
WATCHED = "watched/"
"""The files that `watch` has announced, on their carriers' partitions. Only `watch` reads them."""
# One of each per partition.
POSITION = "position"
ATTEMPTS = "attempts"
# One for the whole topic, on partition 0.
LAYOUT = "layout"

_NOT_FETCHED = {
    Reason.SOURCE_NOT_ALLOWED,
    Reason.NOT_FOUND,
    Reason.UNREADABLE,
    Reason.CHECKSUM_MISMATCH,
}


class Outcome(StrEnum):
    """How a delivery ends."""

    PUBLISHED = "published"
    HELD = "held"
    QUARANTINED = "quarantined"
    DUPLICATE = "duplicate"
    DISCARDED = "discarded"
    IGNORED = "ignored"


class Delivery(StoredValue):
    """One outcome; `Delivery` in schemas/delivery.avsc, which describes the fields."""

    delivery_id: str
    outcome: Outcome
    reason: Reason | None = None
    detail: str | None = None
    carrier: str | None = None
    audit_trace_id: str
    arrival: Arrival | None = None
    origin: str
    uri: str | None = None
    sha256: str | None = None
    size: int | None = None
    arrived_at: AwareDatetime
    decided_at: AwareDatetime
    records: int = 0
    skipped: int = 0
    skipped_members: tuple[str, ...] = ()
    skipped_member_count: int = 0
    flags: dict[str, int] = Field(default_factory=dict)
    mapping_version: str | None = None
    baseline_version: int | None = None
    replay_id: str | None = None
    decision: Decision | None = None
    closes: tuple[str, ...] = ()
    duplicate_of: str | None = None
    flagged: int | None = None
    sequence: int | None = None

    @property
    def claimed_sha256(self) -> str | None:
        """The SHA-256 of the file's bytes or, if they were never read, the announced one."""
        return self.sha256 or (self.arrival.sha256 if self.arrival else None)

    @property
    def withdrawn(self) -> int:
        return self.flags.get(FlagCode.WITHDRAWN, 0)

    @property
    def repeats(self) -> int:
        return self.flags.get(FlagCode.REPEAT, 0)

    @property
    def invoices(self) -> int:
        return self.records - self.withdrawn

    @property
    def cause(self) -> str:
        """The reason if the delivery is quarantined, and otherwise the outcome."""
        return (self.reason or self.outcome).value

    @property
    def was_whole(self) -> bool:
        """The file was read to its end: it is published or held, or was held and then discarded."""
        return self.mapping_version is not None and self.outcome != Outcome.QUARANTINED


class Acceptance(StoredValue):
    """An `accept` that named this delivery, and was carried out."""

    decision: Decision
    relearned: bool = False
    fields: tuple[str, ...] = ()
    """The fields that the operator named with `--field`."""
    changes: tuple[tuple[str, str], ...] = ()
    """The kind and the path of the first few changes that the delivery had then."""
    more_changes: int = 0


class Refused(StoredValue):
    """A command for this delivery that the service refused."""

    decision: Decision
    message: str
    reason: Reason | None = None
    """Why the file could not be read, if that is why the command was refused."""
    fields: tuple[str, ...] = ()
    """The fields that an `accept` would have to name with `--field`."""


class Entry(StoredValue):
    """All that is known of a delivery."""

    delivery: Delivery
    """The latest outcome. A later duplicate of the file does not replace it."""
    since: AwareDatetime
    """When the entry was opened, if it is held or quarantined, and otherwise when it was closed."""
    changes: tuple[Change, ...] = ()
    accepted: Decision | None = None
    relearned: bool = False
    """`accepted` and `relearned` apply to the present `changes`, and reset at the next judging."""
    acceptances: tuple[Acceptance, ...] = ()
    """The latest few, oldest first. They stay whatever becomes of the delivery."""
    refused: Refused | None = None
    """The last refused command, until another succeeds or the file's bytes come again."""
    closed_by: str | None = None
    """The delivery that took the place of this quarantined or held one."""
    event: bytes | None = None
    """A quarantined file's arrival event, kept for the new dead letter if a replay fails too."""
    awaited_invoices: bytes | None = None
    """For a damaged file, the concatenated fingerprints of the invoices that a resend must have."""
    copies: tuple[Arrival, ...] = ()
    """The latest duplicates under other names, newest first, in case the file itself is gone."""
    # Only 0.2.0 wrote these two, and only `migration` knows what they mean.
    standing: bytes | None = None
    invoice_marks: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        waits = self.delivery.outcome in (Outcome.HELD, Outcome.QUARANTINED)
        return waits and self.closed_by is None

    @property
    def is_out_of_reach(self) -> bool:
        """Whether the file was fetched once, but the last command could not fetch it again."""
        return bool(self.delivery.sha256 and self.refused and self.refused.reason in _NOT_FETCHED)

    @property
    def knows_its_invoices(self) -> bool:
        """For a damaged file: whether a resend can be recognised by the invoices in it."""
        return bool(self.awaited_invoices or self.invoice_marks)

    def republished(self, delivery: Delivery) -> Self:
        update = {"delivery": delivery, "since": delivery.decided_at, "standing": None}
        return self.model_copy(update=update)

    def replaced_by(self, successor: Delivery) -> Self:
        """The entry, closed by the successor or, if that is a duplicate, by its original."""
        by = successor.duplicate_of or successor.delivery_id
        update = {"closed_by": by, "since": successor.decided_at, "event": None}
        update |= {"awaited_invoices": None, "refused": None}
        return self.model_copy(update=update)


class Result(StoredValue):
    """The worker's answer to a command."""

    delivery_id: str
    status: Literal["done", "unchanged", "refused"]
    outcome: Outcome | None = None
    message: str
    at: AwareDatetime
    follow_ups: tuple[str, ...] = ()
    """The ids of the commands that this one sent in turn."""


class Waiting(StoredValue):
    """A work item that the position has passed, so that other carriers need not wait for it."""

    offset: int
    carrier: str
    item: WorkItem
    since: AwareDatetime
    """When it was put on the work topic."""
    cause: str | None = None
    """The outage or grace period that delays it. None if it awaits its turn, or is being read."""
    root: str | None = None
    """The storage root that is unavailable."""


class Totals(StoredValue):
    """All that has been counted for a carrier, in the transactions that did it."""

    since: AwareDatetime
    counts: dict[str, dict[str, int]] = Field(default_factory=dict)
    """For example `counts["deliveries"]["held"]`. A count with no subdivision is under ""."""


class TopicLayout(StoredValue):
    format: int = 1
    """The version of these values and of the work items."""
    partitions: int


class Position(StoredValue):
    """The first work item that is neither done nor set aside. Unlike a consumer group's offset,
    this never expires."""

    offset: int
    internal_errors: tuple[str, ...] = ()
    """The carriers whose files have raised a bug since a file was last read without one."""
    has_receipts: bool = False
    """Whether all published invoices have receipts. A rollback to an earlier release clears it."""


class Attempts(StoredValue):
    """The crash marker: by work offset, the item's count of crashes if the replica dies now."""

    crashes: dict[int, int] = Field(default_factory=dict)
