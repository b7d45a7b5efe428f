"""The factors that convert a file's units to the record's pounds, inches, miles and cubic feet."""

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
# A gallon needs a lookup too, since it may be American (gll) or imperial (gli).
_VOLUMES: dict[str, float] = {
    "ft3 ft³ ftq cf cft cuft cbf": (12 * _INCH) ** 3,
    "in3 in³ inq ci cuin": _INCH**3,
    "yd3 yd³ ydq cy cuyd": (36 * _INCH) ** 3,
    "m3 m³ mtq cr cbm": 10_000**3,
    "dm3 dm³ dmq l lt ltr liter liters litre litres": 1000**3,
    "cm3 cm³ cmq cc ccm ml mlt": 100**3,
    "mm3 mm³ mmq": 10**3,
    "hl hlt": 100 * 1000**3,
    "gll": 231 * _INCH**3,
    "gli": 4_546_090_000,
}
_CUBES = {
    f"cubic {name}": size**3 / (12 * _INCH) ** 3 for name, size in _table(_SHORT | _LONG).items()
}
UNITS: dict[Kind, dict[str, float]] = {
    "weight": POUNDS_PER_UNIT,
    "length": _table(_SHORT | _LONG, _INCH),
    "distance": _table(_LONG, _MILE),
    "volume": _table(_VOLUMES, (12 * _INCH) ** 3) | _CUBES,
}


def unit_factor(kind: Kind, code: str) -> float | None:
    """None if the code is not a known unit of this kind of measure."""
    return UNITS[kind].get(code.lower().removesuffix("."))
