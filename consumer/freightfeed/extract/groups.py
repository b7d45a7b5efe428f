"""Reading an invoice, its groups, and theirs in turn: one reader for every level of the record."""

from collections.abc import Callable, Container
from copy import copy
from dataclasses import replace
from decimal import Decimal
from typing import Any

from freightfeed.extract.conversions import TEXT, Convert, Style
from freightfeed.extract.reads import Read
from freightfeed.extract.trie import ASK, UNWALKED, Found, Wanted
from freightfeed.extract.values import Scope
from freightfeed.mapping.model import GroupSource, Owner, field_sources, group_sources, map_sources
from freightfeed.mapping.sources import Source
from freightfeed.record.fields import SCALES, Field, Group
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.values import DOUBTS, Values, blank, doubt
from freightfeed.xpath.analysis import end_depth, plain_steps, uses_record
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.syntax import Expression, Path, Step
from freightfeed.xpath.types import NODES

RANGES = "_ranges"
"""The member's checks of `min` and `max`, which wait until its signs are settled."""
NODE = "_node"
"""Where a member was read, in groups that are asked to say so."""
RangeCheck = Callable[[Any], Flagged | None]
_MEMBER_BYTES, _BYTES_PER_FIELD = 12, 3  # About what a small member takes when it is encoded.


class MemberReader:
    """Reads one invoice, charge, party or other member, as one source maps it."""

    def __init__(self, group: Group, scope: Scope, style: Style, optional: bool = False) -> None:
        self.if_absent: dict[str, Flagged | None] = {}
        """Each mapped field, with its flag unless it is optional."""
        self.groups: dict[str, GroupReader] = {}
        self._group, self._scope, self._style, self._optional = group, scope, style, optional
        self._blank: Values = blank(group) | {RANGES: {}}
        self._fields: list[tuple[str, str | None, Convert | None, Read]] = []
        self._map_keys: dict[str, list[str]] = {}

    def add_all(self, owner: Owner, leave_out: Container[Group] = ()) -> "MemberReader":
        # The first to want an element gets it from the walk, so the largest group goes first.
        for inner in sorted(self._group.groups.values(), key=lambda group: not group.expected):
            if inner not in leave_out and (sources := group_sources(owner, inner)):
                self.groups[inner.name] = GroupReader(inner, sources, self._scope, self._style)
        for name, source in field_sources(owner, self._group).items():
            self.add(name, source, self._group.fields[name])
        for name in self._group.maps:
            for key, source in map_sources(owner, name).items():
                self._map_keys.setdefault(name, []).append(key)
                self.add(f"{name}.{key}", source, TEXT)
        return self

    def add(self, name: str, source: Source, field: Field) -> None:
        style = self._style.of(field)
        read = self._scope.source(source, style)
        self._fields.append((name, *self._scope.first_slot(source, style), read))
        where = source.path if isinstance(source.path, str) else "any of its sources"
        missing = Flagged(FlagCode.MISSING, None, f"no value at {where}")
        self.if_absent[name] = None if source.optional or self._optional else missing
        if source.min is not None or source.max is not None:
            self._blank[RANGES][name] = _range_check(source, field)

    def without(self, names: Container[str]) -> "MemberReader":
        """The same, but leaving these fields null and unflagged."""
        fewer = copy(self)
        fewer._fields = [field for field in self._fields if field[0] not in names]
        return fewer

    def read(self, node: Node, found: Found) -> Values:
        values = self._blank.copy()
        for name, slot, convert, read in self._fields:
            try:
                # Nearly every value is one text that the walk found; that case is spared a call.
                text = found.get(slot)
                if type(text) is str and (text := text.strip()):
                    value = values[name] = text if convert is None else convert(text)
                    if value is not None:
                        continue
                value = values[name] = read(node, found)
            except Flagged as flag:
                # Its traceback would keep the record's elements alive.
                doubt(values, name, flag.with_traceback(None))
            else:
                # What the walk found is in the file once, but a path can give one text to all.
                if type(value) is str:
                    node.tree.on_built(len(value if value.isascii() else value.encode()))
                elif value is None and (missing := self.if_absent[name]):
                    doubt(values, name, missing)
        if self._map_keys:
            for name, keys in self._map_keys.items():
                entries = ((key, values.pop(f"{name}.{key}", None)) for key in keys)
                values[name] = {key: text for key, text in entries if text is not None}
        if self.groups:
            for group in self.groups.values():
                group.read_into(values, node, found)
        return values


