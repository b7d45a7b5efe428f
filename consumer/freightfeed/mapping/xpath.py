"""The mappings' dialect of XPath 1.0: what an expression says, and its plain XPath form.

An unprefixed name matches in any namespace, and comparing nodes with a text or with another
node ignores padding and letter case, so that `e` cannot make an invoice of a credit note, `E`.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

UNDECLARED = "urn:freightfeed:undeclared:"
"""With a prefix appended, the namespace of elements whose file did not declare that prefix."""

_NAME = r"[^\W\d][\w.\-\u00b7]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<literal>"[^"]*"|'[^']*')|(?P<number>\d+\.?\d*|\.\d+)
    |(?P<axis>{_NAME})\s*::|(?P<name>(?:{_NAME}:)?(?:{_NAME}|\*))
    |(?P<operator>!=|<=|>=|[=<>+\-|])|(?P<mark>//|\.\.|[/.@()\[\],]))""",
    re.VERBOSE,
)
_SIMPLE = re.compile(rf"(?:{_NAME}/)*@?{_NAME}")
_NODE_TESTS = {"text", "node", "comment", "processing-instruction"}
_ANY_LEVELS = "descendant-or-self::node()"
_DESCENTS = {"child": 1, "attribute": 1, "descendant": 1, "self": 0, "descendant-or-self": 0}
_DESCENTS["parent"] = -1
_FOLDED = f"normalize-space(translate({{}}, '{ascii_lowercase}\u00a0', '{ascii_uppercase} '))"
_ARITHMETIC = {"+", "-", "*", "div", "mod", "sum", "number", "round", "floor", "ceiling"}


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
        if kind == "name" and found and _ends_operand(found[-1]):
            kind = "operator"
        elif kind == "name" and xpath[position:].lstrip().startswith("("):
            kind = "test" if text in _NODE_TESTS else "function"
        found.append(Token(kind, text))
    return found


def _ends_operand(token: Token) -> bool:
    return token.kind in ("literal", "number", "name") or token.text in (")", "]", ".", "..")


def _split(run: list[Token], *separators: str) -> Iterator[list[Token]]:
    """The parts of `run` outside brackets, with each separator as a part between them."""
    depth = start = 0
    for index, token in enumerate(run):
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        if depth == 0 and token.kind in ("operator", "mark") and token.text in separators:
            yield run[start:index]
            yield [token]
            start = index + 1
    yield run[start:]


def _written(run: list[Token]) -> str:
    forms = {"axis": "{}::", "operator": " {} "}
    return "".join(forms.get(token.kind, "{}").format(token.text) for token in run)


def _is_path(run: list[Token]) -> bool:
    operators = ("or", "and", "=", "!=", "<", "<=", ">", ">=", *_ARITHMETIC)
    if not run or len(list(_split(run, *operators))) > 1:
        return False
    if run[0].text == "(":
        return _is_path(run[1 : _closing(run, 0)])
    return run[0].kind not in ("literal", "number", "function")


