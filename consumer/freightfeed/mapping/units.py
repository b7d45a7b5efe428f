"""Units of weight and of length, each as a number of the unit that the record uses."""

from freightfeed.record.fields import Kind

_KILOGRAM = 1 / 0.45359237
_INCH, _MILE = 254, 16_093_440  # In tenths of a millimetre, so that these are exact.


def _table(sizes: dict[str, float], unit: float = 1) -> dict[str, float]:
    return {name: size / unit for names, size in sizes.items() for name in names.split()}


# Ambiguous codes need a lookup: "ton" and "t" (short, long or metric), "l" (pounds or litres).
POUNDS_PER_UNIT = _table(
    {
        "lb lbs lbr pound pounds": 1.0,
        "kg kgs kgm kilo kilos kilogram kilograms": _KILOGRAM,
        "g grm gram grams": _KILOGRAM / 1000,
        "oz onz ounce ounces": 1 / 16,
        "tne tonne tonnes": _KILOGRAM * 1000,
        "stn": 2000.0,
        "ltn": 2240.0,
    }
)
_LONG: dict[str, float] = {
    "km kms kmt kilometer kilometers kilometre kilometres": 10_000_000,
    "mi smi mile miles": _MILE,
    "nmi": 18_520_000,
    "mtr meter meters metre metres": 10_000,
}
_SHORT: dict[str, float] = {
    "in inh inch inches": _INCH,
    "ft fot foot feet": 12 * _INCH,
    "yd yrd yard yards": 36 * _INCH,
    "mm mmt": 10,
    "cm cmt centimeter centimeters centimetre centimetres": 100,
    "m": 10_000,  # Only for lengths: in a distance, it means miles as often as metres.
}
UNITS: dict[Kind, dict[str, float]] = {
    "weight": POUNDS_PER_UNIT,
    "length": _table(_SHORT | _LONG, _INCH),
    "distance": _table(_LONG, _MILE),
}
