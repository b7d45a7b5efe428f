"""Paths that seem to have changed their name, and the fields that this empties."""

from collections import Counter
from collections.abc import Collection

from freightfeed.shape.baseline import signal
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison, warning_mark
from freightfeed.shape.evidence import BEYOND_CHANCE
from freightfeed.shape.likeness import Likeness, Turnover, is_plausible, likely_pairs
from freightfeed.shape.paths import last_step, parent
from freightfeed.shape.rates import Rate, expectation
from freightfeed.shape.reach import fields_of, is_optional, lines_of, readers
from freightfeed.shape.scopes import Scope
from freightfeed.shape.structure import report_removed

PROVEN_FILES = 20
"""With fewer files, "always filled" may be luck, and the new path must look the part."""
SAME_LAYOUT = 0.75
"""The share of their other paths that two files of one layout have in common."""
SIMILAR_NAME = 0.8
FEWEST_PARTS = 3
MAX_RENAMES = 100


def check_renames(comparison: Comparison, scope: Scope, removed: Collection[str]) -> None:
    """Hold a rename that empties a mapped field, and suggest one for each `removed` path."""
    if scope.topic == "record" or scope.counts.keys() <= scope.rates.keys():
        return
    vanished = _vanished_fields(comparison, scope)
    if not vanished and not removed:
        return
    steady = {path for path, rate in scope.rates.items() if rate.hits == rate.trials}
    anchors = {p for p in steady if scope.counts.get(p) == scope.trials(p)}
    turnover = Turnover(scope.rates, scope.counts, anchors)
    within = scope.rates if scope.topic == "path" else None

    harmful, harmless = list[Likeness](), list[Likeness]()
    for old in turnover.gone:
        if comparison.ignored(old) or len(harmful) + len(harmless) > MAX_RENAMES:
            continue
        fields = [f for f in fields_of(readers(comparison.mapping, old, within)) if f in vanished]
        if not fields and old not in removed:
            continue
        for likeness in turnover.candidates(old):
            new = likeness.new
            as_common = scope.counts[new] >= scope.rates[old].share * scope.trials(new) / 2
            if comparison.ignored(new) or not as_common:
                continue
            if any(
                _explains(comparison, scope, turnover, likeness, f, vanished[f]) for f in fields
            ):
                harmful.append(likeness)
            elif old in removed and is_plausible(likeness):
                harmless.append(likeness)

    emptying = {likeness.old for likeness in harmful}
    for likeness in likely_pairs([*harmful, *(h for h in harmless if h.old not in emptying)]):
        mapped = readers(comparison.mapping, likeness.old, within)
        action = comparison.action(Kind.RENAMED) if likeness.old in emptying else "warn"
        if likeness.old in emptying and action != "ignore":
            report_removed(comparison, scope, likeness.old, action=action)
        comparison.report(
            Kind.RENAMED,
            likeness.old,
            scope.record_type,
            f"Probably renamed to {likeness.new}.",
            before=likeness.old,
            after=likeness.new,
            fields=fields_of(mapped),
            mapping_lines=lines_of(mapped),
            action=action,
            signals=[
                signal("required", scope.record_type, field)
                for field in fields_of(mapped)
                if field in vanished
            ],
        )


def check_unread_records(comparison: Comparison, places: list[Scope]) -> None:
    """Hold a file whose records of one type go by a new name, and so would be left out."""
    envelope, elements = places[:2]
    new = envelope.counts.keys() - envelope.rates.keys()
    if not new:
        return
    for old in sorted(elements.rates.keys() - elements.counts.keys()):
        content = {
            last_step(path)
            for known in comparison.baseline.types.values()
            for path, rate in known.paths.items()
            if parent(path) == old and rate.hits == rate.trials
        }
        alike = Counter(parent(path) for path in sorted(new) if last_step(path) in content)
        for path, shared in alike.most_common(1):
            fits = shared >= max(FEWEST_PARTS, SAME_LAYOUT * len(content))
            if fits and path in new and not (comparison.ignored(path) or comparison.ignored(old)):
                comparison.report(
                    Kind.RENAMED,
                    old,
                    None,
                    f"Probably renamed to {path}, which the mapping's `record` does not read.",
                    before=old,
                    after=path,
                )


def _vanished_fields(comparison: Comparison, scope: Scope) -> dict[str, Rate]:
    """The fields that no record has now, though they always did or chance cannot explain it."""
    required = comparison.mapping.definition.required
    vanished = {}
    for name, seen in comparison.profile.types.items():
        known = comparison.baseline.types.get(name)
        if not known or scope.record_type not in (None, name):
            continue
        for field, fill in seen.fills.items():
            rate = known.fills.get(field)
            if rate and fill.records and not fill.filled:
                always = comparison.rules.renamed.threshold
                usual = expectation(rate, comparison.rules.fill_rate.threshold)
                if rate.share >= (min(always, 0.5) if field in required else always) or (
                    not usual.by_file and fill.records * usual.gone_miss > BEYOND_CHANCE
                ):
                    vanished[field] = rate
    return vanished


def _explains(
    comparison: Comparison,
    scope: Scope,
    turnover: Turnover,
    likeness: Likeness,
    field: str,
    rate: Rate,
) -> bool:
    """Whether the new path makes a rename of the field's path likelier than an occasional gap."""
    similar = likeness.name >= SIMILAR_NAME
    # A path that earlier, published files had is no news, and would make any gap a rename.
    if warning_mark(Kind.ADDED, scope.record_type, likeness.new) in comparison.baseline.warned:
        return similar
    if field in comparison.mapping.definition.required:
        return True
    if rate.files >= PROVEN_FILES and not rate.comes_by_file:
        return True
    same_layout, same_content = _same_layout(scope, turnover, likeness), likeness.content >= 0.5
    only_change = len(turnover.gone) == len(turnover.added) == 1
    within = scope.counts if scope.topic == "path" else None
    others = set(fields_of(readers(comparison.mapping, likeness.new, within)))
    if others and field not in others:
        return False  # The mapping knows the new path, as something else.
    if likeness.moved:
        return only_change
    if not is_optional(comparison.mapping, field):
        return similar or same_content or same_layout
    return same_layout and same_content and (similar or only_change or likeness.same_place)


def _same_layout(scope: Scope, turnover: Turnover, likeness: Likeness) -> bool:
    shared = len(scope.counts.keys() & scope.rates.keys())
    added = sum(len(paths) for top, paths in turnover.added.items() if top != likeness.new)
    lost = sum(
        len(paths)
        for top, paths in turnover.gone.items()
        if top != likeness.old and scope.rates[top].hits == scope.rates[top].trials
    )
    return shared >= SAME_LAYOUT * (shared + added + lost)
