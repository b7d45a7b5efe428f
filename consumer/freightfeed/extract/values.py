"""Compiling a mapping's sources into functions that read one value."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from lxml import etree

from freightfeed.extract.conversions import Convert, Style, constant, converter
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.matches import pick, total_of, value_of
from freightfeed.extract.reads import Read, combined, first, negated, only_when
from freightfeed.extract.selectors import Selectors, Surroundings, as_matches
from freightfeed.extract.trie import Found, Wanted
from freightfeed.extract.units import pounds_per
from freightfeed.mapping import dialect, xpath
from freightfeed.mapping.model import CodeCondition, Source


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """Compiles sources whose paths start at one element: a record, a line item or a shipment."""

    selectors: Selectors
    lookups: dict[str, dict[str, str]]
    wanted: Wanted | None
    is_record: bool = False

    def source(self, source: Source, style: Style, *, last_of_its_name: bool = True) -> Read:
        style = style.under(source)
        read: Read
        if source.value is not None:
            value = constant(source.value, style)
            read = lambda element, found, around: value  # noqa: E731
        elif isinstance(source.path, str):
            read = self._path(source.path, style, last_of_its_name)
        elif source.path:
            read = self._fallbacks(source.path, style)
        elif source.add:
            read = combined(self._parts(source.add, style), lambda terms: total_of(terms, style))
        else:
            read = self._joined(source, style)
        if source.negate_when:
            read = negated(read, self.condition(source.negate_when))
        if source.default is not None:
            read = first([read, self.source(Source(value=source.default), style)])
        if source.when:
            read = only_when(read, self.condition(source.when))
        return read

    def first_slot(self, source: Source, style: Style) -> tuple[str | None, Convert | None]:
        """The slot whose one text, if it converts to a value, is all that the source gives."""
        style = style.under(source)
        if not source.path or source.when or source.negate_when or style.kind == "weight":
            return None, None
        if isinstance(source.path, list):
            return self.first_slot(source.path[0], style)
        return self.selectors.slot(source.path, self.wanted), converter(style, self.lookups)

    def condition(self, condition: str | CodeCondition) -> Read:
        if isinstance(condition, str):
            holds = self.selectors.test(condition)
            check = self.selectors.namespace_check(condition)

            def test(element: etree._Element, found: Found, around: Surroundings) -> bool:
                if check:
                    check(element)
                return holds(element, around)

            return test
        code = self._path(condition.path, Style(kind="code", lookup=condition.lookup), True)
        exempt = self.condition(condition.unless) if condition.unless else None
        in_doubt = self.condition(condition.ambiguous_when) if condition.ambiguous_when else None
        answers = dict.fromkeys(map(str.upper, condition.otherwise), False)
        answers |= dict.fromkeys(map(str.upper, condition.is_), True)

        def look_up(element: etree._Element, found: Found, around: Surroundings) -> bool:
            if exempt and exempt(element, found, around):
                return False
            text = code(element, found, around)
            answer = answers.get(text or "")
            if answer is None:
                hint = f"the sign depends on {condition.path}, which is not a listed code"
                raise Flagged(FlagCode.UNKNOWN_CODE if text else FlagCode.MISSING, text, hint)
            if answer and in_doubt and in_doubt(element, found, around):
                hint = "the file does not settle the sign; see `negate_when.ambiguous_when`"
                raise Flagged(FlagCode.AMBIGUOUS, None, hint)
            return answer

        return look_up

    def _parts(self, sources: list[Source], style: Style) -> list[tuple[Read, bool]]:
        return [(self.source(source, style), source.optional) for source in sources]

    def _fallbacks(self, sources: list[Source], style: Style) -> Read:
        # In [v1:Total, v2:Total], a value in v2 is no namespace miss for the first.
        names = [
            dialect.translate(source.path, any_namespace=True)
            if isinstance(source.path, str)
            else ""
            for source in sources
        ]
        return first(
            [
                self.source(source, style, last_of_its_name=names[index] not in names[index + 1 :])
                for index, source in enumerate(sources)
            ]
        )

    def _joined(self, source: Source, style: Style) -> Read:
        convert = converter(style, self.lookups) or str
        parts = self._parts(source.join or [], style.for_text())
        read = combined(parts, lambda texts: convert(source.separator.join(texts)))
        return self._weighed(read, style)

    def _path(self, path: str, style: Style, check_namespace: bool) -> Read:
        convert = converter(style, self.lookups)
        select = self.selectors.select(path, self.wanted, from_record=self.is_record)
        slot = self.selectors.slot(path, self.wanted)
        check = self.selectors.namespace_check(path) if check_namespace else None

        def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
            text = found.get(slot)
            if type(text) is not str:
                matches = text if slot else select(element, found, around)
                if not matches:
                    return check(element) if check else None
                if len(matches) > 1 or type(text := matches[0]) is not str:
                    return pick(matches, lambda match: value_of(match, convert, style), style)
            text = text.strip()
            return (convert(text) if convert else text) if text else None

        if style.kind != "weight":
            return read
        weighed = self._weighed(read, style)
        units = [self._unit_beside(path, *unit) for unit in _units(style.unit, style)]
        if not any(ups is not None for _, ups in units):
            return weighed
        nodes = self.selectors.compile(path, smart_strings=True)
        # A unit within the weight's element cannot be another's, so one match needs no pairing.
        within = all(not ups for _, ups in units)

        def read_each(element: etree._Element, found: Found, around: Surroundings) -> Any:
            if within and type(found.get(slot)) is str:
                return weighed(element, found, around)
            matches = select(element, found, around)
            if not matches or (within and len(matches) == 1):
                return weighed(element, found, around)

            shared = cache(lambda unit: unit(element, found, around))

            def pounds(node: Any) -> Any:
                weight = value_of(as_matches([node])[0], convert, style)
                owner = node if etree.iselement(node) else node.getparent()
                stated = (shared(u) if ups is None else u(owner, {}, around) for u, ups in units)
                unit = next(filter(None, stated), style.default_unit) if weight else None
                return weight and weight * pounds_per(unit)

            return pick(nodes(element), pounds, style)

        return read_each

    def _weighed(self, weight: Read, style: Style) -> Read:
        if style.kind != "weight" or not (style.unit or style.default_unit):
            return weight
        unit = self.source(style.unit or Source(value=style.default_unit), style.for_text("unit"))
        default = style.default_unit

        def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
            value = weight(element, found, around)
            return value and value * pounds_per(unit(element, found, around) or default)

        return read

    def _unit_beside(self, path: str, unit: Source, style: Style) -> tuple[Read, int | None]:
        """The unit as read from each weight's own element, where their paths share a start.

        Also gives how many levels above that element it looks; None for a unit of the whole scope.
        """
        steps = xpath.location_steps(path)
        unit_steps = xpath.location_steps(unit.path) if isinstance(unit.path, str) else None
        if not steps or not unit_steps or steps[0] != unit_steps[0] or unit.when:
            return self.source(unit, style), None
        on_attribute = steps[-1].startswith(("@", "text("))
        if on_attribute:
            steps.pop()
        below = self.selectors.below("/".join(steps) or ".")
        while steps and unit_steps and steps[0] == unit_steps[0]:
            del steps[0], unit_steps[0]
        if not all(xpath.is_child_step(step) for step in steps):
            return self.source(unit, style), None
        beside = "/".join([".", *[".."] * len(steps), *unit_steps])
        scope = Scope(selectors=below, lookups=self.lookups, wanted=None)
        own = scope.source(unit.model_copy(update={"path": beside}), style)
        return own, len(steps) + on_attribute


def _units(unit: Source | None, weight: Style) -> list[tuple[Source, Style]]:
    """A unit's sources, in the order that they are tried."""
    if unit is None:
        return []
    if not isinstance(unit.path, list) or unit.when:
        return [(unit, weight.for_text("unit"))]
    default = [Source(value=unit.default)] if unit.default else []
    return [(source, weight.for_text("unit").under(unit)) for source in (*unit.path, *default)]
