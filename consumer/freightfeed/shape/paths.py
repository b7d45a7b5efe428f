"""Pairs the paths that a file has with the baseline's rates for those paths.

Paths are counted in separate scopes: the envelope, which is all that lies outside the records; the
record elements themselves; and the inside of each type of record.
"""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

from freightfeed.extract.profile.counts import Profile
from freightfeed.extract.profile.paths import branches, lineage, parent
from freightfeed.shape.baseline import Baseline, section
from freightfeed.shape.rates import Rate

ENVELOPE, RECORDS = section("envelope"), section("record")


class PathScope(NamedTuple):
    """A file's paths in one scope, beside the rates that the baseline has for that scope."""

    section: str
    record_type: str | None
    records: int
    counts: dict[str, int]
    """How many records have each path."""
    rates: dict[str, Rate]
    has_new_paths: bool

    def trials(self, path: str) -> int:
        """How many records could have had the path, because they have its parent."""
        if (above := parent(path)) in self.counts:
            return self.counts[above]
        return 0 if above in self.rates else self.records

    def seen(self, paths: Iterable[str]) -> list[tuple[str, int, int]]:
        """The paths that some record could have had, each with its hits and trials."""
        return [(path, self.counts.get(path, 0), n) for path in paths if (n := self.trials(path))]

    def usual_share(self, path: str) -> float:
        """The share of all records that had the path in the baseline."""
        return prod(self.rates[step].share for step in lineage(path) if step in self.rates)

    def depth(self, path: str) -> int | None:
        """How many steps the path lies below its record, or None outside the records."""
        steps = sum(step in self.rates or step in self.counts for step in lineage(path))
        return steps - 1 if self.record_type else None


def scopes(profile: Profile, baseline: Baseline) -> list[PathScope]:
    """The envelope, the record elements, then each of the file's types."""

    def scope(name: str, kind: str | None, records: int, counts: dict[str, int]) -> PathScope:
        rates = baseline.rates.get(name, {})
        return PathScope(name, kind, records, counts, rates, not counts.keys() <= rates.keys())

    records = profile.records
    elements: dict[str, int] = {}
    types = []
    for name, seen in profile.types.items():
        counts = {path: n.records for path, n in seen.paths.items()}
        first = min(counts, key=len, default="")  # As a rule, a type's records lie at one path.
        for path in [first] if counts.get(first) == seen.records else branches(counts):
            elements[path] = elements.get(path, 0) + counts[path]
        types.append(scope(section("path", name), name, seen.records, counts))
    envelope = scope(ENVELOPE, None, records, dict.fromkeys(profile.envelope, records))
    return [envelope, scope(RECORDS, None, records, elements), *types]
