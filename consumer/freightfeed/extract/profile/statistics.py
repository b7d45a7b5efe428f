"""The part of a profile that comes from values: fill rates, traits, magnitudes and code lists.

Invoices are counted a batch at a time and a column at a time, which keeps the loops in C.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import chain, repeat
from math import floor, gcd, log10
from operator import itemgetter, mul, sub
from typing import Any, Final, NamedTuple

from freightfeed.extract.profile.counts import (
    BINS_PER_DECADE,
    MAX_CODE_LENGTH,
    MAX_CODE_VALUES,
    Fill,
    RecordProfile,
    Spelling,
    Tally,
)
from freightfeed.extract.profile.own_numbers import NumberUses, hashed_use
from freightfeed.extract.profile.traits import (
    MISSING_IN_MEMBER,
    OF_FLAGS,
    TRAITS_OF,
    Column,
    counted,
)
from freightfeed.mapping.model import Definition, field_sources, group_sources
from freightfeed.record import cancellations
from freightfeed.record.fields import AMOUNT_SCALE, SCALES, Field, Group
from freightfeed.record.flags import FlagCode
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.values import Values

SPELLINGS: Final = "_spellings"
"""Key in an invoice: the `Notes.spellings` that were collected while it was read."""
PLACEHOLDERS: Final = "_placeholders"
"""Key in an invoice: the `Notes.placeholders` that were collected while it was read."""
PARTS: Final = "_parts"
"""Key in a long invoice: a function that yields each slice as a partial invoice."""
_Flags = dict[str, dict[str, int]]
_Presence = dict[str, list[Any]]
"""By field, a value for each invoice, which is None if the invoice lacks the field."""
_MAX_SPELLINGS = 100_000
_AMOUNT = itemgetter("amount")
_PURPOSE = itemgetter("purpose")
_LINES = itemgetter(LINE_ITEMS.name)
_SHIPMENTS = itemgetter(SHIPMENTS.name)
_PLACEHOLDERS = itemgetter(PLACEHOLDERS)
_as_spelling: Any = partial(tuple.__new__, Spelling)  # Several times as quick as the constructor.
_INDEXES = re.compile(rf"^{SHIPMENTS.name}\[\d+\]\.|\[\d+\]")


def _mapped(definition: Definition, group: Group) -> set[str]:
    return {name for s in group_sources(definition, group) for name in field_sources(s, group)}


class CountedField(NamedTuple):
    name: str
    """Its name in a profile, such as `line_items.amount`."""
    field: Field


class CountedFields(NamedTuple):
    """The fields that a mapping fills."""

    of_invoices: list[CountedField]
    """These include the fields of shipments."""
    of_charges: list[CountedField]


def counted_fields(definition: Definition) -> CountedFields:
    def of(group: Group, mapped: set[str]) -> list[CountedField]:
        fields = [field for name, field in group.values.items() if name in mapped]
        return [CountedField(f"{group.profiled_as}{f.name}", f) for f in fields]

    at_top = {*definition.fields, *_mapped(definition, SHIPMENTS)}
    if definition.scac:
        at_top.add("scac")
    in_charges = _mapped(definition, LINE_ITEMS)
    return CountedFields(of(INVOICE, at_top), of(LINE_ITEMS, in_charges))


class Statistics:
    """Adds one file's records of one type to their profile."""

    def __init__(self, fields: CountedFields, profile: RecordProfile) -> None:
        self._fields, self._profile = fields, profile
        self._uses: dict[str, NumberUses] = {}

    def add(self, invoices: list[Values]) -> None:
        if cancellations.CANCELLATION in map(_PURPOSE, invoices):
            cancelled = [each for each in invoices if each["purpose"] == cancellations.CANCELLATION]
            self._add_cancellations(cancelled)
            invoices = [each for each in invoices if each["purpose"] != cancellations.CANCELLATION]
        if invoices:
            self._add_bills(invoices)

    def _add_cancellations(self, invoices: list[Values]) -> None:
        """Count only fields that a cancellation needs, so other gaps cannot hold the file."""
        profile = self._profile
        for name, field in self._fields.of_invoices:
            if name in cancellations.NEEDED:
                values = list(map(itemgetter(name), invoices))
                _fill(profile, name, values)
                _count(profile, name, field, _without_nulls(values))
                flags = (flag for invoice in invoices for flag in invoice["flags"])
                profile.fills[name].flagged += sum(flag["field"] == name for flag in flags)

    def _add_bills(self, invoices: list[Values]) -> None:
        if PARTS in invoices[0]:  # A long invoice is always alone in its batch.
            return self._add_long(invoices[0])
        flags = _flags_by_field(invoices)
        presence = self._add_fields(invoices, self._fields.of_invoices, flags)
        presence |= self._add_charges(invoices, flags)
        self._profile.shipments += sum([len(each[SHIPMENTS.name]) or 1 for each in invoices])
        return self._add_wholes(invoices, presence, flags)

    def _add_long(self, invoice: Values) -> None:
        """Count a long invoice's shipments and charges slice by slice, and the rest once."""
        own = [each for each in self._fields.of_invoices if each.name not in SHIPMENTS.fields]
        shipped = [each for each in self._fields.of_invoices if each.name in SHIPMENTS.fields]
        all_flags = _flags_by_field([invoice])
        presence = self._add_fields([invoice], own, all_flags)
        presence |= self._add_charges([invoice], all_flags)
        divisor = gcd(*filter(None, map(_AMOUNT, _LINES(invoice))))
        for part in invoice[PARTS]():
            flags = _flags_by_field([part])
            found = self._add_charges([part], flags)
            if part[SHIPMENTS.name]:
                found |= self._add_fields([part], shipped, flags)
            for name, values in found.items():
                if not presence.get(name) or presence[name][0] is None:
                    presence[name] = values or presence.get(name, [])
            for name, by_code in flags.items():
                all_flags[name] = dict(Counter(all_flags.get(name, {})) + Counter(by_code))
            self._profile.shipments += len(part[SHIPMENTS.name])
            divisor = gcd(divisor, *filter(None, map(_AMOUNT, _LINES(part))))
        # `_spellings` needs only the greatest common divisor of the charges, so pass just that.
        self._add_wholes([invoice | {LINE_ITEMS.name: [{"amount": divisor}]}], presence, all_flags)

    def _add_fields(
        self, invoices: list[Values], fields: list[CountedField], flags: _Flags
    ) -> _Presence:
        profile, presence = self._profile, {}
        absent_words = list(chain.from_iterable(map(_PLACEHOLDERS, invoices)))
        shipped, shipments = [], invoices
        if any(map(_SHIPMENTS, invoices)):
            shipped = [invoice[SHIPMENTS.name] or [invoice] for invoice in invoices]
            shipments = list(chain.from_iterable(shipped))
        for name, field in fields:
            if shipped and name in SHIPMENTS.fields:
                values, presence[name] = _column(shipped, shipments, name)
            else:
                values = presence[name] = list(map(itemgetter(name), invoices))
            stated = _without_nulls(values)
            if not (stated or name in flags or absent_words or field.role == "own_number"):
                continue
            _count(profile, name, field, stated)
            column = Column(field, stated, flags.get(name, {}))
            if absent_words:
                column.absent_words = min(absent_words.count(name), len(values) - len(stated))
            if field.role == "own_number":
                column.overused = self._overused(name, invoices)
            _add_traits(profile, name, column, len(values))
        self._add_amounts(invoices, fields, False)
        return presence

    def _add_charges(self, invoices: list[Values], flags: _Flags) -> _Presence:
        if not self._fields.of_charges:
            return {}
        groups = list(map(_LINES, invoices))
        presence: _Presence = {LINE_ITEMS.name: [True if group else None for group in groups]}
        groups = list(filter(None, groups))
        lines = list(chain.from_iterable(groups))
        for name, field in self._fields.of_charges:
            values, presence[name] = _column(groups, lines, field.name)
            if (stated := _without_nulls(values)) or name in flags:
                _count(self._profile, name, field, stated)
                column = Column(field, stated, flags.get(name, {}))
                _add_traits(self._profile, name, column, len(values))
        self._add_amounts(invoices, self._fields.of_charges, True)
        return presence

    def _add_wholes(self, invoices: list[Values], presence: _Presence, flags: _Flags) -> None:
        """Add what is counted once for each invoice, however many members it has."""
        for name, values in presence.items():
            _fill(self._profile, name, values)
        for _, field in self._fields.of_invoices:
            if field.statistic == "sizes":
                _spellings(self._profile, field, invoices)
        _add_flags(self._profile, flags)
        _add_balances(self._profile, invoices)

    def _overused(self, name: str, invoices: list[Values]) -> int:
        """A supplement or a replacement takes its bill's number, so only originals are counted."""
        originals = [invoice for invoice in invoices if invoice["purpose"] == "original"]
        if name not in self._uses:
            self._uses[name] = NumberUses(name)
            if originals and originals[0][name]:
                self._profile.first_numbers[name] = hashed_use(name, originals[0])
        return self._uses[name].count_overused(originals)

    def _add_amounts(
        self, invoices: list[Values], fields: list[CountedField], of_charges: bool
    ) -> None:
        """Count the sizes of amounts, separately for each currency."""
        by_currency: dict[str, list[Values]] = {}
        for invoice in invoices:
            by_currency.setdefault(invoice["currency"] or "", []).append(invoice)
        for currency, group in by_currency.items():
            members = list(chain.from_iterable(map(_LINES, group))) if of_charges else group
            for name, field in fields:
                if field.statistic == "sizes" and field.kind in SCALES:
                    values = map(itemgetter(field.name), members)
                    _magnitudes(self._profile, name, currency, values, SCALES[field.kind])


