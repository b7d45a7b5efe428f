"""Turning a syntax tree into a function of a node."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import Any

from freightfeed.xpath import wrappers
from freightfeed.xpath.analysis import table_of
from freightfeed.xpath.comparisons import ORDERINGS, any_differ, any_equal, extreme, values_of
from freightfeed.xpath.functions import FUNCTIONS, OF_THE_NODE
from freightfeed.xpath.nodes import Node, Nodes, Shared, derived
from freightfeed.xpath.paths import Evaluate, PathCompiler, first_of, union_of
from freightfeed.xpath.syntax import (
    Alike,
    Call,
    Expression,
    FirstOf,
    Literal,
    Number,
    Operation,
    Path,
    Runs,
    Texts,
    Union,
)
from freightfeed.xpath.types import ARITHMETIC, BOOLEAN, NODES, NUMBER, SIGNATURES, TEXT, type_of
from freightfeed.xpath.values import CONVERSIONS, folded, number

Tables = Callable[[str, str], Callable[[str], str]]
"""Given `lookup` or `words` and a table's name, the function that answers from that table."""

_VALUES = {convert: values_of(convert) for convert in (folded, str, number)}
_EXTREMES = {pick: extreme(number, pick) for pick in (min, max)}


class Compiler:
    """Equal trees and steps become one function, and so share what is remembered of them."""

    def __init__(self, namespaces: dict[str, str], tables: Tables) -> None:
        self._paths = PathCompiler(namespaces, self.compile, self.test)
        self._tables = tables
        self._compiled: dict[Expression, Evaluate] = {}

    def compile(self, tree: Expression, wanted: str) -> Evaluate:
        """A function that gives the tree's value as the type `wanted`."""
        if tree not in self._compiled:
            self._compiled[tree] = self._build(tree)
        evaluate = self._compiled[tree]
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
                return self._paths.path(steps)
            case Union(options):
                return union_of([self.compile(option, NODES) for option in options])
            case FirstOf(options):
                return first_of([self.compile(option, NODES) for option in options])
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


def _split(comparison: Operation) -> Expression | None:
    """`(A | B) = C` as `A = C or B = C`, where each side keeps what is remembered of it."""
    if BOOLEAN in (type_of(comparison.left), type_of(comparison.right)):
        return None
    sides = (comparison.left, comparison.right)
    options = (side.options if isinstance(side, Union) else (side,) for side in sides)
    each = [Operation(comparison.operator, left, right) for left, right in product(*options)]
    return reduce(partial(Operation, "or"), each) if len(each) > 1 else None


def _applied(function: Callable[..., Any], arguments: list[Evaluate]) -> Evaluate:
    if len(arguments) == 1:
        (only,) = arguments
        return lambda node: function(only(node))
    if len(arguments) == 2:
        one, other = arguments
        return lambda node: function(one(node), other(node))
    return lambda node: function(*[argument(node) for argument in arguments])
