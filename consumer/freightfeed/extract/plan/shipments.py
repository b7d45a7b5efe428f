"""Assigning members to an invoice's shipments. A single shipment goes to the top level."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from freightfeed.codegen import Code
from freightfeed.extract.plan.groups import NODE, RANGES, SOURCE, MemberReader, MemberSource
from freightfeed.extract.plan.slots import UNWALKED, Found
from freightfeed.extract.plan.sources import SourceWriter
from freightfeed.extract.plan.uses import Need, Use
from freightfeed.extract.values.conversions import Style
from freightfeed.extract.values.matches import comparable
from freightfeed.mapping.model import GroupSource
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.invoice import SHIPMENTS
from freightfeed.record.long_invoice import POSITION
from freightfeed.record.values import (
    DOUBTS,
    Values,
    clear_doubts,
    doubt,
    doubts_on,
    is_unreadable,
    is_unstated,
)
from freightfeed.xpath.nodes import Node, Wrapper
from freightfeed.xpath.syntax import Expression

_MERGED_BY = "pro_number"
_ELEMENTS = "_elements"
"""Key in a shipment: the XML elements that it was read from."""


class ShipmentsReader:
    """Reads a whole invoice whose mapping has shipments."""

    def __init__(
        self, invoice: MemberReader, sources: list[GroupSource], writer: SourceWriter, style: Style
    ) -> None:
        # Generate the invoice's code first, so that its fields get first claim on the walk's texts.
        self._whole = invoice.code(SHIPMENTS.values if writer.slices else (), with_nodes=True)
        self._consolidated = cache(lambda: invoice.code(SHIPMENTS.values, with_nodes=True))
        self._groups = list(invoice.groups)
        self.sources = [MemberSource(SHIPMENTS, source, writer, style) for source in sources]
        self._find = self._code()
        self._keys: dict[Expression, Code] = {}
        for source in self.sources if writer.slices else ():
            self._prepare_survey(source, writer)
        flags = (pair for source in self.sources for pair in source.reader.if_absent.items())
        self._if_none = {name: f for name, f in flags if f and name not in invoice.if_absent}

    def read(self, record: Node, found: Found) -> Values:
        problems: list[Flagged] = []
        shipments: list[Values] = self._find.build()(record, found, problems)
        code = self._consolidated() if len(shipments) > 1 else self._whole
        invoice: Values = code.build()(record, found)
        for flag in problems if not shipments else ():
            doubt(invoice, SHIPMENTS.name, flag)
        if len(shipments) > 1:
            self._share_out(invoice, shipments)
        elif shipments:
            _lift(shipments[0], invoice)
        else:
            invoice[DOUBTS] += tuple(self._if_none.items())
        self._let_go_of_elements(invoice, shipments)
        return invoice

    def read_slice(self, record: Node, found: Found) -> Values:
        """The invoice with only the members that its slice owns, each with its POSITION."""
        shipments: list[Values] = self._find.build()(record, found, [])
        invoice: Values = self._whole.build()(record, found)
        piece_of = record.tree.notes.slice.piece_of
        for name in self._groups:
            invoice[name] = [member for member in invoice[name] if member is not None]
            for index, member in enumerate(invoice[name]):
                member[POSITION] = member.pop(SOURCE), piece_of(member[NODE].element), index
        self._share_out(invoice, shipments)
        self._let_go_of_elements(invoice, shipments)
        return invoice

    def merge_key(self, members: Expression, node: Node) -> str | None:
        """The value that `merge_by` compares, for a node that the path `members` found."""
        code = self._keys.get(members)
        return None if code is None else code.build()(node, UNWALKED)[_MERGED_BY]

    def _prepare_survey(self, source: MemberSource, writer: SourceWriter) -> None:
        slices = writer.slices
        if slices and source.tree:
            before = len(slices.uses)
            if getattr(source.source, "merge_by", None):
                self._keys[source.tree] = source.reader.field_code(_MERGED_BY)
            slices.uses.append(Use(source.tree, 0, Need.SHIPMENTS, None, (*slices.uses[before:],)))

    def _let_go_of_elements(self, invoice: Values, shipments: list[Values]) -> None:
        for name in self._groups:
            for member in invoice[name]:
                member.pop(NODE, None)
        for shipment in shipments:
            del shipment[_ELEMENTS]

    def _code(self) -> Code:
        """A function that gives the shipments of the first source that has any."""
        code = Code("node", "found", "problems")
        code.add("members = []")
        for source in self.sources:
            with code.block("try:"):
                source.write(code, with_nodes=True)
            with code.block(f"except {code.constant(Flagged)} as flag:"):
                code.add("problems.append(flag.without_text())")
            finish = partial(_finished, getattr(source.source, "merge_by", None))
            code.add(f"if members: return {code.constant(finish)}(members)")
        code.add("return members")
        return code

    def _share_out(self, invoice: Values, shipments: list[Values]) -> None:
        """Move members into the shipment that contains them. Charges get its index instead."""
        invoice[SHIPMENTS.name] = shipments
        indexes = {e: index for index, each in enumerate(shipments) for e in each[_ELEMENTS]}
        for name in self._groups:
            if name not in SHIPMENTS.groups:
                for member in invoice[name]:
                    member["shipment_index"] = _shipment_of(member[NODE], indexes)
                continue
            owners: dict[int | None, list[Values]] = {}
            for member in invoice[name]:
                owners.setdefault(_shipment_of(member.pop(NODE), indexes), []).append(member)
            invoice[name] = owners.pop(None, [])
            for index, members in owners.items():
                shipments[index or 0][name] = [*members, *shipments[index or 0][name]]


def _finished(merge_by: str | None, found: list[Values | None]) -> list[Values]:
    shipments = [shipment for shipment in found if shipment is not None]
    for shipment in shipments:
        node = shipment.pop(NODE)
        spanned = node.members if type(node) is Wrapper else [node]
        shipment[_ELEMENTS] = [each.element for each in spanned]
    return _merged_by(merge_by, shipments) if merge_by else shipments


def _shipment_of(node: Node, indexes: dict[Any, int]) -> int | None:
    element = node.element
    while element is not None and element not in indexes:
        element = element.getparent()
    return indexes.get(element)


def _lift(shipment: Values, invoice: Values) -> None:
    """Copy the only shipment to the top level. Its values override the invoice's own."""
    for name in SHIPMENTS.values:
        takes_over = shipment[name] is not None or is_unreadable(shipment, name)
        if takes_over or is_unstated(invoice, name):
            invoice[name] = shipment[name]
            clear_doubts(invoice, name)
            for flag in doubts_on(shipment, name):
                doubt(invoice, name, flag)
    invoice[RANGES] = invoice[RANGES] | shipment[RANGES]
    _gather(invoice, [invoice, shipment])
    invoice[DOUBTS] += tuple(d for d in shipment[DOUBTS] if d[0] not in SHIPMENTS.values)


