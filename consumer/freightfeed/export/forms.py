"""The output formats. Each turns Avro records into pieces, and joins the pieces into a file."""

import csv
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import islice
from os import urandom
from pathlib import Path
from typing import IO, Any, Protocol

import fastavro

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.local import decoded
from freightfeed.export.tables import (
    Invoice,
    Row,
    Table,
    columns,
    joined_rows,
    rows,
    with_pro_numbers,
)
from freightfeed.json_form import as_json, as_text
from freightfeed.limits import MIB
from freightfeed.record.avro_writer import encode_long
from freightfeed.record.joining import Joined

# What spreadsheets take for the start of a formula, in their wide forms too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_ROWS_PER_PIECE = 4096
LARGE_RECORD_BYTES = MIB
"""A record's output can be ten times its size. That of a larger one is never held all at once."""


class Form(Protocol):
    @property
    def is_binary(self) -> bool: ...
    def pieces(self, records: list[bytes]) -> Iterable[bytes]: ...
    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None: ...


@dataclass(frozen=True)
class TableForm(ABC):
    """A format of rows. Unlike the others, it has an invoice's pages joined."""

    table: Table

    def pieces(self, records: list[bytes]) -> Iterator[bytes]:
        return self.pieces_of_rows(
            row for record in records for row in rows(self.table, decoded(record))
        )

    def pieces_of_pages(
        self, pages: Iterable[tuple[Invoice, list[Any]]], folder: Path | None
    ) -> Iterator[bytes]:
        """`pages` are one invoice's, each with the positions of its charges."""
        with closing(Joined(folder)) as invoice:
            for page, positions in pages:
                invoice.add(with_pro_numbers(page), positions)
            yield from self.pieces_of_rows(joined_rows(self.table, invoice))

    def pieces_of_rows(self, all_rows: Iterator[Row]) -> Iterator[bytes]:
        while some := list(islice(all_rows, _ROWS_PER_PIECE)):
            yield self._piece(some)

    @property
    @abstractmethod
    def is_binary(self) -> bool: ...

    @abstractmethod
    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None: ...

    @abstractmethod
    def _piece(self, some: list[Row]) -> bytes: ...


class JsonLines:
    is_binary = False

    def pieces(self, records: list[bytes]) -> Iterator[bytes]:
        if any(len(record) > LARGE_RECORD_BYTES for record in records):
            for record in records:
                yield from (text.encode() for text in _line_in_pieces(decoded(record)))
        else:
            yield "".join(f"{as_json(decoded(record))}\n" for record in records).encode()

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.writelines(pieces)


@dataclass(frozen=True)
class Avro:
    """A container file. Each piece is one of its blocks, so the records go in as they are."""

    is_binary = True
    marker: bytes = field(default_factory=lambda: urandom(16))

    def pieces(self, records: list[bytes]) -> Iterator[bytes]:
        data = b"".join(records)
        yield b"".join((encode_long(len(records)), encode_long(len(data)), data, self.marker))

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        header = io.BytesIO()
        fastavro.writer(header, load_schema("invoice"), [], sync_marker=self.marker)
        out.write(header.getvalue())
        out.writelines(pieces)


class Csv(TableForm):
    is_binary = False

    def _piece(self, some: list[Row]) -> bytes:
        return _csv(map(_cell, row.values()) for row in some)

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.write(_csv([columns(self.table)]))
        out.writelines(pieces)


def _line_in_pieces(record: dict[str, Any]) -> Iterator[str]:
    for position, (name, value) in enumerate(record.items()):
        yield f"{', ' if position else '{'}{as_json(name)}: "
        if isinstance(value, list) and value:
            for start in range(0, len(value), _ROWS_PER_PIECE):
                yield (", " if start else "[") + as_json(value[start : start + _ROWS_PER_PIECE])[
                    1:-1
                ]
            yield "]"
        else:
            yield as_json(value)
    yield "}\n"


def _csv(lines: Iterable[Iterable[str]]) -> bytes:
    """Every cell is quoted, or a spreadsheet that splits at `;` could find a formula within it."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(lines)
    return text.getvalue().encode()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, Decimal | date):
        return as_text(value)
    return "" if value is None else as_json(value)
