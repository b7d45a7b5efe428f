"""The syntax tree of a path. Equal trees mean the same, so they can share their results."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

ANY_NODE, TEXT_NODE = "node()", "text()"


@dataclass(frozen=True, eq=False)
class _Syntax:
    """Trees are keys of many caches, so each computes its hash only once."""

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and other.contents == self.contents

    @cached_property
    def contents(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _hash(self) -> int:
        return hash((type(self), *self.contents.values()))


@dataclass(frozen=True, eq=False)
class Literal(_Syntax):
    text: str


@dataclass(frozen=True, eq=False)
class Number(_Syntax):
    value: float


@dataclass(frozen=True, eq=False)
class Texts(_Syntax):
    """The right side of `Code = ('A', 'B')`."""

    texts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Call(_Syntax):
    name: str
    arguments: tuple["Expression", ...] = ()


@dataclass(frozen=True, eq=False)
class Operation(_Syntax):
    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True, eq=False)
class Step(_Syntax):
    axis: str
    """One of XPath's, or `root` for a leading slash, or `record` for `record()`."""
    name: str = ANY_NODE
    """A local name, `*`, or a kind of node with its brackets."""
    prefix: str = ""
    predicates: tuple["Expression", ...] = ()


@dataclass(frozen=True, eq=False)
class Nested(_Syntax):
    """An expression as a step, such as `(A | B)[1]` or a defined name."""

    expression: "Expression"
    predicates: tuple["Expression", ...] = ()


@dataclass(frozen=True, eq=False)
class Path(_Syntax):
    steps: tuple[Step | Nested, ...]


@dataclass(frozen=True, eq=False)
class Union(_Syntax):
    options: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class FirstOf(_Syntax):
    """The nodes of the first option that has any."""

    options: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Runs(_Syntax):
    """A wrapper around each start and the siblings that follow it, up to a start or an end."""

    members: "Expression"
    """The elements that each start a run."""
    ends: "Expression | None" = None


@dataclass(frozen=True, eq=False)
class Alike(_Syntax):
    """A wrapper around each set of members that have the same key."""

    members: "Expression"
    key: "Expression"


Expression: TypeAlias = (
    Literal | Number | Texts | Call | Operation | Path | Union | FirstOf | Runs | Alike
)
Part: TypeAlias = Expression | Step | Nested

HERE = Path((Step("self"),))


def parts_in(tree: Part) -> list[Part]:
    """The expressions that are directly inside this one."""
    values = (v if isinstance(v, tuple) else (v,) for v in tree.contents.values())
    return [inner for some in values for inner in some if isinstance(inner, Part)]


@lru_cache(maxsize=16384)
def parts(tree: Part) -> tuple[Part, ...]:
    """The tree and everything in it."""
    found = [tree]
    for inner in parts_in(tree):
        found += parts(inner)
    return tuple(found)


def without_prefixes(tree: Any) -> Any:
    """The same tree, matching its names in any namespace."""
    if isinstance(tree, tuple):
        return tuple(map(without_prefixes, tree))
    if not isinstance(tree, Part):
        return tree
    inner = {name: without_prefixes(value) for name, value in tree.contents.items()}
    if isinstance(tree, Step):
        inner["prefix"] = ""
    return type(tree)(**inner)


def then(*expressions: Expression) -> Path:
    """The path that follows each of the expressions in turn."""
    steps = (e.steps if isinstance(e, Path) else (Nested(e),) for e in expressions)
    return Path(tuple(step for some in steps for step in some))
