"""The tree of distinct paths. Each node says what the walk must do at an element with its path.

Making a node costs far more than visiting one, so all files of one mapping share their nodes. A
node must therefore depend only on its path and the mapping, and hold no counts for any one file.
"""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import Final

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.plan.slots import Wanted
from freightfeed.extract.profile.counts import MAX_CODE_LENGTH
from freightfeed.extract.profile.paths import as_in_a_path
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.xpath.tags import UNDECLARED, local_name, namespace_of

_MAX_PATH_LENGTH: Final = 8192
_NODE_BYTES: Final = 700
"""About what a node takes in memory, apart from its path and its tag."""
# These attributes are left out of profiles, since they vary with the sender's software.
_UNPROFILED = {
    "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation",
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation",
}


class PathNode:
    """Names that differ only in their namespace have a node each, and the same `path`."""

    __slots__ = (
        *("attributes", "by_attribute", "children", "depth", "is_record", "is_transparent"),
        *("is_watched", "name", "names_currency", "namespace", "opens", "parent", "path"),
        *("qualifier", "record_path", "slot", "special", "variants", "wanted"),
    )

    def __init__(
        self, parent: "PathNode | None", name: str, path: str, wanted: Wanted | None
    ) -> None:
        self.parent = parent
        self.name = name
        self.path = path
        """The absolute path, or "" for an attribute that profiles leave out."""
        self.record_path = path
        """The path in a record's profile: like `path`, but "" for a transparent element too."""
        self.depth: int = parent.depth + 1 if parent else 0
        self.namespace: str | None = None
        """The element's namespace, or "" if it has none. It is None for an attribute."""
        self.wanted = wanted
        self.slot = wanted.slot if wanted else None
        self.opens = wanted.opens if wanted else None
        self.special = self.opens is not None
        """Whether the walk must do more here than count, and fill a slot."""
        self.is_record = False
        """Whether the mapping's `record` names this path."""
        self.is_transparent = False
        """Whether it is under `see_through`, so that its children count as its parent's."""
        self.is_watched = False
        """Whether the mapping's `watch` names it, so that its texts are counted as codes."""
        self.names_currency = False
        self.children: dict[str, PathNode] = {}
        self.attributes: dict[str, PathNode] = {}
        self.qualifier: str | None = None
        self.variants: dict[str, PathNode] = {}
        self.by_attribute: dict[tuple[str, str], PathNode] = {}
        """A short cut to the variants, for an element whose first attribute is its qualifier."""

    def names(self) -> list[str]:
        """The local names of the steps that lead here, from the top."""
        names = []
        step: PathNode | None = self
        while step:
            names.append(step.name)
            step = step.parent
        return names[::-1]


class _Nodes:
    """The nodes that one mapping's files have needed so far."""

    def __init__(self) -> None:
        self.top = PathNode(None, "", "", None)
        self.roots: dict[tuple[str, str], PathNode] = {}
        self.has_undeclared = False
        self.nested: set[PathNode] = set()


