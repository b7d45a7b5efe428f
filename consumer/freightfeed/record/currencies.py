"""Currencies: their ISO 4217 codes, their signs and their minor units."""

from iso4217 import Currency

# Withdrawn, but still on invoices that may be audited.
_PLACES = dict.fromkeys(("ANG", "BGN", "HRK"), 2)
_PLACES |= {each.code: each.exponent for each in Currency if each.exponent is not None}
CODES = sorted(_PLACES)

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


def minor_places(currency: str | None) -> int:
    return _PLACES.get(currency or "", 2)
