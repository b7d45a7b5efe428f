"""The figures behind the plots. The templates draw them."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from freightfeed.extract.values.dates import EPOCH

LEAST_SHARE = 0.05
"""A plot of shares has an axis up to at least this, so that one flag in a thousand looks small."""
_SPARK_STEP, _SPARK_HEIGHT = 4, 20


class Day(NamedTuple):
    """The invoices that arrived on one UTC day. `flagged` is a part of the published `invoices`."""

    held: int = 0
    invoices: int = 0
    flagged: int = 0
    unbalanced: int = 0
    repeats: int = 0
    """Invoices that were sent before. They are published, but are not counted in `invoices`."""

    @property
    def volume(self) -> int:
        return self.held + self.invoices

    @property
    def flagged_share(self) -> float:
        return self.flagged / self.invoices if self.invoices else 0

    @property
    def unbalanced_share(self) -> float:
        return self.unbalanced / self.invoices if self.invoices else 0


def last_days(now: datetime, count: int) -> range:
    today = (now.date() - EPOCH).days
    return range(today + 1 - count, today + 1)


def dates_of(days: range) -> list[date]:
    return [EPOCH + timedelta(day) for day in days]


def total(days: Sequence[Day]) -> Day:
    return Day(*map(sum, zip(*days, strict=True)))


def round_top(highest: float) -> float:
    """A round maximum for an axis, whose half is round too. `highest` is above zero."""
    unit: float = 10.0 ** floor(log10(highest))
    steps = ceil(round(highest / unit, 9))
    return (steps + steps % 2 * (steps > 1)) * unit


def spark(values: Sequence[float], top: float) -> str:
    """An SVG path of one upright line for each value. Any value above zero is visible."""
    return "".join(
        f"M{_SPARK_STEP * place + 2} {_SPARK_HEIGHT}v-{ceil(_SPARK_HEIGHT * value / top)}"
        for place, value in enumerate(values)
        if value
    )


def sparks(days: Sequence[Day]) -> tuple[str, str, str]:
    """Three SVG paths: all invoices, the published ones (drawn in front), and the flagged share."""
    behind = [day.volume if day.held else 0 for day in days]
    published, shares = [day.invoices for day in days], [day.flagged_share for day in days]
    top = max(*behind, *published)
    return spark(behind, top), spark(published, top), spark(shares, max(LEAST_SHARE, *shares))
