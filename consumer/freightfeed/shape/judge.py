"""The verdict on one file: a pure function of its profile, the baseline and the mapping."""

from collections.abc import Container, Iterable
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from freightfeed.mapping.path_readers import field_readers
from freightfeed.shape.baseline import LEARNING_FILES, Baseline, BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import NO_RUN, Comparison, FileToJudge, Finding
from freightfeed.shape.detectors import CHECKS, LEARNERS, fields, unread
from freightfeed.shape.evidence import is_caught, next_evidence

MAX_CHANGES = 300
MAX_CHANGE_TEXT = 500_000
"""In characters. With this limit, the event fits in a Kafka message however long the paths are."""
_ORDER = {kind: position for position, kind in enumerate(Kind)}
_WRONG_VALUES = (Kind.LOST_VALUES, Kind.BALANCE, Kind.NOTATION, Kind.DATE_ORDER, Kind.MAGNITUDE)
Action = Literal["unchanged", "warn", "hold"]
Name = TypeVar("Name")


class Verdict(NamedTuple):
    action: Action
    changes: tuple[Change, ...]
    baseline: Baseline
    """The baseline to store, and to judge the next file by."""


class Hearing(NamedTuple):
    """All that the detectors found in a file, and the part of it that is reported."""

    comparison: Comparison
    findings: list[Finding]
    changes: dict[str, Change]
    """By `Finding.key`."""
    held: set[str]
    """The signals that hold the file."""


def judge(file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES) -> Verdict:
    comparison, findings, found, held = hear(file, baseline, enough_files)
    changes = in_order(_most_important(found.values())) if found else ()
    action = action_for(changes)
    evidence = next_evidence(comparison, findings, held, found)
    is_tainted = any(_is_guarded(finding, comparison) for finding in findings if finding.taints)
    if action != "hold" and comparison.records and not is_tainted:
        reported = [finding for finding in findings if finding.key in found] if found else []
        baseline = learned(comparison, evidence.runs, reported)
    if evidence is not baseline.evidence:
        baseline = baseline.model_copy(update={"evidence": evidence})
    return Verdict(action, changes, baseline)


def judge_together(
    files: dict[Name, FileToJudge], baselines: dict[Name, Baseline], others: Iterable[Baseline] = ()
) -> tuple[tuple[Change, ...], dict[Name, Baseline]]:
    """Judge a file that may have records in several formats, each with its own baseline.

    If the records of any format are held, the whole file is held.

    `others` are the carrier's baselines for formats that the file does not have. An unread archive
    member that was accepted in any of the carrier's baselines is allowed in every format.
    """
    files = unread.without_usual_members(files, chain(baselines.values(), others))
    verdicts = {name: judge(file, baselines[name]) for name, file in files.items()}
    changes = tuple(change for verdict in verdicts.values() for change in verdict.changes)
    is_held = action_for(changes) == "hold"  # Then nothing is learned from the other formats.
    kept = {name: v.baseline for name, v in verdicts.items() if v.action == "hold" or not is_held}
    return changes, baselines | kept


def hear(file: FileToJudge, baseline: Baseline, enough_files: int = LEARNING_FILES) -> Hearing:
    comparison = Comparison(file, baseline, enough_files)
    checks = CHECKS if comparison.records else (unread.check,)
    return _decide(comparison, [finding for check in checks for finding in check(comparison)])


def _decide(comparison: Comparison, findings: list[Finding]) -> Hearing:
    caught = [
        (finding, "warn" if finding.may_be_harmless else action)
        for finding in findings
        if is_caught(finding, comparison)
        and (action := comparison.rules.action(finding.subject.kind)) != "ignore"
    ]
    caught.sort(key=lambda pair: pair[1] != "hold")  # Of two findings with one key, the first wins.
    subjects = {finding.subject for finding, _ in caught if not finding.explains}
    hearing = Hearing(comparison, findings, {}, set())
    for finding, action in caught:
        kind, record_type, path = finding.subject
        if finding.explains and finding.explains not in subjects:
            continue
        if action == "hold" and finding.signal:
            hearing.held.add(finding.signal)
        is_old_news = action == "warn" and finding.key in comparison.warned
        # If a required field is reported as empty, its lower fill rate is not worth reporting too.
        is_implied = kind == Kind.FILL_RATE and (Kind.EMPTIED, record_type, path) in subjects
        if not (is_old_news or is_implied or finding.key in hearing.changes):
            hearing.changes[finding.key] = _change(comparison, finding, action == "hold")
    return hearing


