"""Comparing two files, with no history."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from freightfeed.extract.profile.counts import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison, FileToJudge
from freightfeed.shape.detectors.codes import NO_NAMESPACE, new_namespace
from freightfeed.shape.judge import in_order, judge, learned
from freightfeed.shape.rename_scoring import MAX_RENAMES, PathDifference, likely_pairs


def diff(old: Profile, new: Profile, mapping: Mapping | None) -> tuple[Change, ...]:
    """What the service would report for `new`, having learned only `old`.

    Without a mapping, the result is simply every path and namespace that only one file has.
    """
    if mapping is None:
        return in_order(_differences(old, new))
    first = FileToJudge(profile=old, mapping=mapping, at=None)
    baseline = learned(Comparison(first, Baseline())) if old.records else Baseline()
    unread = [each for each in new.unread if each.layout not in {o.layout for o in old.unread}]
    second = replace(first, profile=replace(new, unread=unread))
    return judge(second, baseline, enough_files=1).changes


def _change(kind: Kind, path: str, detail: str, before: Any, after: Any) -> Change:
    action: Any = "hold" if kind in (Kind.REMOVED, Kind.RENAMED) else "warn"
    return Change(kind=kind, path=path, before=before, after=after, action=action, detail=detail)


def _differences(old: Profile, new: Profile) -> Iterator[Change]:
    """`before` and `after` are occurrences, as there are no records to take a share of."""
    was, now = old.envelope, new.envelope
    yield from (_change(Kind.REMOVED, p, "Gone.", n, 0) for p, n in was.items() if p not in now)
    yield from (_change(Kind.ADDED, p, "New.", 0, n) for p, n in now.items() if p not in was)
    paths = PathDifference(was, now, was.keys() & now.keys())
    pairs = (pair for top in list(paths.gone)[:MAX_RENAMES] for pair in paths.candidates(top))
    for before, after, *_ in likely_pairs(pair for pair in pairs if pair.is_plausible):
        yield _change(Kind.RENAMED, before, f"Probably renamed to {after}.", before, after)
    lost = sorted(uri or NO_NAMESPACE for uri in old.namespaces - new.namespaces)
    gained = sorted(uri or NO_NAMESPACE for uri in new.namespaces - old.namespaces)
    replaced = lost.pop() if len(lost) == len(gained) == 1 else None
    for uri in lost:
        detail = f"No element is in the namespace {uri} any more."
        yield _change(Kind.NAMESPACE, "/", detail, uri, None)
    for uri in gained:
        yield _change(Kind.NAMESPACE, "/", new_namespace(replaced, uri).detail, replaced, uri)
