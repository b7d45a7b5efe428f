"""The table of traits, and the one test of whether a trait has become more common or rarer.

A trait is a simple fact about a record or a value, such as "the weight is zero". Each row of the
table names a kind of change, and `mapping/shape_rules.py` says whether that kind holds or warns.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache, partial
from math import sqrt
from typing import NamedTuple

from freightfeed.shape.baseline import Baseline, BaselineBuilder, Run, section, short_hash
from freightfeed.shape.changes import Kind, percent
from freightfeed.shape.comparison import BEYOND_CHANCE, NO_RUN, Comparison, Finding, Reason, Subject
from freightfeed.shape.rates import BATCH, Rate, Z, expectation, expectation_of_fault


class Rule(NamedTuple):
    kind: Kind
    move: float
    """The least change in share to report, unless the mapping sets one. A fall is negative."""
    chance: float
    """The share that good files may have by chance, even if no learned file had the trait."""
    words: str
    """Completes "12% of ..." in a report."""
    at_first: float = 0.04
    """The share that good files may have while the baseline has few trials. It is above 0 only for
    a *fault*, which is a trait that suggests a wrong value."""


RULES = {
    # The functions in extract/profile/traits.py count these while the file is read.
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
    "notation": Rule(Kind.NOTATION, 0.02, 0, "values seem to be in another unit", 0.0002),
    "lag": Rule(Kind.DATE_ORDER, 0.01, 0.001, "dates fit only with day and month swapped", 0.002),
    "fill": Rule(Kind.FILL_RATE, -0.2, 0.03, "records have it", 0),
    "rarer_path": Rule(Kind.PATH_RATE, -0.2, 0.03, "records have it", 0),
    "commoner_path": Rule(Kind.PATH_RATE, 0.2, 0.03, "records have it", 0),
}
_LARGE_MOVE, _FAULT_FACTOR = 0.25, 20
_ONE_FOR_EACH_TRAIT = (Kind.LOST_VALUES, Kind.NEW_FORM)
"""A field can have several changes of these kinds at once, such as zeros and placeholders."""


@dataclass(frozen=True, slots=True)
class Trait:
    """A row of `RULES` at one field or path, such as "weight_lbs is zero" in Invoice records."""

    rule: str
    subject: Subject
    section: str
    name: str
    """A baseline stores the trait's rate as `rates[section][name]`."""
    signal: str

    def rate_in(self, baseline: Baseline) -> Rate | None:
        """A new variant, such as `dest_zip|4 digits`, has no rate yet. It borrows the rate under
        the field's own name, which counts the field's values and never has a hit."""
        rates = baseline.rates.get(self.section, {})
        return rates.get(self.name) or rates.get(self.subject.path)

    def store(self, rate: Rate, builder: BaselineBuilder) -> None:
        builder.put("rates", self.section, self.name, rate)


@lru_cache(maxsize=16_384)
def trait_at(rule: str, record_type: str | None, path: str, *key: str) -> Trait:
    """`key` is the trait's section and name, if those are not simply its rule and its path."""
    key = key or (section(rule, record_type), path)
    subject = Subject(RULES[rule].kind, record_type, path)
    return Trait(rule, subject, key[0], key[1], short_hash(*key))


class Count(NamedTuple):
    """`k` of a file's `n` records or values have the trait."""

    trait: Trait
    k: int
    n: int


class ShareTest(NamedTuple):
    score: float
    stands_out: bool
    """The file's share differs from the learned one by more than chance and more than `least`."""
    least: float
    before: float
    """The learned share, among all records."""
    scale: float
    is_fault: bool
    is_new_fault: bool
    """The file has a fault that no learned file had."""


def compare_shares(
    comparison: Comparison, count: Count, rate: Rate, by_file: bool = False, scale: float = 1
) -> Finding:
    """Test a file's count against the learned rate.

    `scale` is the share of all records that could have the trait. For a path, that is the share of
    records that have its parent.
    """
    return finding_of(comparison, count, score_share(comparison, count, rate, by_file, scale))


def score_share(
    comparison: Comparison, count: Count, rate: Rate, by_file: bool = False, scale: float = 1
) -> ShareTest:
    """The first half of `compare_shares`, for a caller that may not need the finding."""
    trait, k, n = count
    least = comparison.thresholds.get(trait.subject.kind)
    # The charges of one shipment are not independent of each other, so they count as one trial.
    seen = comparison.profile.types.get(trait.subject.record_type or "")
    trials = seen.shipments if seen and 0 < seen.shipments < n else n
    earlier = comparison.runs.get(trait.signal, NO_RUN)
    lately = earlier.recent if earlier.score > BEYOND_CHANCE else None
    return _test(trait.rule, least, rate, by_file, scale, k / n, trials, lately)