def _without_nulls(values: list[Any]) -> list[Any]:
    return values if all(values) else [value for value in values if value is not None]


def _add_traits(profile: RecordProfile, name: str, column: Column, most: int) -> None:
    """`most` is the number of invoices, shipments or charges that the column is taken from."""
    stated = len(column.values) + max(sum(column.flags.values()), column.absent_words)
    if not stated:
        return
    traits = profile.traits
    profile.values[name] = profile.values.get(name, 0) + min(stated, most)
    for trait, count_in in TRAITS_OF[name].items():
        if trait in OF_FLAGS and not column.flags:
            continue
        hits = count_in(column)
        if isinstance(hits, dict):
            for variant, count in hits.items():
                key = trait, f"{name}|{variant}"
                traits[key] = traits.get(key, 0) + count
        elif hits:
            traits[trait, name] = traits.get((trait, name), 0) + hits


def _flags_by_field(invoices: list[Values]) -> dict[str, dict[str, int]]:
    """How many flags of each code there are, by the field's name in a profile."""
    counts: dict[str, dict[str, int]] = {}
    for flag in chain.from_iterable(map(itemgetter("flags"), invoices)):
        by_code = counts.setdefault(_INDEXES.sub("", flag["field"]), {})
        is_gap_in_member = flag["code"] == FlagCode.MISSING and "[" in flag["field"]
        code = MISSING_IN_MEMBER if is_gap_in_member else flag["code"]
        by_code[code] = by_code.get(code, 0) + 1
    return counts


