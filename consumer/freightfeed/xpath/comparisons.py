"""XPath's comparisons, which hold for a set of nodes if they hold for any of them.

Each side becomes a set of values. For `Shared` nodes, that set is computed only once.
"""

import operator
from collections.abc import Callable, Collection, Iterator
from typing import Any

from freightfeed.xpath.nodes import Nodes
from freightfeed.xpath.shared import derived
from freightfeed.xpath.windows import Window

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
Values = Collection[Any]


def values_of(convert: Callable[[str], Any]) -> Callable[[Nodes], Values]:
    """A function that gives the distinct values of some nodes."""

    def distinct(nodes: Nodes) -> Values:
        return {convert(node.text()) for node in nodes}

    def spans(nodes: Nodes) -> dict[Any, list[int]]:
        found: dict[Any, list[int]] = {}
        for place, node in enumerate(nodes):
            found.setdefault(convert(node.text()), [place, place])[1] = place
        return found

    def values(nodes: Nodes) -> Values:
        if type(nodes) is Window:
            return _WindowValues(nodes, nodes.whole.derive(spans))
        return derived(nodes, distinct)

    return values


class _WindowValues:
    def __init__(self, window: Window, spans: dict[Any, list[int]]) -> None:
        """`spans` has the first and the last place of each value in the whole list."""
        self._window, self._spans = window, spans

    def __contains__(self, value: object) -> bool:
        span = self._spans.get(value)
        return span is not None and span[0] < self._window.stop and span[1] >= self._window.start

    def __iter__(self) -> Iterator[Any]:
        return filter(self.__contains__, self._spans)

    def __len__(self) -> int:
        return len(self._window)


def any_equal(left: Values, right: Values) -> bool:
    few, many = (left, right) if len(left) <= len(right) else (right, left)
    # NaN is in a set that holds it, although it equals nothing.
    return any(value in many and value == value for value in few)


def any_differ(left: Values, right: Values) -> bool:
    return bool(left and right) and any(one != other for one in left for other in right)


def extreme(convert: Callable[[str], float], pick: Any) -> Callable[[Nodes], float]:
    """A function that gives the least or the greatest of some nodes' numbers; NaN for none."""

    def running(nodes: Nodes) -> list[float]:
        found = [float("nan")]
        for node in nodes:
            value, best = convert(node.text()), found[-1]
            found.append(value if best != best else pick(best, value))
        return found

    def remaining(nodes: Nodes) -> list[float]:
        return running(nodes[::-1])

    def find(nodes: Nodes) -> float:
        if type(nodes) is list and len(nodes) == 1:
            return convert(nodes[0].text())
        if type(nodes) is Window:
            return nodes.whole.derive(remaining if nodes.start else running)[len(nodes)]
        return derived(nodes, running)[-1]

    return find
