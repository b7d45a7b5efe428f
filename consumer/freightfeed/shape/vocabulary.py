"""New namespaces, and new values in code lists."""

from collections import Counter
from collections.abc import Mapping

from freightfeed.extract.profile import MAX_CODE_VALUES
from freightfeed.shape.baseline import mark, signal
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.rates import Rate, expectation

LONG_LIST = 10
MOST_WARNINGS = 4
"""Files with new values, since learning or an accept, that show a list to be open after all."""
TAIL_GROWTH = 0.2
COMMON_COUNT = 5
COMMON_SHARE = 0.01
NO_NAMESPACE = "(none)"


def check_namespaces(comparison: Comparison) -> None:
    known, seen = comparison.baseline.namespaces, comparison.profile.namespaces
    for namespace in sorted(seen - known):
        lost = known - seen
        before = (min(lost) or NO_NAMESPACE) if len(lost) == 1 else None
        after = namespace or NO_NAMESPACE
        comparison.report(
            Kind.NAMESPACE,
            "/",
            None,
            f"Elements are in the namespace {after}" + (f", not {before}." if before else "."),
            before=before,
            after=after,
            subject=after,
        )


def check_codes(
    comparison: Comparison, record_type: str | None, lists: Mapping[str, Mapping[str, int]]
) -> None:
    baseline = comparison.baseline
    own = baseline.envelope_codes if record_type is None else baseline.types[record_type].codes
    for name, values in lists.items():
        is_path = name.startswith("/")
        novelty = signal("codes", None, name)
        all_known = values.keys() <= own.get(name, {}).keys()
        if all_known and novelty not in comparison.ledger.evidence:
            continue
        if novelty in baseline.settling or (is_path and comparison.ignored(name)):
            continue
        # Types share their lists: a rare type's own would look closed for want of records.
        known = Counter(baseline.envelope_codes.get(name))
        for learned in baseline.types.values():
            known.update(learned.codes.get(name))
        news = {
            value: count
            for value, count in values.items()
            if value not in known
            and count >= comparison.rules.new_code.threshold
            and comparison.is_news(Kind.NEW_CODE, None, f"{name}={value}")
        }
        if _is_open(comparison, name, known):
            news = _common(comparison, novelty, news, sum(values.values()), known)
        if news:
            comparison.new_code_lists.add(mark(novelty))
        for value, count in news.items():
            comparison.report(
                Kind.NEW_CODE,
                name,
                None,
                f"The value {value!r} is new; occurrences: {count}.",
                after=value,
                fields=() if is_path else (name,),
                subject=f"{name}={value}",
            )


def _is_open(comparison: Comparison, name: str, known: Counter[str]) -> bool:
    """Whether unseen values are to be expected: those seen once measure them (Good-Turing)."""
    if name == "currency" or not known or comparison.action(Kind.NEW_CODE) == "hold":
        return False
    warnings = comparison.baseline.code_warnings.get(mark(signal("codes", None, name)), 0)
    return (
        warnings >= MOST_WARNINGS
        or len(known) >= MAX_CODE_VALUES
        or (len(known) >= LONG_LIST and _singles(known) >= 2)
    )


def _common(
    comparison: Comparison, novelty: str, news: dict[str, int], total: int, known: Counter[str]
) -> dict[str, int]:
    """The new values of an open list that are too frequent to be part of its tail."""
    # Ten sightings would have been due in the baseline, had a value been as common then.
    least = max(COMMON_COUNT, max(COMMON_SHARE, 10 / known.total()) * total)
    common = {value: count for value, count in news.items() if count >= least}
    # Small files cannot show that of one value, but over time they show it of new values in all.
    tail = Rate().plus(_singles(known), known.total())
    expected = expectation(tail, TAIL_GROWTH)._replace(gone_miss=0, fall_hit=0, fall_miss=0)
    if comparison.ledger.add_rate(novelty, expected, sum(news.values()), total) and news:
        comparison.ledger.evidence.pop(novelty, None)
        return common or news
    return common


def _singles(known: Counter[str]) -> int:
    return sum(count == 1 for count in known.values())
