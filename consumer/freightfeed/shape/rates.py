"""How often something was there, and what that lets us expect of the next file."""

from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

Z = 3.0
"""Standard errors by which every estimate is moved in the file's favour."""
_FEWEST_SIGHTINGS = 3
"""With fewer, a thing may have been a one-off, and its absence says nothing."""
_TELLING_HITS, _TELLING_FILES = 5, 8
_SUREST_PRESENCE, _SUREST_RATE = 0.8, 0.97
"""Records come in runs, as from one customer, so no single record may count for much."""


class Rate(NamedTuple):
    """Sums over the learned files, where a file had `k` hits in `n` trials."""

    hits: int = 0
    trials: int = 0
    files: int = 0
    gap_files: int = 0  # Files with no hit.
    gap_trials: int = 0  # The trials of those files.
    shares: float = 0  # Sum of k/n.
    hit_squares: float = 0  # Sum of k²/n.
    trial_squares: int = 0  # Sum of n².
    telling_files: int = 0  # Files with so many hits that chance would not have left them without.

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    def plus(self, k: int, n: int) -> "Rate":
        """With one more file."""
        hits, trials, files, gap_files, gap_trials, shares, squares, trial_squares, telling = self
        return Rate(
            hits + k,
            trials + n,
            files + 1,
            gap_files + (k == 0),
            gap_trials + (0 if k else n),
            shares + k / n,
            squares + k * k / n,
            trial_squares + n * n,
            telling + (k >= _TELLING_HITS),
        )

    def without_child(self) -> "Rate":
        """The history of something that was absent wherever this was there."""
        files = self.files - self.gap_files
        return Rate(0, self.hits, files, files, self.hits, 0, 0, self.hits**2 // max(files, 1))

    def may_come_by_file(self, enough_files: int) -> bool:
        """Too few files have had it to tell; of mixed sizes, only the larger ones count."""
        small_gaps = 2 * self.gap_trials * self.files < self.trials * self.gap_files
        return self.files < enough_files or (small_gaps and self.telling_files < _TELLING_FILES)

    @property
    def comes_by_file(self) -> bool:
        """Far more whole files lacked it than its rate in the other files explains."""
        if not self.gap_files or not self.hits:
            return False
        miss = 1 - self.hits / (self.trials - self.gap_trials)
        expected: float = self.files * miss ** (self.gap_trials / self.gap_files)
        return expected < self.gap_files / 20


with_file = lru_cache(maxsize=256)(Rate.plus)
"""Most of a baseline's rates are equal, so a file needs only a few sums."""


class Expectation(NamedTuple):
    """A rate with its bounds. Its tests give log-likelihood ratios for `k` hits in `n` trials."""

    share: float
    low: float
    high: float
    by_file: bool
    correlation: float
    """How alike the records of one file are, from 0 to 1."""

    def independent(self, k: int, n: int) -> float:
        """How many independent trials the file is worth."""
        return 1 if self.by_file and not k else n / (1 + (n - 1) * self.correlation)

    def gone(self, n: int) -> float:
        ratio = -self.independent(0, n) * log(1 - min(self.low, _SUREST_PRESENCE))
        # A rate that is not steady may be a third of the usual in one file of twenty.
        return ratio if self.share >= 0.9 else min(ratio, log(20) + ratio / 3)

    def fall(self, k: int, n: int, move: float) -> float:
        """For "fell by a little over `move`" against "still at its lower bound"."""
        return self.independent(k, n) * _fall(self.low, k / n, move) if self.share > move else 0

    def rise(self, k: int, n: int, move: float) -> float:
        trials = 1 if self.by_file else self.independent(k, n)
        return trials * _fall(1 - self.high, 1 - k / n, move) if 1 - self.share > move else 0


@lru_cache(maxsize=16_384)
def _fall(low: float, share: float, move: float) -> float:
    before = min(low, _SUREST_RATE)
    after = max(before - 1.25 * move, before / 4)
    return likelihood_ratio(share, before, after) if low > 1e-9 else 0


def likelihood_ratio(share: float, before: float, after: float) -> float:
    """The logarithm of it, per trial, that a rate is now `after` and no longer `before`."""
    return share * log(after / before) + (1 - share) * log((1 - after) / (1 - before))


@lru_cache(maxsize=16_384)
def expectation(rate: Rate, by_file: bool = False) -> Expectation:
    by_file = by_file or rate.comes_by_file
    share, correlation = rate.share, 0.0
    if by_file:
        share, trials = rate.shares / rate.files, float(rate.files)
    else:
        if 0 < share < 1:
            spread = (rate.hit_squares - rate.hits * share) / (share * (1 - share))
            correlation = file_correlation(spread, rate.files, rate.trials, rate.trial_squares)
        trials = rate.trials / (1 + (rate.trial_squares / rate.trials - 1) * correlation)
    pull = Z * Z / trials  # Wilson's interval.
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull * pull / 4)
    low = (centre - reach) / (1 + pull) if share * trials > _FEWEST_SIGHTINGS - 1e-9 else 0
    return Expectation(share, low, (centre + reach) / (1 + pull), by_file, correlation)


def file_correlation(spread: float, files: int, trials: float, trial_squares: float) -> float:
    """The correlation within files, from Pearson's chi-square between them.

    Spread within two standard deviations of chance is taken for chance. The rest is enlarged,
    since ten files often show under half of the true spread, and fewer files less.
    """
    freedom = files - 1
    room = trials - trial_squares / trials - freedom
    if room < 1 or not freedom:
        return 0.0
    excess = (spread - freedom - 2 * sqrt(2 * freedom)) * (1.5 + 10 / freedom)
    return min(1.0, max(0.0, excess / room))
