"""New namespaces, and new values in code lists."""

from collections.abc import Mapping

from freightfeed.extract.profile import MAX_CODE_VALUES
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison

LONG_LIST = 10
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
    comparison: Comparison,
    record_type: str | None,
    lists: Mapping[str, Mapping[str, int]],
    known_lists: Mapping[str, Mapping[str, int]],
) -> None:
    for name, values in lists.items():
        known = known_lists.get(name, {})
        is_path = name.startswith("/")
        if values.keys() <= known.keys() or (is_path and comparison.ignored(name)):
            continue
        least: float = comparison.rules.new_code.threshold
        if name != "currency" and _is_open(known):
            # Ten sightings would have been due in the baseline, had it been as common then.
            share = max(COMMON_SHARE, 10 / sum(known.values()))
            least = max(least, COMMON_COUNT, share * sum(values.values()))
        for value, count in values.items():
            subject = f"{name}={value}"
            if (
                value not in known
                and count >= least
                and comparison.is_news(Kind.NEW_CODE, record_type, subject)
            ):
                comparison.report(
                    Kind.NEW_CODE,
                    name,
                    record_type,
                    f"The value {value!r} is new; occurrences: {count}.",
                    after=value,
                    fields=() if is_path else (name,),
                    subject=subject,
                )


def _is_open(known: Mapping[str, int]) -> bool:
    """Whether unseen values are to be expected: those seen once measure them (Good-Turing)."""
    if len(known) < LONG_LIST:
        return False
    return len(known) >= MAX_CODE_VALUES or sum(count == 1 for count in known.values()) >= 2