def _is_guarded(finding: Finding, comparison: Comparison) -> bool:
    """Whether the finding keeps its file from being learned.

    False if the mapping ignores this kind of change, or only warns and the warning was sent.
    """
    action = comparison.rules.action(finding.subject.kind)
    return action == "hold" or (action == "warn" and finding.key not in comparison.warned)


def _change(comparison: Comparison, finding: Finding, holds: bool) -> Change:
    (kind, record_type, path), reason = finding.subject, finding.reason()
    own = (path, "line_items") if kind == Kind.BALANCE else (path,)
    readers = field_readers(comparison.mapping, *own) if reason.readers is None else reason.readers
    affected = own[:1] if kind == Kind.BALANCE else (reader.field for reader in readers)
    return Change(
        kind=kind,
        path=path,
        before=round(reason.before, 6) if isinstance(reason.before, float) else reason.before,
        after=round(reason.after, 6) if isinstance(reason.after, float) else reason.after,
        action="hold" if holds else "warn",
        format=comparison.mapping.format,
        record_type=record_type,
        fields=tuple(dict.fromkeys(affected)),
        mapping_lines=tuple(dict.fromkeys(r.place for r in readers if kind != Kind.NEW_CODE)),
        detail=reason.detail,
        earlier=comparison.runs.get(finding.signal, NO_RUN).published,
    )


def learned(
    comparison: Comparison, in_doubt: Container[str] = (), reported: Iterable[Finding] = ()
) -> Baseline:
    """The baseline with the file added to every tally that is still being learned.

    `in_doubt` has the signals whose evidence is still building up. A code or a namespace that is
    `reported` is added even to a list that is complete, so that it is reported only once.
    """
    baseline = comparison.baseline
    grown = {"files": baseline.files + 1, "records": baseline.records + comparison.records}
    builder = BaselineBuilder(baseline, **grown) if baseline.learning else BaselineBuilder(baseline)
    for learn in LEARNERS:
        learn(comparison, builder, in_doubt)
    for finding in reported:
        if finding.accept and finding.subject.kind in (Kind.NEW_CODE, Kind.NAMESPACE):
            finding.accept(builder, False)
    return builder.result()


def faults_to_republish(file: FileToJudge, baseline: Baseline) -> tuple[Change, ...]:
    """The changes that forbid republishing a file, because its values would be wrong.

    An old file may differ from today's baseline just because it is old. So only two things count:
    a fault in values that is holding other files now, and a required field that comes out empty.
    """
    comparison, findings, *_ = hear(file, baseline)
    known = [f for f in findings if f.subject.kind in _WRONG_VALUES and f.signal in comparison.held]
    changes = _decide(comparison, [*fields.check_required_alone(comparison), *known]).changes
    return in_order(change for change in changes.values() if change.action == "hold")


def action_for(changes: Iterable[Change]) -> Action:
    actions = {change.action for change in changes}
    return "hold" if "hold" in actions else "warn" if actions else "unchanged"


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(changes, key=lambda c: (_ORDER[c.kind], c.record_type or "", c.path)))


def _most_important(changes: Iterable[Change]) -> list[Change]:
    """As many changes as fit in an event. Holds come first, then changes that affect a field."""
    kept, text = list[Change](), 0
    for change in sorted(changes, key=lambda c: (c.action != "hold", not c.fields, _ORDER[c.kind])):
        text += len(change.path) + 2 * len(change.detail)
        if len(kept) == MAX_CHANGES or (kept and text > MAX_CHANGE_TEXT):
            break
        kept.append(change)
    return kept
