"""Finding the records in the parser's growing tree, and freeing the finished elements."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from lxml import etree

from freightfeed.extract.profile.counts import CodeLists, Profile, note_code
from freightfeed.extract.profile.trie import PathNode, Trie
from freightfeed.extract.streaming.headers import Headers, OpenCopy
from freightfeed.xpath.tags import local_name

OnRecord = Callable[[etree._Element, PathNode, OpenCopy | None], None]
"""Gets a finished record, its place in the envelope, and the kept copy of its parent."""
_NAMESPACE = attrgetter("namespace")


@dataclass(slots=True)
class _Open:
    """An element outside the records whose end may not have been read yet."""

    node: PathNode
    kept: OpenCopy | None
    last_child: "_Open | None" = None
    has_children: bool = False


class Envelope:
    """Tracks the elements outside the records. Only an element's last child can be unfinished."""

    def __init__(
        self,
        trie: Trie,
        headers: Headers | None,
        on_record: OnRecord,
        wait_for: Container[str] = (),
        on_growth: Callable[[etree._Element], bool] = lambda record: False,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        """Records within the elements that `wait_for` names are handed over when those end.

        `on_growth` gets a record that is not finished yet, and says if it took any of it away.
        `on_end` is called at the end of each document.
        """
        self._on_growth, self._on_end = on_growth, on_end
        self._wait_for = wait_for
        self._trie = trie
        self._headers = headers
        self._on_record = on_record
        self._met: set[PathNode] = set()
        """Each node that was met outside the records, or as a record."""
        self._counts: dict[PathNode, int] = {}
        self._codes: CodeLists = {}
        self._document = _Open(trie.top, None)
        self._moved_on = False
        self._roots_of_records: set[str] = set()
        self._has_records = False
        self.ends_in_record = False
        """Whether the tree, as it was last drained, ends within a record."""

    def drain(self, root: etree._Element, ended: bool) -> bool:
        """Hand over the finished records. True if the parser got to a new record or element."""
        self._moved_on = self.ends_in_record = False
        self._visit([root], self._document, ended)
        self._trie.meet(self._met)
        if ended:  # Another document may follow.
            if self._has_records:
                self._roots_of_records.add(local_name(str(root.tag)))
            self._has_records = False
            self._on_end()
        return self._moved_on

    def add_to(self, profile: Profile) -> None:
        """A document of a kind that never has records, such as a manifest, is left out."""
        left_out = {node for node in self._met if self._is_left_out(node)}
        for node, count in self._counts.items():
            if node.path and node not in left_out:
                profile.envelope[node.path] = profile.envelope.get(node.path, 0) + count
        profile.envelope_codes = {p: own for p, own in self._codes.items() if p in profile.envelope}
        profile.namespaces = set(map(_NAMESPACE, self._trie.met - left_out)) - {None}

    def forget_callbacks(self) -> None:
        nothing: Any = None
        self._on_record = self._on_growth = self._on_end = nothing

    def _is_left_out(self, node: PathNode) -> bool:
        root = node.path[1:].partition("/")[0].partition("[")[0]
        return bool(self._roots_of_records) and root not in self._roots_of_records

    def _visit(self, children: list[Any], parent: _Open, parent_finished: bool) -> None:
        # Pop each child from the list, since lxml frees a subtree only when nothing refers to it.
        children.reverse()
        while children:
            element = children.pop()
            finished = parent_finished or bool(children)
            opened, parent.last_child = parent.last_child, None
            if opened is None:
                parent.has_children = True
                above = parent.node
                node = above.children.get(element.tag) or self._trie.child(above, element.tag)
                self._met.add(node)
                if node.is_record:
                    if finished:
                        self._moved_on = self._has_records = True
                        self._on_record(element, node, parent.kept)
                    else:
                        self.ends_in_record = element.tail is None
                        self._moved_on |= self._on_growth(element)
                    continue
                if not finished and node.name in self._wait_for:
                    continue
                if finished and not len(element):
                    self._pass_leaf(element, node, parent)
                    continue
                opened = self._enter(element, node, parent)
            if len(element):
                self._visit(list(element), opened, finished)
            if finished:
                self._leave(element, opened)
            else:
                parent.last_child = opened
                del element[:-1]

    def _pass_leaf(self, element: etree._Element, node: PathNode, parent: _Open) -> None:
        """Most elements have no children, and need no state between `_enter` and `_leave`."""
        if (node := self._count(element, node)).is_watched:
            note_code(self._codes, node.path, element.text)
        if self._headers:
            self._headers.add_leaf(element, node.name, parent.kept)

    def _enter(self, element: etree._Element, node: PathNode, parent: _Open) -> _Open:
        node = self._count(element, node)
        if self._headers is None:
            return _Open(node, None)
        return _Open(node, self._headers.open(element, parent.kept, node.name in self._wait_for))

    def _count(self, element: etree._Element, node: PathNode) -> PathNode:
        """Count the element and its attributes. Returns its node, which may be a variant."""
        self._moved_on, counts = True, self._counts
        # Use only attribute qualifiers here, since a child element may not have been parsed yet.
        if node.qualifier and node.qualifier.startswith("@"):
            node = self._trie.variant(node, element, node.qualifier)
            self._met.add(node)
        counts[node] = counts.get(node, 0) + 1
        for key, text in element.items():
            attribute = node.attributes.get(key) or self._trie.attribute(node, key)
            self._met.add(attribute)
            counts[attribute] = counts.get(attribute, 0) + 1
            if attribute.is_watched:
                note_code(self._codes, attribute.path, text)
        return node

    def _leave(self, element: etree._Element, opened: _Open) -> None:
        if opened.node.is_watched and not opened.has_children:
            note_code(self._codes, opened.node.path, element.text)
        if self._headers and opened.kept:
            self._headers.close(element, opened.node.name, opened.kept)
