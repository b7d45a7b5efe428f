"""The nodes before or after a charge, as a view of a list that all charges share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from freightfeed.xpath.nodes import Node, Nodes, Shared


class Window(Sequence[Node]):
    """The start or the end of `whole`."""

    __slots__ = ("start", "stop", "whole")

    def __init__(self, whole: Shared, start: int, stop: int) -> None:
        self.whole, self.start, self.stop = whole, start, stop

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, index: Any) -> Any:
        places = range(self.start, self.stop)[index]
        return self.whole[places] if isinstance(places, int) else [self.whole[p] for p in places]

    def __iter__(self) -> Iterator[Node]:
        return map(self.whole.__getitem__, range(self.start, self.stop))


def across(step: Callable[[Node], Nodes]) -> Callable[[Window], Window]:
    """A downward step, as a function from a window to the window of what it finds."""

    def take(whole: Nodes) -> tuple[Shared, list[int]]:
        found = list(map(step, whole))
        return Shared(chain.from_iterable(found)), [0, *accumulate(map(len, found))]

    def move(window: Window) -> Window:
        found, offsets = window.whole.derive(take)
        return Window(found, offsets[window.start], offsets[window.stop])

    return move
