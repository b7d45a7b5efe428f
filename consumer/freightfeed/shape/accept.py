"""An operator's decisions about a baseline: accept a delivery's changes, or start afresh."""

from collections.abc import Collection, Sequence

from freightfeed.extract.profile.paths import lineage
from freightfeed.mapping.path_readers import field_readers
from freightfeed.shape.baseline import Baseline, BaselineBuilder, Evidence, short_hash
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import FileToJudge, Finding
from freightfeed.shape.detectors import fields
from freightfeed.shape.judge import Hearing, hear

_FAULTS = {
    Kind.UNREAD: "still misses elements that look like invoices",
    Kind.LOST_VALUES: "still seems to have lost its values",
    Kind.MAGNITUDE: "still seems to be in another unit",
    Kind.NOTATION: "still seems to be in another unit",
    Kind.BALANCE: "still differs from what the charges add up to",
    Kind.DATE_ORDER: "still seems to have day and month exchanged",
}
"""A hold of these kinds is accepted only for the fields that the operator names."""
_ONE_CAUSE = ({*fields.LOSSES, Kind.DATE_ORDER}, {Kind.NOTATION, Kind.MAGNITUDE})
"""The kinds in each set often have the same cause, so accepting one also accepts the others."""
_LASTING = (Kind.ADDED, Kind.OUT_OF_RANGE, Kind.NOTATION)
"""An accepted warning of these kinds is never sent again. Other accepted warnings may recur."""


class NotAcceptable(Exception):
    """Accepting would publish nulls or wrong values, or lose invoices, in a field not named."""

    def __init__(self, message: str, fields: Sequence[str]) -> None:
        super().__init__(message)
        self.fields = tuple(fields)
        """The fields that the operator would have to name."""


def accept(
    file: FileToJudge, baseline: Baseline, reported: Sequence[Change], named: Collection[str] = ()
) -> Baseline:
    """The baseline, amended so that a delivery's `reported` changes count as normal.

    Whatever holds the file now in one of the `named` fields is accepted too. The file must have
    been judged before, and `file` is how today's mapping reads it.
    """
    now = hear(file, baseline)
    concerned = {field for change in reported for field in change.fields} | set(named)
    subjects, changes = {change.subject for change in reported}, now.changes.values()
    current = [c for c in changes if concerned.intersection(c.fields) or c.subject in subjects]
    _refuse_unless_named(now, [*reported, *current], current, named)
    return _amended(now, [*reported, *current])


def relearn(file: FileToJudge, baseline: Baseline, named: Collection[str] = ()) -> Baseline:
    """An empty baseline, except for the tallies that keep other files held.

    The file itself is not in it yet. It is learned when the caller judges it.
    """
    now = hear(file, baseline)
    current = list(now.changes.values())
    _refuse_unless_named(now, current, current, named)
    amended = _amended(now, current)
    if not (held := amended.evidence.held):
        return Baseline(version=amended.version, waived=amended.waived)
    evidence = Evidence(held=held, numbers=amended.evidence.numbers)
    builder = BaselineBuilder(amended, files=0, records=0, evidence=evidence)
    # Detecting wrong values takes several tallies, so keep the forms, sizes, notations and dates'
    # ages. Of the other rates, keep only the ones whose signal is holding a file.
    for section, rates in amended.rates.items():
        if not section.startswith("form|"):
            builder.forget(
                "rates", section, (n for n in rates if short_hash(section, n) not in held)
            )
    for section, counts in amended.counts.items():
        builder.forget(
            "counts", section, counts if section.startswith(("codes", "namespace")) else ()
        )
    return builder.result()


def _amended(now: Hearing, changes: Sequence[Change]) -> Baseline:
    baseline = now.comparison.baseline
    builder = BaselineBuilder(baseline, version=baseline.version + 1)
    holding = {change.subject for change in now.changes.values() if change.action == "hold"}
    for finding in now.findings:
        if any(_is_about(change, finding) for change in changes):
            builder.closed |= {finding.signal, finding.key}
            if finding.accept and (finding.evidence.score > 0 or finding.is_unheard_of):
                finding.accept(builder, finding.subject in holding)
    for change in changes:
        fields.accept_losses(change, now.comparison, builder)
    warnings = (c for c in changes if c.action == "warn" and c.kind in _LASTING)
    lasting = {short_hash(c.kind, c.record_type or "", c.path) for c in warnings}
    before, closed = baseline.evidence, builder.closed
    runs = {signal: run for signal, run in before.runs.items() if signal not in closed}
    held, warned = before.held - closed, before.warned - closed | lasting
    evidence = Evidence(runs=runs, held=held, warned=warned, numbers=before.numbers)
    return builder.result().model_copy(update={"evidence": evidence})


def _is_about(change: Change, finding: Finding) -> bool:
    kind, record_type, path = finding.subject
    return (
        (kind == change.kind or any({kind, change.kind} <= kinds for kinds in _ONE_CAUSE))
        and (record_type == change.record_type or None in (record_type, change.record_type))
        and (path in change.fields or path in lineage(change.path))
    )


def _refuse_unless_named(
    now: Hearing, accepted: list[Change], current: list[Change], named: Collection[str]
) -> None:
    mapping = now.comparison.mapping
    gone = (pair for change in accepted for pair in fields.still_gone(change, now.comparison))
    faults = {field: "is still empty" for _, field in gone}
    for change in current:
        if change.action == "hold" and change.kind in _FAULTS:
            faults |= dict.fromkeys(change.fields, _FAULTS[change.kind])
    unnamed = sorted(faults.keys() - set(named))
    if not unnamed:
        return
    sentences = []
    for field in unnamed:
        readers = [mapping.record] if field == "record" else field_readers(mapping, field)
        lines = "; ".join(dict.fromkeys(reader.place for reader in readers))
        sentences.append(f"{field} {faults[field]}" + (f" ({lines})." if lines else "."))
    flags = " ".join(f"--field {field}" for field in unnamed)
    advice = f"Fix the mapping, or pass {flags} to accept this on purpose."
    raise NotAcceptable(" ".join([*sentences, advice]), unnamed)
