"""Amounts and weights that jump by a unit's factor."""

from math import inf, log10

from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import is_enough, signal
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.reach import field_lines
from freightfeed.shape.shifts import NEARLY, Shift
from freightfeed.shape.sizes import Sample, Size, rounded_size

FEWEST_VALUES = 10
OWN_PART = 0.375
"""The share of the recent shift that a file must show itself. It is under a half, since a wrong
amount published costs more than a right one held."""
SMALL_JUMP = 0.9
"""Decades, short of tenfold, by which files may differ though the first few did not."""
CENTS = 2.0


def size_signal(record_type: str, field: str, currency: str | None = None) -> str:
    """Without a currency, the signal for all of them together."""
    return signal("size", record_type, field if currency is None else f"{field}|{currency}")


def check_magnitudes(comparison: Comparison, record_type: str) -> None:
    seen = comparison.profile.types[record_type]
    sizes = comparison.baseline.types[record_type].sizes
    signals, overall = list[tuple[str, str | None, Shift]](), dict[str, Shift]()
    for field, known in sizes.items():
        unit, main = _unit(comparison, field), _main_size(comparison, field)
        shifts = {
            currency: Shift.of(known[currency], main, Sample.of(bins, seen.records), unit)
            for currency, bins in seen.magnitudes.get(field, {}).items()
            if bins and currency in known and known[currency].weight >= FEWEST_VALUES
        }
        if shifts:
            signals += ((field, currency, shift) for currency, shift in shifts.items())
            overall[field] = Shift.pooled(shifts.values())
            # Small files in many currencies would each take long to show a jump in all of them.
            if len(known) > 1:
                signals.append((field, None, overall[field]))
    for field, currency, shift in signals:
        _weigh(comparison, record_type, field, currency, shift, overall)


def _unit(comparison: Comparison, field: str) -> float:
    rule = comparison.rules.magnitude
    return log10(rule.weight_threshold if PROFILED[field].kind == "weight" else rule.threshold)


def _main_size(comparison: Comparison, field: str) -> Size:
    by_type = (known.sizes.get(field, {}) for known in comparison.baseline.types.values())
    sizes = (size for by_currency in by_type for size in by_currency.values())
    return max(sizes, key=lambda size: size.weight, default=Size())


def _weigh(
    comparison: Comparison,
    record_type: str,
    field: str,
    currency: str | None,
    shift: Shift,
    overall: dict[str, Shift],
) -> None:
    name = size_signal(record_type, field, currency)
    total = shift.decades * shift.weight
    sums = comparison.ledger.add(name, 0, shift.fall, shift.rise, total, shift.weight)
    if not sums:
        return
    sign, evidence, edge = (
        (1, sums.rise, shift.above) if shift.decades > 0 else (-1, sums.fall, shift.below)
    )
    unit, own, recent = _unit(comparison, field), sign * shift.decades, sign * sums.recent
    # A file that was held by earlier files' evidence need not show the whole shift again.
    whole = recent >= NEARLY * unit or evidence == inf
    if evidence <= BEYOND_CHANCE or not whole or own <= max(edge + unit / 2, OWN_PART * recent):
        return
    doubt = _other_freight(field, sums.recent, overall)
    # A file that clearly shows the unit's own factor is held even so, or it would be learned.
    modest = recent - edge < SMALL_JUMP and not abs(own - unit) < shift.chance < unit / 2
    if not doubt and modest and _is_young(comparison, record_type, field):
        doubt = " It is too early to know how much this carrier's files vary."
    before, after = rounded_size(shift.usual), rounded_size(shift.usual + sums.recent)
    values = f"Values in {currency}" if currency else "Values"
    comparison.report(
        Kind.MAGNITUDE,
        field,
        record_type,
        f"{values} are about {rounded_size(recent):g} times "
        f"{'larger' if sign > 0 else 'smaller'}: typically {after:g}, not {before:g}.{doubt}",
        before=before,
        after=after,
        fields=(field,),
        mapping_lines=field_lines(comparison.mapping, field),
        action="warn" if doubt else None,
        signals=[name],
    )


def _other_freight(field: str, decades: float, overall: dict[str, Shift]) -> str:
    """What shows that the freight has changed, and not the unit: a unit moves nothing else."""
    lines, weights, totals = map(overall.get, ("line_items.amount", "weight_lbs", "total_amount"))
    if lines and field != "line_items.amount" and NEARLY < lines.crowding / decades < 1 / NEARLY:
        return " The number of charges on an invoice moved with them."
    # Prices rise with weight, but no faster. Cents and grams at once are past the limit.
    if weights and totals and totals.chance < abs(totals.decades) < NEARLY * CENTS:
        in_step = NEARLY < weights.decades / totals.decades < 3
        if in_step and 0 < decades / weights.decades < 1 / NEARLY:
            return " Weights and amounts moved together."
    return ""


def _is_young(comparison: Comparison, record_type: str, field: str) -> bool:
    baseline = comparison.baseline
    size = max(baseline.types[record_type].sizes[field].values())
    if baseline.learning or size_signal(record_type, field) in baseline.settling:
        return not is_enough(size.files, size.weight)
    return size.files < comparison.enough_files
