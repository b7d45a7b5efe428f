"""The shipments of a consolidated invoice: wrapper elements, or flat runs of siblings."""

from copy import deepcopy

from lxml import etree

from freightfeed.extract.conversions import Style
from freightfeed.extract.fields import Fields, Problems, Values
from freightfeed.extract.selectors import Selectors, Surroundings
from freightfeed.extract.values import Scope
from freightfeed.mapping.canonical import SHIPMENT_FIELDS
from freightfeed.mapping.model import Definition, Shipments

Members = list[etree._Element]
"""A shipment's wrapper, or its run."""


class ShipmentSource:
    def __init__(
        self, source: Shipments, definition: Definition, selectors: Selectors, style: Style
    ) -> None:
        self._runs = source.starts_at is not None
        self._starts = selectors.compile(source.each or source.starts_at or "")
        self._ends = selectors.compile(source.ends_before) if source.ends_before else None
        self._when = selectors.compile(source.when, "boolean({})") if source.when else None
        self.check_namespace = selectors.namespace_check(source.each or source.starts_at or "")
        scope = Scope(selectors=selectors, lookups=definition.lookups, wanted=None)
        sources = {name: getattr(source, name) for name in SHIPMENT_FIELDS}
        self.fields = Fields(sources, SHIPMENT_FIELDS, scope, style)

    def find(self, record: etree._Element) -> list[Members]:
        if self._when is not None and not self._when(record):
            return []
        starts: Members = self._starts(record)
        if not self._runs:
            return [[wrapper] for wrapper in starts]
        bounds = {*starts, *(self._ends(record) if self._ends is not None else ())}
        runs = [[start] for start in starts]
        for run in runs:
            for sibling in run[0].itersiblings():
                if sibling in bounds:
                    break
                run.append(sibling)
        return runs

    def read(self, members: Members, around: Surroundings, problems: Problems) -> Values:
        parent = members[0].getparent()
        if not self._runs or parent is None:
            return self.fields.read(members[0], {}, around, problems)
        wrapper = etree.SubElement(parent, "shipment")
        wrapper.extend(map(deepcopy, members))
        values = self.fields.read(wrapper, {}, around, problems)
        parent.remove(wrapper)
        return values


def shipment_of(element: etree._Element, indexes: dict[etree._Element, int]) -> int | None:
    """The shipment that a charge lies within."""
    if element in indexes:
        return indexes[element]
    return next((indexes[above] for above in element.iterancestors() if above in indexes), None)
