"""Which new path is most likely a vanished one under another name."""

from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from freightfeed.shape.paths import branches, last_step, parent

MAX_CANDIDATES = 50
"""New paths that are weighed against one vanished path. Bounds the work on a hostile file."""
MAX_NAME = 80


class Likeness(NamedTuple):
    old: str
    new: str
    name: float
    """From 0 to 1."""
    content: float
    """The share of the paths below them that both have; 1 for two leaves."""
    same_place: bool
    """They follow the same siblings."""

    @property
    def moved(self) -> bool:
        return parent(self.old) != parent(self.new)

    @property
    def score(self) -> float:
        return self.name + self.content + self.same_place / 2


class Turnover:
    """The paths that only one of two files has. Both collections are in document order."""

    def __init__(self, old: Collection[str], new: Collection[str], anchors: Collection[str]):
        """`anchors` are the paths in both whose order can be trusted."""
        self.gone = branches({path: None for path in old if path not in new})
        self.added = branches({path: None for path in new if path not in old})
        self._places = _places(old, anchors) | _places(new, anchors)
        self._near: dict[str, list[str]] = {}
        for path in self.added:
            self._near.setdefault(parent(path), []).append(path)
            self._near.setdefault(last_step(path), []).append(path)

    def candidates(self, old: str) -> list[Likeness]:
        """New paths beside `old`, or of its name elsewhere; the likeliest first."""
        near = dict.fromkeys(
            [*self._near.get(parent(old), []), *self._near.get(last_step(old), [])]
        )
        found = [self._likeness(old, new) for new in list(near)[:MAX_CANDIDATES]]
        return sorted(found, key=lambda likeness: -likeness.score)

    def _likeness(self, old: str, new: str) -> Likeness:
        was = {path[len(old) :] for path in self.gone[old]} - {""}
        now = {path[len(new) :] for path in self.added[new]} - {""}
        first, second = (last_step(path).lstrip("@").lower()[-MAX_NAME:] for path in (old, new))
        name = SequenceMatcher(None, first, second).ratio()
        if min(len(first), len(second)) > 2 and (first in second or second in first):
            name = max(name, 0.8)
        if any(last_step(path) == last_step(old) for path in now):
            name, content = 1.0, 1.0  # It was wrapped.
        elif was and now:
            content = len(was & now) / min(len(was), len(now))
        else:
            others = was | now
            content = 0.5 * (not others) + 0.5 * all(path.startswith("/@") for path in others)
        return Likeness(old, new, name, content, self._places[old] == self._places[new])


def _places(paths: Iterable[str], anchors: Collection[str]) -> dict[str, tuple[str, bool, int]]:
    """Each path's parent, whether it is an attribute, and how many anchors come before it."""
    passed: dict[tuple[str, bool], int] = {}
    places = {}
    for path in paths:
        row = parent(path), last_step(path).startswith("@")
        if path in anchors:
            passed[row] = passed.get(row, 0) + 1
        else:
            places[path] = (*row, passed.get(row, 0))
    return places


def likely_pairs(candidates: Iterable[Likeness]) -> list[Likeness]:
    """The best matches that use each path once."""
    pairs, used = [], set[str]()
    for likeness in sorted(candidates, key=lambda likeness: -likeness.score):
        if used.isdisjoint((likeness.old, likeness.new)):
            used.update((likeness.old, likeness.new))
            pairs.append(likeness)
    return pairs


def is_plausible(likeness: Likeness) -> bool:
    """Whether to suggest the rename when nothing but the two paths speaks for it."""
    return likeness.name >= 0.8 or (
        likeness.content >= 0.5 and (likeness.same_place or likeness.name >= 0.5)
    )
