"""Amounts and weights that jump by a unit's factor. Sizes are in decades, or powers of ten.

A field's sizes are judged in three steps:

1. `Move.shift` is how far the file's typical value lies from the learned one.
2. `_score` asks whether that shift is nearer to a whole unit's factor than to nothing.
3. `_doubt` looks for signs of other freight, in which case the jump only warns.
"""

from collections.abc import Container, Iterator
from functools import partial
from math import log10, sqrt
from typing import NamedTuple

from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import BaselineBuilder, Counts, Run, section, short_hash
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import NO_RUN, Comparison, Finding, Reason, Subject
from freightfeed.shape.rates import BATCH, Z
from freightfeed.shape.sizes import Size, least_factor, rounded_size, size_name

_CHARGE = "line_items.amount"
_REPLACED = "replaced_size"
_NEARLY = 0.75
"""A shift must reach this share of `Move.unit` to be reported as a change of unit."""
_BEYOND_FREIGHT = 1.5
"""A shift of this many powers of ten is too large to be a change in the freight."""
_MOST_PER_RECORD = 2.5
"""The highest score of one record, since any single invoice may be unusually large or small."""
_DEVIATIONS = 6.5
"""Where whole files vary, a shift of fewer standard deviations than this may be chance."""


class Move(NamedTuple):
    """A field's sizes in one currency and type of record, in this file and in the learned ones."""

    record_type: str
    field: str
    name: str
    file: Size
    usual: Size
    unit: float
    """The least shift that counts as another unit."""
    shift: float
    """How far the file's mean lies above the learned one."""


def _moves(comparison: Comparison) -> Iterator[Move]:
    for kind, seen in comparison.profile.types.items():
        known = comparison.baseline.sizes.get(section("size", kind), {})
        for field, by_currency in seen.magnitudes.items():
            unit = log10(least_factor(comparison.rules, field))
            for currency, bins in by_currency.items():
                usual = known.get(name := size_name(field, currency))
                if usual and usual.weight >= BATCH:
                    file = Size.of_file(bins, seen.records)
                    yield Move(kind, field, name, file, usual, unit, file.mean - usual.mean)


def check(comparison: Comparison) -> Iterator[Finding]:
    moves = list(_moves(comparison))
    for move in moves:
        signal = short_hash(section("size", move.record_type), move.name)
        if abs(move.shift) > move.unit / 2 or signal in comparison.open_signals:
            yield _finding(comparison, move, signal, moves)


def _finding(comparison: Comparison, move: Move, signal: str, moves: list[Move]) -> Finding:
    own = Run(_score(move), move.shift * move.file.weight, move.file.weight)
    turns = comparison.runs.get(signal, NO_RUN).total * move.shift < 0  # The direction reversed.
    run = own if turns else comparison.with_earlier(signal, own)
    # Only a positive score can hold, warn or taint, so `_doubt` is skipped for any other score.
    shift, doubt = run.recent, _doubt(comparison, move, moves) if own.score > 0 else ""
    is_huge = abs(move.shift) > _BEYOND_FREIGHT
    goes_on = comparison.is_batch and run.score > own.score  # The batch before had the jump too.
    stays_held = signal in comparison.held and (comparison.file.seen_before or is_huge or goes_on)
    return Finding(
        Subject(Kind.MAGNITUDE, move.record_type, move.field),
        partial(_reason, move, shift, doubt),
        own,
        signal,
        restarts=turns,
        is_shown=abs(shift) >= _NEARLY * move.unit and move.shift / shift >= _NEARLY / 2,
        may_be_harmless=bool(doubt) and not stays_held,
        taints=own.score > 0 and (is_huge or not doubt),
        variant=f"{move.field}|{shift > 0}",
        accept=partial(_accept, move, comparison.enough_files),
    )


def _reason(move: Move, shift: float, doubt: str) -> Reason:
    mean = move.usual.mean
    before, after, factor = map(rounded_size, (mean, mean + shift, abs(shift)))
    currency, way = move.name.partition("|")[2], "larger" if shift > 0 else "smaller"
    detail = f"Values{f' in {currency}' * bool(currency)} are about {factor:g} times {way}: "
    detail += f"typically {after:g}, not {before:g}. {doubt}"
    return Reason(detail.rstrip(), before, after)


def _accept(move: Move, enough_files: int, builder: BaselineBuilder, is_held: bool) -> None:
    """A held jump replaces the learned sizes. A jump that only warned widens their range.

    The replaced sizes are kept, since they still show how much the carrier's files vary.

    A held jump also just widens the range while the sizes are still being learned. That is how a
    carrier that goes back and forth between two units gets both allowed.
    """
    sizes, name = section("size", move.record_type), move.name
    builder.forget("counts", section("notation", move.record_type), [name] * is_held)
    if is_held and move.usual.files >= enough_files:
        builder.forget("sizes", sizes, [name])
        builder.put("sizes", section(_REPLACED, move.record_type), name, move.usual)
    elif builder.get("sizes", sizes, name):
        builder.put("sizes", sizes, name, move.usual.reaching(move.file))


