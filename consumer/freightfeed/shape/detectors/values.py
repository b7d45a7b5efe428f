"""Traits of values that have become more common: zeros, placeholders, new forms and the like."""

from collections.abc import Container, Iterator
from dataclasses import replace
from math import sqrt

from freightfeed.extract.dates import EPOCH
from freightfeed.extract.own_numbers import MOST_USES
from freightfeed.extract.traits import TRAITS_OF
from freightfeed.mapping.path_readers import field_readers
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import BaselineBuilder, Run, mark, topic
from freightfeed.shape.changes import Kind, percent
from freightfeed.shape.comparison import NO_RUN, Comparison, Finding, Reason
from freightfeed.shape.rates import Rate
from freightfeed.shape.traits import Count, compare_shares

_NEAR_ARRIVAL = range(-3 * 365, 365)
"""In days after the file's arrival. A backlog of bills may be a year or two old."""


def _counts(comparison: Comparison, allowed_uses: int = MOST_USES) -> Iterator[Count]:
    for kind, seen in comparison.profile.types.items():
        hits = {(trait, field): 0 for field in seen.values for trait in TRAITS_OF[field]}
        for trait in ("form", "leading_zero"):
            hits |= {(trait, n): 0 for n in comparison.baseline.rates.get(topic(trait, kind), ())}
        hits |= seen.traits
        for field, (number, invoice) in seen.first_numbers.items():
            earlier = comparison.baseline.evidence.numbers.get(f"{kind}|{field}", ())
            others = sum(n == number and other != invoice for n, other in earlier)
            hits["overused", field] += others >= allowed_uses
        for (trait, name), k in hits.items():
            if n := seen.values.get(field := name.partition("|")[0]):
                yield Count(trait, kind, field, min(k, n), n, (topic(trait, kind), name))
        for trait, name in (("zero_total", "zero"), ("gap", "gap")) if seen.balances else ():
            k, n = seen.balances[name], seen.balances.total()
            yield Count(trait, kind, "total_amount", k, n, (topic("balance", kind), name))
        if comparison.file.at:
            arrival = (comparison.file.at.date() - EPOCH).days
            for field, days in seen.days.items():
                far = sum(n for day, n in days.items() if day - arrival not in _NEAR_ARRIVAL)
                yield Count("far_date", kind, field, far, days.total())


def check(comparison: Comparison) -> Iterator[Finding]:
    for count in _counts(comparison):
        if not (count.k or count.trait == "leading_zero" or comparison.is_open(mark(*count.key))):
            continue
        rate = count.rate_in(comparison.baseline)
        if rate is None or rate.trials < comparison.enough_files:
            continue
        if count.trait == "leading_zero":
            yield from _lost_zeros(comparison, count, rate) if rate.hits else ()
        elif not _is_reported_otherwise(comparison, count):
            yield _finding(comparison, count, rate)


def _is_reported_otherwise(comparison: Comparison, count: Count) -> bool:
    """A code in a new form is a new code, and a mapping's rule for `out_of_range` has priority."""
    is_code = count.trait == "form" and PROFILED[count.path].statistic == "codes"
    return is_code or count.trait in comparison.rules.model_fields_set


def _finding(comparison: Comparison, count: Count, rate: Rate) -> Finding:
    finding = compare_shares(comparison, count, rate)
    if count.trait == "form":
        return finding.reworded(lambda reason: _form_reason(comparison, count, reason))
    if finding.subject.kind == Kind.BALANCE:
        both = field_readers(comparison.mapping, count.path, "line_items")
        return finding.reworded(
            lambda r: r._replace(readers=[replace(x, field=count.path) for x in both])
        )
    return finding


def _form_reason(comparison: Comparison, count: Count, reason: Reason, more: str = "") -> Reason:
    forms = comparison.baseline.rates.get(topic("form", count.record_type), {}).items()
    share, usual = max((r.share, n) for n, r in forms if n.partition("|")[0] == count.path)
    usual, new = usual.partition("|")[2], count.key[1].partition("|")[2]
    was = f"always {usual}" if share == 1 else f"{usual} in {percent(share)} of its values"
    now = f"{percent(float(reason.after or 0))} now have {new}"
    return reason._replace(detail=f"{count.path} was {was}, and {now}.{more}")


def _lost_zeros(comparison: Comparison, zeros: Count, rate: Rate) -> Iterator[Finding]:
    """Shorter values have appeared, and about as many values with a leading zero have vanished.

    Either alone is harmless: the first is another country's codes, and the second is one lane.
    """
    kind, (length, parts) = zeros.record_type or "", zeros.key[1].partition("|")[2].split(" ", 1)
    names = [f"{zeros.path}|{size} {parts}" for size in range(1, int(length))]
    shorter = {name: comparison.profile.types[kind].traits.get(("form", name), 0) for name in names}
    if not (k := sum(shorter.values())) and not comparison.is_open(mark(*zeros.key)):
        return
    forms = comparison.baseline.rates.get(topic("form", kind), {})
    usual = Rate.of_any([forms[name] for name in names if name in forms], rate)
    finding = compare_shares(comparison, zeros._replace(k=k), usual)
    finding.evidence = own = finding.evidence._replace(beside=zeros.k)

    def have_vanished(run: Run) -> bool:
        vanished, came = rate.share * run.trials - run.beside, run.total - usual.share * run.trials
        noise = 2.5 * sqrt(run.trials * rate.share * (1 - rate.share))
        return max(came / 2, noise) < vanished < 2 * came + noise

    runs = own, comparison.with_earlier(finding.signal, own)
    finding.is_shown = finding.taints = k > 0 and any(map(have_vanished, runs))
    finding.accept = lambda builder, _: builder.forget("rates", zeros.key[0], zeros.key[1:])
    shown = zeros._replace(stored_as=("", max(names, key=shorter.__getitem__)))
    yield finding.reworded(lambda r: _form_reason(comparison, shown, r, " Leading zeros are lost."))


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    """While evidence builds up, its files wait in their run. If the run ends without a hold, they
    are learned together. Otherwise a carrier's rare habits would never be learned."""
    for count in _counts(comparison, allowed_uses=1):  # Any second use shows a habit of reuse.
        rate, signal = count.rate_in(comparison.baseline) or Rate(), mark(*count.key)
        if not comparison.baseline.has_learned(rate) and signal not in in_doubt:
            ended = NO_RUN if signal in comparison.held else comparison.runs.get(signal, NO_RUN)
            k, n = count.k + round(ended.total), count.n + round(ended.trials)
            builder.put("rates", count.key[0], count.key[1], rate.plus(k, n))