def _closing(run: list[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(run)):
        depth += (run[index].text in ("(", "[")) - (run[index].text in (")", "]"))
        if depth == 0:
            return index
    raise ValueError("a bracket is not closed")


def translate(xpath: str, *, any_namespace: bool = False) -> str:
    """Plain XPath 1.0, to be compiled with `prefixes`."""
    return _expression(tokens(xpath), any_namespace)


def prefixes(namespaces: dict[str, str]) -> dict[str, str]:
    """The prefixes that translated expressions use."""
    return namespaces | {f"_undeclared_{prefix}": UNDECLARED + prefix for prefix in namespaces}


def _expression(run: list[Token], any_namespace: bool) -> str:
    return "".join(_comparison(part, any_namespace) for part in _split(run, ",", "or", "and"))


def _comparison(run: list[Token], any_namespace: bool) -> str:
    sides = list(_split(run, "=", "!="))
    if len(sides) == 3:
        for path, other in ((sides[0], sides[2]), (sides[2], sides[0])):
            if _is_path(path) and [token.kind for token in other] == ["literal"]:
                quote, text = other[0].text[0], " ".join(other[0].text[1:-1].split())
                small = "".join(sorted({c for c in text.lower() if len(c.upper()) == 1} - {" "}))
                small = "".join(c for c in small if c != c.upper())
                wanted = text.translate(str.maketrans(small, small.upper()))
                folded = f"normalize-space(translate(., '{small}\u00a0', '{small.upper()} '))"
                test = f"{folded} {sides[1][0].text} {quote}{wanted}{quote}"
                return f"boolean(({_steps(path, any_namespace)})[{test}])"
        if _is_path(sides[0]) and _is_path(sides[2]):
            left, right = _steps(sides[0], any_namespace), _steps(sides[2], any_namespace)
            alike = f"count({left}) = 1 and count({right}) = 1"
            alike += f" and {_FOLDED.format(left)} = {_FOLDED.format(right)}"
            if sides[1][0].text == "=":
                return f"({left} = {right} or {alike})"
            return f"({left} != {right} and not({alike}))"
    return _steps(run, any_namespace)


def _steps(run: list[Token], any_namespace: bool) -> str:
    parts = []
    index = 0
    while index < len(run):
        token = run[index]
        if token.text in ("(", "["):
            close = _closing(run, index)
            parts += [token.text, _expression(run[index + 1 : close], any_namespace)]
            parts.append(run[close].text)
            index = close
        elif token.kind == "name":
            on_attribute = index > 0 and run[index - 1].text in ("@", "attribute")
            parts.append(_name_test(token.text, any_namespace, on_attribute))
        else:
            parts.append(_written([token]))
        index += 1
    return "".join(parts)


def _name_test(name: str, any_namespace: bool, on_attribute: bool) -> str:
    prefix, _, local = name.rpartition(":")
    if not prefix or any_namespace:
        return "*" if local == "*" else f"*[local-name()='{local}']"
    if on_attribute:
        return name
    return f"*[self::{name} or self::_undeclared_{name}]"


def selects_nodes(xpath: str) -> bool:
    return _is_path(tokens(xpath))


def simple_steps(xpath: str) -> list[str] | None:
    """The steps of a path of unprefixed child names that may end in an attribute, else None."""
    return xpath.split("/") if _SIMPLE.fullmatch(xpath) else None


def location_steps(xpath: str) -> list[str] | None:
    """The steps, with their predicates, of a single relative path, else None.

    `//` is written out as a step of its own.
    """
    run = tokens(xpath)
    if not _is_path(run) or run[0].text in ("/", "//") or len(list(_split(run, "|"))) > 1:
        return None
    parts = map(_written, _split(run, "/", "//"))
    return [_ANY_LEVELS if part == "//" else part for part in parts if part != "/"]


def is_child_step(step: str) -> bool:
    return tokens(step)[0].kind == "name"


def needed_names(xpath: str) -> set[str]:
    """Local names that must all be present for it to select anything."""
    starts = (tokens(step)[0] for step in location_steps(xpath) or ())
    return {start.text.rpartition(":")[2] for start in starts if start.kind == "name"} - {"*"}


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
        elif token.text in ("/", "//") and not _ends_operand(previous):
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


_ANY_DEPTH = ("descendant", "descendant-or-self", "preceding")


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
            end = _closing(run, end) + 1
        asked = run[0].text == "boolean" and end < len(run) and run[end].text in (")", "or", "and")
        for inner in () if asked else run[index:end]:
            if inner.kind == "literal":
                yield token.text.rpartition(":")[2], inner.text[1:-1]


def computes_in_floats(xpath: str) -> bool:
    """Whether its value, and not just a predicate, comes from XPath's float arithmetic."""
    depth = 0
    for token in tokens(xpath):
        depth += (token.text == "[") - (token.text == "]")
        if depth == 0 and token.kind in ("operator", "function") and token.text in _ARITHMETIC:
            return not xpath.startswith("substring(") or token.kind == "function"
    return False


def function_calls(xpath: str) -> Iterator[str]:
    """Each call in it, as an expression of its own."""
    run = tokens(xpath)
    for index, token in enumerate(run):
        if token.kind == "function":
            yield _written(run[index : _closing(run, index + 1) + 1])
