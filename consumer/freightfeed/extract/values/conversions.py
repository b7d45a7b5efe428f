"""Turning a field's text into its canonical value."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

from freightfeed.extract.values.dates import EPOCH, date_reader
from freightfeed.extract.values.numbers import (
    Notation,
    count_reader,
    decimal_reader,
    number_reader,
    unless_separator_matters,
)
from freightfeed.extract.values.plausibility import checked
from freightfeed.mapping.countries import ALPHA_2
from freightfeed.mapping.sources import Conventions, Source
from freightfeed.mapping.tables import OTHERWISE, by_code, code_key
from freightfeed.record.fields import NUMERIC, SCALES, Field, Role, factor_of
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.text_cache import cached

Convert = Callable[[str], Any]
"""Gives the value in its stored form; None for no value. Raises Flagged."""

TEXT = Field("", "text", "")
UNIT = Field("", "text", "A measure's unit.")
_RECURRING = ("code", "word", "currency", "country", "date", "boolean", "count")
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "n", "0"), False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Style:
    """The options that pass down from the mapping to a field and on to its sources."""

    field: Field = TEXT
    date_formats: list[str] | None = None
    decimal_separator: str | None = None
    thousands_separator: str | None = None
    null_values: list[str] | None = None
    default_unit: str | None = None
    currency_at: list[str] | None = None
    implied_decimals: int | None = None
    pick: str | None = None
    separator: str = " "
    unit: Source | None = None
    lookup: str | None = None
    check_plausibility: bool = True

    def under(self, owner: Conventions) -> "Style":
        own = {name: getattr(owner, name, None) for name in _OPTIONS & owner.model_fields_set}
        return replace(self, **{name: value for name, value in own.items() if value is not None})

    def of(self, field: Field) -> "Style":
        """The style for this field. The mapping's top-level `default_unit` is for weights only."""
        unit = self.default_unit if field.kind == "weight" else None
        return replace(self, field=field, default_unit=unit)

    @property
    def notation(self) -> Notation:
        separator = self.decimal_separator or "."
        return Notation(separator, self.thousands_separator, self.implied_decimals)

    @property
    def assumes_point(self) -> bool:
        """Whether it is for numbers, and the mapping says nothing of their separators."""
        is_stated = self.decimal_separator or self.thousands_separator is not None
        return self.field.kind in NUMERIC and not is_stated

    @property
    def role(self) -> Role | None:
        """The field's role, unless its values are not to be checked."""
        return self.field.role if self.check_plausibility else None

    def for_text(self, field: Field = TEXT) -> "Style":
        """The style of a unit, or of a part of a join."""
        return Style(field=field, null_values=self.null_values)

    def for_factor(self) -> "Style":
        """The style of a factor of a product, which inherits only the `Conventions` options."""
        own = {name: getattr(self, name) for name in Conventions.model_fields}
        return Style(field=factor_of(self.field), **own)


_OPTIONS = {option.name for option in fields(Style)}


class Converters:
    """One mapping's converters. Sources that convert alike share one function and its cache."""

    def __init__(self, lookups: dict[str, dict[str, str]], doubts_point: bool = False) -> None:
        """With `doubts_point`, flag numbers such as 1,250 that depend on the decimal mark."""
        self._lookups, self._doubts_point = lookups, doubts_point
        self._known: dict[Any, Convert | None] = {}

    def of(self, style: Style) -> Convert | None:
        """The converter for this style, or None if the text needs no conversion."""
        field, lists = style.field, (style.date_formats, style.null_values)
        meaning = field.kind, field.choices, field is UNIT, style.role, style.assumes_point
        key = meaning, style.notation, style.lookup, repr(lists)
        if key not in self._known:
            self._known[key] = self._new(style)
        return self._known[key]

    def _new(self, style: Style) -> Convert | None:
        convert = _by_kind(style)
        if convert and self._doubts_point and style.assumes_point:
            convert = unless_separator_matters(convert)
        if style.lookup is not None:
            unknown = FlagCode.UNKNOWN_UNIT if style.field is UNIT else FlagCode.UNKNOWN_CODE
            convert = _looked_up(style.lookup, self._lookups[style.lookup], convert or str, unknown)
        if style.null_values:
            convert = _unless_null({code_key(text) for text in style.null_values}, convert or str)
        if style.role:
            convert = checked(style.role, convert)
        recurs = style.lookup or style.field.statistic == "codes" or style.field.kind in _RECURRING
        return cached(convert) if convert and recurs else convert


def constant(text: str, style: Style) -> Any:
    """A value that the mapping itself gives."""
    if style.field.kind == "date":
        return (date.fromisoformat(text) - EPOCH).days
    return (_by_kind(Style(field=style.field)) or str)(text)


def _by_kind(style: Style) -> Convert | None:
    kind, notation = style.field.kind, style.notation
    if kind in SCALES:
        return decimal_reader(notation, kind)
    if kind in NUMERIC:
        return count_reader(notation) if kind == "count" else number_reader(notation)
    if kind == "date":
        return date_reader(style.date_formats or ())
    if style.field.choices:
        return _one_of({choice: choice for choice in style.field.choices})
    return _BY_KIND.get(kind)


def _currency(text: str) -> str:
    if len(text) == 3 and text.isalpha() and text.isascii():
        return text.upper()
    hint = "not a three-letter currency code; a `lookup` can translate it"
    raise Flagged(FlagCode.UNKNOWN_CODE, text, hint)


def _country(text: str) -> str:
    code = ALPHA_2.get(text.upper())
    if code is None:
        hint = "not an ISO 3166 country code; a `lookup` can translate it"
        raise Flagged(FlagCode.UNKNOWN_CODE, text, hint)
    return code


def _one_of(choices: dict[str, Any]) -> Convert:
    def convert(text: str) -> Any:
        if (choice := text.lower()) in choices:
            return choices[choice]
        hint = f"not one of {', '.join(choices)}; a `lookup` can translate it"
        raise Flagged(FlagCode.UNKNOWN_CODE, text, hint)

    return convert


_BY_KIND: dict[str, Convert] = {
    "code": str.upper,
    "word": str.lower,
    "currency": _currency,
    "country": _country,
    "boolean": _one_of(_BOOLEANS),
}


def _looked_up(name: str, entries: dict[str, str], then: Convert, unknown: FlagCode) -> Convert:
    table = by_code(entries)
    otherwise = table.pop(OTHERWISE, None)

    def convert(text: str) -> Any:
        value = table.get(code_key(text), otherwise)
        if value is None:
            hint = f"the mapping does not know this code; it belongs under `lookups.{name}`"
            raise Flagged(unknown, text, hint)
        return then(value) if value else None

    return convert


def _unless_null(nulls: set[str], then: Convert) -> Convert:
    return lambda text: None if code_key(text) in nulls else then(text)
