"""The syntax tree of a path. Equal trees mean the same, so they can share their results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

ANY_NODE, TEXT_NODE = "node()", "text()"


@dataclass(frozen=True)
class Literal:
    text: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Texts:
    """The right side of `Code = ('A', 'B')`."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Operation:
    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True)
class Step:
    axis: str
    """One of XPath's, or `root` for a leading slash, or `record` for `record()`."""
    name: str = ANY_NODE
    """A local name, `*`, or a kind of node with its brackets."""
    prefix: str = ""
    predicates: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Nested:
    """An expression as a step, such as `(A | B)[1]` or a defined name."""

    expression: "Expression"
    predicates: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Path:
    steps: tuple[Step | Nested, ...]


@dataclass(frozen=True)
class Union:
    options: tuple["Expression", ...]


@dataclass(frozen=True)
class FirstOf:
    """The nodes of the first option that has any."""

    options: tuple["Expression", ...]


@dataclass(frozen=True)
class Runs:
    """A wrapper around each start and the siblings that follow it, up to a start or an end."""

    members: "Expression"
    """The starts."""
    ends: "Expression | None" = None


@dataclass(frozen=True)
class Alike:
    """A wrapper around each set of members that have the same key."""

    members: "Expression"
    key: "Expression"


Expression: TypeAlias = (
    Literal | Number | Texts | Call | Operation | Path | Union | FirstOf | Runs | Alike
)
Part: TypeAlias = Expression | Step | Nested

HERE = Path((Step("self"),))


def parts(tree: Part) -> Iterator[Part]:
    """The tree and everything in it."""
    yield tree
    for value in vars(tree).values():
        for inner in value if isinstance(value, tuple) else (value,):
            if isinstance(inner, Part):
                yield from parts(inner)


def without_prefixes(tree: Any) -> Any:
    """The same tree, matching its names in any namespace."""
    if isinstance(tree, tuple):
        return tuple(map(without_prefixes, tree))
    if not isinstance(tree, Part):
        return tree
    inner = {name: without_prefixes(value) for name, value in vars(tree).items()}
    if isinstance(tree, Step):
        inner["prefix"] = ""
    return type(tree)(**inner)


def then(*expressions: Expression) -> Path:
    """The path that follows each of the expressions in turn."""
    steps = (e.steps if isinstance(e, Path) else (Nested(e),) for e in expressions)
    return Path(tuple(step for some in steps for step in some))
