"""Traits of values that have become more common: zeros, placeholders, new forms and the like."""

from collections.abc import Container, Iterator
from functools import lru_cache
from math import sqrt

from freightfeed.extract.profile.counts import RecordProfile
from freightfeed.extract.profile.own_numbers import MOST_USES
from freightfeed.extract.profile.traits import TRAITS_OF, VARIED
from freightfeed.extract.values.dates import EPOCH
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import BaselineBuilder, Run, section
from freightfeed.shape.changes import percent
from freightfeed.shape.comparison import Comparison, Finding, Reason
from freightfeed.shape.rates import Rate
from freightfeed.shape.traits import Count, Trait, compare_shares, learn_share, trait_at

_NO_RATE = Rate()
_NEAR_ARRIVAL = range(-3 * 365, 365)
"""In days after the file's arrival. It reaches far back, since a backlog may be years old."""


@lru_cache(maxsize=256)  # A carrier's files nearly all have the same fields and variants.
def _traits(
    kind: str, fields: tuple[str, ...], more: tuple[tuple[str, str], ...]
) -> dict[tuple[str, str], Trait]:
    """The traits of these fields, by their keys in a profile. `more` adds the variants' keys."""
    keys = [(rule, field) for field in fields for rule in TRAITS_OF[field]] + list(more)
    return {
        (rule, name): trait_at(rule, kind, field, section(rule, kind), name)
        for rule, name in keys
        if (field := name.partition("|")[0]) in fields
    }


def _traits_in(comparison: Comparison, kind: str) -> dict[tuple[str, str], Trait]:
    """The traits that this type of record has in the file, or could have had."""
    seen, rates = comparison.profile.types[kind], comparison.baseline.rates
    variants = {(rule, name): 0 for rule in VARIED for name in rates.get(section(rule, kind), ())}
    return _traits(kind, tuple(seen.values), tuple(variants | seen.traits))


def _hits(comparison: Comparison, kind: str) -> dict[tuple[str, str], int]:
    """The profile's trait counts, plus an `overused` hit for a number that recent files repeat."""
    seen = comparison.profile.types[kind]
    hits = seen.traits
    for field, (number, invoice) in seen.first_numbers.items():
        earlier = comparison.baseline.evidence.numbers.get(f"{kind}|{field}", ())
        if len([n for n, other in earlier if n == number and other != invoice]) >= MOST_USES:
            hits = hits | {("overused", field): hits.get(("overused", field), 0) + 1}
    return hits


def _count(seen: RecordProfile, trait: Trait, hits: int) -> Count:
    values = seen.values[trait.subject.path]
    return Count(trait, min(hits, values), values)


def _other_counts(comparison: Comparison, kind: str) -> Iterator[Count]:
    """The traits that the pass does not count itself: balances, and dates far from the arrival."""
    seen = comparison.profile.types[kind]
    for rule, name in (("zero_total", "zero"), ("gap", "gap")) if seen.balances else ():
        trait = trait_at(rule, kind, "total_amount", section("balance", kind), name)
        yield Count(trait, seen.balances.get(name, 0), sum(seen.balances.values()))
    if comparison.file.at:
        arrival = (comparison.file.at.date() - EPOCH).days
        for field, days in seen.days.items():
            far = sum([n for day, n in days.items() if day - arrival not in _NEAR_ARRIVAL])
            yield Count(trait_at("far_date", kind, field), far, sum(days.values()))


def check(comparison: Comparison) -> Iterator[Finding]:
    open_signals = comparison.open_signals
    for kind, seen in comparison.profile.types.items():
        hits = _hits(comparison, kind)
        for key, trait in _traits_in(comparison, kind).items():
            if trait.rule == "leading_zero":
                is_due = not hits.keys().isdisjoint(_shorter_forms(trait.name))
            else:
                is_due = key in hits
            if is_due or trait.signal in open_signals:
                yield from _findings(comparison, _count(seen, trait, hits.get(key, 0)))
        for count in _other_counts(comparison, kind):
            if count.k or count.trait.signal in open_signals:
                yield from _findings(comparison, count)


def _findings(comparison: Comparison, count: Count) -> list[Finding]:
    trait, k, n = count
    rate = trait.rate_in(comparison.baseline)
    if not rate or rate.trials < comparison.enough_files:
        return []
    if trait.rule == "leading_zero":
        return [_lost_zeros(comparison, count, rate)] if rate.hits else []
    if k <= rate.share * n and trait.signal not in comparison.open_signals:
        return []
    # If the mapping has its own rule for `out_of_range`, that rule alone decides about such values.
    if trait.rule in comparison.rules.model_fields_set:
        return []
    if trait.rule != "form":
        return [compare_shares(comparison, count, rate)]
    if PROFILED[trait.subject.path].statistic == "codes":  # A code in a new form is a new code.
        return []
    return [_about_form(comparison, compare_shares(comparison, count, rate), trait.name)]


