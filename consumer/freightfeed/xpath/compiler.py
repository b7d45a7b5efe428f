"""Turning a syntax tree into a function of a node."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import product, takewhile
from typing import Any

from freightfeed.xpath import wrappers
from freightfeed.xpath.analysis import depends_on_position, goes_down, table_of
from freightfeed.xpath.axes import NONE, REVERSED, Filter, Select, on_axis
from freightfeed.xpath.comparisons import ORDERINGS, any_differ, any_equal, extreme, values_of
from freightfeed.xpath.functions import FUNCTIONS, OF_THE_NODE
from freightfeed.xpath.nodes import Node, Nodes, Shared, derived, in_order, shared
from freightfeed.xpath.syntax import (
    Alike,
    Call,
    Expression,
    FirstOf,
    Literal,
    Nested,
    Number,
    Operation,
    Path,
    Runs,
    Step,
    Texts,
    Union,
)
from freightfeed.xpath.types import ARITHMETIC, BOOLEAN, NODES, NUMBER, SIGNATURES, TEXT, type_of
from freightfeed.xpath.values import CONVERSIONS, folded, number
from freightfeed.xpath.windows import Joined, Window, across

Evaluate = Callable[[Node], Any]
Tables = Callable[[str, str], Callable[[str], str]]
"""Given `lookup` or `words` and a table's name, the function that answers from that table."""

_VALUES = {convert: values_of(convert) for convert in (folded, str, number)}
_EXTREMES = {pick: extreme(number, pick) for pick in (min, max)}
_FEW = 3
_ANYWHERE = ("preceding", "following")