def finding_of(comparison: Comparison, count: Count, test: ShareTest) -> Finding:
    trait, k, n = count
    own = Run(test.score, k, n)
    reason = partial(_reason, comparison, trait, own, test)
    finding = Finding(trait.subject, reason, own, trait.signal)
    finding.is_shown = (
        test.stands_out and abs(_share_now(comparison, trait, own, test) - test.before) > test.least
    )
    finding.is_unheard_of, finding.taints = test.is_new_fault, test.is_fault and test.score > 0
    finding.variant = trait.signal if trait.subject.kind in _ONE_FOR_EACH_TRAIT else ""
    finding.accept = partial(_accept, count)
    return finding


def _share_now(comparison: Comparison, trait: Trait, own: Run, test: ShareTest) -> float:
    """The share in this file if it is evidence enough alone, and otherwise in the latest files."""
    run = own if own.score > BEYOND_CHANCE else comparison.with_earlier(trait.signal, own)
    return test.scale * run.recent


def _reason(comparison: Comparison, trait: Trait, own: Run, test: ShareTest) -> Reason:
    rule, after = RULES[trait.rule], _share_now(comparison, trait, own, test)
    way = "up" if rule.move > 0 else "down"
    detail = f"{percent(after)} of {rule.words}, {way} from {percent(test.before)}."
    return Reason(detail, test.before, after)


def _accept(count: Count, builder: BaselineBuilder, is_held: bool) -> None:
    count.trait.store(Rate().plus(count.k, count.n), builder)


@lru_cache(maxsize=4096)  # A one-invoice file's share is 0 or 1, so the arguments repeat.
def _test(
    rule_name: str,
    threshold: float | None,
    rate: Rate,
    by_file: bool,
    scale: float,
    share: float,
    n: int,
    lately: float | None,
) -> ShareTest:
    """`lately` is the share in the latest files, if their scores have already passed the limit."""
    rule = RULES[rule_name]
    least, is_fault = abs(rule.move) if threshold is None else threshold, rule.at_first > 0
    is_new_fault = is_fault and share > 0 and not rate.hits
    expected = expectation_of_fault(rate) if is_fault else expectation(rate, by_file)

    def rising(share: float) -> float:
        """A fall is tested as a rise in the share of records without the trait."""
        return share if rule.move > 0 else 1 - share

    # `usual` is the highest share that good files may have. A shorter history allows more.
    unseen = min(rule.at_first, rule.chance + 0.5 / rate.trials)
    usual = min(max(rising(expected.high), rising(expected.low), rule.chance, unseen), 1)
    share = rising(share)
    # The share that the carrier would have after a change. A batch is large enough to show that
    # share. A small file is not, so a large change is assumed.
    changed = share if n >= BATCH else max(usual + _LARGE_MOVE, _FAULT_FACTOR * usual * is_fault)
    changed = min(max(changed, usual + 1.25 * least), (usual + 9) / 10) if usual + least < 1 else 0
    noise = Z * sqrt(usual * (1 - usual) / n) if n >= BATCH else 0
    stands_out = scale * (share - rising(expected.share)) > max(scale * noise, least)
    if lately is not None and not stands_out:
        # If every file has had the change so far, then one file without it shows that it is over.
        changed = max(changed, min(rising(lately), 0.999))
    score, before = expected.score(share, n, usual, changed), scale * expected.share
    return ShareTest(score, stands_out, least, before, scale, is_fault, is_new_fault)


def learn_share(
    comparison: Comparison, builder: BaselineBuilder, count: Count, in_doubt: Container[str]
) -> None:
    """Add a file's count to the trait's rate, unless that rate is already learned.

    While evidence of a change builds up, the files' counts are kept in the trait's `Run` instead.
    If the evidence falls back to zero without a hold, those counts are all learned at once.
    Otherwise a carrier's rare habits would never be learned.
    """
    trait, k, n = count
    rate, signal = trait.rate_in(comparison.baseline) or Rate(), trait.signal
    if not comparison.baseline.has_learned(rate) and signal not in in_doubt:
        if signal in comparison.runs and signal not in comparison.held:
            ended = comparison.runs[signal]
            k, n = k + round(ended.total), n + round(ended.trials)
        trait.store(rate.plus(k, n), builder)
    elif k and not builder.get("rates", trait.section, trait.name) and rate.trials:
        trait.store(rate, builder)  # A new form needs its own rate, or its score would never fall.
