"""A record's elements as XPath sees them. Each node is made when a path first needs it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, ClassVar, Final

from freightfeed.text_cache import TextCache
from freightfeed.xpath.shared import Shared
from freightfeed.xpath.tags import LOCAL_NAMES, namespace_of

Nodes = Sequence["Node"]
"""Distinct nodes in document order. Such a list may be shared, so never modify it."""
Order = tuple[float, ...]
"""The sibling index of each ancestor and then of the node, which sorts in document order."""
ORDER: Final = attrgetter("order")
_ALL: Final = "*"
"""The key in a node's index that has all of its children. No name or alias in a path is a star."""
_ALIASES: Final = TextCache(lambda text: text.strip().upper())


@dataclass(frozen=True, slots=True)
class Naming:
    """For formats whose elements all have one name, and say in an attribute what they are."""

    named_by: dict[str, str] = field(default_factory=dict)
    """An element's name, and the attribute whose value is its alias."""
    see_through: frozenset[str] = frozenset()
    """Elements whose children count as their parent's, when they are looked up by alias."""


class Tree:
    """The nodes of one record, or of its headers, which are all freed together."""

    __slots__ = ("named_by", "notes", "place", "record", "remembering", "see_through")

    def __init__(self, naming: Naming, notes: Any = None) -> None:
        # lxml finds an attribute sooner if its name is given as bytes.
        self.named_by = {name: key.encode() for name, key in naming.named_by.items()}
        self.see_through = naming.see_through
        self.notes = notes
        """The `Notes` of the code that reads values from these nodes. XPath never looks at it."""
        self.record: Node | None = None
        self.place = (1, 1)
        """What `position()` and `last()` give in the predicate that is being tried."""
        self.remembering: list[Node] = []

    def release(self) -> None:
        """Break the cycles between the nodes, so that their elements are freed at once."""
        for node in self.remembering:
            if node._alone is not None:
                node._alone.memo.clear()
            node._alone = node.named = None
        self.remembering, self.record = [], None


class Node:
    """An element. The other kinds of node are its subclasses."""

    __slots__ = (
        *("_alone", "_items", "_order", "_position", "_text", "alias", "element", "name", "named"),
        *("parent", "tree"),
    )
    is_element: ClassVar[bool] = True

    element: Any
    parent: "Node | None"
    tree: Tree
    name: str
    alias: str | None
    named: dict[str, list["Node"]] | None
    """The cached result of `index`. Generated code reads it directly, to save the call."""
    _order: Order | None
    _position: Any  # An int or a float. mypyc would not let one variable hold both.
    """Its place among its parent's children. It is only set if `_order` starts as None."""
    _alone: Shared | None
    _text: str | None
    _items: tuple[list[str], list[tuple[str, str]]] | None
    """The local names of its attributes, and their full names with their texts."""

    @property
    def order(self) -> Order:
        if self._order is None:
            assert self.parent
            self._order = (*self.parent.order, self._position)
        return self._order

    @property
    def namespace(self) -> str:
        return namespace_of(self.element.tag)

    def holds_elements(self) -> bool:
        return len(self.element) > 0

    def text(self) -> str:
        if self._text is None:
            element = self.element
            self._text = "".join(element.itertext()) if len(element) else element.text or ""
        return self._text

    def was_read(self) -> bool:
        """Whether anything has asked for its text."""
        return self._text is not None

    def value(self) -> str | None:
        """Its text without padding; None if it holds elements."""
        return None if len(self.element) else (self.element.text or "").strip()

    def children(self) -> list["Node"]:
        return (self.named or self.index())[_ALL]

    def index(self) -> dict[str, list["Node"]]:
        """The children by local name, and by alias."""
        if self.named is not None:
            return self.named
        tree, named_by, position = self.tree, self.tree.named_by, 0
        tree.remembering.append(self)
        named: dict[str, list[Node]] = {}
        children: list[Node] = []
        for element in self._elements():
            # This is `node_of` without the call, since it runs for most elements.
            child = Node()
            child.element, child.parent, child.tree = element, self, tree
            child._position, position = position, position + 1
            child.name = name = LOCAL_NAMES[element.tag]
            child.alias = child.named = child._order = child._alone = None
            child._text = child._items = None
            children.append(child)
            if name in named:
                named[name].append(child)
            else:
                named[name] = [child]
            if name in named_by:
                child.alias = alias = _ALIASES[element.get(named_by[name], "")]
                if alias not in named:
                    named[alias] = [child]
                elif alias != name:
                    named[alias].append(child)
            elif name in tree.see_through:
                child._add_aliases(named)
        self.named, named[_ALL] = named, children
        return named

    def _elements(self) -> list[Any]:
        return self.element[:]  # type: ignore[no-any-return]

    def _add_aliases(self, named: dict[str, list["Node"]]) -> None:
        for child in self.children():
            if child.alias is None:
                if child.name in self.tree.see_through:
                    child._add_aliases(named)
            elif child.alias != child.name:
                named.setdefault(child.alias, []).append(child)

    def attributes(self) -> list["Node"]:
        return self.alone().derive(_attributes)

    def attributes_named(self, name: str) -> Nodes:
        if self._items is None:  # Cached: lxml is slow with many attributes, as on a CFDI's root.
            items = self.items()
            self._items = [LOCAL_NAMES[key] for key, _ in items], items
        names, items = self._items
        if (count := names.count(name)) != 1:
            return [each for each in self.attributes() if each.name == name] if count else ()
        at = names.index(name)
        key, text = items[at]
        return [Attribute(self, at - len(items), key, text)]

    def items(self) -> list[tuple[str, str]]:
        return self.element.items()  # type: ignore[no-any-return]

    def contents(self) -> list["Node"]:
        """The children, with the texts between them."""
        return self.alone().derive(_contents)

    def texts(self) -> list[str | None]:
        """The text before each child, and after the last."""
        return [self.element.text, *(child.tail for child in self.element)]

    def alone(self) -> Shared:
        if self._alone is None:
            self.tree.remembering.append(self)
            self._alone = Shared([self])
        return self._alone

    def above(self, levels: int) -> "Node":
        return self.parent.above(levels - 1) if levels and self.parent else self

    def lineage(self) -> Iterator["Node"]:
        """Itself and its ancestors, upward."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


def node_of(element: Any, parent: Node | None, order: Order, tree: Tree) -> Node:
    """Create a Node. An `__init__` would make each node twice as costly to create."""
    node = Node()
    node.element, node.parent, node._order, node.tree = element, parent, order, tree
    node.name = name = LOCAL_NAMES[element.tag]
    node.alias = _ALIASES[element.get(tree.named_by[name], "")] if name in tree.named_by else None
    node.named = node._alone = node._text = node._items = None
    return node


def _attributes(alone: Nodes) -> list[Node]:
    items = alone[0].items()
    return [Attribute(alone[0], at, *item) for at, item in enumerate(items, -len(items))]


def _contents(alone: Nodes) -> list[Node]:
    (node,) = alone
    texts = [Text(node, at - 0.25, "", text) for at, text in enumerate(node.texts()) if text]
    return sorted([*node.children(), *texts], key=ORDER)


class Wrapper(Node):
    """A virtual element around real ones: a run of siblings, a group, or the document's root."""

    __slots__ = ("members",)

    def __init__(self, members: list[Node], parent: Node | None, order: Order) -> None:
        self.element, self.tree, self.members = members[0].element, members[0].tree, members
        self.parent, self._order, self.name = parent, order, ""
        self.alias = self.named = self._alone = self._text = self._items = None

    @property
    def namespace(self) -> str:
        return ""

    def _elements(self) -> list[Any]:
        """The members get new nodes, so that `..` from a member leads to the wrapper."""
        return [member.element for member in self.members]

    def holds_elements(self) -> bool:
        return True

    def text(self) -> str:
        return "".join(child.text() for child in self.children())

    def value(self) -> str | None:
        return None

    def texts(self) -> list[str | None]:
        return []

    def items(self) -> list[tuple[str, str]]:
        return []


