"""Units of weight."""

from freightfeed.extract.flags import FlagCode, Flagged

_KILOGRAM = 1 / 0.45359237

# Left to lookups: "ton" and "t" (short, long or metric) and "l" (pounds in X12, else litres).
POUNDS_PER_UNIT = {
    name: pounds
    for names, pounds in {
        "lb lbs lbr pound pounds": 1.0,
        "kg kgs kgm kilo kilos kilogram kilograms": _KILOGRAM,
        "g grm gram grams": _KILOGRAM / 1000,
        "oz onz ounce ounces": 1 / 16,
        "tne tonne tonnes": _KILOGRAM * 1000,
        "stn": 2000.0,
        "ltn": 2240.0,
    }.items()
    for name in names.split()
}


def pounds_per(unit: str | None) -> float:
    if unit is None:
        hint = "the weight has no unit; give `unit` a `default` if it is always the same"
        raise Flagged(FlagCode.UNKNOWN_UNIT, None, hint)
    factor = POUNDS_PER_UNIT.get(unit.lower().removesuffix("."))
    if factor is None:
        hint = "not a known unit of weight; a `lookup` on `unit` can translate it"
        raise Flagged(FlagCode.UNKNOWN_UNIT, unit, hint)
    return factor
