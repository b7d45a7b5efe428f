"""Amounts and weights that jump by a unit's factor.

Size alone cannot tell another unit from other freight. So it holds only batches, and only where
nothing else about the freight has changed.
"""

from collections.abc import Iterator
from math import log10, sqrt
from typing import NamedTuple

from freightfeed.extract.profile import RecordProfile
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import Counts, Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.rates import Z
from freightfeed.shape.sizes import BATCH, Size, least_factor, rounded_size, size_name

_NEARLY = 0.75
"""A shift counts as the unit's factor from this share of it, in decades."""
_MOST_PER_RECORD = 2.5
_DEVIATIONS = 6.5
"""Where whole files vary, one counts as a single record unless it lies this many of their
deviations beyond the learned range."""
_PLAIN = 1.5
"""Decades that no other freight explains, however little is known or however files vary."""
_PAIR = ("weight_lbs", "total_amount")


class _Move(NamedTuple):
    """A field's sizes in one currency and type of record, in this file and in the learned ones."""

    record_type: str
    field: str
    name: str
    file: Size
    usual: Size

    @property
    def shift(self) -> float:
        return self.file.mean - self.usual.mean


def _sizes(seen: RecordProfile) -> Iterator[tuple[str, str, Size]]:
    for field, by_currency in seen.magnitudes.items():
        for currency, bins in by_currency.items():
            yield field, size_name(field, currency), Size.of_file(bins, seen.records)


def check(comparison: Comparison) -> None:
    moves = [
        _Move(record_type, field, name, size, usual)
        for record_type, seen in comparison.profile.types.items()
        for field, name, size in _sizes(seen)
        if (usual := comparison.baseline.sizes.get(topic("size", record_type), {}).get(name))
        and usual.weight >= BATCH
    ]
    # A field's shift is that of its commonest currency, and in the whole file, its commonest type.
    moves.sort(key=lambda move: move.file.weight)
    of_type = {(move.record_type, move.field): move.shift for move in moves}
    of_file = {move.field: move.shift for move in moves}
    is_other_freight = _together(*(of_file.get(field, 0) for field in _PAIR))
    for move in moves:
        like, other = _PAIR if PROFILED[move.field].kind == "weight" else _PAIR[::-1]
        may_follow = is_other_freight and move.shift != of_file[move.field]
        shared = of_file.get(like, 0) if may_follow else 0
        _check(comparison, move, of_type.get((move.record_type, other), 0), shared)


def _together(weights: float, amounts: float) -> bool:
    """Prices rise with weight, but no faster. Cents and grams at once are past the limit."""
    return bool(weights) and abs(amounts) < _PLAIN and 0.3 < amounts / weights < 1 / _NEARLY


def _check(comparison: Comparison, move: _Move, beside: float, shared: float) -> None:
    """`beside` is the weights' shift for amounts, and the reverse. `shared` is how far other
    freight has moved the bulk of the file, which a rare type or currency may follow."""
    record_type, field, name, file, usual = move
    signal, currency = mark(topic("size", record_type), name), name.partition("|")[2]
    unit, shift, n = log10(least_factor(comparison.rules, field)), move.shift, file.weight
    if 2 * abs(shift) <= unit and signal not in comparison.runs:
        return  # It is nearer to the usual size than to another unit's, so it starts no run.
    sign = 1 if shift > 0 else -1
    # A rare type or currency may vary as much as the main one.
    tallies = (pair for known in comparison.baseline.sizes.values() for pair in known.items())
    main = max(size for other, size in tallies if other.startswith(f"{field}|"))
    between = max(usual.between_files, main.between_files)
    reach = max(usual.reach(sign), main.reach(sign))
    # Where files are known to hardly vary, a narrow range is only the luck of the smaller ones.
    luck = main.by_chance if comparison.baseline.has_learned(main) else 0
    is_real = 2 * between > luck or reach > max(_NEARLY * unit, 2 * luck)
    beyond = sign * shift - max(sign * shared, reach if is_real else 0)
    stands_out = beyond > _NEARLY * unit and (beyond > _DEVIATIONS * between or abs(shift) > _PLAIN)
    most = _MOST_PER_RECORD * (n if stands_out or not between else 1)
    step = max(-2 * most, min(_evidence(usual, beyond, unit, n), most))
    if comparison.runs.get(signal, Run()).total * sign < 0 and not comparison.file.seen_before:
        if step <= 0:  # A usual file on the other side of the mean only counts against the run.
            comparison.weigh(signal, Run(-2 * most))
            return
        del comparison.runs[signal]
    run = comparison.weigh(signal, Run(step, shift * n, n, beside * n))
    building = run or comparison.runs.get(signal, Run())
    recent = sign * building.recent if building.trials else 0
    is_near_unit = usual.files >= comparison.enough_files and abs(recent / unit - 1) < 0.5
    is_known = (
        comparison.baseline.has_learned(usual)
        or comparison.enough_files == 1
        or is_near_unit
        or beyond > _PLAIN
    )
    if step > 0:
        is_odd = building.score > 2 * _MOST_PER_RECORD or beyond > _PLAIN or n >= 2 * BATCH
        comparison.suspect(signal, of_wrong_values=is_known and is_odd)
    if not run or recent < _NEARLY * unit or sign * shift < recent * _NEARLY / 2:
        return
    doubt = _other_freight(comparison, record_type, field, run)
    if not is_known:
        doubt = doubt or " It is too early to know how much this carrier's files vary."
    elif not comparison.is_batch:
        doubt = doubt or " Files of a few invoices may just be other freight."
    repeats = comparison.was_held(signal) and (comparison.file.seen_before or beyond > _PLAIN)
    before, after = rounded_size(usual.mean), rounded_size(usual.mean + run.recent)
    detail = (
        f"Values{f' in {currency}' * bool(currency)} are about {rounded_size(recent):g} times "
        f"{'larger' if sign > 0 else 'smaller'}: typically {after:g}, not {before:g}.{doubt}"
    )
    what, holds = (Kind.MAGNITUDE, record_type, field), repeats or not doubt
    comparison.report(what, detail, before, after, signal, action=None if holds else "warn")


