"""Parsing and compiling one mapping's XPaths, which can use its `$names` and lookup tables."""

from collections.abc import Callable
from functools import lru_cache

from freightfeed.mapping.model import Definition, GroupSource, Wrapping
from freightfeed.mapping.tables import code_reader, word_reader
from freightfeed.xpath.compiler import Compiler
from freightfeed.xpath.nodes import Naming
from freightfeed.xpath.parser import nodes_only, parse, value_only
from freightfeed.xpath.syntax import Alike, Expression, FirstOf, Operation, Part, Runs, parts_in

_MOST_LEVELS = 150


@lru_cache(maxsize=64)
def _tree_caches(define: str) -> tuple[dict[str, Expression], dict[str, Expression]]:
    """The caches of trees by `$name` and by path. Mappings with the same `define` share them."""
    return {}, {}


class Language:
    """The XPath dialect as one mapping sets it up: its prefixes, `$names` and lookup tables."""

    def __init__(self, definition: Definition, compiler: type[Compiler] = Compiler) -> None:
        self.definition = definition
        self.compiler = compiler(definition.namespaces, self._table)
        self.naming = Naming(
            {name: attribute[1:] for name, attribute in definition.named_by.items()},
            frozenset(definition.see_through),
        )
        self._defined, self._trees = _tree_caches(repr(definition.define))
        self._being_defined: set[str] = set()
        self._tables: dict[tuple[str, str], Callable[[str], str]] = {}

    def parse(self, path: str) -> Expression:
        """Raises ValueError for bad XPath. That cannot happen once the mapping has been loaded."""
        if path not in self._trees:
            self._trees[path] = value_only(parse(path, self.defined))
        return self._trees[path]

    def members(self, source: GroupSource) -> Expression | None:
        """The path to a group's members, or None if the source has no `each` or `starts_at`."""
        if source.starts_at:
            return self._runs(source.starts_at, source.ends_before)
        return self.parse(source.each) if source.each else None

    def defined(self, name: str) -> Expression:
        if name not in self._defined:
            if name not in self.definition.define:
                raise ValueError(f"${name} is not under `define`")
            if name in self._being_defined:
                raise ValueError(f"${name} is defined by itself")
            self._being_defined.add(name)
            tree = self._parse_definition(self.definition.define[name])
            if _levels(tree) > _MOST_LEVELS:
                raise ValueError("it is nested too deeply")
            self._defined[name] = tree
        return self._defined[name]

    def _parse_definition(self, written: str | list[str] | Wrapping) -> Expression:
        if isinstance(written, str):
            return parse(written, self.defined)
        if isinstance(written, list):
            return FirstOf(tuple(self._nodes(path, "a list") for path in written))
        if written.starts_at:
            return self._runs(written.starts_at, written.ends_before)
        return Alike(self._nodes(written.each or "", "each"), self.parse(written.by or ""))

    def _runs(self, starts_at: str, ends_before: str | None) -> Runs:
        ends = self._nodes(ends_before, "ends_before") if ends_before else None
        return Runs(self._nodes(starts_at, "starts_at"), ends)

    def _nodes(self, path: str, where: str) -> Expression:
        return nodes_only(self.parse(path), where)

    def _table(self, function: str, name: str) -> Callable[[str], str]:
        if (function, name) not in self._tables:
            reader = word_reader if function == "words" else code_reader
            self._tables[function, name] = reader(self.definition.lookups[name])
        return self._tables[function, name]


@lru_cache(maxsize=1024)
def _levels(tree: Part) -> int:
    """How deeply a tree is nested. Operators such as `or` do not add a level.

    A `$name` can use other names, so its tree can be deeper than any one path that was written.
    """
    return max(map(_levels, parts_in(tree)), default=0) + (not isinstance(tree, Operation))
