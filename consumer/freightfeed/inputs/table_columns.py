"""The names of a table's columns, and which of those names a mapping reads."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.xpath.analysis import element_names

TABLE_TAG, ROW_TAG = "table", "row"

# The range holds symbols, such as circled digits, that are letters to Python but not to XML.
_OTHER_CHARACTERS = re.compile(r"[\W_\u2190-\u2bff]+")
_NUMBERED = re.compile(r"c([1-9][0-9]{0,5})")
_LONGEST_TITLE = 200


def column_name(title: str) -> str:
    """`Weight (lbs)` gives `weight_lbs`. A title without a letter or a digit gives no name."""
    plain = unicodedata.normalize("NFKC", title.strip()[:_LONGEST_TITLE]).lower()
    name = _OTHER_CHARACTERS.sub("_", plain).strip("_")
    return f"_{name}" if name[:1].isdigit() else name


def numbered_names(count: int) -> list[str]:
    return [f"c{place}" for place in range(1, count + 1)]


@dataclass(frozen=True, slots=True, kw_only=True)
class ExpectedColumns:
    """What one of a carrier's formats expects of a table."""

    format: str | None = None
    encoding: str = "utf-8"
    has_header: bool | None = None
    """None while a mapping is being drafted. Any table is then read."""
    spellings: dict[str, str] = field(default_factory=dict)
    """For each column that the mapping names, how the mapping spells that name."""
    fields: Sequence[frozenset[str]] = ()
    """For each field that is not optional, the columns that it can be read from."""
    invoice_number: frozenset[str] = frozenset()

    def names(self, titles: Sequence[str]) -> list[str]:
        """The XML element name for each column of this header."""
        names = map(column_name, titles)
        return [self.spellings.get(n, n) or f"c{place}" for place, n in enumerate(names, 1)]

    def fields_in(self, titles: Collection[str]) -> int:
        """How many of the fields have a column under this header; zero if fewer than half do."""
        names = {self.spellings.get(column_name(title)) for title in titles}
        found = sum(not columns.isdisjoint(names) for columns in self.fields)
        return found if 2 * found >= len(self.fields) else 0

    @property
    def least_width(self) -> int:
        """The number of cells that a row without a header needs."""
        numbered = filter(None, map(_NUMBERED.fullmatch, self.spellings))
        return max((int(name[1]) for name in numbered), default=0)


ANY_TABLE = (ExpectedColumns(),)


@lru_cache(maxsize=1024)
def expected_columns(mapping: Mapping) -> tuple[ExpectedColumns, ...]:
    """The expected columns of each of the carrier's formats that reads tables (`record: row`)."""
    formats = (
        _of_format(each)
        for each in mapping.each_format
        if [ROW_TAG] in each.record_steps or [TABLE_TAG, ROW_TAG] in each.record_steps
    )
    return tuple(each for each in formats if each.fields and (each.has_header or each.least_width))


def _of_format(mapping: Mapping) -> ExpectedColumns:
    by_field: dict[str, frozenset[str]] = {}
    needed = set()
    for path in mapping.paths:
        if names := frozenset(filter(_can_be_column, element_names(path.tree) - {ROW_TAG})):
            by_field[path.field] = by_field.get(path.field, frozenset()) | names
            if not (path.is_condition or path.field == "record" or _is_optional(path, mapping)):
                needed.add(path.field)
    spelled = sorted({name for names in by_field.values() for name in names}, key=len, reverse=True)
    definition = mapping.definition
    return ExpectedColumns(
        format=mapping.format,
        encoding=definition.encoding or "utf-8",
        has_header=definition.header,
        spellings={column_name(name): name for name in spelled},
        fields=[names for name, names in by_field.items() if name in needed or not needed],
        invoice_number=by_field.get("invoice_id", frozenset()),
    )


def _can_be_column(name: str) -> bool:
    """A mapping may keep the `_` that punctuation leaves at the end, as in `weight_lbs_`."""
    return name.rstrip("_") == column_name(name)


def _is_optional(path: MappedPath, mapping: Mapping) -> bool:
    """Whether the path's source, or any source that encloses it, is `optional` or has a default."""
    part: Any = mapping.definition
    for key in path.key.split("."):
        if isinstance(part, list) and not key.isdigit():
            part = part[0]  # A group with one source is written without a list.
        if isinstance(part, list):
            part = part[int(key)]
        elif key.isdigit():
            part = part.path[int(key)] if isinstance(getattr(part, "path", None), list) else part
        else:
            part = part.get(key) if isinstance(part, dict) else getattr(part, key, None)
        if getattr(part, "optional", False) or getattr(part, "default", None) is not None:
            return True
    return False