def _score(move: Move) -> float:
    """Only the part of the shift that goes beyond the range of the learned files counts."""
    usual, unit, n = move.usual, move.unit, move.file.weight
    reach = usual.reach(1 if move.shift > 0 else -1)
    # Ignore a narrow range if the files' means differ only by chance.
    beyond = abs(move.shift) - (reach if reach > unit / 2 or (reach and usual.between_files) else 0)
    spread = usual.variance
    margin = Z * sqrt(spread / usual.weight)  # How far off the learned mean may be.
    # Amounts have heavy tails, which shows most in small samples. Whole files vary by 7% at least.
    variance = (1 + 1 / sqrt(n)) * spread / n + 0.03**2
    score = max(0.0, unit - margin) * (beyond - (unit + margin) / 2) / variance
    return max(-2 * _MOST_PER_RECORD * n, min(score, _MOST_PER_RECORD * n))


def _doubt(comparison: Comparison, move: Move, moves: list[Move]) -> str:
    """A sentence on why different freight could explain the jump, or "" if only a new unit can.

    A change of unit moves one field and nothing else. Only a batch is large enough to show that.
    """
    # For each field, the move in its commonest currency and type of record.
    bulk = {each.field: each for each in sorted(moves, key=lambda each: each.file.weight)}
    is_amount, shift = PROFILED[move.field].kind == "amount", abs(move.shift)
    weights, amounts = (bulk[f].shift if f in bulk else 0 for f in ("weight_lbs", "total_amount"))
    # Heavier freight costs more, but prices never rise faster than weights. A switch to cents and
    # grams at once also moves both, but much further than any freight could.
    is_freight = max(abs(amounts), abs(move.shift - amounts) * is_amount) < _BEYOND_FREIGHT
    if is_freight and weights and 0.3 < amounts / weights < 1 / _NEARLY:
        return "Weights and amounts moved together."
    if is_amount and _CHARGE in bulk and _charges_changed(comparison, move, bulk[_CHARGE]):
        return "The number or the kinds of charges changed with them."
    # Ten files are enough history for a jump of about the unit's factor.
    is_near_unit = shift < 1.5 * move.unit or comparison.enough_files == 1
    replaced = comparison.baseline.sizes.get(section(_REPLACED, move.record_type), {})
    is_young = move.usual.files < comparison.enough_files
    history = replaced.get(move.name, move.usual) if is_young else move.usual
    is_known = is_near_unit and history.files >= comparison.enough_files
    if not (is_known or shift > _BEYOND_FREIGHT or comparison.baseline.has_learned(move.usual)):
        return "It is too early to know how much this carrier's files vary."
    # A rare record type or currency may vary as much as the commonest one, so consider both.
    histories = history, move.usual, bulk[move.field].usual
    variation = max(h.between_files if h.reach(1) or h.reach(-1) else 0 for h in histories)
    if shift < min(_DEVIATIONS * variation, _BEYOND_FREIGHT):
        return "This carrier's files vary too much to be sure."
    return "" if comparison.is_batch else "Files of a few invoices may just be other freight."


def _charges_changed(comparison: Comparison, move: Move, charges: Move) -> bool:
    file, usual = charges.file, charges.usual
    more = log10(file.values / file.weight * usual.weight / usual.values)
    if abs(more) > 0.2 and file.weight >= BATCH:
        return abs(move.shift - more * (move.field != charges.field)) < _BEYOND_FREIGHT
    codes = comparison.profile.types[move.record_type].codes.get("line_items.code")
    known = comparison.baseline.counts.get(section("codes"), {}).get("line_items.code", Counts())
    if not (codes and known.values) or abs(move.shift) >= _BEYOND_FREIGHT:
        return False
    shares = ((n / codes.total(), known.values.get(c, 0) / known.trials) for c, n in codes.items())
    return sum(map(min, shares)) < 0.4  # The two mixes of codes have little in common.


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    for record_type, seen in comparison.profile.types.items():
        own = section("size", record_type)
        for field, by_currency in seen.magnitudes.items():
            for currency, bins in by_currency.items():
                if not builder.is_complete("sizes", own, name := size_name(field, currency)):
                    known = builder.get("sizes", own, name) or Size()
                    builder.put("sizes", own, name, known.plus(Size.of_file(bins, seen.records)))
