"""Reading numbers by a mapping's conventions, exactly or not at all."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from freightfeed.extract.flags import FlagCode, Flagged

SCALE = 6
"""Amounts are whole millionths, the unscaled form of Avro's decimal(18,6)."""
AMOUNT_BOUND = 10**18

_CURRENCY_CODES = """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL
BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP
GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR
KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR
MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK
SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES
VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG""".split()  # noqa: SIM905
_CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|MX|HK|[ACRS])?\$|[£¥\u20a0-\u20c0]"
    rf"|\b(?:{'|'.join(_CURRENCY_CODES)}|KR\b\.?|ZŁ|KČ)(?!\w)"
)
_PARTS = re.compile(
    r"([^0-9]*?)((?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?(?:[.,]$)?)([^0-9]*)"
)
_PLAIN_MARKS = str.maketrans("\u00a0\u202f\u2009\u2019\u2212\u2013", "   '--")
# What may stand around the digits, whose place is marked #.
_SIGNS = {"#": 1, "+#": 1, "#+": 1, "#DR": 1, "-#": -1, "#-": -1, "(#)": -1, "#CR": -1}
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D)\d{3}(?:\1\d{3})*|[1-9]\d?(,)(?:\d\d,)+\d{3}")
_MAX_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Notation:
    decimal_separator: str = "."
    thousands_separator: str | None = None
    implied_decimals: int | None = None


def _exact(text: str, notation: Notation, money: bool) -> tuple[int, int] | None:
    """The number as its digits and how many of them are decimals."""
    parts = _PARTS.fullmatch(text.translate(_PLAIN_MARKS)) if len(text) <= _MAX_LENGTH else None
    if not parts or "#" in text:
        return None
    around = f"{parts[1]}#{parts[3]}".upper()
    if money:
        around = _CURRENCY.sub("", around)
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
        return None if mark else (sign * int(whole), notation.implied_decimals)
    return sign * int(whole + fraction), len(fraction)


def _read(text: str, notation: Notation, money: bool) -> tuple[int, int]:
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


def amount_reader(notation: Notation) -> Callable[[str], int]:
    """Reads an amount as millionths."""
    separator = notation.decimal_separator
    longest_plain = 0 if notation.implied_decimals else 12
    factors: list[int] = [10 ** (SCALE - decimals) for decimals in range(SCALE + 1)]

    def read(text: str) -> int:
        whole, _, fraction = text.partition(separator)
        digits, decimals = whole + fraction, len(fraction)
        if digits.isdigit() and len(text) <= longest_plain and decimals <= SCALE and text.isascii():
            return int(digits) * factors[decimals]
        number, decimals = _read(text, notation, money=True)
        amount, rest = divmod(number * factors[0], int(10**decimals))
        if rest or abs(amount) >= AMOUNT_BOUND:
            raise too_precise(text)
        return amount

    return read


def too_precise(raw: str | None) -> Flagged:
    hint = "an amount has at most 12 digits before the mark and 6 after, and is never rounded"
    return Flagged(FlagCode.EXCESS_PRECISION, raw, hint)


def number_reader(notation: Notation) -> Callable[[str], float]:
    """Reads a weight or a class."""
    separator = notation.decimal_separator
    longest_plain = 0 if notation.implied_decimals else _MAX_LENGTH

    def read(text: str) -> float:
        if (
            text.replace(separator, "", 1).isdigit()
            and len(text) <= longest_plain
            and text.isascii()
        ):
            return float(text.replace(separator, "."))
        number, decimals = _read(text, notation, money=False)
        return float(number / 10**decimals)

    return read
