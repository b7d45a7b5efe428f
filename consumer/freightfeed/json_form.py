"""Records as JSON: decimals as strings, and dates in ISO form."""

import json
from datetime import date
from decimal import Decimal
from typing import Any


def as_text(value: Any) -> str:
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0').ljust(2, '0')}"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    raise TypeError(f"{type(value).__name__} has no JSON form")


def as_json(data: Any, indent: int | None = None) -> str:
    """ASCII only, so that no text in it can act on a terminal."""
    return json.dumps(data, default=as_text, indent=indent)
