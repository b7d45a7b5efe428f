"""The mapped fields of a record, a line item or a shipment."""

from collections.abc import Callable, Container
from copy import copy
from decimal import Decimal
from typing import Any

from lxml import etree

from freightfeed.extract.conversions import Convert, Style
from freightfeed.extract.flags import FlagCode, Flagged
from freightfeed.extract.numbers import SCALE
from freightfeed.extract.reads import Read
from freightfeed.extract.selectors import Surroundings
from freightfeed.extract.trie import Found
from freightfeed.extract.values import Scope
from freightfeed.mapping.canonical import Kind
from freightfeed.mapping.model import Source

Values = dict[str, Any]
Problems = list[tuple[str, Flagged]]


class Fields:
    def __init__(
        self, sources: dict[str, Source | None], kinds: dict[str, Kind], scope: Scope, style: Style
    ) -> None:
        self.if_absent: dict[str, Flagged | None] = {}
        """Each mapped field, with its flag unless it is optional."""
        self.ranges: dict[str, Callable[[Any], Flagged | None]] = {}
        self._readers: list[tuple[str, str | None, Convert | None, Read]] = []
        self._blank: Values = dict.fromkeys(sources) | dict.fromkeys(kinds)
        for name, source in sources.items():
            if source is None:
                continue
            own_style = style.of(name, kinds[name])
            read = scope.source(source, own_style)
            self._readers.append((name, *scope.first_slot(source, own_style), read))
            where = source.path if isinstance(source.path, str) else "any of its sources"
            missing = Flagged(FlagCode.MISSING, None, f"no value at {where}")
            self.if_absent[name] = None if source.optional else missing
            if source.min is not None or source.max is not None:
                self.ranges[name] = _range_check(source, kinds[name])

    def read(
        self, element: etree._Element, found: Found, around: Surroundings, problems: Problems
    ) -> Values:
        """Every field of the kind, None where it has no value. Adds to `problems`."""
        values = self._blank.copy()
        for name, slot, convert, read in self._readers:
            try:
                # Nearly every value is one text that the walk found; that case is spared a call.
                text = found.get(slot)
                if type(text) is str and (text := text.strip()):
                    value = values[name] = text if convert is None else convert(text)
                    if value is not None:
                        continue
                value = values[name] = read(element, found, around)
            except Flagged as flag:
                # Its traceback would keep the record's elements alive.
                problems.append((name, flag.with_traceback(None)))
            else:
                if value is None and (missing := self.if_absent[name]):
                    problems.append((name, missing))
        return values

    def without(self, names: Container[str]) -> "Fields":
        """The same, but leaving these fields null and unflagged."""
        fewer = copy(self)
        fewer._readers = [reader for reader in self._readers if reader[0] not in names]
        return fewer

    def out_of_range(self, values: Values) -> Problems:
        checked = ((name, check) for name, check in self.ranges.items() if values[name] is not None)
        return [(name, flag) for name, check in checked if (flag := check(values[name]))]


def _range_check(source: Source, kind: Kind) -> Callable[[Any], Flagged | None]:
    def check(value: Any) -> Flagged | None:
        number = Decimal(value).scaleb(-SCALE) if kind == "amount" else Decimal(repr(value))
        raw = f"{number.normalize():f}"
        if source.min is not None and number < source.min:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"below `min: {source.min}`")
        if source.max is not None and number > source.max:
            return Flagged(FlagCode.OUT_OF_RANGE, raw, f"above `max: {source.max}`")
        return None

    return check
