"""The output formats. Each turns Avro records into pieces, and joins the pieces into a file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from os import urandom
from typing import IO, Any, Protocol

import fastavro

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.local import decoded
from freightfeed.export.tables import Row, Table, columns, rows
from freightfeed.json_form import as_json, as_text
from freightfeed.record.avro_writer import encode_value

# What spreadsheets take for the start of a formula, in their wide forms too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


class Form(Protocol):
    @property
    def is_binary(self) -> bool: ...
    def piece(self, records: list[bytes]) -> bytes: ...
    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None: ...


def table_rows(table: Table, records: list[bytes]) -> Iterator[Row]:
    return (row for record in records for row in rows(table, decoded(record)))


class JsonLines:
    is_binary = False

    def piece(self, records: list[bytes]) -> bytes:
        return "".join(f"{as_json(decoded(record))}\n" for record in records).encode()

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.writelines(pieces)


@dataclass(frozen=True)
class Avro:
    """A container file. Each piece is one of its blocks, so the records go in as they are."""

    is_binary = True
    marker: bytes = field(default_factory=lambda: urandom(16))

    def piece(self, records: list[bytes]) -> bytes:
        data = encode_value("bytes", b"".join(records))
        return encode_value("long", len(records)) + data + self.marker

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        header = io.BytesIO()
        fastavro.writer(header, load_schema("invoice"), [], sync_marker=self.marker)
        out.write(header.getvalue())
        out.writelines(pieces)


@dataclass(frozen=True)
class Csv:
    is_binary = False
    table: Table

    def piece(self, records: list[bytes]) -> bytes:
        return _csv(map(_cell, row.values()) for row in table_rows(self.table, records))

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        out.write(_csv([columns(self.table)]))
        out.writelines(pieces)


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
