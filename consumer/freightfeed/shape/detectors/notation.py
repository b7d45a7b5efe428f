"""Numbers that are written in a new way, and whose size has moved as that way suggests.

Cents turn 123.45 into 12345, and a changed separator turns 1,234 into 1.234. Either the notation
or the size alone is common in sound files; both together are not.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from math import exp, inf, log
from typing import NamedTuple

from freightfeed.extract.profile import RecordProfile, Spelling
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import Counts, Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison
from freightfeed.shape.sizes import Size, decades, least_factor, size_name

_LEAST_PLACES = 2
_PART_OF_THE_WAY = 0.3
"""A size that has come this part of the way, in decades, speaks for a moved point."""
_MOST_FOR_SIZE, _MOST_PER_RECORD = 7.0, 11.0
"""One round and outsize invoice may be real, so it takes two, unless the notation is quite new."""
_MOST_EXPLAINED = 1.8
"""Decades of weight or price that may account for the other. More is a unit of its own."""
_PRICE_ELASTICITY = 0.7
"""The decades by which a price typically rises for each decade of weight."""
_SHARES = (0.9, 0.3, 0.05)
"""The parts of a batch that a fault is looked for in."""
_ASSUMED = {"amount": Counts(1, {"2/2": 9, "0/0": 1}), "weight": Counts(1, {"0/0": 9, "2/2": 1})}
"""Stands in while a baseline from 0.1.0, which knows only sizes, learns the notation."""


class _Odd(NamedTuple):
    """Values whose notation suggests that the decimal point has moved."""

    values: int
    places: int
    """To the right."""
    moved: float
    """The decades by which their size has moved that way, and other freight does not explain."""
    is_new: bool
    """They have a number of decimals that the carrier, who always had one, never used."""
    ratio: float


def _signal(record_type: str | None, field: str) -> str:
    return mark(topic("notation", record_type), field)


def _by_form(seen: RecordProfile, field: str) -> dict[tuple[str, str], dict[Spelling, int]]:
    """A field's values, by their tally's name and their form: written and significant decimals."""
    forms: dict[tuple[str, int, int], dict[Spelling, int]] = defaultdict(dict)
    is_amount = PROFILED[field].kind == "amount"
    for each, count in seen.spellings[field].items():
        forms[each.currency * is_amount, each.decimals, each.significant][each] = count
    return {(size_name(field, c), f"{a}/{b}"): values for (c, a, b), values in forms.items()}


def check(comparison: Comparison) -> None:
    for name, seen in comparison.profile.types.items():
        for field, spellings in seen.spellings.items():
            odd = list(_odd_values(comparison, name, seen, field))
            if odd or _signal(name, field) in comparison.runs:
                _check(comparison, name, field, odd, spellings.total())


def _check(comparison: Comparison, name: str, field: str, odd: list[_Odd], n: int) -> None:
    what, signal = (Kind.NOTATION, name, field), _signal(name, field)
    step = max(_mixed(odd, n, share) for share in (_SHARES if comparison.is_batch else _SHARES[:1]))
    # The first file in a new notation decides by its size whether that is harmless.
    new = [e for e in odd if e.is_new and mark(*what) not in comparison.baseline.evidence.warned]
    if sum(each.values * (each.moved - _PART_OF_THE_WAY * abs(each.places)) for each in new) > 0:
        step = 2 * BEYOND_CHANCE
    elif new and step <= 0:
        detail = "Written with another number of decimals, at the usual size."
        comparison.report(what, detail, action="warn")
    suspects = [each for each in odd if each.moved > _PART_OF_THE_WAY * abs(each.places)]
    repeats = bool(new) or any(each.is_new or each.ratio > 0 for each in suspects)
    if step > 0:
        comparison.suspect(signal)
    if comparison.weigh(signal, Run(step, 0, n), repeats=repeats):
        places = max(suspects or odd).places
        comparison.report(what, _describe(suspects or odd, n, places), None, 10**places, signal)


def _odd_values(
    comparison: Comparison, record_type: str, seen: RecordProfile, field: str
) -> Iterator[_Odd]:
    sizes = comparison.baseline.sizes.get(topic("size", record_type), {})
    tallies = comparison.baseline.counts.get(topic("notation", record_type), {})
    for (name, form), spellings in _by_form(seen, field).items():
        known, size = tallies.get(name, Counts()), sizes.get(name)
        if size is None or size.weight < comparison.enough_files:
            continue
        if known.trials < comparison.enough_files:
            known = _ASSUMED[PROFILED[field].kind]
        usual = max(known.values, key=known.values.__getitem__)
        places = _places(usual, form)
        if 10 ** abs(places) < least_factor(comparison.rules, field):
            continue
        decimals = {_digits(other)[0] for other in known.values}
        is_new = len(decimals) == 1 and _digits(form)[0] not in decimals
        rarity = _rarity(known, usual, form, places)
        for spelling, count in spellings.items():
            moved = _moved(field, spelling, places, size, sizes)
            fit = abs(places) * (moved - 0.7 * abs(places)) / size.variance
            ratio = min(rarity + min(fit, _MOST_FOR_SIZE), _MOST_PER_RECORD)
            yield _Odd(count, places, moved, is_new, ratio)


def _digits(form: str) -> list[int]:
    return [int(number) for number in form.split("/")]


@lru_cache(maxsize=1024)
def _places(usual: str, form: str) -> int:
    """How far the point seems to have moved, by the significant decimals or else those written."""
    moves = [a - b for a, b in zip(_digits(usual), _digits(form), strict=True)]
    places = next((move for move in reversed(moves) if abs(move) >= _LEAST_PLACES), 0)
    # A round number's zeros say nothing of the unit, whose factor is a hundred or a thousand.
    return max(-3, min(places, max(moves[0], _LEAST_PLACES)))


def _rarity(known: Counts, usual: str, form: str, places: int) -> float:
    """The log odds that a value was as round as the learned ones before its point moved."""
    as_it_is = sum(n for other, n in known.values.items() if _places(usual, other) * places > 0)
    most = _digits(form)[1] + places + 1
    shifted = sum(n for other, n in known.values.items() if _digits(other)[1] <= most)
    return log((shifted + 0.5) / (as_it_is + 0.5))


def _moved(
    field: str, spelling: Spelling, places: int, size: Size, sizes: dict[str, Size]
) -> float:
    def shift(index: int, usual: Size) -> float:
        return (decades(index) - usual.mean) * (1 if places > 0 else -1)

    is_weight = PROFILED[field].kind == "weight"
    own = shift(spelling.size, size)
    other = sizes.get(size_name("total_amount" if is_weight else "weight_lbs", spelling.currency))
    if other is None or spelling.beside is None:
        return own
    beside = max(-_MOST_EXPLAINED, min(shift(spelling.beside, other), _MOST_EXPLAINED))
    explained = beside / _PRICE_ELASTICITY if is_weight else beside * _PRICE_ELASTICITY
    return own - max(explained, -0.5)


def _mixed(odd: list[_Odd], n: int, share: float) -> float:
    """The evidence that this share of the values has the fault, and the rest have not."""
    ratios = [(n - sum(each.values for each in odd), -inf), *((e.values, e.ratio) for e in odd)]
    return sum(count * log(1 - share + share * exp(ratio)) for count, ratio in ratios)


def _describe(odd: list[_Odd], n: int, places: int) -> str:
    decimals, size = ("fewer", "larger") if places > 0 else ("more", "smaller")
    return (
        f"{sum(each.values for each in odd)} of {n} value(s) have {decimals} decimals than usual, "
        f"and are about {10 ** abs(places):,} times {size}: another unit, or another separator."
    )


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    for name, seen in comparison.profile.types.items():
        for field in seen.spellings:
            tallies: dict[str, dict[str, int]] = defaultdict(dict)
            for (tally, form), spellings in _by_form(seen, field).items():
                tallies[tally][form] = sum(spellings.values())
            for tally, forms in tallies.items():
                builder.add_counts(topic("notation", name), tally, forms)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind in (Kind.NOTATION, Kind.MAGNITUDE) and change.action == "hold":
        name, field = change.record_type or "", change.path
        builder.closed.add(_signal(name, field))
        if now.found(change.kind, name, field) and field in now.profile.types[name].spellings:
            tallies = {tally for tally, _ in _by_form(now.profile.types[name], field)}
            builder.forget("counts", topic("notation", name), tallies)
