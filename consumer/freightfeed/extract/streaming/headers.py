"""What precedes a record in its file, kept for paths that leave the record.

The parser's own tree depends on where the last feed ended, and may hold later records. So paths see
a copy instead, which has the record's ancestors and the earlier elements that the mapping names. An
element under `wait_for` is complete before its records are read, so it needs no copy.

Where headers and records are siblings, only their order says what belongs together. The two orders
below are ambiguous, so the header is then hidden from paths, and the records are flagged:

- `Account Currency record Account record`: the Currency may be the first Account's alone.
- `record Account record`: the Account may be a trailer of the record before it.
"""

from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from freightfeed.limits import Limits
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.tags import local_name, writable

_NODE_BYTES = 250  # About what libxml2 spends on an element and its text.
_Run = dict[str, dict[frozenset[str], list[etree._Element]]]
"""Header copies by name, in file order, and then by `_role`. A name that no path uses has none."""
_REMEDY = "it was not read; list its parent under `wait_for`, and choose it with a path"
_OUTDATED = "{} was not repeated after the latest {} and may no longer apply, so " + _REMEDY
_TRAILING = "{} first came after a record and may be a trailer, so " + _REMEDY


@dataclass(slots=True)
class OpenCopy:
    """The copy of an element that is still open."""

    copy: etree._Element
    parent: "OpenCopy | None"
    is_whole: bool = False
    """True at or below a `wait_for` element. `copy` is then the original element."""
    holds_records: bool = False
    has_children: bool = False
    in_force: _Run = field(default_factory=dict)
    """The children that came before the last record, and have not been replaced."""
    since_last_record: _Run = field(default_factory=dict)
    leading: set[str] = field(default_factory=set)
    """The names of children that are known to come before their records."""
    doubts: dict[str, Flagged] = field(default_factory=dict)
    """The flag for each hidden header, by the header's name."""


class Headers:
    def __init__(
        self,
        names: set[str],
        choosing_texts: dict[str, set[str]],
        limits: Limits,
        reads_unnamed: bool = False,
    ) -> None:
        """`names` are the elements to keep. For `choosing_texts`, see `_role`."""
        self.changed = True
        """Whether anything but records has come since `meet_record`."""
        self.doubts: list[Flagged] = []
        """The flags for the record that was met last."""
        self.size = 0
        """About how many bytes are kept."""
        self._limits = limits
        self._names = names
        self._reads_unnamed = reads_unnamed
        self._choosing_texts = choosing_texts

    def open(self, element: Any, parent: OpenCopy | None, is_whole: bool) -> OpenCopy:
        self.changed = True
        if is_whole or (parent and parent.is_whole):
            return OpenCopy(element, parent, is_whole=True)
        if parent is None:
            self.size = 0  # A new document begins.
            return OpenCopy(etree.Element(writable(element.tag), _attributes(element)), None)
        parent.has_children = True
        return OpenCopy(_copy_into(parent, element), parent)

    def add_leaf(self, element: Any, name: str, parent: OpenCopy | None) -> None:
        """The same as `open` and `close`, for a finished element without children."""
        self.changed = True
        if parent and not parent.is_whole:
            parent.has_children = True
            parent.since_last_record.setdefault(name, {})
            if self._is_wanted(name):
                copy = _copy_into(parent, element)
                copy.text = element.text
                self._keep(copy, name, parent)

    def close(self, element: etree._Element, name: str, kept: OpenCopy) -> None:
        """Keep a finished element if a path can reach it, unless it contained records."""
        self.changed = True
        copy, parent = kept.copy, kept.parent
        if parent is None or kept.is_whole:
            return
        if not kept.holds_records:
            parent.since_last_record.setdefault(name, {})
        if kept.holds_records or not self._is_wanted(name):
            for header in copy:
                self.size -= _size(header)
            parent.copy.remove(copy)
            return
        if not kept.has_children:
            copy.text = element.text
        elif not len(copy):
            self.size += _own_size(etree.SubElement(copy, "_"))  # Shows that it had children.
        self._keep(copy, name, parent)

    def _is_wanted(self, name: str) -> bool:
        return name in self._names or "*" in self._names

    def _keep(self, copy: etree._Element, name: str, parent: OpenCopy) -> None:
        self.size += _own_size(copy)
        if self.size > self._limits.max_record_bytes:
            raise self._limits.exceeded("max_record_bytes", "what the mapping keeps of the headers")
        parent.since_last_record[name].setdefault(self._role(copy, name), []).append(copy)

    def meet_record(self, parent: OpenCopy) -> None:
        self.changed, self.doubts = False, []
        kept: OpenCopy | None = parent
        while kept is not None:
            run, kept.since_last_record = kept.since_last_record, {}
            self._hide_trailers(kept, run)
            self._replace(kept, run)
            kept.holds_records = True
            self.doubts += kept.doubts.values()
            kept = kept.parent

    def _hide_trailers(self, kept: OpenCopy, run: _Run) -> None:
        """Hide possible trailers: names that neither led earlier records nor follow such a name."""
        leads = not kept.holds_records
        for name in list(run):
            leads = leads or name in kept.leading
            if leads:
                kept.leading.add(name)
            else:
                self._hide(kept, name, run, _TRAILING.format(name))

    def _replace(self, kept: OpenCopy, run: _Run) -> None:
        """Replace earlier headers of the same name and role, and hide any that followed those."""
        replaced = None
        for name in list(kept.in_force) if run else ():
            if name in run:
                replaced = replaced or name
            elif replaced:
                self._hide(kept, name, kept.in_force, _OUTDATED.format(name, replaced))
        for name, by_role in run.items():
            earlier = kept.in_force.pop(name, {})
            for role in by_role.keys() & earlier.keys():
                self._remove(kept, earlier[role])
            kept.in_force[name] = earlier | by_role
            kept.doubts.pop(name, None)

    def _hide(self, kept: OpenCopy, name: str, run: _Run, hint: str) -> None:
        headers = [header for alike in run.pop(name).values() for header in alike]
        inside = (local_name(str(each.tag)) for header in headers for each in header.iter())
        # `*` keeps every header, so flag only if a path could have read this one.
        if (headers and self._reads_unnamed) or not self._names.isdisjoint(inside):
            kept.doubts[name] = Flagged(FlagCode.AMBIGUOUS, None, hint[:300])
        self._remove(kept, headers)

    def _remove(self, kept: OpenCopy, headers: list[etree._Element]) -> None:
        for header in headers:
            self.size -= _size(header)
            kept.copy.remove(header)

    def _role(self, header: etree._Element, name: str) -> frozenset[str]:
        """The texts that set this header apart, such as PAYER for `Party[@role='payer']`."""
        choosing = self._choosing_texts.get(name) or self._choosing_texts.get("*")
        if not choosing:
            return frozenset()
        texts = (text for node in header.iter() for text in (node.text or "", *node.values()))
        return frozenset(choosing & {text.strip().upper() for text in texts})


def _attributes(element: Any) -> dict[str, str] | None:
    return {writable(key): text for key, text in items} if (items := element.items()) else None


def _copy_into(parent: OpenCopy, element: Any) -> etree._Element:
    return etree.SubElement(parent.copy, writable(element.tag), _attributes(element))


def _own_size(element: etree._Element) -> int:
    values = element.values()
    return _NODE_BYTES * (1 + len(values)) + len(element.text or "") + sum(map(len, values))


def _size(header: etree._Element) -> int:
    return sum(map(_own_size, header.iter()))
