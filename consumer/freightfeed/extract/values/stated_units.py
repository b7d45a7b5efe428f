"""Finding the unit that a file states beside a measure whose unit the mapping only assumes."""

import re
from typing import Any

from freightfeed.extract.values.conversions import Style
from freightfeed.extract.values.matches import ReadNode
from freightfeed.mapping.units import unit_factor
from freightfeed.record.fields import MEASURES, Kind
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.text_cache import cached
from freightfeed.xpath.nodes import Node, Nodes, StandIn
from freightfeed.xpath.tags import local_name

_USUAL_NAME = re.compile(
    r"(.*?)(?:measure|measurement|dimensions?)?"
    r"(?:units?(?:ofmeasure|ofmeasurement)?|uom|einheit|unidad|unit[eé])(?:code|cd|id)?"
)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())


@cached
def _subject(name: str) -> str | None:
    """What a name is the unit of: "weight" for WeightUnit, "" for Unit, and None for Type."""
    match = _USUAL_NAME.fullmatch(_plain(name))
    return match[1] if match else None


def names_unit(name: str) -> bool:
    return _subject(name) is not None


def assumes_unit(style: Style) -> bool:
    """Whether a measure can be read without a unit from its source's `unit`."""
    return style.field.kind in MEASURES and bool(style.default_unit or not style.unit)


def units_beside(kind: Kind, node: Node) -> frozenset[str]:
    """The units in the measure's own attributes, or else in its parent's attributes and children.

    A neighbour such as <Unit> may describe something else, like a quantity. Unless a name ties it
    to this measure, it counts only if it holds a known unit of this kind.
    """
    own = [(_subject(local_name(key)), text.strip()) for key, text in node.items()]
    found = [t for of, t in own if of == "" or (of and (kind in of or unit_factor(kind, t)))]
    if not any(found) and node.parent:
        for of, text in node.parent.alone().derive(_held_by):
            is_tied = of in _plain(node.name) + kind if of else kind in node.parent.name.lower()
            if is_tied or (not of and unit_factor(kind, text)):
                found.append(text)
    return frozenset(filter(None, found))


def _held_by(alone: Nodes) -> set[tuple[str, str]]:
    inside = (*alone[0].attributes(), *alone[0].children())
    return {(of, n.value() or "") for n in inside if (of := _subject(n.name)) is not None}


def check_assumed_unit(node: Node, style: Style) -> None:
    """Raises Flagged if the file states any other unit than the assumed one."""
    kind = style.field.kind
    assumed = unit_factor(kind, style.default_unit) if style.default_unit else 1
    for unit in sorted(node.marks if type(node) is StandIn else units_beside(kind, node)):
        if unit_factor(kind, unit) != assumed:
            hint = "the file states a unit that the mapping does not read; give its path as `unit`"
            raise Flagged(FlagCode.UNKNOWN_UNIT, unit, hint)


def in_assumed_unit(read: ReadNode, style: Style, node: Node) -> Any:
    """What `read` gives, unless the file states another unit. Zero is the same in every unit."""
    if value := read(node):
        check_assumed_unit(node, style)
    return value
