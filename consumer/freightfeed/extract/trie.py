"""The tree of a file's distinct paths. One walk over it profiles a record and finds its values."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.profile import MAX_CODE_LENGTH, MAX_CODE_VALUES
from freightfeed.limits import Limits
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.mapping.xpath import UNDECLARED

Found = dict[str, list[Any]]
"""What a walk found, by slot: texts, elements that have children, or (element, Found) pairs."""

_MAX_PATH_LENGTH = 8192
_WATCHED = "(watched)"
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
        """The slot for line items' elements. Slots from here down belong to the line."""

    def reach(self, steps: list[str]) -> "Wanted | None":
        """The place for a path, or None if it enters a line item, whose values are its own."""
        place = self
        for step in steps:
            place = place.below.setdefault(step, Wanted())
            if place.opens:
                return None
        return place


class Node:
    __slots__ = (
        *("attributes", "children", "codes", "count", "depth", "name", "opens", "parent", "path"),
        *("qualifier", "records", "seen", "slot", "variants", "wanted"),
    )

    def __init__(self, parent: "Node | None", name: str, path: str, wanted: Wanted | None) -> None:
        self.parent = parent
        self.name = name
        self.path = path
        self.depth: int = parent.depth + 1 if parent else 0
        self.wanted = wanted
        self.slot = wanted.slot if wanted else None
        self.opens = wanted.opens if wanted else None
        # By qualified name. Names that differ only in namespace share a node.
        self.children: dict[str, Node] = {}
        self.attributes: dict[str, Node] = {}
        self.qualifier: str | None = None
        self.variants: dict[str | None, Node] = {}
        self.codes: Counter[str] | None = None
        self.count = self.records = self.seen = 0

    def note_code(self, text: str | None) -> None:
        codes, code = self.codes, (text or "").strip()[:MAX_CODE_LENGTH]
        if codes is not None and code and (len(codes) < MAX_CODE_VALUES or code in codes):
            codes[code] += 1


class Trie:
    """One file's paths. Each record type, and the envelope, has a group of nodes of its own."""

    def __init__(self, rules: ShapeRules, limits: Limits) -> None:
        self.namespaces: set[str] = set()
        self.uses_undeclared = False
        self._qualifiers = rules.qualifiers
        self._watched = path_pattern(rules.watch) if rules.watch else None
        self._limits = limits
        self._names = 0
        self._serial = 0
        self._shared: dict[tuple[Node, str], Node] = {}

    def nodes_from(self, node: Node) -> Iterator[Node]:
        """The node and all below it that were met."""
        pending = [node]
        while pending:
            node = pending.pop()
            if node.count:
                yield node
            below = (*node.attributes.values(), *node.children.values(), *node.variants.values())
            pending += [child for child in reversed(dict.fromkeys(below)) if child is not node]

    def child(self, node: Node, tag: str) -> Node:
        namespace, _, name = tag.rpartition("}")
        self.note_namespace(namespace[1:])
        child = node.children[tag] = self._named(node, name, len(tag))
        if child.depth > self._limits.max_depth:
            raise self._limits.exceeded("max_depth", "the nesting of elements")
        if self._qualifiers:
            child.qualifier = self._qualifiers.get(name) or self._qualifiers.get("*")
        return child

    def note_namespace(self, namespace: str) -> None:
        if namespace.startswith(UNDECLARED):
            self.uses_undeclared = True
        self.namespaces.add(namespace)

    def attribute(self, node: Node, key: str) -> Node:
        if key in _UNPROFILED:
            return Node(None, key, "", None)
        attribute = node.attributes[key] = self._named(node, "@" + key.rpartition("}")[2], len(key))
        return attribute

    def variant(self, node: Node, element: etree._Element, qualifier: str) -> Node:
        """The node for an element whose qualifier's value is part of its path."""
        on_attribute = qualifier[0] == "@"
        text = element.get(qualifier[1:]) if on_attribute else element.findtext("{*}" + qualifier)
        value = text.strip()[:MAX_CODE_LENGTH].upper() if text else None
        if not value:
            return node
        if value not in node.variants:
            # These marks would make the path's steps ambiguous.
            shown = value.translate(str.maketrans("/[]", "_()"))
            path = f"{node.path}[{qualifier}={shown}]"
            node.variants[value] = self.new_node(node.parent, node.name, path, node.wanted)
        return node.variants[value]

    def new_node(self, parent: Node | None, name: str, path: str, wanted: Wanted | None) -> Node:
        self._count_name(len(path))
        node = Node(parent, name, path, wanted)
        if self._watched and self._watched.fullmatch(path):
            node.codes = Counter()
            node.slot = node.slot or _WATCHED
        return node

    def _named(self, parent: Node, name: str, length: int) -> Node:
        node = self._shared.get((parent, name))
        if node is None and length <= _MAX_PATH_LENGTH:
            wanted = parent.wanted.below.get(name) if parent.wanted else None
            node = self.new_node(parent, name, f"{parent.path}/{name}", wanted)
            self._shared[parent, name] = node
        else:
            self._count_name(length)
        assert node is not None
        return node

    def _count_name(self, length: int) -> None:
        self._names += 1
        if self._names > self._limits.max_paths:
            raise self._limits.exceeded("max_paths", "the number of distinct paths")
        if length > _MAX_PATH_LENGTH:
            raise Refusal(Reason.LIMIT_EXCEEDED, f"a path passes {_MAX_PATH_LENGTH} characters")

    def walk(self, record: etree._Element, node: Node) -> Found:
        """Count the record's paths under `node`, and collect the wanted values."""
        self._serial += 1
        node.count += 1
        node.records += 1
        found: Found = {}
        if attributes := record.items():
            self._walk_attributes(attributes, node, found)
        self._walk(record, node, found, self._serial)
        return found

    # The hot loop: it runs for every element of every record, so it calls as little as it can.
    def _walk(self, parent: etree._Element, above: Node, outer: Found, serial: int) -> None:
        children = above.children
        element: Any
        for element in parent:
            try:
                node = children[element.tag]
            except KeyError:
                node = self.child(above, element.tag)
            if node.qualifier is not None:
                node = self.variant(node, element, node.qualifier)
            node.count += 1
            if node.seen != serial:
                node.seen = serial
                node.records += 1
            found = outer
            if node.opens is not None:
                found = {}
                outer.setdefault(node.opens, []).append((element, found))
            if attributes := element.items():
                self._walk_attributes(attributes, node, found)
            slot = node.slot
            if len(element):
                self._walk(element, node, found, serial)
                if slot is not None:
                    found.setdefault(slot, []).append(element)
            elif slot is not None:
                text = element.text or ""
                if slot in found:
                    found[slot].append(text)
                else:
                    found[slot] = [text]
                if node.codes is not None:
                    node.note_code(text)

    def _walk_attributes(self, items: list[tuple[str, str]], owner: Node, found: Found) -> None:
        for key, text in items:
            node = owner.attributes.get(key) or self.attribute(owner, key)
            node.count += 1
            if node.seen != self._serial:
                node.seen = self._serial
                node.records += 1
            if node.slot is not None:
                found.setdefault(node.slot, []).append(text)
                if node.codes is not None:
                    node.note_code(text)
