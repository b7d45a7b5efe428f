"""The tree of a file's distinct paths. Each node counts its elements, and says what to collect."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container
from typing import Final

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.plan.slots import Wanted
from freightfeed.extract.profile.counts import MAX_CODE_LENGTH, MAX_CODE_VALUES
from freightfeed.extract.profile.paths import as_in_a_path
from freightfeed.limits import Limits
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.xpath.tags import UNDECLARED, local_name, namespace_of

_MAX_PATH_LENGTH: Final = 8192
# Hints for validators, which come and go with the sender's tools.
_UNPROFILED = {
    "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation",
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation",
}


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
        """Whether the walk must do more here than count, and fill a slot."""
        self.is_transparent = False
        """Its children count as its parent's."""
        self.names_currency = False
        # By qualified name. Names that differ only in namespace share a node.
        self.children: dict[str, PathNode] = {}
        self.attributes: dict[str, PathNode] = {}
        self.qualifier: str | None = None
        self.variants: dict[str, PathNode] = {}
        self.by_attribute: dict[tuple[str, str], PathNode] = {}
        """A short cut to the variants, for an element whose first attribute is its qualifier."""
        self.codes: Counter[str] | None = None
        self.records = 0
        """The records that have it."""
        self.seen = 0
        """The serial number of the last of them."""
        self.others = 0
        """Occurrences that are not the first in a record."""

    @property
    def count(self) -> int:
        return self.records + self.others

    def names(self) -> list[str]:
        """The local names of the steps that lead here, from the top."""
        names = []
        step: PathNode | None = self
        while step:
            names.append(step.name)
            step = step.parent
        return names[::-1]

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
        self.names_currency = names_currency
        self.uses_undeclared = False
        self._qualifiers = rules.qualifiers
        self._watched = path_pattern(tuple(rules.watch)) if rules.watch else None
        self._limits = limits
        self._max_depth, self._max_paths = limits.max_depth, limits.max_paths
        self._names = 0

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
            path = f"{node.path}[{qualifier}={as_in_a_path(value)}]"
            node.variants[value] = new = self._new_node(node.parent, node.name, path, node.wanted)
            new.names_currency |= self.names_currency(value)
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
        if self.names_currency(name.removeprefix("@")):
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


def _child_text(element: etree._Element, name: str) -> str | None:
    return next((child.text for child in element if local_name(str(child.tag)) == name), None)
