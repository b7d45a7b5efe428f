"""An operator's decisions about a baseline: accept a delivery's changes, or start afresh."""

from collections.abc import Collection, Sequence
from datetime import datetime

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.amendment import Amendment
from freightfeed.shape.baseline import Baseline, TypeBaseline, mark, signal, waiver
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.judge import judge
from freightfeed.shape.magnitudes import size_signal
from freightfeed.shape.reach import field_lines, is_optional

AS_GOOD_AS_GONE = 0.1
"""A field that is left with this share of its usual fill rate is still gone."""
_LOSSES = (Kind.REMOVED, Kind.EMPTIED, Kind.RENAMED, Kind.FILL_RATE)
TypedField = tuple[str, str]
"""A record type and a field."""


class NotAcceptable(Exception):
    """Accepting would publish nulls, or values in another unit, that nobody asked for."""

    def __init__(self, fields: Sequence[str], message: str) -> None:
        super().__init__(message)
        self.fields = tuple(fields)
        self.message = message


def accept(
    profile: Profile,
    baseline: Baseline,
    mapping: Mapping,
    reported: Sequence[Change],
    now: datetime,
    *,
    on_purpose: Collection[str] = (),
) -> Baseline:
    """Apply a delivery's `reported` changes, and nothing else. `profile` is by today's mapping."""
    current = judge(profile, baseline, mapping, now, seen_before=True).changes
    named = {change.path for change in reported if change.kind == Kind.MAGNITUDE}
    jumped = {pair for pair in _jumped(current) if pair[1] in named}
    gone = _still_gone(profile, baseline, mapping, reported)
    _refuse_unless_named(mapping, gone, jumped, on_purpose)

    amendment = Amendment(profile, baseline, mapping)
    # Renames go first: they carry history over from paths that a removal would drop.
    for change in sorted(reported, key=lambda change: change.kind != Kind.RENAMED):
        amendment.apply(change)
    lower = {(c.record_type or "", c.path) for c in current if c.kind == Kind.FILL_RATE}
    affected = {pair for change in reported for pair in _affected(profile, change)}
    for record_type, field in gone | (lower & affected):
        amendment.restart_fill(record_type, field)
    for record_type, field in jumped:
        amendment.restart_sizes(record_type, field)
    for record_type, field in affected:
        amendment.forget_gaps(record_type, field)
    return amendment.result(waived=_waivers(mapping, gone))


def relearn(
    profile: Profile,
    baseline: Baseline,
    mapping: Mapping,
    now: datetime,
    *,
    on_purpose: Collection[str] = (),
) -> Baseline:
    """A baseline with no history but what holds other files. Judging the file then learns it."""
    current = judge(profile, baseline, mapping, now, seen_before=True).changes
    gone = _still_gone(profile, baseline, mapping, current)
    # What was waived before, and is still empty, would otherwise hold this very file.
    waived = {
        (record_type, field)
        for record_type, seen in profile.types.items()
        for field, fill in seen.fills.items()
        if not fill.filled and waiver(record_type, field) in baseline.waived
    }
    _refuse_unless_named(mapping, gone - waived, _jumped(current), on_purpose)
    changed = {pair for change in current for pair in _affected(profile, change)} | _jumped(current)
    return Baseline(
        record_version=baseline.record_version,
        version=baseline.version + 1,
        types=_disputed(profile, baseline, changed),
        held=baseline.held,
        waived=_waivers(mapping, gone | waived),
    )


def _disputed(
    profile: Profile, baseline: Baseline, changed: set[TypedField]
) -> dict[str, TypeBaseline]:
    """The fill rates and sizes that held other files, which would be published without them."""
    types = {}
    for name in sorted(profile.types.keys() & baseline.types.keys()):
        known, held = baseline.types[name], baseline.held
        fills = {
            field: rate
            for field, rate in known.fills.items()
            if (name, field) not in changed and mark(signal("fill", name, field)) in held
        }
        sizes = {
            field: by_currency
            for field, by_currency in known.sizes.items()
            if (name, field) not in changed
            and any(mark(size_signal(name, field, c)) in held for c in (None, *by_currency))
        }
        if fills or sizes:
            types[name] = TypeBaseline(fills=fills, sizes=sizes)
    return types


def _affected(profile: Profile, change: Change) -> list[TypedField]:
    if change.kind not in _LOSSES:
        return []
    return [
        (record_type, field)
        for record_type, seen in profile.types.items()
        if change.record_type in (None, record_type)
        for field in change.fields
        if field in seen.fills
    ]


def _still_gone(
    profile: Profile, baseline: Baseline, mapping: Mapping, changes: Sequence[Change]
) -> set[TypedField]:
    gone = set()
    for change in changes:
        for record_type, field in _affected(profile, change):
            fill, known = profile.types[record_type].fills[field], baseline.types.get(record_type)
            usual = known.fills[field].share if known and field in known.fills else 0.0
            demanded = (
                field in mapping.definition.required or change.kind == Kind.EMPTIED
            ) and waiver(record_type, field) not in baseline.waived
            if fill.filled < AS_GOOD_AS_GONE * usual * fill.records or (
                demanded and not fill.filled
            ):
                gone.add((record_type, field))
    return gone


def _jumped(changes: Sequence[Change]) -> set[TypedField]:
    holds = (c for c in changes if c.kind == Kind.MAGNITUDE and c.action == "hold")
    return {(c.record_type or "", c.path) for c in holds}


def _waivers(mapping: Mapping, gone: set[TypedField]) -> frozenset[str]:
    return frozenset(waiver(*pair) for pair in gone if not is_optional(mapping, pair[1]))


def _refuse_unless_named(
    mapping: Mapping, gone: set[TypedField], jumped: set[TypedField], on_purpose: Collection[str]
) -> None:
    faults = {field: "is still empty" for _, field in gone}
    faults |= {field: "still seems to be in another unit" for _, field in jumped}
    fields = sorted(faults.keys() - set(on_purpose))
    if not fields:
        return
    sentences = []
    for field in fields:
        lines = "; ".join(field_lines(mapping, field))
        sentences.append(f"{field} {faults[field]}" + (f" ({lines})." if lines else "."))
    flags = " ".join(f"--field {field}" for field in fields)
    advice = f"Fix the mapping, or pass {flags} to accept this on purpose."
    raise NotAcceptable(fields, " ".join([*sentences, advice]))