def _add_flags(profile: RecordProfile, flags: dict[str, dict[str, int]]) -> None:
    for name, by_code in flags.items():
        if fill := profile.fills.get(name):
            out_of_range = by_code.get(FlagCode.OUT_OF_RANGE, 0)
            fill.out_of_range += out_of_range
            fill.flagged += sum(by_code.values()) - out_of_range
            fill.flagged -= by_code.get(FlagCode.UNBALANCED, 0)


def _add_balances(profile: RecordProfile, invoices: list[Values]) -> None:
    sound = len(invoices) - list(map(itemgetter("unexplained_amount"), invoices)).count(None)
    for invoice in filter(itemgetter("flags"), invoices):
        for flag in invoice["flags"]:
            if flag["code"] == FlagCode.UNBALANCED:
                profile.balances["gap" if invoice["total_amount"] else "zero"] += 1
                sound -= invoice["unexplained_amount"] is not None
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
    if found and len(known := profile.spellings.setdefault(name, Tally())) < _MAX_SPELLINGS:
        known.update(map(_as_spelling, found))


def _count(profile: RecordProfile, name: str, field: Field, values: list[Any]) -> None:
    """`values` holds no nulls."""
    if field.statistic == "codes":
        _codes(profile, name, values)
    elif field.kind == "date" and values:
        profile.days.setdefault(name, Tally()).update(values)
    elif field.statistic == "sizes" and field.kind not in SCALES:
        _magnitudes(profile, name, "", values, 0)


def _column(
    groups: list[list[Values]], members: list[Values], name: str
) -> tuple[list[Any], list[Any]]:
    """A field's value in every member, and per group True if any member has one, else None."""
    values = list(map(itemgetter(name), members))
    if all(values):
        return values, [True] * len(groups)
    if values.count(None) == len(values):
        return values, [None] * len(groups)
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
        bins = by_currency.get(currency) or by_currency.setdefault(currency, Tally())
        scaled = map(floor, map(mul, map(log10, sizes), repeat(float(BINS_PER_DECADE))))
        bins.update(map(sub, scaled, repeat(BINS_PER_DECADE * scale)))


def _codes(profile: RecordProfile, name: str, values: list[Any]) -> None:
    for value, count in counted(values).items():
        codes = profile.codes.get(name) or profile.codes.setdefault(name, Tally())
        code = value[:MAX_CODE_LENGTH] if isinstance(value, str) else f"{value:g}"
        if len(codes) < MAX_CODE_VALUES or code in codes:
            codes[code] = codes.get(code, 0) + count
