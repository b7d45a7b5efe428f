"""Converting weights, lengths, distances and volumes from the units that their file states."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from operator import eq
from typing import Any

from freightfeed.extract.plan.slots import UNWALKED, Found, Read
from freightfeed.extract.values.conversions import UNIT, Style
from freightfeed.extract.values.matches import ReadNode, picker
from freightfeed.extract.values.stated_units import check_assumed_unit
from freightfeed.mapping.sources import Source
from freightfeed.mapping.units import unit_factor
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.nodes import Node, Nodes
from freightfeed.xpath.shared import Shared
from freightfeed.xpath.syntax import HERE, Expression, FirstOf, Nested, Path, Step, Union, then


def in_unit(value: float, unit: str | None, style: Style) -> float:
    """The value in the unit that its field names."""
    kind, unit = style.field.kind, unit or style.default_unit
    if unit is None:
        hint = f"the {kind} has no unit; set `default_unit` if it is always the same"
        raise Flagged(FlagCode.UNKNOWN_UNIT, None, hint)
    factor = unit_factor(kind, unit)
    if factor is None:
        hint = f"not a known unit of {kind}; a `lookup` on `unit` can translate it"
        raise Flagged(FlagCode.UNKNOWN_UNIT, unit, hint)
    return value * factor


def unit_sources(style: Style) -> list[tuple[Source, Style]]:
    """The sources of a measure's unit, in the order that they are tried."""
    unit, own = style.unit, style.for_text(UNIT)
    if unit is None:
        return []
    if not isinstance(unit.path, list) or unit.when:
        return [(unit, own)]
    default = [Source(value=unit.default)] if unit.default else []
    return [(source, own.under(unit)) for source in (*unit.path, *default)]


def unit_beside(measure: Expression, unit: Expression) -> tuple[int | None, Expression]:
    """How many levels above the measure the two paths fork, and the unit's path from there."""
    ours, theirs = then(measure).steps, then(unit).steps
    common = len(list(takewhile(bool, map(eq, ours, theirs))))
    if not common or not all(map(_is_one_level_down, ours[common:])):
        return None, unit
    return len(ours) - common, Path(theirs[common:] or HERE.steps)


def _is_one_level_down(step: Step | Nested) -> bool:
    if isinstance(step, Step):
        return step.axis in ("child", "attribute")
    options = step.expression.options if isinstance(step.expression, Union | FirstOf) else ()
    paths = [then(option).steps for option in options]
    return bool(paths) and all(len(path) == 1 and _is_one_level_down(path[0]) for path in paths)


def with_own_units(
    read_number: ReadNode, units: list[tuple[Read, int | None]], style: Style
) -> Callable[[Nodes, Node, Found], Any]:
    """Gives the value of some matches, each converted from its own unit."""
    of_scope = [unit for unit, levels in units if levels is None]

    def read(matches: Nodes, node: Node, found: Found) -> Any:
        if type(matches) is list and len(matches) == 1:
            general = (_outcome(unit, node, found) for unit in of_scope)
            return convert(general, matches[0])
        outcomes = tuple(_outcome(unit, node, found) for unit in of_scope)
        if type(matches) is not Shared:
            return picker(partial(convert, outcomes), style)(matches)
        if (read, outcomes) not in matches.memo:
            matches.memo[read, outcomes] = picker(partial(convert, outcomes), style)
        return matches.memo[read, outcomes](matches)

    def convert(general: Iterable[Any], match: Node) -> Any:
        if not (value := read_number(match)):
            return value
        unit = _unit_of(match, units, general)
        if unit is None and style.default_unit:
            check_assumed_unit(match, style)
        return in_unit(value, unit, style)

    return read


def _outcome(unit: Read, node: Node, found: Found) -> Any:
    """Read a unit that all matches share. A flag is returned, to be raised only if it is used."""
    try:
        return unit(node, found)
    except Flagged as flag:
        return flag.code, flag.raw, flag.hint


def _unit_of(match: Node, units: list[tuple[Read, int | None]], general: Iterable[Any]) -> Any:
    outcomes = iter(general)
    for unit, levels in units:
        stated = next(outcomes) if levels is None else unit(match.above(levels), UNWALKED)
        if isinstance(stated, tuple):
            raise Flagged(*stated)
        if stated:
            return stated
    return None
