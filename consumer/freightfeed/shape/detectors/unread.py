"""New elements outside the records that look like records, and so would be lost invoices."""

from collections import defaultdict
from collections.abc import Iterable

from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.paths import ENVELOPE, branches, last_step, parent, subtree

_FEWEST_PARTS = 3
_SAME_LAYOUT = 0.75
"""The share of a record's parts that an element needs. If it repeats, half of its own will do."""


def _parts(paths: Iterable[str]) -> dict[str, set[str]]:
    """The names of each path's children and attributes."""
    parts = defaultdict(set)
    for path in paths:
        parts[parent(path)].add(last_step(path))
    return parts


def check(comparison: Comparison) -> None:
    envelope, elements, *types = comparison.scopes
    if not envelope.has_new_paths():
        return
    known = (rates for key, rates in comparison.baseline.rates.items() if key.startswith("path|"))
    usual = _parts(path for rates in known for path, rate in rates.items() if rate.share > 0.5)
    here = _parts(p for s in types for p, count in s.counts.items() if 2 * count > s.records)
    layouts = {path: usual.get(path) or here[path] for path in (*elements.rates, *elements.counts)}
    counts, alike = comparison.profile.envelope, {}
    new = (path for path in counts if path not in envelope.rates and not comparison.ignored(path))
    for path, own in _parts(new).items():
        for record, parts in layouts.items() if path else ():
            least = min(_SAME_LAYOUT * len(parts), len(own) / 2 if counts[path] > 1 else len(parts))
            if len(own & parts) >= max(least, _FEWEST_PARTS):
                alike[path] = record
    for path in branches(alike):
        detail = f"{counts[path]} element(s) look like {alike[path]}, but `record` misses them."
        what, readers = (Kind.UNREAD, None, path), [comparison.mapping.record]
        comparison.report(what, detail, alike[path], counts[path], readers=readers)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind == Kind.UNREAD and "record" in change.fields:
        paths = subtree(change.path, now.profile.envelope)
        builder.add_rates(ENVELOPE, ((path, 1, 1) for path in paths))
