"""Records taken evenly from a sample of any size, as small trees that a draft can study."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree

from freightfeed.extract.envelope import Envelope
from freightfeed.extract.headers import Headers, Kept
from freightfeed.extract.reader import read_envelope
from freightfeed.extract.trie import PathNode, Trie
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import record_steps
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.xpath.parser import NAME
from freightfeed.xpath.tags import local_name, namespace_of

_MAX_PARTS = 20_000
_MAX_SIBLINGS = 500
_MAX_TEXT = 80


@dataclass(slots=True)
class Part:
    """An element or an attribute."""

    step: str
    """The XPath step that reaches it: `Total`, `@currency` or `..`."""
    text: str = ""
    parts: list["Part"] = field(default_factory=list)

    def walk(self, path: str = "") -> Iterator[tuple[str, "Part"]]:
        """All that lies below it, with the path of each."""
        for part in self.parts:
            yield path + part.step, part
            yield from part.walk(f"{path}{part.step}/")

    def text_at(self, step: str) -> str:
        return next((part.text for part in self.parts if part.step == step), "")


@dataclass(slots=True)
class Excerpt:
    records: list[Part] = field(default_factory=list)
    """Each holds what precedes it in its file as the part `..`."""
    namespaces: dict[str, str] = field(default_factory=dict)
    """Those of the record elements, each with the file's prefix for it."""


def take_excerpt(samples: list[Path], record_names: list[str], limits: Limits) -> Excerpt:
    excerpt = Excerpt()
    for sample in samples:
        taker = _Taker(excerpt.namespaces, limits)
        trie, steps = Trie(ShapeRules(), limits), record_steps(record_names)
        with sample.open("rb") as stored:
            read_envelope(stored, Envelope(trie, steps, taker.headers, taker.take), limits)
        excerpt.records += [record for record, _ in taker.kept]
    return excerpt


class _Taker:
    """Keeps every record at first, and every second of those each time that it runs out of room."""

    def __init__(self, namespaces: dict[str, str], limits: Limits) -> None:
        self.headers = Headers({"*"}, {}, limits)
        self.kept: list[tuple[Part, int]] = []
        self._namespaces = namespaces
        self._index = self._size = 0
        self._stride = 1

    def take(self, element: etree._Element, place: PathNode, parent: Kept | None) -> None:
        if parent:
            self.headers.meet_record(parent)
        index, self._index = self._index, self._index + 1
        if index % self._stride:
            return
        self._namespaces.setdefault(namespace_of(str(element.tag)), element.prefix or "")
        record = inner = _part(element, None)
        below = None
        while parent:
            outer = _part(parent.copy, below)
            outer.step = ".."
            inner.parts.append(outer)
            inner, below, parent = outer, parent.copy, parent.parent
        size = 1 + sum(1 for _ in record.walk())
        self.kept.append((record, size))
        self._size += size
        if self._size > _MAX_PARTS and len(self.kept) > 2:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
            self._size = sum(size for _, size in self.kept)


def _part(element: etree._Element, without: etree._Element | None) -> Part:
    part = Part(_step(str(element.tag)), "" if len(element) else _short(element.text))
    part.parts = [Part("@" + _step(key), _short(text)) for key, text in element.items()]
    seen: Counter[object] = Counter()
    for child in element:
        seen[child.tag] += 1
        if child is not without and seen[child.tag] <= _MAX_SIBLINGS:
            part.parts.append(_part(child, None))
    return part


def _short(text: str | None) -> str:
    return (text or "").strip()[:_MAX_TEXT]


def _step(tag: str) -> str:
    name = local_name(tag)
    return name if re.fullmatch(NAME, name) else f"*[local-name()='{name}']"
