"""The three places where paths are counted: the envelope, the record elements, each type."""

from collections import Counter
from typing import Literal, NamedTuple

from freightfeed.extract.profile import Profile
from freightfeed.shape.baseline import Baseline, signal
from freightfeed.shape.paths import lineage, parent, topmost
from freightfeed.shape.rates import Rate


class Scope(NamedTuple):
    """One file's paths, beside the baseline's."""

    topic: Literal["envelope", "record", "path"]
    record_type: str | None
    records: int
    counts: dict[str, int]
    """Records that have each path."""
    rates: dict[str, Rate]

    def signal(self, path: str) -> str:
        return signal(self.topic, self.record_type, path)

    def trials(self, path: str) -> int:
        """The records that could have had the path: those with its parent."""
        above = parent(path)
        return self.counts.get(above, 0 if above in self.rates else self.records)

    def usual_share(self, path: str) -> float:
        """The share of all records that had it in the baseline."""
        share = 1.0
        for step in lineage(path):
            if step in self.rates:
                share *= self.rates[step].share
        return share

    def share(self, path: str) -> float:
        return self.counts.get(path, 0) / self.records


def scopes(profile: Profile, baseline: Baseline) -> list[Scope]:
    """The envelope, the record elements, then each of the file's types."""
    records = profile.records
    elements: Counter[str] = Counter()
    types = []
    for name, seen in profile.types.items():
        counts = {path: count.records for path, count in seen.paths.items()}
        # As a rule, all records of a type lie at one path.
        first = min(counts, key=len, default="")
        for path in [first] if counts.get(first) == seen.records else topmost(counts):
            elements[path] += counts[path]
        known = baseline.types.get(name)
        types.append(Scope("path", name, seen.records, counts, known.paths if known else {}))
    envelope = dict.fromkeys(profile.envelope, records)
    return [
        Scope("envelope", None, records, envelope, baseline.envelope),
        Scope("record", None, records, elements, baseline.record_paths),
        *types,
    ]
