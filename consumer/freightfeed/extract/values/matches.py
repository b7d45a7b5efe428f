"""Making one value of the nodes that a path matches."""

from collections.abc import Callable
from math import prod
from typing import Any

from freightfeed.extract.values.conversions import Convert, Style
from freightfeed.extract.values.numbers import checked_count
from freightfeed.record.fields import FINE_SCALE, MEASURES, NUMERIC, SCALES, Field, factor_of
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.money import FINE_BOUND, Written, as_written, too_precise
from freightfeed.xpath.nodes import Node, Nodes
from freightfeed.xpath.shared import Shared
from freightfeed.xpath.windows import Window

ReadNode = Callable[[Node], Any]
_UNREADABLE = dict.fromkeys(NUMERIC, FlagCode.BAD_NUMBER) | {"date": FlagCode.BAD_DATE}


def node_reader(convert: Convert | None, field: Field) -> ReadNode:
    def read(node: Node) -> Any:
        if node.holds_elements() and field.kind != "prose":
            # XPath would run <Net>10</Net><Tax>2</Tax> together as 102.
            code = _UNREADABLE.get(field.kind, FlagCode.AMBIGUOUS)
            raise Flagged(code, None, "the element holds other elements; map one of them")
        text = node.text().strip()
        return (convert(text) if convert else text) if text else None

    return read


def picker(read: ReadNode, style: Style) -> Callable[[Nodes], Any]:
    """A function from matched nodes to one value. For `Shared` nodes, the result is cached."""

    def outcomes(nodes: Nodes) -> list[Any]:
        """The value or the flag of the first n nodes, for each n."""
        found: list[Any] = [None]
        for node in nodes:
            try:
                is_flagged = type(found[-1]) is Flagged
                values = [found[-1], None if is_flagged else read(node)]
                found.append(_combined([v for v in values if v is not None], [node], style))
            except Flagged as flag:
                found.append(flag.with_traceback(None))
        return found

    def outcomes_from_end(nodes: Nodes) -> list[Any]:
        return outcomes(nodes[::-1])

    def outcome(nodes: Nodes) -> Any:
        try:
            return _pick(nodes, read, style)
        except Flagged as flag:
            return flag.with_traceback(None)

    def pick(nodes: Nodes) -> Any:
        if type(nodes) is Shared:
            value = nodes.derive(outcome)
        elif type(nodes) is Window and style.pick in (None, "sum"):
            value = nodes.whole.derive(outcomes_from_end if nodes.start else outcomes)[len(nodes)]
        else:
            return read(nodes[0]) if len(nodes) == 1 else _pick(nodes, read, style)
        if type(value) is Flagged:
            raise Flagged(value.code, value.raw, value.hint)
        return value

    return pick


def _pick(nodes: Nodes, read: ReadNode, style: Style) -> Any:
    if style.pick not in ("first", "last"):
        return _combined([value for value in map(read, nodes) if value is not None], nodes, style)
    # Not a generator, which mypyc would run to its end, so that later nodes could raise Flagged.
    for node in reversed(nodes) if style.pick == "last" else iter(nodes):
        if (value := read(node)) is not None:
            return value
    return None


def _combined(values: list[Any], nodes: Nodes, style: Style) -> Any:
    if len(values) < 2:
        return values[0] if values else None
    if style.pick == "sum":
        return total_of(values, style.field)
    if style.pick == "join":
        return style.separator.join(dict.fromkeys(values))
    if len({comparable(value, style.field) for value in values}) > 1:
        texts = ("" if node.holds_elements() else node.text().strip() for node in nodes[:9])
        hint = "different values match; narrow the path, or set `pick`"
        raise Flagged(FlagCode.AMBIGUOUS, " | ".join(texts), hint)
    if Written not in map(type, values):
        return values[0]
    same = [as_written(value, style.field) for value in values]
    return Written(same[0].fine, frozenset().union(*(w.marks for w in same)), same[0].raw)


def comparable(value: Any, field: Field) -> Any:
    if field.kind in MEASURES:  # The same weight in two units differs in its last bits.
        return f"{value:.12g}"
    return as_written(value, field).fine if field.kind in SCALES else value


def total_of(values: list[Any], field: Field) -> Any:
    if field.kind not in SCALES:
        return checked_count(sum(values), None) if field.kind == "count" else sum(values)
    terms = [as_written(value, field) for value in values]
    fine = sum(term.fine for term in terms)
    if abs(fine) >= FINE_BOUND:
        raise too_precise(None, field.kind)
    if field.kind == "decimal":
        return fine
    return Written(fine, frozenset().union(*(term.marks for term in terms)), None)


def product_of(values: list[Any], field: Field) -> Any:
    """Decimals that the field cannot hold are rounded off, with a half going away from zero."""
    factors = [as_written(value, factor_of(field)) for value in values]
    exact, one = prod(factor.fine for factor in factors), 10 ** (FINE_SCALE * len(factors))
    if field.kind == "count":
        if exact % one:
            raise Flagged(FlagCode.BAD_NUMBER, None, "the product is not a whole number")
        return checked_count(exact // one, None)
    if field.kind not in SCALES:
        return exact / one
    scale = SCALES[field.kind]
    rounded = (abs(exact) * 10**scale + one // 2) // one
    fine = (-rounded if exact < 0 else rounded) * 10 ** (FINE_SCALE - scale)
    marks = frozenset[str]().union(*(factor.marks for factor in factors))
    return total_of([Written(fine, marks, None)], field)
