"""New namespaces, and new values in code lists."""

from collections import Counter
from collections.abc import Container, Iterator
from functools import partial

from freightfeed.extract.profile.counts import Profile
from freightfeed.shape.baseline import (
    LEARNING_RECORDS,
    BaselineBuilder,
    Counts,
    Run,
    section,
    short_hash,
)
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import CERTAIN, Comparison, Finding, Reason, Subject

NO_NAMESPACE = "(none)"
_CODES, _NAMESPACES = section("codes"), section("namespace")
_NO_COUNTS = Counts()
_LONG_LIST = 10
"""A list with this many values will keep growing, so only a common new value is reported."""
_COMMON_COUNT, _COMMON_SHARE = 5, 0.01
_PER_FILE = 3.0
"""The score of one small file with a new value, as evidence that new values are common."""


def _lists(profile: Profile) -> dict[str, Counter[str]]:
    """All types of record share one list, since a rare type has too few records to fill its own."""
    lists = dict(profile.envelope_codes)
    for seen in profile.types.values():
        for name, values in seen.codes.items():
            lists[name] = lists[name] + values if name in lists else values
    return lists


def check(comparison: Comparison) -> Iterator[Finding]:
    counts, seen = comparison.baseline.counts, comparison.profile.namespaces
    known = counts.get(_NAMESPACES, {}).get("", _NO_COUNTS).values.keys()
    for uri in sorted(seen - known) if known and not seen <= known else ():
        before = (min(known - seen) or NO_NAMESPACE) if len(known - seen) == 1 else None
        reason = partial(new_namespace, before, uri or NO_NAMESPACE)
        subject, accept = Subject(Kind.NAMESPACE, None, "/"), partial(_add, _NAMESPACES, "", uri)
        yield Finding(subject, reason, variant=uri or NO_NAMESPACE, accept=accept)
    lists = counts.get(_CODES, {})
    for name, values in _lists(comparison.profile).items():
        if name not in lists or comparison.ignored(name):
            continue
        has_new = not values.keys() <= lists[name].values.keys()
        if has_new or short_hash(_CODES, name) in comparison.open_signals:
            yield from _new_codes(comparison, name, values)


def new_namespace(before: str | None, after: str) -> Reason:
    detail = f"Elements are in the namespace {after}" + (f", not {before}." if before else ".")
    return Reason(detail, before, after)


def _new_codes(comparison: Comparison, name: str, values: Counter[str]) -> Iterator[Finding]:
    usual = comparison.baseline.counts[_CODES][name]
    rule, signal = comparison.rules.new_code, short_hash(_CODES, name)
    new = {value: count for value, count in values.items() if value not in usual.values}
    subject, evidence, common = Subject(Kind.NEW_CODE, None, name), CERTAIN, 0.0
    if len(usual.values) >= _LONG_LIST and rule.action != "hold" and name != "currency":
        # A value is common if, at its share in this file, the baseline would have ten of it.
        common = max(_COMMON_SHARE, 10 / usual.trials) * values.total()
        score = _PER_FILE * (bool(new) - 10 * _COMMON_SHARE - common)
        evidence = Run(0 if comparison.is_batch else score)
        yield Finding(subject, partial(Reason, ""), evidence, signal, is_shown=False)
    for value, count in new.items() if new and _is_settled(comparison, name) else ():
        reason = partial(Reason, f"The value {value!r} is new; occurrences: {count}.", None, value)
        own = CERTAIN if count >= max(_COMMON_COUNT, common) else evidence
        accept, variant = partial(_add, _CODES, name, value), f"{name}={value}"
        if count >= rule.threshold:
            yield Finding(subject, reason, own, signal, variant=variant, accept=accept)


def _is_settled(comparison: Comparison, name: str) -> bool:
    """False for a recently mapped field, whose usual values the baseline has not yet learned."""
    fills = (rates for key, rates in comparison.baseline.rates.items() if key.startswith("fill|"))
    records = sum(rates[name].trials for rates in fills if name in rates)
    return name.startswith("/") or 2 * records >= min(comparison.baseline.records, LEARNING_RECORDS)


def _add(own: str, name: str, value: str, builder: BaselineBuilder, is_held: bool) -> None:
    builder.add_counts(own, name, {value: 1}, even_if_learned=True)


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    if not builder.get("counts", _NAMESPACES, ""):
        builder.add_counts(_NAMESPACES, "", dict.fromkeys(comparison.profile.namespaces, 1))
    for name, values in _lists(comparison.profile).items():
        builder.add_counts(_CODES, name, values)
