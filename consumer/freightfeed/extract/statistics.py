"""The part of a profile that comes from values: fill rates, magnitudes and code lists.

Invoices are counted a batch at a time and a column at a time, which keeps the loops in C.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, repeat
from math import floor, gcd, log10
from operator import itemgetter, mul, sub
from typing import Any, Final

from freightfeed.extract.profile import (
    BINS_PER_DECADE,
    MAX_CODE_LENGTH,
    MAX_CODE_VALUES,
    Fill,
    RecordProfile,
    Spelling,
)
from freightfeed.mapping.model import Definition, field_sources, group_sources
from freightfeed.record import cancellations
from freightfeed.record.fields import AMOUNT_SCALE, SCALES, Field, Group
from freightfeed.record.flags import FlagCode
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.values import Values

SPELLINGS: Final = "_spellings"
"""In an invoice: the `Notes.spellings` of its reading."""
_MAX_SPELLINGS = 100_000
_AMOUNT = itemgetter("amount")
_PURPOSE = itemgetter("purpose")
_LINES = itemgetter(LINE_ITEMS.name)
_INDEXES = re.compile(rf"^{SHIPMENTS.name}\[\d+\]\.|\[\d+\]")


def _mapped(definition: Definition, group: Group) -> set[str]:
    return {name for s in group_sources(definition, group) for name in field_sources(s, group)}


class Statistics:
    def __init__(self, definition: Definition) -> None:
        at_top = {*definition.fields, *_mapped(definition, SHIPMENTS)}
        if definition.scac:
            at_top.add("scac")
        in_lines = _mapped(definition, LINE_ITEMS)
        self._fields = [field for name, field in INVOICE.values.items() if name in at_top]
        self._line_fields = [field for name, field in LINE_ITEMS.values.items() if name in in_lines]

    def add(self, invoices: list[Values], profile: RecordProfile) -> None:
        if cancellations.CANCELLATION in map(_PURPOSE, invoices):
            cancelled = [each for each in invoices if each["purpose"] == cancellations.CANCELLATION]
            self._add_cancellations(cancelled, profile)
            invoices = [each for each in invoices if each["purpose"] != cancellations.CANCELLATION]
        if invoices:
            self._add_bills(invoices, profile)

    def _add_cancellations(self, invoices: list[Values], profile: RecordProfile) -> None:
        """Only the fields that they need are counted, so nothing else can hold their file."""
        for field in self._fields:
            if field.name in cancellations.NEEDED:
                values = list(map(itemgetter(field.name), invoices))
                _count(profile, field.name, field, values, values)
                flags = (flag for invoice in invoices for flag in invoice["flags"])
                profile.fills[field.name].flagged += sum(f["field"] == field.name for f in flags)

    def _add_bills(self, invoices: list[Values], profile: RecordProfile) -> None:
        consolidated = any(map(itemgetter(SHIPMENTS.name), invoices))
        for field in self._fields:
            values = presence = list(map(itemgetter(field.name), invoices))
            if consolidated and field.name in SHIPMENTS.fields:
                groups = [invoice[SHIPMENTS.name] or [invoice] for invoice in invoices]
                values, presence = _column(groups, list(chain.from_iterable(groups)), field.name)
            _count(profile, field.name, field, values, presence)
        if self._line_fields:
            groups = list(map(_LINES, invoices))
            _fill(profile, LINE_ITEMS.name, [group or None for group in groups])
            groups = list(filter(None, groups))
            lines = list(chain.from_iterable(groups))
            for field in self._line_fields:
                name = f"{LINE_ITEMS.profiled_as}{field.name}"
                _count(profile, name, field, *_column(groups, lines, field.name))
        self._add_amounts(invoices, profile)
        _add_flags(invoices, profile)
        for field in self._fields:
            if field.statistic == "sizes":
                _spellings(profile, field, invoices)

    def _add_amounts(self, invoices: list[Values], profile: RecordProfile) -> None:
        """Their sizes are kept by currency."""
        by_currency: dict[str, list[Values]] = {}
        for invoice in invoices:
            by_currency.setdefault(invoice["currency"] or "", []).append(invoice)
        for currency, group in by_currency.items():
            lines = list(chain.from_iterable(map(_LINES, group)))
            levels = (("", self._fields, group), (LINE_ITEMS.profiled_as, self._line_fields, lines))
            for prefix, fields, members in levels:
                for field in fields:
                    if field.statistic == "sizes" and field.kind in SCALES:
                        name, values = f"{prefix}{field.name}", map(itemgetter(field.name), members)
                        _magnitudes(profile, name, currency, values, SCALES[field.kind])


def _add_flags(invoices: list[Values], profile: RecordProfile) -> None:
    sound = len(invoices) - list(map(itemgetter("unexplained_amount"), invoices)).count(None)
    for invoice in filter(itemgetter("flags"), invoices):
        for flag in invoice["flags"]:
            fill = profile.fills.get(_INDEXES.sub("", flag["field"]), Fill())
            if flag["code"] == FlagCode.UNBALANCED:
                profile.balances["gap" if invoice["total_amount"] else "zero"] += 1
                sound -= invoice["unexplained_amount"] is not None
            elif flag["code"] == FlagCode.OUT_OF_RANGE:
                fill.out_of_range += 1
            else:
                fill.flagged += 1
    if sound:
        profile.balances["sound"] += sound


def _spellings(profile: RecordProfile, field: Field, invoices: list[Values]) -> None:
    name, is_amount = field.name, field.kind == "amount"
    other = "weight_lbs" if is_amount else "total_amount"
    shift, other_shift = (AMOUNT_SCALE, 0) if is_amount else (0, AMOUNT_SCALE)
    found = []
    for invoice in invoices:
        value, beside, spelt = invoice[name], invoice[other], invoice[SPELLINGS].get(name)
        if value and spelt:
            decimals, significant = spelt[0](spelt[1])
            if is_amount and significant < decimals:
                digits = str(gcd(value, *filter(None, map(_AMOUNT, _LINES(invoice)))))
                significant = AMOUNT_SCALE - len(digits) + len(digits.rstrip("0"))
            size = floor(BINS_PER_DECADE * (log10(abs(value)) - shift))
            beside = floor(BINS_PER_DECADE * (log10(abs(beside)) - other_shift)) if beside else None
            found.append((invoice["currency"] or "", decimals, significant, size, beside))
    if found and len(known := profile.spellings.setdefault(name, Counter())) < _MAX_SPELLINGS:
        known.update({Spelling(*key): count for key, count in Counter(found).items()})


def _count(
    profile: RecordProfile, name: str, field: Field, values: list[Any], presence: list[Any]
) -> None:
    _fill(profile, name, presence)
    if field.statistic == "codes":
        _codes(profile, name, values)
    elif field.kind == "date":
        if days := [day for day in values if day is not None]:
            profile.days.setdefault(name, Counter()).update(days)
    elif field.statistic == "sizes" and field.kind not in SCALES:
        _magnitudes(profile, name, "", values, 0)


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
        fill.trailing_empty = [value is None for value in values[::-1]].index(False)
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
