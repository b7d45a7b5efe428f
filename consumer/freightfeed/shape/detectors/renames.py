"""The paths behind a field that has vanished, and the new names that they seem to have."""

from freightfeed.mapping.path_readers import readers
from freightfeed.shape.baseline import topic
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison
from freightfeed.shape.detectors import required
from freightfeed.shape.detectors.paths import report_removed
from freightfeed.shape.paths import RECORDS, PathScope, branches
from freightfeed.shape.rates import expectation
from freightfeed.shape.rename_scoring import MAX_RENAMES, PathDifference, Rename, likely_pairs

_PROVEN_FILES = 20
"""With fewer files, "always filled" may be luck, and the new path must resemble the old."""


def check(comparison: Comparison) -> None:
    for scope in comparison.scopes:
        if scope.topic != RECORDS and not scope.rates.keys() <= scope.counts.keys():
            vanished = _vanished_fields(comparison, scope)
            if scope.has_new_paths():
                _check_renames(comparison, scope, vanished)
            if needed := vanished.keys() & comparison.mapping.definition.required:
                _name_lost_paths(comparison, scope, needed)


def _fields(comparison: Comparison, scope: PathScope, path: str) -> set[str]:
    return {mapped.field for mapped in readers(comparison.mapping, path, scope.depth(path))}


def _vanished_fields(comparison: Comparison, scope: PathScope) -> dict[str, bool]:
    """The fields that no record has now, though they always did or chance cannot explain it.

    Each says whether it is sure to be needed, so that any new path beside it is its new name.
    """
    vanished, always = {}, comparison.rules.renamed.threshold
    for name, seen in comparison.profile.types.items():
        known = comparison.baseline.rates.get(topic("fill", name), {})
        for field, fill in seen.fills.items() if scope.record_type in (None, name) else ():
            if fill.records and not fill.filled and (rate := known.get(field)):
                is_required = field in comparison.mapping.definition.required
                is_usual = rate.share >= (min(always, 0.5) if is_required else always)
                if is_usual or expectation(rate).gone(fill.records) > BEYOND_CHANCE:
                    is_proven = rate.files >= _PROVEN_FILES and not rate.comes_by_file
                    is_missed = fill.flagged > 0 and rate.files >= comparison.enough_files
                    vanished[field] = is_required or is_proven or is_missed
    return vanished


def _check_renames(comparison: Comparison, scope: PathScope, vanished: dict[str, bool]) -> None:
    """Hold a rename that empties a mapped field, and suggest one beside any other removal."""
    steady = {path for path, rate in scope.rates.items() if rate.hits == rate.trials}
    anchors = {path for path in steady if scope.counts.get(path) == scope.trials(path)}
    difference = PathDifference(scope.rates, scope.counts, anchors)
    same_layout = difference.keeps_layout(steady)
    harmful, harmless = list[Rename](), list[Rename]()
    for old in [path for path in difference.gone if not comparison.ignored(path)][:MAX_RENAMES]:
        lost = _fields(comparison, scope, old) & vanished.keys() if vanished else set()
        is_removed = comparison.found(Kind.REMOVED, scope.record_type, old)
        for pair in difference.candidates(old) if lost or is_removed else ():
            least = scope.rates[old].share * scope.trials(pair.new) / 2
            if comparison.ignored(pair.new) or scope.counts[pair.new] < least:
                continue
            others = _fields(comparison, scope, pair.new)
            is_plausible = same_layout and pair.is_plausible and (not others or others & lost)
            if any(vanished[field] or is_plausible for field in lost):
                harmful.append(pair)
            elif is_removed and pair.is_plausible:
                harmless.append(pair)
    emptying = {pair.old for pair in harmful}
    for pair in likely_pairs([*harmful, *(each for each in harmless if each.old not in emptying)]):
        action = comparison.rules.renamed.action if pair.old in emptying else "warn"
        mapped = readers(comparison.mapping, pair.old, scope.depth(pair.old))
        what, detail = (
            (Kind.RENAMED, scope.record_type, pair.old),
            f"Probably renamed to {pair.new}.",
        )
        comparison.report(what, detail, pair.old, pair.new, action=action, readers=mapped)
        if pair.old in emptying:
            report_removed(comparison, scope, pair.old, action)
        if action == "hold":  # Should the new name be seen again, the gap is enough.
            lost = {path.field for path in mapped} & vanished.keys()
            comparison.held |= {required.signal(scope.record_type, field) for field in lost}


def _name_lost_paths(comparison: Comparison, scope: PathScope, fields: set[str]) -> None:
    """Too short a run of gaps holds nothing, but a required field's lost path warns at once."""
    for path in branches(scope.rates.keys() - scope.counts.keys()) if scope.record_type else ():
        usual = scope.usual_share(path)
        lost = fields & _fields(comparison, scope, path) if usual > 0.9 else ()
        emptied = (comparison.found(Kind.EMPTIED, scope.record_type, field) for field in lost)
        is_held = any(change and change.action == "hold" for change in emptied)
        if (is_held or (lost and usual == 1)) and not comparison.ignored(path):
            report_removed(comparison, scope, path, None if is_held else "warn")
