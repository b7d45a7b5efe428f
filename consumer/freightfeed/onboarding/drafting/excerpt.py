"""Records taken evenly from a sample of any size, as small trees that a draft can study."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree

from freightfeed.extract.profile.trie import PathNode, Trie
from freightfeed.extract.reader import read_envelope
from freightfeed.extract.streaming.envelope import Envelope
from freightfeed.extract.streaming.headers import Headers, OpenCopy
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import record_steps
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.xpath.parser import NAME
from freightfeed.xpath.tags import local_name, namespace_of

_MAX_NODES = 20_000
_MAX_SIBLINGS = 500
_MAX_TEXT = 80


@dataclass(slots=True)
class SampleNode:
    """An element or an attribute."""

    step: str
    """The XPath step that reaches it: `Total`, `@currency` or `..`."""
    text: str = ""
    children: list["SampleNode"] = field(default_factory=list)

    def walk(self, path: str = "") -> Iterator[tuple[str, "SampleNode"]]:
        """Every node below this one, with its path."""
        for node in self.children:
            yield path + node.step, node
            yield from node.walk(f"{path}{node.step}/")

    def text_at(self, step: str) -> str:
        return next((node.text for node in self.children if node.step == step), "")


TakeRecord = Callable[[etree._Element, Callable[[], SampleNode]], None]
"""Gets each record's element, and a function that copies the element with its headers."""


@dataclass(slots=True)
class Excerpt:
    records: list[SampleNode] = field(default_factory=list)
    """A record's child `..` holds the elements that come before it, such as headers."""
    namespaces: dict[str, str] = field(default_factory=dict)
    """The namespaces of the record elements, each with the prefix that the file uses."""


def is_nested(one: str, other: str) -> bool:
    """Whether two paths are the same, or one of them lies below the other."""
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def take_excerpt(samples: list[Path], record_names: list[str], limits: Limits) -> Excerpt:
    excerpt = Excerpt()
    for sample in samples:
        sampler = _Sampler(excerpt.namespaces)
        read_records(sample, record_names, limits, sampler.take)
        excerpt.records += [record for record, _ in sampler.kept]
    return excerpt


def read_records(sample: Path, record_names: list[str], limits: Limits, take: TakeRecord) -> None:
    headers = Headers({"*"}, {}, limits)

    def on_record(element: etree._Element, place: PathNode, parent: OpenCopy | None) -> None:
        if parent:
            headers.meet_record(parent)
        take(element, lambda: _with_headers(element, parent))

    trie = Trie(ShapeRules(), limits, record_steps=record_steps(record_names))
    envelope = Envelope(trie, headers, on_record)
    with sample.open("rb") as stored:
        read_envelope(stored, envelope, limits)


def _with_headers(element: etree._Element, parent: OpenCopy | None) -> SampleNode:
    record = inner = _node(element, None)
    below = None
    while parent:
        outer = _node(parent.copy, below)
        outer.step = ".."
        inner.children.append(outer)
        inner, below, parent = outer, parent.copy, parent.parent
    return record


class _Sampler:
    """Keeps every record at first. Whenever it is full, it drops every second record."""

    def __init__(self, namespaces: dict[str, str]) -> None:
        self.kept: list[tuple[SampleNode, int]] = []
        self._namespaces = namespaces
        self._index = self._size = 0
        self._stride = 1

    def take(self, element: etree._Element, copy: Callable[[], SampleNode]) -> None:
        index, self._index = self._index, self._index + 1
        if index % self._stride:
            return
        self._namespaces.setdefault(namespace_of(str(element.tag)), element.prefix or "")
        record = copy()
        size = 1 + sum(1 for _ in record.walk())
        self.kept.append((record, size))
        self._size += size
        if self._size > _MAX_NODES and len(self.kept) > 2:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
            self._size = sum(size for _, size in self.kept)


def _node(element: etree._Element, without: etree._Element | None) -> SampleNode:
    node = SampleNode(_step(str(element.tag)), "" if len(element) else _short(element.text))
    node.children = [SampleNode("@" + _step(key), _short(text)) for key, text in element.items()]
    seen: Counter[object] = Counter()
    for child in element:
        seen[child.tag] += 1
        if child is not without and seen[child.tag] <= _MAX_SIBLINGS:
            node.children.append(_node(child, None))
    return node


def _short(text: str | None) -> str:
    return (text or "").strip()[:_MAX_TEXT]


def _step(tag: str) -> str:
    name = local_name(tag)
    return name if re.fullmatch(NAME, name) else f"*[local-name()='{name}']"
