"""Records as JSON, by functions that are generated from the record's schema.

They give the same text as `json_form.as_json`, several times as fast. They also take values in
their stored form, with dates as days and decimals unscaled, so `parse` need not decode the Avro
that it has just encoded.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii
from typing import Any

from freightfeed.codegen import Code
from freightfeed.json_form import as_text
from freightfeed.record.schema import invoice_schema

AsText = Callable[[Any], str]
_EPOCH = date(1970, 1, 1)


@lru_cache(2048)
def _date_text(value: Any) -> str:
    return as_text(_EPOCH + timedelta(value) if type(value) is int else value)


def _decimal_writer(scale: int) -> AsText:
    def write(value: Any) -> str:
        if type(value) is not int:
            return as_text(value)
        digits = str(value).zfill(scale + 1 + (value < 0))
        return f"{digits[:-scale]}.{digits[-scale : 2 - scale]}{digits[2 - scale :].rstrip('0')}"

    return write


def text_writer(kind: Any) -> AsText:
    """For a number, a boolean, a date or a time of this Avro type. The text has no quotes."""
    if isinstance(kind, dict):
        return _decimal_writer(kind["scale"]) if "scale" in kind else _date_text
    if kind == "double":
        return lambda value: repr(float(value))
    return ("false", "true").__getitem__ if kind == "boolean" else str


@cache
def json_writers() -> dict[str, AsText]:
    """The function for each type of record, such as `Invoice` or `Party`."""
    writers: dict[str, AsText] = {}
    _record_writer(invoice_schema(), writers)
    return writers


def _record_writer(schema: Any, writers: dict[str, AsText]) -> AsText:
    if isinstance(schema, str):
        return writers[schema]
    code, pieces = Code("record"), []
    for position, field in enumerate(schema["fields"]):
        start, kind = f'{", " if position else "{"}"{field["name"]}": ', field["type"]
        value = f"(value := record[{field['name']!r}])"
        if isinstance(kind, list):
            present = _present(code, start, kind[1], "value", writers)
            pieces.append(f"{start + 'null'!r} if {value} is None else {present}")
        else:
            pieces.append(_present(code, start, kind, value, writers))
    code.add(f"return ''.join(({', '.join(pieces)}, '}}'))")
    return writers.setdefault(schema["name"], code.build())


def _present(code: Code, start: str, kind: Any, value: str, writers: dict[str, AsText]) -> str:
    """The expression for `start` and the JSON of a value that is not null."""
    name = kind["type"] if isinstance(kind, dict) else kind
    if name == "array":
        members = f"map({code.constant(_record_writer(kind['items'], writers))}, value)"
        return f"{start + '['!r} + ', '.join({members}) + ']' if {value} else {start + '[]'!r}"
    if name == "map":
        return f"{start!r} + {code.call(json.dumps, 'value')} if {value} else {start + '{}'!r}"
    if name == "record":
        return f"{start!r} + {code.call(_record_writer(kind, writers), value)}"
    if name == "string":
        return f"{start!r} + {code.call(encode_basestring_ascii, value)}"
    text, quote = code.call(text_writer(kind), value), '"'
    return f"{start + quote!r} + {text} + {quote!r}" if name != kind else f"{start!r} + {text}"


def object_in_pieces(fields: Iterable[tuple[str, str | Iterable[str]]]) -> Iterator[str]:
    """Yield a JSON object in pieces, for one that is too large for memory.

    Each field comes with its JSON, or with the JSON of each member of a list that is not empty.
    """
    for index, (name, value) in enumerate(fields):
        yield f"{', ' if index else '{'}{json.dumps(name)}: "
        if isinstance(value, str):
            yield value
        else:
            for position, member in enumerate(value):
                yield f"{', ' if position else '['}{member}"
            yield "]"
    yield "}"
