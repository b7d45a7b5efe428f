"""New namespaces, and new values in code lists."""

from collections import Counter

from freightfeed.extract.profile import Profile
from freightfeed.shape.baseline import LEARNING_RECORDS, Counts, Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison

NO_NAMESPACE = "(none)"
_CODES, _NAMESPACES = topic("codes"), topic("namespace")
_LONG_LIST = 10
"""With so many values, a list is bound to gain more, and only a common one is news."""
_COMMON_COUNT, _COMMON_SHARE = 5, 0.01
_PER_FILE = 3.0
"""The evidence that a small file with a new value gives of a common one."""


def _lists(profile: Profile) -> dict[str, Counter[str]]:
    """Types share their lists: a rare type's own would look closed for want of records."""
    lists = dict(profile.envelope_codes)
    for seen in profile.types.values():
        for name, values in seen.codes.items():
            lists[name] = lists[name] + values if name in lists else values
    return lists


def check(comparison: Comparison) -> None:
    counts, seen = comparison.baseline.counts, comparison.profile.namespaces
    known = counts.get(_NAMESPACES, {}).get("", Counts()).values.keys()
    for after in sorted(uri or NO_NAMESPACE for uri in seen - known) if known else ():
        before = (min(known - seen) or NO_NAMESPACE) if len(known - seen) == 1 else None
        detail = f"Elements are in the namespace {after}" + (f", not {before}." if before else ".")
        comparison.report((Kind.NAMESPACE, None, "/"), detail, before, after, subject=after)
    for name, values in _lists(comparison.profile).items():
        usual = counts.get(_CODES, {}).get(name)
        for value in _news(comparison, name, values, usual) if usual else ():
            detail = f"The value {value!r} is new; occurrences: {values[value]}."
            what = Kind.NEW_CODE, None, name
            comparison.report(what, detail, None, value, subject=f"{name}={value}")


def _news(comparison: Comparison, name: str, values: Counter[str], usual: Counts) -> list[str]:
    rule, baseline = comparison.rules.new_code, comparison.baseline
    new = {value: count for value, count in values.items() if value not in usual.values}
    least: float = rule.threshold
    if len(usual.values) >= _LONG_LIST and rule.action != "hold" and name != "currency":
        # Ten sightings would have been due in the baseline, had a value been as common then.
        common = max(_COMMON_SHARE, 10 / usual.trials) * values.total()
        step = 0 if comparison.is_batch else _PER_FILE * (bool(new) - 10 * _COMMON_SHARE - common)
        if not comparison.weigh(mark(_CODES, name), Run(step)):
            least = max(least, _COMMON_COUNT, common)
    if not new:
        return []
    fills = (rates for key, rates in baseline.rates.items() if key.startswith("fill|"))
    records = sum(rates[name].trials for rates in fills if name in rates)
    # A field that was mapped later than the others is still showing what its values are.
    is_known = name.startswith("/") or 2 * records >= min(baseline.records, LEARNING_RECORDS)
    return [v for v, n in new.items() if n >= least and is_known and not comparison.ignored(name)]


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    """A value that was reported joins its list, even a learned one."""
    if not builder.get("counts", _NAMESPACES, ""):
        builder.add_counts(_NAMESPACES, "", dict.fromkeys(comparison.profile.namespaces, 1))
    for name, values in _lists(comparison.profile).items():
        builder.add_counts(_CODES, name, values)
    for change in comparison.changes.values():
        accept(change, comparison, builder)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind == Kind.NAMESPACE:
        uri = "" if change.after == NO_NAMESPACE else str(change.after)
        builder.add_counts(_NAMESPACES, "", {uri: 1}, even_if_learned=True)
    elif change.kind == Kind.NEW_CODE:
        builder.add_counts(_CODES, change.path, {str(change.after): 1}, even_if_learned=True)
