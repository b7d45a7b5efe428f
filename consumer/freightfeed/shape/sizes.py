"""How large a field's values were, in decades: the base-10 logarithm of their size."""

from collections.abc import Mapping
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from freightfeed.extract.profile import BINS_PER_DECADE
from freightfeed.shape.rates import Z, file_correlation, independent

LEAST_SPREAD = 0.1
"""Decades by which single values are taken to vary, even if all so far were equal."""
LEAST_FILE_SPREAD = 0.03
"""Decades by which whole files are taken to vary: 7%."""


class Sample(NamedTuple):
    """One file's values."""

    weight: int
    """Values, but at most one a record: an invoice's charges are not independent."""
    mean: float
    mean_square: float

    @staticmethod
    def of(bins: Mapping[int, int], records: int) -> "Sample":
        values, total, squares = 0, 0.0, 0.0
        for index, count in bins.items():
            decades = (index + 0.5) / BINS_PER_DECADE
            values += count
            total += count * decades
            squares += count * decades * decades
        return Sample(min(values, records), total / values, squares / values)


class Size(NamedTuple):
    """Sums over the learned files' samples, each of weight `w`."""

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

    def plus(self, sample: Sample) -> "Size":
        weight, mean, mean_square = sample
        return Size(
            self.weight + weight,
            self.files + 1,
            self.total + weight * mean,
            self.squares + weight * mean_square,
            self.file_squares + weight * mean * mean,
            self.weight_squares + weight * weight,
        )


class Spread(NamedTuple):
    mean: float
    variance: float
    correlation: float
    margin: float
    """How far the true mean may lie from `mean`."""

    def variance_of_mean(self, weight: int) -> float:
        # Amounts have heavier tails than a normal curve, which shows most in small samples.
        tails = 1 + 1 / sqrt(weight)
        worth = independent(weight, weight, self.correlation)
        return tails * self.variance / worth + LEAST_FILE_SPREAD**2


@lru_cache(maxsize=4096)
def spread(size: Size) -> Spread:
    mean = size.total / size.weight
    measured = size.squares / size.weight - mean * mean
    variance = max(measured, LEAST_SPREAD**2) + 1 / size.weight
    between = (size.file_squares - size.total * mean) / variance
    correlation = file_correlation(between, size.files, size.weight, size.weight_squares)
    worth = independent(size.weight, size.weight_squares / size.weight, correlation)
    return Spread(mean, variance, correlation, Z * sqrt(variance / worth))


def rounded_size(decades: float) -> float:
    """To two digits, which is all that a profile's bins can tell."""
    return float(f"{10**decades:.2g}")
