"""The compiler for reading a long invoice in slices. `extract.slices` explains the approach.

It records how each path is used. Where all of a path's matches are needed, as in a sum, the
generated code asks the slice for the matches in the whole record.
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
    """The nearest match before the slice, and the nearest after it."""
    TEXTS = auto()
    """The texts of all the matches are needed, but not their elements."""
    ALL = auto()
    RUN_STARTS = auto()
    RUN_ENDS = auto()
    SHIPMENTS = auto()
    """All the matches, to find out which pieces must stay together in one slice."""


class Use(NamedTuple):
    tree: Expression
    depth: float
    """The least depth below the record of the node that it starts from."""
    need: Need
    marks: FindMarks | None = None
    """Finds the currency beside each amount, or the unit beside each measure."""
    after: tuple["Use", ...] = ()
    """The paths that are evaluated from each of its matches while the record is surveyed."""


class SliceCompiler(Compiler):
    def __init__(self, namespaces: dict[str, str], tables: Tables) -> None:
        super().__init__(namespaces, tables)
        self.uses: list[Use] = []
        self._keys: dict[Hashable, int] = {}

    def key_of(self, tree: Expression, marks: FindMarks | None) -> int:
        """The number that identifies this path in calls to `Slice.completed`."""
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
