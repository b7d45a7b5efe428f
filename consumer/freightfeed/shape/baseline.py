"""What is known of a carrier's files. Its JSON is a stored format.

To keep old baselines readable, add fields only with defaults, and to tuples only at their end.
Nothing here is changed in place: a new baseline shares the parts that stay the same.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from freightfeed.shape.rates import Rate
from freightfeed.shape.sizes import Size

LEARNING_FILES = 10
LEARNING_RECORDS = 1000
LEARNING_TIME = timedelta(days=30)
MAX_MARKS = 12_000
MAX_COUNTS = 1000
RECORD_VERSION = 2
"""Raised by a release that reads some field otherwise than the one before."""


class Evidence(NamedTuple):
    """One signal's running log-likelihood sums (CUSUM), over the files judged so far."""

    gone: float = 0
    fall: float = 0
    rise: float = 0
    recent_total: float = 0
    """Hits, or shifts in decades, since the larger of `fall` and `rise` left zero."""
    recent_trials: float = 0

    @property
    def recent(self) -> float:
        return self.recent_total / self.recent_trials


@dataclass(frozen=True, slots=True, kw_only=True)
class TypeBaseline:
    """The learned records of one type."""

    files: int = 0
    records: int = 0
    paths: dict[str, Rate] = field(default_factory=dict)
    """A path's trials are the records that have its parent."""
    fills: dict[str, Rate] = field(default_factory=dict)
    sizes: dict[str, dict[str, Size]] = field(default_factory=dict)
    """By field, then currency."""
    codes: dict[str, dict[str, int]] = field(default_factory=dict)


class Baseline(BaseModel):
    """`Baseline()` is a carrier with no history."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    """Raised by each accept or relearn."""
    record_version: int = 1
    learning: bool = True
    started_at: datetime | None = None
    """When the first file was learned."""
    files: int = 0
    records: int = 0

    types: dict[str, TypeBaseline] = {}
    record_paths: dict[str, Rate] = {}
    """The record elements, out of all records."""
    envelope: dict[str, Rate] = {}
    """Paths outside the records. Every record of a file shares them."""
    envelope_codes: dict[str, dict[str, int]] = {}
    namespaces: frozenset[str] = frozenset()

    evidence: dict[str, Evidence] = {}
    """By signal. One with no evidence has no entry."""
    empty_runs: dict[str, int] = {}
    """By a signal's mark: the latest records in a row that lacked a required field."""
    code_warnings: dict[str, int] = {}
    """By a code list's mark: the files that were warned of new values in it."""
    settling: frozenset[str] = frozenset()
    """Signals that an accept started afresh, and that have their own time of learning."""
    held: frozenset[str] = frozenset()
    """Marks of the signals that held a file and were not accepted since."""
    waived: frozenset[str] = frozenset()
    """Marks of the mapping's own demands that an operator has waived."""
    warned: frozenset[str] = frozenset()
    """Marks of the warnings that were sent."""


def is_enough(files: int, records: int) -> bool:
    return files >= LEARNING_FILES and records >= LEARNING_RECORDS


def signal(topic: str, record_type: str | None, name: str = "") -> str:
    """The stored name of something that is watched, such as `fill|Invoice|total_amount`."""
    return f"{topic}|{record_type or ''}|{name}"


def mark(name: str) -> str:
    """A short stand-in for a name of any length."""
    return blake2b(name.encode(), digest_size=8).hexdigest()


def waiver(record_type: str, field: str) -> str:
    """The mark of a field that an operator has accepted as gone."""
    return mark(signal("required", record_type, field))


def newest(counts: dict[str, int]) -> dict[str, int]:
    return counts if len(counts) <= MAX_COUNTS else dict(list(counts.items())[-MAX_COUNTS:])


def with_marks(marks: frozenset[str], new: Iterable[str]) -> frozenset[str]:
    """Both, except that a full set forgets some earlier marks."""
    fresh = set(new) - marks
    if not fresh:
        return marks
    if len(marks) + len(fresh) <= MAX_MARKS:
        return marks | fresh
    return frozenset([*sorted(fresh), *sorted(marks)[: MAX_MARKS // 2]][:MAX_MARKS])