class DocumentNode(Wrapper):
    __slots__ = ()
    is_element: ClassVar[bool] = False


def root_node(element: Any, tree: Tree) -> Node:
    """The element's node, with a document around it."""
    return DocumentNode([node_of(element, None, (), tree)], None, ()).children()[0]


class _Leaf(Node):
    """An attribute or a text. Each path makes its own, so they are compared by their position."""

    __slots__ = ("_tag",)
    is_element: ClassVar[bool] = False

    def __init__(self, owner: Node, position: float, tag: str, text: str) -> None:
        self.element, self.parent, self.tree = owner.element, owner, owner.tree
        self._position, self._tag, self._text, self.name = position, tag, text, LOCAL_NAMES[tag]
        self.alias = self.named = self._order = self._alone = self._items = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Leaf) and (other.parent, other.order) == (self.parent, self.order)

    def __hash__(self) -> int:
        return hash(self.order)

    @property
    def namespace(self) -> str:
        return namespace_of(self._tag)

    def _elements(self) -> list[Any]:
        return []

    def holds_elements(self) -> bool:
        return False

    def value(self) -> str | None:
        return self.text().strip()

    def texts(self) -> list[str | None]:
        return []

    def items(self) -> list[tuple[str, str]]:
        return []


class Attribute(_Leaf):
    __slots__ = ()


class Text(_Leaf):
    __slots__ = ()


class StandIn(Node):
    """What is remembered of a node whose element is no longer in memory. No path starts from it."""

    __slots__ = ("_holds_elements", "marks")

    def __init__(self, tree: Tree, text: str, holds_elements: bool, marks: frozenset[str]) -> None:
        """`marks` are the currency codes and signs that stood beside it."""
        self.tree, self._order, self.name, self._text = tree, (), "", text
        self._holds_elements, self.marks = holds_elements, marks
        self.element = self.parent = self.alias = self.named = None
        self._alone = self._items = None

    def holds_elements(self) -> bool:
        return self._holds_elements


def in_order(nodes: Iterable[Node]) -> Nodes:
    """Distinct nodes in document order. A wrapper and its first member keep their given order."""
    ordered = sorted(dict.fromkeys(nodes), key=ORDER)
    return ordered[0].alone() if len(ordered) == 1 else ordered
