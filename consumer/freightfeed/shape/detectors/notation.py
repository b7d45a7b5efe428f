"""Numbers that are written in a new way, and whose size has moved as that way suggests.

Cents turn 123.45 into 12345, and a changed separator turns 1,234 into 1.234. Good files often have
an unusual number of decimals, or an unusual size, but not both at once. A baseline counts each
value's written and significant decimals, so that 120.50 is `2/1`.
"""

from collections import Counter
from collections.abc import Container, Iterator
from functools import partial
from typing import NamedTuple

from freightfeed.extract.profile.counts import Spelling
from freightfeed.record.currencies import minor_places
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import Baseline, BaselineBuilder, Counts, Run, section
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison, Finding, Reason
from freightfeed.shape.rates import Rate
from freightfeed.shape.sizes import Size, decades, least_factor, size_name
from freightfeed.shape.traits import Count, compare_shares, learn_share, trait_at

_PART_OF_THE_WAY, _MOST_OF_THE_WAY = 0.3, 0.65
"""If the point seems to have moved n places, the size must have moved this share of n decades. The
lower share applies to a number of decimals that the carrier never wrote before."""
_PRICE_ELASTICITY, _MOST_EXPLAINED = 0.7, 1.8
"""A price rises by about 0.7 decades for each decade of weight, so a move in one can explain a move
in the other. At most 1.8 decades count, since a larger move is itself a change of unit."""
_NO_COUNTS = Counts()
_ASSUMED = {"amount": {"2/2": 9, "0/0": 1}, "weight": {"0/0": 9, "2/2": 1}}
"""The notations to assume while a baseline knows a field's sizes, but not yet its notations."""


class _Odd(NamedTuple):
    """Values whose decimals suggest that the point has moved `places` to the right."""

    values: int
    places: int
    followed: float
    """How far their size has moved, as a share of `places`. See `_moved`."""
    is_new: bool
    """The carrier always wrote one number of decimals, and this is another."""
    is_round: bool
    """They would be round numbers in either unit, so they are no evidence."""


def _count(comparison: Comparison, kind: str, field: str, odd: list[_Odd]) -> Count:
    k = sum(o.values for o in odd if o.followed > _MOST_OF_THE_WAY and not o.is_round)
    n = comparison.profile.types[kind].spellings[field].total()
    return Count(trait_at("notation", kind, field), k, n)


def check(comparison: Comparison) -> Iterator[Finding]:
    for kind, seen in comparison.profile.types.items():
        for field in seen.spellings:
            odd = _odd_values(comparison, comparison.baseline, kind, field)
            if odd or trait_at("notation", kind, field).signal in comparison.open_signals:
                yield from _findings(comparison, _count(comparison, kind, field, odd), odd)


def _findings(comparison: Comparison, count: Count, odd: list[_Odd]) -> Iterator[Finding]:
    rate = count.trait.rate_in(comparison.baseline) or Rate().plus(0, 1)
    finding = compare_shares(comparison, count, rate)
    new = [o for o in odd if o.is_new and finding.key not in comparison.warned]
    # A number of decimals that the carrier never wrote is judged at once, by the values' size.
    if sum(o.values * (o.followed - _PART_OF_THE_WAY) for o in new) > 0:
        finding.evidence, finding.is_shown = Run(2 * BEYOND_CHANCE, count.n, count.n), True
    elif new and not count.k:
        detail = "Written with another number of decimals, at the usual size."
        yield Finding(finding.subject, partial(Reason, detail), may_be_harmless=True)
    suspects = [o for o in odd if o.followed > _PART_OF_THE_WAY] or odd

    def reason() -> Reason:
        values, places = sum(o.values for o in suspects), max(suspects).places
        decimals, size = ("fewer", "larger") if places > 0 else ("more", "smaller")
        detail = f"{values} of {count.n} value(s) have {decimals} decimals than usual, and are "
        detail += f"about {10 ** abs(places):,} times {size}: another unit, or another separator."
        return Reason(detail, None, 10**places)

    def accept(builder: BaselineBuilder, is_held: bool) -> None:
        kind, field = count.trait.subject.record_type or "", count.trait.name
        builder.forget("rates", count.trait.section, [field] * is_held)
        for each in comparison.profile.types[kind].spellings[field]:
            name = [size_name(field, each.currency)] * is_held
            builder.forget("counts", section("notation", kind), name)
            builder.forget("sizes", section("size", kind), name)

    finding.reason, finding.accept = reason, accept
    is_far = any(o.followed > _MOST_OF_THE_WAY for o in odd)
    finding.is_unheard_of = bool(new) or (is_far and not rate.hits)
    yield finding


