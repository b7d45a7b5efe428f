"""Reading dates as written, by ISO 8601 or a mapping's formats."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime

from freightfeed.record.flags import FlagCode, Flagged

EPOCH = date(1970, 1, 1)

COMMON_FORMATS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y.%m.%d"),
    *("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%y%m%d", "%m%d%y", "%d%m%y", "%m%d%Y", "%d%m%Y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
"""Used only to suggest a `date_formats` setting, never to read a date."""

_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d|\d{8}|\d{4}-?W\d\d-?\d)"
    r"(?:[T ]\d\d(?::?\d\d){0,2}(?:[.,]\d+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)?",
    re.ASCII | re.IGNORECASE,
)
# Outside these years a date is a placeholder, such as 0001-01-01, or digits in another order.
_YEARS = range(1900, 2200)
_MAX_LENGTH = 64


def _by_format(text: str, pattern: str) -> date | None:
    try:
        moment = datetime.strptime(text, pattern)  # noqa: DTZ007
    except ValueError:
        return None
    # strptime takes one digit for a month or a day, so it would read 2026111 as some date.
    if re.search("%[dmyY]%[dmyY]", pattern) and len(moment.strftime(pattern)) != len(text):
        return None
    return moment.date() if moment.year in _YEARS else None


def _by_iso(text: str) -> date | None:
    match = _ISO.fullmatch(text)
    try:
        day = date.fromisoformat(match[1].upper()) if match else None
    except ValueError:
        return None
    return day if day and day.year in _YEARS else None


def fitting_formats(text: str) -> list[str]:
    return [pattern for pattern in COMMON_FORMATS if _by_format(text, pattern)]


def date_reader(formats: Iterable[str]) -> Callable[[str], int]:
    """Reads a date as days since 1970."""
    patterns = tuple(formats)

    def read(text: str) -> int:
        if len(text) > _MAX_LENGTH:
            raise Flagged(FlagCode.BAD_DATE, text, "not a date")
        days = {day for pattern in patterns if (day := _by_format(text, pattern))}
        if len(days) > 1:
            hint = "two of `date_formats` read it as different days"
            raise Flagged(FlagCode.AMBIGUOUS, text, hint)
        if day := days.pop() if days else _by_iso(text):
            return (day - EPOCH).days
        fitting = " or ".join(f'"{pattern}"' for pattern in fitting_formats(text))
        hint = f"`date_formats` with {fitting} would read it"
        none = "not a real day from 1900 to 2199, in ISO 8601 or `date_formats`"
        raise Flagged(FlagCode.BAD_DATE, text, hint if fitting else none)

    return read
