"""Writing a mapping's sources as Python code that reads one value.

The code is part of a function of `node`, where its paths start, and of `found`, which is what the
walk collected there. It sets a variable to the value, or to None if that is absent. It raises
Flagged if the value is there but unreadable.

For `invoice_id: [ID, "Ref[@kind = 'inv']"]`, in short:

    text = found.get("ID")
    if text is ASK: value = evaluate_id(node, found)
    else: value = text and text.strip() or None
    if value is None:
        refs = [each for each in node.index().get("Ref", ()) if ...]
        value = refs[0].value() if len(refs) == 1 else pick(refs)
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from freightfeed.codegen import Code
from freightfeed.extract.plan.conditions import namespace_check, sign_by_code, unsettled_sign
from freightfeed.extract.plan.slots import ASK, Wanted
from freightfeed.extract.plan.uses import Need, SliceCompiler, Use
from freightfeed.extract.values.conversions import UNIT, Converters, Style, constant
from freightfeed.extract.values.currency_marks import CurrencyMarks
from freightfeed.extract.values.matches import ReadNode, node_reader, picker, product_of, total_of
from freightfeed.extract.values.measures import in_unit, unit_beside, unit_sources, with_own_units
from freightfeed.extract.values.numbers import spelling_reader
from freightfeed.extract.values.plausibility import ROLES_WITH_ABSENT_WORDS
from freightfeed.extract.values.stated_units import assumes_unit, in_assumed_unit, units_beside
from freightfeed.mapping.language import Language
from freightfeed.mapping.sources import CodeCondition, Source
from freightfeed.record.fields import MEASURES, MONEY, Field
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.analysis import end_depth, goes_down, plain_steps, steps_in
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.syntax import Expression, then, without_prefixes
from freightfeed.xpath.types import NODES, TEXT, type_of

_CODE = Field("", "code", "")
_SHORT_TEXT = 64


def new_code() -> Code:
    return Code("node", "found")


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceWriter:
    """For the sources whose paths start at one node: a record, or a member of a group."""

    language: Language
    converters: Converters
    currency_marks: CurrencyMarks
    wanted: Wanted | None
    """Where to register simple paths, before any walk. None if the walk cannot collect them."""
    depth: float = 0
    """The node's least depth below the record."""
    trees: list[Expression] = field(default_factory=list)
    """Every path that was written here."""
    is_record: bool = False

    def parse(self, path: str) -> Expression:
        self.trees.append(self.language.parse(path))
        return self.trees[-1]

    @property
    def slices(self) -> SliceCompiler | None:
        """The compiler, if this plan is for the slices of long records."""
        compiler = self.language.compiler
        return compiler if isinstance(compiler, SliceCompiler) else None

    def note_use(self, tree: Expression, need: Need) -> None:
        if self.slices:
            self.slices.uses.append(Use(tree, self.depth, need))

    def source(
        self, code: Code, into: str, source: Source, style: Style, checks_namespace: bool = True
    ) -> None:
        if source.when:
            with code.block(f"if {self.condition(code, source.when)}:"):
                self._unconditional(code, into, source, style.under(source), checks_namespace)
            code.add(f"else: {into} = None")
        else:
            self._unconditional(code, into, source, style.under(source), checks_namespace)

    def _unconditional(
        self, code: Code, into: str, source: Source, style: Style, checks_namespace: bool
    ) -> None:
        if source.flag:
            self._flag(code, into, source, style)
        elif source.value is not None:
            code.add(f"{into} = {code.constant(constant(source.value, style))}")
        elif isinstance(source.path, str):
            self._path(code, into, self.parse(source.path), style, checks_namespace)
        elif source.path:
            self._fallbacks(code, into, source.path, style)
        elif source.add:
            self._combined(code, into, source.add, style, partial(total_of, field=style.field))
        elif source.multiply:
            product = partial(product_of, field=style.field)
            self._combined(code, into, source.multiply, style.for_factor(), product)
            self._in_stated_unit(code, into, style)
        else:
            convert, join = self.converters.of(style) or str, source.separator.join
            self._combined(
                code, into, source.join or [], style.for_text(), lambda texts: convert(join(texts))
            )
            self._in_stated_unit(code, into, style)
        if source.negate_when:
            with code.block(f"if {into}:"):
                code.add(f"if {self.condition(code, source.negate_when)}: {into} = -{into}")
        self._default(code, into, source.default, style)

    def _flag(self, code: Code, into: str, source: Source, style: Style) -> None:
        assert source.flag and isinstance(source.path, str)
        as_text = replace(style.for_text(), pick="join", separator=" | ")
        self._path(code, into, self.parse(source.path), as_text)
        flag, hint = code.constant(FlagCode(source.flag)), code.constant(source.hint)
        code.add(f"if {into}: raise {code.call(Flagged, flag, into, hint)}")

    def _default(self, code: Code, into: str, default: str | None, style: Style) -> None:
        if default is not None:
            code.add(f"if {into} is None: {into} = {code.constant(constant(default, style))}")

    def condition(self, code: Code, condition: str | CodeCondition) -> str:
        """Write the condition's code, and return the Python expression for its result."""
        if isinstance(condition, str):
            tree = self.parse(condition)
            self.note_use(tree, Need.FIRST)
            holds = self.language.compiler.write_test(code, tree)
            return f"({holds} or {check})" if (check := self.check(code, tree)) else holds
        answer = code.variable("False")
        exempt = self.condition(code, condition.unless) if condition.unless else "False"
        with code.block(f"if not {exempt}:"):
            style = Style(field=_CODE, lookup=condition.lookup)
            self._path(code, answer, self.parse(condition.path), style)
            code.add(f"{answer} = {code.call(sign_by_code(condition), answer)}")
            if condition.ambiguous_when:
                with code.block(f"if {answer}:"):
                    in_doubt = self.condition(code, condition.ambiguous_when)
                    code.add(f"if {in_doubt}: raise {code.call(unsettled_sign)}")
        return answer

    def check(self, code: Code, tree: Expression) -> str | None:
        """For a prefixed path: code that raises Flagged if only another namespace matches."""
        if not any(step.prefix for step in steps_in(tree)):
            return None
        for each in (tree, without_prefixes(tree)):
            self.note_use(each, Need.FIRST)
        return f"{code.lazy(partial(namespace_check, self.language, tree))}(node)"

    def _fallbacks(self, code: Code, into: str, sources: list[Source], style: Style) -> None:
        # In [v1:Total, v2:Total], v1:Total must not flag a v2 element as `namespace_miss`.
        names = [
            without_prefixes(self.language.parse(s.path)) if isinstance(s.path, str) else None
            for s in sources
        ]
        for index, source in enumerate(sources):
            with code.block(f"if {into} is None:" if index else "if True:"):
                self.source(code, into, source, style, names[index] not in names[index + 1 :])

    def _combined(
        self,
        code: Code,
        into: str,
        parts: list[Source],
        style: Style,
        combine: Callable[[list[Any]], Any],
    ) -> None:
        """The value is absent if a required part is absent, or if every part is."""
        values = code.variable("[]")
        for part in parts:
            with code.block(f"if {values} is not None:"):
                self.source(code, into, part, style)
                code.add(f"if {into} is not None: {values}.append({into})")
                if not part.optional:
                    code.add(f"else: {values} = None")
        code.add(f"{into} = {code.call(combine, values)} if {values} else None")

    def _path(
        self, code: Code, into: str, tree: Expression, style: Style, checks_namespace: bool = True
    ) -> None:
        if style.field.kind in MONEY:
            self.trees.extend(map(self.language.parse, style.currency_at or ()))
        if assumes_unit(style) and type_of(tree) == NODES:
            self.trees.append(then(tree, self.language.parse("..")))
        is_measure = style.field.kind in MEASURES
        units = [self._unit(tree, *unit) for unit in unit_sources(style)] if is_measure else []
        evaluate = partial(self._evaluate, tree, style, units, checks_namespace)
        # The walk's text will do, unless the unit is in an ancestor and must be paired with it.
        slot = None if any(levels for _, levels in units) else self._slot(tree, style)
        if slot is None:
            evaluate(code, into)
        else:
            code.add(f"text = found.get({code.constant(slot)})")
            with code.block(f"if text is {code.constant(ASK)}:"):
                code.add(f"{into} = {code.lazy(partial(_function, evaluate))}(node, found)")
            with code.block("else:"):
                code.add("text = text and text.strip()")
                self._from_text(code, into, style, is_in_file_once=True)
                if _has_own_units(units):
                    self._in_stated_unit(code, into, style)
        if not _converts_each(tree, style, units):
            self._in_stated_unit(code, into, style)

    def _evaluate(
        self,
        tree: Expression,
        style: Style,
        units: list[tuple[Code, int | None]],
        checks_namespace: bool,
        code: Code,
        into: str,
    ) -> None:
        """Read the value by evaluating its path, since the walk has not found its one text."""
        is_text = type_of(tree) != NODES
        result = self.language.compiler.write(code, tree, TEXT if is_text else NODES)
        result = result if result.isidentifier() else code.variable(result)
        if is_text or _has_own_units(units):
            self.note_use(tree, Need.ALL)  # A measure's unit is found from its own node.
        elif self.slices:
            result = self._completed(self.slices, code, tree, result, style)
        check = self.check(code, tree) if checks_namespace else None
        code.add(f"if not {result}: {into} = {check}")
        read_node = partial(self._node_reader, style)
        if is_text:
            with code.block("else:"):
                code.add(f"text = {result}.strip()")
                self._from_text(code, into, style)
        elif _converts_each(tree, style, units):
            pick = code.lazy(
                lambda: with_own_units(read_node(), [(u.build(), up) for u, up in units], style)
            )
            code.add(f"else: {into} = {pick}({result}, node, found)")
        else:
            if goes_down(tree) and self._can_do_without_marks(tree, style):
                quick = " and not node.tree.notes.reads_marks" * (style.field.kind in MONEY)
                one = f"len({result}) == 1 and (text := {result}[0].value()) is not None{quick}"
                with code.block(f"elif {one}:"):
                    self._from_text(code, into, style)
            with code.block("else:"):
                code.add(f"{into} = {code.lazy(lambda: picker(read_node(), style))}({result})")
                _count_text(code, into, style.field)

    def _completed(
        self, slices: SliceCompiler, code: Code, tree: Expression, nodes: str, style: Style
    ) -> str:
        use = Use(tree, self.depth, Need.TEXTS)
        if style.field.kind in MONEY:
            paths, depth = style.currency_at or (), end_depth(tree, self.depth)
            beside = tuple(Use(self.language.parse(path), depth, Need.ALL) for path in paths)
            use = use._replace(marks=self.currency_marks.finder(style), after=beside)
        elif assumes_unit(style):
            use = use._replace(marks=partial(units_beside, style.field.kind))
        slices.uses.append(use)
        return slices.completed(code, tree, nodes, "node", use.marks)

    def _from_text(
        self, code: Code, into: str, style: Style, is_in_file_once: bool = False
    ) -> None:
        convert = self.converters.of(style)
        value = f"{code.call(convert, 'text')} if text else None" if convert else "text or None"
        code.add(f"{into} = {value}")
        if self._notes_spelling(style):
            code.add(f"if {into}: {self._note_spelling(code, style)}")
        if style.role in ROLES_WITH_ABSENT_WORDS:
            name = code.constant(style.field.name)
            code.add(f"if text and not {into}: node.tree.notes.placeholders.append({name})")
        if not is_in_file_once:
            _count_text(code, into, style.field)

    def _node_reader(self, style: Style) -> ReadNode:
        read = node_reader(self.converters.of(style), style.field)
        if style.field.kind in MONEY:
            read = self.currency_marks.reader(read, style)
        elif assumes_unit(style) and not style.unit:
            read = partial(in_assumed_unit, read, style)
        if style.role in ROLES_WITH_ABSENT_WORDS:
            return partial(_read_and_note_placeholder, read, style.field.name)
        if not self._notes_spelling(style):
            return read
        name, spelling = style.field.name, spelling_reader(style.notation)

        def read_and_note(node: Node) -> Any:
            value = read(node)
            if value:
                node.tree.notes.spellings[name] = spelling, node.text().strip()
            return value

        return read_and_note

    def _notes_spelling(self, style: Style) -> bool:
        return self.is_record and style.field.statistic == "sizes"

    def _note_spelling(self, code: Code, style: Style) -> str:
        name, spelling = map(code.constant, (style.field.name, spelling_reader(style.notation)))
        return f"node.tree.notes.spellings[{name}] = {spelling}, text"

    def _can_do_without_marks(self, tree: Expression, style: Style) -> bool:
        if style.field.kind not in MONEY:
            return not assumes_unit(style)
        return self.currency_marks.have_walk_collect(style, end_depth(tree, self.depth))

    def _slot(self, tree: Expression, style: Style) -> str | None:
        """Have the walk collect the path, if it can."""
        steps = plain_steps(tree)
        if self.wanted is None or steps is None or not (steps or self.wanted.opens):
            return None
        place = self.wanted.reach(steps) if self._can_do_without_marks(tree, style) else None
        if place is None:
            return None
        place.slot = "/".join(steps) or "."
        return place.slot

    def _in_stated_unit(self, code: Code, into: str, style: Style) -> None:
        if style.field.kind in MEASURES and (style.unit or style.default_unit):
            with code.block(f"if {into}:"):
                unit, source = code.variable(), style.unit or Source(value=style.default_unit)
                self.source(code, unit, source, style.for_text(UNIT))
                code.add(f"{into} = {code.call(in_unit, into, unit, code.constant(style))}")

    def _unit(self, measure: Expression, unit: Source, style: Style) -> tuple[Code, int | None]:
        """A unit's reader, and how many levels above the measure it starts (None: `node`)."""
        code, levels = new_code(), None
        if isinstance(unit.path, str) and not unit.when:
            levels, rest = unit_beside(measure, self.parse(unit.path))
        if levels is None:
            self.source(code, "unit", unit, style)
        else:
            replace(self, wanted=None, trees=[])._path(code, "unit", rest, style.under(unit))
            self._default(code, "unit", unit.default or None, style)
        code.add("return unit")
        return code, levels


def _read_and_note_placeholder(read: ReadNode, name: str, node: Node) -> Any:
    value = read(node)
    if value is None and node.text().strip():
        node.tree.notes.placeholders.append(name)
    return value


def _has_own_units(units: list[tuple[Code, int | None]]) -> bool:
    return any(levels is not None for _, levels in units)


def _converts_each(tree: Expression, style: Style, units: list[tuple[Code, int | None]]) -> bool:
    """Whether each match is converted by itself, since its unit depends on what is beside it."""
    return _has_own_units(units) or bool(units and style.default_unit and type_of(tree) == NODES)


def _function(write: Callable[[Code, str], None]) -> Callable[..., Any]:
    code = new_code()
    write(code, "value")
    code.add("return value")
    return code.build()


def _count_text(code: Code, value: str, field: Field) -> None:
    """Count long texts towards the record's size, since every member may copy the same one."""
    if field.kind in ("text", "prose", "code", "word") and not field.choices:
        count = f"node.tree.notes.on_built(len({value}.encode()))"
        code.add(f"if {value} and len({value}) > {_SHORT_TEXT}: {count}")
