"""A baseline while it is changed. It stays within its bound, whatever names the files bring."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from freightfeed.extract.profile import MAX_CODE_VALUES
from freightfeed.shape.baseline import Baseline, Counts, Tally
from freightfeed.shape.rates import Rate

Table = Literal["rates", "sizes", "counts"]
_MAX_BYTES = 3_000_000
_NUMBERS_BYTES = 200
"""What one tally's numbers may grow to."""


class Draft:
    def __init__(self, baseline: Baseline, **fields: Any) -> None:
        self._before, self._changed = baseline, fields
        self._topics: dict[tuple[Table, str], dict[str, Tally]] = {}
        self.waived = set(baseline.waived)
        self.closed: set[str] = set()
        """The marks of signals whose evidence an operator's decision has settled."""

    def result(self) -> Baseline:
        changed = self._changed | {"waived": frozenset(self.waived)}
        for (table, topic), tallies in self._topics.items():
            changed[table] = changed.get(table, getattr(self._before, table)) | {topic: tallies}
        return self._before.model_copy(update=changed)

    def get(self, table: Table, topic: str, name: str) -> Any:
        tallies = self._topics.get((table, topic))
        return (getattr(self._before, table).get(topic, {}) if tallies is None else tallies).get(
            name
        )

    def put(self, table: Table, topic: str, name: str, tally: Tally) -> None:
        if self.get(table, topic, name) or self._fits(topic + name):
            self._own(table, topic)[name] = tally

    def forget(self, table: Table, topic: str, names: Iterable[str]) -> None:
        for name in [name for name in names if self.get(table, topic, name)]:
            del self._own(table, topic)[name]

    def add_rate(self, topic: str, name: str, k: int, n: int, past: Rate | None = None) -> None:
        if (known := self.get("rates", topic, name)) is None:
            self.put("rates", topic, name, (past or Rate()).plus(k, n))
        elif not self._before.has_learned(known):
            self._own("rates", topic)[name] = known.plus(k, n)

    def add_counts(
        self, topic: str, name: str, new: Mapping[str, int], always: bool = False
    ) -> None:
        known = self.get("counts", topic, name) or Counts()
        if new and (always or not self._before.has_learned(known)):
            counts = Counter(known.values)
            for value, count in new.items():
                if value in counts or (len(counts) < 2 * MAX_CODE_VALUES and self._fits(value)):
                    counts[value] += count
            if counts:
                self.put("counts", topic, name, Counts(known.files + 1, dict(counts)))

    def _own(self, table: Table, topic: str) -> dict[str, Tally]:
        if (table, topic) not in self._topics:
            self._topics[table, topic] = dict(getattr(self._before, table).get(topic, {}))
        return self._topics[table, topic]

    def _fits(self, name: str) -> bool:
        self._free -= len(json.dumps(name)) + _NUMBERS_BYTES
        return self._free >= 0

    @cached_property
    def _free(self) -> int:
        before = self._before
        tallies = sum(len(t) for table in (before.rates, before.sizes) for t in table.values())
        return _MAX_BYTES - len(before.model_dump_json().encode()) - _NUMBERS_BYTES * tallies
