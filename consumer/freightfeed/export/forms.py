"""The output formats. Each turns Avro records into pieces, and joins the pieces into a file."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from os import urandom
from pathlib import Path
from typing import IO, Any, Protocol

import fastavro

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.local import decoded
from freightfeed.export.tables import (
    Columns,
    Invoice,
    Row,
    Table,
    as_columns,
    columns,
    joined_rows,
    rows,
    with_pro_numbers,
)
from freightfeed.json_form import as_json
from freightfeed.limits import MIB
from freightfeed.record.avro_writer import encode_long
from freightfeed.record.joining import Joined
from freightfeed.record.json_writer import AsText, json_writers, object_in_pieces, text_writer

# Characters that start a spreadsheet formula, including their full-width forms.
_FORMULA = r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
_STARTS_FORMULA, _ANY_STARTS_FORMULA = re.compile(_FORMULA), re.compile(rf"\0(?:{_FORMULA})")
ROWS_PER_PIECE = 4096
LARGE_RECORD_BYTES = MIB
"""Output for a record above this size is streamed, since it can be ten times as large."""


class Form(Protocol):
    @property
    def is_binary(self) -> bool: ...

    def pieces(self, records: list[bytes], values: list[Invoice] | None = None) -> Iterable[bytes]:
        """Pass `values`, the invoices behind `records`, to save decoding the records."""

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None: ...


@dataclass(frozen=True)
class TableForm(ABC):
    """A tabular format. It joins an invoice's pages, whereas JSON and Avro keep them apart."""

    table: Table

    def pieces(self, records: list[bytes], values: list[Invoice] | None = None) -> Iterator[bytes]:
        return self._pieces_of_rows(rows(self.table, values or map(decoded, records)))

    def pieces_of_pages(
        self, pages: Iterable[tuple[Invoice, list[Any]]], folder: Path | None
    ) -> Iterator[bytes]:
        """`pages` are one invoice's, each with the positions of its charges."""
        with closing(Joined(folder)) as invoice:
            for page, positions in pages:
                invoice.add(with_pro_numbers(page), positions)
            yield from self._pieces_of_rows(joined_rows(self.table, invoice))

    def _pieces_of_rows(self, all_rows: Iterator[Row]) -> Iterator[bytes]:
        while some := list(islice(all_rows, ROWS_PER_PIECE)):
            yield self.piece(as_columns(self.table, some))

    @property
    @abstractmethod
    def is_binary(self) -> bool: ...

    @abstractmethod
    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None: ...

    @abstractmethod
    def piece(self, values: Columns) -> bytes: ...


class JsonLines:
    is_binary = False

    def pieces(self, records: list[bytes], values: list[Invoice] | None = None) -> Iterator[bytes]:
        if max(map(len, records)) <= LARGE_RECORD_BYTES:
            invoices = values or map(decoded, records)
            yield "\n".join([*map(json_writers()["Invoice"], invoices), ""]).encode()
            return
        for record in map(decoded, records):
            fields = ((name, _json_or_members(value)) for name, value in record.items())
            yield from map(str.encode, object_in_pieces(fields))
            yield b"\n"

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.writelines(pieces)


@dataclass(frozen=True)
class Avro:
    """A container file. Each piece is one of its blocks, so the records go in as they are."""

    is_binary = True
    marker: bytes = field(default_factory=lambda: urandom(16))

    def pieces(self, records: list[bytes], values: list[Invoice] | None = None) -> Iterator[bytes]:
        data = b"".join(records)
        yield b"".join((encode_long(len(records)), encode_long(len(data)), data, self.marker))

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        header = io.BytesIO()
        fastavro.writer(header, load_schema("invoice"), [], sync_marker=self.marker)
        out.write(header.getvalue())
        out.writelines(pieces)


class Csv(TableForm):
    is_binary = False

    def piece(self, values: Columns) -> bytes:
        return _csv(zip(*map(_cells, values, _cell_writers(self.table)), strict=True))

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.write(_csv([columns(self.table)]))
        out.writelines(pieces)


def _json_or_members(value: Any) -> str | Iterable[str]:
    return map(as_json, value) if isinstance(value, list) and value else as_json(value)


def _csv(lines: Iterable[Iterable[str]]) -> bytes:
    """Every cell is quoted, or a spreadsheet that splits at `;` could find a formula within it."""
    return ('"' + '"\r\n"'.join(map('","'.join, lines)) + '"\r\n').encode()


@cache
def _cell_writers(table: Table) -> list[AsText | None]:
    return [None if kind == "string" else text_writer(kind) for kind in columns(table).values()]


def _cells(column: list[Any], write: AsText | None) -> list[str]:
    """Without `write`, it is a column of texts, in which quotes and formulas are escaped."""
    if column[0] is None and column.count(None) == len(column):
        return [""] * len(column)
    if write:
        return ["" if value is None else write(value) for value in column]
    texts = column if all(column) else [text or "" for text in column]
    joined = "\0" + "\0".join(texts)  # One search of the whole column is much quicker.
    if _ANY_STARTS_FORMULA.search(joined):
        texts = [f"'{text}" if _STARTS_FORMULA.match(text) else text for text in texts]
    return [text.replace('"', '""') for text in texts] if '"' in joined else texts