def _about_form(comparison: Comparison, finding: Finding, new: str, more: str = "") -> Finding:
    """The finding, with a reason that names the field's usual form and its `new` one."""
    (_, kind, field), plain_reason = finding.subject, finding.reason

    def reason() -> Reason:
        forms, plain = comparison.baseline.rates[section("form", kind)].items(), plain_reason()
        share, usual = max((r.share, n) for n, r in forms if n.split("|")[0] == field)
        usual = usual.partition("|")[2]
        was = f"always {usual}" if share == 1 else f"{usual} in {percent(share)} of its values"
        now = f"{percent(float(plain.after or 0))} now have {new.partition('|')[2]}"
        return plain._replace(detail=f"{field} was {was}, and {now}.{more}")

    finding.reason = reason
    return finding


@lru_cache(maxsize=1024)
def _shorter_forms(name: str) -> tuple[tuple[str, str], ...]:
    """For `dest_zip|5 digits`, a profile's keys for the forms `dest_zip|1 digits` to `4 digits`."""
    field, _, form = name.partition("|")
    length, _, parts = form.partition(" ")
    return tuple(("form", f"{field}|{size} {parts}") for size in range(1, int(length or 0)))


def _lost_zeros(comparison: Comparison, zeros: Count, rate: Rate) -> Finding:
    """Shorter values have appeared, and about as many values with a leading zero have vanished.

    Both must be true. Shorter values alone may be another country's postal codes, and fewer leading
    zeros alone may be freight to another region.
    """
    trait = zeros.trait
    seen = comparison.profile.types[kind := trait.subject.record_type or ""]
    shorter = {key[1]: seen.traits.get(key, 0) for key in _shorter_forms(trait.name)}
    forms, k = comparison.baseline.rates.get(section("form", kind), {}), sum(shorter.values())
    known = [r for n, r in forms.items() if n in shorter]
    squares = sum(sqrt(each.hit_squares) for each in known) ** 2
    usual = rate._replace(hits=min(sum(r.hits for r in known), rate.trials), hit_squares=squares)
    finding = compare_shares(comparison, zeros._replace(k=k), usual)
    finding.evidence = own = finding.evidence._replace(beside=zeros.k)

    def have_vanished(run: Run) -> bool:
        vanished, came = rate.share * run.trials - run.beside, run.total - usual.share * run.trials
        noise = 2.5 * sqrt(run.trials * rate.share * (1 - rate.share))
        return max(came / 2, noise) < vanished < 2 * came + noise

    runs = own, comparison.with_earlier(finding.signal, own)
    finding.is_shown = finding.taints = k > 0 and any(map(have_vanished, runs))
    finding.accept = lambda builder, _: builder.forget("rates", trait.section, [trait.name])
    commonest = max(shorter, key=shorter.__getitem__)
    return _about_form(comparison, finding, commonest, " Its leading zeros seem to be lost.")


def _unlearned_counts(comparison: Comparison, kind: str) -> list[Count]:
    """The file's counts for the traits whose rates are new, or are still being learned."""
    traits, rates = _traits_in(comparison, kind), comparison.baseline.rates
    known = {key: rates.get(t.section, {}).get(t.name, _NO_RATE) for key, t in traits.items()}
    learning = comparison.baseline.still_learning(known)
    seen, hits = comparison.profile.types[kind], _hits(comparison, kind) if learning else {}
    return [_count(seen, traits[key], hits.get(key, 0)) for key in learning]


def _may_be_losing_zeros(comparison: Comparison, in_doubt: Container[str]) -> set[str]:
    return {
        trait.subject.path
        for kind in comparison.profile.types
        for trait in _traits_in(comparison, kind).values()
        if trait.rule == "leading_zero" and trait.signal in in_doubt
    }


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    """A field's forms are not learned while it may be losing its leading zeros."""
    for kind in comparison.profile.types:
        counts = _unlearned_counts(comparison, kind)
        if counts and (losing := _may_be_losing_zeros(comparison, in_doubt)):
            counts = [
                c for c in counts if not (c.trait.rule in VARIED and c.trait.subject.path in losing)
            ]
        for count in (*counts, *_other_counts(comparison, kind)):
            learn_share(comparison, builder, count, in_doubt)
