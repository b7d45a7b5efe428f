"""An operator's decisions about a baseline: accept a delivery's changes, or start afresh."""

from collections.abc import Collection, Sequence

from freightfeed.mapping.path_readers import field_readers
from freightfeed.shape.baseline import Baseline, Evidence, mark
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison, FileToJudge
from freightfeed.shape.detectors import DETECTORS, fills
from freightfeed.shape.judge import compare

_FAULTS = {
    Kind.UNREAD: "still misses elements that look like invoices",
    Kind.MAGNITUDE: "still seems to be in another unit",
    Kind.NOTATION: "still seems to be in another unit",
    Kind.BALANCE: "still differs from what the charges add up to",
    Kind.DATE_ORDER: "still seems to have day and month exchanged",
}
_LASTING = (Kind.ADDED, Kind.OUT_OF_RANGE, Kind.NOTATION)


class NotAcceptable(Exception):
    """Accepting would publish nulls or wrong values, or lose invoices, unasked."""

    def __init__(self, fields: Sequence[str], message: str) -> None:
        super().__init__(message)
        self.fields, self.message = tuple(fields), message


def accept(
    file: FileToJudge,
    baseline: Baseline,
    reported: Sequence[Change],
    on_purpose: Collection[str] = (),
) -> Baseline:
    """Apply a delivery's `reported` changes, and whatever now holds the fields that are named.

    The file was seen before, and is read by today's mapping.
    """
    now = compare(file, baseline)
    concerned = {field for change in reported for field in change.fields} | set(on_purpose)
    subjects = {(change.kind, change.record_type, change.path) for change in reported}
    current = [
        change
        for change in now.changes.values()
        if concerned.intersection(change.fields)
        or (change.kind, change.record_type, change.path) in subjects
    ]
    _refuse_unless_named(now, [*reported, *current], current, on_purpose)
    return _amended(now, [*reported, *current])


def relearn(file: FileToJudge, baseline: Baseline, on_purpose: Collection[str] = ()) -> Baseline:
    """A baseline with no history but what holds other files. Judging the file then learns it."""
    now = compare(file, baseline)
    current = list(now.changes.values())
    _refuse_unless_named(now, current, current, on_purpose)
    amended = _amended(now, current)
    held = amended.evidence.held
    builder = BaselineBuilder(amended, files=0, records=0, evidence=Evidence(held=held))
    if not held:
        return Baseline(version=amended.version, waived=amended.waived)
    # A fault in values shows against several of their tallies, so those all stay.
    for topic, rates in amended.rates.items():
        builder.forget("rates", topic, (name for name in rates if mark(topic, name) not in held))
    for topic, counts in amended.counts.items():
        builder.forget("counts", topic, counts if topic.startswith(("codes", "namespace")) else ())
    return builder.result()


def _amended(now: Comparison, changes: Sequence[Change]) -> Baseline:
    builder = BaselineBuilder(now.baseline, version=now.baseline.version + 1)
    known = set[str]()  # Warnings that need not be sent any more. The others may be news again.
    for change in {(c.kind, c.record_type, c.path, c.after): c for c in changes}.values():
        stays = change.action == "warn" and change.kind in _LASTING
        (known if stays else builder.closed).add(
            mark(change.kind, change.record_type or "", change.path)
        )
        for accept_change in filter(None, (detector.accept for detector in DETECTORS)):
            accept_change(change, now, builder)
    before, closed = now.baseline.evidence, builder.closed
    runs = {signal: run for signal, run in before.runs.items() if signal not in closed}
    evidence = Evidence(runs=runs, held=before.held - closed, warned=before.warned - closed | known)
    return builder.result().model_copy(update={"evidence": evidence})


def _refuse_unless_named(
    now: Comparison, accepted: list[Change], current: list[Change], on_purpose: Collection[str]
) -> None:
    losses = (loss for change in accepted for loss in fills.losses(change, now))
    faults = {field: "is still empty" for _, field, is_gone in losses if is_gone}
    for change in current:
        if change.action == "hold" and change.kind in _FAULTS:
            faults |= dict.fromkeys(change.fields, _FAULTS[change.kind])
    fields = sorted(faults.keys() - set(on_purpose))
    if not fields:
        return
    sentences = []
    for field in fields:
        readers = [now.mapping.record] if field == "record" else field_readers(now.mapping, field)
        lines = "; ".join(dict.fromkeys(reader.place for reader in readers))
        sentences.append(f"{field} {faults[field]}" + (f" ({lines})." if lines else "."))
    flags = " ".join(f"--field {field}" for field in fields)
    advice = f"Fix the mapping, or pass {flags} to accept this on purpose."
    raise NotAcceptable(fields, " ".join([*sentences, advice]))
