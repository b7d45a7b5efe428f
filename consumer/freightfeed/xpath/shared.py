"""Lists of nodes that cache the results computed from them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from freightfeed.xpath.nodes import Node, Nodes

T = TypeVar("T")


class Shared(list["Node"]):
    """Nodes that many charges may reach. `derive` caches each function's result on the list."""

    __slots__ = ("memo",)

    def __init__(self, nodes: Iterable["Node"]) -> None:
        self.extend(nodes)
        self.memo: dict[Any, Any] = {}

    def derive(self, function: Callable[[Any], T]) -> T:
        memo = self.memo
        if function not in memo:
            memo[function] = function(self)
        return memo[function]  # type: ignore[no-any-return]


def derived(nodes: "Nodes", function: Callable[["Nodes"], T]) -> T:
    return nodes.derive(function) if type(nodes) is Shared else function(nodes)


def shared(nodes: "Nodes") -> Shared:
    return nodes if type(nodes) is Shared else Shared(nodes)