class MemberSource:
    """Finds and reads the members that one source of a group gives."""

    def __init__(self, group: Group, source: GroupSource, outer: Scope, style: Style) -> None:
        tree = outer.language.members(source)
        self._when = outer.condition(source.when) if source.when else None
        self._select = outer.evaluator(tree, NODES) if tree else None
        self.check_namespace = outer.namespace_check(tree) if tree else None
        self._keeps_empty = group.keeps_empty and tree is not None
        self._telling = [n for n, f in group.fields.items() if not f.label] + list(group.groups)
        self._member_bytes = _MEMBER_BYTES + _BYTES_PER_FIELD * len(group.fields)
        place = _open(tree, outer.wanted) if tree else None
        self._slot = place.opens if place else None
        scope = replace(outer, wanted=place, trees=[]) if tree else outer
        scope = replace(scope, is_record=False)
        optional = source.optional and not group.expected
        self.reader = MemberReader(group, scope, style, optional).add_all(source)
        leaves = any(end_depth(t, 0) < 0 or uses_record(t) for t in scope.trees) if tree else False
        self._walk_suffices = bool(tree and plain_steps(tree) and not leaves)
        if tree:
            outer.trees.extend([tree, Path((Step("parent"),))] if leaves else [tree])

    def read(self, node: Node, found: Found, with_nodes: bool = False) -> list[Values]:
        """Raises Flagged if `when` cannot be answered."""
        if self._when and not self._when(node, found):
            return []
        places, read = self._find(node, found), self.reader.read
        members = [read(inner, own) for inner, own in places]
        if with_nodes:
            for member, (inner, _) in zip(members, places, strict=True):
                member[NODE] = inner
        kept = members if self._keeps_empty else list(filter(self._says_something, members))
        node.tree.on_built(len(kept) * self._member_bytes)
        return kept

    def _find(self, node: Node, found: Found) -> list[tuple[Node, Found]]:
        if self._select is None:
            return [(node, found)]
        walked = found.get(self._slot)
        if walked is None:
            return []
        if walked is ASK:
            return [(inner, UNWALKED) for inner in self._select(node) if inner.is_element]
        if self._walk_suffices:
            return [(Node(element, None, 0, node.tree), own) for element, own in walked]
        by_element = dict(walked)  # The walk knows no predicates, so the path chooses.
        return [(inner, by_element[inner.element]) for inner in self._select(node)]

    def _says_something(self, member: Values) -> bool:
        return any(member[name] not in (None, (), [], {}) for name in self._telling) or any(
            flag.code != FlagCode.MISSING and name in self._telling for name, flag in member[DOUBTS]
        )


class GroupReader:
    """Reads a group's members from each of its sources in turn."""

    def __init__(self, group: Group, sources: list[GroupSource], scope: Scope, style: Style):
        self.sources = [MemberSource(group, source, scope, style) for source in sources]
        self.with_nodes = False
        self._group = group
        self._if_none = None
        if group.expected and not all(source.optional for source in sources):
            where = " or ".join(s.each or s.starts_at or "its source" for s in sources)
            self._if_none = Flagged(FlagCode.MISSING, None, f"no element at {where}")

    def read_into(self, owner: Values, node: Node, found: Found) -> None:
        name, members, doubts = self._group.name, [], owner[DOUBTS]
        for source in self.sources:
            try:
                own = source.read(node, found, self.with_nodes)
                if not own and source.check_namespace:
                    source.check_namespace(node)
                members += own
            except Flagged as flag:
                doubt(owner, name, Flagged(flag.code, None, flag.hint))
        if not members and self._if_none and owner[DOUBTS] is doubts:
            doubt(owner, name, self._if_none)
        owner[name] = members


def _open(members: Expression, wanted: Wanted | None) -> Wanted | None:
    """Have the walk collect the members' values, if their path is plain but for predicates."""
    if wanted is None or not isinstance(members, Path):
        return None
    steps = plain_steps(Path(tuple(replace(step, predicates=()) for step in members.steps)))
    return wanted.open(steps) if steps else None


def _range_check(source: Source, field: Field) -> RangeCheck:
    def check(value: Any) -> Flagged | None:
        number = Decimal(repr(value)).scaleb(-SCALES.get(field.kind, 0))
        raw = f"{number.normalize():f}"
        if source.min is not None and number < source.min:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"below `min: {source.min}`")
        if source.max is not None and number > source.max:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"above `max: {source.max}`")
        return None

    return check
