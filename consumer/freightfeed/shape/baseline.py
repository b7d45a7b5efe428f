"""What is known of a carrier's files. Its JSON is a stored format.

A baseline is made of tallies, each of which sums up one thing over the learned files: a `Rate` of a
trait, a `Size` of amounts or weights, or the `Counts` of a code list's values. A tally is stored by
its table, its section and its name, as in `rates["fill|Invoice"]["total_amount"]`.

To keep old baselines readable, add fields only with defaults, and to tuples only at their end.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from freightfeed.extract.profile.counts import MAX_CODE_VALUES
from freightfeed.shape.rates import Rate
from freightfeed.shape.sizes import Size

LEARNING_FILES = 10
LEARNING_RECORDS = 1000
_RECENT_TRIALS, _NO_RATE = 100, Rate()
_MAX_BYTES, _NUMBERS_BYTES = 3_000_000, 200
"""The most that a baseline's JSON may take, and the room that is kept for one tally's numbers."""
Name = TypeVar("Name")
Table = Literal["rates", "sizes", "counts"]


class Counts(NamedTuple):
    """How often each value was seen."""

    files: int = 0
    values: dict[str, int] = {}  # noqa: RUF012

    @property
    def trials(self) -> int:
        return sum(self.values.values())


Tally = Rate | Size | Counts


class Run(NamedTuple):
    """The evidence for one change, added up over the files since its score was last zero."""

    score: float = 0
    """A sum of log-likelihood ratios."""
    total: float = 0
    """What the latest files had, such as their hits. Divided by `trials`, it gives `recent`."""
    trials: float = 0
    beside: float = 0
    """A detector's own extra count, such as swapped dates. It is added up like `total`."""
    published: tuple[str, ...] = ()
    """The ids of the deliveries that raised the score and were not held."""

    @property
    def recent(self) -> float:
        return self.total / self.trials if self.trials else 0.0

    def plus(self, file: "Run") -> "Run":
        """Add a file. Earlier counts are scaled down, so that `recent` reflects new files."""
        score, total, trials, beside, published = self
        if trials > _RECENT_TRIALS:
            kept = _RECENT_TRIALS / trials
            total, trials, beside = kept * total, kept * trials, kept * beside
        score, total = score + file.score, total + file.total
        return Run(score, total, trials + file.trials, beside + file.beside, published)


class Evidence(BaseModel):
    """The part of a baseline that goes on changing from file to file.

    A *signal* is the `short_hash` of one thing that may change, such as "weights are zero".
    """

    model_config = ConfigDict(frozen=True)

    runs: dict[str, Run] = {}
    held: frozenset[str] = frozenset()
    """The signals that held a file, and were not accepted since."""
    warned: frozenset[str] = frozenset()
    """The `Finding.key` of each warning that was sent."""
    numbers: dict[str, tuple[tuple[str, str], ...]] = {}
    """The `first_numbers` of the latest small files that were published, by type and field."""


class Baseline(BaseModel):
    """`Baseline()` is a carrier with no history."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    """Raised by each accept or relearn."""
    files: int = 0
    records: int = 0
    rates: dict[str, dict[str, Rate]] = {}
    sizes: dict[str, dict[str, Size]] = {}
    counts: dict[str, dict[str, Counts]] = {}
    waived: frozenset[str] = frozenset()
    """The `short_hash` of each thing that an operator has allowed, such as a missing field."""
    learned_by: str | None = None
    """Set if an earlier release learned the baseline. Only `delivery.state` acts on it."""
    evidence: Evidence = Field(default=Evidence(), exclude=True)
    """Stored under its own key, so that the large tallies are not rewritten for every file."""

    @property
    def learning(self) -> bool:
        return self.files < LEARNING_FILES or self.records < LEARNING_RECORDS

    def has_learned(self, tally: Tally) -> bool:
        """Whether a tally has enough files and trials. After that, only an operator changes it."""
        return tally.files >= LEARNING_FILES and tally.trials >= self._enough_trials()

    def still_learning(self, rates: Mapping[Name, Rate]) -> list[Name]:
        """The names of the rates for which `has_learned` is false."""
        enough = self._enough_trials()
        return [name for name, r in rates.items() if r.trials < enough or r.files < LEARNING_FILES]

    def _enough_trials(self) -> int:
        # Many tallies count most records, but not all. They should finish learning together with
        # the baseline, so once the baseline has enough records, half as many trials suffice.
        return LEARNING_RECORDS if self.records < LEARNING_RECORDS else LEARNING_RECORDS // 2

    def has_same_tallies(self, other: "Baseline") -> bool:
        """Whether the two differ in nothing but their evidence."""
        return vars(self) | {"evidence": other.evidence} == vars(other)


def section(name: str, record_type: str | None = None) -> str:
    """The key of a detector's tallies for one type of record, such as `fill|Invoice`."""
    return f"{name}|{record_type or ''}"


