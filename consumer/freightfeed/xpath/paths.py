"""Writing steps and predicates as Python code, and the functions that such code calls.

A path that only goes down becomes plain loops. Once it has gone up or sideways, its nodes may be
`Shared`, so each further step is a function whose result is cached on those nodes.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from operator import is_
from typing import Any, Protocol

from freightfeed.codegen import Code
from freightfeed.xpath.analysis import depends_on_position, goes_down
from freightfeed.xpath.axes import NONE, REVERSED, Filter, Select, on_axis
from freightfeed.xpath.nodes import Node, Nodes, in_order
from freightfeed.xpath.shared import Shared, shared
from freightfeed.xpath.syntax import Call, Expression, Nested, Number, Operation, Path, Runs, Step
from freightfeed.xpath.types import BOOLEAN, NODES, NUMBER, type_of
from freightfeed.xpath.windows import Joined, Window, across

Evaluate = Callable[[Node], Any]
Steps = tuple[Step | Nested, ...]

NODE = "node"
"""The parameter that holds the node from which a function's paths start."""
_FEW = 3
_ANYWHERE = ("preceding", "following")


class Expressions(Protocol):
    """What writes the expressions within a path."""

    def compile(self, tree: Expression, wanted: str) -> Evaluate: ...
    def write(self, code: Code, tree: Expression, wanted: str, at: str) -> str: ...
    def write_test(self, code: Code, tree: Expression, at: str) -> str: ...


class PathWriter:
    def __init__(self, namespaces: dict[str, str], expressions: Expressions) -> None:
        self._namespaces, self._expressions = namespaces, expressions
        self._selects: dict[Step | Nested, Select] = {}
        self._follows: dict[tuple[Step | Nested, bool], Filter] = {}

    def write(self, code: Code, steps: Steps, at: str) -> str:
        """The variable with the path's nodes. Paths that start alike share those steps' code."""
        *before, last = _shortened(steps)
        is_local = goes_down(Path((*before, last)))
        if is_local and last.predicates and not depends_on_position(last.predicates[-1]):
            fewer = replace(last, predicates=last.predicates[:-1])
            nodes = self._expressions.write(code, Path((*before, fewer)), NODES, at)
            return self._filtered(code, nodes, last.predicates[-1])
        if not before:
            return self._first_step(code, last, at)
        nodes = self._expressions.write(code, Path(tuple(before)), NODES, at)
        stays_ordered = goes_down(Path((*before[1:], last))) and all(map(_keeps_apart, before))
        from_each = f"{code.lazy(partial(self._follow, last, stays_ordered))}({nodes})"
        if not is_local:
            return code.variable(f"{nodes} and {from_each}")
        from_one = self._step(code, last, f"{nodes}[0]")
        return code.variable(f"{nodes} and ({from_one} if len({nodes}) == 1 else {from_each})")

    def _first_step(self, code: Code, step: Step | Nested, at: str) -> str:
        if isinstance(step, Nested) and not step.predicates:
            return self._expressions.write(code, step.expression, NODES, at)
        if at == NODE and isinstance(step, Step) and step.axis == "child" and _is_by_name(step):
            index = code.once("index", lambda: f"{NODE}.named or {NODE}.index()")
            return code.variable(f"{index}.get({code.constant(step.name)}, ())")
        return code.variable(self._step(code, step, at))

    def _step(self, code: Code, step: Step | Nested, at: str) -> str:
        if step == Step("self"):
            return f"[{at}]"
        if isinstance(step, Step) and _is_by_name(step):
            name = code.constant(step.name)
            if step.axis == "child":
                return f"({at}.named or {at}.index()).get({name}, ())"
            if step.axis == "attribute":
                return f"{at}.attributes_named({name})"
            return f"([{at}] if {at}.is_element and {name} in ({at}.name, {at}.alias) else ())"
        return f"{code.lazy(partial(self._select, step))}({at})"

    def _filtered(self, code: Code, nodes: str, predicate: Expression) -> str:
        kept, each = code.variable(nodes), code.variable()
        with code.block(f"if {nodes}:"):
            code.add(f"{kept} = []")
            with code.block(f"for {each} in {nodes}:"):
                holds = self._expressions.write_test(code, predicate, each)
                code.add(f"if {holds}: {kept}.append({each})")
        return kept

    def _follow(self, step: Step | Nested, stays_ordered: bool) -> Filter:
        if (step, stays_ordered) not in self._follows:
            self._follows[step, stays_ordered] = _from_each(self._select(step), stays_ordered)
        return self._follows[step, stays_ordered]

    def _select(self, step: Step | Nested) -> Select:
        if step not in self._selects:
            self._selects[step] = self._new_select(step)
        return self._selects[step]

    def _new_select(self, step: Step | Nested) -> Select:
        early = tuple(takewhile(lambda p: not depends_on_position(p), step.predicates))
        if isinstance(step, Nested):
            select = self._expressions.compile(step.expression, NODES)
            keep = self._filter(step.predicates)
        else:
            if _is_by_name(replace(step, predicates=())):
                select = self._expressions.compile(Path((replace(step, predicates=early),)), NODES)
            else:
                select = on_axis(step, self._namespaces, self._filter(early))
            keep = self._filter(step.predicates[len(early) :], step.axis in REVERSED)
        if keep is None:
            return select

        def remembered(nodes: Nodes) -> Nodes:
            return shared(keep(nodes))

        def filtered(node: Node) -> Nodes:
            nodes = select(node)
            return nodes.derive(remembered) if type(nodes) is Shared else nodes and keep(nodes)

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
            code = Code("nodes")
            code.add(f"return {self._filtered(code, 'nodes', predicate)}")
            return code.build()
        if predicate == Call("last"):
            return lambda nodes: nodes[:1] if reverse else nodes[-1:]
        if isinstance(predicate, Number) and predicate.value >= 1 and not predicate.value % 1:
            at = int(predicate.value)
            return lambda nodes: [nodes[-at if reverse else at - 1]] if len(nodes) >= at else NONE
        if type_of(predicate) == NUMBER:
            predicate = Operation("=", Call("position"), predicate)
        return _by_position(self._expressions.compile(predicate, BOOLEAN), reverse)


