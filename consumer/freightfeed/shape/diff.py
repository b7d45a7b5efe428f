"""Comparing two files, with no history."""

from datetime import UTC, datetime
from typing import NamedTuple

from freightfeed.extract.profile import Profile
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.judge import Action, action_for, in_order, judge
from freightfeed.shape.learn import learn
from freightfeed.shape.likeness import Turnover, is_plausible, likely_pairs
from freightfeed.shape.reach import ignorer
from freightfeed.shape.renames import MAX_RENAMES
from freightfeed.shape.scopes import scopes
from freightfeed.shape.vocabulary import NO_NAMESPACE

# Time only ends learning, which is over here from the start.
_ANY_TIME = datetime.fromtimestamp(0, UTC)


class Difference(NamedTuple):
    action: Action
    changes: tuple[Change, ...]


def diff(old: Profile, new: Profile, mapping: Mapping | None) -> Difference:
    """With a mapping, the service's verdict on `new` after `old`. Without, every difference."""
    if mapping is None:
        changes = in_order([*_path_changes(old.envelope, new.envelope), *_namespaces(old, new)])
        return Difference(action_for(changes), changes)
    baseline = Baseline()
    if old.records:
        baseline = learn(old, scopes(old, baseline), baseline, ignorer(mapping), _ANY_TIME)
    verdict = judge(new, baseline.model_copy(update={"learning": False}), mapping, _ANY_TIME)
    return Difference(verdict.action, verdict.changes)


def _path_changes(old: dict[str, int], new: dict[str, int]) -> list[Change]:
    """`before` and `after` are occurrences, as there are no records to take a share of."""
    changes = [
        Change(kind=Kind.REMOVED, path=path, before=n, after=0, action="hold", detail="Gone.")
        for path, n in old.items()
        if path not in new
    ]
    changes += [
        Change(kind=Kind.ADDED, path=path, before=0, after=n, action="warn", detail="New.")
        for path, n in new.items()
        if path not in old
    ]
    turnover = Turnover(old, new, old.keys() & new.keys())
    gone = list(turnover.gone)[:MAX_RENAMES]
    candidates = (likeness for path in gone for likeness in turnover.candidates(path))
    return changes + [
        Change(
            kind=Kind.RENAMED,
            path=pair.old,
            before=pair.old,
            after=pair.new,
            action="hold",
            detail=f"Probably renamed to {pair.new}.",
        )
        for pair in likely_pairs(filter(is_plausible, candidates))
    ]


def _namespaces(old: Profile, new: Profile) -> list[Change]:
    lost = sorted(uri or NO_NAMESPACE for uri in old.namespaces - new.namespaces)
    gained = sorted(uri or NO_NAMESPACE for uri in new.namespaces - old.namespaces)
    moves: list[tuple[str | None, str | None, str]]
    if len(lost) == len(gained) == 1:
        moves = [(lost[0], gained[0], f"Elements are in the namespace {gained[0]}, not {lost[0]}.")]
    else:
        moves = [(uri, None, f"No element is in the namespace {uri} any more.") for uri in lost]
        moves += [(None, uri, f"Elements are in the namespace {uri}.") for uri in gained]
    return [
        Change(kind=Kind.NAMESPACE, path="/", before=was, after=now, action="warn", detail=detail)
        for was, now, detail in moves
    ]
