"""Adding up the scores of successive files, so that small files reveal a change together.

Each signal has a running sum (CUSUM). A sum that falls to zero is forgotten. Only a file that
itself shows the change can be caught by the sum, so a sound file is never held for earlier ones.
"""

from collections.abc import Iterable

from freightfeed.shape.baseline import Evidence, Run
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import CERTAIN, Comparison, Finding

_MOST_BEYOND_LIMIT = 3.0
"""A sum stops this far above its limit, so that a long fault ends as soon as a short one."""
_MAX_PUBLISHED, _MAX_RUNS, _MAX_MARKS, _MAX_NUMBERS = 50, 2000, 12_000, 20


def is_caught(finding: Finding, comparison: Comparison) -> bool:
    """Whether the evidence is now enough to report the change."""
    own, was_held = finding.evidence, finding.signal in comparison.held
    if own is CERTAIN or (was_held and finding.is_unheard_of):
        return True
    if not finding.is_shown or own.score <= 0:
        return False
    if comparison.file.seen_before:  # Its score was added then, and may have helped the hold.
        return was_held or own.score > finding.limit
    return _sum(finding, comparison).score > finding.limit


def _sum(finding: Finding, comparison: Comparison) -> Run:
    own = finding.evidence
    return own if finding.restarts else comparison.with_earlier(finding.signal, own)


def next_evidence(
    comparison: Comparison, findings: list[Finding], held: set[str], changes: dict[str, Change]
) -> Evidence:
    """What the next file is judged with. `held` and `changes` are by this file's marks."""
    is_published = all(change.action != "hold" for change in changes.values())
    before, file = comparison.baseline.evidence, comparison.file
    runs, numbers = dict(before.runs), dict(before.numbers)
    for finding in (f for f in findings if f.evidence is not CERTAIN and not file.seen_before):
        run = _sum(finding, comparison)
        run = run._replace(score=min(run.score, finding.limit + _MOST_BEYOND_LIMIT))
        # Should this end in a hold, the operator has to look again at the files before it.
        is_suspect = finding.evidence.score > 0 and (finding.taints or not finding.may_be_harmless)
        if is_published and is_suspect and file.name:
            run = run._replace(published=(*run.published, file.name)[-_MAX_PUBLISHED:])
        runs.pop(finding.signal, None)  # The oldest come first, and are the first to be dropped.
        if run.score > 0:
            runs[finding.signal] = run
    if is_published and not (file.seen_before or comparison.is_batch):
        for kind, seen in comparison.profile.types.items():
            for field, use in seen.first_numbers.items():
                earlier = [each for each in numbers.pop(f"{kind}|{field}", ()) if each != use]
                numbers[f"{kind}|{field}"] = (*earlier, use)[-_MAX_NUMBERS:]
    return Evidence.model_construct(
        runs=dict(list(runs.items())[-_MAX_RUNS:]),
        held=_bounded(before.held, held),
        # A held file's warnings stay news, so that each held file lists all there is to accept.
        warned=_bounded(before.warned, changes if is_published else ()),
        numbers=dict(list(numbers.items())[-_MAX_NUMBERS:]),
    )


def _bounded(marks: frozenset[str], new: Iterable[str]) -> frozenset[str]:
    """Both, except that a full set forgets some earlier marks."""
    fresh = sorted(set(new) - marks)[: _MAX_MARKS // 2]
    if len(marks) + len(fresh) > _MAX_MARKS:
        marks = frozenset(sorted(marks)[: _MAX_MARKS // 2])
    return marks.union(fresh) if fresh else marks