def _is_by_name(step: Step) -> bool:
    is_plain = not (step.prefix or step.predicates) and step.name[-1] not in "*)"
    return is_plain and step.axis in ("child", "attribute", "self")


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


def _shortened(steps: Steps) -> list[Step | Nested]:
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
        found: list[Node] = []
        for node in nodes:
            found += select(node)
        return found if stays_ordered or not found else in_order(found)

    def follow(nodes: Nodes) -> Nodes:
        if type(nodes) is Shared:  # This is `derive` without its calls, since it runs so often.
            found: Nodes | None = nodes.memo.get(take)
            if found is None:
                found = select(nodes[0]) if len(nodes) == 1 else take(nodes)
                found = nodes.memo[take] = shared(found) if found else NONE
            return found
        return move(nodes) if type(nodes) is Window and stays_ordered else take(nodes)

    return follow


def union() -> Callable[..., Nodes]:
    """A function that merges lists of nodes, some of which may be shared."""

    def merge(*options: Nodes) -> Nodes:
        found = list(filter(None, options))
        if len(found) < 2:
            return found[0] if found else NONE
        if any(type(nodes) is not Shared for nodes in found):
            *few, many = sorted(found, key=len)
            if type(many) is Shared and len(many) > _FEW:
                return Joined(many, in_order(node for nodes in few for node in nodes))
            return in_order(node for nodes in found for node in nodes)
        first = shared(found[0])
        # Cache only the latest merge, or a header's cache would grow with every record.
        parts, merged = first.memo.get(merge, ((), NONE))
        if len(parts) != len(found) or not all(map(is_, parts, found)):
            merged = shared(in_order(node for nodes in found for node in nodes))
            first.memo[merge] = (found, merged)
        return merged  # type: ignore[no-any-return]

    return merge
