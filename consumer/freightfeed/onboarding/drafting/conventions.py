"""How the samples write dates, numbers and units. The draft flags values that stay ambiguous."""

import re
from dataclasses import dataclass, field
from typing import Any

from freightfeed.extract.values.dates import fitting_formats
from freightfeed.mapping.units import POUNDS_PER_UNIT
from freightfeed.onboarding.drafting.columns import Column, amounts_by_mark, is_iso_date
from freightfeed.onboarding.drafting.vocabulary import normalise
from freightfeed.onboarding.yaml_text import UNDECIDED, comment, entry, examples, todo

_WITH_UNIT = re.compile(r"(.*[0-9])\s([A-Za-z]+\.?)")


def date_lines(columns: list[Column]) -> list[str]:
    texts = [text for column in columns for text in column.values if not is_iso_date(text)]
    # Dates of one form are judged together: 03/25/2026 shows that 03/04/2026 is in March.
    styles: dict[str, dict[str, list[str]]] = {}
    for text in texts:
        if fitting := fitting_formats(text):
            marks = re.sub(r"[0-9]+", "9", re.sub(r"[^\W\d]+", "a", text))
            styles.setdefault(marks, {})[text] = fitting
    settled, lines = [], []
    for style in styles.values():
        seen = list(dict.fromkeys(pattern for fitting in style.values() for pattern in fitting))
        shared = [p for p in seen if all(p in fitting for fitting in style.values())]
        if len({pattern.replace("%B", "%b") for pattern in shared}) == 1:
            settled += shared
            continue
        lines.append(todo(f"date_formats: {examples(list(style))} can be read in several ways."))
        lines.append(
            comment("Such dates are flagged. Ask the carrier, and use one of these lines:")
        )
        lines += [comment(entry("date_formats", [pattern])) for pattern in shared or seen]
    if unknown := [text for text in texts if not fitting_formats(text)]:
        lines.append(todo(f"date_formats: list the strptime pattern of {examples(unknown)}."))
    return [*lines, entry("date_formats", settled)] if settled else lines


@dataclass(frozen=True, slots=True)
class NumberStyle:
    lines: list[str] = field(default_factory=list)
    mark: str | None = "."
    """The decimal mark, if the samples settle it."""
    mixed: bool = False
    """Whether each field needs `own_notation`."""


def _marks(column: Column) -> tuple[set[str], list[str]]:
    """The decimal marks that values such as 1.50 prove, and the ambiguous values, such as 1,234."""
    numbers = [match[1] if (match := _WITH_UNIT.fullmatch(t)) else t for t in column.values]
    read = {text: amounts_by_mark(text) for text in numbers}
    proven = {mark for found in read.values() if len(found) == 1 for mark in found}
    return proven, [text for text, found in read.items() if len(set(found.values())) > 1]


def _refusing_notation(doubtful: list[str]) -> dict[str, str]:
    """Separators under which an ambiguous 1,234 or 1.234 is flagged, not guessed at."""
    mark = "." if "," in doubtful[0] else ","
    return {"decimal_separator": mark, "thousands_separator": ""}


def number_notation(columns: list[Column]) -> NumberStyle:
    found = [_marks(column) for column in columns]
    proven = {mark for marks, _ in found for mark in marks}
    doubtful = [text for _, texts in found for text in texts]
    if len(proven) == 1:
        mark = proven.pop()
        return NumberStyle([entry("decimal_separator", mark)] if mark == "," else [], mark)
    if proven or len({"," in text for text in doubtful}) > 1:
        note = comment("The samples use both decimal marks, so each field has its own.")
        return NumberStyle([note], None, mixed=True)
    if not found:
        return NumberStyle()
    doubtful = doubtful or ["1,250"]
    lines = [
        todo("decimal_separator: no sample shows the decimal mark."),
        comment(f"In {examples(doubtful[:1])}, does the separator mark decimals or thousands?"),
        comment("With the next two lines, such a number is flagged. Put the carrier's real"),
        comment("decimal mark in the first line, and delete the second line."),
        *(entry(key, value) for key, value in _refusing_notation(doubtful).items()),
    ]
    return NumberStyle(lines, None)


def proves_its_mark(column: Column) -> bool:
    return len(_marks(column)[0]) == 1


def contradicts_itself(column: Column) -> bool:
    """Whether the column has both 1,234 and 1.234, and no other value shows its decimal mark."""
    proven, doubtful = _marks(column)
    return len(proven) != 1 and len({"," in text for text in doubtful}) > 1


def own_notation(column: Column) -> dict[str, str]:
    proven, doubtful = _marks(column)
    if len(proven) == 1:
        return {"decimal_separator": proven.pop()}
    return _refusing_notation(doubtful) if doubtful else {}


def weight_source(weight: Column, columns: list[Column]) -> dict[str, Any]:
    """The weight's `path` and `unit`. A weight without `unit` would be taken for pounds."""
    if all(map(_WITH_UNIT.fullmatch, weight.values)):
        parts = (
            f"substring-{side}(normalize-space({weight.path}), ' ')" for side in ("before", "after")
        )
        if all(text.count(" ") == 1 for text in weight.values):
            return dict(zip(("path", "unit"), parts, strict=True))
    parent = weight.path.rpartition("/")[0]
    units = [
        column
        for column in columns
        if column.path.rpartition("/")[0] == weight.path
        or (column.path.rpartition("/")[0] == parent and "weight" in normalise(column.path))
        if column.path != weight.path
        and (
            "unit" in normalise(column.path)
            or column.mostly(lambda t: t.lower() in POUNDS_PER_UNIT)
        )
    ]
    named = normalise(weight.path).rpartition(" ")[2]
    if len(units) == 1:
        return {"path": weight.path, "unit": units[0].path}
    return {
        "path": weight.path,
        "unit": {"value": named} if named in POUNDS_PER_UNIT else UNDECIDED,
    }
