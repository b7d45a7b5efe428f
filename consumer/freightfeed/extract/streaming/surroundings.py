"""Placing each record among its headers, for paths that leave the record."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple, Self

from lxml import etree

from freightfeed.extract.plan.slots import Notes
from freightfeed.extract.streaming.headers import Headers, OpenCopy
from freightfeed.inputs.parser_options import parse_own
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.analysis import (
    choosing_texts,
    element_names,
    ends_in_wildcard,
    steps_in,
    uses_record,
)
from freightfeed.xpath.nodes import Naming, Node, Nodes, Tree, node_of, root_node
from freightfeed.xpath.tags import local_name


@dataclass(slots=True)
class HeaderNeeds:
    """What a mapping's paths need of the file around a record."""

    names: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    choosing_texts: dict[str, set[str]] = field(default_factory=dict)
    reads_unnamed: bool = False
    """A path may read a header without naming it, as `../*/@id` does."""
    returns_to_record: bool = False
    """A path may go up and back down to the record, so the record must be put in the copy."""
    asks_of_record: bool = False
    """A path uses `record()`, so its result cannot be reused for the next record."""

    @classmethod
    def of(cls, mapping: Mapping) -> Self | None:
        """None if no path leaves the record."""
        outward = [path for path in mapping.paths if path.leaves_record()]
        needs = cls()
        for path in outward:
            needs.names |= element_names(path.tree)
            needs.attributes |= {s.name for s in steps_in(path.tree) if s.axis == "attribute"}
            needs.reads_unnamed |= ends_in_wildcard(path.tree)
            needs.asks_of_record |= uses_record(path.tree)
            for name, text in choosing_texts(path.tree, path.is_condition):
                needs.choosing_texts.setdefault(name, set()).add(text.strip().upper())
        records = {name.rpartition("/")[2].rpartition(":")[2] for name in mapping.definition.record}
        needs.returns_to_record = not needs.names.isdisjoint({"*", *records})
        return needs if outward else None


class SavedHeaders(NamedTuple):
    """The headers of a row, as plain data, for reading its group when the document has ended."""

    digest: bytes
    """Two sets of headers have the same digest if the mapping reads the same values from both."""
    levels: list[bytes | int]
    """The row's ancestors from the root down: each as XML, or as its position in its parent."""
    hints: list[str]
    """The hints of the flags for hidden headers."""


_NO_HEADERS = SavedHeaders(b"", [], [])
_DIFFERENT_HEADERS = "its rows stand under headers that differ, so no header is read"


class Surroundings:
    """Attaches records to their headers, whose nodes and results are cached until they change."""

    def __init__(
        self, needs: HeaderNeeds | None, naming: Naming, limits: Limits, notes: Notes
    ) -> None:
        self.headers = (
            Headers(needs.names, needs.choosing_texts, limits, needs.reads_unnamed)
            if needs
            else None
        )
        self._needs = needs or HeaderNeeds()
        self._own = Tree(naming, notes)
        self._outer = Tree(naming, notes)
        self._parent: Node | None = None
        self._placed_in: etree._Element | None = None
        self._saved: SavedHeaders | None = None
        self._restored: tuple[SavedHeaders | None, OpenCopy | None] = None, None

    @property
    def doubts(self) -> list[Flagged]:
        """The flags for the record that entered last, if any of its headers is hidden."""
        return self.headers.doubts if self.headers else []

    def enter(self, record: etree._Element, parent: OpenCopy | None) -> Node:
        if self.headers is None:
            node = node_of(record, None, (), self._own)
        elif parent is None:
            if self.headers.changed:
                self.headers.doubts = []
            node = root_node(record, self._own)
        else:
            node = self._among_headers(record, parent, self.headers)
        self._own.record = self._outer.record = node
        return node

    def leave(self, record: etree._Element, keeps_content: bool = False) -> None:
        self._own.release()
        self._outer.record = None
        if self._placed_in is not None or self._needs.asks_of_record:
            self.forget_headers()
        if self._placed_in is not None:
            if not keeps_content:
                record.clear()  # lxml removes an empty element much more quickly.
            self._placed_in.remove(record)
            self._placed_in = None

    def save(self, parent: OpenCopy | None) -> SavedHeaders:
        """The headers of the row last passed to `leave`. Unchanged headers give the same object."""
        if self.headers is None or parent is None:
            return _NO_HEADERS
        if self._saved is None:
            levels: list[bytes | int] = []
            hints = [flag.hint for flag in self.headers.doubts]
            read: list[object] = [hints]
            kept: OpenCopy | None = parent
            while kept is not None:
                if kept.parent and kept.copy.getparent() is kept.parent.copy:
                    levels.append(kept.parent.copy.index(kept.copy))
                else:
                    levels.append(etree.tostring(kept.copy, with_tail=False))
                    read += map(self._readable, kept.copy.iter())
                kept = kept.parent
            digest = blake2b(repr([read, levels[0] if parent.is_whole else 0]).encode()).digest()
            self._saved = SavedHeaders(digest, levels[::-1], hints)
        return self._saved

    def restore(self, saved: SavedHeaders | None) -> OpenCopy | None:
        """Put saved headers in force, and return the parent to `enter` with. None hides all."""
        if self.headers is None:
            return None
        if saved and saved is self._restored[0]:
            return self._restored[1]
        parent: OpenCopy | None = None
        for level in saved.levels if saved else []:
            if isinstance(level, bytes):
                parent = OpenCopy(parse_own(level), parent)
            elif parent:
                parent = OpenCopy(parent.copy[level], parent)
        hints = saved.hints if saved else [_DIFFERENT_HEADERS]
        self.headers.doubts = [Flagged(FlagCode.AMBIGUOUS, None, hint) for hint in hints]
        self.headers.changed = False
        self.forget_headers()
        self._restored = saved, parent
        return parent

    def _readable(self, header: etree._Element) -> object:
        names = self._needs.attributes
        attributes = [(k, v) for k, v in header.items() if "*" in names or local_name(k) in names]
        return header.tag, (header.text or "").strip(), attributes

    def _among_headers(self, record: etree._Element, parent: OpenCopy, headers: Headers) -> Node:
        if headers.changed:
            headers.meet_record(parent)
            self._saved = None
            self.forget_headers()
        if self._needs.returns_to_record and not parent.is_whole:
            self._placed_in = parent.copy
            parent.copy.append(record)
        if self._parent is None:
            self._parent = self._node_of(parent)
        return _child(self._parent, record, self._own)

    def _node_of(self, kept: OpenCopy) -> Node:
        if kept.parent is None:
            return root_node(kept.copy, self._outer)
        return _child(self._node_of(kept.parent), kept.copy, self._outer)

    def forget_headers(self) -> None:
        self._outer.release()
        self._parent = None


def _child(parent: Node, element: etree._Element, tree: Tree) -> Node:
    """The element's node. If the parent does not hold it, it stands after the parent's children."""
    children = parent.alone().derive(_by_element)
    return children.get(element) or node_of(element, parent, (*parent.order, len(children)), tree)


def _by_element(alone: Nodes) -> dict[etree._Element, Node]:
    return {child.element: child for child in alone[0].children()}
