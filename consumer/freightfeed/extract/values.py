"""Compiling a mapping's sources into functions that read one value."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from freightfeed.extract.conversions import UNIT, Convert, Style, constant, converter
from freightfeed.extract.currency_marks import CurrencyMarks
from freightfeed.extract.matches import ReadNode, node_reader, picker, total_of
from freightfeed.extract.measures import in_unit, unit_beside, unit_sources, with_own_units
from freightfeed.extract.numbers import spelling_reader
from freightfeed.extract.reads import Read, combined, first, negated, only_when
from freightfeed.extract.trie import ASK, Found, Wanted
from freightfeed.mapping.language import Language
from freightfeed.mapping.sources import CodeCondition, Source
from freightfeed.record.fields import MEASURES, MONEY, Field
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.analysis import end_depth, plain_steps, steps_in
from freightfeed.xpath.needed_names import needed_names
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.syntax import Expression, without_prefixes
from freightfeed.xpath.types import NODES, TEXT, type_of

_CODE = Field("", "code", "")


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """Compiles sources whose paths start at one node: a record, or a member of a group."""

    language: Language
    currency_marks: CurrencyMarks
    wanted: Wanted | None
    """Where the walk collects this scope's plain paths; None if it cannot."""
    trees: list[Expression] = field(default_factory=list)
    """Every path that was compiled here."""
    is_record: bool = False

    def parse(self, path: str) -> Expression:
        self.trees.append(self.language.parse(path))
        return self.trees[-1]

    def evaluator(self, tree: Expression, wanted: str | None = None) -> Callable[[Node], Any]:
        """Gives the tree's value as `wanted`, or else its truth, once the record is walked."""
        compiler = self.language.compiler
        evaluate = compiler.compile(tree, wanted) if wanted else compiler.test(tree)
        needs = list(dict.fromkeys(reversed(needed_names(tree))))
        if not needs or end_depth(tree, 0) < 0:
            return evaluate
        all_of = frozenset().union(*(names for names in needs if len(names) == 1))
        any_of = [names for names in needs if names.isdisjoint(all_of)]

        def unless_hopeless(node: Node) -> Any:
            names = node.tree.names
            if names is None or (
                all_of <= names and not (any_of and any(map(names.isdisjoint, any_of)))
            ):
                return evaluate(node)
            return ()

        return unless_hopeless

    def source(self, source: Source, style: Style, *, last_of_its_name: bool = True) -> Read:
        style = style.under(source)
        read: Read
        if source.value is not None:
            value = constant(source.value, style)
            read = lambda node, found: value  # noqa: E731
        elif isinstance(source.path, str):
            read = self._path(self.parse(source.path), style, last_of_its_name)
        elif source.path:
            read = self._fallbacks(source.path, style)
        elif source.add:
            terms = self._parts(source.add, style)
            read = combined(terms, lambda values: total_of(values, style.field))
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
        is_plain = not (source.when or source.negate_when or self._notes_spelling(style))
        if not (source.path and is_plain) or style.field.kind in MEASURES:
            return None, None
        if isinstance(source.path, list):
            return self.first_slot(source.path[0], style)
        return self._slot(self.language.parse(source.path), style), self._converter(style)

    def condition(self, condition: str | CodeCondition) -> Read:
        if isinstance(condition, str):
            tree = self.parse(condition)
            holds, check = self.evaluator(tree), self.namespace_check(tree)
            if check is None:
                return lambda node, found: holds(node)
            return lambda node, found: holds(node) or check(node)
        code = self._path(self.parse(condition.path), Style(field=_CODE, lookup=condition.lookup))
        exempt = self.condition(condition.unless) if condition.unless else None
        in_doubt = self.condition(condition.ambiguous_when) if condition.ambiguous_when else None
        answers = dict.fromkeys(map(str.upper, condition.otherwise), False)
        answers |= dict.fromkeys(map(str.upper, condition.is_), True)

        def look_up(node: Node, found: Found) -> bool:
            if exempt and exempt(node, found):
                return False
            text = code(node, found)
            answer = answers.get(text or "")
            if answer is None:
                hint = f"the sign depends on {condition.path}, which is not a listed code"
                raise Flagged(FlagCode.UNKNOWN_CODE if text else FlagCode.MISSING, text, hint)
            if answer and in_doubt and in_doubt(node, found):
                hint = "the file does not settle the sign; see `negate_when.ambiguous_when`"
                raise Flagged(FlagCode.AMBIGUOUS, None, hint)
            return answer

        return look_up

    def namespace_check(self, tree: Expression) -> Callable[[Node], None] | None:
        """For a path with prefixes: raises Flagged if it would match in another namespace."""
        if not any(step.prefix for step in steps_in(tree)):
            return None
        compiler, loose = self.language.compiler, without_prefixes(tree)
        strictly, anywhere = compiler.test(tree), compiler.test(loose)
        text = compiler.compile(loose, TEXT)

        def check(node: Node) -> None:
            if anywhere(node) and not strictly(node):
                hint = "found only in a namespace other than the one under `namespaces`"
                raise Flagged(FlagCode.NAMESPACE_MISS, " ".join(text(node).split()) or None, hint)

        return check

    def _notes_spelling(self, style: Style) -> bool:
        return self.is_record and style.field.statistic == "sizes"

    def _converter(self, style: Style) -> Convert | None:
        return converter(style, self.language.definition.lookups)

    def _slot(self, tree: Expression, style: Style) -> str | None:
        """Have the walk collect the path, if it can."""
        steps = plain_steps(tree)
        if self.wanted is None or steps is None or not (steps or self.wanted.opens):
            return None
        if style.field.kind in MONEY and style.currency_at:
            return None
        place = self.wanted.reach(steps)
        if place is None:
            return None
        place.slot = "/".join(steps) or "."
        return place.slot

    def _parts(self, sources: list[Source], style: Style) -> list[tuple[Read, bool]]:
        return [(self.source(source, style), source.optional) for source in sources]

    def _fallbacks(self, sources: list[Source], style: Style) -> Read:
        # In [v1:Total, v2:Total], a value in v2 is no namespace miss for the first.
        names = [
            without_prefixes(self.language.parse(s.path)) if isinstance(s.path, str) else None
            for s in sources
        ]
        return first(
            [
                self.source(source, style, last_of_its_name=names[index] not in names[index + 1 :])
                for index, source in enumerate(sources)
            ]
        )

    def _joined(self, source: Source, style: Style) -> Read:
        convert = self._converter(style) or str
        parts = self._parts(source.join or [], style.for_text())
        read = combined(parts, lambda texts: convert(source.separator.join(texts)))
        return self._in_stated_unit(read, style)

    def _path(self, tree: Expression, style: Style, check_namespace: bool = True) -> Read:
        convert, slot = self._converter(style), self._slot(tree, style)
        check = self.namespace_check(tree) if check_namespace else None
        is_text = type_of(tree) != NODES
        select = self.evaluator(tree, TEXT if is_text else NODES)
        read_node = node_reader(convert, style.field)
        if style.field.kind in MONEY:
            self.trees.extend(map(self.language.parse, style.currency_at or ()))
            read_node = self.currency_marks.reader(read_node, style)
        name, spelling = style.field.name, spelling_reader(style.notation)
        notes_spelling = self._notes_spelling(style)
        if notes_spelling:
            read_node = _noting(read_node, name, spelling)
        pick = picker(read_node, style)

        def read(node: Node, found: Found) -> Any:
            text = found.get(slot)
            if text is ASK:
                text = select(node)
                if not text:
                    return check(node) if check else None
                if not is_text:
                    return pick(text)
            text = text and text.strip()
            if notes_spelling and text:
                node.tree.notes[name] = spelling(text)
            return (convert(text) if convert else text) if text else None

        if style.field.kind not in MEASURES:
            return read
        units = [self._unit(tree, *unit) for unit in unit_sources(style)]
        whole = self._in_stated_unit(read, style)
        if all(levels is None for _, levels in units):
            return whole
        return with_own_units(whole, slot, select, check, read_node, units, style)

    def _in_stated_unit(self, number: Read, style: Style) -> Read:
        if style.field.kind not in MEASURES or not (style.unit or style.default_unit):
            return number
        unit = self.source(style.unit or Source(value=style.default_unit), style.for_text(UNIT))

        def read(node: Node, found: Found) -> Any:
            value = number(node, found)
            return value and in_unit(value, unit(node, found), style)

        return read

    def _unit(self, measure: Expression, unit: Source, style: Style) -> tuple[Read, int | None]:
        """A unit's reader, and how far above each measure it starts; None for the whole scope."""
        if isinstance(unit.path, str) and not unit.when:
            levels, rest = unit_beside(measure, self.language.parse(unit.path))
            if levels is not None:
                own = replace(self, wanted=None, trees=[])._path(rest, style.under(unit))
                default = [self.source(Source(value=unit.default), style)] if unit.default else []
                return first([own, *default]), levels
        return self.source(unit, style), None


def _noting(read: ReadNode, name: str, spelling: Callable[[str], tuple[int, int]]) -> ReadNode:
    def read_and_note(node: Node) -> Any:
        value = read(node)
        if value:
            node.tree.notes[name] = spelling(node.text().strip())
        return value

    return read_and_note
