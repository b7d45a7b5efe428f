"""The tree of a file's distinct paths. One walk over it profiles a record and finds its values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container
from typing import Any, Final

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.profile import MAX_CODE_LENGTH, MAX_CODE_VALUES
from freightfeed.limits import Limits
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.tags import UNDECLARED, local_name, namespace_of

Found = dict[str, Any]
"""What a walk found, by slot. A value's slot has its one text, or else ASK. A slot
that opens a group's members has (element, Found) pairs."""

Read = Callable[[Node, Found], Any]
"""Gives a value or a member, from the node where its paths start and what the walk found there."""

ASK: Final = object()
"""The walk cannot tell, so the path must be evaluated."""


class _Unwalked(dict[str, Any]):
    def get(self, slot: str, default: Any = None, /) -> Any:
        return ASK


UNWALKED: Found = _Unwalked()

_MAX_PATH_LENGTH: Final = 8192
_MOST_HELD: Final = 1000
# Hints for validators, which come and go with the sender's tools.
_UNPROFILED = {
    "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation",
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation",
}


class Wanted:
    """The simple paths of a mapping, by local name: what a walk should collect."""

    def __init__(self) -> None:
        self.below: dict[str, Wanted] = {}
        self.slot: str | None = None
        self.opens: str | None = None
        """The slot for the elements of a group's members. Slots from here down are theirs."""

    def reach(self, steps: list[str]) -> "Wanted | None":
        """The place for a path, or None if it enters a member, whose values are its own."""
        place = self
        for step in steps:
            place = place.below.setdefault(step, Wanted())
            if place.opens:
                return None
        return place

    def open(self, steps: list[str]) -> "Wanted | None":
        """Make the place for a path that of members, unless something else is collected there."""
        place = self.reach(steps)
        if place is None or place is self or place.slot or place.below:
            return None
        place.opens = "each " + "/".join(steps)
        return place


class PathNode:
    __slots__ = (
        *("attributes", "children", "codes", "depth", "name", "opens", "others", "parent", "path"),
        *("group", "qualifier", "records", "seen", "slot", "special", "variants", "wanted"),
        *("by_attribute", "is_transparent", "names_currency"),
    )

    def __init__(
        self, parent: "PathNode | None", name: str, path: str, wanted: Wanted | None
    ) -> None:
        self.parent = parent
        self.name = name
        self.path = path
        self.depth: int = parent.depth + 1 if parent else 0
        self.group: list[PathNode] = parent.group if parent else []
        """All nodes of its record type, or of the envelope, in the order they were met."""
        self.wanted = wanted
        self.slot = wanted.slot if wanted else None
        self.opens = wanted.opens if wanted else None
        self.special = self.opens is not None
        """Whether it opens a member, has a qualifier, or is any of the next two or watched."""
        self.is_transparent = self.names_currency = False
        # By qualified name. Names that differ only in namespace share a node.
        self.children: dict[str, PathNode] = {}
        self.attributes: dict[str, PathNode] = {}
        self.qualifier: str | None = None
        self.variants: dict[str, PathNode] = {}
        self.by_attribute: dict[tuple[str, str], PathNode] = {}
        """A short cut to the variants, for an element whose first attribute is its qualifier."""
        self.codes: Counter[str] | None = None
        self.records = self.seen = 0
        self.others = 0
        """Occurrences that are not the first in a record."""

    @property
    def count(self) -> int:
        return self.records + self.others

    def note_code(self, text: str | None) -> None:
        codes, code = self.codes, (text or "").strip()[:MAX_CODE_LENGTH]
        if codes is not None and code and (len(codes) < MAX_CODE_VALUES or code in codes):
            codes[code] += 1


