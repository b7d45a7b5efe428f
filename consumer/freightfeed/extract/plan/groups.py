"""Reading an invoice and its nested groups. The same reader class serves every level."""

from collections.abc import Callable, Container
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import ceil, floor, inf
from typing import Any, Final, NamedTuple

from freightfeed.codegen import Code
from freightfeed.extract.plan.conditions import at_paths
from freightfeed.extract.plan.slots import ASK, UNWALKED, Wanted
from freightfeed.extract.plan.sources import SourceWriter, new_code
from freightfeed.extract.plan.uses import Need
from freightfeed.extract.values.conversions import TEXT, Style
from freightfeed.extract.values.numbers import has_decimal_comma
from freightfeed.mapping.model import GroupSource, Owner, field_sources, group_sources, map_sources
from freightfeed.mapping.sources import Source
from freightfeed.record.fields import MONEY, SCALES, Field, Group
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.money import Written
from freightfeed.record.values import DOUBTS, Values, blank, doubt
from freightfeed.xpath.analysis import end_depth, plain_steps, uses_record
from freightfeed.xpath.nodes import Node, node_of
from freightfeed.xpath.syntax import Expression, Path, Step
from freightfeed.xpath.types import NODES

RANGES: Final = "_ranges"
"""Key in a member: its `min` and `max` checks, which run once its signs are final."""
NODE: Final = "_node"
"""Key in a member: the node that it was read from. It is set only with `with_nodes`."""
SOURCE: Final = "_source"
"""Key in a member that was read from a slice: the index of its source in the group's list."""
# An estimate of a member's encoded size. Each field counts once, or twice if it is mapped.
_MEMBER_BYTES, _BYTES_PER_FIELD = 14, 3


class MemberReader:
    """Writes the code that reads one invoice, charge or other member, as one source maps it."""

    def __init__(
        self, group: Group, writer: SourceWriter, style: Style, optional: bool = False
    ) -> None:
        self.if_absent: dict[str, Flagged | None] = {}
        """For each mapped field, the flag to add if it is absent. None if it is optional."""
        self.groups: dict[str, list[MemberSource]] = {}
        self._group, self._writer, self._style, self._optional = group, writer, style, optional
        self._blank: Values = blank(group) | {RANGES: {}}
        self._fields: list[tuple[str, Source, Field]] = []
        self._map_keys: dict[str, list[str]] = {}

    def add_all(self, owner: Owner, leave_out: Container[Group] = ()) -> "MemberReader":
        # The walk collects an element for only one group, so the largest (the charges) goes first.
        for inner in sorted(self._group.groups.values(), key=lambda group: not group.expected):
            if inner not in leave_out and (sources := group_sources(owner, inner)):
                make = partial(MemberSource, inner, outer=self._writer, style=self._style)
                self.groups[inner.name] = list(map(make, sources))
        for name, source in field_sources(owner, self._group).items():
            self.add(name, source, self._group.fields[name])
        for name in self._group.maps:
            for key, source in map_sources(owner, name).items():
                self._map_keys.setdefault(name, []).append(key)
                self.add(f"{name}.{key}", source, TEXT)
        return self

    def add(self, name: str, source: Source, field: Field) -> None:
        self._fields.append((name, source, field))
        missing = Flagged(FlagCode.MISSING, None, f"no value {at_paths(source.path)}")
        self.if_absent[name] = None if source.optional or self._optional else missing
        if check := _Range.of(source, field):
            self._blank[RANGES][name] = check

    def code(self, leave_out: Container[str] = (), with_nodes: bool = False) -> Code:
        """A function that gives the member. The fields in `leave_out` stay null and unflagged."""
        code = new_code()
        code.add(f"values = {code.constant(self._blank)}.copy()")
        for name, source, field in self._fields:
            if name not in leave_out:
                self._write_field(code, name, source, field)
        for name, keys in self._map_keys.items():
            code.add(code.call(partial(_gather_map, name, keys), "values"))
        for name, sources in self.groups.items():
            _write_group(code, self._group.groups[name], sources, with_nodes)
        code.add("return values")
        return code

    def field_code(self, name: str) -> Code:
        """A function that gives a member with only this field."""
        code = new_code()
        code.add(f"values = {code.constant(self._blank)}.copy()")
        for own in (own for own in self._fields if own[0] == name):
            self._write_field(code, *own)
        code.add("return values")
        return code

    def _write_field(self, code: Code, name: str, source: Source, field: Field) -> None:
        key, add_doubt = code.constant(name), code.constant(doubt)
        with code.block("try:"):
            self._writer.source(code, "value", source, self._style.of(field))
            with code.block("if value is not None:"):
                code.add(f"values[{key}] = value")
                if field.kind in MONEY:
                    is_written = f"type(value) is {code.constant(Written)}"
                    code.add(f"if {is_written}: node.tree.notes.has_written = True")
            if missing := self.if_absent[name]:
                code.add(f"else: {add_doubt}(values, {key}, {code.constant(missing)})")
        with code.block(f"except {code.constant(Flagged)} as flag:"):
            # Its traceback would keep the record's elements alive.
            code.add(f"{add_doubt}(values, {key}, flag.with_traceback(None))")
            if self._style.of(field).assumes_point:
                code.add(f"node.tree.notes.doubts_point |= {code.call(has_decimal_comma, 'flag')}")


