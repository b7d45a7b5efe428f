"""A CSV or tab-separated file, written as the XML `<table><row><cell_name>`.

Unlike the other containers, a table cannot be recognised by its first bytes. It is recognised by
having the columns that the carrier's mapping reads.
"""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.lookalikes import looks_like_table, may_be_text
from freightfeed.inputs.member import Budget, Member, fault_note, translated
from freightfeed.inputs.table_columns import ROW_TAG, TABLE_TAG, ExpectedColumns
from freightfeed.inputs.table_rows import Rows, wrong_encoding
from freightfeed.inputs.table_start import TableStart, find_start
from freightfeed.limits import MIB, Limits

_HEAD_BYTES = MIB
_FORBIDDEN = r"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[&<>{_FORBIDDEN}]")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
_MOST_NAMED = 12


class Table(Member):
    """A table's rows as XML."""

    format: str | None
    """Which of the carrier's `formats` has its columns."""


def open_table(
    member: Member, file_name: str, formats: Sequence[ExpectedColumns], budget: Budget
) -> Table | None:
    """None unless the member is a table that one of the formats reads. Raises Refusal."""
    member.content.seek(0)
    head = member.content.read(_HEAD_BYTES)
    if not may_be_text(head):
        return None
    # Lift the csv module's small, global limit on a cell's size. `Rows` applies `max_record_bytes`
    # instead.
    csv.field_size_limit(2**31 - 1)
    is_table = looks_like_table(head, file_name)
    # Bad bytes are overlooked here, so that a table is recognised before it is refused for them.
    heads = [
        (expected, head.decode(expected.encoding, "replace").removeprefix("\ufeff"))
        for expected in formats
        if expected.has_header or is_table
    ]
    start = find_start(heads)
    if start is None:
        if is_table and all(
            _REPLACEMENT in text[:-1] or "\0" in text or _has_other_mark(head, expected)
            for expected, text in heads
        ):
            raise wrong_encoding(formats[0].encoding)
        return None
    if _has_other_mark(head, start.expected):
        raise wrong_encoding(start.expected.encoding)
    rows = translated(lambda: _xml(member.content, start, budget.limits), budget)
    table = Table(member.name, rows)
    table.format = start.expected.format
    return table


def _has_other_mark(head: bytes, expected: ExpectedColumns) -> bool:
    """Whether the file has a UTF-8 byte order mark although the mapping names another encoding.

    An encoding such as Latin-1 decodes any bytes without error, so the mark is the only sign that
    the encoding is wrong.
    """
    return head.startswith(codecs.BOM_UTF8) and expected.encoding != "utf-8"


def other_columns(formats: Sequence[ExpectedColumns]) -> Refusal:
    """The refusal for a file that is a table, but has the columns of none of the formats."""
    expected = formats[0]
    if expected.has_header is None:
        problem = "no comma, semicolon, tab or bar separates its cells"
    elif expected.has_header:
        names = ", ".join(sorted({min(columns) for columns in expected.fields})[:_MOST_NAMED])
        problem = f"no line has the titles of half of the mapping's columns, such as {names}"
    else:
        problem = f"it has fewer than the {expected.least_width} columns that the mapping reads"
    return Refusal(Reason.NO_RECORDS, f"it looks like a table, but {problem}")


def _xml(content: IO[bytes], start: TableStart, limits: Limits) -> Iterator[bytes]:
    """An empty cell has its element too, so that repeated columns keep their places."""
    yield f'<?xml version="1.0" encoding="UTF-8"?><{TABLE_TAG}>'.encode()
    form = ""
    for cells, problem in Rows(content, start, limits):
        if not form:
            elements = "".join(f"<{name}>%s</{name}>" for name in start.names[: len(cells)])
            form = f"<{ROW_TAG}>{elements}%s</{ROW_TAG}>"
        if _NEEDS_ESCAPE.search("".join(cells)):
            cells = [_NEEDS_ESCAPE.sub(_escape, cell) for cell in cells]
        note = fault_note(problem.encode(), "read").decode() if problem else ""
        yield (form % (*cells, note)).encode()
    yield f"</{TABLE_TAG}>".encode()


def _escape(character: re.Match[str]) -> str:
    """A character that XML forbids is replaced, since dropping it could merge two numbers."""
    return _ESCAPES.get(character[0], _REPLACEMENT)
