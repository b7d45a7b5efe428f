"""Reading a path's text into its syntax tree. Every fault is a ValueError that names it."""

import re
from collections.abc import Callable

from freightfeed.xpath import syntax
from freightfeed.xpath.syntax import (
    Call,
    Expression,
    Literal,
    Nested,
    Number,
    Operation,
    Path,
    Step,
    Texts,
    Union,
)
from freightfeed.xpath.types import NODES, SIGNATURES, TABLE_FUNCTIONS, TEXTS, type_of

NAME = r"[^\W\d][\w.\-\u00b7\u0300-\u036f]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<literal>"[^"]*"|'[^']*')
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<defined>\${NAME})
    |(?P<name>{NAME}(?::(?:{NAME}|\*))?|\*)
    |(?P<mark>//|::|\.\.|!=|<=|>=|\S))""",
    re.VERBOSE,
)
# From the loosest to the tightest.
_OPERATORS = (("or",), ("and",), ("=", "!="), ("<", "<=", ">", ">="), ("+", "-"))
_LEVELS = (*_OPERATORS, ("*", "div", "mod"))
_AXES = {
    *("self", "child", "attribute", "descendant", "descendant-or-self"),
    *("parent", "ancestor", "ancestor-or-self"),
    *("preceding", "following", "preceding-sibling", "following-sibling"),
}
_NODE_KINDS = ("node", "text", "comment", "processing-instruction")
_ANY_LEVELS = Step("descendant-or-self")


def _undefined(name: str) -> Expression:
    raise ValueError(f"${name} is not under `define`")


def parse(text: str, defined: Callable[[str], Expression] = _undefined) -> Expression:
    """`defined` gives the tree that `$name` stands for."""
    parser = _Parser(text, defined)
    try:
        tree = parser.expression()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    parser.expect("")
    return tree


def nodes_only(expression: Expression, where: str) -> Expression:
    if type_of(expression) != NODES:
        raise ValueError(f"{where} needs a path, not {type_of(expression)}")
    return expression


def value_only(expression: Expression) -> Expression:
    if type_of(expression) == TEXTS:
        raise ValueError("a list of texts belongs after = or !=")
    return expression


class _Parser:
    def __init__(self, text: str, defined: Callable[[str], Expression]) -> None:
        self._defined = defined
        matches = _TOKEN.finditer(text)
        self._tokens = [(str(m.lastgroup), m[str(m.lastgroup)]) for m in matches]
        self._tokens += [("end", "")] * 2
        self._at = 0

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead][1]

    def _kind(self) -> str:
        return self._tokens[self._at][0]

    def _take(self) -> str:
        self._at += 1
        return self._peek(-1)

    def _accept(self, *marks: str) -> str | None:
        return self._take() if self._peek() in marks else None

    def expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._unexpected()
        self._at += 1

    def _unexpected(self) -> ValueError:
        return ValueError(f"unexpected {self._peek()}" if self._peek() else "it ends too early")

    def expression(self, level: int = 0) -> Expression:
        if level == len(_LEVELS):
            return self._signed()
        left = self.expression(level + 1)
        while operator := self._accept(*_LEVELS[level]):
            right = self.expression(level + 1)
            right = right if operator in ("=", "!=") else value_only(right)
            left = Operation(operator, value_only(left), right)
        return left

    def _signed(self) -> Expression:
        if self._accept("-"):
            return Operation("*", Number(-1), value_only(self._signed()))
        options = [self._path()]
        while self._accept("|"):
            options.append(self._path())
        if len(options) == 1:
            return options[0]
        return Union(tuple(nodes_only(option, "|") for option in options))

    def _path(self) -> Expression:
        steps: list[Step | Nested] = []
        if self._peek() in ("/", "//"):
            steps.append(Step("root"))
            starts_a_step = self._tokens[self._at + 1][0] in ("name", "defined")
            if self._peek() == "/" and not (starts_a_step or self._peek(1) in (".", "..", "@")):
                self._take()
                return Path(tuple(steps))
        elif primary := self._primary():
            if self._peek() not in ("[", "/", "//"):
                return primary
            steps += self._nested(primary)
        else:
            steps.append(self._step())
        while slash := self._accept("/", "//"):
            steps += [_ANY_LEVELS] * (slash == "//")
            primary = self._primary()
            steps += self._nested(primary) if primary else [self._step()]
        return Path(tuple(steps))

    def _nested(self, primary: Expression) -> tuple[Step | Nested, ...]:
        nodes_only(primary, "a step")
        predicates = self._predicates()
        return (Nested(primary, predicates),) if predicates else syntax.then(primary).steps

    def _primary(self) -> Expression | None:
        if self._kind() == "literal":
            return Literal(self._take()[1:-1])
        if self._kind() == "number":
            return Number(float(self._take()))
        if self._kind() == "defined":
            return self._defined(self._take()[1:])
        if self._peek() == "(":
            return self._bracketed()
        if self._kind() == "name" and self._peek(1) == "(" and self._peek() not in _NODE_KINDS:
            return _call(self._take(), self._listed())
        return None

    def _bracketed(self) -> Expression:
        inner = self._listed()
        if len(inner) == 1:
            return inner[0]
        texts = [option.text for option in inner if isinstance(option, Literal)]
        if not inner or len(texts) < len(inner):
            raise ValueError("a list holds quoted texts, as in ('A', 'B')")
        return Texts(tuple(texts))

    def _listed(self) -> list[Expression]:
        self.expect("(")
        inner = [] if self._peek() == ")" else [self.expression()]
        while self._accept(","):
            inner.append(self.expression())
        self.expect(")")
        return inner

    def _step(self) -> Step:
        if dots := self._accept(".", ".."):
            return Step("self" if dots == "." else "parent", predicates=self._predicates())
        axis = "attribute" if self._accept("@") else "child"
        if axis == "child" and self._peek(1) == "::":
            axis = self._take()
            self._take()
            if axis not in _AXES:
                raise ValueError(f"there is no axis {axis}::")
        if self._kind() != "name":
            raise self._unexpected()
        prefix, _, name = self._take().rpartition(":")
        if name in _NODE_KINDS and self._peek() == "(":
            self._listed()
            name += "()"
        return Step(axis, name, prefix, self._predicates())

    def _predicates(self) -> tuple[Expression, ...]:
        predicates = []
        while self._accept("["):
            predicates.append(value_only(self.expression()))
            self.expect("]")
        return tuple(predicates)


def _call(name: str, arguments: list[Expression]) -> Expression:
    if name == "record" and not arguments:
        return Path((Step("record"),))
    if name not in SIGNATURES:
        raise ValueError(f"there is no function {name}()")
    _, parameters, optional = SIGNATURES[name]
    if not len(parameters) - optional <= len(arguments) <= len(parameters):
        raise ValueError(f"{name}() cannot take {len(arguments)} argument(s)")
    if name in TABLE_FUNCTIONS and not isinstance(arguments[0], Literal):
        raise ValueError(f"{name}() starts with a table's name in quotes")
    for argument, wanted in zip(arguments, parameters, strict=False):
        nodes_only(argument, f"{name}()") if wanted == NODES else value_only(argument)
    return Call(name, tuple(arguments or [syntax.HERE] * len(parameters)))
