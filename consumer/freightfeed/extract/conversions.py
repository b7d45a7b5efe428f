"""Turning a field's text into its canonical value."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

from freightfeed.extract.dates import EPOCH, date_reader
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.numbers import Notation, amount_reader, number_reader
from freightfeed.mapping.canonical import CHOICES, COUNTRY_FIELDS, Kind
from freightfeed.mapping.countries import ALPHA_2
from freightfeed.mapping.model import Conventions, Source

Convert = Callable[[str], Any]
"""Gives text, millionths, days since 1970 or a float; None for no value. Raises Flagged."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Style:
    """The options that pass down from the mapping to a field and on to its sources."""

    name: str = ""
    kind: Kind = "text"
    date_formats: list[str] | None = None
    decimal_separator: str | None = None
    thousands_separator: str | None = None
    null_values: list[str] | None = None
    default_unit: str | None = None
    implied_decimals: int | None = None
    pick: str | None = None
    unit: Source | None = None
    lookup: str | None = None

    def under(self, owner: Conventions) -> "Style":
        own = {option.name: getattr(owner, option.name, None) for option in fields(self)}
        return replace(self, **{name: value for name, value in own.items() if value is not None})

    def of(self, name: str, kind: Kind) -> "Style":
        return replace(self, name=name, kind=kind)

    def for_text(self, name: str = "") -> "Style":
        """The style of a unit, or of a part of a join."""
        return Style(name=name, null_values=self.null_values)


def converter(style: Style, lookups: dict[str, dict[str, str]]) -> Convert | None:
    """None where the text is the value."""
    convert = _by_kind(style)
    if style.lookup is not None:
        unknown = FlagCode.UNKNOWN_UNIT if style.name == "unit" else FlagCode.UNKNOWN_CODE
        convert = _looked_up(style.lookup, lookups[style.lookup], convert or str, unknown)
    if style.null_values:
        return _unless_null({text.casefold() for text in style.null_values}, convert or str)
    return convert


def constant(text: str, style: Style) -> Any:
    """A value that the mapping itself gives."""
    if style.kind == "date":
        return (date.fromisoformat(text) - EPOCH).days
    return (_by_kind(Style(name=style.name, kind=style.kind)) or str)(text)


def _by_kind(style: Style) -> Convert | None:
    notation = Notation(
        style.decimal_separator or ".", style.thousands_separator, style.implied_decimals
    )
    if style.kind == "amount":
        return amount_reader(notation)
    if style.kind in ("weight", "number"):
        return number_reader(notation)
    if style.kind == "date":
        return date_reader(style.date_formats or ())
    if style.name in CHOICES:
        return _one_of(CHOICES[style.name])
    if style.name == "currency":
        return _currency
    if style.name in COUNTRY_FIELDS:
        return _country
    return str.upper if style.kind == "code" else None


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


def _one_of(choices: tuple[str, ...]) -> Convert:
    def convert(text: str) -> str:
        if (choice := text.lower()) in choices:
            return choice
        hint = f"not one of {', '.join(choices)}; a `lookup` can translate it"
        raise Flagged(FlagCode.UNKNOWN_CODE, text, hint)

    return convert


def _looked_up(name: str, entries: dict[str, str], then: Convert, unknown: FlagCode) -> Convert:
    table = {key.strip().casefold(): value for key, value in entries.items()}
    otherwise = table.pop("*", None)

    def convert(text: str) -> Any:
        value = table.get(text.casefold(), otherwise)
        if value is None:
            raise Flagged(unknown, text, f"not in `lookups.{name}`")
        return then(value) if value else None

    return convert


def _unless_null(nulls: set[str], then: Convert) -> Convert:
    return lambda text: None if text.casefold() in nulls else then(text)
