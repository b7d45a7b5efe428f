"""One module for each kind of evidence. To add one, write it and give it a row."""

from collections.abc import Callable
from typing import NamedTuple

from freightfeed.shape.builder import BaselineBuilder
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import Comparison
from freightfeed.shape.detectors import (
    balance,
    codes,
    dates,
    fills,
    members,
    notation,
    paths,
    ranges,
    renames,
    required,
    sizes,
    unread,
)


class Detector(NamedTuple):
    check: Callable[[Comparison], None]
    """Weighs the file against the detector's tallies, and reports what has changed."""
    accept: Callable[[Change, Comparison, BaselineBuilder], None] | None = None
    """Makes a change of its kind the usual thing, given the file as today's mapping reads it."""
    learn: Callable[[Comparison, BaselineBuilder], None] | None = None
    """Adds a published file to its tallies."""


# A later one may look at what an earlier one has reported.
DETECTORS = (
    Detector(required.check, required.accept),
    Detector(fills.check, fills.accept, fills.learn),
    Detector(ranges.check, ranges.accept),
    Detector(balance.check, balance.accept, balance.learn),
    Detector(notation.check, notation.accept, notation.learn),
    Detector(dates.check, dates.accept, dates.learn),
    Detector(sizes.check, sizes.accept, sizes.learn),
    Detector(unread.check, unread.accept),
    Detector(members.check, members.accept),
    Detector(paths.check, paths.accept, paths.learn),
    Detector(renames.check),
    Detector(codes.check, codes.accept, codes.learn),
)
