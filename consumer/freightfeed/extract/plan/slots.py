"""What the walk collects for a mapping's simple paths, which then need not be evaluated.

Each simple path, such as `Shipment/Weight`, has a slot. The walk visits every element anyway, and
puts the text of one that has a slot into it.
"""

from collections.abc import Callable
from typing import Any, Final

from freightfeed.limits import Limits
from freightfeed.xpath.nodes import Node

Found = dict[str, Any]
"""What a walk found, by slot. A value's slot holds its text, or ASK if the path matched twice or
matched an element with children. A group's slot holds an (element, Found) pair for each member."""

Read = Callable[[Node, Found], Any]
"""Gives a value or a member, from the node where its paths start and what the walk found there."""

ASK: Final = object()
"""Stands for a value that the walk could not collect, so its path must be evaluated."""


class _Unwalked(dict[str, Any]):
    def get(self, slot: str, default: Any = None, /) -> Any:
        return ASK


UNWALKED: Found = _Unwalked()


class Wanted:
    """The simple paths of a mapping, by local name: what a walk should collect."""

    def __init__(self) -> None:
        self.below: dict[str, Wanted] = {}
        self.slot: str | None = None
        self.opens: str | None = None
        """The slot that collects a group's members. The slots below it are per member."""

    def reach(self, steps: list[str]) -> "Wanted | None":
        """The `Wanted` at the end of a path, or None if the path leads into a group's member."""
        place = self
        for step in steps:
            place = place.below.setdefault(step, Wanted())
            if place.opens:
                return None
        return place

    def open(self, steps: list[str]) -> "Wanted | None":
        """Have a path's elements collected as members, unless a value is collected within them."""
        place = self.reach(steps)
        if place is None or place is self or place.slot or place.below:
            return None
        place.opens = "each " + "/".join(steps)
        return place


class Notes:
    """Working state of the code that reads a record. Nodes reach it through `tree.notes`."""

    __slots__ = (
        *("_limits", "_most_built", "built", "has_written", "placeholders", "reads_marks"),
        *("doubts_point", "slice", "spellings"),
    )

    def __init__(self, most_built: int, limits: Limits) -> None:
        self._most_built, self._limits = most_built, limits
        self.built = 0
        """About how many bytes the record's values take so far."""
        self.spellings: dict[str, Any] = {}
        """For each of the invoice's own amounts and weights, its `spelling_reader` and text."""
        self.placeholders: list[str] = []
        """A field's name for each time that it was absent because its text was a word like N/A."""
        self.reads_marks = False
        """Whether to look for a currency beside every amount."""
        self.doubts_point = False
        """Whether a number has a decimal comma, although the mapping assumes a point."""
        self.has_written = False
        """Whether any amount is a `Written`, which `money.settle` must still convert."""
        self.slice: Any = None
        """The `Slice` that is being read, if the record is a long one."""

    def on_built(self, size: int) -> None:
        self.built += size
        if self.built > self._most_built:
            raise self._limits.exceeded("max_message_bytes", "the encoded record")