class MemberSource:
    """Writes the code that finds and reads the members that one source of a group gives."""

    def __init__(
        self, group: Group, source: GroupSource, outer: SourceWriter, style: Style
    ) -> None:
        self.source, self._outer = source, outer
        self.tree = tree = outer.language.members(source)
        place = _open(tree, outer.wanted) if tree else None
        self._slot = place.opens if place else None
        writer = replace(outer, is_record=False)
        if tree:
            writer = replace(writer, wanted=place, trees=[], depth=end_depth(tree, outer.depth))
        optional = source.optional and not group.expected
        self.reader = MemberReader(group, writer, style, optional).add_all(source)
        self._read = self.reader.code()
        fields = len(group.fields) + len(self.reader.if_absent)
        self._member_bytes = _MEMBER_BYTES + _BYTES_PER_FIELD * fields
        telling = [n for n, f in group.fields.items() if not f.label] + list(group.groups)
        self._telling = None if group.keeps_empty and tree else telling
        leaves = tree and any(end_depth(t, 0) < 0 or uses_record(t) for t in writer.trees)
        self._walk_suffices = bool(tree and plain_steps(tree) and not leaves)
        # The invoice's own groups are split among the slices. Groups inside a member are not.
        self._is_shared_out = bool(outer.slices and outer.is_record)
        if tree:
            outer.note_use(tree, Need.FIRST if outer.is_record else Need.ALL)
            outer.trees.extend([tree, Path((Step("parent"),))] if leaves else [tree])

    def write(self, code: Code, with_nodes: bool, position: int = 0) -> None:
        """Write code that appends this source's members to `members`, or raises Flagged.

        In a slice, a member that another slice owns is appended as None.
        """
        check = self._outer.check(code, self.tree) if self.tree else None
        before = code.variable("len(members)") if check else None
        when = self._outer.condition(code, self.source.when) if self.source.when else "True"
        with code.block(f"if {when}:"):
            places = self._write_places(code)
            with code.block(f"if {places}:"):
                code.add(f"node.tree.notes.on_built(len({places}) * {self._member_bytes})")
                self._write_loop(code, places, with_nodes, position)
        if check:
            code.add(f"if len(members) == {before}: {check}")

    def _write_places(self, code: Code) -> str:
        if self.tree is None:
            return code.variable("[(node, found)]")
        if self._slot is None:
            return self._outer.language.compiler.write(code, self.tree, NODES)
        code.add(f"walked = found.get({code.constant(self._slot)})")
        choose = f"{code.lazy(self._chooser)}(node, walked)"
        if self._walk_suffices:
            choose = f"({choose} if walked is {code.constant(ASK)} else walked)"
        return code.variable(f"walked and {choose}")

    def _write_loop(self, code: Code, places: str, with_nodes: bool, position: int) -> None:
        is_walked = self.tree is None or self._slot is not None
        with code.block(f"for {'inner, own' if is_walked else 'inner'} in {places}:"):
            if self._walk_suffices and self._slot:
                node = code.call(node_of, "inner", "None", "()", "node.tree")
                code.add(f"if {places} is walked: inner = {node}")
            elif not is_walked:
                code.add("if not inner.is_element: continue")
            if self._is_shared_out:
                with code.block("if not node.tree.notes.slice.owns(inner):"):
                    code.add("members.append(None); continue")
            own = "own" if is_walked else code.constant(UNWALKED)
            code.add(f"member = {code.lazy(self._read.build)}(inner, {own})")
            if with_nodes:
                code.add(f"member[{code.constant(NODE)}] = inner")
            if self._is_shared_out:
                code.add(f"member[{code.constant(SOURCE)}] = {position}")
            keep = "members.append(member)"
            if self._telling is not None:
                keep = f"if {code.call(partial(_says_something, self._telling), 'member')}: {keep}"
            code.add(keep)

    def _chooser(self) -> Callable[[Node, Any], list[tuple[Node, Any]]]:
        """Evaluates the path, since the walk ignores predicates and records no parents."""
        assert self.tree is not None
        select = self._outer.language.compiler.compile(self.tree, NODES)

        def choose(node: Node, walked: Any) -> list[tuple[Node, Any]]:
            if walked is ASK:
                return [(inner, UNWALKED) for inner in select(node) if inner.is_element]
            by_element = dict(walked)
            return [(inner, by_element[inner.element]) for inner in select(node)]

        return choose


