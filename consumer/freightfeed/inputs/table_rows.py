"""Reading a table's rows, and checking for cut-off rows, repeated headers and lines of totals."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.table_start import BLANK, TableStart, count_values, is_remark
from freightfeed.limits import Limits

_HAS_DIGIT = re.compile(r"\d").search
_CUT_CHARACTER = ("unexpected end of data", "truncated data")


def wrong_encoding(encoding: str) -> Refusal:
    problem = f"the table is not saved in {encoding}; the mapping's `encoding` must name its own"
    return Refusal(Reason.MALFORMED_XML, problem)


class _RawFile(io.RawIOBase):
    """Adapts an unpacked member for `TextIOWrapper`, which needs more than `read` and `seek`."""

    def __init__(self, content: IO[bytes]) -> None:
        self._content = content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Rows:
    """Yields each non-empty row's cells, with a message if the row looks like a line of totals."""

    def __init__(self, content: IO[bytes], start: TableStart, limits: Limits) -> None:
        self._content = content
        self._start = start
        self._limits = limits
        self._line = start.lines_before + 1
        """The line on which the current row starts."""
        self._size = 0
        """How many characters of the current row have been read."""
        self._is_at_end = False

    def __iter__(self) -> Iterator[tuple[list[str], str | None]]:
        start = self._start
        numbers = [n for n, name in enumerate(start.names) if name in start.expected.invoice_number]
        width = values_in_row = 0
        for cells in self._split():
            if not "".join(cells).strip(BLANK):
                continue
            if not width:
                width, values_in_row = self._width(cells), count_values(cells)
            if len(cells) != width:
                raise self._wrong_width(len(cells), width)
            if cells == start.titles:
                raise self._fault(Reason.MALFORMED_XML, "repeats the header")
            problem = None
            for place in numbers:
                if place < width and _HAS_DIGIT(cells[place]):
                    break
            else:
                if numbers:
                    problem = self._check_row_without_number(cells, values_in_row)
            yield cells, problem

    def _width(self, first_row: list[str]) -> int:
        """The number of cells in a row. Empty cells at the end of the header may be missing."""
        titles, width = self._start.titles, len(first_row)
        if width < len(titles) and not count_values(titles[width:]):
            return width
        return len(self._start.names)

    def _wrong_width(self, cells: int, width: int) -> Refusal:
        counts = f"has {cells} cell(s) where the table has {width}"
        if cells < width:
            return self._fault(Reason.TRUNCATED, f"{counts}; it is cut short, or is not a row")
        return self._fault(Reason.MALFORMED_XML, f"{counts}; a cell with a separator needs quotes")

    def _check_row_without_number(self, cells: list[str], values_in_row: int) -> str | None:
        """A line of totals must not become an invoice whose number is the word Total."""
        expected = self._start.expected
        if expected.has_header and expected.fields_in(cells):
            raise self._fault(Reason.MALFORMED_XML, "repeats the header")
        if not is_remark(cells, values_in_row):
            return None
        problem = "has few values and no invoice number, like a line of totals"
        return f"line {self._line} {problem} (see `skip_when`)"

    def _fault(self, reason: Reason, problem: str) -> Refusal:
        return Refusal(reason, f"line {self._line} {problem}")

    def _split(self) -> Iterator[list[str]]:
        before, separator = self._start.lines_before, self._start.separator
        lines = islice(self._lines(), before, None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield cells
                self._line, self._size = before + reader.line_num + 1, 0
        except csv.Error:
            if self._is_at_end:
                raise self._fault(Reason.TRUNCATED, "has a quoted cell that never ends") from None
            problem = "has text after a cell's closing quote; a quote in a cell must be doubled"
            raise self._fault(Reason.MALFORMED_XML, problem) from None
        except UnicodeError as error:
            if getattr(error, "reason", None) in _CUT_CHARACTER:
                raise Refusal(Reason.TRUNCATED, "the table ends within a character") from None
            raise wrong_encoding(self._start.expected.encoding) from None

    def _lines(self) -> Iterator[str]:
        self._content.seek(0)
        raw = io.BufferedReader(_RawFile(self._content))
        text = io.TextIOWrapper(raw, self._start.expected.encoding, newline="")
        longest, most_cells = self._limits.max_record_bytes, self._limits.max_record_nodes
        line = text.readline(longest + 2).removeprefix("\ufeff")
        while line:
            self._size += len(line)
            if self._size > longest:
                raise self._limits.exceeded("max_record_bytes", f"the row in line {self._line}")
            if len(line) > most_cells and line.count(self._start.separator) > most_cells:
                raise self._limits.exceeded("max_record_nodes", f"the row in line {self._line}")
            if "\0" in line:
                problem = "has a zero byte; the file is damaged, or is in another `encoding`"
                raise self._fault(Reason.MALFORMED_XML, problem)
            yield line
            line = text.readline(longest + 2)
        self._is_at_end = True
