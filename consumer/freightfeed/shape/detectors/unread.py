"""Parts of a file that may be invoices, and that the mapping does not read.

These are new elements that look like records, and members of an archive that hold data. Neither is
ever learned: each becomes usual only when an operator accepts it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from freightfeed.extract.profile.paths import branches, last_step, parent, subtree
from freightfeed.inputs.layouts import Layout
from freightfeed.inputs.unread import Unread
from freightfeed.shape.baseline import Baseline, BaselineBuilder, section, short_hash
from freightfeed.shape.changes import Kind
from freightfeed.shape.comparison import Comparison, FileToJudge, Finding, Reason, Subject
from freightfeed.shape.paths import ENVELOPE

Name = TypeVar("Name")
_FEWEST_PARTS = 3
_SAME_LAYOUT = 0.75
"""An element looks like a record if it has this share of a record's children and attributes. If the
element repeats, it is enough that half of its own are also a record's."""
_ACCEPTED_PATHS = section("beside")
"""Where 0.2.0 stored the elements of an XML member that an operator had accepted."""


def check(comparison: Comparison) -> Iterator[Finding]:
    alike = _like_records(comparison) if comparison.scopes[0].has_new_paths else {}
    for path in branches(alike):
        yield _element(comparison, path, alike[path])
    for unread in comparison.profile.unread:
        layout = unread.layout
        if not (_is_usual(layout, comparison.baseline) or comparison.ignored(layout.label)):
            yield _member(comparison, unread)


def _parts(paths: Iterable[str]) -> dict[str, set[str]]:
    """The names of each path's children and attributes."""
    parts = defaultdict(set)
    for path in paths:
        parts[parent(path)].add(last_step(path))
    return parts


def _like_records(comparison: Comparison) -> dict[str, str]:
    """The new paths outside the records, each with the path of the record that it looks like."""
    envelope, elements, *types = comparison.scopes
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
    return alike


def _element(comparison: Comparison, path: str, record: str) -> Finding:
    counts = comparison.profile.envelope
    detail = f"{counts[path]} element(s) look like {record}, but `record` does not match them."
    reason = partial(Reason, detail, record, counts[path], [comparison.mapping.record])

    def accept(builder: BaselineBuilder, is_held: bool) -> None:
        builder.add_rates(ENVELOPE, ((below, 1, 1) for below in subtree(path, counts)))

    return Finding(Subject(Kind.UNREAD, None, path), reason, accept=accept)


def _member(comparison: Comparison, unread: Unread) -> Finding:
    detail = (
        f"{unread.sentence} If there are invoices in it, have them sent in a form that the "
        "mapping reads, or extend the mapping. If there are none, accept this delivery: "
        f"members with {unread.layout.likeness} are then skipped."
    )
    records = " or ".join(comparison.mapping.definition.record)
    reason = partial(Reason, detail, records, unread.count, ())  # So `accept` needs no `--field`.
    subject, own = Subject(Kind.UNREAD, None, unread.layout.label), _mark(unread.layout)
    return Finding(subject, reason, variant=own, accept=lambda builder, _: builder.waived.add(own))


def without_usual_members(
    files: dict[Name, FileToJudge], baselines: Iterable[Baseline]
) -> dict[Name, FileToJudge]:
    """The files without the unread members that any of the baselines allows."""
    if not any(file.profile.unread for file in files.values()):
        return files
    known, result = list(baselines), {}
    for name, file in files.items():
        new = [u for u in file.profile.unread if not any(_is_usual(u.layout, b) for b in known)]
        result[name] = replace(file, profile=replace(file.profile, unread=new))
    return result


def _is_usual(layout: Layout, baseline: Baseline) -> bool:
    accepted_paths = baseline.rates.get(_ACCEPTED_PATHS, {})
    return _mark(layout) in baseline.waived or bool(subtree(layout.label, accepted_paths))


def _mark(layout: Layout) -> str:
    return short_hash(section("member"), layout.digest)
