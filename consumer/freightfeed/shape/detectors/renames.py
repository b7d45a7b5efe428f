"""The paths behind a field that has vanished, and the new names that they seem to have."""

from collections.abc import Iterator
from dataclasses import replace

from freightfeed.extract.profile.paths import branches
from freightfeed.mapping.path_readers import readers
from freightfeed.shape.baseline import Run, section, short_hash
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import BEYOND_CHANCE, Comparison, Finding, Reason, Subject
from freightfeed.shape.detectors.fields import required_signal
from freightfeed.shape.detectors.paths import removal
from freightfeed.shape.paths import RECORDS, PathScope
from freightfeed.shape.rates import expectation
from freightfeed.shape.rename_scoring import MAX_RENAMES, PathDifference, Rename, likely_pairs

Vanished = dict[str, bool]
"""The fields that have vanished. True means that the carrier surely still sends the field, so any
new path beside the old one is taken for its new name."""
_PROVEN_FILES = 20
"""With fewer files, "always filled" may be luck, so a new path must also resemble the old one."""


def check(comparison: Comparison) -> Iterator[Finding]:
    for scope in comparison.scopes:
        if scope.section != RECORDS and not scope.rates.keys() <= scope.counts.keys():
            vanished = _vanished_fields(comparison, scope)
            if scope.has_new_paths:
                yield from _renames(comparison, scope, vanished)
            needed = vanished.keys() & comparison.mapping.definition.required
            if needed and scope.record_type:
                yield from _lost_paths(comparison, scope, needed)


def _fields(comparison: Comparison, scope: PathScope, path: str) -> set[str]:
    return {mapped.field for mapped in readers(comparison.mapping, path, scope.depth(path))}


def _vanished_fields(comparison: Comparison, scope: PathScope) -> Vanished:
    """The fields that no record has now, if they were always filled or the gap is beyond chance."""
    vanished, always = {}, comparison.rules.renamed.threshold
    for name, seen in comparison.profile.types.items():
        known = comparison.baseline.rates.get(section("fill", name), {})
        for field, fill in seen.fills.items() if scope.record_type in (None, name) else ():
            if fill.records and not fill.filled and (rate := known.get(field)) and rate.hits:
                is_required = field in comparison.mapping.definition.required
                is_usual = rate.share >= (min(always, 0.5) if is_required else always)
                if is_usual or expectation(rate).gone(fill.records) > BEYOND_CHANCE:
                    is_proven = rate.files >= _PROVEN_FILES and not rate.comes_by_file
                    is_missed = fill.flagged > 0 and rate.files >= comparison.enough_files
                    vanished[field] = is_required or is_proven or is_missed
    return vanished


def _candidates(
    comparison: Comparison, scope: PathScope, vanished: Vanished
) -> tuple[list[Rename], list[Rename]]:
    """The possible renames that would explain a vanished field, and the other plausible ones."""
    steady = {path for path, rate in scope.rates.items() if rate.hits == rate.trials}
    anchors = {path for path in steady if scope.counts.get(path) == scope.trials(path)}
    difference = PathDifference(scope.rates, scope.counts, anchors)
    same_layout = difference.keeps_layout(steady)
    harmful, harmless = list[Rename](), list[Rename]()
    for old in [path for path in difference.gone if not comparison.ignored(path)][:MAX_RENAMES]:
        lost = _fields(comparison, scope, old) & vanished.keys() if vanished else set()
        for pair in difference.candidates(old) if lost or _is_gone(comparison, scope, old) else ():
            least = scope.rates[old].share * scope.trials(pair.new) / 2
            if comparison.ignored(pair.new) or scope.counts[pair.new] < least:
                continue
            others = _fields(comparison, scope, pair.new) if lost else set()
            is_plausible = same_layout and pair.is_plausible and (not others or others & lost)
            if any(vanished[field] or is_plausible for field in lost):
                harmful.append(pair)
            elif pair.is_plausible:
                harmless.append(pair)
    return harmful, harmless


def _is_gone(comparison: Comparison, scope: PathScope, path: str) -> bool:
    """Whether the path has been absent for longer than chance can explain."""
    absence = Run(expectation(scope.rates[path]).gone(scope.trials(path)))
    return comparison.with_earlier(short_hash(scope.section, path), absence).score > BEYOND_CHANCE


def _renames(comparison: Comparison, scope: PathScope, vanished: Vanished) -> Iterator[Finding]:
    """A rename that empties a mapped field holds the file. Others only annotate a removal."""
    harmful, harmless = _candidates(comparison, scope, vanished)
    required = set(comparison.mapping.definition.required)
    for pair in (emptying := likely_pairs(harmful)):
        yield (rename := _rename(comparison, scope, pair))
        if (action := comparison.rules.renamed.action) != "ignore":
            yield removal(comparison, scope, pair.old, may_be_harmless=action == "warn")
        # While the hold lasts, a file that lacks such a field is held even without the new name.
        for field in _fields(comparison, scope, pair.old) & vanished.keys() & required:
            yield replace(rename, signal=required_signal(scope.record_type, field))
    taken = {path for pair in emptying for path in (pair.old, pair.new)}
    for pair in likely_pairs(each for each in harmless if taken.isdisjoint((each.old, each.new))):
        gone = Subject(Kind.REMOVED, scope.record_type, pair.old)
        yield replace(_rename(comparison, scope, pair), may_be_harmless=True, explains=gone)


def _rename(comparison: Comparison, scope: PathScope, pair: Rename) -> Finding:
    def reason() -> Reason:
        mapped = readers(comparison.mapping, pair.old, scope.depth(pair.old))
        return Reason(f"Probably renamed to {pair.new}.", pair.old, pair.new, mapped)

    return Finding(Subject(Kind.RENAMED, scope.record_type, pair.old), reason)


def _lost_paths(comparison: Comparison, scope: PathScope, fields: set[str]) -> Iterator[Finding]:
    """Report the lost path behind an empty required field. Warn at once if every record had it."""
    for path in branches(scope.rates.keys() - scope.counts.keys()):
        if (usual := scope.usual_share(path)) > 0.9 and not comparison.ignored(path):
            for field in fields & _fields(comparison, scope, path):
                emptied = Subject(Kind.EMPTIED, scope.record_type, field)
                only_warns = comparison.rules.emptied.action != "hold"
                yield removal(comparison, scope, path, explains=emptied, may_be_harmless=only_warns)
                if usual == 1:
                    yield removal(comparison, scope, path, may_be_harmless=True)
