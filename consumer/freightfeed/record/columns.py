"""Encoding many records a field at a time.

fastavro takes about a microsecond a field, which would be a third of the whole pass. But a record's
encoding is that of its fields in turn, and most of it recurs: a null, a date, the branch and length
that precede a text. So fastavro encodes each of those once, and the values' own bytes are set
between them. Values come in their stored form: dates as days, decimals unscaled.
"""

import re
import struct
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any

from fastavro import parse_schema, schemaless_writer

Column = Callable[[list[Any]], Iterable[bytes]]
"""Encodes each of one field's values."""

_DOUBLE = struct.Struct("<d")
_LONGS = parse_schema({"type": "array", "items": "long"})
_LONG = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


def encode_value(schema: Any, value: Any) -> bytes:
    buffer = BytesIO()
    schemaless_writer(buffer, schema, value)
    return buffer.getvalue()


def record_column(fields: list[dict[str, Any]], named: dict[str, Column] | None = None) -> Column:
    """`named` holds the columns of the record types that were defined so far."""
    named = {} if named is None else named
    columns = [(itemgetter(field["name"]), _column(field["type"], named)) for field in fields]

    def encode(records: list[Any]) -> Iterable[bytes]:
        encoded = [column(list(map(value, records))) for value, column in columns]
        return map(b"".join, zip(*encoded, strict=True))

    return encode


def _column(schema: Any, named: dict[str, Column]) -> Column:
    optional = isinstance(schema, list)
    kind = schema[1] if optional else schema
    name = kind["type"] if isinstance(kind, dict) else kind
    if name in _SCALARS and (optional or name != "long"):
        null = encode_value(["null", name], None) if optional else b""
        present = partial(encode_value, ["null", name] if optional else name)
        if name == "bytes":
            return _once_if_constant(_decimals(present, null, kind["precision"]))
        return _once_if_constant(_SCALARS[name](present, null))
    if optional:
        return _nullable(_column(kind, named))
    if name == "record":
        named[kind["name"]] = record_column(kind["fields"], named)
        return named[kind["name"]]
    if name == "array":
        return _arrays(_column(kind["items"], named))
    if name == "map":
        return _maps(parse_schema(kind))
    return _longs if name == "long" else named[name]


def _nullable(column: Column) -> Column:
    null, present = encode_value("int", 0), encode_value("int", 1)  # The union's branches.

    def encode(values: list[Any]) -> Iterable[bytes]:
        encoded = iter(column([value for value in values if value is not None]))
        return [null if value is None else present + next(encoded) for value in values]

    return encode


def _once_if_constant(column: Column) -> Column:
    """Many fields have one value throughout a file, if only null."""

    def encode(values: list[Any]) -> Iterable[bytes]:
        if len(values) > 1 and values[0] == values[-1] and values.count(values[0]) == len(values):
            return list(column(values[:1])) * len(values)
        return column(values)

    return encode


def _texts(present: Callable[[Any], bytes], null: bytes) -> Column:
    def start(length: int) -> bytes:
        return present(" " * length)[: -length or None]

    short = list(map(start, range(128)))
    return lambda values: [
        null
        if text is None
        else (short[n] if (n := len(b := text.encode())) < 128 else start(n)) + b
        for text in values
    ]


def _decimals(present: Callable[[Any], bytes], null: bytes, digits: int) -> Column:
    size = (10**digits).bit_length() // 8 + 1
    start = present(bytes(size))[:-size]
    return lambda values: [
        null if v is None else start + v.to_bytes(size, signed=True) for v in values
    ]


def _doubles(present: Callable[[Any], bytes], null: bytes) -> Column:
    start, pack = present(0.0)[: -_DOUBLE.size], _DOUBLE.pack
    return lambda values: [null if v is None else start + pack(v) for v in values]


def _recurring(present: Callable[[Any], bytes], null: bytes) -> Column:
    return partial(map, lru_cache(maxsize=2048)(present))


_SCALARS: dict[str, Any] = {"string": _texts, "bytes": _decimals, "double": _doubles}
_SCALARS |= dict.fromkeys(("int", "long", "boolean"), _recurring)


def _maps(schema: Any) -> Column:
    empty = encode_value(schema, {})
    return lambda maps: [encode_value(schema, entries) if entries else empty for entries in maps]


def _longs(values: list[int]) -> Iterable[bytes]:
    """As one array, cut up; its first and last numbers are counts."""
    return _LONG.findall(encode_value(_LONGS, values))[1:-1]


def _arrays(items: Column) -> Column:
    count = lru_cache(maxsize=1024)(partial(encode_value, "long"))
    end = count(0)

    def encode(arrays: list[list[Any]]) -> Iterable[bytes]:
        members = list(chain.from_iterable(arrays))
        if not members:
            return repeat(end, len(arrays))
        encoded = iter(items(members))
        return [
            b"".join((count(n), *islice(encoded, n), end)) if n else end for n in map(len, arrays)
        ]

    return encode
