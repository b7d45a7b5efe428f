"""One source of a record's line items."""

from lxml import etree

from freightfeed.extract.conversions import Style
from freightfeed.extract.fields import Fields
from freightfeed.extract.selectors import Selectors, Surroundings
from freightfeed.extract.trie import Found, Wanted
from freightfeed.extract.values import Scope
from freightfeed.mapping import xpath
from freightfeed.mapping.canonical import LINE_FIELDS
from freightfeed.mapping.model import Definition, LineItems


class LineSource:
    """Compile these before the record's own fields, whose paths must not enter a line's slots."""

    def __init__(
        self,
        source: LineItems,
        definition: Definition,
        selectors: Selectors,
        style: Style,
        record: Wanted,
    ) -> None:
        wider = xpath.without_predicates(source.each)
        self._is_filtered = wider != source.each
        steps = xpath.simple_steps(wider)
        place = record.reach(steps) if steps else None
        if place is not None and place.below:  # An earlier source's lines lie within these.
            place = None
        self._slot = f"each {source.each}" if place else None
        if place is not None:
            place.opens = self._slot
        self._each = selectors.elements(source.each)
        self.check_namespace = selectors.namespace_check(source.each)
        scope = Scope(
            selectors=selectors.below(source.each), lookups=definition.lookups, wanted=place
        )
        sources = {name: getattr(source, name) for name in LINE_FIELDS}
        self.fields = Fields(sources | {"shipment_index": None}, LINE_FIELDS, scope, style)

    def find(
        self, record: etree._Element, found: Found, around: Surroundings
    ) -> list[tuple[etree._Element, Found]]:
        if not self._slot:
            return [(element, {}) for element in self._each(record, around)]
        lines: list[tuple[etree._Element, Found]] = found.get(self._slot, [])
        if lines and self._is_filtered:  # The walk knows no predicates, so XPath chooses.
            chosen = set(self._each(record, around))
            return [line for line in lines if line[0] in chosen]
        return lines
