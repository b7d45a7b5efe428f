"""How often a path or trait occurred in learned files, and what to expect of the next file."""

from functools import lru_cache
from math import log, sqrt
from operator import add
from typing import NamedTuple

BATCH = 10
"""A file with this many records is a *batch*. A smaller one may cover only one kind of freight."""
Z = 3.0
"""Every estimate is moved by this many standard errors in the file's favour."""
_FEWEST_SIGHTINGS = 3
"""A path or trait seen fewer times may have been a one-off, so its absence is no evidence."""
_TELLING_HITS, _TELLING_FILES = 5, 8
_SUREST_PRESENCE = 0.8
"""No path is taken to be in more than this share of records. Similar records come in a row, as from
one customer, so one record without the path must not count for much."""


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
    telling_files: int = 0  # Files with at least _TELLING_HITS hits.

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    @lru_cache(maxsize=256)  # noqa: B019 (most rates are equal, so a file needs only a few sums)
    def plus(self, k: int, n: int) -> "Rate":
        file = k, n, 1, k == 0, 0 if k else n, k / n, k * k / n, n * n, k >= _TELLING_HITS
        return Rate._make(map(add, self, file))

    def without_child(self) -> "Rate":
        """The rate of a child path that was absent from every record that had this path."""
        files = self.files - self.gap_files
        return Rate(0, self.hits, files, files, self.hits, 0, 0, self.hits**2 // max(files, 1))

    def may_come_by_file(self, enough_files: int) -> bool:
        """Whether it is too early to tell if the path or field comes and goes by whole files.

        Small files may lack it by chance. So if the files without it were mostly small, it stays
        too early until there are `_TELLING_FILES` files with several hits.
        """
        small_gaps = 2 * self.gap_trials * self.files < self.trials * self.gap_files
        return self.files < enough_files or (small_gaps and self.telling_files < _TELLING_FILES)

    @property
    def comes_by_file(self) -> bool:
        """Whether far more files had no hit than chance explains, given the other files' rate."""
        if not self.gap_files or not self.hits:
            return False
        miss = 1 - self.hits / (self.trials - self.gap_trials)
        expected: float = self.files * miss ** (self.gap_trials / self.gap_files)
        return expected < self.gap_files / 20


class Expectation(NamedTuple):
    """A learned share, with the lower and upper bounds of its confidence interval."""

    share: float
    low: float
    high: float
    correlation: float
    """How alike the records of one file are: 0 if they are independent, and 1 if all are alike."""

    def score(self, share: float, n: float, usual: float, changed: float) -> float:
        """The evidence that the true share is `changed`, not `usual`, if `n` trials gave `share`.

        The score is a log-likelihood ratio. It is reduced if the records of a file tend to be
        alike, because they then count as fewer independent trials.
        """
        if changed <= usual:
            return 0.0
        misses = (1 - share) * log((1 - changed) / (1 - usual)) if share < 1 else 0
        return (share * log(changed / usual) + misses) * n / (1 + (n - 1) * self.correlation)

    def gone(self, n: int) -> float:
        """The score for "no record has it any more", when none of `n` records has it."""
        score = self.score(1, n, 1 - min(self.low, _SUREST_PRESENCE), 1)
        # A share below 90% may drop to a third of its usual value in one file out of twenty.
        return score if self.share >= 0.9 else min(score, log(20) + score / 3)


@lru_cache(maxsize=16_384)
def expectation(rate: Rate, by_file: bool = False) -> Expectation:
    """With `by_file`, each file counts as one trial, however many records it has."""
    if by_file or rate.comes_by_file:
        share, correlation, trials = rate.shares / rate.files, 1.0, float(rate.files)
    else:
        share, correlation, trials = rate.share, *_correlation_and_worth(rate)
    pull = Z * Z / trials  # Wilson's interval.
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull * pull / 4)
    low = (centre - reach) / (1 + pull) if share * trials > _FEWEST_SIGHTINGS - 1e-9 else 0
    return Expectation(share, low, (centre + reach) / (1 + pull), correlation)


@lru_cache(maxsize=16_384)
def expectation_of_fault(rate: Rate) -> Expectation:
    """A fault is presumed to be rare, so only the hits that were seen raise its upper bound."""
    correlation, trials = _correlation_and_worth(rate)
    return Expectation(rate.share, 0, rate.share + 2 * sqrt(rate.share / trials), correlation)


def _correlation_and_worth(rate: Rate) -> tuple[float, float]:
    """How alike a file's records are, and how many independent trials the history is worth."""
    share = rate.share
    spread = (rate.hit_squares - rate.hits * share) / (share * (1 - share)) if 0 < share < 1 else 0
    correlation = file_correlation(spread, rate.files, rate.trials, rate.trial_squares)
    return correlation, rate.trials / (1 + (rate.trial_squares / rate.trials - 1) * correlation)


def file_correlation(spread: float, files: int, trials: float, trial_squares: float) -> float:
    """The correlation within files, from Pearson's chi-square between them.

    A chi-square within two standard deviations of its expected value counts as no correlation. Any
    excess is scaled up, since ten files often show under half of the true spread.
    """
    freedom = files - 1
    room = trials - trial_squares / trials - freedom
    if room < 1 or not freedom:
        return 0.0
    excess = (spread - freedom - 2 * sqrt(2 * freedom)) * (1.5 + 10 / freedom)
    return min(1.0, max(0.0, excess / room))
