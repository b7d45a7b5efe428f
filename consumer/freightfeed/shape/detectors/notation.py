"""Numbers that are written in a new way, and whose size has moved as that way suggests.

Cents turn 123.45 into 12345, and a changed separator turns 1,234 into 1.234. Either the notation
or the size alone is common in sound files; both together are not. A value's *form* is its written
and its significant decimals, so 120.50 has the form `2/1`.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from freightfeed.extract.profile import Spelling
from freightfeed.record.currencies import minor_places
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import BaselineBuilder, Counts, Run, mark, topic
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison, Finding, Reason
from freightfeed.shape.rates import Rate
from freightfeed.shape.sizes import Size, decades, least_factor, size_name
from freightfeed.shape.traits import Count, compare_shares

_PART_OF_THE_WAY, _MOST_OF_THE_WAY = 0.3, 0.65
"""How far the size must have followed the point, with unheard-of decimals and with others."""
_PRICE_ELASTICITY = 0.7
"""The decades by which a price typically rises for each decade of weight."""
_MOST_EXPLAINED = 1.8
"""The decades of weight or price that may account for the other. More is a unit of its own."""
_ASSUMED = {"amount": Counts(1, {"2/2": 9, "0/0": 1}), "weight": Counts(1, {"0/0": 9, "2/2": 1})}
"""Stands in while a baseline from 0.1.0, which knows only sizes, learns the notation."""


class _Odd(NamedTuple):
    """Values whose form suggests that the decimal point has moved `places` to the right."""

    values: int
    places: int
    followed: float
    """The share of that move which their size has made too, beyond what other freight explains."""
    is_new: bool
    """They have a number of decimals that the carrier, who always had one, never used."""
    is_round: bool
    """They would be round numbers in either unit, so they are no evidence."""


def check(comparison: Comparison) -> Iterator[Finding]:
    for kind, seen in comparison.profile.types.items():
        for field, spellings in seen.spellings.items():
            odd = list(_odd_values(comparison, kind, field))
            k = sum(
                each.values
                for each in odd
                if each.followed > _MOST_OF_THE_WAY and not each.is_round
            )
            key = topic("notation", kind), field
            if odd or comparison.is_open(mark(*key)):
                count = Count("moved_point", kind, field, k, spellings.total(), key)
                yield from _findings(comparison, count, odd)


def _findings(comparison: Comparison, count: Count, odd: list[_Odd]) -> Iterator[Finding]:
    finding, kind = compare_shares(comparison, count, Rate().plus(0, 1)), count.record_type or ""
    was_warned = mark(*finding.subject) in comparison.baseline.evidence.warned
    new = [each for each in odd if each.is_new and not was_warned]
    # The first file with unheard-of decimals decides by its size whether they are harmless.
    if sum(each.values * (each.followed - _PART_OF_THE_WAY) for each in new) > 0:
        finding.evidence, finding.is_shown = Run(2 * BEYOND_CHANCE, count.n, count.n), True
    elif new and not count.k:
        detail = "Written with another number of decimals, at the usual size."
        yield Finding(finding.subject, partial(Reason, detail), may_be_harmless=True)

    def reason() -> Reason:
        suspects = [each for each in odd if each.followed > _PART_OF_THE_WAY] or odd
        values, places = sum(each.values for each in suspects), max(suspects).places
        decimals, size = ("fewer", "larger") if places > 0 else ("more", "smaller")
        detail = f"{values} of {count.n} value(s) have {decimals} decimals than usual, and are "
        detail += f"about {10 ** abs(places):,} times {size}: another unit, or another separator."
        return Reason(detail, None, 10**places)

    def accept(builder: BaselineBuilder, is_held: bool) -> None:
        spellings = comparison.profile.types[kind].spellings[count.path] if is_held else ()
        names = {size_name(count.path, spelling.currency) for spelling in spellings}
        builder.forget("counts", topic("notation", kind), names)
        builder.forget("sizes", topic("size", kind), names)

    finding.reason, finding.accept = reason, accept
    finding.is_unheard_of = bool(new) or any(each.followed > _MOST_OF_THE_WAY for each in odd)
    yield finding


def _odd_values(comparison: Comparison, kind: str, field: str) -> Iterator[_Odd]:
    sizes = comparison.baseline.sizes.get(topic("size", kind), {})
    notations = comparison.baseline.counts.get(topic("notation", kind), {})
    for spelling, values in comparison.profile.types[kind].spellings[field].items():
        name: str | None = size_name(field, spelling.currency)
        if sizes.get(name or "", Size()).weight < comparison.enough_files:
            name = _model_for(comparison, sizes, field, spelling.currency)
        if name is None:
            continue
        known = notations.get(name, Counts())
        forms = (
            known if known.trials >= comparison.enough_files else _ASSUMED[PROFILED[field].kind]
        ).values
        usual = max(forms, key=forms.__getitem__)
        places = _places(usual, spelling.decimals, spelling.significant)
        if 10 ** abs(places) >= least_factor(comparison.rules, field):
            decimals = {form.partition("/")[0] for form in forms}
            is_new = len(decimals) == 1 and str(spelling.decimals) not in decimals
            moved = _moved(field, spelling, 1 if places > 0 else -1, sizes[name], sizes)
            yield _Odd(
                values,
                places,
                moved / abs(places),
                is_new,
                int(usual.partition("/")[2]) - spelling.significant > 4,
            )


def _model_for(comparison: Comparison, sizes: dict[str, Size], field: str, new: str) -> str | None:
    """A new currency is compared with the best known one that has the same minor unit."""
    alike = [
        (size.weight, name)
        for name, size in sizes.items()
        if size.weight >= comparison.enough_files
        and name.startswith(f"{field}|")
        and minor_places(name.partition("|")[2]) == minor_places(new)
    ]
    return max(alike)[1] if alike else None


@lru_cache(maxsize=1024)
def _places(usual: str, decimals: int, significant: int) -> int:
    """How far the point seems to have moved, by the significant decimals or else those written."""
    written, meant = (
        int(a) - b for a, b in zip(usual.split("/"), (decimals, significant), strict=True)
    )
    places = meant if abs(meant) >= 2 else written if abs(written) >= 2 else 0
    return max(-3, min(places, max(written, 2)))  # A unit's factor is a hundred or a thousand.


def _moved(field: str, spelling: Spelling, sign: int, size: Size, sizes: dict[str, Size]) -> float:
    """The decades by which a value has moved, less what its invoice's weight or total explains."""
    own, is_weight = sign * (decades(spelling.size) - size.mean), PROFILED[field].kind == "weight"
    other = sizes.get(size_name("total_amount" if is_weight else "weight_lbs", spelling.currency))
    if other is None or spelling.beside is None:
        return own
    beside = min(sign * (decades(spelling.beside) - other.mean), _MOST_EXPLAINED)
    return own - max(beside / _PRICE_ELASTICITY if is_weight else beside * _PRICE_ELASTICITY, -0.5)


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    for kind, seen in comparison.profile.types.items():
        forms: dict[str, Counter[str]] = defaultdict(Counter)
        for field, spellings in seen.spellings.items():
            for each, values in spellings.items():
                forms[size_name(field, each.currency)][f"{each.decimals}/{each.significant}"] += (
                    values
                )
        for name, counts in forms.items():
            builder.add_counts(topic("notation", kind), name, counts)
