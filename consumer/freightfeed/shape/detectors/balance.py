"""More invoices than usual whose charges do not add up to their total.

That is what a lost charge, a wrong sign, and a total of zero or in another unit have in common.
"""

from dataclasses import replace
from math import sqrt

from freightfeed.mapping.path_readers import field_readers
from freightfeed.shape.baseline import Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind, percent
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.rates import Rate, expectation, likelihood_ratio

_FAULTS = {"zero": "have charges but a total of zero", "gap": "do not add up to their total"}
_AT_FIRST, _LEAST = 0.04, 0.01
"""The least share of unbalanced invoices that is allowed for. It falls as more are learned."""
_FACTOR, _MOST, _LEAST_RISE = 20, 0.75, 0.05
"""What a fault is taken to do to that share in small files, and at least adds in batches."""


def check(comparison: Comparison) -> None:
    for name, seen in comparison.profile.types.items():
        own, n = topic("balance", name), seen.balances.total()
        for fault, rate in comparison.baseline.rates.get(own, {}).items():
            if not n or rate.trials < comparison.enough_files:
                continue
            k, signal = seen.balances[fault], mark(own, fault)
            if not k and signal not in comparison.runs:
                continue
            step = _evidence(rate, k, n, comparison.is_batch)
            if step > 0:
                comparison.suspect(signal)
            if comparison.weigh(signal, Run(step, k, n), repeats=k > 0 and not rate.hits):
                usual = f"{percent(rate.share)} of the learned ones did"
                detail = f"{k} of the file's {n} invoice(s) {_FAULTS[fault]}; {usual}."
                both = field_readers(comparison.mapping, "total_amount", "line_items")
                readers = [replace(reader, field="total_amount") for reader in both]
                what = Kind.BALANCE, name, "total_amount"
                comparison.report(what, detail, rate.share, k / n, signal, readers=readers)


def _evidence(rate: Rate, k: int, n: int, is_batch: bool) -> float:
    least = _LEAST if is_batch else min(_AT_FIRST, _LEAST + 1 / rate.trials)
    usual = max((rate.hits + 2 * sqrt(rate.hits)) / rate.trials, least)
    in_a_batch = min(max(k / n, usual + _LEAST_RISE), 0.99)
    faulty = in_a_batch if is_batch else min(_FACTOR * usual, _MOST)
    trials = expectation(rate).independent(k, n)
    return trials * likelihood_ratio(k / n, usual, faulty) if faulty > usual else 0


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    """Unbalanced files wait in their run, and are learned once that has ended without a hold."""
    for name, seen in comparison.profile.types.items():
        own = topic("balance", name)
        for fault in _FAULTS if seen.balances else ():
            signal, k, n = mark(own, fault), seen.balances[fault], seen.balances.total()
            if signal not in comparison.runs and not comparison.was_held(signal):
                ended = comparison.baseline.evidence.runs.get(signal)
                for _ in range(round(ended.total) if ended else 0):
                    builder.add_rates(own, [(fault, 1, 1)])
            builder.add_rates(own, [(fault, k, n)])


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind == Kind.BALANCE and change.record_type in now.profile.types:
        own, seen = topic("balance", change.record_type), now.profile.types[change.record_type]
        builder.closed |= {mark(own, fault) for fault in _FAULTS}
        builder.forget("rates", own, (fault for fault in _FAULTS if seen.balances[fault]))
