"""Which new path is most likely a vanished one under another name."""

from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from freightfeed.extract.profile.paths import branches, last_step, parent

MAX_RENAMES, _MAX_CANDIDATES, _MAX_NAME = 100, 50, 80
"""These limits bound the work on a file with very many new names."""


class Rename(NamedTuple):
    old: str
    new: str
    name: float
    """How alike the names are, from 0 to 1."""
    content: float
    """The share of the paths below them that both have; 1 for two leaves."""
    same_place: bool
    """Both paths have the same parent, and the same position among its unchanged children."""

    @property
    def is_plausible(self) -> bool:
        """Whether the two paths are alike enough to suggest a rename without other evidence."""
        return self.name >= 0.8 or (self.content >= 0.5 and self.same_place)


class PathDifference:
    """The paths that only one of two files has. Both collections are in document order."""

    def __init__(self, old: Collection[str], new: Collection[str], anchors: Collection[str]):
        """`anchors` are the paths in both whose order can be trusted."""
        self.gone = branches({path: None for path in old if path not in new})
        self.added = branches({path: None for path in new if path not in old})
        self._shared = sum(path in new for path in old)
        self._places = _places(old, anchors) | _places(new, anchors)
        self._near: dict[str, list[str]] = {}
        for path in self.added:
            self._near.setdefault(parent(path), []).append(path)
            self._near.setdefault(last_step(path), []).append(path)

    def keeps_layout(self, steady: Collection[str]) -> bool:
        """Whether little has changed apart from one path. If not, the file has a new layout."""
        lost = sorted(len(paths) for top, paths in self.gone.items() if top in steady)
        gained = sorted(map(len, self.added.values()))
        return 3 * (sum(lost[:-1]) + sum(gained[:-1])) <= self._shared

    def candidates(self, old: str) -> list[Rename]:
        """The new paths that have the same parent as `old`, or the same name."""
        near = [*self._near.get(parent(old), []), *self._near.get(last_step(old), [])]
        return [self._scored(old, new) for new in dict.fromkeys(near[:_MAX_CANDIDATES])]

    def _scored(self, old: str, new: str) -> Rename:
        was = {path[len(old) :] for path in self.gone[old]} - {""}
        now = {path[len(new) :] for path in self.added[new]} - {""}
        first, second = (last_step(path).lstrip("@").lower()[-_MAX_NAME:] for path in (old, new))
        name = SequenceMatcher(None, first, second).ratio()
        if min(len(first), len(second)) > 2 and (first in second or second in first):
            name = max(name, 0.8)
        if any(last_step(path) == last_step(old) for path in now):
            name, content = 1.0, 1.0  # The old element now lies inside the new one.
        elif was and now:
            content = len(was & now) / min(len(was), len(now))
        else:
            others = was | now
            content = 0.5 * (not others) + 0.5 * all(path.startswith("/@") for path in others)
        return Rename(old, new, name, content, self._places[old] == self._places[new])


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


def likely_pairs(candidates: Iterable[Rename]) -> list[Rename]:
    """The best matches that use each path once."""
    pairs, used = [], set[str]()
    for rename in sorted(candidates, key=lambda r: -r.name - r.content - r.same_place / 2):
        if used.isdisjoint((rename.old, rename.new)):
            used.update((rename.old, rename.new))
            pairs.append(rename)
    return pairs
