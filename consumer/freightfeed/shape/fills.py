"""Mapped fields that are empty, filled less often, or out of their range."""

from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import mark, newest, signal, waiver
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison, percent, warning_mark
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.rates import Rate, expectation
from freightfeed.shape.reach import field_lines, is_optional

AMOUNTS = {name for name, field in PROFILED.items() if field.kind == "amount"}


def check_required_fields(comparison: Comparison) -> None:
    """A required field that no record of a type has, for long enough a run."""
    baseline = comparison.baseline
    runs = dict(baseline.empty_runs)
    for field in comparison.mapping.definition.required:
        fills = {
            name: seen.fills[field]
            for name, seen in comparison.profile.types.items()
            if field in seen.fills
            and not (baseline.waived and waiver(name, field) in baseline.waived)
        }
        if not fills or not (runs or any(fill.trailing_empty for fill in fills.values())):
            continue

        # A run across types catches what none of them would show alone.
        overall = signal("required", None, field)
        if any(fill.filled for fill in fills.values()):
            _restart(runs, overall, min(fill.trailing_empty for fill in fills.values()))
            overall_run = 0
        else:
            overall_run = _extend(comparison, runs, overall, sum(f.records for f in fills.values()))
        for name, fill in fills.items():
            own = signal("required", name, field)
            if fill.filled or not fill.records:
                _restart(runs, own, fill.trailing_empty)
                continue
            run = max(overall_run, _extend(comparison, runs, own, fill.records))
            if run >= comparison.rules.emptied.threshold or (
                comparison.seen_before and mark(own) in baseline.held
            ):
                detail = f"Required, and null in {run} record{'s in a row' * (run != 1)}."
                _report_emptied(comparison, name, field, detail)
    if not comparison.seen_before:
        comparison.empty_runs = newest(runs)


def check_new_type(comparison: Comparison, record_type: str) -> None:
    """Nothing suggests yet that the mapping can read a new type, so its first file must show it."""
    seen, mapping = comparison.profile.types[record_type], comparison.mapping
    baseline = comparison.baseline
    read_before = warning_mark(Kind.ADDED, record_type, min(seen.paths, key=len)) in baseline.warned
    fewest = comparison.rules.emptied.threshold if read_before else 1
    for field, fill in seen.fills.items():
        needed = field in mapping.definition.required or (
            field in AMOUNTS and not is_optional(mapping, field)
        )
        usual = (known.fills.get(field, Rate()).share for known in baseline.types.values())
        gone = needed and fill.records >= fewest and not fill.filled and any(usual)
        if gone and waiver(record_type, field) not in baseline.waived:
            _report_emptied(comparison, record_type, field, "Null in all records of a new type.")


def _report_emptied(comparison: Comparison, record_type: str, field: str, detail: str) -> None:
    known = comparison.baseline.types.get(record_type)
    comparison.report(
        Kind.EMPTIED,
        field,
        record_type,
        detail,
        before=known.fills[field].share if known and field in known.fills else None,
        after=0.0,
        fields=(field,),
        mapping_lines=field_lines(comparison.mapping, field),
        signals=[signal("required", record_type, field)],
    )


def _restart(runs: dict[str, int], name: str, run: int) -> None:
    runs.pop(mark(name), None)
    if run:
        runs[mark(name)] = run


def _extend(comparison: Comparison, runs: dict[str, int], name: str, records: int) -> int:
    run = records if comparison.seen_before else records + runs.get(mark(name), 0)
    _restart(runs, name, run)
    return run


def check_fill_rates(comparison: Comparison, record_type: str) -> None:
    known = comparison.baseline.types[record_type].fills
    least, ledger = comparison.rules.fill_rate.threshold, comparison.ledger
    for field, fill in comparison.profile.types[record_type].fills.items():
        rate, k, n = known.get(field), fill.filled, fill.records
        if not (rate and rate.hits and n):  # What was never filled cannot fall.
            continue
        name = signal("fill", record_type, field)
        if k == n and name not in ledger.evidence:
            continue
        unproven = (
            not k
            and rate.may_come_by_file(comparison.enough_files)
            and is_optional(comparison.mapping, field)
        )
        # Only a fall matters here, so the other two tests get no evidence.
        expected = expectation(rate, least, unproven)._replace(gone_miss=0, rise_hit=0, rise_miss=0)
        sums = ledger.add_rate(name, expected, k, n)
        emptied = comparison.changes.get(warning_mark(Kind.EMPTIED, record_type, field))
        if emptied and emptied.action == "hold":
            # One sound record ends a run of empty ones, but should not end the alarm.
            if expected.sure:
                ledger.assume_fall(name)
            continue
        usual, recent = expected.share, sums.recent if sums else k / n
        proven = sums is not None and usual - max(k / n, recent) > least
        as_records = expectation(rate, least)
        surprising = not as_records.by_file and n * as_records.fall_miss > BEYOND_CHANCE
        if proven or (unproven and surprising):
            comparison.report(
                Kind.FILL_RATE,
                field,
                record_type,
                f"Filled in {percent(recent)} of recent records; it was in {percent(usual)}.",
                before=usual,
                after=recent,
                fields=(field,),
                mapping_lines=field_lines(comparison.mapping, field),
                action=None if proven else "warn",
                signals=[name],
            )


def check_ranges(comparison: Comparison) -> None:
    for record_type, seen in comparison.profile.types.items():
        for field, fill in seen.fills.items():
            if (
                fill.out_of_range > comparison.rules.out_of_range.threshold * fill.records
                and mark(signal("range", record_type, field)) not in comparison.baseline.waived
            ):
                comparison.report(
                    Kind.OUT_OF_RANGE,
                    field,
                    record_type,
                    f"Values outside the mapping's min and max: {fill.out_of_range}.",
                    after=float(fill.out_of_range),
                    fields=(field,),
                    mapping_lines=field_lines(comparison.mapping, field),
                )
