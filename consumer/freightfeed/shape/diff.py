"""Comparing two files, with no history."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison, FileToJudge
from freightfeed.shape.detectors.codes import NO_NAMESPACE, new_namespace
from freightfeed.shape.judge import Action, action_for, in_order, judge, learned
from freightfeed.shape.rename_scoring import MAX_RENAMES, PathDifference, likely_pairs


class Difference(NamedTuple):
    action: Action
    changes: tuple[Change, ...]


def diff(old: Profile, new: Profile, mapping: Mapping | None) -> Difference:
    """With a mapping, the service's verdict on `new` after `old`. Without, every difference."""
    if mapping is None:
        changes = in_order(_differences(old, new))
        return Difference(action_for(changes), changes)
    before, after = (
        FileToJudge(profile=profile, mapping=mapping, at=None) for profile in (old, new)
    )
    baseline = learned(Comparison(before, Baseline())) if old.records else Baseline()
    unread = [each for each in new.unread if each.layout not in {o.layout for o in old.unread}]
    after = replace(after, profile=replace(new, unread=unread))
    verdict = judge(after, baseline, enough_files=1)
    return Difference(verdict.action, verdict.changes)


def _differences(old: Profile, new: Profile) -> Iterator[Change]:
    """`before` and `after` are occurrences, as there are no records to take a share of."""

    def change(kind: Kind, path: str, detail: str, before: Any, after: Any) -> Change:
        action: Any = "hold" if kind in (Kind.REMOVED, Kind.RENAMED) else "warn"
        return Change(
            kind=kind, path=path, before=before, after=after, action=action, detail=detail
        )

    was, now = old.envelope, new.envelope
    yield from (change(Kind.REMOVED, p, "Gone.", n, 0) for p, n in was.items() if p not in now)
    yield from (change(Kind.ADDED, p, "New.", 0, n) for p, n in now.items() if p not in was)
    difference = PathDifference(was, now, was.keys() & now.keys())
    pairs = (
        pair for top in list(difference.gone)[:MAX_RENAMES] for pair in difference.candidates(top)
    )
    for pair in likely_pairs(pair for pair in pairs if pair.is_plausible):
        yield change(Kind.RENAMED, pair.old, f"Probably renamed to {pair.new}.", pair.old, pair.new)
    lost = sorted(uri or NO_NAMESPACE for uri in old.namespaces - new.namespaces)
    gained = sorted(uri or NO_NAMESPACE for uri in new.namespaces - old.namespaces)
    replaced = lost.pop() if len(lost) == len(gained) == 1 else None
    for uri in lost:
        yield change(
            Kind.NAMESPACE, "/", f"No element is in the namespace {uri} any more.", uri, None
        )
    for uri in gained:
        yield change(Kind.NAMESPACE, "/", new_namespace(replaced, uri).detail, replaced, uri)
