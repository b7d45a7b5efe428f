"""Turning steps, predicates and unions into functions that select nodes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from operator import is_
from typing import Any

from freightfeed.xpath.analysis import depends_on_position, goes_down
from freightfeed.xpath.axes import NONE, REVERSED, Filter, Select, on_axis
from freightfeed.xpath.nodes import Node, Nodes, Shared, in_order, shared
from freightfeed.xpath.syntax import Call, Expression, Nested, Number, Operation, Path, Runs, Step
from freightfeed.xpath.types import NODES, NUMBER, type_of
from freightfeed.xpath.windows import Joined, Window, across

Evaluate = Callable[[Node], Any]

_FEW = 3
_ANYWHERE = ("preceding", "following")


class PathCompiler:
    """It is given the functions that compile the expressions within a path."""

    def __init__(
        self,
        namespaces: dict[str, str],
        compile_as: Callable[[Expression, str], Evaluate],
        test: Callable[[Expression], Evaluate],
    ) -> None:
        self._namespaces, self._compile, self._test = namespaces, compile_as, test
        self._compiled: dict[tuple[Step | Nested, bool], Filter] = {}

    def path(self, steps: tuple[Step | Nested, ...]) -> Select:
        first, *rest = _shortened(steps)
        start, apart = self._step(first), _keeps_apart(first)
        later = []
        for step in rest:
            down = goes_down(Path((step,)))
            later.append(self._from_each(step, stays_ordered=apart and down))
            apart = apart and down and _keeps_apart(step)
        if not later:
            return start

        def select(node: Node) -> Nodes:
            nodes = start(node)
            for follow in later:
                if not nodes:
                    break
                nodes = follow(nodes)
            return nodes

        return select

    def _from_each(self, step: Step | Nested, stays_ordered: bool) -> Filter:
        if (step, stays_ordered) not in self._compiled:
            self._compiled[step, stays_ordered] = _from_each(self._step(step), stays_ordered)
        return self._compiled[step, stays_ordered]

    def _step(self, step: Step | Nested) -> Select:
        if isinstance(step, Nested):
            select, keep = self._compile(step.expression, NODES), self._filter(step.predicates)
        else:
            early = tuple(takewhile(lambda p: not depends_on_position(p), step.predicates))
            select = on_axis(step, self._namespaces, self._filter(early))
            keep = self._filter(step.predicates[len(early) :], step.axis in REVERSED)
        if keep is None:
            return select

        def remembered(nodes: Nodes) -> Nodes:
            return shared(keep(nodes))

        def filtered(node: Node) -> Nodes:
            nodes = select(node)
            return nodes.derive(remembered) if type(nodes) is Shared else keep(nodes)

        return filtered

    def _filter(self, predicates: tuple[Expression, ...], reverse: bool = False) -> Filter | None:
        filters = [self._predicate(predicate, reverse) for predicate in predicates]
        if len(filters) < 2:
            return filters[0] if filters else None

        def keep(nodes: Nodes) -> Nodes:
            for one in filters:
                nodes = one(nodes)
            return nodes

        return keep

    def _predicate(self, predicate: Expression, reverse: bool) -> Filter:
        if not depends_on_position(predicate):
            holds = self._test(predicate)
            return lambda nodes: list(filter(holds, nodes))
        if predicate == Call("last"):
            return lambda nodes: nodes[:1] if reverse else nodes[-1:]
        if isinstance(predicate, Number) and predicate.value >= 1 and not predicate.value % 1:
            at = int(predicate.value)
            return lambda nodes: [nodes[-at if reverse else at - 1]] if len(nodes) >= at else NONE
        if type_of(predicate) == NUMBER:
            predicate = Operation("=", Call("position"), predicate)
        return _by_position(self._test(predicate), reverse)


def _by_position(holds: Evaluate, reverse: bool) -> Filter:
    def keep(nodes: Nodes) -> Nodes:
        kept = []
        for at, node in enumerate(nodes):
            tree, outer = node.tree, node.tree.place
            tree.place = (len(nodes) - at if reverse else at + 1, len(nodes))
            kept += [node] * bool(holds(node))
            tree.place = outer
        return kept

    return keep


def _shortened(steps: tuple[Step | Nested, ...]) -> list[Step | Nested]:
    """Without `.`, and with `//A` as one step where no position depends on A's parent."""
    short: list[Step | Nested] = []
    for step in steps:
        if (
            short[-1:] == [Step("descendant-or-self")]
            and isinstance(step, Step)
            and step.axis == "child"
            and not any(map(depends_on_position, step.predicates))
        ):
            short[-1] = replace(step, axis="descendant")
        elif step != Step("self"):
            short.append(step)
    return short or [Step("self")]


def _keeps_apart(step: Step | Nested) -> bool:
    """Whether none of the nodes that it finds from one node lies within another."""
    if isinstance(step, Nested):
        return isinstance(step.expression, Runs) and goes_down(step.expression)
    return not step.axis.startswith(("descendant", "ancestor")) and step.axis not in _ANYWHERE


def _from_each(select: Select, stays_ordered: bool) -> Filter:
    move = across(select)

    def take(nodes: Nodes) -> Nodes:
        if len(nodes) == 1:
            return select(nodes[0])
        found = [inner for node in nodes for inner in select(node)]
        return found if stays_ordered else in_order(found)

    def remembered(nodes: Nodes) -> Nodes:
        return shared(take(nodes))

    def follow(nodes: Nodes) -> Nodes:
        if type(nodes) is Shared:
            return nodes.derive(remembered)
        return move(nodes) if type(nodes) is Window and stays_ordered else take(nodes)

    return follow


def first_of(options: list[Select]) -> Select:
    def select(node: Node) -> Nodes:
        for option in options:
            if nodes := option(node):
                return nodes
        return NONE

    return select


def union_of(options: list[Select]) -> Select:
    def select(node: Node) -> Nodes:
        found = [nodes for option in options if (nodes := option(node))]
        if len(found) < 2:
            return found[0] if found else NONE
        if any(type(nodes) is not Shared for nodes in found):
            *few, many = sorted(found, key=len)
            if type(many) is Shared and len(many) > _FEW:
                return Joined(many, in_order(node for nodes in few for node in nodes))
            return in_order(node for nodes in found for node in nodes)
        first = shared(found[0])
        # Only the latest is kept, since a header's list outlives those of many records.
        parts, merged = first.memo.get(select, ((), NONE))
        if len(parts) != len(found) or not all(map(is_, parts, found)):
            merged = shared(in_order(node for nodes in found for node in nodes))
            first.memo[select] = (found, merged)
        return merged  # type: ignore[no-any-return]

    return select
