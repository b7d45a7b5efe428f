"""A record's elements as XPath sees them. Each node is made when a path first needs it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lxml import etree

from freightfeed.xpath.tags import local_name, namespace_of

T = TypeVar("T")
Nodes = Sequence["Node"]
"""Distinct nodes in document order. Nobody changes such a list."""


@dataclass(frozen=True, slots=True)
class Naming:
    """For formats whose elements all have one name, and say in an attribute what they are."""

    named_by: dict[str, str] = field(default_factory=dict)
    """An element's name, and the attribute whose value is its alias."""
    see_through: frozenset[str] = frozenset()
    """Elements whose children count as their parent's, when they are looked up by alias."""


class Tree:
    """Nodes that are let go of together."""

    __slots__ = ("names", "naming", "notes", "on_built", "place", "record", "remembering")

    def __init__(
        self,
        naming: Naming,
        names: set[str] | None = None,
        on_built: Callable[[int], None] = lambda size: None,
    ) -> None:
        self.naming = naming
        self.names = names
        """If it is known, a set that holds the local name of each of the record's elements."""
        self.on_built = on_built
        """The reader tells it the bytes that it makes of these nodes. It may raise."""
        self.record: Node | None = None
        self.notes: dict[str, Any] = {}
        """What the reader of the current record wants to keep of it."""
        self.place = (1, 1)
        """What `position()` and `last()` give in the predicate that is being tried."""
        self.remembering: list[Node] = []

    def release(self) -> None:
        """Break the cycles between the nodes, so that their elements are freed at once."""
        for node in self.remembering:
            node.forget()
        self.remembering, self.record = [], None


class Shared(list["Node"]):
    """Nodes that many charges may reach. Whatever is worked out from them is remembered."""

    __slots__ = ("memo",)

    def __init__(self, nodes: Iterable["Node"]) -> None:
        super().__init__(nodes)
        self.memo: dict[Any, Any] = {}

    def derive(self, function: Callable[[Any], T]) -> T:
        if function not in self.memo:
            self.memo[function] = function(self)
        return self.memo[function]  # type: ignore[no-any-return]


def derived(nodes: Nodes, function: Callable[[Nodes], T]) -> T:
    return nodes.derive(function) if type(nodes) is Shared else function(nodes)


def shared(nodes: Nodes) -> Shared:
    return nodes if type(nodes) is Shared else Shared(nodes)


class Node:
    """An element. The other kinds of node are its subclasses."""

    is_element = True
    _children: list["Node"] | None = None
    _attributes: list["Node"] | None = None
    _alone: Shared | None = None
    _order: tuple[float, ...] | None = None
    _text: str | None = None
    named: dict[str, list["Node"]] | None = None
    """What `index` gave, for those who would spare the call."""

    def __init__(self, element: Any, parent: "Node | None", position: float, tree: Tree) -> None:
        self.element = element
        self.parent = parent
        self.position = position
        self.tree = tree

    def forget(self) -> None:
        if self._alone:
            self._alone.memo.clear()
        self._children = self._attributes = self._alone = self.named = None

    @property
    def tag(self) -> str:
        return self.element.tag  # type: ignore[no-any-return]

    @property
    def name(self) -> str:
        return local_name(self.tag)

    @property
    def namespace(self) -> str:
        return namespace_of(self.tag)

    @property
    def alias(self) -> str | None:
        attribute = self.tree.naming.named_by.get(self.name)
        return attribute and self.element.get(attribute, "").strip().upper()

    def elements(self) -> Any:
        """The lxml elements directly inside it."""
        return self.element[:]

    def holds_elements(self) -> bool:
        return len(self.element) > 0

    def text(self) -> str:
        if self._text is None:
            element = self.element
            self._text = "".join(element.itertext()) if len(element) else element.text or ""
        return self._text

    def children(self) -> list["Node"]:
        if self._children is None:
            tree = self.tree
            tree.remembering.append(self)
            self._children = [Node(e, self, at, tree) for at, e in enumerate(self.elements())]
        return self._children

    def index(self) -> dict[str, list["Node"]]:
        """The children by local name, and by alias."""
        if self.named is None:
            self.named = {}
            self._add_children(self.named, by_name=True)
        return self.named

    def _add_children(self, named: dict[str, list["Node"]], by_name: bool) -> None:
        naming = self.tree.naming
        for child in self.children():
            name = child.element.tag.rpartition("}")[2]
            if ":" in name:  # Sparing the call for all others counts in this loop.
                name = local_name(name)
            if by_name:
                named.setdefault(name, []).append(child)
            if name in naming.named_by:
                alias = child.element.get(naming.named_by[name], "").strip().upper()
                if alias != name:
                    named.setdefault(alias, []).append(child)
            elif name in naming.see_through:
                child._add_children(named, by_name=False)

    def attributes(self) -> list["Node"]:
        if self._attributes is None:
            self.tree.remembering.append(self)
            items = self.element.items()
            self._attributes = [
                Attribute(self, at, key, text) for at, (key, text) in enumerate(items, -len(items))
            ]
        return self._attributes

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

    def order(self) -> tuple[float, ...]:
        if self._order is None:
            self._order = (*self.parent.order(), self.position) if self.parent else ()
        return self._order

    def lineage(self) -> Iterator["Node"]:
        """Itself and its ancestors, upward."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


def _contents(alone: Nodes) -> list[Node]:
    (node,) = alone
    texts = [Text(node, at - 0.25, "", text) for at, text in enumerate(node.texts()) if text]
    return sorted([*node.children(), *texts], key=Node.order)


class Wrapper(Node):
    """An element that the file does not have, around some that it has: a run, or the root."""

    tag = ""
    alias = None

    def __init__(self, members: list[Any], parent: Node | None, position: float, tree: Tree):
        super().__init__(members[0], parent, position, tree)
        self._members = members

    def elements(self) -> list[etree._Element]:
        return self._members

    def holds_elements(self) -> bool:
        return True

    def text(self) -> str:
        return "".join(child.text() for child in self.children())

    def texts(self) -> list[str | None]:
        return []

    def attributes(self) -> list[Node]:
        return []


class Document(Wrapper):
    is_element = False


class _Leaf(Node):
    is_element = False
    tag = ""
    alias = None

    def __init__(self, owner: Node, position: float, tag: str, text: str) -> None:
        self.element = owner.element
        self.parent = owner
        self.position = position
        self.tree = owner.tree
        self.tag = tag
        self._text = text

    def elements(self) -> list[etree._Element]:
        return []

    def holds_elements(self) -> bool:
        return False

    def texts(self) -> list[str | None]:
        return []

    def attributes(self) -> list[Node]:
        return []


class Attribute(_Leaf):
    pass


class Text(_Leaf):
    pass


def in_order(nodes: Iterable[Node]) -> Nodes:
    """Distinct, and in document order."""
    ordered = sorted(set(nodes), key=Node.order)
    return ordered[0].alone() if len(ordered) == 1 else ordered
