"""Converting weights to pounds."""

from functools import lru_cache

from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.mapping.units import POUNDS_PER_UNIT


@lru_cache(maxsize=64)
def pounds_per(unit: str | None) -> float:
    if unit is None:
        hint = "the weight has no unit; set `default_unit` if it is always the same"
        raise Flagged(FlagCode.UNKNOWN_UNIT, None, hint)
    factor = POUNDS_PER_UNIT.get(unit.lower().removesuffix("."))
    if factor is None:
        hint = "not a known unit of weight; a `lookup` on `unit` can translate it"
        raise Flagged(FlagCode.UNKNOWN_UNIT, unit, hint)
    return factor
