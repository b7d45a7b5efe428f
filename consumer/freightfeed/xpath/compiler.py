"""Writing a syntax tree as Python code.

Each method adds statements to a function and returns the Python expression that then has the
tree's value. `at` is the variable that holds the node from which the tree is evaluated.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

from freightfeed.codegen import Code
from freightfeed.xpath import wrappers
from freightfeed.xpath.analysis import goes_down, table_of
from freightfeed.xpath.comparisons import ORDERINGS, any_differ, any_equal, extreme, values_of
from freightfeed.xpath.functions import FUNCTIONS, OF_THE_NODE
from freightfeed.xpath.nodes import Node, Nodes, in_order
from freightfeed.xpath.paths import NODE, Evaluate, PathWriter, union
from freightfeed.xpath.shared import Shared, derived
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
    """Equal trees and steps compile to the same function, so they share cached results."""

    def __init__(self, namespaces: dict[str, str], tables: Tables) -> None:
        self._paths = PathWriter(namespaces, self)
        self._tables = tables
        self._compiled: dict[tuple[Expression, str], Evaluate] = {}
        self._wrappers: dict[Expression, Evaluate] = {}

    def compile(self, tree: Expression, wanted: str) -> Evaluate:
        """A function of a node that gives the tree's value as the type `wanted`."""
        if (tree, wanted) not in self._compiled:
            code = Code(NODE)
            code.add(f"return {self.write(code, tree, wanted)}")
            self._compiled[tree, wanted] = code.build()
        return self._compiled[tree, wanted]

    def write(self, code: Code, tree: Expression, wanted: str, at: str = NODE) -> str:
        if code.is_deep:
            return code.variable(f"{code.lazy(partial(self.compile, tree, wanted))}({at})")
        write = partial(code.part, partial(self._write, code, tree, at))
        is_constant = isinstance(tree, Literal | Number)
        value = code.once(tree, write) if at == NODE and not is_constant else write()
        convert = CONVERSIONS.get((type_of(tree), wanted))
        return value if convert is None else code.call(convert, value)

    def write_test(self, code: Code, tree: Expression, at: str = NODE) -> str:
        """Write an expression whose Python truthiness equals the tree's XPath boolean value."""
        return self.write(code, tree, BOOLEAN if type_of(tree) == NUMBER else type_of(tree), at)

    def write_all(self, code: Code, tree: Expression, at: str) -> str:
        """Write a path whose every match is needed, as in a sum. `SliceCompiler` overrides it."""
        return self.write(code, tree, NODES, at)

    def _write(self, code: Code, tree: Expression, at: str) -> str:
        match tree:
            case Literal(text):
                return code.constant(text)
            case Number(value):
                return code.constant(float(value))
            case Path(steps):
                return self._paths.write(code, steps, at)
            case Union():
                return self._union(code, tree, at)
            case FirstOf(options):
                return self._in_turn(code, options, "if not {}:", at)
            case Runs() | Alike():
                return code.variable(f"{code.lazy(partial(self._wrapping, tree))}({at})")
            case Call():
                return self._function(code, tree, at)
            case Operation("or" | "and" as operator, left, right):
                go_on = "if not {}:" if operator == "or" else "if {}:"
                return f"(not not {self._in_turn(code, (left, right), go_on, at)})"
            case Operation(operator, left, right) if operator in ARITHMETIC:
                sides = [self.write(code, side, NUMBER, at) for side in (left, right)]
                return code.call(FUNCTIONS[operator], *sides)
            case Operation(operator):
                if either := _split(tree):
                    return self.write(code, either, BOOLEAN, at)
                return (self._ordering if operator in ORDERINGS else self._equality)(code, tree, at)
        raise AssertionError("the parser lets a list of texts stand only in a comparison")

    def _in_turn(self, code: Code, options: tuple[Expression, ...], go_on: str, at: str) -> str:
        result = code.variable(self.write_test(code, options[0], at) if options else "()")
        for option in options[1:]:
            with code.block(go_on.format(result)):
                code.add(f"{result} = {self.write_test(code, option, at)}")
        return result

    def _union(self, code: Code, tree: Union, at: str) -> str:
        options = [self.write(code, option, NODES, at) for option in tree.options]
        if not goes_down(tree):
            return code.variable(code.call(union(), *options))
        result, merge = code.variable(options[0]), code.constant(in_order)
        for option in options[1:]:
            with code.block(f"if {option}:"):
                code.add(f"{result} = {merge}([*{result}, *{option}]) if {result} else {option}")
        return result

    def _function(self, code: Code, call: Call, at: str) -> str:
        if call.name in ("position", "last"):
            return f"float({at}.tree.place[{int(call.name == 'last')}])"
        if name := table_of(call):
            return self._from_table(code, self._tables(call.name, name), call.arguments[1], at)
        if call.name == "not":
            return f"(not {self.write_test(code, call.arguments[0], at)})"
        if call.name in ("sum", "count"):
            return code.call(FUNCTIONS[call.name], self.write_all(code, call.arguments[0], at))
        pairs = zip(call.arguments, SIGNATURES[call.name].parameters, strict=False)
        arguments = [self.write(code, argument, wanted, at) for argument, wanted in pairs]
        if function := OF_THE_NODE.get(call.name):
            return code.call(function, at, *arguments)
        return code.call(FUNCTIONS[call.name], *arguments)

    def _from_table(
        self, code: Code, answer: Callable[[str], str], key: Expression, at: str
    ) -> str:
        if type_of(key) != NODES:
            return code.call(answer, self.write(code, key, TEXT, at))

        def first_answer(nodes: Nodes) -> str:
            for node in nodes:
                if found := answer(node.text()):
                    return found
            return ""

        nodes = self.write_all(code, key, at)
        of_several = code.call(derived, nodes, code.constant(first_answer))
        of_one = code.call(answer, f"{nodes}[0].text()")
        return _by_count(code, key, nodes, "''", of_one, of_several)

    def _equality(self, code: Code, comparison: Operation, at: str) -> str:
        left, right = comparison.left, comparison.right
        if isinstance(left, Literal) and type_of(right) == NODES:
            left, right = right, left
        equal = comparison.operator == "="
        if isinstance(right, Texts):
            return self._among(code, left, right.texts, equal, at)
        if isinstance(right, Literal) and type_of(left) == NODES:
            return self._among(code, left, [right.text], equal, at)
        types = {type_of(left), type_of(right)}
        common = next(kind for kind in (BOOLEAN, NUMBER, TEXT, NODES) if kind in types)
        if common == BOOLEAN or NODES not in types:
            one, other = (self.write(code, side, common, at) for side in (left, right))
            return f"({one} {'==' if equal else '!='} {other})"

        def values(side: Expression) -> str:
            if type_of(side) != NODES:
                return f"({self.write(code, side, common, at)},)"
            convert = number if common == NUMBER else str if common == TEXT else folded
            nodes = self.write_all(code, side, at)
            return f"({nodes} and {code.call(_VALUES[convert], nodes)})"

        return code.call(any_equal if equal else any_differ, values(left), values(right))

    def _among(
        self, code: Code, side: Expression, texts: Iterable[str], equal: bool, at: str
    ) -> str:
        listed = frozenset(map(folded, texts))

        def is_listed(text: str) -> str:
            test = "in" if equal else "not in"
            return f"({code.call(folded, text)} {test} {code.constant(listed)})"

        def holds(nodes: Nodes) -> bool:
            found = _VALUES[folded](nodes)
            return any_equal(found, listed) if equal else not all(map(listed.__contains__, found))

        if type_of(side) != NODES:
            return is_listed(self.write(code, side, TEXT, at))
        nodes = self.write_all(code, side, at)
        of_one = is_listed(f"{nodes}[0].text()")
        return _by_count(code, side, nodes, "False", of_one, code.call(holds, nodes))

    def _ordering(self, code: Code, comparison: Operation, at: str) -> str:
        sides = (comparison.left, comparison.right)
        picks = (min, max) if comparison.operator.startswith("<") else (max, min)
        as_booleans = {type_of(side) for side in sides} == {NODES, BOOLEAN}

        def bound(side: Expression, pick: Any) -> str:
            if type_of(side) != NODES or as_booleans:
                return self.write(code, side, BOOLEAN if as_booleans else NUMBER, at)
            return code.call(_EXTREMES[pick], self.write_all(code, side, at))

        return code.call(ORDERINGS[comparison.operator], *map(bound, sides, picks))

    def _wrapping(self, tree: Runs | Alike) -> Evaluate:
        """A node's wrappers are made once, so that every path meets the same ones."""
        if tree not in self._wrappers:
            code = Code(NODE)
            members = self.write(code, tree.members, NODES)
            if isinstance(tree, Runs):
                ends = self.write(code, tree.ends, NODES) if tree.ends else "()"
                wrapped = code.call(wrappers.runs, members, ends)
            else:
                key = code.constant(self.compile(tree.key, TEXT))
                wrapped = code.call(wrappers.alike, members, key)
            code.add(f"return {members} and {code.call(Shared, wrapped)}")
            wrap = code.build()

            def remembered(node: Node) -> Any:
                memo = node.alone().memo
                if wrap not in memo:
                    memo[wrap] = wrap(node)
                return memo[wrap]

            self._wrappers[tree] = remembered
        return self._wrappers[tree]


def _by_count(
    code: Code, tree: Expression, nodes: str, of_none: str, of_one: str, of_several: str
) -> str:
    """Branch on the number of nodes. Upward paths skip `of_one`, since `of_several` is cached."""
    some = f"{of_one} if len({nodes}) == 1 else {of_several}" if goes_down(tree) else of_several
    return code.variable(f"({some}) if {nodes} else {of_none}")


def _split(comparison: Operation) -> Expression | None:
    """Rewrite `(A | B) = C` as `A = C or B = C`, so that A and B use their cached results."""
    if BOOLEAN in (type_of(comparison.left), type_of(comparison.right)):
        return None
    sides = (comparison.left, comparison.right)
    options = (side.options if isinstance(side, Union) else (side,) for side in sides)
    each = [Operation(comparison.operator, left, right) for left, right in product(*options)]
    return _any_of(each) if len(each) > 1 else None


def _any_of(tests: list[Operation]) -> Operation:
    """Join the tests with `or` in a balanced tree, since a long chain would nest too deeply."""
    half = len(tests) // 2
    return Operation("or", _any_of(tests[:half]), _any_of(tests[half:])) if half else tests[0]
