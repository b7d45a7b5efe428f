"""Dates whose day and month seem to be swapped.

A baseline counts how many weeks old the dates were when their files arrived. A date is suspect if
its age is unusual as written, and would be usual with day and month swapped.
"""

from collections import Counter
from collections.abc import Container, Iterator
from datetime import date, timedelta
from functools import partial

from freightfeed.extract.values.dates import EPOCH
from freightfeed.shape.baseline import BaselineBuilder, Counts, Run, section, short_hash
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison, Finding, Reason
from freightfeed.shape.rates import Rate
from freightfeed.shape.traits import Count, compare_shares, trait_at

_LAGS, _MOST_WEEKS = section("lag"), 60
_USUAL_AGE = 0.08
"""An age is usual if this share of the learned dates were as old, give or take a week."""
_PER_OLD_DATE = 5.0
"""The score of one unusually old date. Three are enough to suggest a backlog of invoices."""


def _dates(comparison: Comparison, field: str) -> list[tuple[date, int]]:
    return [
        (EPOCH + timedelta(day), count)
        for seen in comparison.profile.types.values()
        for day, count in seen.days.get(field, {}).items()
    ]


def _weeks_old(day: date, arrival: date) -> int:
    return max(-_MOST_WEEKS, min((arrival - day).days // 7, _MOST_WEEKS))


def _reading(day: date, arrival: date, known: Counts) -> str:
    """Which reading gives the date a usual age: `written`, `swapped`, `either` or none (`old`)."""
    ages, least = known.values, _USUAL_AGE * known.trials

    def fits(day: date) -> bool:
        weeks = _weeks_old(day, arrival)
        seen = ages.get(str(weeks - 1), 0) + ages.get(str(weeks), 0) + ages.get(str(weeks + 1), 0)
        return weeks == 0 or seen > least

    other = day.replace(month=day.day, day=day.month) if day.day <= 12 else None
    if fits(day):
        return "either" if other and fits(other) else "written"
    is_nearer = other and fits(other) and abs(arrival - other) < abs(arrival - day)
    return "swapped" if is_nearer else "old"


def check(comparison: Comparison) -> Iterator[Finding]:
    for field, known in comparison.baseline.counts.get(_LAGS, {}).items():
        if comparison.file.at and known.trials >= comparison.enough_files:
            yield from _findings(comparison, field, known, comparison.file.at.date())


def _findings(comparison: Comparison, field: str, known: Counts, today: date) -> Iterator[Finding]:
    seen = {"written": 0, "swapped": 0, "either": 0, "old": 0}
    for day, count in _dates(comparison, field):
        seen[_reading(day, today, known)] += count
    swapped, old, sound = seen["swapped"], seen["old"], seen["written"]
    # A swap makes days after the 12th unreadable, so newly unreadable dates count as one suspect.
    k = swapped + (not sound and _has_new_gaps(comparison, field))
    backlog, trait = short_hash(_LAGS, field, "old"), trait_at("lag", None, field)
    signal = trait.signal
    if not (k or old) and comparison.open_signals.isdisjoint((backlog, signal)):
        return
    # In a backlog of old invoices, a few dates look swapped by chance. So the evidence for a
    # backlog is added up too, in a finding that is never reported.
    age = Run(_PER_OLD_DATE * (min(old, 3) if old > sound else -sound))
    unreported = partial(Reason, "")
    yield Finding(trait.subject, unreported, age, backlog, is_shown=False, may_be_harmless=True)
    in_backlog = comparison.with_earlier(backlog, age).score > BEYOND_CHANCE
    is_suspect = k > old and (not in_backlog or signal in comparison.held)
    if (n := k + old + sound) and (is_suspect or signal in comparison.open_signals):
        yield _swap(comparison, Count(trait, k * is_suspect, n), swapped, known)


def _swap(comparison: Comparison, suspects: Count, swapped: int, known: Counts) -> Finding:
    """The finding for a swap. It is reported only if some suspect dates were readable."""
    finding = compare_shares(comparison, suspects, Rate().plus(0, known.trials))
    finding.evidence = finding.evidence._replace(beside=swapped)
    finding.restarts = not suspects.k
    finding.is_shown &= comparison.with_earlier(finding.signal, finding.evidence).beside > 0
    field = suspects.trait.name
    finding.accept = lambda builder, is_held: builder.forget("counts", _LAGS, [field] * is_held)
    return finding


def _has_new_gaps(comparison: Comparison, field: str) -> bool:
    return any(
        seen.traits.get(("unreadable", field))
        and comparison.baseline.rates.get(section("fill", name), {}).get(field, Rate()).share == 1
        for name, seen in comparison.profile.types.items()
    )


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    fields = {field for seen in comparison.profile.types.values() for field in seen.days}
    if arrived := comparison.file.at:
        for field in sorted(fields):
            if builder.is_complete("counts", _LAGS, field):
                continue
            ages = Counter[str]()
            for day, count in _dates(comparison, field):
                ages[str(_weeks_old(day, arrived.date()))] += count
            builder.add_counts(_LAGS, field, ages)
