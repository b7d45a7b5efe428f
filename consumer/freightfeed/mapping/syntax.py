"""XPath 1.0 as runs of tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NAME = r"[^\W\d][\w.\-\u00b7]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<literal>"[^"]*"|'[^']*')|(?P<number>\d+\.?\d*|\.\d+)
    |(?P<axis>{NAME})\s*::|(?P<name>(?:{NAME}:)?(?:{NAME}|\*))
    |(?P<operator>!=|<=|>=|[=<>+\-|])|(?P<mark>//|\.\.|[/.@()\[\],]))""",
    re.VERBOSE,
)
_NODE_TESTS = {"text", "node", "comment", "processing-instruction"}
ARITHMETIC = {"+", "-", "*", "div", "mod", "sum", "number", "round", "floor", "ceiling"}


class Token(NamedTuple):
    kind: str
    """literal, number, axis, name, function, test (as in `text()`), operator or mark."""
    text: str


def tokens(xpath: str) -> list[Token]:
    """Split an expression. Raises ValueError on a character that XPath does not have."""
    found: list[Token] = []
    position, end = 0, len(xpath.rstrip())
    while position < end:
        match = _TOKEN.match(xpath, position)
        if not match or not match.lastgroup:
            raise ValueError(f"unexpected {xpath[position:].strip()[:20]!r}")
        kind, text, position = match.lastgroup, match[match.lastgroup], match.end()
        if (kind, text) == ("axis", "namespace"):
            raise ValueError("the namespace axis is not read; use namespace-uri()")
        if kind == "name" and found and ends_operand(found[-1]):
            kind = "operator"
        elif kind == "name" and xpath[position:].lstrip().startswith("("):
            kind = "test" if text in _NODE_TESTS else "function"
        found.append(Token(kind, text))
    return found


def ends_operand(token: Token) -> bool:
    return token.kind in ("literal", "number", "name") or token.text in (")", "]", ".", "..")


def split(run: list[Token], *separators: str) -> Iterator[list[Token]]:
    """The parts of `run` outside brackets, with each separator as a part between them."""
    depth = start = 0
    for index, token in enumerate(run):
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        if depth == 0 and token.kind in ("operator", "mark") and token.text in separators:
            yield run[start:index]
            yield [token]
            start = index + 1
    yield run[start:]


def written(run: list[Token]) -> str:
    forms = {"axis": "{}::", "operator": " {} "}
    return "".join(forms.get(token.kind, "{}").format(token.text) for token in run)


def is_path(run: list[Token]) -> bool:
    operators = ("or", "and", "=", "!=", "<", "<=", ">", ">=", *ARITHMETIC)
    if not run or len(list(split(run, *operators))) > 1:
        return False
    if run[0].text == "(":
        return is_path(run[1 : closing(run, 0)])
    return run[0].kind not in ("literal", "number", "function")


def closing(run: list[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(run)):
        depth += (run[index].text in ("(", "[")) - (run[index].text in (")", "]"))
        if depth == 0:
            return index
    raise ValueError("a bracket is not closed")
