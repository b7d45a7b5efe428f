"""The detectors. Each compares one aspect of a file with the baseline, independently.

A `check` gives findings. A `learn` adds a published file to the detector's tallies.
"""

from freightfeed.shape.detectors import codes, dates, fields, notation, paths, sizes, unread, values
from freightfeed.shape.detectors.renames import check as check_renames

_WITH_TALLIES = (fields, values, sizes, notation, dates, paths, codes)
CHECKS = (*(each.check for each in _WITH_TALLIES), check_renames, unread.check)
LEARNERS = tuple(each.learn for each in _WITH_TALLIES)
