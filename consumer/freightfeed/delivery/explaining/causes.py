"""Grouping held and quarantined files by their cause, since files with one cause need one fix."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

from freightfeed.delivery.explaining.wording import leading_change, why
from freightfeed.delivery.state.entries import Entry
from freightfeed.errors import Reason

# These usually come from a fault in the deployment, which hits many carriers at once.
_OF_ANY_CARRIER = {Reason.SOURCE_NOT_ALLOWED, Reason.UNREADABLE, Reason.INTERNAL_ERROR}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Cause:
    first: Entry
    """The oldest file."""
    files: int
    invoices: int
    carriers: int
    stand_in: Entry | None = None
    """If storage has lost some of the files, the newest file that may still be there.

    The newest is chosen because a carrier that reuses its file names overwrites the oldest first.
    """

    @property
    def lead(self) -> Entry:
        """The file that a command for the whole cause should name."""
        return self.stand_in or self.first

    @property
    def key(self) -> str:
        return cause_key(self.first)

    @property
    def carrier(self) -> str | None:
        """The files' carrier, or None if they come from several."""
        return self.first.delivery.carrier if self.carriers == 1 else None

    @property
    def summary(self) -> str:
        return why(self.first.delivery, self.first.changes) or ""


def cause_key(entry: Entry) -> str:
    """One carrier's files share this key if they have the same reason, or the same main change."""
    delivery, change = entry.delivery, leading_change(entry.changes)
    carrier = None if delivery.reason in _OF_ANY_CARRIER else delivery.carrier
    parts = [carrier, delivery.reason, *([change.kind, change.path] if change else [])]
    return blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def by_cause(entries: Iterable[Entry]) -> dict[Cause, list[Entry]]:
    """Group open files by cause. Holds come before quarantines, and the oldest come first."""
    groups: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.delivery.outcome, entry.since)):
        groups.setdefault(cause_key(entry), []).append(entry)
    return {
        Cause(
            first=group[0],
            files=len(group),
            invoices=sum(entry.delivery.records for entry in group),
            carriers=len({entry.delivery.carrier for entry in group}),
            stand_in=_stand_in(group),
        ): group
        for group in groups.values()
    }


def _stand_in(group: list[Entry]) -> Entry | None:
    left = [entry for entry in group if not entry.is_out_of_reach]
    return left[-1] if 0 < len(left) < len(group) else None
