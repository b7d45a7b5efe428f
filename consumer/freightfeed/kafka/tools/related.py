"""The other deliveries that an operator needs to know of when looking at one."""

from typing import NamedTuple

from freightfeed.delivery.explaining.advice import later_files
from freightfeed.delivery.state.entries import Entry
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.operator import read_state


class Related(NamedTuple):
    original: Entry | None
    """For a duplicate, the delivery that it repeats, unless that is forgotten."""
    later: list[Entry]
    """For an open file, some of the files that came under its name after it."""


def related_to(admin: Admin, entry: Entry) -> Related:
    own = entry.delivery
    if own.duplicate_of:
        found, _ = read_state(admin, lambda _: True, [own.duplicate_of])
        return Related(found.get(own.duplicate_of), [])
    if not (entry.is_open and own.uri):
        return Related(None, [])

    def is_later(other: Entry) -> bool:
        has_its_name = (other.delivery.carrier, other.delivery.uri) == (own.carrier, own.uri)
        return has_its_name and other.delivery.arrived_at > own.arrived_at

    found, _ = read_state(admin, is_later)
    return Related(None, later_files(sorted(found.values(), key=lambda e: e.delivery.arrived_at)))
