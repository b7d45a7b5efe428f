"""The bound on a baseline's size, whatever names the files bring."""

import json
from collections.abc import Collection
from functools import cached_property

from freightfeed.shape.baseline import Baseline

MAX_BYTES = 3_000_000
"""For what is learned and its evidence. Marks have bounds of their own."""
MAX_TYPES = 100
SIGNAL_BYTES = 260
"""A signal's numbers, learned and in evidence."""
SIGNAL_COPIES = 3
"""Its name is stored with each of those, and while it settles."""
TYPE_SIGNALS = 40
"""The fields of a type, and its sizes over all currencies, which are always learned."""
VALUE_BYTES = 24


class Room:
    """The bytes that a baseline may still grow by. What finds no room is not learned."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._taken = 0

    def for_signal(self, record_type: str | None, name: str) -> bool:
        return self._take(_signals(record_type, [name]))

    def for_value(self, value: str) -> bool:
        return self._take(_values([value]))

    def for_type(self, name: str, types: int) -> bool:
        return types < MAX_TYPES and self._take(_type(name))

    def _take(self, size: int) -> bool:
        if self._used + self._taken + size > MAX_BYTES:
            return False
        self._taken += size
        return True

    @cached_property
    def _used(self) -> int:
        baseline = self._baseline
        used = _signals(None, [*baseline.envelope, *baseline.record_paths])
        used += _values(baseline.namespaces)
        lists = [baseline.envelope_codes]
        for name, known in baseline.types.items():
            currencies = [f"{field}|{c}" for field, sizes in known.sizes.items() for c in sizes]
            used += _type(name) + _signals(name, [*known.paths, *currencies])
            lists.append(known.codes)
        return used + sum(
            _signals(None, codes) + sum(map(_values, codes.values())) for codes in lists
        )


def _text(names: Collection[str]) -> int:
    """No less than their JSON in UTF-8, since escapes are longer."""
    return len(json.dumps(list(names)))


def _values(values: Collection[str]) -> int:
    return _text(values) + VALUE_BYTES * len(values)


def _signals(record_type: str | None, names: Collection[str]) -> int:
    each = SIGNAL_BYTES + SIGNAL_COPIES * _text([record_type or ""])
    return each * len(names) + SIGNAL_COPIES * _text(names)


def _type(name: str) -> int:
    return TYPE_SIGNALS * _signals(name, ["line_items.description"])
