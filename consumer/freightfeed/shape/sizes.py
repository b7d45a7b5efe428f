"""How large a field's values were, in decades: the base-10 logarithm of their size."""

from collections.abc import Mapping
from math import sqrt
from operator import add
from typing import NamedTuple

from freightfeed.extract.profile.counts import BINS_PER_DECADE
from freightfeed.mapping.shape_rules import ChangeRules
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.rates import BATCH, Z, file_correlation

_LEAST_SPREAD = 0.1
"""Single values are taken to vary by at least this many decades, even if all so far were equal."""


def size_name(field: str, currency: str) -> str:
    """The name of a field's tally. Weights are the same in every currency."""
    return f"{field}|{currency if PROFILED[field].kind == 'amount' else ''}"


def least_factor(rules: ChangeRules, field: str) -> float:
    rule = rules.magnitude
    return rule.weight_threshold if PROFILED[field].kind == "weight" else rule.threshold


def decades(index: int) -> float:
    """The size, in decades, at the middle of the profile's histogram bin with this index."""
    return (index + 0.5) / BINS_PER_DECADE


def rounded_size(decades: float) -> float:
    """The size as a plain number with two significant digits, since the bins are no finer."""
    return float(f"{10**decades:.2g}")


class Size(NamedTuple):
    """Sums over one file, or over the learned files.

    A file's statistical weight `w` is its number of values. It is capped at the number of records,
    because the charges of one invoice are not independent.
    """

    weight: int = 0
    files: int = 0
    total: float = 0  # Sum of w * mean.
    squares: float = 0  # Sum of w * mean square.
    file_squares: float = 0  # Sum of w * mean².
    weight_squares: int = 0  # Sum of w².
    values: int = 0
    low: float | None = None  # The range of the batches' means, less what chance may have added.
    high: float | None = None

    @staticmethod
    def of_file(bins: Mapping[int, int], records: int) -> "Size":
        values, total, squares = 0, 0.0, 0.0
        for index, n in bins.items():
            size = decades(index)
            values, total, squares = values + n, total + n * size, squares + n * size**2
        mean, square = total / values, squares / values
        w = min(values, records)
        return Size(w, 1, w * mean, w * square, w * mean * mean, w * w, values)

    @property
    def trials(self) -> int:
        return self.weight

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @property
    def variance(self) -> float:
        return max(self.squares / self.weight - self.mean**2, _LEAST_SPREAD**2) + 1 / self.weight

    @property
    def between_files(self) -> float:
        """The standard deviation of the files' means, without the part that chance explains."""
        chi_square = (self.file_squares - self.total * self.mean) / self.variance
        share = file_correlation(chi_square, self.files, self.weight, self.weight_squares)
        return sqrt(share * self.variance)

    def reach(self, sign: int) -> float:
        """How far above the mean, or below it, the carrier's files are known to go."""
        edge = self.high if sign > 0 else self.low
        return 0 if edge is None else max(0, sign * (edge - self.mean))

    def plus(self, file: "Size") -> "Size":
        size = Size._make((*map(add, self[:-2], file[:-2]), self.low, self.high))
        return size.reaching(file) if 2 * file.weight >= BATCH else size

    def reaching(self, file: "Size") -> "Size":
        """The same sums, with `low` and `high` widened to include the file's mean."""
        chance = Z * sqrt(self.variance / file.weight)
        low, high = file.mean + chance, file.mean - chance
        if self.low is not None and self.high is not None:
            low, high = min(low, self.low), max(high, self.high)
        return self._replace(low=low, high=high)