def _odd_values(comparison: Comparison, baseline: Baseline, kind: str, field: str) -> list[_Odd]:
    sizes = baseline.sizes.get(section("size", kind), {})
    notations = baseline.counts.get(section("notation", kind), {})
    spellings, enough = comparison.profile.types[kind].spellings[field], comparison.enough_files
    odd: list[_Odd] = []
    for currency in {spelling.currency: None for spelling in spellings}:
        if name := _comparable(size_name(field, currency), sizes, enough):
            known = notations.get(name, _NO_COUNTS)
            forms = known.values if known.trials >= enough else _ASSUMED[PROFILED[field].kind]
            own = [pair for pair in spellings.items() if pair[0].currency == currency]
            for spelling, n, places, is_new, is_round in _unusual(own, forms):
                if 10 ** abs(places) >= least_factor(comparison.rules, field):
                    moved = _moved(field, spelling, 1 if places > 0 else -1, sizes[name], sizes)
                    odd.append(_Odd(n, places, moved / abs(places), is_new, is_round))
    return odd


def _unusual(
    spellings: list[tuple[Spelling, int]], forms: dict[str, int]
) -> Iterator[tuple[Spelling, int, int, bool, bool]]:
    """The spellings whose decimals are two or more from the usual ones.

    Each comes with its count, and the `places`, `is_new` and `is_round` of an `_Odd`.
    """
    written, significant = map(int, max(forms, key=forms.__getitem__).split("/"))
    for spelling, n in spellings:
        lost, rounder = written - spelling.decimals, significant - spelling.significant
        places = rounder if abs(rounder) >= 2 else lost if abs(lost) >= 2 else 0
        if places:
            places = max(-3, min(places, max(lost, 2)))  # A unit's factor is 100 or 1,000.
            is_new = lost != 0 and all(form.startswith(f"{written}/") for form in forms)
            yield spelling, n, places, is_new, rounder > 4


def _comparable(name: str, sizes: dict[str, Size], enough: int) -> str:
    """The tally to compare with. For a new currency, that is the best known one that has as many
    decimals. It is "" if there is none."""
    if name in sizes and sizes[name].weight >= enough:
        return name
    alike = (n for n, size in sizes.items() if size.weight >= enough and _unit(n) == _unit(name))
    return max(alike, key=sizes.__getitem__, default="")


def _unit(name: str) -> tuple[str, int]:
    return name.partition("|")[0], minor_places(name.partition("|")[2])


def _moved(field: str, spelling: Spelling, sign: int, size: Size, sizes: dict[str, Size]) -> float:
    """The decades by which a value has moved, less what its invoice's weight or total explains."""
    own, is_weight = sign * (decades(spelling.size) - size.mean), PROFILED[field].kind == "weight"
    other = sizes.get(size_name("total_amount" if is_weight else "weight_lbs", spelling.currency))
    if other is None or spelling.beside is None:
        return own
    beside = min(sign * (decades(spelling.beside) - other.mean), _MOST_EXPLAINED)
    return own - max(beside / _PRICE_ELASTICITY if is_weight else beside * _PRICE_ELASTICITY, -0.5)


def _forms(field: str, name: str, spellings: Counter[Spelling]) -> Counter[str]:
    """How often each notation, such as `2/1`, occurs among the values of the tally `name`."""
    forms = Counter[str]()
    for each, values in spellings.items():
        if size_name(field, each.currency) == name:
            forms[f"{each.decimals}/{each.significant}"] += values
    return forms


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    for kind, seen in comparison.profile.types.items():
        own = section("notation", kind)
        for field, spellings in seen.spellings.items():
            currencies = {each.currency: None for each in spellings}
            for name in {size_name(field, currency): None for currency in currencies}:
                if not builder.is_complete("counts", own, name):
                    builder.add_counts(own, name, _forms(field, name, spellings))
    # Some carriers always have a few large round amounts, and their first file must teach that too.
    # So the file's odd values are counted against tallies that already include the file.
    if (grown := builder.result()) is not comparison.baseline:
        for kind, seen in comparison.profile.types.items():
            for field in seen.spellings:
                odd = _odd_values(comparison, grown, kind, field)
                learn_share(comparison, builder, _count(comparison, kind, field, odd), in_doubt)
