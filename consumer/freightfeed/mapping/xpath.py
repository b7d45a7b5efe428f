"""What can be told of an XPath without evaluating it."""

import re
from collections.abc import Iterator

from freightfeed.mapping.syntax import (
    ARITHMETIC,
    NAME,
    Token,
    closing,
    ends_operand,
    is_path,
    split,
    tokens,
    written,
)

_SIMPLE = re.compile(rf"(?:{NAME}/)*@?{NAME}")
_ANY_LEVELS = "descendant-or-self::node()"
_ANY_DEPTH = ("descendant", "descendant-or-self", "preceding")
_DESCENTS = {"child": 1, "attribute": 1, "descendant": 1, "self": 0, "descendant-or-self": 0}
_DESCENTS["parent"] = -1


def selects_nodes(xpath: str) -> bool:
    return is_path(tokens(xpath))


def simple_steps(xpath: str) -> list[str] | None:
    """The steps of a path of unprefixed child names that may end in an attribute, else None."""
    return xpath.split("/") if _SIMPLE.fullmatch(xpath) else None


def location_steps(xpath: str) -> list[str] | None:
    """The steps, with their predicates, of a single relative path, else None.

    `//` is written out as a step of its own.
    """
    run = tokens(xpath)
    if not is_path(run) or run[0].text in ("/", "//") or len(list(split(run, "|"))) > 1:
        return None
    parts = map(written, split(run, "/", "//"))
    return [_ANY_LEVELS if part == "//" else part for part in parts if part != "/"]


def without_predicates(xpath: str) -> str:
    """For `A[x]/B[1]`, the wider `A/B`. What is no single relative path stays as it is."""
    return "/".join(step.partition("[")[0] for step in location_steps(xpath) or ()) or xpath


def is_child_step(step: str) -> bool:
    return tokens(step)[0].kind == "name"


def leads_outward(xpath: str, depth: int = 0) -> bool:
    """Whether it may leave the record, starting `depth` levels below the record's element."""
    return end_depth(xpath, depth) < 0


def end_depth(xpath: str, depth: int = 0) -> int:
    """The least depth below the record at which it ends; -1 if it may leave on the way."""
    start, axis = depth, "child"
    ends: list[int] = []
    enclosing: list[tuple[int, int, list[int]]] = []
    previous = Token("operator", "")
    for token in tokens(re.sub(r"\b(?:text|node)\s*\(\s*\)", "*", xpath)):
        if token.text in ("(", "["):
            enclosing.append((start, depth, ends))
            start, ends = depth, []
        elif token.text in (")", "]"):
            inner = min([depth, *ends])
            start, depth, ends = enclosing.pop()
            depth = inner if token.text == ")" else depth
        elif token.kind == "operator" or token.text == ",":
            ends, depth = [*ends, depth], start
        elif token.kind == "axis":
            axis = token.text
        elif token.kind in ("name", "test"):
            if axis.endswith("-sibling") and depth > 0:
                axis = "self"
            depth, axis = (depth + _DESCENTS[axis] if axis in _DESCENTS else -1), "child"
        elif token.text == "..":
            depth -= 1
        elif token.text in ("/", "//") and not ends_operand(previous):
            depth = -1
        if depth < 0:
            return -1
        previous = token
    return min([depth, *ends])


def element_names(xpath: str) -> set[str]:
    """The local names that it tests; `*` among them if it can pass through any element."""
    run = tokens(xpath)
    names = {token.text.rpartition(":")[2] for token in run if token.kind == "name"}
    if any(
        token.text in ("//", "node") or (token.kind == "axis" and token.text in _ANY_DEPTH)
        for token in run
    ):
        names.add("*")
    return names


def choosing_texts(xpath: str) -> Iterator[tuple[str, str]]:
    """Each element name with a text that chooses among its like, as in `Party[@role='payer']`.

    In `boolean(Header[Type='CR'])`, the text chooses nothing: it is what the condition asks.
    """
    run = tokens(xpath)
    for index, token in enumerate(run):
        if token.kind != "name":
            continue
        end = index + 1
        while end < len(run) and run[end].text == "[":
            end = closing(run, end) + 1
        asked = run[0].text == "boolean" and end < len(run) and run[end].text in (")", "or", "and")
        for inner in () if asked else run[index:end]:
            if inner.kind == "literal":
                yield token.text.rpartition(":")[2], inner.text[1:-1]


def computes_in_floats(xpath: str) -> bool:
    """Whether its value, and not just a predicate, comes from XPath's float arithmetic."""
    depth = 0
    for token in tokens(xpath):
        depth += (token.text == "[") - (token.text == "]")
        if depth == 0 and token.kind in ("operator", "function") and token.text in ARITHMETIC:
            return not xpath.startswith("substring(") or token.kind == "function"
    return False


def function_calls(xpath: str) -> Iterator[str]:
    """Each call in it, as an expression of its own."""
    run = tokens(xpath)
    for index, token in enumerate(run):
        if token.kind == "function":
            yield written(run[index : closing(run, index + 1) + 1])
