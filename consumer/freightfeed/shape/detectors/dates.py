"""Dates that lie far from their file's arrival, and near it with day and month exchanged."""

from collections import defaultdict
from datetime import date, timedelta
from math import log

from freightfeed.extract.dates import EPOCH
from freightfeed.shape.baseline import Counts, Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison

_LAGS = topic("lag")
_MOST_WEEKS = 60
_FRESH = 0.25
"""The least share of dates that may be under a week old, even if a backlog was learned."""
_CLEAR, _MOST_PER_RECORD = 2.5, 5.0
"""Log odds. It takes three dates, since any one old invoice may have such a date."""


def _dates(comparison: Comparison, field: str) -> dict[date, int]:
    """How many records of any type have each."""
    dates: dict[date, int] = defaultdict(int)
    for seen in comparison.profile.types.values():
        for number, count in seen.days.get(field, {}).items():
            dates[EPOCH + timedelta(number)] += count
    return dates


def _lag(arrival: date, day: date) -> int:
    return max(-_MOST_WEEKS, min((arrival - day).days // 7, _MOST_WEEKS))


def check(comparison: Comparison) -> None:
    for field, known in comparison.baseline.counts.get(_LAGS, {}).items():
        if comparison.file.at and known.trials >= comparison.enough_files:
            _check(comparison, field, known, comparison.file.at.date())


def _check(comparison: Comparison, field: str, known: Counts, arrival: date) -> None:
    def likelihood(day: date) -> float:
        """Of its lag, give or take a week, as a logarithm."""
        lag = _lag(arrival, day)
        seen = sum(known.values.get(str(lag + weeks), 0) for weeks in (-1, 0, 1)) + 0.05
        return log(max(seen / known.trials, _FRESH * (lag == 0)))

    dates, signal = _dates(comparison, field), mark(_LAGS, field)
    step, swapped, old, sound = 0.0, 0, 0, 0
    for day, count in dates.items():
        other = day.replace(month=day.day, day=day.month) if day.day <= 12 else None
        ratio = likelihood(other) - likelihood(day) if other else -_CLEAR
        if other and ratio > _CLEAR and abs(arrival - other) < abs(arrival - day):
            step, swapped = step + count * min(ratio, _MOST_PER_RECORD), swapped + count
        elif likelihood(day) < -_CLEAR:
            old += count
        elif ratio <= -_CLEAR:
            sound += count
    # Days past the twelfth are no dates at all once day and month have changed places.
    has_unreadable = not sound and _has_new_gaps(comparison, field)
    # Among other old dates, it is chance that brings a few back. A backlog is no fault.
    backlog = mark(_LAGS, field, "old")
    comparison.weigh(backlog, Run(_MOST_PER_RECORD * (min(old, 3) if old > sound else -sound)))
    in_backlog = comparison.runs.get(backlog, Run()).score > BEYOND_CHANCE
    if is_suspect := swapped + has_unreadable > old and (
        not in_backlog or comparison.was_held(signal)
    ):
        step += _MOST_PER_RECORD * has_unreadable - 0.02 * sound
        comparison.suspect(signal, of_wrong_values=swapped > 0)
    else:
        step = -_MOST_PER_RECORD * (old + sound)
    run = comparison.weigh(signal, Run(step, swapped, sum(dates.values())), repeats=is_suspect)
    if run and (run.total or comparison.was_held(signal)):
        detail = "Recent dates would lie far nearer to their arrival with day and month exchanged."
        comparison.report((Kind.DATE_ORDER, None, field), detail, signal=signal)


def _has_new_gaps(comparison: Comparison, field: str) -> bool:
    for name, seen in comparison.profile.types.items():
        rate = comparison.baseline.rates.get(topic("fill", name), {}).get(field)
        if rate and rate.share == 1 and field in seen.fills and seen.fills[field].flagged:
            return True
    return False


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    fields = {field for seen in comparison.profile.types.values() for field in seen.days}
    if arrived := comparison.file.at:
        for field in sorted(fields):
            lags: dict[str, int] = defaultdict(int)
            for day, count in _dates(comparison, field).items():
                lags[str(_lag(arrived.date(), day))] += count
            builder.add_counts(_LAGS, field, lags)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    builder.closed |= {mark(_LAGS, field) for field in change.fields}
    if change.kind == Kind.DATE_ORDER and now.found(change.kind, None, change.path):
        builder.forget("counts", _LAGS, [change.path])