def _write_group(code: Code, group: Group, sources: list[MemberSource], with_nodes: bool) -> None:
    name, doubts = code.constant(group.name), code.constant(DOUBTS)
    code.add("members = []")
    is_expected = group.expected and not all(each.source.optional for each in sources)
    before = code.variable(f"values[{doubts}]") if is_expected else None
    for position, source in enumerate(sources):
        with code.block("try:"):
            source.write(code, with_nodes, position)
        with code.block(f"except {code.constant(Flagged)} as flag:"):
            code.add(code.call(doubt, "values", name, "flag.without_text()"))
    code.add(f"if members: values[{name}] = members")
    if is_expected:
        where = at_paths(*(each.source.each or each.source.starts_at for each in sources))
        missing = code.constant(Flagged(FlagCode.MISSING, None, f"no charge {where}"))
        code.add(f"elif values[{doubts}] is {before}: {code.call(doubt, 'values', name, missing)}")


def _says_something(telling: list[str], member: Values) -> bool:
    for name in telling:
        if member[name] or member[name] not in (None, (), {}):
            return True
    return any(flag.code != FlagCode.MISSING and name in telling for name, flag in member[DOUBTS])


def _gather_map(name: str, keys: list[str], values: Values) -> None:
    entries = ((key, values.pop(f"{name}.{key}", None)) for key in keys)
    values[name] = {key: text for key, text in entries if text is not None}


def _open(members: Expression, wanted: Wanted | None) -> Wanted | None:
    """Have the walk collect the members' values, if their path is only names and predicates."""
    if wanted is None or not isinstance(members, Path):
        return None
    steps = plain_steps(Path(tuple(replace(step, predicates=()) for step in members.steps)))
    return wanted.open(steps) if steps else None


class _Range(NamedTuple):
    """Checks a number against its source's `min` and `max`, or against its field's own limits.

    It is a class because a long invoice's shipments are pickled with their checks, and a closure
    cannot be pickled.
    """

    least: Decimal | int | None
    most: Decimal | int | None
    scale: int
    low: float
    high: float
    """A stored value between these two whole numbers passes without decimal arithmetic."""

    @staticmethod
    def of(source: Source, field: Field) -> "_Range | None":
        limits = field.limits if source.check_plausibility is not False else None
        least = limits[0] if limits and source.min is None else source.min
        most = limits[1] if limits and source.max is None else source.max
        if least is None and most is None:
            return None
        scale = SCALES.get(field.kind, 0)
        low = -inf if least is None else ceil(Fraction(least) * 10**scale)
        high = inf if most is None else floor(Fraction(most) * 10**scale)
        return _Range(least, most, scale, low, high)

    def __call__(self, value: Any) -> Flagged | None:
        if self.low <= value <= self.high:
            return None
        number = Decimal(repr(value)).scaleb(-self.scale)
        raw = f"{number.normalize():f}"
        if self.least is not None and number < self.least:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"below `min: {self.least}`")
        if self.most is not None and number > self.most:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"above `max: {self.most}`")
        return None
