"""The table of traits, and the one test of whether a trait has become more common or rarer.

A row's kind of change holds the file or only warns, as `mapping/shape_rules.py` says.
"""

from math import sqrt
from typing import NamedTuple

from freightfeed.shape.baseline import Baseline, Run, mark, topic
from freightfeed.shape.changes import Kind, percent
from freightfeed.shape.comparison import BEYOND_CHANCE, NO_RUN, Comparison, Finding, Reason, Subject
from freightfeed.shape.rates import BATCH, Rate, Z, expectation, expectation_of_fault


class Rule(NamedTuple):
    kind: Kind
    move: float
    """The change in share that matters, or the mapping's `threshold`. A fall is negative."""
    chance: float
    """The share that is allowed for in sound files, even if the baseline has none."""
    words: str
    """Completes "12% of ..." in a report."""
    at_first: float = 0.04
    """For a fault: the share that is allowed for while the baseline is young. Otherwise 0."""


RULES = {
    # The functions in extract/traits.py count these while the file is read.
    "scientific": Rule(Kind.LOST_VALUES, 0.01, 0, "values are in scientific notation", 5e-6),
    "implausible": Rule(Kind.LOST_VALUES, 0.02, 0, "values cannot be right"),
    "placeholder": Rule(Kind.LOST_VALUES, 0.03, 0.001, "values are placeholders such as N/A"),
    "overused": Rule(Kind.LOST_VALUES, 0.03, 0.001, "values are on three or more bills", 0.002),
    "leading_zero": Rule(Kind.LOST_VALUES, 0.01, 0, "values have lost leading zeros", 5e-6),
    "out_of_range": Rule(Kind.LOST_VALUES, 0.05, 0.005, "values are out of range"),
    "zero": Rule(Kind.LOST_VALUES, 0.1, 0.02, "values are zero"),
    "zero_charge": Rule(Kind.LOST_VALUES, 0.5, 0.02, "charges are zero"),
    "unreadable": Rule(Kind.FILL_RATE, 0.05, 0.005, "values cannot be read"),
    "missing": Rule(Kind.FILL_RATE, 0.2, 0.03, "shipments or charges lack it"),
    "negative": Rule(Kind.NEW_FORM, 0.3, 0.03, "values are negative", 0),
    "form": Rule(Kind.NEW_FORM, 0.1, 0.01, "values have this form", 0),
    # The detectors count these from the rest of the profile.
    "far_date": Rule(Kind.LOST_VALUES, 0.03, 0.001, "dates are years from the file's arrival"),
    "zero_total": Rule(Kind.BALANCE, 0.05, 0.01, "invoices have charges but a total of zero"),
    "gap": Rule(Kind.BALANCE, 0.05, 0.01, "invoices do not add up to their total"),
    "moved_point": Rule(Kind.NOTATION, 0.02, 0, "values seem to be in another unit", 0.0002),
    "lag": Rule(Kind.DATE_ORDER, 0.01, 0.001, "dates fit only with day and month swapped", 0.002),
    "fill": Rule(Kind.FILL_RATE, -0.2, 0.03, "records have it", 0),
    "rarer_path": Rule(Kind.PATH_RATE, -0.2, 0.03, "records have it", 0),
    "commoner_path": Rule(Kind.PATH_RATE, 0.2, 0.03, "records have it", 0),
}
_SMALL_FILE_MOVE, _FAULT_FACTOR = 0.25, 20


class Count(NamedTuple):
    """`k` of a file's `n` records or values have a trait, at this field or path."""

    trait: str
    record_type: str | None
    path: str
    k: int
    n: int
    stored_as: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, ...]:
        """The topic and the name of its rate in a baseline."""
        return self.stored_as or (topic(self.trait, self.record_type), self.path)

    def rate_in(self, baseline: Baseline) -> Rate | None:
        """A variant that is new has the history of the bare field, which never has a hit."""
        rates = baseline.rates.get(self.key[0], {})
        return rates.get(self.key[1]) or rates.get(self.path)


def compare_shares(
    comparison: Comparison, count: Count, rate: Rate, by_file: bool = False, scale: float = 1
) -> Finding:
    """`scale` is the share of all records that could have the trait, such as a path's parent's."""
    rule, signal, n = RULES[count.trait], mark(*count.key), count.n
    setting, is_fault = getattr(comparison.rules, rule.kind), rule.at_first > 0
    least = setting.threshold if "threshold" in setting.model_fields_set else abs(rule.move)
    expected = expectation_of_fault(rate) if is_fault else expectation(rate, by_file)

    def rising(share: float) -> float:
        """A fall is tested as a rise in the share of records without the trait."""
        return share if rule.move > 0 else 1 - share

    unseen = min(rule.at_first, rule.chance + 0.5 / rate.trials)
    usual = min(max(rising(expected.high), rising(expected.low), rule.chance, unseen), 1)
    # The charges of one shipment are not independent of each other.
    seen = comparison.profile.types.get(count.record_type or "")
    weight = min(1, seen.shipments / n) if seen and seen.shipments else 1
    share, is_batch = rising(count.k / n), n * weight >= BATCH
    changed = _changed_share(usual, least, share if is_batch else None, is_fault)
    if not is_batch and (earlier := comparison.runs.get(signal, NO_RUN)).score > BEYOND_CHANCE:
        # If every file has had the change so far, then one file without it shows that it is over.
        changed = max(changed, min(rising(earlier.recent), 0.999))
    own = Run(weight * expected.score(share, n, usual, changed), count.k, n)
    now = (own if own.score > BEYOND_CHANCE else comparison.with_earlier(signal, own)).recent
    noise = Z * sqrt(usual * (1 - usual) / (n * weight)) if is_batch else 0
    moved = min(share, rising(now)) - rising(expected.share)
    before, after, text = (
        scale * expected.share,
        scale * now,
        "{} of {}, up from {}." if rule.move > 0 else "{} of {}, down from {}.",
    )
    return Finding(
        Subject(rule.kind, count.record_type, count.path),
        lambda: Reason(text.format(percent(after), rule.words, percent(before)), before, after),
        own,
        signal,
        is_shown=scale * moved > least and share - noise > rising(expected.share),
        is_unheard_of=is_fault and count.k > 0 and not rate.hits,
        variant=f"{count.key}" * (rule.kind in (Kind.LOST_VALUES, Kind.NEW_FORM)),
        taints=is_fault and own.score > 0,
        accept=lambda builder, _: builder.put(
            "rates", count.key[0], count.key[1], Rate().plus(count.k, n)
        ),
    )


def _changed_share(usual: float, least: float, in_batch: float | None, is_fault: bool) -> float:
    """The share to test for. A batch shows its own, and in small files a large one is assumed."""
    if usual + least >= 1:
        return 0  # It cannot rise by that much.
    assumed = max(usual + _SMALL_FILE_MOVE, _FAULT_FACTOR * usual * is_fault)
    return min(
        max(usual + 1.25 * least, assumed if in_batch is None else in_batch), (usual + 9) / 10
    )
