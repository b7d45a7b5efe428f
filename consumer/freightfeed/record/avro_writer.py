"""Generating a fast encoder function for one Avro schema.

fastavro takes about a microsecond a field, which would be half the time of reading a file. A
record's encoding is just its fields' encodings in order, and most of those bytes recur: a null, a
date, the union branch and length before a text. So fastavro encodes those parts once, and the
values' own bytes go between them. Values come in stored form: dates as days, decimals unscaled.
"""

import struct
from collections.abc import Callable
from functools import lru_cache, partial
from io import BytesIO
from typing import Any

from fastavro import parse_schema, schemaless_writer

from freightfeed.codegen import Code

Encode = Callable[[Any], bytes]
_SHORT = 128


def encode_value(schema: Any, value: Any) -> bytes:
    buffer = BytesIO()
    schemaless_writer(buffer, schema, value)
    return buffer.getvalue()


def record_encoder(fields: list[dict[str, Any]], named: dict[str, Encode] | None = None) -> Encode:
    """`named` holds the encoders of the record types that were defined so far."""
    named = {} if named is None else named
    code = Code("record")
    pieces = [
        _encoded(code, field["type"], f"record[{code.constant(field['name'])}]", named)
        for field in fields
    ]
    code.add(f"return b''.join(({', '.join(pieces)},))")
    return code.build()


def encode_array(members: list[bytes]) -> bytes:
    """An array of members that are encoded already."""
    return b"".join((_count(len(members)), *members, _count(0))) if members else _count(0)


def _encoded(code: Code, schema: Any, value: str, named: dict[str, Encode]) -> str:
    """The expression for a value's bytes."""
    if isinstance(schema, list):
        null, branch = (encode_value("int", index) for index in range(2))
        present = _present(code, schema[1], "value", branch, named)
        return f"({null!r} if (value := {value}) is None else {present})"
    return _present(code, schema, value, b"", named)


def _present(code: Code, schema: Any, value: str, branch: bytes, named: dict[str, Encode]) -> str:
    """`branch` says which of a union's types it is. An array's members are records."""
    name = schema["type"] if isinstance(schema, dict) else schema
    if name == "string":
        starts = [branch + _count(length) for length in range(_SHORT)]
        short = f"{code.constant(starts)}[size] + text"
        long = f"{branch!r} + {code.call(encode_value, repr('bytes'), 'text')}"
        return f"({short} if (size := len(text := {value}.encode())) < {_SHORT} else {long})"
    if name == "bytes":
        size = (10 ** schema["precision"]).bit_length() // 8 + 1
        if size == 8:  # Quicker, for the amounts.
            return _packed(code, branch + _count(size), ">{}sq", value)
        return f"{branch + _count(size)!r} + {value}.to_bytes({size}, signed=True)"
    if name == "double":
        return _packed(code, branch, "<{}sd", value)
    if name == "long":
        return f"{branch!r} + {code.call(encode_long, value)}"
    if name in ("int", "boolean"):
        return code.call(lru_cache(2048)(lambda own: branch + encode_value(name, own)), value)
    if name == "map":
        some = code.call(partial(encode_value, parse_schema(schema)), "value")
    else:
        members = f"map({code.constant(_member_encoder(schema['items'], named))}, value)"
        some = f"b''.join(({code.call(_count, 'len(value)')}, *{members}, {_count(0)!r}))"
    return f"{branch!r} + " * bool(branch) + f"({some} if (value := {value}) else {_count(0)!r})"


def _member_encoder(schema: Any, named: dict[str, Encode]) -> Encode:
    if isinstance(schema, str):
        return named[schema]
    return named.setdefault(schema["name"], record_encoder(schema["fields"], named))


def _packed(code: Code, start: bytes, layout: str, value: str) -> str:
    return code.call(struct.Struct(layout.format(len(start))).pack, repr(start), value)


def encode_long(number: int) -> bytes:
    """Avro's zigzag varint. It is not cached, since every record has a different index."""
    rest, encoded = (number << 1) ^ (number >> 63), bytearray()
    while rest > 0x7F:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    encoded.append(rest)
    return bytes(encoded)


_count = lru_cache(1024)(encode_long)
