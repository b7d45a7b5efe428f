"""Units of weight."""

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
