"""Where a table starts in its file, and what separates its cells.

The first lines are split with each possible separator in turn. If the table has a header, the line
and the separator that give the most of the mapping's column names win. If it has no header, the
separator that gives the most rows of equal width wins.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.table_columns import ExpectedColumns, numbered_names

_SEPARATORS = ",;\t|"
_LINES_TRIED = 100
# Excel reads this first line as the name of the separator.
_STATED_SEPARATOR = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t|]*(?:\r\n?|\n)', re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"[\W_]*\d[\W\d_]*")
BLANK = " \t\r\n\xa0\x1a"
"""The characters that an empty cell may contain. Old programs end a file with Ctrl-Z (0x1A)."""


class _Line(NamedTuple):
    start: int
    """How many of the file's lines come before this one."""
    end: int
    cells: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class TableStart:
    expected: ExpectedColumns
    separator: str
    lines_before: int
    """How many of the file's lines come before the first row, including the header."""
    titles: list[str]
    """The header's cells. Empty for a table without a header."""
    names: list[str]


class _Reading(NamedTuple):
    """One way to read the first lines."""

    evidence: tuple[int, ...]
    expected: ExpectedColumns
    separator: str
    lines: list[_Line]
    first: int
    """The index in `lines` of the header, or of the first row if there is no header."""
    width: int
    has_header: bool


def count_values(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip(BLANK)) for cell in cells)


def is_remark(cells: Sequence[str], values_in_row: int) -> bool:
    """Whether a line has too few values to be a row, as a title or a line of totals has."""
    values = count_values(cells)
    return values < values_in_row and values <= max(2, values_in_row // 2)


def find_start(heads: Sequence[tuple[ExpectedColumns, str]]) -> TableStart | None:
    """Find the table's separator, header and first row. Returns None if no format fits.

    `heads` pairs each format with the start of the file, decoded in that format's encoding. Raises
    Refusal.
    """
    readings = [reading for expected, head in heads for reading in _readings(expected, head)]
    if not readings:
        return None
    best = max(readings, key=lambda reading: reading.evidence)
    rivals = [r for r in readings if r.expected is best.expected and r.evidence == best.evidence]
    if len(rivals) > 1 and best.width > 1:
        both = " and ".join(ascii(reading.separator) for reading in rivals)
        problem = f"the table can be split at {both} alike; a first line such as sep=; settles it"
        raise Refusal(Reason.MALFORMED_XML, problem)
    first = best.lines[best.first]
    if best.has_header:
        _check_lines_above_header(best)
    return TableStart(
        expected=best.expected,
        separator=best.separator,
        lines_before=first.end if best.has_header else first.start,
        titles=first.cells if best.has_header else [],
        names=best.expected.names(first.cells) if best.has_header else numbered_names(best.width),
    )


def _readings(expected: ExpectedColumns, head: str) -> Iterator[_Reading]:
    stated = _STATED_SEPARATOR.match(head)
    for separator in stated[1] if stated else _SEPARATORS:
        lines = list(islice(_lines(head, separator), bool(stated), _LINES_TRIED))
        read = _by_titles if expected.has_header else _by_width
        if lines and (reading := read(expected, separator, lines)):
            yield reading


def _lines(head: str, separator: str) -> Iterator[_Line]:
    """The lines that are not empty. Wrong quoting is ignored here, and reported by `Rows`."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        if "".join(cells).strip(BLANK):
            yield _Line(start, reader.line_num, cells)
        start = reader.line_num


def _by_titles(expected: ExpectedColumns, separator: str, lines: list[_Line]) -> _Reading | None:
    most = first = 0
    for place, line in enumerate(lines):
        if (found := expected.fields_in(line.cells)) > most:
            most, first = found, place
        if most == len(expected.fields):
            break
    width = len(lines[first].cells)
    evidence = (True, most, most - len(expected.fields), width)
    return _Reading(evidence, expected, separator, lines, first, width, True) if most else None


def _by_width(expected: ExpectedColumns, separator: str, lines: list[_Line]) -> _Reading | None:
    least = max(expected.least_width, 2)
    widths = Counter(len(line.cells) for line in lines if len(line.cells) >= least)
    if not widths:
        return None
    width = max(widths, key=lambda width: (widths[width], width))
    # Without a header, only leading lines with a single value can safely be skipped as titles.
    first = next((n for n, line in enumerate(lines) if count_values(line.cells) > 1), 0)
    has_header = False
    if expected.has_header is None:
        values = max(count_values(line.cells) for line in lines if len(line.cells) == width)
        top = next(n for n, line in enumerate(lines) if not is_remark(line.cells, values))
        if not any(map(_NUMBER_OR_DATE.fullmatch, lines[top].cells)):
            first, has_header = top, True
    evidence = (False, widths[width], least, width)
    return _Reading(evidence, expected, separator, lines, first, width, has_header)


def _check_lines_above_header(reading: _Reading) -> None:
    """Lines above the header are skipped, so refuse the file if one of them looks like a row."""
    header, *rows = reading.lines[reading.first :]
    values_in_row = count_values((rows[0] if rows else header).cells)
    for line in reading.lines[: reading.first]:
        if count_values(line.cells) > 1 and not is_remark(line.cells, values_in_row):
            raise Refusal(
                Reason.MALFORMED_XML,
                f"line {line.start + 1} has too many values for a title, "
                f"but it stands above the header in line {header.start + 1}",
            )
