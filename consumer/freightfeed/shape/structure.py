"""Paths that are gone, new, or more or less frequent than they were."""

from collections.abc import Iterable
from math import inf

from freightfeed.mapping.shape_rules import Action
from freightfeed.shape.baseline import Evidence
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison, percent, warning_mark
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.paths import branches, parent, subtree, topmost
from freightfeed.shape.rates import expectation
from freightfeed.shape.reach import fields_of, lines_of, readers
from freightfeed.shape.scopes import Scope

RARE = 0.05
"""A path in a smaller share of records is rare, and no single file can show that it is gone."""
RARE_FILES = 4
SMALL_FILE = 5
USUAL = 0.9
MAIN_TYPE = 0.5


def check_known_paths(comparison: Comparison, scope: Scope) -> list[str]:
    """Report removed paths and moved rates. Returns the removed ones.

    A path is judged only among records that have its parent, so a subtree goes as one change.
    """
    counts, rates, ledger = scope.counts, scope.rates, comparison.ledger
    move, limit = comparison.rules.path_rate.threshold, comparison.rules.removed.threshold
    prefix = scope.signal("")
    in_envelope = scope.topic == "envelope"
    # A type's record element is judged among all records, in a scope of its own.
    top_trials = 0 if scope.topic == "path" else scope.records
    evidence, records, learning = ledger.evidence, scope.records, comparison.baseline.learning
    # A file of credit notes alone has lost no invoices, unless it has something unread instead.
    envelope = comparison.profile.envelope.keys()
    all_read = scope.topic == "record" and envelope <= comparison.baseline.envelope.keys()
    removed = []
    for path, rate in rates.items():
        k, signal = counts.get(path, 0), prefix + path
        # A small file that has a path says next to nothing against a rate still being learned.
        settled = rate.hits == rate.trials or (learning and k < SMALL_FILE)
        if k == records and settled and signal not in evidence:
            continue
        above = parent(path)
        n = counts.get(above, 0) if above in rates else top_trials
        if not n or (k == n and settled and signal not in evidence):
            continue
        unproven = not k and (
            in_envelope
            or rate.may_come_by_file(comparison.enough_files)
            or (all_read and rate.share > MAIN_TYPE)
        )
        expected = expectation(rate, move, unproven)
        cap = inf
        if not k and n * expected.gone_miss > limit / RARE_FILES and scope.usual_share(path) < RARE:
            cap = limit / (RARE_FILES - 0.5)
        sums = ledger.add_rate(signal, expected, k, n, limit, cap)
        if not (sums or unproven) or comparison.ignored(path):
            continue
        if sums and not k and sums.gone > limit:
            report_removed(comparison, scope, path, signals=[signal])
            removed.append(path)
        elif unproven:
            as_records = expectation(rate, move)
            surprising = not as_records.by_file and n * as_records.gone_miss > limit
            if surprising and scope.usual_share(path) >= RARE:
                report_removed(comparison, scope, path, action="warn")
                removed.append(path)
        elif sums and not in_envelope:
            _report_move(comparison, scope, path, sums, expected.share, k / n)
    return removed


def explain_empty_fields(comparison: Comparison, scope: Scope) -> None:
    """Name the paths that a field was read from, where the file has lost both.

    Too short a run of gaps holds nothing, but the first loss of a required field's path warns.
    """
    if scope.topic != "path":
        return
    emptied = {
        change.path
        for change in comparison.changes.values()
        if (change.kind, change.action, change.record_type)
        == (Kind.EMPTIED, "hold", scope.record_type)
    }
    fills = comparison.profile.types[str(scope.record_type)].fills
    required = comparison.mapping.definition.required
    gaps = {field for field in required if field in fills and not fills[field].filled}
    if not emptied and not gaps:
        return
    for path in topmost(scope.rates.keys() - scope.counts.keys()):
        usual = scope.usual_share(path)
        if usual <= USUAL or comparison.ignored(path):
            continue
        fields = fields_of(readers(comparison.mapping, path, scope.rates))
        if emptied.intersection(fields):
            report_removed(comparison, scope, path)
        elif usual == 1 and gaps.intersection(fields):
            report_removed(comparison, scope, path, action="warn")


def report_removed(
    comparison: Comparison,
    scope: Scope,
    path: str,
    *,
    action: Action | None = None,
    signals: Iterable[str] = (),
) -> None:
    mapped = readers(comparison.mapping, path, scope.rates if scope.topic == "path" else None)
    before = scope.usual_share(path)
    below = _with_below(len(subtree(path, scope.rates)) - 1)
    comparison.report(
        Kind.REMOVED,
        path,
        scope.record_type,
        f"Gone{below}; {percent(before)} of records had it.",
        before=before,
        after=0.0,
        fields=fields_of(mapped),
        mapping_lines=lines_of(mapped),
        action=action,
        signals=signals,
    )


def _report_move(
    comparison: Comparison, scope: Scope, path: str, sums: Evidence, usual: float, share: float
) -> None:
    if not sums.recent_total or not comparison.is_news(Kind.PATH_RATE, scope.record_type, path):
        return
    scale = scope.usual_share(parent(path))
    least = comparison.rules.path_rate.threshold
    fell = sums.fall > BEYOND_CHANCE and scale * (usual - max(share, sums.recent)) > least
    rose = sums.rise > BEYOND_CHANCE and scale * (min(share, sums.recent) - usual) > least
    if fell or rose:
        before, after = scale * usual, scale * sums.recent
        comparison.report(
            Kind.PATH_RATE,
            path,
            scope.record_type,
            f"In {percent(after)} of recent records; it was in {percent(before)}.",
            before=before,
            after=after,
            signals=[scope.signal(path)],
        )


def check_new_paths(comparison: Comparison, scope: Scope) -> None:
    """Report the top of each new subtree."""
    if scope.topic == "record" or scope.counts.keys() <= scope.rates.keys():
        return
    news = {
        path: None
        for path in scope.counts
        if path not in scope.rates
        and not comparison.ignored(path)
        and scope.share(path) > comparison.rules.added.threshold
        and comparison.is_news(Kind.ADDED, scope.record_type, path)
    }
    new_type = scope.topic == "path" and scope.record_type not in comparison.baseline.types
    for top, paths in branches(news).items():
        share, below = scope.share(top), _with_below(len(paths) - 1)
        is_record = new_type and parent(top) not in scope.counts
        comparison.report(
            Kind.ADDED,
            top,
            scope.record_type,
            f"A new type of record{below}."
            if is_record
            else f"New{below}; {percent(share)} of records have it.",
            before=0.0,
            after=share,
        )
        comparison.warned.update(warning_mark(Kind.ADDED, scope.record_type, p) for p in paths)


def _with_below(count: int) -> str:
    return f", with {count} path{'s' * (count != 1)} below it" if count else ""
