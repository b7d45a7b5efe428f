"""A long record on the disk, as numbered pieces of XML from which smaller trees are built."""

import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from freightfeed.inputs.parser_options import parse_own
from freightfeed.limits import Limits
from freightfeed.spool_disk import spool_disk
from freightfeed.xpath.tags import local_name

count_elements = etree.XPath("count(.//*)")
Span = tuple[int, int]
"""A range of pieces: the number of the first, and the number after the last."""


class NotSliceable(Exception):
    """Slicing would change the values. The message says why, without quoting the file."""


class Assembly(NamedTuple):
    record: etree._Element
    pieces: dict[etree._Element, int]
    """The number of each element that is a piece. A container has that of its start tag."""


class StoredRecord:
    """Each child of a *container* is a piece, and so is each container's start tag and end tag.

    The record is a container. So is an element within it that is itself too long for memory.
    """

    def __init__(self, limits: Limits, names_currency: Callable[[str], bool]) -> None:
        self.containers: dict[int, int] = {}
        """For each container, the piece number of its end tag, by that of its start tag."""
        self.depth = 0
        """How far below the record the deepest container lies."""
        self.currencies: dict[tuple[int, str | None], int] = {}
        """By container and text, the first piece that may state a currency or a unit."""
        self.nodes = array("Q", [0])
        """How many tags come before each piece, counted as for `max_record_nodes`."""
        self._offsets = array("Q", [0])
        self._added_bytes = 0
        """The bytes of the namespace declarations that each piece repeats."""
        self._open: list[tuple[int, bytes]] = []
        """The number of each open container, and its end tag."""
        self._limits, self._names_currency = limits, names_currency
        with spool_disk(self._limits.spool_dir, lambda: 0):
            self._file = tempfile.TemporaryFile(dir=limits.spool_dir)  # noqa: SIM115

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def close(self) -> None:
        self._file.close()

    def take(self, record: etree._Element, is_finished: bool) -> bool:
        """Move the record's finished parts to the disk. Returns whether there were any."""
        before = len(self)
        with spool_disk(self._limits.spool_dir, lambda: self._offsets[-1]):
            self._take(record, 0, is_finished)
            self._file.flush()
        return len(self) > before

    def _take(self, container: etree._Element, depth: int, is_finished: bool) -> None:
        if depth == len(self._open):
            xml = etree.tostring(container, encoding="UTF-8", with_tail=False)
            self._open.append((len(self), xml[xml.rindex(b"</") :]))
            self._add(xml[: xml.index(b">") + 1], 0)
            self.depth = max(self.depth, depth)
        children = container[:]
        growing = None if is_finished else children.pop()
        if children and depth + 1 < len(self._open):
            self._take(children.pop(0), depth + 1, True)
        self._add_children(children, container)
        children.clear()  # lxml frees a subtree at once only if nothing holds it.
        if growing is None:
            start, end_tag = self._open.pop()
            self.containers[start] = len(self)
            self._add(end_tag, 0)
            return
        del container[:-1]
        if depth + 1 < len(self._open) or is_long(growing, self._limits):
            self._take(growing, depth + 1, False)

    def _add_children(self, children: list[etree._Element], container: etree._Element) -> None:
        declared = container.nsmap
        repeated = sum(len(f' xmlns:{prefix}="{uri}"') for prefix, uri in declared.items())
        self._added_bytes += repeated * len(children)
        for child in children:
            if self._names_currency(local_name(child.tag)):  # type: ignore[arg-type]
                self.currencies.setdefault((self._open[-1][0], child.text), len(self))
            self._add(etree.tostring(child, encoding="UTF-8", with_tail=False), len(declared))

    def _add(self, xml: bytes, declarations: int) -> None:
        attributes = max(xml.count(b'="') - declarations, 0)
        self.nodes.append(self.nodes[-1] + xml.count(b"<") + 2 * attributes)
        self._offsets.append(self._offsets[-1] + self._file.write(xml))

    def nodes_in(self, spans: Iterable[Span]) -> int:
        return sum(self.nodes[stop] - self.nodes[start] for start, stop in spans)

    def tags(self) -> list[Span]:
        """The containers' start and end tags, which every tree needs."""
        return [(tag, tag + 1) for both in self.containers.items() for tag in both]

    def assemble(self, spans: Iterable[Span], what: str = "one slice of a record") -> Assembly:
        """The record with only these pieces. Raises Refusal, which names `what`, past a limit."""
        spans, offsets = merged([*spans, *self.tags()]), self._offsets
        size = sum(offsets[stop] - offsets[start] for start, stop in spans)
        if size * (1 - self._added_bytes / offsets[-1]) > self._limits.max_record_bytes:
            raise self._limits.exceeded("max_record_bytes", what)
        if self.nodes_in(spans) > self._limits.max_record_nodes:
            raise self._limits.exceeded("max_record_nodes", what)
        with spool_disk(self._limits.spool_dir, lambda: 0):
            record = parse_own(b"".join(map(self._read, spans)))
        return Assembly(record, dict(self._numbered(record, spans)))

    def _read(self, span: Span) -> bytes:
        self._file.seek(self._offsets[span[0]])
        return self._file.read(self._offsets[span[1]] - self._offsets[span[0]])

    def _numbered(
        self, record: etree._Element, spans: list[Span]
    ) -> Iterator[tuple[etree._Element, int]]:
        end_tags, open_children = set(self.containers.values()), [iter([record])]
        for start, stop in spans:
            for number in range(start, stop):
                if number in end_tags:
                    open_children.pop()
                    continue
                yield (element := next(open_children[-1])), number
                if number in self.containers:
                    open_children.append(iter(element))


def is_long(element: etree._Element, limits: Limits) -> bool:
    return bool(count_elements(element) > limits.slice_after_elements)


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that overlap or touch joined."""
    result: list[Span] = []
    for start, stop in sorted(spans):
        if not result or start > result[-1][1]:
            result.append((start, stop))
        elif stop > result[-1][1]:
            result[-1] = result[-1][0], stop
    return result
