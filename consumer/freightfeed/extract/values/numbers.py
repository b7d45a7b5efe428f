"""Reading numbers by a mapping's conventions, exactly or not at all."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Final

from freightfeed.record.currencies import places_by_code
from freightfeed.record.fields import AMOUNT_SCALE, FINE_SCALE, SCALES, Kind
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.money import FINE_BOUND, Written, as_amount, too_precise

_PARTS = re.compile(
    r"([^0-9]*?)((?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?(?:[.,]$)?)([^0-9]*)"
)
_PLAIN_MARKS = str.maketrans("\u00a0\u202f\u2009\u2019\u2212\u2013", "   '--")
# What may stand around the digits, whose place is marked #.
_SIGNS = {"#": 1, "+#": 1, "#+": 1, "#DR": 1, "-#": -1, "#-": -1, "(#)": -1, "#CR": -1}
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D)\d{3}(?:\1\d{3})*|[1-9]\d?(,)(?:\d\d,)+\d{3}")
_NO_DIGIT = re.compile("[^0-9]")
_MAX_LENGTH: Final = 100
_LONGEST_PLAIN: Final = 12  # A number this short cannot overflow any kind of field.


@dataclass(frozen=True, slots=True)
class Notation:
    decimal_separator: str = "."
    thousands_separator: str | None = None
    implied_decimals: int | None = None


_Exact = tuple[int, int, frozenset[str]]
"""A number's digits, how many of them are decimals, and the currency marks beside it."""


@cache
def _currency_mark() -> re.Pattern[str]:
    return re.compile(
        r"(?:US|CA|AU|NZ|MX|HK|[ACRS])?\$|[£¥\u20a0-\u20c0]"
        rf"|\b(?:{'|'.join(sorted(places_by_code()))}|KR\b\.?|ZŁ|KČ)(?!\w)"
    )


def _exact(text: str, notation: Notation, money: bool) -> _Exact | None:
    parts = _PARTS.fullmatch(text.translate(_PLAIN_MARKS)) if len(text) <= _MAX_LENGTH else None
    if not parts or "#" in text:
        return None
    around = f"{parts[1]}#{parts[3]}".upper()
    marks = frozenset(_currency_mark().findall(around) if money and around not in _SIGNS else ())
    if marks:
        around = _currency_mark().sub("", around)
    sign = _SIGNS.get("".join(around.split()))
    whole, mark, fraction = parts[2].partition(notation.decimal_separator)
    if sign is None or (fraction and not fraction.isdigit()):
        return None
    if whole and not whole.isdigit():
        grouped = _GROUPED.fullmatch(whole)
        if not grouped or notation.thousands_separator not in (None, grouped[1] or grouped[2]):
            return None
        whole = whole.replace(grouped[1] or grouped[2], "")
    if notation.implied_decimals:
        return None if mark else (sign * int(whole), notation.implied_decimals, marks)
    return sign * int(whole + fraction), len(fraction), marks


def _read(text: str, notation: Notation, money: bool) -> _Exact:
    if number := _exact(text, notation, money):
        return number
    other = "," if notation.decimal_separator == "." else "."
    remedies = {
        "without `implied_decimals`": replace(notation, implied_decimals=None),
        f'with `decimal_separator: "{other}"`': Notation(other),
        "without `thousands_separator`": replace(notation, thousands_separator=None),
    }
    for remedy, changed in remedies.items():
        if _exact(text, changed, money):
            raise Flagged(FlagCode.BAD_NUMBER, text, f"it would be read {remedy}")
    hint = "not a number; if it means that there is none, list it under `null_values`"
    raise Flagged(FlagCode.BAD_NUMBER, text, hint)


def has_decimal_comma(flag: Flagged) -> bool:
    """Whether it is about a number that only a decimal comma can explain, such as 12,50."""
    text = flag.raw if flag.code == FlagCode.BAD_NUMBER else None
    return bool(text and _exact(text, Notation(","), True) and not _exact(text, Notation(), True))


def unless_separator_matters(read: Callable[[str], object]) -> Callable[[str], object]:
    """`read`, but it flags a number such as 1,250 or 1.250, which each mark reads differently."""

    def read_or_flag(text: str) -> object:
        point, comma = _exact(text, Notation(), True), _exact(text, Notation(","), True)
        if point and comma and point != comma:
            hint = "another number in this record has a decimal comma; set `decimal_separator`"
            raise Flagged(FlagCode.AMBIGUOUS, text, hint)
        return read(text)

    return read_or_flag


def decimal_reader(notation: Notation, kind: Kind = "amount") -> Callable[[str], int | Written]:
    """Reads an exact number as a scaled int, or as Written if it has a currency or won't fit."""
    separator, scale, money = notation.decimal_separator, SCALES[kind], kind != "decimal"
    implied = notation.implied_decimals or 0
    # For the fast path: the scaling factor for each number of written decimals.
    factors: dict[int, int] = {n: 10 ** (scale - n) for n in range(0 if implied else scale + 1)}
    implied_factor: int = 10 ** (scale - implied) if 0 < implied <= scale else 0

    def read(text: str) -> int | Written:
        if len(text) <= _LONGEST_PLAIN and text.isascii():
            whole, _, fraction = text.partition(separator)
            if (digits := whole + fraction).isdigit():
                if factor := factors.get(len(fraction)):
                    return int(digits) * factor
                if implied_factor and digits == text:
                    return int(digits) * implied_factor
        number, decimals, marks = _read(text, notation, money)
        fine, rest = divmod(number * 10**FINE_SCALE, 10**decimals)
        if rest or abs(fine) >= FINE_BOUND:
            raise too_precise(text, kind)
        stored: int | None = as_amount(fine) if scale == AMOUNT_SCALE else fine
        return Written(fine, marks, text) if marks or stored is None else stored

    return read


def spelling_reader(notation: Notation) -> Callable[[str], tuple[int, int]]:
    """Gives the decimals that a number is written with, and how many of them are significant."""

    def read(text: str) -> tuple[int, int]:
        whole, _, fraction = text.partition(notation.decimal_separator)
        digits = whole + fraction
        if not digits.isdigit():
            digits, fraction = _NO_DIGIT.sub("", digits), _NO_DIGIT.sub("", fraction)
        decimals = notation.implied_decimals or len(fraction)
        return decimals, decimals - len(digits) + len(digits.rstrip("0"))

    return read


def count_reader(notation: Notation) -> Callable[[str], int]:
    def read(text: str) -> int:
        number, decimals, _ = _read(text, notation, money=False)
        count, rest = divmod(number, 10**decimals)
        if rest:
            raise Flagged(FlagCode.BAD_NUMBER, text, "not a whole number")
        return checked_count(count, text)

    return read


def checked_count(count: int, raw: str | None) -> int:
    if abs(count) >= 2**31:
        raise Flagged(FlagCode.EXCESS_PRECISION, raw, "too large for a count")
    return count


def number_reader(notation: Notation) -> Callable[[str], float]:
    """Reads a measure or a freight class as a float."""
    separator = notation.decimal_separator
    longest_plain = 0 if notation.implied_decimals else _MAX_LENGTH

    def read(text: str) -> float:
        if (
            text.replace(separator, "", 1).isdigit()
            and len(text) <= longest_plain
            and text.isascii()
        ):
            return float(text.replace(separator, "."))
        number, decimals, _ = _read(text, notation, money=False)
        return float(number / 10**decimals)

    return read
