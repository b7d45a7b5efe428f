"""Making one value of a path's matches."""

from collections.abc import Callable
from typing import Any

from freightfeed.extract.conversions import Convert, Style
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.numbers import AMOUNT_BOUND, too_precise

_UNREADABLE = dict.fromkeys(("amount", "weight", "number"), FlagCode.BAD_NUMBER)
_UNREADABLE["date"] = FlagCode.BAD_DATE


def value_of(match: Any, convert: Convert | None, style: Style) -> Any:
    if not isinstance(match, str):
        if style.kind != "prose":
            # XPath would run <Net>10</Net><Tax>2</Tax> together as 102.
            code = _UNREADABLE.get(style.kind, FlagCode.AMBIGUOUS)
            raise Flagged(code, None, "the element holds other elements; map one of them")
        match = "".join(match.itertext())
    text = match.strip()
    return (convert(text) if convert else text) if text else None


def pick(matches: list[Any], read: Callable[[Any], Any], style: Style) -> Any:
    ordered = reversed(matches) if style.pick == "last" else matches
    present = (value for value in map(read, ordered) if value is not None)
    if style.pick in ("first", "last"):
        return next(present, None)
    values = list(present)
    if not values:
        return None
    if style.pick == "sum":
        return total_of(values, style)
    # The same weight in two units differs in its last bits.
    distinct = {f"{value:.12g}" for value in values} if style.kind == "weight" else set(values)
    if len(distinct) > 1:
        texts = (match if isinstance(match, str) else match.text or "" for match in matches[:9])
        hint = f"{len(distinct)} different values match; narrow the path, or set `pick`"
        raise Flagged(FlagCode.AMBIGUOUS, " | ".join(text.strip() for text in texts), hint)
    return values[0]


def total_of(values: list[Any], style: Style) -> Any:
    total = sum(values)
    if style.kind == "amount" and abs(total) >= AMOUNT_BOUND:
        raise too_precise(None)
    return total
