"""The one walk over each record, which lists its paths and collects its simple values."""

from collections.abc import Container
from typing import Any, Final

from lxml import etree

from freightfeed.extract.plan.slots import ASK, Found
from freightfeed.extract.profile.counts import CodeLists, note_code
from freightfeed.extract.profile.trie import PathNode, Trie
from freightfeed.xpath.tags import local_name

_MOST_HELD: Final = 1000


class Walker:
    def __init__(self, trie: Trie) -> None:
        self.met: list[PathNode] = []
        """The node of each element and attribute of the last walk."""
        self.currencies: set[str] = set()
        """The texts, in the last record, of elements and attributes named like a currency."""
        self._trie = trie
        self._codes: CodeLists = {}
        self._held: list[list[Any]] = []

    def release(self) -> None:
        """Drop the elements, which were held so that lxml could reuse their Python objects."""
        self._held.clear()

    def walk(self, record: etree._Element, node: PathNode, codes: CodeLists) -> Found:
        """Collect the wanted values. The texts of watched paths are counted in `codes`."""
        self.met, self.currencies, self._codes = [node], set(), codes
        found: Found = {}
        for key, text in record.items():
            own = node.attributes.get(key) or self._trie.attribute(node, key)
            self.met.append(own)
            self._collect_attribute(own, text, found)
        self._walk(record[:], node, found, self.met)
        self._trie.meet(self.met)
        return found

    def walk_slice(self, part: Any, node: PathNode, containers: Container[Any]) -> None:
        """Walk another slice of the last record, without counting its `containers` again."""
        self.met = []
        self._walk_between(part, node, containers)
        self._trie.meet(self.met)
        self.release()

    def _walk_between(self, container: Any, node: PathNode, containers: Container[Any]) -> None:
        self._walk([each for each in container if each not in containers], node, {}, self.met)
        for inner in [each for each in container if each in containers]:
            own = node.children[inner.tag]
            if own.qualifier is not None and not own.is_transparent:
                own = self._trie.variant(own, inner, own.qualifier)
            self._walk_between(inner, node if own.is_transparent else own, containers)

    # The hot loop: it runs for every element of every record, so it calls as little as it can.
    def _walk(
        self, elements: list[Any], above: PathNode, outer: Found, met: list[PathNode]
    ) -> None:
        if len(self._held) < _MOST_HELD:
            self._held.append(elements)
        children = above.children
        for element in elements:
            try:
                node = children[element.tag]
            except KeyError:
                node = self._trie.child(above, element.tag)
            found = outer
            attributes = element.items()
            if node.special:
                if node.is_transparent:
                    met.append(node)
                    self._note_currencies(node, element)
                    self._walk(element[:], above, outer, met)
                    continue
                if node.qualifier is not None:
                    known = node.by_attribute.get(attributes[0]) if attributes else None
                    node = known or self._trie.variant(node, element, node.qualifier)
                if node.opens is not None:
                    found = {}
                    outer.setdefault(node.opens, []).append((element, found))
                if node.is_watched and not len(element):
                    note_code(self._codes, node.path, element.text)
                if node.names_currency:
                    self.currencies.add(_whole_text(element))
            met.append(node)
            if attributes:
                for key, text in attributes:
                    own = node.attributes.get(key) or self._trie.attribute(node, key)
                    met.append(own)
                    if own.special or own.slot is not None:
                        self._collect_attribute(own, text, found)
            slot = node.slot
            if len(element):
                self._walk(element[:], node, found, met)  # A slice is quicker than iterating.
                if slot is not None:
                    found[slot] = ASK
            elif slot is not None:
                found[slot] = ASK if slot in found else element.text or ""

    def _note_currencies(self, node: PathNode, element: Any) -> None:
        """For an element that the profile leaves out, and whose attributes have no nodes."""
        if node.names_currency:
            self.currencies.add(_whole_text(element))
        for key, text in element.items():
            if self._trie.names_currency(local_name(key)):
                self.currencies.add(text)

    def _collect_attribute(self, node: PathNode, text: str, found: Found) -> None:
        if node.slot is not None:
            found[node.slot] = ASK if node.slot in found else text
        if node.names_currency:
            self.currencies.add(text)
        if node.is_watched:
            note_code(self._codes, node.path, text)


def _whole_text(element: Any) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""
