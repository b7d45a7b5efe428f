"""What is known of a carrier's files. Its JSON is a stored format.

To keep old baselines readable, add fields only with defaults, and to tuples only at their end.
Nothing here is changed in place: a new baseline shares the parts that stay the same.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

from freightfeed.shape.migration import migrated
from freightfeed.shape.rates import Rate
from freightfeed.shape.sizes import Size

LEARNING_FILES = 10
LEARNING_RECORDS = 1000


class Counts(NamedTuple):
    """How often each value was seen."""

    files: int = 0
    values: dict[str, int] = {}  # noqa: RUF012

    @property
    def trials(self) -> int:
        return sum(self.values.values())


Tally = Rate | Size | Counts


class Run(NamedTuple):
    """The evidence for one change, since it last stood at zero (CUSUM)."""

    score: float = 0
    """A sum of log-likelihood ratios."""
    total: float = 0
    """What was seen lately, such as hits, over `trials`."""
    trials: float = 0
    beside: float = 0
    """Likewise, of a second thing that may explain the first."""
    published: tuple[str, ...] = ()
    """The deliveries that added to it and were not held."""

    @property
    def recent(self) -> float:
        return self.total / self.trials


class Evidence(BaseModel):
    """What changes from file to file. Everything in it goes by a signal's `mark`."""

    model_config = ConfigDict(frozen=True)

    runs: dict[str, Run] = {}
    held: frozenset[str] = frozenset()
    """The signals that held a file, and were not accepted since."""
    warned: frozenset[str] = frozenset()
    """The warnings that were sent."""


class Baseline(BaseModel):
    """`Baseline()` is a carrier with no history. Tallies go by `topic` and then by name."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    """Raised by each accept or relearn."""
    files: int = 0
    records: int = 0
    rates: dict[str, dict[str, Rate]] = {}
    sizes: dict[str, dict[str, Size]] = {}
    counts: dict[str, dict[str, Counts]] = {}
    waived: frozenset[str] = frozenset()
    """Marks of what an operator has allowed: a missing field, say, or a layout left unread."""
    learned_by: str | None = None
    """An earlier release, whose built-in formats read some fields otherwise than today's."""
    evidence: Evidence = Field(default=Evidence(), exclude=True)
    """Stored apart, so that the much larger rest is written only while it is learned."""

    @property
    def learning(self) -> bool:
        return self.files < LEARNING_FILES or self.records < LEARNING_RECORDS

    def has_learned(self, tally: Tally | None) -> bool:
        """Whether a tally has seen enough. From then on only an operator changes it."""
        if tally is None or tally.files < LEARNING_FILES:
            return False
        # Few things are in all records, and those in most should be done when the baseline is.
        return tally.trials >= LEARNING_RECORDS / (1 if self.records < LEARNING_RECORDS else 2)

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return migrated(stored, mark)


def topic(name: str, record_type: str | None = None) -> str:
    """The key of a detector's tallies for one type of record, such as `fill|Invoice`."""
    return f"{name}|{record_type or ''}"


@lru_cache(maxsize=16_384)
def mark(*parts: str) -> str:
    """A short stand-in for a signal of any length, given its topic and its name."""
    return blake2b("|".join(parts).encode(), digest_size=8).hexdigest()