def _gather(whole: Values, parts: Sequence[Values]) -> None:
    """Give `whole` the groups' members and the maps' entries of all parts."""
    for name in SHIPMENTS.groups:
        whole[name] = [member for part in parts for member in part[name]]
    for name in SHIPMENTS.maps:
        whole[name] = {key: text for part in parts for key, text in part[name].items()}


def _merged_by(name: str, shipments: list[Values]) -> list[Values]:
    alike: dict[str | int, list[Values]] = {}
    for index, shipment in enumerate(shipments):
        alike.setdefault(shipment[name] or index, []).append(shipment)
    return [parts[0] if len(parts) == 1 else _merged(parts) for parts in alike.values()]


def _merged(parts: list[Values]) -> Values:
    """Merge into one shipment. A field is null if the parts disagree or one is unreadable."""
    merged = parts[0] | {_ELEMENTS: [element for part in parts for element in part[_ELEMENTS]]}
    others = {d[0]: d for part in parts for d in part[DOUBTS] if d[0] not in SHIPMENTS.values}
    merged[DOUBTS] = tuple(others.values())
    _gather(merged, parts)
    disagree = Flagged(FlagCode.AMBIGUOUS, None, "entries with this PRO give different values")
    for name, field in SHIPMENTS.values.items():
        values = {comparable(v, field): v for part in parts if (v := part[name]) is not None}
        flags = [flag for part in parts for flag in doubts_on(part, name)]
        doubts = [flag for flag in flags if flag.code != FlagCode.MISSING]
        doubts += [disagree] * (len(values) > 1)
        merged[name] = values.popitem()[1] if values and not doubts else None
        if merged[name] is None and (doubts or flags):
            doubt(merged, name, (doubts or flags)[0])
    for name in SHIPMENTS.maps:
        differing = {k for part in parts for k, t in part[name].items() if t != merged[name][k]}
        for key in sorted(differing):
            del merged[name][key]
            doubt(merged, f"{name}.{key}", disagree)
    return merged
