"""Paths that are gone, new, or more or less frequent than they were.

A path is judged only among the records that have its parent, so a subtree goes as one change.
"""

from freightfeed.mapping.path_readers import readers
from freightfeed.mapping.shape_rules import Action
from freightfeed.record import cancellations
from freightfeed.shape.baseline import Run, mark
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind, percent
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.paths import ENVELOPE, RECORDS, PathScope, branches, lineage, parent, subtree
from freightfeed.shape.rates import Rate, expectation
from freightfeed.shape.sizes import BATCH

_RARE, _RARE_FILES = 0.05, 4
"""A path in a smaller share of records takes this many files to be missed, however large."""


def check(comparison: Comparison) -> None:
    # Cancellations may come in an envelope of their own, so alone they show nothing to be gone.
    has_bills = comparison.profile.types.keys() != {cancellations.RECORD_TYPE}
    for scope in comparison.scopes if comparison.baseline.files and has_bills else ():
        for path, rate in scope.rates.items():
            k = scope.counts.get(path, 0)
            if k and comparison.runs and not comparison.file.seen_before:
                comparison.runs.pop(mark(scope.topic, path), None)
            is_steady = k == scope.records and rate.hits == rate.trials
            if not is_steady and (n := scope.trials(path)) and not comparison.ignored(path):
                if not k:
                    _check_gone(comparison, scope, path, n)
                # A small file says next to nothing against a rate that is still being learned.
                is_telling = n >= BATCH or comparison.baseline.has_learned(rate)
                if is_telling and scope.topic != ENVELOPE:
                    _check_moved(comparison, scope, path, k, n)
        if scope.topic != RECORDS and scope.has_new_paths():
            _check_new(comparison, scope)


def _check_gone(comparison: Comparison, scope: PathScope, path: str, n: int) -> None:
    rate, limit = scope.rates[path], comparison.rules.removed.threshold
    # A file of credit notes alone has lost no invoices, unless it has something unread instead.
    all_read = scope.topic == RECORDS and not comparison.scopes[0].has_new_paths()
    by_file = scope.topic == ENVELOPE or all_read or rate.may_come_by_file(comparison.enough_files)
    step = expectation(rate, by_file).gone(n)
    if step > limit / _RARE_FILES and scope.usual_share(path) < _RARE:
        step = limit / (_RARE_FILES - 0.5)
    if comparison.weigh(mark(scope.topic, path), Run(step, 0, n), limit=limit):
        # A run of small files may be one customer's.
        is_shown = step > limit or comparison.is_batch
        report_removed(comparison, scope, path, None if is_shown else "warn")
    elif by_file and expectation(rate).gone(n) > limit and scope.usual_share(path) >= _RARE:
        report_removed(comparison, scope, path, "warn")


def report_removed(
    comparison: Comparison, scope: PathScope, path: str, action: Action | None
) -> None:
    what, before = (Kind.REMOVED, scope.record_type, path), scope.usual_share(path)
    detail = f"Gone{_with_below(subtree(path, scope.rates))}; {percent(before)} of records had it."
    mapped, signal = readers(comparison.mapping, path, scope.depth(path)), mark(scope.topic, path)
    comparison.report(what, detail, before, 0, signal, action=action, readers=mapped)


def _check_moved(comparison: Comparison, scope: PathScope, path: str, k: int, n: int) -> None:
    least, expected = comparison.rules.path_rate.threshold, expectation(scope.rates[path])
    for sign, step in (-1, expected.fall(k, n, least)), (1, expected.rise(k, n, least)):
        signal = mark(scope.topic, path, str(sign))
        if (step > 0 or signal in comparison.runs) and (
            run := comparison.weigh(signal, Run(step, k, n))
        ):
            scale = scope.usual_share(parent(path))
            before, after = scale * expected.share, scale * run.recent
            if k and min(sign * (after - before), sign * (scale * k / n - before)) > least:
                detail = f"In {percent(after)} of recent records; it was in {percent(before)}."
                what = Kind.PATH_RATE, scope.record_type, path
                comparison.report(what, detail, before, after, signal)


def _check_new(comparison: Comparison, scope: PathScope) -> None:
    """Report the top of each new subtree."""
    least = comparison.rules.added.threshold * scope.records
    new = (path for path, k in scope.counts.items() if path not in scope.rates and k > least)
    for top, paths in branches({path: 1 for path in new if not comparison.ignored(path)}).items():
        share = scope.counts[top] / scope.records
        detail = f"New{_with_below(paths)}; {percent(share)} of records have it."
        if scope.record_type and not scope.rates:
            detail = f"A new type of record{_with_below(paths)}."
        comparison.report((Kind.ADDED, scope.record_type, top), detail, 0, share)


def _with_below(paths: list[str]) -> str:
    count = len(paths) - 1
    return f", with {count} path{'s' * (count != 1)} below it" if count else ""


def learn(comparison: Comparison, builder: BaselineBuilder) -> None:
    baseline = comparison.baseline
    all_files = Rate(baseline.records, baseline.records, baseline.files)
    for scope in comparison.scopes:
        learning = [path for path, rate in scope.rates.items() if not baseline.has_learned(rate)]
        builder.add_rates(scope.topic, scope.seen(learning))
        for path in scope.counts if scope.has_new_paths() else ():
            if path not in scope.rates and not comparison.ignored(path):
                # A path that comes late is new. An early one was absent from the first files.
                is_top = parent(path) not in scope.counts and not scope.record_type
                above = scope.rates.get(parent(path), all_files if is_top else Rate())
                past = Rate() if baseline.has_learned(above) else above.without_child()
                first = past.plus(scope.counts[path], scope.trials(path))
                builder.put("rates", scope.topic, path, first)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    for scope in (scope for scope in now.scopes if scope.record_type == change.record_type):
        if change.kind in (Kind.REMOVED, Kind.RENAMED):
            below = subtree(change.path, scope.rates)
            builder.closed |= {mark(scope.topic, path) for path in below}
            builder.closed.add(mark(Kind.ADDED, change.record_type or "", change.path))
            # Today's mapping may profile the file differently, and find the path after all.
            builder.forget("rates", scope.topic, () if change.path in scope.counts else below)
        elif change.kind == Kind.PATH_RATE:
            builder.closed |= {mark(scope.topic, change.path, sign) for sign in ("-1", "1")}
            if change.path in scope.rates and (n := scope.trials(change.path)):
                afresh = Rate().plus(scope.counts.get(change.path, 0), n)
                builder.put("rates", scope.topic, change.path, afresh)
        elif change.kind == Kind.ADDED and change.action == "hold":
            paths = {*lineage(change.path), *subtree(change.path, scope.counts)}
            new = (paths & scope.counts.keys()) - scope.rates.keys()
            builder.add_rates(scope.topic, scope.seen(new))
