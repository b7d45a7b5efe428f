"""Finding the currency that a file states beside an amount."""

import re
from collections.abc import Callable, Iterable, Iterator

from freightfeed.extract.values.conversions import Style
from freightfeed.extract.values.matches import ReadNode
from freightfeed.mapping.language import Language
from freightfeed.mapping.sources import Source
from freightfeed.mapping.tables import by_code, code_key
from freightfeed.record.currencies import SIGNS
from freightfeed.record.money import Written, as_written
from freightfeed.text_cache import cached
from freightfeed.xpath.analysis import end_depth
from freightfeed.xpath.nodes import Node, Nodes, StandIn
from freightfeed.xpath.syntax import Path, Step
from freightfeed.xpath.types import NODES, TEXT, type_of

_USUAL_NAME = re.compile(r"(?:cur|curr|curcy|ccy|currency)[-_]?(?:code|cd|id|iso)?", re.IGNORECASE)
_SAYS_CURRENCY = re.compile(r"cur|ccy|w(?:ae|ä|a)hr|moneda|moeda|devise|divisa|valu[ut]", re.I)

Marks = frozenset[str]


class CurrencyMarks:
    """Finds *marks*: currency codes and signs, at `currency_at` or under a currency-like name."""

    def __init__(self, language: Language) -> None:
        self._language = language
        definition = language.definition
        self._is_default = definition.currency_at is None
        self._codes: dict[str, str] = {}
        self._recent_mark = cached(self._mark)
        self._named_by_paths: set[str] = set()
        self.is_name = cached(self._is_name)
        self._names: set[str] = set()
        totals = {path.steps for path in self._paths(definition.fields.get("total_amount"))}
        for path in self._paths(definition.fields.get("currency")):
            last = path.steps[-1]
            if isinstance(last, Step) and (
                _SAYS_CURRENCY.search(last.name) or path.steps[:-1] in totals
            ):
                self._names.add(last.name)
        for source in _within(definition.fields.get("currency")):
            self._codes |= by_code(definition.lookups.get(source.lookup or "", {}))

    def _paths(self, source: Source | None) -> Iterator[Path]:
        trees = (self._language.parse(s.path) for s in _within(source) if isinstance(s.path, str))
        return (tree for tree in trees if isinstance(tree, Path))

    def _is_name(self, name: str) -> bool:
        return self._is_default and (name in self._names or bool(_USUAL_NAME.fullmatch(name)))

    def may_be_name(self, name: str) -> bool:
        """Whether the walk should collect the texts of elements and attributes of this name."""
        return name in self._named_by_paths or self.is_name(name)

    def have_walk_collect(self, style: Style, depth: float) -> bool:
        """Have the walk collect every mark of an amount at this depth in the record, if it can.

        If the walk then finds only one currency in a record, no amount needs to be checked
        separately.
        """
        definition = self._language.definition
        if style.currency_at is None:
            return depth > 0
        # The walk sees a `named_by` alias only if its attribute is also a shape qualifier.
        if not definition.named_by.items() <= definition.shape.qualifiers.items():
            return False
        for tree in map(self._language.parse, style.currency_at):
            last = tree.steps[-1] if isinstance(tree, Path) else None
            if not isinstance(last, Step) or last.name[-1] in "*)" or end_depth(tree, depth) <= 0:
                return False
            self._named_by_paths.add(last.name)
        return True

    def marks(self, texts: Iterable[str]) -> Marks:
        """The currency codes and signs among these texts, in capitals."""
        return frozenset(filter(None, map(self._recent_mark, texts)))

    def _mark(self, text: str) -> str | None:
        mark = (self._codes.get(code_key(text)) or text.strip()).upper()
        return mark if mark in SIGNS or (len(mark) == 3 and mark.isalpha()) else None

    def finder(self, style: Style) -> Callable[[Node], Marks]:
        return self._beside if style.currency_at is None else self._at(style.currency_at)

    def reader(self, read: ReadNode, style: Style) -> ReadNode:
        """Wrap `read`, so that an amount with marks beside it comes back as a `Written`."""
        beside = self.finder(style)

        def read_with_marks(node: Node) -> object:
            value = read(node)
            if value is None:
                return None
            if not (marks := node.marks if type(node) is StandIn else beside(node)):
                return value
            written = as_written(value, style.field)
            return Written(written.fine, written.marks | marks, node.text().strip())

        return read_with_marks

    def _at(self, paths: list[str]) -> Callable[[Node], Marks]:
        compiler, trees = self._language.compiler, list(map(self._language.parse, paths))
        selectors = [compiler.compile(tree, NODES) for tree in trees if type_of(tree) == NODES]
        texts = [compiler.compile(tree, TEXT) for tree in trees if type_of(tree) != NODES]
        return lambda node: self.marks(
            [*(n.text() for select in selectors for n in select(node)), *(t(node) for t in texts)]
        )

    def _beside(self, node: Node) -> Marks:
        own = self._held_by([node]) if node.is_element else None
        if own or node.parent is None:
            return own or frozenset()
        return node.parent.alone().derive(self._held_by)

    def _held_by(self, alone: Nodes) -> Marks:
        inside = (*alone[0].attributes(), *alone[0].children())
        return self.marks(
            n.text() for n in inside if self.is_name(n.name) and not n.holds_elements()
        )


def _within(source: Source | None) -> Iterator[Source]:
    if source is not None:
        yield source
        for inner in source.path if isinstance(source.path, list) else ():
            yield from _within(inner)
