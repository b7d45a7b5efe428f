"""Functions that read one value, and the ways to combine them."""

from collections.abc import Callable
from typing import Any

from freightfeed.extract.trie import Found
from freightfeed.xpath.nodes import Node

Read = Callable[[Node, Found], Any]
"""Gives the value, or None if it is absent. Raises Flagged if it is there but unreadable."""


def first(reads: list[Read]) -> Read:
    def read(node: Node, found: Found) -> Any:
        for fallback in reads:
            if (value := fallback(node, found)) is not None:
                return value
        return None

    return read


def combined(parts: list[tuple[Read, bool]], combine: Callable[[list[Any]], Any]) -> Read:
    def read(node: Node, found: Found) -> Any:
        values = []
        for part, optional in parts:
            if (value := part(node, found)) is not None:
                values.append(value)
            elif not optional:
                return None
        return combine(values) if values else None

    return read


def negated(number: Read, condition: Read) -> Read:
    def read(node: Node, found: Found) -> Any:
        value = number(node, found)
        return -value if value and condition(node, found) else value

    return read


def only_when(value: Read, condition: Read) -> Read:
    return lambda node, found: value(node, found) if condition(node, found) else None