class _KeptNodes:
    """The cache of every mapping's nodes. It is emptied when it takes too much memory."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._by_key: dict[Hashable, _Nodes] = {}
        self._bytes = 0

    def of(self, key: Hashable) -> _Nodes:
        return self._by_key.get(key) or self._by_key.setdefault(key, _Nodes())

    def grow(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self.most_bytes:
            self._by_key, self._bytes = {}, 0  # A file being read keeps its own nodes.


KEPT: Final = _KeptNodes(16 * MIB)


class Trie:
    """One file's access to the shared nodes. It creates missing nodes and enforces limits."""

    def __init__(
        self,
        rules: ShapeRules,
        limits: Limits,
        names_currency: Callable[[str], bool] = lambda name: False,
        prefixes: Container[str] = (),
        see_through: Container[str] = (),
        wanted: Wanted | None = None,
        record_steps: Sequence[list[str]] = (),
    ) -> None:
        """`prefixes` may be used undeclared. Elements in `see_through` are left out of paths.

        `wanted` comes from the compiled mapping. Files with the same `wanted` share their nodes.
        """
        self._nodes = KEPT.of((wanted, limits.max_depth)) if wanted else _Nodes()
        self.top = self._nodes.top
        self.names_currency = names_currency
        self.met: set[PathNode] = set()
        """The nodes of this file."""
        self._rules, self._limits, self._wanted = rules, limits, wanted
        self._prefixes, self._see_through = prefixes, see_through
        self._record_steps = record_steps
        self._made = 0

    @property
    def may_have_undeclared(self) -> bool:
        """If it is false, the file has declared all the prefixes that were met so far."""
        return self._nodes.has_undeclared

    def has_nested(self, met: Iterable[PathNode]) -> bool:
        """Whether any of these nodes is a record element nested inside another."""
        return bool(self._nodes.nested) and not self._nodes.nested.isdisjoint(met)

    def meet(self, nodes: Iterable[PathNode]) -> None:
        self.met.update(nodes)
        if len(self.met) > self._limits.max_paths:
            raise self._too_many()

    def record_root(self, kind: str, place: PathNode) -> PathNode:
        """The node of a record of this type, at this place in the envelope."""
        root = self._nodes.roots.get((kind, place.path))
        if root is None:
            root = self._new_node(None, place.name, place.path, self._wanted)
            root.depth = place.depth
            self._nodes.roots[kind, place.path] = root
        return root

    def child(self, node: PathNode, tag: str) -> PathNode:
        name, namespace = local_name(tag), self._namespace(tag)
        child = self._below(node, tag, name)
        if child.depth > self._limits.max_depth:
            raise self._limits.exceeded("max_depth", "the nesting of elements")
        child.namespace = namespace
        child.qualifier = self._rules.qualifiers.get(name) or self._rules.qualifiers.get("*")
        child.special |= child.qualifier is not None
        if name in self._see_through:
            child.is_transparent, child.special, child.record_path = True, True, ""
        node.children[tag] = child
        return child

    def attribute(self, node: PathNode, key: str) -> PathNode:
        if key in _UNPROFILED:
            attribute = PathNode(None, key, "", None)
        else:
            self._namespace(key)
            attribute = self._below(node, key, f"@{local_name(key)}")
        node.attributes[key] = attribute
        return attribute

    def variant(self, node: PathNode, element: etree._Element, qualifier: str) -> PathNode:
        """The node for an element whose qualifier's value is part of its path."""
        on_attribute = qualifier[0] == "@"
        text = element.get(qualifier[1:]) if on_attribute else _child_text(element, qualifier)
        value = text.strip()[:MAX_CODE_LENGTH].upper() if text else None
        if not value:
            return node
        if value not in node.variants:
            path = f"{node.path}[{qualifier}={as_in_a_path(value)}]"
            new = self._new_node(node.parent, node.name, path, node.wanted)
            new.namespace = node.namespace
            new.names_currency |= self.names_currency(value)
            node.variants[value] = new
            if on_attribute and text and len(text) <= MAX_CODE_LENGTH:
                node.by_attribute[qualifier[1:], text] = new
        return node.variants[value]

    def _namespace(self, tag: str) -> str:
        """A prefix that only the mapping declares counts as no namespace."""
        uri = namespace_of(tag)
        if not uri.startswith(UNDECLARED):
            return uri
        if uri.removeprefix(UNDECLARED) not in self._prefixes:
            problem = "a prefix is declared neither in the file nor under `namespaces`"
            raise Refusal(Reason.MALFORMED_XML, problem)
        self._nodes.has_undeclared = True
        return ""

    def _below(self, parent: PathNode, tag: str, step: str) -> PathNode:
        _check_length(tag)
        KEPT.grow(len(tag))
        wanted = parent.wanted and parent.wanted.below.get(step)
        return self._new_node(parent, step, f"{parent.path}/{step}", wanted)

    def _new_node(
        self, parent: PathNode | None, name: str, path: str, wanted: Wanted | None
    ) -> PathNode:
        # `meet` enforces `max_paths` only after a record's walk, so this limits memory during it.
        # The limit is doubled because `meet` may see only a node's variant, not the node itself.
        self._made += 1
        if self._made > 2 * self._limits.max_paths:
            raise self._too_many()
        _check_length(path)
        KEPT.grow(_NODE_BYTES + len(path))
        node = PathNode(parent, name, path, wanted)
        if self._rules.watch and path_pattern(tuple(self._rules.watch)).fullmatch(path):
            node.is_watched = node.special = True
        if self.names_currency(name.removeprefix("@")):
            node.names_currency = node.special = True
        if parent and name in (record_names := {steps[-1] for steps in self._record_steps}):
            names = node.names()
            node.is_record = any(names[-len(steps) :] == steps for steps in self._record_steps)
            if not record_names.isdisjoint(names[:-1]):
                self._nodes.nested.add(node)
        return node

    def _too_many(self) -> Refusal:
        return self._limits.exceeded("max_paths", "the number of distinct paths")


def _check_length(name: str) -> None:
    if len(name) > _MAX_PATH_LENGTH:
        raise Refusal(Reason.LIMIT_EXCEEDED, f"a path exceeds {_MAX_PATH_LENGTH} characters")


def _child_text(element: etree._Element, name: str) -> str | None:
    return next((child.text for child in element if local_name(str(child.tag)) == name), None)
