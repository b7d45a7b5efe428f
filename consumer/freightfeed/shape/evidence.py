"""Adding one file's evidence to that of the files before it."""

from math import inf

from freightfeed.shape.baseline import Baseline, Evidence, mark
from freightfeed.shape.rates import Expectation

BEYOND_CHANCE = 14.0
"""A natural logarithm of odds: about a million to one."""
RECENT_TRIALS = 100
"""How much of the past counts towards a signal's recent level."""
RECOVERY = 3.0
"""What a sound record takes off a sum that is holding files. Five of them end the alarm."""
STEADY = 0.9
THIN_FILE = 3.0
"""A rate under STEADY is allowed to be a third of the usual in one file of e³, about twenty."""
NONE = Evidence()


class Ledger:
    """The running sums, as one file leaves them.

    A sum past its limit counts only against a file that itself points the same way, so a sound
    file always passes. A file that was seen before is already in the sums: it adds nothing, and
    is caught again by the signals that held files and were not accepted since.
    """

    def __init__(self, baseline: Baseline, seen_before: bool) -> None:
        self.evidence = dict(baseline.evidence)
        self._held = baseline.held
        self._seen_before = seen_before

    def add(
        self,
        signal: str,
        gone: float,
        fall: float,
        rise: float,
        total: float,
        trials: float,
        gone_limit: float = BEYOND_CHANCE,
    ) -> Evidence | None:
        """Add a file's log-likelihood ratios. Returns the sums if any is past its limit."""
        if self._seen_before:
            if mark(signal) in self._held:
                gone, fall, rise = (inf if step > 0 else 0 for step in (gone, fall, rise))
            sums = Evidence(gone, fall, rise, total, trials)
            return sums if gone > gone_limit or max(fall, rise) > BEYOND_CHANCE else None

        was_gone, fell, rose, recent_total, recent_trials = self.evidence.get(signal, NONE)
        gone = gone + was_gone if gone > -was_gone else 0.0
        fall = fall + fell if fall > -fell else 0.0
        rise = rise + rose if rise > -rose else 0.0
        if not (gone or fall or rise):
            if recent_trials:
                del self.evidence[signal]
            return None
        if fell if fall >= rise else rose:
            kept = RECENT_TRIALS / recent_trials if recent_trials > RECENT_TRIALS else 1
            total += kept * recent_total
            trials += kept * recent_trials
        if gone <= gone_limit and fall <= BEYOND_CHANCE and rise <= BEYOND_CHANCE:
            self.evidence[signal] = Evidence(gone, fall, rise, total, trials)
            return None
        # A sum past its limit is set to twice that. One sound file then does not end the alarm,
        # and a long outage takes no longer to forget than a short one.
        sums = self.evidence[signal] = Evidence(
            _latched(gone, was_gone, gone_limit),
            _latched(fall, fell, BEYOND_CHANCE),
            _latched(rise, rose, BEYOND_CHANCE),
            total,
            trials,
        )
        return sums

    def assume_fall(self, signal: str) -> None:
        """Take a fall as proven, since a quicker rule has shown it."""
        if not self._seen_before and signal in self.evidence:
            self.evidence[signal] = self.evidence[signal]._replace(fall=2 * BEYOND_CHANCE)

    def add_rate(
        self,
        signal: str,
        expected: Expectation,
        k: int,
        n: int,
        gone_limit: float = inf,
        gone_cap: float = inf,
    ) -> Evidence | None:
        """Add a file with `k` hits in `n` trials."""
        usual, by_file, correlation, sure, gone_miss, fall_hit, fall_miss, rise_hit, rise_miss = (
            expected
        )
        share = k / n
        weight = 1 if by_file and not k else n / (1 + (n - 1) * correlation)
        fall = weight * (fall_miss + share * (fall_hit - fall_miss))
        rise = (1 if by_file else weight) * (rise_miss + share * (rise_hit - rise_miss))
        gone = weight * gone_miss
        if usual < STEADY:
            gone = min(gone, THIN_FILE + gone / 3)
        gone = -inf if k else min(gone, gone_cap)
        if k and sure and (before := self.evidence.get(signal)):
            if before.gone > gone_limit:
                gone = -RECOVERY * k
            if before.fall > BEYOND_CHANCE and k == n:
                fall = -RECOVERY * k
        return self.add(signal, gone, fall, rise, k, n, gone_limit)


def _latched(now: float, before: float, limit: float) -> float:
    return 2 * limit if now > limit and (before <= limit or now > 2 * limit) else now
