"""Currencies: their ISO 4217 codes, their signs and their minor units."""

from functools import cache

_SIGNS = {
    "$": """ARS AUD BBD BMD BND BRL BSD BZD CAD CLP COP CUP CVE DOP FJD GYD HKD JMD KYD LRD MOP MXN
        NAD NIO NZD SBD SGD SRD TOP TTD TWD USD UYU WST XCD ZWG""",
    "US$": "USD", "CA$": "CAD", "C$": "CAD NIO", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD",
    "MX$": "MXN", "HK$": "HKD", "R$": "BRL", "S$": "SGD",
    "£": "EGP FKP GBP GIP LBP SDG SHP SSP SYP", "¥": "CNY JPY", "€": "EUR",
    "₹": "INR", "₨": "INR LKR MUR NPR PKR SCR", "₩": "KPW KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS",
    "₫": "VND", "₱": "PHP", "₴": "UAH", "₦": "NGN", "₡": "CRC", "₲": "PYG", "₸": "KZT", "₭": "LAK",
    "₮": "MNT", "₵": "GHS", "₼": "AZN", "₾": "GEL",
    "KR": "DKK ISK NOK SEK", "KR.": "DKK ISK NOK SEK", "ZŁ": "PLN", "KČ": "CZK",
}  # fmt: skip
SIGNS = {sign: frozenset(codes.split()) for sign, codes in _SIGNS.items()}


def meanings(mark: str) -> frozenset[str]:
    """The currencies that a code or a sign, in capitals, may stand for."""
    return SIGNS.get(mark) or frozenset([mark])


@cache
def places_by_code() -> dict[str, int]:
    from iso4217 import Currency  # It parses its table at import, and most files never need that.

    withdrawn = dict.fromkeys(("ANG", "BGN", "HRK"), 2)  # Still on invoices that may be audited.
    return withdrawn | {each.code: each.exponent for each in Currency if each.exponent is not None}


def minor_places(currency: str | None) -> int:
    return places_by_code().get(currency or "", 2)
