"""The shipments of a consolidated invoice: wrapper elements, or flat runs of siblings."""

from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from freightfeed.extract.conversions import Style
from freightfeed.extract.fields import Fields, Problems, Values
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.selectors import Selectors, Surroundings
from freightfeed.extract.values import Scope
from freightfeed.mapping.canonical import SHIPMENT_FIELDS
from freightfeed.mapping.model import Definition, Shipments

Members = list[etree._Element]
"""A shipment's wrapper, or its run."""


class Shipment(NamedTuple):
    members: Members
    values: Values
    problems: Problems


class ShipmentSource:
    def __init__(
        self, source: Shipments, definition: Definition, selectors: Selectors, style: Style
    ) -> None:
        starts = source.each or source.starts_at or ""
        self._runs = source.starts_at is not None
        self._merge_by = source.merge_by
        self._starts = selectors.elements(starts)
        self._ends = selectors.elements(source.ends_before) if source.ends_before else None
        self._when = selectors.test(source.when) if source.when else None
        self.check_namespace = selectors.namespace_check(starts)
        scope = Scope(selectors=selectors.below(starts), lookups=definition.lookups, wanted=None)
        sources = {name: getattr(source, name) for name in SHIPMENT_FIELDS}
        self.fields = Fields(sources, SHIPMENT_FIELDS, scope, style)

    def read(self, record: etree._Element, around: Surroundings) -> list[Shipment]:
        shipments = [self._read(members, around) for members in self._find(record, around)]
        if self._merge_by:
            alike: dict[str | int, list[Shipment]] = {}
            for index, shipment in enumerate(shipments):
                alike.setdefault(shipment.values[self._merge_by] or index, []).append(shipment)
            shipments = [_merged(parts) for parts in alike.values()]
        for shipment in shipments:
            shipment.problems.extend(self.fields.out_of_range(shipment.values))
        return shipments

    def _find(self, record: etree._Element, around: Surroundings) -> list[Members]:
        if self._when is not None and not self._when(record, around):
            return []
        starts: Members = self._starts(record, around)
        if not self._runs:
            return [[wrapper] for wrapper in starts]
        bounds = {*starts, *(self._ends(record, around) if self._ends is not None else ())}
        runs = [[start] for start in starts]
        for run in runs:
            for sibling in run[0].itersiblings():
                if sibling in bounds:
                    break
                run.append(sibling)
        return runs

    def _read(self, members: Members, around: Surroundings) -> Shipment:
        problems: Problems = []
        parent = members[0].getparent()
        if not self._runs or parent is None:
            return Shipment(members, self.fields.read(members[0], {}, around, problems), problems)
        wrapper = etree.SubElement(parent, "shipment")
        wrapper.extend(map(deepcopy, members))
        values = self.fields.read(wrapper, {}, around, problems)
        parent.remove(wrapper)
        return Shipment(members, values, problems)


def _merged(parts: list[Shipment]) -> Shipment:
    """A field has the one value that the parts give, if none of them is unreadable."""
    merged = Shipment([member for part in parts for member in part.members], {}, [])
    for name in SHIPMENT_FIELDS:
        values = {part.values[name] for part in parts} - {None}
        flags = [flag for part in parts for field, flag in part.problems if field == name]
        doubts = [flag for flag in flags if flag.code != FlagCode.MISSING]
        if len(values) > 1:
            doubts.append(Flagged(FlagCode.AMBIGUOUS, None, "the shipment's groups disagree"))
        merged.values[name] = values.pop() if values and not doubts else None
        if merged.values[name] is None:
            merged.problems.extend((name, flag) for flag in (doubts or flags)[:1])
    return merged


def shipment_of(element: etree._Element, indexes: dict[etree._Element, int]) -> int | None:
    """The shipment that a charge lies within."""
    if element in indexes:
        return indexes[element]
    return next((indexes[above] for above in element.iterancestors() if above in indexes), None)
