"""Making a new baseline from an old one, which stays as it is.

A baseline has three tables, each by topic and then by name. A topic's tallies are copied when the
first of them changes, and the new baseline shares all other topics with the old one.

Files choose the names, so they could make a baseline too large for a Kafka message. Each new name
is charged against a budget of bytes, and once that is spent, new names are dropped.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from freightfeed.extract.profile import MAX_CODE_VALUES
from freightfeed.shape.baseline import Baseline, Counts, Tally
from freightfeed.shape.rates import Rate, with_file

Table = Literal["rates", "sizes", "counts"]
_MAX_BYTES = 3_000_000
_NUMBERS_BYTES = 200
"""What one tally's numbers may grow to."""
_NO_COUNTS = Counts()


class BaselineBuilder:
    def __init__(self, baseline: Baseline, **fields: Any) -> None:
        """`fields` replace the baseline's own."""
        self._old, self._fields = baseline, fields
        self._copies: dict[tuple[Table, str], dict[str, Tally]] = {}
        self.waived = set(baseline.waived)
        self.closed: set[str] = set()
        """The marks of signals whose evidence an operator's decision has settled."""

    def result(self) -> Baseline:
        update = dict(self._fields)
        if self.waived != self._old.waived:
            update["waived"] = frozenset(self.waived)
        for (table, topic), tallies in self._copies.items():
            update[table] = update.get(table, getattr(self._old, table)) | {topic: tallies}
        return self._old.model_copy(update=update) if update else self._old

    def get(self, table: Table, topic: str, name: str) -> Any:
        return self._readable(table, topic).get(name)

    def put(self, table: Table, topic: str, name: str, tally: Tally) -> None:
        if name in self._readable(table, topic) or self._charge(topic + name):
            self._writable(table, topic)[name] = tally

    def forget(self, table: Table, topic: str, names: Iterable[str]) -> None:
        for name in self._readable(table, topic).keys() & names:
            del self._writable(table, topic)[name]

    def add_rates(self, topic: str, seen: Iterable[tuple[str, int, int]]) -> None:
        """Add one file's hits and trials, by name, to the rates that are still being learned."""
        known, has_learned = self._readable("rates", topic), self._old.has_learned
        grown = {}
        for name, hits, trials in seen:
            if (rate := known.get(name)) is None:
                self.put("rates", topic, name, Rate().plus(hits, trials))
            elif not has_learned(rate):
                grown[name] = with_file(rate, hits, trials)
        if grown:
            self._writable("rates", topic).update(grown)

    def add_counts(
        self, topic: str, name: str, new: Mapping[str, int], *, even_if_learned: bool = False
    ) -> None:
        """Add one file's occurrences of each value."""
        known = self.get("counts", topic, name) or _NO_COUNTS
        if not new or (self._old.has_learned(known) and not even_if_learned):
            return
        counts = dict(known.values)
        for value, count in new.items():
            if value in counts or (len(counts) < 2 * MAX_CODE_VALUES and self._charge(value)):
                counts[value] = counts.get(value, 0) + count
        if counts:
            self.put("counts", topic, name, Counts(known.files + 1, counts))

    def _readable(self, table: Table, topic: str) -> Mapping[str, Any]:
        copy = self._copies.get((table, topic))
        return getattr(self._old, table).get(topic, {}) if copy is None else copy

    def _writable(self, table: Table, topic: str) -> dict[str, Tally]:
        if (table, topic) not in self._copies:
            self._copies[table, topic] = dict(self._readable(table, topic))
        return self._copies[table, topic]

    def _charge(self, name: str) -> bool:
        """Whether the budget has room for a tally of this name."""
        self._free_bytes -= len(json.dumps(name)) + _NUMBERS_BYTES
        return self._free_bytes >= 0

    @cached_property
    def _free_bytes(self) -> int:
        old = self._old
        tallies = sum(len(each) for table in (old.rates, old.sizes) for each in table.values())
        return _MAX_BYTES - len(old.model_dump_json().encode()) - _NUMBERS_BYTES * tallies
