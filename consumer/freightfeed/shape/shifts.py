"""How far one file's amounts or weights lie from the learned ones, and what that is worth."""

from collections.abc import Collection
from math import log10, sqrt
from typing import NamedTuple

from freightfeed.shape.rates import Z
from freightfeed.shape.sizes import Sample, Size, spread

MOST_PER_RECORD = 2.0
"""The evidence that one record can give, so that a few outsize invoices hold nothing."""
NEARLY = 0.75
"""A shift counts as the unit's factor from this share of it, in decades."""
DEVIATIONS = 6.5
"""Where whole files vary, one counts as a single record unless it lies this many of their
deviations beyond the learned range."""
ALWAYS_STANDS_OUT = 1.2
"""Decades beyond that range that are enough however much files vary: 16 times."""


class Shift(NamedTuple):
    fall: float
    """The log-likelihood ratio of a jump down, against the lowest level that was learned."""
    rise: float
    weight: int
    usual: float
    decades: float
    """From `usual` to the file's mean."""
    chance: float
    """How much of that may be chance."""
    below: float
    """How far under `usual` the learned range goes."""
    above: float
    crowding: float
    """Decades by which the number of values in a record has grown."""

    @staticmethod
    def of(size: Size, main: Size, sample: Sample, unit: float) -> "Shift":
        """`main` is the field's commonest type and currency, which shows best how files vary."""
        usual = spread(size) if size is main else spread(size).at_least(spread(main))
        weight = sample.weight
        decades, variance = sample.mean - usual.mean, usual.variance_of_mean(weight)
        slope = max(0.0, unit - usual.margin) / variance
        halfway = (unit + usual.margin) / 2
        far = max(NEARLY * unit, min(DEVIATIONS * usual.between_files, ALWAYS_STANDS_OUT))

        def evidence(beyond: float) -> float:
            most = MOST_PER_RECORD * (1 if usual.between_files and beyond < far else weight)
            return max(-2 * most, min(most, slope * (beyond - halfway)))

        return Shift(
            fall=evidence(-decades - usual.below),
            rise=evidence(decades - usual.above),
            weight=weight,
            usual=usual.mean,
            decades=decades,
            chance=Z * sqrt(variance),
            below=usual.below,
            above=usual.above,
            crowding=log10(sample.values / weight / max(1, size.values / size.weight)),
        )

    @staticmethod
    def pooled(shifts: Collection["Shift"]) -> "Shift":
        """Those of several currencies, as one."""
        if len(shifts) == 1:
            return next(iter(shifts))
        weight = sum(shift.weight for shift in shifts)

        def mean(name: str) -> float:
            return float(sum(getattr(shift, name) * shift.weight for shift in shifts) / weight)

        return Shift(
            fall=sum(shift.fall for shift in shifts),
            rise=sum(shift.rise for shift in shifts),
            weight=weight,
            usual=max(shifts, key=lambda shift: shift.weight).usual,
            decades=mean("decades"),
            chance=sqrt(sum((shift.chance * shift.weight) ** 2 for shift in shifts)) / weight,
            below=mean("below"),
            above=mean("above"),
            crowding=mean("crowding"),
        )
