"""The verdict on one file: a pure function of its profile, the baseline and the mapping."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import LEARNING_TIME, Baseline, newest, with_marks
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.fills import (
    check_fill_rates,
    check_new_type,
    check_ranges,
    check_required_fields,
)
from freightfeed.shape.learn import end_waivers, has_new_fields, learn, settle
from freightfeed.shape.magnitudes import check_magnitudes
from freightfeed.shape.renames import check_renames, check_unread_records
from freightfeed.shape.scopes import scopes
from freightfeed.shape.structure import check_known_paths, check_new_paths, explain_empty_fields
from freightfeed.shape.upgrade import upgraded
from freightfeed.shape.vocabulary import check_codes, check_namespaces

MAX_CHANGES = 300
MAX_CHANGE_TEXT = 500_000
"""Characters, so that the longest paths still make an event that fits in a message."""
_ORDER = {kind: position for position, kind in enumerate(Kind)}
Action = Literal["unchanged", "warn", "hold"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    action: Action
    changes: tuple[Change, ...]
    baseline: Baseline
    """The one to store, and to judge the next file by."""


def judge(
    profile: Profile,
    baseline: Baseline,
    mapping: Mapping,
    now: datetime,
    *,
    seen_before: bool = False,
) -> Verdict:
    """Judge a file. With `seen_before`, it was judged once already and adds no evidence."""
    if not profile.records:
        return Verdict(action="unchanged", changes=(), baseline=baseline)
    baseline = upgraded(baseline, mapping)
    if baseline.learning and baseline.started_at and now - baseline.started_at >= LEARNING_TIME:
        baseline = baseline.model_copy(update={"learning": False})

    comparison = Comparison(profile, baseline, mapping, seen_before)
    places = scopes(profile, baseline)
    check_required_fields(comparison)
    check_ranges(comparison)
    for name in profile.types:
        if name in baseline.types:
            check_fill_rates(comparison, name)
            check_magnitudes(comparison, name)
    if baseline.files:
        for scope in places:
            check_renames(comparison, scope, check_known_paths(comparison, scope))
            check_new_paths(comparison, scope)
        check_unread_records(comparison, places)
        for name, seen in profile.types.items():
            if name in baseline.types:
                check_codes(comparison, name, seen.codes)
            else:
                check_new_type(comparison, name)
        for scope in places:
            explain_empty_fields(comparison, scope)
        check_codes(comparison, None, profile.envelope_codes)
        check_namespaces(comparison)

    changes = in_order(_most_important(comparison.changes.values()))
    action = action_for(changes)
    baseline = _remember(comparison, action)
    if action != "hold":
        if baseline.waived and not seen_before:
            baseline = end_waivers(profile, baseline)
        if baseline.learning:
            baseline = learn(profile, places, baseline, comparison.ignored, now)
        # An accept has already counted its file towards what it started afresh.
        elif not seen_before and (baseline.settling or has_new_fields(profile, baseline)):
            baseline = settle(profile, places, baseline, comparison.ignored)
    return Verdict(action=action, changes=changes, baseline=baseline)


def check_required(profile: Profile, mapping: Mapping) -> tuple[Change, ...]:
    """The required fields that this file, taken alone, leaves empty."""
    comparison = Comparison(profile, Baseline(), mapping, seen_before=False)
    check_required_fields(comparison)
    return in_order(_most_important(comparison.changes.values()))


def action_for(changes: Iterable[Change]) -> Action:
    actions = {change.action for change in changes}
    return "hold" if "hold" in actions else "warn" if actions else "unchanged"


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(changes, key=lambda c: (_ORDER[c.kind], c.record_type or "", c.path)))


def _remember(comparison: Comparison, action: Action) -> Baseline:
    baseline = comparison.baseline
    update: dict[str, object] = {
        "evidence": comparison.ledger.evidence,
        "empty_runs": comparison.empty_runs,
    }
    # A held file's warnings are not marked, so that each held file lists all there is to accept.
    if action == "hold":
        update["held"] = with_marks(baseline.held, comparison.held)
    elif action == "warn":
        update["warned"] = with_marks(baseline.warned, comparison.warned)
        if not baseline.learning:
            counts = baseline.code_warnings
            more = {name: counts.get(name, 0) + 1 for name in sorted(comparison.new_code_lists)}
            update["code_warnings"] = newest(counts | more)
    return baseline.model_copy(update=update)


def _most_important(changes: Iterable[Change]) -> list[Change]:
    """Holds first, and among equals those that affect a field."""
    kept, text = list[Change](), 0
    for change in sorted(changes, key=lambda c: (c.action != "hold", not c.fields, _ORDER[c.kind])):
        text += len(change.path) + 2 * len(change.detail)
        if len(kept) == MAX_CHANGES or (kept and text > MAX_CHANGE_TEXT):
            break
        kept.append(change)
    return kept
