"""Views of a `Shared` list of nodes, which save copying the list for each charge."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from freightfeed.xpath.nodes import Node, Nodes
from freightfeed.xpath.shared import Shared


class Window(Sequence[Node]):
    """A prefix or a suffix of `whole`, such as a node's preceding or following siblings."""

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


class Joined(Sequence[Node]):
    """All of `many`, and a few other nodes, in document order."""

    def __init__(self, many: Shared, few: Nodes) -> None:
        self._many = many
        own = [node for node in few if node not in many.derive(frozenset)]
        orders = many.derive(orders_of)
        self._places = [bisect_left(orders, node.order) + at for at, node in enumerate(own)]
        self._own = dict(zip(self._places, own, strict=True))

    def __len__(self) -> int:
        return len(self._many) + len(self._own)

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if not isinstance(place, int):
            return [self[each] for each in place]
        return self._own.get(place) or self._many[place - bisect_left(self._places, place)]


def orders_of(nodes: Nodes) -> list[tuple[float, ...]]:
    return [node.order for node in nodes]


def across(step: Callable[[Node], Nodes]) -> Callable[[Window], Window]:
    """A downward step, as a function from a window to the window of what it finds."""

    def take(whole: Nodes) -> tuple[Shared, list[int]]:
        found = list(map(step, whole))
        return Shared(chain.from_iterable(found)), [0, *accumulate(map(len, found))]

    def move(window: Window) -> Window:
        found, offsets = window.whole.derive(take)
        return Window(found, offsets[window.start], offsets[window.stop])

    return move
