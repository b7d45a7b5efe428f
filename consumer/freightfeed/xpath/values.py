"""XPath's texts, numbers and booleans, and the conversions between them."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from itertools import accumulate
from math import isinf, isnan, nan
from typing import Any

from freightfeed.text_cache import cached
from freightfeed.xpath.nodes import Nodes
from freightfeed.xpath.shared import derived
from freightfeed.xpath.types import BOOLEAN, NODES, NUMBER, TEXT
from freightfeed.xpath.windows import Window

_NUMBER = re.compile(r"\s*-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\s*")


def number(text: str) -> float:
    return float(text.strip()) if _NUMBER.fullmatch(text) else nan


def tidied(text: str) -> str:
    """The text with single spaces, and with each accent composed with its letter."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@cached
def folded(text: str) -> str:
    """Normalise spacing and case, so that a code such as `e` matches `E` in a condition."""
    return tidied(text).upper()


def first_text(nodes: Nodes) -> str:
    return nodes[0].text() if nodes else ""


def _written(value: float) -> str:
    if isnan(value) or isinf(value):
        return "NaN" if isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return f"{Decimal(f'{value + 0.0:.15g}'):f}"


CONVERSIONS: dict[tuple[str, str], Callable[[Any], Any]] = {
    (NODES, TEXT): first_text,
    (NODES, NUMBER): lambda nodes: number(first_text(nodes)),
    (NODES, BOOLEAN): bool,
    (TEXT, NUMBER): number,
    (TEXT, BOOLEAN): bool,
    (NUMBER, TEXT): _written,
    (NUMBER, BOOLEAN): lambda value: bool(value) and not isnan(value),
    (BOOLEAN, TEXT): lambda value: "true" if value else "false",
    (BOOLEAN, NUMBER): float,
}


def total(nodes: Nodes) -> float:
    if type(nodes) is Window:
        if nodes.start == 0:
            return nodes.whole.derive(_running_totals)[nodes.stop]
        return nodes.whole.derive(_remaining_totals)[len(nodes)]
    return derived(nodes, _running_totals)[-1]


def _running_totals(nodes: Nodes) -> list[float]:
    return [0.0, *accumulate(number(node.text()) for node in nodes)]


def _remaining_totals(nodes: Nodes) -> list[float]:
    return _running_totals(nodes[::-1])
