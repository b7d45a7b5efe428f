"""The verdict on one file: a pure function of its profile, the baseline and the mapping."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeVar

from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import LEARNING_FILES, Baseline
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import WRONG_VALUES, Change, Kind
from freightfeed.shape.comparison import Comparison, FileToJudge
from freightfeed.shape.detectors import DETECTORS, members, required, unread
from freightfeed.shape.migration import read_differently
from freightfeed.shape.wrappers import without_wrappers

MAX_CHANGES = 300
MAX_CHANGE_TEXT = 500_000
"""Characters, so that the longest paths still make an event that fits in a message."""
_ORDER = {kind: position for position, kind in enumerate(Kind)}
Action = Literal["unchanged", "warn", "hold"]
Name = TypeVar("Name")


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    action: Action
    changes: tuple[Change, ...]
    baseline: Baseline
    """The one to store, and to judge the next file by."""


def judge(file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES) -> Verdict:
    comparison = compare(file, baseline, enough_files)
    changes = in_order(_most_important(comparison.changes.values()))
    action = action_for(changes)
    baseline = comparison.baseline
    if action != "hold" and file.profile.records and not comparison.in_doubt:
        baseline = learned(comparison)
    evidence = comparison.evidence(is_published=action != "hold")
    if evidence is not baseline.evidence:
        baseline = baseline.model_copy(update={"evidence": evidence})
    return Verdict(action=action, changes=changes, baseline=baseline)


def judge_together(
    files: dict[Name, FileToJudge], baselines: dict[Name, Baseline], others: Iterable[Baseline] = ()
) -> tuple[tuple[Change, ...], dict[Name, Baseline]]:
    """A file's records in each of its formats. One that holds the file holds all of it.

    `others` are the carrier's baselines for formats that the file does not have. A member that was
    accepted in any baseline is usual for the whole carrier.
    """
    files = members.without_usual(files, chain(baselines.values(), others))
    verdicts = {name: judge(file, baselines[name]) for name, file in files.items()}
    changes = tuple(change for verdict in verdicts.values() for change in verdict.changes)
    is_held = action_for(changes) == "hold"  # Then nothing is learned from the other formats.
    kept = {name: v.baseline for name, v in verdicts.items() if v.action == "hold" or not is_held}
    return changes, baselines | kept


def compare(
    file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES
) -> Comparison:
    comparison = Comparison(file, _up_to_date(baseline, file.mapping), enough_files)
    without_records = (unread.check, members.check)
    for check in (each.check for each in DETECTORS) if file.profile.records else without_records:
        check(comparison)
    return comparison


def learned(comparison: Comparison) -> Baseline:
    """The baseline, having taken in the file wherever it is still learning."""
    baseline = comparison.baseline
    grown = {"files": baseline.files + 1, "records": baseline.records + comparison.profile.records}
    builder = BaselineBuilder(baseline, **grown) if baseline.learning else BaselineBuilder(baseline)
    for learn in filter(None, (detector.learn for detector in DETECTORS)):
        learn(comparison, builder)
    return builder.result()


def faults_to_republish(file: FileToJudge, baseline: Baseline) -> tuple[Change, ...]:
    """Why a published file, read again, would give wrong values.

    Its paths may be those of its own day, so only a fault that is holding files now counts, and a
    required field that it leaves empty.
    """
    comparison = compare(file, baseline)
    is_known = not comparison.held.isdisjoint(baseline.evidence.held)
    faults = [c for c in comparison.changes.values() if is_known and c.kind in WRONG_VALUES]
    alone = Comparison(file, baseline)
    required.check_alone(alone)
    return in_order(c for c in (*alone.changes.values(), *faults) if c.action == "hold")


def action_for(changes: Iterable[Change]) -> Action:
    actions = {change.action for change in changes}
    return "hold" if "hold" in actions else "warn" if actions else "unchanged"


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(changes, key=lambda c: (_ORDER[c.kind], c.record_type or "", c.path)))


def _up_to_date(baseline: Baseline, mapping: Mapping) -> Baseline:
    """Without what sound files now fill otherwise, which is then learned again."""
    if mapping.unprofiled:
        baseline = without_wrappers(baseline, mapping.unprofiled)
    if not baseline.learned_by:
        return baseline
    built_in = [path for path in mapping.paths if path.file.startswith("formats/")]
    stale = read_differently(baseline.learned_by, {path.file for path in built_in})
    stale &= {path.field for path in built_in}
    builder = BaselineBuilder(baseline, learned_by=None)
    for table in ("rates", "sizes", "counts"):
        for topic, tallies in getattr(baseline, table).items():
            builder.forget(table, topic, (n for n in tallies if n.partition("|")[0] in stale))
    return builder.result()


def _most_important(changes: Iterable[Change]) -> list[Change]:
    """Holds first, and among equals those that affect a field."""
    kept, text = list[Change](), 0
    for change in sorted(changes, key=lambda c: (c.action != "hold", not c.fields, _ORDER[c.kind])):
        text += len(change.path) + 2 * len(change.detail)
        if len(kept) == MAX_CHANGES or (kept and text > MAX_CHANGE_TEXT):
            break
        kept.append(change)
    return kept
