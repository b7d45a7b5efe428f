"""Values outside the mapping's own `min` and `max`."""

from freightfeed.shape.baseline import mark, topic
from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change, Kind
from freightfeed.shape.comparison import Comparison


def check(comparison: Comparison) -> None:
    allowed = comparison.rules.out_of_range.threshold
    for name, seen in comparison.profile.types.items():
        for field, fill in seen.fills.items():
            is_over = fill.out_of_range > allowed * fill.records
            if is_over and mark(topic("range", name), field) not in comparison.baseline.waived:
                detail = f"Values outside the mapping's min and max: {fill.out_of_range}."
                comparison.report((Kind.OUT_OF_RANGE, name, field), detail, None, fill.out_of_range)


def accept(change: Change, now: Comparison, builder: BaselineBuilder) -> None:
    if change.kind == Kind.OUT_OF_RANGE and change.action == "hold":
        builder.waived.add(mark(topic("range", change.record_type), change.path))
