"""Static analysis of a path's syntax tree."""

from collections.abc import Iterator
from math import inf

from freightfeed.xpath.syntax import (
    ANY_NODE,
    TEXT_NODE,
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
    parts,
)
from freightfeed.xpath.types import ARITHMETIC, NODES, NUMBER, TABLE_FUNCTIONS, type_of

OUTSIDE = -inf
DOWNWARD = ("self", "child", "attribute", "descendant", "descendant-or-self")
_DESCENTS = {"self": 0, "child": 1, "attribute": 1, "descendant": 1, "descendant-or-self": 0}
_DESCENTS["parent"] = -1
_STAYING = ("self", "attribute")
UPWARD = ("parent", "ancestor", "ancestor-or-self", "root", "record")
_ANY_DEPTH = ("descendant", "descendant-or-self", "preceding", "following")


def steps_in(tree: Expression) -> Iterator[Step]:
    return (part for part in parts(tree) if isinstance(part, Step))


def plain_steps(tree: Expression) -> list[str] | None:
    """For a path of unprefixed child names that may end in an attribute, its steps as written."""
    if not isinstance(tree, Path):
        return None
    written: list[str] = []
    for step in tree.steps:
        if step == Step("self"):
            continue
        if not isinstance(step, Step) or step.prefix or step.predicates or step.name[-1] in "*)":
            return None
        if step.axis not in ("child", "attribute") or (written and written[-1][0] == "@"):
            return None
        written.append("@" * (step.axis == "attribute") + step.name)
    return written


def selects_elements(tree: Expression) -> bool:
    last = tree.steps[-1] if isinstance(tree, Path) else None
    if isinstance(last, Step):
        return last.axis != "attribute" and last.name != TEXT_NODE
    return type_of(tree) == NODES


def end_depth(tree: Expression, depth: float) -> float:
    """The least depth below the record at which it ends; OUTSIDE if it may leave on the way."""
    match tree:
        case Path(steps):
            for step in steps:
                depth = _after(step, depth)
                if depth < 0 or any(end_depth(p, depth) < 0 for p in step.predicates):
                    return OUTSIDE
            return depth
        case Union(inner) | FirstOf(inner) | Call(_, inner) if inner:
            return min(end_depth(option, depth) for option in inner)
        case Operation(_, left, right):
            return min(end_depth(left, depth), end_depth(right, depth))
        case Runs(members, ends):
            return OUTSIDE if ends and end_depth(ends, depth) < 0 else end_depth(members, depth)
        case Alike(members, key):
            depth = end_depth(members, depth)
            return OUTSIDE if end_depth(key, depth) < 0 else depth
    return depth


def _after(step: Step | Nested, depth: float) -> float:
    if isinstance(step, Nested):
        return end_depth(step.expression, depth)
    if step.axis == "record":
        return 0 if depth >= 0 else OUTSIDE
    if step.axis.endswith("-sibling") and depth > 0:
        return depth
    return depth + _DESCENTS.get(step.axis, OUTSIDE)


def uses_record(tree: Expression) -> bool:
    return any(step.axis == "record" for step in steps_in(tree))


def goes_down(tree: Expression) -> bool:
    """Whether all that it selects lies within the node that it starts from."""
    match tree:
        case Path(steps):
            return all(
                step.axis in DOWNWARD if isinstance(step, Step) else goes_down(step.expression)
                for step in steps
            )
        case Union(options) | FirstOf(options):
            return all(map(goes_down, options))
        case Runs(members) | Alike(members):
            return goes_down(members)
    return False


def element_names(tree: Expression) -> set[str]:
    """The local names that it tests; `*` among them if it can pass through any element."""
    names = set()
    for step in steps_in(tree):
        if step.axis in _ANY_DEPTH:
            names.add("*")
        if step.name != ANY_NODE and step.axis != "attribute":
            names.add(step.name)
        elif step.axis == "child" or step.axis.endswith("-sibling"):
            names.add("*")
    return names


def ends_in_wildcard(tree: Expression) -> bool:
    """Whether one of its paths can read an element that it does not name, as `../*/@id` does."""
    for path in (part for part in parts(tree) if isinstance(part, Path)):
        steps = (step for step in reversed(path.steps) if isinstance(step, Step))
        last = next((step for step in steps if step.axis not in _STAYING), None)
        if last and last.axis not in UPWARD and last.name in ("*", ANY_NODE):
            return True
    return False


def literals(tree: Expression) -> Iterator[str]:
    for part in parts(tree):
        if isinstance(part, Literal):
            yield part.text
        elif isinstance(part, Texts):
            yield from part.texts


def choosing_texts(tree: Expression, is_condition: bool) -> Iterator[tuple[str, str]]:
    """Pairs of an element name and a literal that filters it, as in `Party[@role='payer']`.

    A condition's last step is left out: `Header[Type='CR']` tests a header, and selects none.
    """
    asked = list(_last_steps(tree)) if is_condition else []
    for step in steps_in(tree):
        if not any(step is last for last in asked):
            yield from ((step.name, text) for p in step.predicates for text in literals(p))


def _last_steps(condition: Expression) -> Iterator[Step | Nested]:
    match condition:
        case Path(steps):
            yield steps[-1]
        case Operation("or" | "and", left, right):
            yield from (*_last_steps(left), *_last_steps(right))
        case Union(inner) | Call("not" | "boolean", inner):
            yield from (step for option in inner for step in _last_steps(option))


def depends_on_position(predicate: Expression) -> bool:
    def asks(tree: Expression) -> bool:
        match tree:
            case Call(name, arguments):
                return name in ("position", "last") or any(map(asks, arguments))
            case Operation(_, left, right):
                return asks(left) or asks(right)
        return False

    return type_of(predicate) == NUMBER or asks(predicate)


def computes_in_floats(tree: Expression) -> bool:
    """Whether its value, and not just a predicate or an offset, comes from float arithmetic."""
    match tree:
        case Operation("*", Number(-1), Number()):
            return False
        case Operation(operator):
            return operator in ARITHMETIC
        case Call("sum" | "number" | "floor" | "ceiling" | "round"):
            return True
        case Call(name, arguments):
            return any(map(computes_in_floats, arguments[: 1 if name == "substring" else None]))
    return False


def table_of(part: object) -> str | None:
    """The table's name, for a call of `lookup` or `words`."""
    match part:
        case Call(name, (Literal(table), _)) if name in TABLE_FUNCTIONS:
            return table
    return None