class Compiler:
    """Equal trees and steps become one function, and so share what is remembered of them."""

    def __init__(self, namespaces: dict[str, str], tables: Tables) -> None:
        self._namespaces = namespaces
        self._tables = tables
        self._compiled: dict[Any, Any] = {}

    def compile(self, tree: Expression, wanted: str) -> Evaluate:
        """A function that gives the tree's value as the type `wanted`."""
        if tree not in self._compiled:
            self._compiled[tree] = self._build(tree)
        evaluate: Evaluate = self._compiled[tree]
        convert = CONVERSIONS.get((type_of(tree), wanted))
        return evaluate if convert is None else lambda node: convert(evaluate(node))

    def test(self, tree: Expression) -> Evaluate:
        """A function whose result is true or false to Python as the tree's is to XPath."""
        return self.compile(tree, BOOLEAN if type_of(tree) == NUMBER else type_of(tree))

    def _build(self, tree: Expression) -> Evaluate:
        match tree:
            case Literal(text):
                return lambda node: text
            case Number(value):
                return lambda node: float(value)
            case Path(steps):
                return self._path(steps)
            case Union(options):
                return _union([self.compile(option, NODES) for option in options])
            case FirstOf(options):
                return _first([self.compile(option, NODES) for option in options])
            case Runs() | Alike():
                return self._wrappers(tree)
            case Call():
                return self._call(tree)
            case Operation("or" | "and" as operator, left, right):
                one, other = self.test(left), self.test(right)
                if operator == "or":
                    return lambda node: bool(one(node) or other(node))
                return lambda node: bool(one(node) and other(node))
            case Operation(operator, left, right) if operator not in ARITHMETIC and (
                either := _split(tree)
            ):
                return self.compile(either, BOOLEAN)
            case Operation("=" | "!="):
                return self._equality(tree)
            case Operation(operator, left, right) if operator in ORDERINGS:
                return self._ordering(tree)
            case Operation(operator, left, right):
                sides = [self.compile(side, NUMBER) for side in (left, right)]
                return _applied(FUNCTIONS[operator], sides)
        raise AssertionError("the parser lets a list of texts stand only in a comparison")

    def _call(self, call: Call) -> Evaluate:
        if call.name in ("position", "last"):
            index = call.name == "last"
            return lambda node: float(node.tree.place[index])
        if name := table_of(call):
            return self._from_table(self._tables(call.name, name), call.arguments[1])
        types = SIGNATURES[call.name].parameters
        arguments = list(map(self.compile, call.arguments, types))
        if function := OF_THE_NODE.get(call.name):
            return lambda node: function(node, arguments[0](node))
        return _applied(FUNCTIONS[call.name], arguments)

    def _from_table(self, answer: Callable[[str], str], key: Expression) -> Evaluate:
        if type_of(key) != NODES:
            return _applied(answer, [self.compile(key, TEXT)])
        select = self.compile(key, NODES)

        def first_answer(nodes: Nodes) -> str:
            for node in nodes:
                if found := answer(node.text()):
                    return found
            return ""

        return lambda node: derived(select(node), first_answer)

    def _equality(self, comparison: Operation) -> Evaluate:
        left, right = comparison.left, comparison.right
        if isinstance(left, Literal) and type_of(right) == NODES:
            left, right = right, left
        equal = comparison.operator == "="
        if isinstance(right, Texts) or (isinstance(right, Literal) and type_of(left) == NODES):
            return self._among(
                left, right.texts if isinstance(right, Texts) else [right.text], equal
            )
        types = {type_of(left), type_of(right)}
        common = next(kind for kind in (BOOLEAN, NUMBER, TEXT, NODES) if kind in types)
        if common == BOOLEAN or NODES not in types:
            one, other = self.compile(left, common), self.compile(right, common)
            return lambda node: (one(node) == other(node)) == equal
        sides = [self._values(side, common) for side in (left, right)]
        return _applied(any_equal if equal else any_differ, sides)

    def _values(self, side: Expression, common: str) -> Evaluate:
        if type_of(side) != NODES:
            return _applied(lambda value: (value,), [self.compile(side, common)])
        convert = number if common == NUMBER else str if common == TEXT else folded
        return _applied(_VALUES[convert], [self.compile(side, NODES)])

    def _among(self, side: Expression, texts: Any, equal: bool) -> Evaluate:
        listed = frozenset(map(folded, texts))
        if type_of(side) != NODES:
            text = self.compile(side, TEXT)
            return lambda node: (folded(text(node)) in listed) == equal
        select, values = self.compile(side, NODES), _VALUES[folded]

        def holds(node: Node) -> bool:
            nodes = select(node)
            if len(nodes) < 2:
                return bool(nodes) and (folded(nodes[0].text()) in listed) == equal
            found = values(nodes)
            return any_equal(found, listed) if equal else not all(map(listed.__contains__, found))

        return holds

    def _ordering(self, comparison: Operation) -> Evaluate:
        sides = (comparison.left, comparison.right)
        picks = (min, max) if comparison.operator.startswith("<") else (max, min)
        as_booleans = {type_of(side) for side in sides} == {NODES, BOOLEAN}

        def bound(side: Expression, pick: Any) -> Evaluate:
            if type_of(side) != NODES or as_booleans:
                return self.compile(side, BOOLEAN if as_booleans else NUMBER)
            return _applied(_EXTREMES[pick], [self.compile(side, NODES)])

        return _applied(ORDERINGS[comparison.operator], list(map(bound, sides, picks)))

    def _wrappers(self, tree: Runs | Alike) -> Evaluate:
        members = self.compile(tree.members, NODES)
        if isinstance(tree, Runs):
            ends = self.compile(tree.ends or Union(()), NODES)
            wrap = _applied(wrappers.runs, [members, ends])
        else:
            key = _applied(folded, [self.compile(tree.key, TEXT)])
            wrap = _applied(lambda nodes: wrappers.alike(nodes, key), [members])

        def once(alone: Nodes) -> Nodes:
            return Shared(wrap(alone[0]))

        return lambda node: node.alone().derive(once)

    def _path(self, steps: tuple[Step | Nested, ...]) -> Select:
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
        return self._compiled[step, stays_ordered]  # type: ignore[no-any-return]

    def _step(self, step: Step | Nested) -> Select:
        if isinstance(step, Nested):
            select, keep = self.compile(step.expression, NODES), self._filter(step.predicates)
        else:
            early = tuple(takewhile(lambda p: not depends_on_position(p), step.predicates))
            select = on_axis(step, self._namespaces, self._filter(early))
            keep = self._filter(step.predicates[len(early) :], step.axis in REVERSED)
        if keep is None:
            return select
        remembered = _applied(shared, [keep])  # type: ignore[list-item]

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
            holds = self.test(predicate)
            return lambda nodes: list(filter(holds, nodes))
        if predicate == Call("last"):
            return lambda nodes: nodes[:1] if reverse else nodes[-1:]
        if isinstance(predicate, Number) and predicate.value >= 1 and not predicate.value % 1:
            at = int(predicate.value)
            return lambda nodes: [nodes[-at if reverse else at - 1]] if len(nodes) >= at else NONE
        if type_of(predicate) == NUMBER:
            predicate = Operation("=", Call("position"), predicate)
        return _by_position(self.test(predicate), reverse)


def _split(comparison: Operation) -> Expression | None:
    """`(A | B) = C` as `A = C or B = C`, where each side keeps what is remembered of it."""
    if BOOLEAN in (type_of(comparison.left), type_of(comparison.right)):
        return None
    sides = (comparison.left, comparison.right)
    options = (side.options if isinstance(side, Union) else (side,) for side in sides)
    each = [Operation(comparison.operator, left, right) for left, right in product(*options)]
    return reduce(partial(Operation, "or"), each) if len(each) > 1 else None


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


def _applied(function: Callable[..., Any], arguments: list[Evaluate]) -> Evaluate:
    if len(arguments) == 1:
        (only,) = arguments
        return lambda node: function(only(node))
    if len(arguments) == 2:
        one, other = arguments
        return lambda node: function(one(node), other(node))
    return lambda node: function(*[argument(node) for argument in arguments])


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


def _first(options: list[Select]) -> Select:
    def select(node: Node) -> Nodes:
        for option in options:
            if nodes := option(node):
                return nodes
        return NONE

    return select


def _union(options: list[Select]) -> Select:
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
        # The lists are kept with the result, so that their ids stay theirs.
        key = (select, *map(id, found))
        if key not in first.memo:
            merged = shared(in_order(node for nodes in found for node in nodes))
            first.memo[key] = (merged, found)
        return first.memo[key][0]  # type: ignore[no-any-return]

    return select
