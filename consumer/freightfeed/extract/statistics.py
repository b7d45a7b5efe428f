"""The part of a profile that comes from values: fill rates, magnitudes and code lists.

Invoices are counted a batch at a time and a column at a time, which keeps the loops in C.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, repeat
from math import floor, log10
from operator import itemgetter, mul, sub
from typing import Any

from freightfeed.extract.fields import Values
from freightfeed.extract.flags import FlagCode
from freightfeed.extract.invoice import AMOUNTS
from freightfeed.extract.numbers import SCALE
from freightfeed.extract.profile import (
    BINS_PER_DECADE,
    MAX_CODE_LENGTH,
    MAX_CODE_VALUES,
    Fill,
    RecordProfile,
)
from freightfeed.mapping.canonical import INVOICE_FIELDS, LINE_FIELDS, SHIPMENT_FIELDS
from freightfeed.mapping.model import Definition

_CODE_FIELDS = {name for name, kind in INVOICE_FIELDS.items() if kind == "code"} | {"freight_class"}
_LINES = itemgetter("line_items")


class Statistics:
    def __init__(self, definition: Definition) -> None:
        in_shipments = (
            name
            for group in definition.shipments
            for name in SHIPMENT_FIELDS
            if getattr(group, name)
        )
        scac = ["scac"] if definition.scac else []
        self._fields = list(dict.fromkeys([*definition.fields, *in_shipments, *scac]))
        self._amounts = [name for name in AMOUNTS if name in definition.fields]
        self._line_fields = [
            name for name in LINE_FIELDS if any(getattr(g, name) for g in definition.line_items)
        ]

    def add(self, invoices: list[Values], profile: RecordProfile) -> None:
        profile.records += len(invoices)
        consolidated = any(map(itemgetter("shipments"), invoices))
        for name in self._fields:
            values = presence = list(map(itemgetter(name), invoices))
            if consolidated and name in SHIPMENT_FIELDS:
                groups = [invoice["shipments"] or [invoice] for invoice in invoices]
                values, presence = _column(groups, list(chain.from_iterable(groups)), name)
            _fill(profile, name, presence)
            if name == "weight_lbs":
                _magnitudes(profile, name, "", values, 0)
            elif name in _CODE_FIELDS:
                _codes(profile, name, values)
        if self._line_fields:
            groups = list(map(_LINES, invoices))
            _fill(profile, "line_items", [group or None for group in groups])
            groups = list(filter(None, groups))
            lines = list(chain.from_iterable(groups))
            for name in self._line_fields:
                values, presence = _column(groups, lines, name)
                _fill(profile, f"line_items.{name}", presence)
                if name in ("code", "category"):
                    _codes(profile, f"line_items.{name}", values)
        self._add_amounts(invoices, profile)
        for flag in chain.from_iterable(map(itemgetter("flags"), invoices)):
            if flag["code"] == FlagCode.OUT_OF_RANGE:
                owner, _, name = flag["field"].rpartition(".")
                name = f"line_items.{name}" if owner.startswith("line_items") else name
                profile.fills[name].out_of_range += 1

    def _add_amounts(self, invoices: list[Values], profile: RecordProfile) -> None:
        by_currency: dict[str, list[Values]] = {}
        for invoice in invoices:
            by_currency.setdefault(invoice["currency"] or "", []).append(invoice)
        for currency, group in by_currency.items():
            for name in self._amounts:
                _magnitudes(profile, name, currency, map(itemgetter(name), group), SCALE)
            amounts = map(itemgetter("amount"), chain.from_iterable(map(_LINES, group)))
            _magnitudes(profile, "line_items.amount", currency, amounts, SCALE)


def _column(
    groups: list[list[Values]], members: list[Values], name: str
) -> tuple[list[Any], list[Any]]:
    """A field's values in all members, and for each group None if no member has one."""
    values = list(map(itemgetter(name), members))
    if all(values):
        return values, [True] * len(groups)
    return values, [any(m[name] is not None for m in group) or None for group in groups]


def _fill(profile: RecordProfile, name: str, values: list[Any]) -> None:
    fill = profile.fills.get(name) or profile.fills.setdefault(name, Fill())
    filled = len(values) if all(values) else len(values) - values.count(None)
    fill.records += len(values)
    fill.filled += filled
    if values and values[-1] is not None:
        fill.trailing_empty = 0
    elif filled:
        fill.trailing_empty = next(i for i, v in enumerate(reversed(values)) if v is not None)
    else:
        fill.trailing_empty += len(values)


def _magnitudes(
    profile: RecordProfile, name: str, currency: str, values: Iterable[Any], scale: int
) -> None:
    if sizes := list(map(abs, filter(None, values))):
        by_currency = profile.magnitudes.setdefault(name, {})
        bins = by_currency.get(currency) or by_currency.setdefault(currency, Counter())
        scaled = map(floor, map(mul, map(log10, sizes), repeat(float(BINS_PER_DECADE))))
        bins.update(map(sub, scaled, repeat(BINS_PER_DECADE * scale)))


def _codes(profile: RecordProfile, name: str, values: list[Any]) -> None:
    for value, count in Counter(values).items():
        if value is not None:
            codes = profile.codes.get(name) or profile.codes.setdefault(name, Counter())
            code = value[:MAX_CODE_LENGTH] if isinstance(value, str) else f"{value:g}"
            if len(codes) < MAX_CODE_VALUES or code in codes:
                codes[code] += count
