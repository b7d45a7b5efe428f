"""Adding up the scores of successive files, so that small files reveal a change together.

Each signal has a running sum of scores (CUSUM), which is forgotten when it falls to zero. A change
is reported only for a file that shows it, so a good file is never held because of earlier files.
"""

from collections.abc import Collection
from typing import TypeVar

from freightfeed.shape.baseline import Evidence, Run
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import CERTAIN, NO_RUN, Comparison, Finding

_MOST_BEYOND_LIMIT = 3.0
"""A sum is capped this far above its limit, so that it falls quickly once a long fault ends."""
_MAX_PUBLISHED, _MAX_RUNS, _MAX_KEYS, _MAX_NUMBERS = 50, 2000, 12_000, 20
Value = TypeVar("Value")


def is_caught(finding: Finding, comparison: Comparison) -> bool:
    """Whether the evidence is now enough to report the change."""
    own, was_held = finding.evidence, finding.signal in comparison.held
    if own is CERTAIN or (was_held and finding.is_unheard_of):
        return True
    if not finding.is_shown or own.score <= 0:
        return False
    if comparison.file.seen_before:  # Its score is in the sum already, and may have led to a hold.
        return was_held or own.score > finding.limit
    earlier = NO_RUN if finding.restarts else comparison.runs.get(finding.signal, NO_RUN)
    return earlier.score + own.score > finding.limit


def next_evidence(
    comparison: Comparison, findings: list[Finding], held: set[str], changes: dict[str, Change]
) -> Evidence:
    """The evidence to judge the next file with. It is the same object if nothing has changed.

    `held` and `changes` are those of this file's `Hearing`.
    """
    is_published = not changes or all(change.action != "hold" for change in changes.values())
    before = comparison.baseline.evidence
    # A held file's warnings are not remembered, so each held file lists all there is to accept.
    warned = _bounded(before.warned, changes if is_published else ())
    after: dict[str, object] = {"held": _bounded(before.held, held), "warned": warned}
    if not comparison.file.seen_before:
        after["runs"] = _next_runs(comparison, findings, is_published)
        if is_published and not comparison.is_batch:
            after["numbers"] = _next_numbers(comparison)
    return before if after.items() <= vars(before).items() else before.model_copy(update=after)


def _next_runs(
    comparison: Comparison, findings: list[Finding], is_published: bool
) -> dict[str, Run]:
    runs, name = dict(comparison.runs), comparison.file.name
    for finding in findings:
        if (own := finding.evidence) is CERTAIN:
            continue
        runs.pop(finding.signal, None)  # The oldest come first, and are the first to be dropped.
        earlier = None if finding.restarts else comparison.runs.get(finding.signal)
        score, total, trials, beside, published = earlier.plus(own) if earlier else own
        # If the run ends in a hold, the operator has to look again at the files that led up to it.
        is_suspect = own.score > 0 and (finding.taints or not finding.may_be_harmless)
        if is_published and is_suspect and name:
            published = (*published, name)[-_MAX_PUBLISHED:]
        if score > 0:
            score = min(score, finding.limit + _MOST_BEYOND_LIMIT)
            runs[finding.signal] = Run(score, total, trials, beside, published)
    return _latest(runs, _MAX_RUNS)


def _next_numbers(comparison: Comparison) -> dict[str, tuple[tuple[str, str], ...]]:
    numbers = dict(comparison.baseline.evidence.numbers)
    for kind, seen in comparison.profile.types.items():
        for field, use in seen.first_numbers.items():
            if use in (earlier := numbers.pop(f"{kind}|{field}", ())):
                earlier = tuple(each for each in earlier if each != use)
            numbers[f"{kind}|{field}"] = (*earlier, use)[-_MAX_NUMBERS:]
    return _latest(numbers, _MAX_NUMBERS)


def _latest(values: dict[str, Value], most: int) -> dict[str, Value]:
    return values if len(values) <= most else dict(list(values.items())[-most:])


def _bounded(keys: frozenset[str], new: Collection[str]) -> frozenset[str]:
    """The keys together with the new ones. If they are too many, some old keys are forgotten."""
    if keys.issuperset(new):
        return keys
    fresh = sorted(set(new) - keys)[: _MAX_KEYS // 2]
    if len(keys) + len(fresh) > _MAX_KEYS:
        keys = frozenset(sorted(keys)[: _MAX_KEYS // 2])
    return keys.union(fresh)
