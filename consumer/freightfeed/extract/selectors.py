"""Finding a path's matches: from the walk where the path is simple, else by XPath."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.trie import Found, Wanted, matches_in
from freightfeed.mapping import dialect, xpath
from freightfeed.mapping.model import Definition
from freightfeed.mapping.needed_names import needed_names


@dataclass(slots=True)
class Surroundings:
    """What spares XPath evaluations: the names in the file, and results that many share."""

    names: set[str]
    """The local name of every element met so far, this record's included."""
    parent: etree._Element | None = None
    """The kept copy of the record's parent."""
    header_memo: dict[Any, Any] = field(default_factory=dict)
    record_memo: dict[Any, Any] = field(default_factory=dict)


Select = Callable[[etree._Element, Found, Surroundings], list[Any] | None]
"""Gives texts, and elements that have children; nothing if the path matches nothing."""


@dataclass(slots=True)
class Needs:
    """What a mapping's paths need of the reader."""

    outward_paths: list[str] = field(default_factory=list)
    record_in_place: bool = False
    """Whether a record must be moved among its headers before it is read."""


class Selectors:
    """Compiles one mapping's paths, and notes their needs."""

    def __init__(self, definition: Definition, needs: Needs, depth: int = 0) -> None:
        """`depth` is how far below the record's element the paths start, at least."""
        self._definition = definition
        self._needs = needs
        self._depth = depth
        self._prefixes = dialect.prefixes(definition.namespaces)
        self._record_names = {name.rpartition("/")[2] for name in definition.record}
        self._record_names = {name.rpartition(":")[2] for name in self._record_names} | {"*"}

    def below(self, path: str) -> "Selectors":
        """The compiler for paths that start at what `path` selects."""
        return Selectors(self._definition, self._needs, xpath.end_depth(path, self._depth))

    def compile(self, path: str, form: str = "{}", **options: bool) -> etree.XPath:
        """The path as XPath, inside `form`, such as `boolean({})`."""
        if xpath.leads_outward(path, self._depth):
            self._needs.outward_paths.append(form.format(path))
            self._needs.record_in_place = True
        return self._xpath(path, form, **options)

    def elements(self, path: str) -> Callable[[etree._Element, Surroundings], list[Any]]:
        self.compile(path)
        nodes, may_match = self._xpath(path, "({})[self::*]"), self._may_match(path)
        return lambda record, around: nodes(record) if may_match(around.names) else []

    def _xpath(
        self, path: str, form: str = "{}", any_namespace: bool = False, smart_strings: bool = False
    ) -> etree.XPath:
        expression = form.format(dialect.translate(path, any_namespace=any_namespace))
        return etree.XPath(
            expression, namespaces=self._prefixes, regexp=False, smart_strings=smart_strings
        )

    def slot(self, path: str, wanted: Wanted | None) -> str | None:
        """Have the walk collect the path, if it can."""
        steps = [] if path == "." else xpath.simple_steps(path)
        if wanted is None or steps is None or not (steps or wanted.opens):
            return None
        place = wanted.reach(steps)
        if place is not None:
            place.slot = path
        return path if place else None

    def select(self, path: str, wanted: Wanted | None, *, from_record: bool) -> Select:
        if slot := self.slot(path, wanted):
            return lambda element, found, around: matches_in(found, slot)
        if not xpath.selects_nodes(path):
            as_text = self.compile(path, "string({})")
            return lambda element, found, around: [as_text(element)]
        steps = xpath.location_steps(path) or []
        ups = next((index for index, step in enumerate(steps) if step != ".."), 0)
        rest = "/".join(steps[ups:])
        if ups and not from_record:
            self.compile(path)
            return _from_ancestor(self._xpath(rest), ups, in_headers=False)
        if ups and not self._record_names & xpath.element_names(rest):
            self._needs.outward_paths.append(path)
            return _from_ancestor(self._xpath(rest), ups - 1, in_headers=True)
        nodes, may_match = self.compile(path), self._may_match(path)
        return lambda element, found, around: (
            as_matches(nodes(element)) if may_match(around.names) else None
        )

    def test(self, path: str) -> Callable[[etree._Element, Surroundings], bool]:
        holds, may_hold = self.compile(path, "boolean({})"), self._may_match(path)
        return lambda element, around: may_hold(around.names) and bool(holds(element))

    def _may_match(self, path: str) -> Callable[[set[str]], bool]:
        """Most of a standard's optional elements are in no file, and then need no search."""
        options = (
            [frozenset[str]()] if xpath.leads_outward(path, self._depth) else needed_names(path)
        )
        if len(options) == 1:
            return options[0].issubset
        return lambda names: any(map(names.issuperset, options))

    def namespace_check(self, path: str) -> Callable[[etree._Element], None] | None:
        """For a path with prefixes: raises Flagged if it would match in another namespace."""
        if dialect.translate(path) == dialect.translate(path, any_namespace=True):
            return None
        anywhere = self.compile(path, "normalize-space({})", any_namespace=True)
        any_node = self.compile(path, "boolean({})", any_namespace=True)
        strictly = self.compile(path, "boolean({})")

        def check(element: etree._Element) -> None:
            if any_node(element) and not strictly(element):
                hint = "found only in a namespace other than the one under `namespaces`"
                raise Flagged(FlagCode.NAMESPACE_MISS, anywhere(element) or None, hint)

        return check


def as_matches(nodes: list[Any]) -> list[Any]:
    return [node if isinstance(node, str) or len(node) else node.text or "" for node in nodes]


def _from_ancestor(rest: etree.XPath, ups: int, *, in_headers: bool) -> Select:
    levels = (None,) * ups

    def select(element: etree._Element, found: Found, around: Surroundings) -> list[Any] | None:
        start = around.parent if in_headers else element
        memo = around.header_memo if in_headers else around.record_memo
        for _ in levels:
            start = None if start is None else start.getparent()
        if start is None:
            return None
        matches = memo.get((rest, start))
        if matches is None:
            matches = memo[rest, start] = as_matches(rest(start))
        return matches

    return select
