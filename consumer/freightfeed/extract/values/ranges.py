"""Checking a number against its source's `min` and `max`, or against its field's own limits."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor, inf
from typing import Any

from freightfeed.mapping.sources import Source
from freightfeed.record.fields import SCALES, Field
from freightfeed.record.flags import FlagCode, Flagged


def range_check(source: Source, field: Field) -> Callable[[Any], Flagged | None] | None:
    """A function that gives the flag for a value out of range. None if every value is allowed."""
    limits = field.limits if source.check_plausibility is not False else None
    least = limits[0] if limits and source.min is None else source.min
    most = limits[1] if limits and source.max is None else source.max
    if least is None and most is None:
        return None
    scale = SCALES.get(field.kind, 0)
    # Whole numbers in the stored form, between which a value passes without decimal arithmetic.
    low = -inf if least is None else ceil(Fraction(least) * 10**scale)
    high = inf if most is None else floor(Fraction(most) * 10**scale)

    def check(value: Any) -> Flagged | None:
        if low <= value <= high:
            return None
        number = Decimal(repr(value)).scaleb(-scale)
        raw = f"{number.normalize():f}"
        if least is not None and number < least:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"below `min: {least}`")
        if most is not None and number > most:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"above `max: {most}`")
        return None

    return check
