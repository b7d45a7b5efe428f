"""Files that have new bytes and old invoices.

Zipping a published file, unpacking one, or appending to one gives bytes that the service has never
seen, so it would publish their invoices again. Watch therefore compares files by their *parts*: an
archive's members, or else the file itself.

Sharing some parts proves nothing, since a carrier may put the same readme into every zip. A file
overlaps another only if it holds all of the other's parts or starts with its bytes, or if every one
of its own parts is in some other file.
"""

from enum import Enum, auto

from freightfeed.watch.entries import Standing, WatchedFile
from freightfeed.watch.history import History

# A part that more archives hold is such a readme. They are found by their other parts.
_MOST_ARCHIVES = 20


class Overlap(Enum):
    NONE = auto()
    PENDING = auto()
    """It overlaps a file that the service has yet to publish or refuse."""
    SOME = auto()
    """Some of its invoices are published, or may be."""
    ALL = auto()


def overlap_of(file: WatchedFile, history: History) -> Overlap:
    """For a file that is hashed, and whose own bytes are not known to be published."""
    memory = history.memory
    parts = memory.parts_of(file.sha256 or "")
    # For each part, the other contents that have it, and what became of them.
    holders = [
        {
            other: fate
            for other in (part, *memory.archives_with(part)[-_MOST_ARCHIVES:])
            if other != file.sha256 and (fate := _fate(other, file, history)) is not Overlap.NONE
        }
        for part in parts
    ]
    if all(Overlap.ALL in each.values() for each in holders):
        return Overlap.ALL
    others = {other: fate for each in holders for other, fate in each.items()}
    if not all(holders):
        others = {other: fate for other, fate in others.items() if memory.parts_of(other) <= parts}
    fates = {*others.values(), *(_fate(earlier, file, history) for earlier in file.starts_with)}
    if Overlap.PENDING in fates:
        return Overlap.PENDING
    return Overlap.SOME if fates - {Overlap.NONE} else Overlap.NONE


def _fate(sha256: str, file: WatchedFile, history: History) -> Overlap:
    """How much of those other bytes is published, for the carrier of `file`."""
    outcomes = history.outcomes
    if outcomes.has_no_invoices((file.carrier, sha256)):
        return Overlap.NONE
    copies = [
        copy
        for copy in history.memory.with_content(sha256)
        if file.is_same_delivery(copy.carrier, copy.uri)
    ]
    is_taken = any(file.is_same_delivery(*place) for place in outcomes.taken_as(sha256))
    if is_taken or any(copy.standing == Standing.DELIVERED for copy in copies):
        return Overlap.ALL
    if sha256 in history.memory.gone or any(map(history.may_be_forgotten, copies)):
        return Overlap.SOME
    return Overlap.PENDING if any(map(history.awaits_outcome, copies)) else Overlap.NONE
