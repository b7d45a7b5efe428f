"""How a fixture's result differs from the expected one, with one line for each value."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from freightfeed.onboarding.fixtures import Result
from freightfeed.record.invoice import INVOICE

Difference = tuple[str, str, str]
"""A place, such as `records[0] (A1).total_amount`, the expected value and the actual one."""

_ABSENT = object()
_MAX_WIDTH = 160


def differences(expected: Result, actual: Result) -> list[Difference]:
    if ("refused" in expected) != ("refused" in actual):
        return [("result", _summary(expected), _summary(actual))]
    return list(_compare("", expected, actual))


def _summary(result: Result) -> str:
    if "refused" in result:
        return f"refusal ({result['refused']})"
    return f"{len(result['records'])} record(s)"


def _compare(place: str, expected: Any, actual: Any) -> Iterator[Difference]:
    if expected == actual:
        return
    if isinstance(expected, dict) and isinstance(actual, dict):
        # A field that the expected file lacks was added by a later release, and is no difference.
        is_record = place and not place.endswith(tuple(INVOICE.maps))
        for key in expected if is_record else actual | expected:
            inner = f"{place}.{key}" if place else key
            yield from _compare(inner, expected.get(key, _ABSENT), actual.get(key, _ABSENT))
    elif isinstance(expected, list) and isinstance(actual, list):
        if place.endswith(".flags"):
            yield from _unmatched(place, expected, actual)
            return
        for index, (old, new) in enumerate(zip_longest(expected, actual, fillvalue=_ABSENT)):
            yield from _compare(f"{place}[{index}]{_label(old) or _label(new)}", old, new)
    else:
        yield place, _shown(expected), _shown(actual)


def _unmatched(place: str, expected: list[Any], actual: list[Any]) -> list[Difference]:
    """Compare flags in any order, so that one new flag does not shift all the flags after it."""
    gone = [(place, _shown(flag), _shown(_ABSENT)) for flag in expected if flag not in actual]
    new = [(place, _shown(_ABSENT), _shown(flag)) for flag in actual if flag not in expected]
    return gone + new


def _label(item: Any) -> str:
    return f" ({item['invoice_id']})" if isinstance(item, dict) and item.get("invoice_id") else ""


def _shown(value: Any) -> str:
    if value is _ABSENT:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False)
    return text[:_MAX_WIDTH] + "..." if isinstance(value, dict) and text[_MAX_WIDTH:] else text
