"""How large a field's values were, in decades: the base-10 logarithm of their size."""

from collections.abc import Mapping
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from freightfeed.extract.profile import BINS_PER_DECADE
from freightfeed.shape.rates import Z, file_correlation

LEAST_SPREAD = 0.1
"""Decades by which single values are taken to vary, even if all so far were equal."""
LEAST_FILE_SPREAD = 0.03
"""Decades by which whole files are taken to vary: 7%."""
LEVEL_WEIGHT = 50
"""A level is the mean of one file, or of as many small ones as make up this weight."""


class Sample(NamedTuple):
    """One file's values."""

    weight: int
    """Values, but at most one a record: an invoice's charges are not independent."""
    mean: float
    mean_square: float
    values: int

    @staticmethod
    def of(bins: Mapping[int, int], records: int) -> "Sample":
        values, total, squares = 0, 0.0, 0.0
        for index, count in bins.items():
            decades = (index + 0.5) / BINS_PER_DECADE
            values += count
            total += count * decades
            squares += count * decades * decades
        return Sample(min(values, records), total / values, squares / values, values)


class Size(NamedTuple):
    """Sums over the learned files' samples, each of weight `w`, and the range of their levels."""

    weight: int = 0
    files: int = 0
    total: float = 0
    """Sum of w * mean."""
    squares: float = 0
    """Sum of w * mean_square."""
    file_squares: float = 0
    """Sum of w * mean²."""
    weight_squares: int = 0
    """Sum of w²."""
    values: int = 0
    level: float = 0
    """The latest one."""
    low: float | None = None
    high: float | None = None

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @property
    def variance(self) -> float:
        measured = self.squares / self.weight - self.mean**2
        return max(measured, LEAST_SPREAD**2) + 1 / self.weight

    def plus(self, sample: Sample) -> "Size":
        weight, mean, mean_square, values = sample
        kept = min(self.weight, max(0, LEVEL_WEIGHT - weight))
        level = (kept * self.level + weight * mean) / (kept + weight)
        return Size(
            self.weight + weight,
            self.files + 1,
            self.total + weight * mean,
            self.squares + weight * mean_square,
            self.file_squares + weight * mean * mean,
            self.weight_squares + weight * weight,
            self.values + values,
            level,
            self.low,
            self.high,
        ).reaching(level, kept + weight)

    def reaching(self, level: float, weight: int) -> "Size":
        """With a range that takes in a level, less what chance may have added to it."""
        chance = 2 * sqrt(self.variance / weight)
        low, high = level + chance, level - chance
        return self._replace(
            low=low if self.low is None else min(low, self.low),
            high=high if self.high is None else max(high, self.high),
        )


class Spread(NamedTuple):
    mean: float
    variance: float
    margin: float
    """How far the true mean may lie from `mean`."""
    between_files: float
    """The deviation of whole files, beyond chance."""
    below: float
    """How far under the mean the carrier's files are known to go."""
    above: float

    def at_least(self, other: "Spread") -> "Spread":
        """With whole files that vary as much as the other's."""
        return self._replace(
            between_files=max(self.between_files, other.between_files),
            below=max(self.below, other.below),
            above=max(self.above, other.above),
        )

    def variance_of_mean(self, weight: int) -> float:
        # Amounts have heavier tails than a normal curve, which shows most in small samples.
        tails = 1 + 1 / sqrt(weight)
        return tails * self.variance / weight + LEAST_FILE_SPREAD**2


@lru_cache(maxsize=4096)
def spread(size: Size) -> Spread:
    mean, variance = size.mean, size.variance
    chi_square = (size.file_squares - size.total * mean) / variance
    correlation = file_correlation(chi_square, size.files, size.weight, size.weight_squares)
    between = sqrt(correlation * variance)
    below = max(0.0, 0.0 if size.low is None else mean - size.low)
    above = max(0.0, 0.0 if size.high is None else size.high - mean)
    return Spread(mean, variance, Z * sqrt(variance / size.weight), between, below, above)


def rounded_size(decades: float) -> float:
    """To two digits, which is all that a profile's bins can tell."""
    return float(f"{10**decades:.2g}")
