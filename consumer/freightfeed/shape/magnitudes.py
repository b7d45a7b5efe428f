"""Amounts and weights that jump by a unit's factor."""

from math import inf, log10
from typing import NamedTuple

from freightfeed.shape.baseline import signal
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.reach import field_lines
from freightfeed.shape.sizes import Sample, Size, rounded_size, spread

FEWEST_VALUES = 10
MOST_PER_RECORD = 2.0
"""The evidence that one record can give, so that a few outsize invoices hold nothing."""
NEARLY = 0.75
"""A recent shift counts as the unit's factor from this share of it, in decades."""
OWN_PART = 0.375
"""The share of the recent shift that a file must show itself. It is under a half, since a wrong
amount published costs more than a right one held."""


class _Shift(NamedTuple):
    fall: float
    rise: float
    decades: float
    weight: int
    usual: float


def size_signal(record_type: str, field: str, currency: str | None = None) -> str:
    """Without a currency, the signal for all of them together."""
    return signal("size", record_type, field if currency is None else f"{field}|{currency}")


def check_magnitudes(comparison: Comparison, record_type: str) -> None:
    seen, rule = comparison.profile.types[record_type], comparison.rules.magnitude
    for field, known in comparison.baseline.types[record_type].sizes.items():
        unit = log10(rule.weight_threshold if field == "weight_lbs" else rule.threshold)
        shifts = {
            currency: _shift(known[currency], Sample.of(bins, seen.records), unit)
            for currency, bins in seen.magnitudes.get(field, {}).items()
            if bins and currency in known and known[currency].weight >= FEWEST_VALUES
        }
        for currency, shift in shifts.items():
            _weigh(comparison, record_type, field, currency, shift, unit)
        # Small files in many currencies would each take long to show a jump in all of them.
        if shifts and len(known) > 1:
            _weigh(comparison, record_type, field, None, _pooled(list(shifts.values())), unit)


def _shift(size: Size, sample: Sample, unit: float) -> _Shift:
    """The log-likelihood ratios of a shift by `unit`, each way, for a normal mean."""
    usual = spread(size)
    decades = sample.mean - usual.mean
    slope = max(0.0, unit - usual.margin) / usual.variance_of_mean(sample.weight)
    halfway, most = (unit + usual.margin) / 2, MOST_PER_RECORD * sample.weight
    fall, rise = min(most, slope * (-decades - halfway)), min(most, slope * (decades - halfway))
    return _Shift(max(fall, -2 * most), max(rise, -2 * most), decades, sample.weight, usual.mean)


def _pooled(shifts: list[_Shift]) -> _Shift:
    weight = sum(shift.weight for shift in shifts)
    return _Shift(
        sum(shift.fall for shift in shifts),
        sum(shift.rise for shift in shifts),
        sum(shift.decades * shift.weight for shift in shifts) / weight,
        weight,
        max(shifts, key=lambda shift: shift.weight).usual,
    )


def _weigh(
    comparison: Comparison,
    record_type: str,
    field: str,
    currency: str | None,
    shift: _Shift,
    unit: float,
) -> None:
    name = size_signal(record_type, field, currency)
    total = shift.decades * shift.weight
    sums = comparison.ledger.add(name, 0, shift.fall, shift.rise, total, shift.weight)
    if not sums:
        return
    sign, evidence = (1, sums.rise) if shift.decades > 0 else (-1, sums.fall)
    own, recent = sign * shift.decades, sign * sums.recent
    # A file that was held by earlier files' evidence need not show the whole shift again.
    whole = recent >= NEARLY * unit or evidence == inf
    if evidence <= BEYOND_CHANCE or not whole or own <= max(unit / 2, OWN_PART * recent):
        return
    before, after = rounded_size(shift.usual), rounded_size(shift.usual + sums.recent)
    values = f"Values in {currency}" if currency else "Values"
    comparison.report(
        Kind.MAGNITUDE,
        field,
        record_type,
        f"{values} are about {rounded_size(recent):g} times "
        f"{'larger' if sign > 0 else 'smaller'}: typically {after:g}, not {before:g}.",
        before=before,
        after=after,
        fields=(field,),
        mapping_lines=field_lines(comparison.mapping, field),
        signals=[name],
    )