def _evidence(usual: Size, beyond: float, unit: float, n: int) -> float:
    """That `n` values lie a unit beyond the learned range, and not at its edge."""
    margin = Z * sqrt(usual.variance / usual.weight)
    # Amounts have heavy tails, which shows most in small samples. Whole files vary by 7% at least.
    variance = (1 + 1 / sqrt(n)) * usual.variance / n + 0.03**2
    return max(0.0, unit - margin) * (beyond - (unit + margin) / 2) / variance


def _other_freight(comparison: Comparison, record_type: str, field: str, run: Run) -> str:
    """What shows that the freight has changed, and not the unit: a unit moves nothing else."""
    is_weight, moves = PROFILED[field].kind == "weight", (run.recent, run.beside / run.trials)
    weights, amounts = moves if is_weight else moves[::-1]
    if _together(weights, amounts):
        return " Weights and amounts moved together."
    seen = comparison.profile.types[record_type]
    known = comparison.baseline.sizes[topic("size", record_type)]
    for other, name, file in () if is_weight else _sizes(seen):
        if other == "line_items.amount" and name in known and file.weight >= BATCH:
            more = log10(file.values / file.weight * known[name].weight / known[name].values)
            if abs(more) > 0.2 and abs(amounts - more * (field != other)) < _PLAIN:
                return " The number of charges on an invoice moved with them."
    codes = seen.codes.get("line_items.code")
    usual = comparison.baseline.counts.get(topic("codes"), {}).get("line_items.code", Counts())
    if codes and usual.values and not is_weight and abs(amounts) < _PLAIN:
        shares = (
            (n / codes.total(), usual.values.get(c, 0) / usual.trials) for c, n in codes.items()
        )
        if sum(map(min, shares)) < 0.4:
            return " The charges are of other kinds than usual."
    return ""


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    for record_type, seen in comparison.profile.types.items():
        own = topic("size", record_type)
        for _, name, file in _sizes(seen):
            known = builder.get("sizes", own, name) or Size()
            if not comparison.baseline.has_learned(known):
                builder.put("sizes", own, name, known.plus(file))


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    """A held jump replaces the learned sizes. Any other widens them, as does a second jump."""
    record_type = change.record_type or ""
    if change.kind not in (Kind.MAGNITUDE, Kind.NOTATION) or record_type not in now.profile.types:
        return
    own, current = topic("size", record_type), now.found(change.kind, record_type, change.path)
    known, is_held = now.baseline.sizes.get(own, {}), current and current.action == "hold"
    builder.closed |= {mark(own, name) for name in known if name.startswith(f"{change.path}|")}
    for field, name, file in _sizes(now.profile.types[record_type]):
        if field == change.path and name in known:
            if is_held and (change.kind == Kind.NOTATION or known[name].files >= now.enough_files):
                builder.forget("sizes", own, [name])
            elif change.kind == Kind.MAGNITUDE and (is_held or change.action == "warn"):
                builder.put("sizes", own, name, known[name].reaching(file))
