"""Currencies: their ISO 4217 codes, their signs and their minor units."""

CODES = """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL
BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP
GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR
KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR
MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK
SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES
VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG""".split()  # noqa: SIM905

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

_DECIMALS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
}
_DECIMALS_OF = {code: places for places, codes in _DECIMALS.items() for code in codes.split()}


def meanings(mark: str) -> frozenset[str]:
    """The currencies that a code or a sign, in capitals, may stand for."""
    return SIGNS.get(mark) or frozenset([mark])


def minor_places(currency: str | None) -> int:
    return _DECIMALS_OF.get(currency or "", 2)
