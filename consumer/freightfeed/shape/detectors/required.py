"""Required fields that are null. This needs no baseline."""

from freightfeed.extract.profile import Fill
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import Run, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison

_AMOUNTS = [name for name, field in PROFILED.items() if field.kind == "amount"]


def signal(record_type: str | None, field: str) -> str:
    """It is also the mark by which an operator waives the field."""
    return mark(topic("required", record_type), field)


def check(comparison: Comparison) -> None:
    needed, rates = comparison.mapping.definition.required, comparison.baseline.rates
    for field in needed:
        fills = _fills(comparison, field)
        if not comparison.runs and all(f.filled and not f.trailing_empty for f in fills.values()):
            continue
        # A run across types catches what none of them would show alone.
        overall = _empty_run(comparison, signal(None, field), list(fills.values()))
        for name, fill in fills.items():
            run = max(overall, _empty_run(comparison, signal(name, field), [fill]))
            repeats = run and comparison.was_held(signal(name, field))
            if repeats or run >= comparison.rules.emptied.threshold:
                detail = f"Required, and null in {run} record{'s in a row' * (run != 1)}."
                _report(comparison, name, field, detail)
    # Nothing suggests yet that the mapping can read a new type, so its first file must.
    for name, seen in comparison.profile.types.items():
        for field in (*needed, *_AMOUNTS) if topic("fill", name) not in rates else ():
            if name in _fills(comparison, field) and not seen.fills[field].filled:
                was_read = any(field in rates[key] for key in rates if key.startswith("fill|"))
                if was_read and (field in needed or seen.fills[field].flagged):
                    _report(comparison, name, field, "Null in all records of a new type.")


def check_alone(comparison: Comparison) -> None:
    """The required fields that this file leaves empty, however few records it has."""
    for field in comparison.mapping.definition.required:
        for name, fill in _fills(comparison, field).items():
            if not fill.filled:
                _report(comparison, name, field, "Required, and null in every record.")


def _fills(comparison: Comparison, field: str) -> dict[str, Fill]:
    """By type of record, where the field could have been filled and is not waived."""
    waived = comparison.baseline.waived
    return {
        name: fill
        for name, seen in comparison.profile.types.items()
        if (fill := seen.fills.get(field)) and fill.records and signal(name, field) not in waived
    }


def _empty_run(comparison: Comparison, key: str, fills: list[Fill]) -> int:
    """How many records in a row lack the field, if all of these do."""
    runs = {} if comparison.file.seen_before else comparison.runs
    before = runs.pop(key, Run())
    if any(fill.filled for fill in fills) or not fills:
        if at_the_end := min((fill.trailing_empty for fill in fills), default=0):
            runs[key] = Run(at_the_end)
        return 0
    runs[key] = before._replace(score=before.score + sum(fill.records for fill in fills))
    comparison.suspect(key)
    return int(runs[key].score)


def _report(comparison: Comparison, name: str, field: str, detail: str) -> None:
    rate = comparison.baseline.rates.get(topic("fill", name), {}).get(field)
    before = rate.share if rate else None
    comparison.report((Kind.EMPTIED, name, field), detail, before, 0, signal(name, field))


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind in (Kind.EMPTIED, Kind.REMOVED, Kind.RENAMED):
        names = [change.record_type] if change.record_type else now.profile.types
        builder.closed |= {
            signal(name, field) for name in (None, *names) for field in change.fields
        }
