"""Paths that are gone, new, or more or less frequent than they were.

A path is judged only among the records that have its parent, so a lost subtree is one change.
"""

from collections.abc import Container, Iterator
from functools import partial
from typing import Any

from freightfeed.extract.profile.paths import branches, lineage, parent, subtree
from freightfeed.mapping.path_readers import readers
from freightfeed.record import cancellations
from freightfeed.shape.baseline import BaselineBuilder, Run, short_hash
from freightfeed.shape.changes import Kind, percent
from freightfeed.shape.comparison import NO_RUN, Comparison, Finding, Reason, Subject
from freightfeed.shape.paths import ENVELOPE, RECORDS, PathScope
from freightfeed.shape.rates import BATCH, Rate, expectation
from freightfeed.shape.traits import Count, finding_of, score_share, trait_at

_RARE, _RARE_FILES = 0.05, 4
"""A path in under 5% of records counts as removed only after four files, of any size, lack it."""


def check(comparison: Comparison) -> Iterator[Finding]:
    # Cancellations may have an envelope of their own, so a file that has nothing else is skipped.
    has_bills = comparison.profile.types.keys() != {cancellations.RECORD_TYPE}
    for scope in comparison.scopes if comparison.baseline.files and has_bills else ():
        yield from _known_paths(comparison, scope)
        if scope.section != RECORDS and scope.has_new_paths:
            least = comparison.rules.added.threshold * scope.records
            new = (p for p, k in scope.counts.items() if p not in scope.rates and k > least)
            for top, paths in branches({p: 1 for p in new if not comparison.ignored(p)}).items():
                yield _added(scope, top, paths)


def _known_paths(comparison: Comparison, scope: PathScope) -> Iterator[Finding]:
    name, _, records, counts, rates, _ = scope
    open_signals, parent_shares = comparison.open_signals, dict[str, float]()
    for path, rate in rates.items():
        k = counts.get(path, 0)
        if k and open_signals and short_hash(name, path) in open_signals:  # The path is back.
            yield removal(comparison, scope, path, evidence=NO_RUN, restarts=True)
        is_steady = k == records and rate.hits == rate.trials
        if not is_steady and (n := scope.trials(path)) and not comparison.ignored(path):
            if not k:
                yield from _gone(comparison, scope, path, n)
            # A small file is too little evidence against a rate that is still being learned.
            if name != ENVELOPE and (n >= BATCH or comparison.baseline.has_learned(rate)):
                if (above := parent(path)) not in parent_shares:
                    parent_shares[above] = scope.usual_share(above)
                yield from _moved(comparison, scope, path, n, parent_shares[above])


def _gone(comparison: Comparison, scope: PathScope, path: str, n: int) -> Iterator[Finding]:
    rate, limit = scope.rates[path], comparison.rules.removed.threshold
    # A file may well have only credit notes and no invoice element. That is only suspicious if the
    # file also has new paths outside its records, since those may be the invoices under a new name.
    all_read = scope.section == RECORDS and not comparison.scopes[0].has_new_paths
    by_file = (
        scope.section == ENVELOPE or all_read or rate.may_come_by_file(comparison.enough_files)
    )
    score = expectation(rate, by_file).gone(n)
    if score > limit / _RARE_FILES and scope.usual_share(path) < _RARE:
        score = limit / (_RARE_FILES - 0.5)
    # Several small files in a row may all be for one customer, who never has this path.
    is_run, own = score <= limit and not comparison.is_batch, Run(score, 0, n)
    yield removal(comparison, scope, path, evidence=own, limit=limit, may_be_harmless=is_run)
    # It is too early to know whether the path comes and goes by whole files, so this only warns.
    if by_file and expectation(rate).gone(n) > limit and scope.usual_share(path) >= _RARE:
        yield removal(comparison, scope, path, may_be_harmless=True)


def removal(comparison: Comparison, scope: PathScope, path: str, **more: Any) -> Finding:
    subject = Subject(Kind.REMOVED, scope.record_type, path)
    reason, accept = partial(_why_gone, comparison, scope, path), partial(_forget, scope, path)
    return Finding(subject, reason, signal=short_hash(scope.section, path), accept=accept, **more)


def _why_gone(comparison: Comparison, scope: PathScope, path: str) -> Reason:
    before, below = scope.usual_share(path), _with_below(subtree(path, scope.rates))
    mapped = readers(comparison.mapping, path, scope.depth(path))
    return Reason(f"Gone{below}; {percent(before)} of records had it.", before, 0, mapped)


def _forget(scope: PathScope, path: str, builder: BaselineBuilder, is_held: bool) -> None:
    """Accept a removal. If the path comes back, it is then reported as added."""
    builder.closed.add(short_hash(Kind.ADDED, scope.record_type or "", path))
    builder.forget("rates", scope.section, subtree(path, scope.rates))


def _moved(
    comparison: Comparison, scope: PathScope, path: str, n: int, parent_share: float
) -> Iterator[Finding]:
    """The test is among the records that have the parent, and the report is about all records."""
    k = scope.counts.get(path, 0)
    for rule, sign, may_have in (("rarer_path", "-1", k < n), ("commoner_path", "1", k > 0)):
        trait = trait_at(rule, scope.record_type, path, scope.section, path, sign)
        is_open = trait.signal in comparison.open_signals
        if may_have or is_open:
            count = Count(trait, k, n)
            test = score_share(comparison, count, scope.rates[path], scale=parent_share)
            if test.score > 0 or is_open or comparison.file.seen_before:
                finding = finding_of(comparison, count, test)
                finding.is_shown &= k > 0
                yield finding


def _added(scope: PathScope, top: str, paths: list[str]) -> Finding:
    share = scope.counts[top] / scope.records
    detail = f"New{_with_below(paths)}; {percent(share)} of records have it."
    if scope.record_type and not scope.rates:
        detail = f"A new type of record{_with_below(paths)}."

    def accept(builder: BaselineBuilder, is_held: bool) -> None:
        """A path that only warned is learned when its file is published."""
        new = [p for p in {*lineage(top), *paths} if p in scope.counts and p not in scope.rates]
        builder.add_rates(scope.section, scope.seen(new) if is_held else ())

    subject = Subject(Kind.ADDED, scope.record_type, top)
    return Finding(subject, partial(Reason, detail, 0, share), accept=accept)


def _with_below(paths: list[str]) -> str:
    count = len(paths) - 1
    return f", with {count} path{'s' * (count != 1)} below it" if count else ""


def learn(comparison: Comparison, builder: BaselineBuilder, in_doubt: Container[str]) -> None:
    baseline = comparison.baseline
    for scope in comparison.scopes:
        if learning := baseline.still_learning(scope.rates):
            builder.add_rates(scope.section, scope.seen(learning))
        for path in scope.counts if scope.has_new_paths else ():
            if path not in scope.rates and not comparison.ignored(path):
                # While the parent is still being learned, the earlier files count as files that
                # lacked this path. Once the parent is learned, a new path starts with no history.
                all_files = Rate(baseline.records, baseline.records, baseline.files)
                is_top = parent(path) not in scope.counts and not scope.record_type
                above = scope.rates.get(parent(path), all_files if is_top else Rate())
                past = Rate() if baseline.has_learned(above) else above.without_child()
                first = past.plus(scope.counts[path], scope.trials(path))
                builder.put("rates", scope.section, path, first)
