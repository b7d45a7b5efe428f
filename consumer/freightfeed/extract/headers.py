"""What precedes a record in its file, kept for paths that leave the record.

The parser's own tree holds whatever the last feed happened to bring, later records included. Paths
see this copy in its place: the record's ancestors, and the earlier elements that the mapping names.
An element that the mapping waits for is finished before its records are read, and needs no copy.
"""

from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from freightfeed.limits import Limits
from freightfeed.xpath.tags import writable

_NODE_BYTES = 250  # About what libxml2 spends on an element and its text.


@dataclass(slots=True)
class Kept:
    """The copy of an element that is still open."""

    copy: etree._Element
    parent: "Kept | None"
    is_whole: bool = False
    """It is, or lies within, an element that was waited for, and `copy` is the element itself."""
    holds_records: bool = False
    has_children: bool = False
    before_last_record: dict[Any, list[etree._Element]] = field(default_factory=dict)
    since_last_record: dict[Any, list[etree._Element]] = field(default_factory=dict)


class Headers:
    def __init__(self, names: set[str], choosing_texts: dict[str, set[str]], limits: Limits):
        """`names` are those to keep. `choosing_texts` tell headers of one name apart."""
        self.changed = True
        """Whether anything but records has come since `meet_record`."""
        self.size = 0
        """About how many bytes are kept."""
        self._limits = limits
        self._names = names
        self._choosing_texts = choosing_texts

    def open(self, element: Any, parent: Kept | None, is_whole: bool) -> Kept:
        self.changed = True
        if is_whole or (parent and parent.is_whole):
            return Kept(element, parent, is_whole=True)
        tag, attributes = writable(element.tag), {writable(k): v for k, v in element.items()}
        if parent is None:
            self.size = 0  # A new document begins.
            return Kept(etree.Element(tag, attributes), None)
        parent.has_children = True
        return Kept(etree.SubElement(parent.copy, tag, attributes), parent)

    def close(self, element: etree._Element, name: str, kept: Kept) -> None:
        """Keep a finished element if a path can reach it. Finished groups of records go."""
        self.changed = True
        copy, parent = kept.copy, kept.parent
        if parent is None or kept.is_whole:
            return
        wanted = name in self._names or "*" in self._names
        if kept.holds_records or not wanted:
            for header in copy:
                self.size -= _size(header)
            parent.copy.remove(copy)
            return
        if not kept.has_children:
            copy.text = element.text
        elif not len(copy):
            self.size += _own_size(etree.SubElement(copy, "_"))  # It must not pass for blank.
        self.size += _own_size(copy)
        if self.size > self._limits.max_record_bytes:
            raise self._limits.exceeded("max_record_bytes", "what the mapping keeps of the headers")
        parent.since_last_record.setdefault(self._role(copy, name), []).append(copy)

    def meet_record(self, parent: Kept) -> None:
        """A header that comes after a record replaces its like from before that record."""
        self.changed = False
        kept: Kept | None = parent
        while kept is not None:
            kept.holds_records = True
            if kept.since_last_record:
                for role in kept.since_last_record:
                    for outdated in kept.before_last_record.get(role, ()):
                        self.size -= _size(outdated)
                        kept.copy.remove(outdated)
                kept.before_last_record |= kept.since_last_record
                kept.since_last_record = {}
            kept = kept.parent

    def _role(self, header: etree._Element, name: str) -> Any:
        """Headers are alike unless the mapping tells them apart, as in `Party[@role='payer']`."""
        choosing = self._choosing_texts.get(name) or self._choosing_texts.get("*")
        if not choosing:
            return name
        texts = (text for node in header.iter() for text in (node.text or "", *node.values()))
        return name, frozenset(choosing & {text.strip().upper() for text in texts})


def _own_size(element: etree._Element) -> int:
    attributes = sum(_NODE_BYTES + len(value) for value in element.values())
    return _NODE_BYTES + len(element.text or "") + attributes


def _size(header: etree._Element) -> int:
    return sum(map(_own_size, header.iter()))