class Trie:
    """One file's paths. Each record type, and the envelope, has a group of nodes of its own."""

    def __init__(
        self,
        rules: ShapeRules,
        limits: Limits,
        names_currency: Callable[[str], bool] = lambda name: False,
        prefixes: Container[str] = (),
        see_through: Container[str] = (),
    ) -> None:
        """The file need not declare `prefixes`. Elements in `see_through` count as no step."""
        self.root_name = ""
        self.namespaces: defaultdict[str, set[str]] = defaultdict(set)
        """By the `root_name` of the documents that they were met in."""
        self._prefixes = prefixes
        self._see_through = see_through
        self.currencies: set[str] = set()
        """The texts, in the last record, of elements and attributes named like a currency."""
        self.walked: list[list[Any]] = []
        """The record's elements. While they are held, lxml need not make their objects again."""
        self._names_currency = names_currency
        self.uses_undeclared = False
        self._qualifiers = rules.qualifiers
        self._watched = path_pattern(tuple(rules.watch)) if rules.watch else None
        self._limits = limits
        self._max_depth, self._max_paths = limits.max_depth, limits.max_paths
        self._names = 0
        self._serial = 0

    def record_root(self, place: PathNode, wanted: Wanted) -> PathNode:
        """The first node of a new group, for one type of record at a place in the envelope."""
        root = self._new_node(None, place.name, place.path, wanted)
        root.depth = place.depth
        return root

    def child(self, node: PathNode, tag: str) -> PathNode:
        name = local_name(tag)
        self.namespaces[self.root_name].add(self._namespace(tag))
        child = self._named(node, node.children, tag, name)
        if child.depth > self._max_depth:
            raise self._limits.exceeded("max_depth", "the nesting of elements")
        if self._qualifiers:
            child.qualifier = self._qualifiers.get(name) or self._qualifiers.get("*")
            child.special |= child.qualifier is not None
        if name in self._see_through:
            child.is_transparent = child.special = True
        return child

    def _namespace(self, tag: str) -> str:
        uri = namespace_of(tag)
        if uri.startswith(UNDECLARED):
            if uri.removeprefix(UNDECLARED) not in self._prefixes:
                problem = "a prefix is declared neither in the file nor under `namespaces`"
                raise Refusal(Reason.MALFORMED_XML, problem)
            self.uses_undeclared = True
        return uri

    def attribute(self, node: PathNode, key: str) -> PathNode:
        if key in _UNPROFILED:
            return PathNode(None, key, "", None)
        self._namespace(key)
        return self._named(node, node.attributes, key, f"@{local_name(key)}")

    def variant(self, node: PathNode, element: etree._Element, qualifier: str) -> PathNode:
        """The node for an element whose qualifier's value is part of its path."""
        on_attribute = qualifier[0] == "@"
        text = element.get(qualifier[1:]) if on_attribute else _child_text(element, qualifier)
        value = text.strip()[:MAX_CODE_LENGTH].upper() if text else None
        if not value:
            return node
        if value not in node.variants:
            # These marks would make the path's steps ambiguous.
            shown = value.translate(str.maketrans("/[]", "_()"))
            path = f"{node.path}[{qualifier}={shown}]"
            node.variants[value] = new = self._new_node(node.parent, node.name, path, node.wanted)
            new.names_currency |= self._names_currency(value)
            if on_attribute and text and len(text) <= MAX_CODE_LENGTH:
                node.by_attribute[qualifier[1:], text] = new
        return node.variants[value]

    def _new_node(
        self, parent: PathNode | None, name: str, path: str, wanted: Wanted | None
    ) -> PathNode:
        self._count_name(len(path))
        node = PathNode(parent, name, path, wanted)
        node.group.append(node)
        if self._watched and self._watched.fullmatch(path):
            node.codes, node.special = Counter(), True
        if self._names_currency(name.removeprefix("@")):
            node.names_currency = node.special = True
        return node

    def _named(self, parent: PathNode, known: dict[str, PathNode], key: str, step: str) -> PathNode:
        # Keyed apart from tags, since a tag without a namespace must still come here once.
        node = known.get(by_step := f" {step}")
        if node is None and len(key) <= _MAX_PATH_LENGTH:
            wanted = parent.wanted and parent.wanted.below.get(step)
            node = known[by_step] = self._new_node(parent, step, f"{parent.path}/{step}", wanted)
        else:
            self._count_name(len(key))
        assert node is not None
        known[key] = node
        return node

    def _count_name(self, length: int) -> None:
        self._names += 1
        if self._names > self._max_paths:
            raise self._limits.exceeded("max_paths", "the number of distinct paths")
        if length > _MAX_PATH_LENGTH:
            raise Refusal(Reason.LIMIT_EXCEEDED, f"a path passes {_MAX_PATH_LENGTH} characters")

    def walk(self, record: etree._Element, node: PathNode) -> Found:
        """Count the record's paths under `node`, and collect the wanted values."""
        self._serial += 1
        node.records += 1
        self.currencies = set()
        found: Found = {}
        for key, text in record.items():
            own = node.attributes.get(key) or self.attribute(node, key)
            own.others += own.seen == self._serial
            own.records += own.seen != self._serial
            own.seen = self._serial
            self._collect_attribute(own, text, found)
        self._walk(record[:], node, found, self._serial)
        return found

    # The hot loop: it runs for every element of every record, so it calls as little as it can.
    def _walk(self, elements: list[Any], above: PathNode, outer: Found, serial: int) -> None:
        if len(self.walked) < _MOST_HELD:
            self.walked.append(elements)
        children = above.children
        for element in elements:
            try:
                node = children[element.tag]
            except KeyError:
                node = self.child(above, element.tag)
            found = outer
            attributes = element.items()
            if node.special:
                if node.is_transparent:
                    self._note_currencies(node, element)
                    self._walk(element[:], above, outer, serial)
                    continue
                if node.qualifier is not None:
                    known = node.by_attribute.get(attributes[0]) if attributes else None
                    node = known or self.variant(node, element, node.qualifier)
                if node.opens is not None:
                    found = {}
                    outer.setdefault(node.opens, []).append((element, found))
                if node.codes is not None and not len(element):
                    node.note_code(element.text)
                if node.names_currency:
                    self.currencies.add(_whole_text(element))
            if node.seen == serial:
                node.others += 1
            else:
                node.seen = serial
                node.records += 1
            if attributes:
                for key, text in attributes:
                    own = node.attributes.get(key) or self.attribute(node, key)
                    if own.seen == serial:
                        own.others += 1
                    else:
                        own.seen = serial
                        own.records += 1
                    if own.special or own.slot is not None:
                        self._collect_attribute(own, text, found)
            slot = node.slot
            if len(element):
                self._walk(element[:], node, found, serial)  # A slice is quicker than iterating.
                if slot is not None:
                    found[slot] = ASK
            elif slot is not None:
                found[slot] = ASK if slot in found else element.text or ""

    def _note_currencies(self, node: PathNode, element: Any) -> None:
        """Of an element that the profile leaves out."""
        if node.names_currency:
            self.currencies.add(_whole_text(element))
        for key, text in element.items():
            if self._names_currency(local_name(key)):
                self.currencies.add(text)

    def _collect_attribute(self, node: PathNode, text: str, found: Found) -> None:
        if node.slot is not None:
            found[node.slot] = ASK if node.slot in found else text
        if node.names_currency:
            self.currencies.add(text)
        if node.codes is not None:
            node.note_code(text)


def _whole_text(element: Any) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def _child_text(element: etree._Element, name: str) -> str | None:
    return next((child.text for child in element if local_name(str(child.tag)) == name), None)
