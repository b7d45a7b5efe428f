"""The nodes on each axis that pass a step's test of name or kind."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from math import inf

from freightfeed.xpath.nodes import Attribute, Node, Nodes, Text
from freightfeed.xpath.shared import Shared
from freightfeed.xpath.syntax import ANY_NODE, TEXT_NODE, Step
from freightfeed.xpath.tags import UNDECLARED
from freightfeed.xpath.windows import Window, orders_of

Select = Callable[[Node], Nodes]
Filter = Callable[[Nodes], Nodes]

SIDEWAYS = ("preceding-sibling", "following-sibling", "preceding", "following")
REVERSED = ("ancestor", "ancestor-or-self", "preceding-sibling", "preceding")
_ONE_KIND = ("child", "attribute", "descendant", *SIDEWAYS)
NONE: Nodes = ()
XML = "http://www.w3.org/XML/1998/namespace"


def on_axis(step: Step, namespaces: dict[str, str], keep: Filter | None) -> Select:
    """`keep` applies the predicates that do not depend on a node's position."""
    fits = _test(step, namespaces)
    inside = Node.contents if step.name.endswith(")") else Node.children

    def chosen(nodes: Iterator[Node] | Nodes) -> Nodes:
        fitting = list(filter(fits, nodes) if fits else nodes)
        return keep(fitting) if keep and fitting else fitting

    def below(node: Node) -> Iterator[Node]:
        for child in inside(node):
            yield child
            yield from below(child)

    if step.axis in SIDEWAYS:
        among = inside if step.axis.endswith("-sibling") else below
        return _sideways(step.axis, lambda alone: Shared(chosen(among(alone[0]))))
    if step.axis in ("parent", "record") and not (fits or keep):
        return _parent if step.axis == "parent" else _record
    if step.axis == "child" and step.name[-1] not in "*)":  # The index sees through wrappers.
        return lambda node: chosen(node.index().get(step.name, NONE))
    from_here: dict[str, Select] = {
        "child": lambda node: chosen(inside(node)),
        "attribute": lambda node: chosen(node.attributes()),
        "self": lambda node: chosen([node]),
        "descendant": lambda node: chosen(below(node)),
        "descendant-or-self": lambda node: chosen([node, *below(node)]),
    }
    return from_here.get(step.axis) or _upward(step, chosen)


def _test(step: Step, namespaces: dict[str, str]) -> Callable[[Node], bool] | None:
    """None if every node on the axis passes."""
    name, on_attribute = step.name, step.axis == "attribute"
    if name == ANY_NODE or (name == "*" and not step.prefix and step.axis in _ONE_KIND):
        return None
    if name.endswith(")"):
        return lambda node: name == TEXT_NODE and type(node) is Text
    uris = {(namespaces | {"xml": XML}).get(step.prefix), UNDECLARED + step.prefix}
    return lambda node: (
        (on_attribute or node.is_element)
        and (name == "*" or name == node.name or name == node.alias)
        and (not step.prefix or node.namespace in uris)
    )


def _parent(node: Node) -> Nodes:
    return node.parent.alone() if node.parent else NONE


def _record(node: Node) -> Nodes:
    return node.tree.record.alone() if node.tree.record else NONE


def _upward(step: Step, chosen: Filter) -> Select:
    """Each result is cached on the ancestor that is reached, so its descendants share it."""

    def itself(alone: Nodes) -> Nodes:
        return alone if chosen(alone) else NONE

    def with_ancestors(alone: Nodes) -> Nodes:
        found = chosen(list(alone[0].lineage())[::-1])
        return found[0].alone() if len(found) == 1 else Shared(found)

    def select(node: Node) -> Nodes:
        if step.axis == "ancestor-or-self":
            return node.alone().derive(with_ancestors)
        if step.axis == "root":
            return _root(node).alone()
        above = node.tree.record if step.axis == "record" else node.parent
        if above is None:
            return NONE
        return above.alone().derive(with_ancestors if step.axis == "ancestor" else itself)

    return select


def _root(node: Node) -> Node:
    return list(node.lineage())[-1]


def _sideways(axis: str, candidates: Callable[[Nodes], Shared]) -> Select:
    among_siblings = axis.endswith("-sibling")

    def select(node: Node) -> Nodes:
        if node.parent is None or (among_siblings and type(node) is Attribute):
            return NONE
        holder = node.parent if among_siblings else _root(node)
        whole = holder.alone().derive(candidates)
        orders = whole.derive(orders_of)
        if axis.startswith("following"):
            return Window(whole, bisect_left(orders, (*node.order, inf)), len(whole))
        before = Window(whole, 0, bisect_left(orders, node.order))
        ancestors = set(node.parent.lineage())
        if among_siblings or whole.derive(frozenset).isdisjoint(ancestors):
            return before
        return [other for other in before if other not in ancestors]

    return select
