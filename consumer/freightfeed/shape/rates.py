"""How often something was there, and what that lets us expect of the next file."""

from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

Z = 3.0
"""Standard errors by which every estimate is moved in the file's favour."""
FEWEST_SIGHTINGS = 3
"""With fewer, a thing may have been a one-off, and its absence says nothing."""
TELLING_HITS = 5
TELLING_FILES = 8
# Records come in runs, as from one customer, so no single record may count for much.
SUREST_PRESENCE = 0.8
SUREST_RATE = 0.97


class Rate(NamedTuple):
    """Sums over the learned files, where a file had `k` hits in `n` trials."""

    hits: int = 0
    trials: int = 0
    files: int = 0
    gap_files: int = 0
    """Files with no hit."""
    gap_trials: int = 0
    """The trials of those files."""
    shares: float = 0
    """Sum of k/n."""
    hit_squares: float = 0
    """Sum of k²/n."""
    trial_squares: int = 0
    """Sum of n²."""
    telling_files: int = 0
    """Files with so many hits that chance would not have left them without."""

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    def plus(self, k: int, n: int) -> "Rate":
        hits, trials, files, gap_files, gap_trials, shares, hit_squares, squares, telling = self
        return Rate(
            hits + k,
            trials + n,
            files + 1,
            gap_files if k else gap_files + 1,
            gap_trials if k else gap_trials + n,
            shares + k / n,
            hit_squares + k * k / n,
            squares + n * n,
            telling + (k >= TELLING_HITS),
        )

    @staticmethod
    def never(trials: int, files: int) -> "Rate":
        """The history of something that was absent so far."""
        return Rate(0, trials, files, files, trials, 0, 0, trials * trials // max(files, 1))

    def may_come_by_file(self, enough_files: int) -> bool:
        """Too few files have had it to tell; of mixed sizes, only the larger ones count."""
        if self.files < enough_files:
            return True
        small_gaps = 2 * self.gap_trials * self.files < self.trials * self.gap_files
        return small_gaps and self.telling_files < TELLING_FILES

    @property
    def comes_by_file(self) -> bool:
        """Far more whole files lacked it than its rate in the other files explains."""
        if not self.gap_files or not self.hits:
            return False
        miss = 1 - self.hits / (self.trials - self.gap_trials)
        expected: float = self.files * miss ** (self.gap_trials / self.gap_files)
        return expected < self.gap_files / 20


class Expectation(NamedTuple):
    """A rate, as the log-likelihood ratio that each hit and each miss adds to each test."""

    share: float
    by_file: bool
    correlation: float
    """How alike the records of one file are, from 0 to 1."""
    sure: bool
    """It is there so reliably that a single gap stands out."""
    gone_miss: float
    fall_hit: float
    fall_miss: float
    rise_hit: float
    rise_miss: float


@lru_cache(maxsize=16_384)
def expectation(rate: Rate, move: float, by_file: bool = False) -> Expectation:
    """What to expect, when a change of more than `move` matters."""
    by_file = by_file or rate.comes_by_file
    share, correlation = rate.share, 0.0
    if by_file:
        share, trials = rate.shares / rate.files, float(rate.files)
    else:
        if 0 < share < 1:
            spread = (rate.hit_squares - rate.hits * share) / (share * (1 - share))
            correlation = file_correlation(spread, rate.files, rate.trials, rate.trial_squares)
        trials = independent(rate.trials, rate.trial_squares / rate.trials, correlation)
    low, high = _wilson(share, trials)
    if share * trials < FEWEST_SIGHTINGS - 1e-9:
        low = 0.0
    fall_hit, fall_miss = _fall(low, move) if share > move else (0.0, 0.0)
    rise_miss, rise_hit = _fall(1 - high, move) if 1 - share > move else (0.0, 0.0)
    gone_miss = -log(1 - min(low, SUREST_PRESENCE))
    sure = low >= SUREST_PRESENCE
    return Expectation(
        share, by_file, correlation, sure, gone_miss, fall_hit, fall_miss, rise_hit, rise_miss
    )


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


def independent(trials: float, per_file: float, correlation: float) -> float:
    """How many independent trials these are worth."""
    return trials / (1 + (per_file - 1) * correlation)


def _wilson(share: float, trials: float) -> tuple[float, float]:
    pull = Z * Z / trials
    centre = share + pull / 2
    reach = sqrt(pull * share * (1 - share) + pull * pull / 4)
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)


def _fall(low: float, move: float) -> tuple[float, float]:
    """What a hit and a miss say for "fell by a little over `move`" against "still `low`"."""
    if low < 1e-9:
        return 0.0, 0.0
    before = min(low, SUREST_RATE)
    after = max(before - 1.25 * move, before / 4)
    return log(after / before), log((1 - after) / (1 - before))
