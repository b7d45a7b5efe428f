"""Functions that read one value, and the ways to combine them."""

from collections.abc import Callable
from typing import Any

from lxml import etree

from freightfeed.extract.selectors import Surroundings
from freightfeed.extract.trie import Found

Read = Callable[[etree._Element, Found, Surroundings], Any]
"""Gives the value, or None if it is absent. Raises Flagged if it is there but unreadable."""


def first(reads: list[Read]) -> Read:
    def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
        for fallback in reads:
            if (value := fallback(element, found, around)) is not None:
                return value
        return None

    return read


def combined(parts: list[tuple[Read, bool]], combine: Callable[[list[Any]], Any]) -> Read:
    def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
        values = []
        for part, optional in parts:
            if (value := part(element, found, around)) is not None:
                values.append(value)
            elif not optional:
                return None
        return combine(values) if values else None

    return read


def negated(number: Read, condition: Read) -> Read:
    def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
        value = number(element, found, around)
        return -value if value and condition(element, found, around) else value

    return read


def only_when(value: Read, condition: Read) -> Read:
    def read(element: etree._Element, found: Found, around: Surroundings) -> Any:
        return value(element, found, around) if condition(element, found, around) else None

    return read