@lru_cache(maxsize=16_384)
def short_hash(*parts: str) -> str:
    """A short key for a section and a name of any length. It is stored, so it cannot change."""
    return blake2b("|".join(parts).encode(), digest_size=8).hexdigest()


class BaselineBuilder:
    """Makes a new baseline from an old one. Only the sections that change are copied.

    Tallies are named after a file's paths and codes, so a file with very many of them could make a
    baseline too large for a Kafka message. Each new name is therefore charged against a budget of
    bytes. Once the budget is spent, new names are dropped.
    """

    def __init__(self, baseline: Baseline, **fields: Any) -> None:
        """`fields` replace the baseline's own."""
        self._old, self._fields = baseline, fields
        self._copies: dict[tuple[Table, str], dict[str, Tally]] = {}
        self.waived = set(baseline.waived)
        self.closed: set[str] = set()
        """The signals, and the keys of the warnings, that an operator's decision has settled."""

    def result(self) -> Baseline:
        update = dict(self._fields)
        if self.waived != self._old.waived:
            update["waived"] = frozenset(self.waived)
        for (table, section), tallies in self._copies.items():
            update[table] = update.get(table, getattr(self._old, table)) | {section: tallies}
        return self._old.model_copy(update=update) if update else self._old

    def get(self, table: Table, section: str, name: str) -> Any:
        return self._readable(table, section).get(name)

    def is_complete(self, table: Table, section: str, name: str) -> bool:
        """Whether the tally is learned, so that there is no need to count the file for it."""
        tally = getattr(self._old, table).get(section, {}).get(name)
        return tally is not None and self._old.has_learned(tally)

    def put(self, table: Table, section: str, name: str, tally: Tally) -> None:
        if name in (copy := self._copies.get((table, section), {})):
            copy[name] = tally
        elif name in self._readable(table, section) or self._charge(section + name):
            self._writable(table, section)[name] = tally

    def forget(self, table: Table, section: str, names: Iterable[str]) -> None:
        for name in self._readable(table, section).keys() & names:
            del self._writable(table, section)[name]

    def add_rates(self, section: str, seen: Iterable[tuple[str, int, int]]) -> None:
        """Add one file's hits and trials, by name, to the rates that are still being learned."""
        known = self._readable("rates", section)
        for name, hits, trials in seen:
            if not self._old.has_learned(rate := known.get(name, _NO_RATE)):
                self.put("rates", section, name, rate.plus(hits, trials))

    def add_counts(
        self, section: str, name: str, new: Mapping[str, int], *, even_if_learned: bool = False
    ) -> None:
        """Add one file's occurrences of each value."""
        known = self.get("counts", section, name) or Counts()
        if not new or (self._old.has_learned(known) and not even_if_learned):
            return
        counts = dict(known.values)
        for value, count in new.items():
            if value in counts or (len(counts) < 2 * MAX_CODE_VALUES and self._charge(value)):
                counts[value] = counts.get(value, 0) + count
        if counts:
            self.put("counts", section, name, Counts(known.files + 1, counts))

    def _readable(self, table: Table, section: str) -> Mapping[str, Any]:
        copy = self._copies.get((table, section))
        return getattr(self._old, table).get(section, {}) if copy is None else copy

    def _writable(self, table: Table, section: str) -> dict[str, Tally]:
        if (table, section) not in self._copies:
            self._copies[table, section] = dict(self._readable(table, section))
        return self._copies[table, section]

    def _charge(self, name: str) -> bool:
        """Whether the budget has room for a tally of this name."""
        self._free_bytes -= len(json.dumps(name)) + _NUMBERS_BYTES
        return self._free_bytes >= 0

    @cached_property
    def _free_bytes(self) -> int:
        old = self._old
        tallies = sum(len(each) for table in (old.rates, old.sizes) for each in table.values())
        return _MAX_BYTES - len(old.model_dump_json().encode()) - _NUMBERS_BYTES * tallies
