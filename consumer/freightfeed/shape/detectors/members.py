"""Members that hold data which the mapping does not read, and so may be lost invoices.

Nothing is learned here. A layout becomes usual only when an operator accepts it.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from freightfeed.inputs.layouts import Layout
from freightfeed.shape.baseline import Baseline, mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison, FileToJudge
from freightfeed.shape.paths import lineage, subtree

Name = TypeVar("Name")
_ACCEPTED_PATHS = topic("beside")
"""Where 0.2.0 stored the elements of such XML that an operator had accepted."""


def check(comparison: Comparison) -> None:
    for unread in comparison.profile.unread:
        layout = unread.layout
        if _is_usual(layout, comparison.baseline) or comparison.ignored(layout.label):
            continue
        detail = (
            f"{unread.sentence} If there are invoices in it, have them sent in a form that the "
            "mapping reads, or extend the mapping. If there are none, accept this delivery: "
            f"members with {layout.likeness} are then skipped."
        )
        records = " or ".join(comparison.mapping.definition.record)
        # No field is named, so that a plain `accept` is enough.
        what = (Kind.UNREAD, None, layout.label)
        comparison.report(what, detail, records, unread.count, readers=(), subject=_mark(layout))


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind == Kind.UNREAD:
        # A hold that 0.2.0 stored names an element below the root.
        labels = set(lineage(change.path))
        builder.waived |= {_mark(u.layout) for u in now.profile.unread if u.layout.label in labels}


def without_usual(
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
    return mark(topic("member"), layout.digest)
