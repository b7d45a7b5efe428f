"""What a plan that reads slices adds to an ordinary one. See `extract.slices` for the whole idea.

It notes how each path is used. And wherever all of a path's matches count, as in a sum, its code
first asks the slice whether the whole record has more of them.
"""

from collections.abc import Callable, Hashable
from enum import Enum, auto
from typing import NamedTuple

from freightfeed.codegen import Code
from freightfeed.xpath.compiler import Compiler, Tables
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.syntax import Expression

FindMarks = Callable[[Node], frozenset[str]]
"""Gives the currency codes and signs beside an amount."""


class Need(Enum):
    """Which of a path's matches a slice must know of."""

    FIRST = auto()
    LAST = auto()
    NEAREST = auto()
    """The one before the slice, and the one after it."""
    TEXTS = auto()
    """The texts of all the matches are needed, but not their elements."""
    ALL = auto()
    RUN_STARTS = auto()
    RUN_ENDS = auto()
    SHIPMENTS = auto()
    """All of them, to see which pieces must be in one slice."""


class Use(NamedTuple):
    tree: Expression
    depth: float
    """The least depth below the record of the node that it starts from."""
    need: Need
    marks: FindMarks | None = None
    """For an amount."""
    after: tuple["Use", ...] = ()
    """The paths that are evaluated from each of its matches while the record is surveyed."""


class SliceCompiler(Compiler):
    def __init__(self, namespaces: dict[str, str], tables: Tables) -> None:
        super().__init__(namespaces, tables)
        self.uses: list[Use] = []
        self._keys: dict[Hashable, int] = {}

    def key_of(self, tree: Expression, marks: FindMarks | None) -> int:
        """The number by which the code names a path to the slice."""
        return self._keys.setdefault((tree, marks), len(self._keys))

    def write_all(self, code: Code, tree: Expression, at: str) -> str:
        return self.completed(code, tree, super().write_all(code, tree, at), at, None)

    def completed(
        self, code: Code, tree: Expression, nodes: str, at: str, marks: FindMarks | None
    ) -> str:
        """The variable with the whole record's matches, where `nodes` has only the slice's."""
        nodes, key = code.variable(nodes), self.key_of(tree, marks)
        code.add(f"if len({nodes}) > 1: {nodes} = {at}.tree.notes.slice.completed({key}, {nodes})")
        return nodes
