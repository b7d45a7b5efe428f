"""A file's profile: its structure and statistics. Of the file's values, only codes are quoted.

Paths are absolute and use local names: `/Batch/Invoice/Total/@currency`. A qualifier from the
mapping is added to its step: `/ediroot/transaction/segment[@Id=B3]`. Elements under `see_through`
are left out of the path.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from freightfeed.inputs.containers import SkippedMembers
from freightfeed.inputs.unread import Unread

BINS_PER_DECADE = 10
MAX_CODE_VALUES = 200
MAX_CODE_LENGTH = 40
Key = TypeVar("Key")


class Tally(Counter[Key]):
    """A Counter that is quick to create and pickle, since even a tiny profile has dozens."""

    __init__ = dict.__init__
    __reduce__ = object.__reduce__


CodeLists = dict[str, Counter[str]]
"""How often each value occurs, by the path or the field that has it."""


def note_code(lists: CodeLists, path: str, text: str | None) -> None:
    if code := (text or "").strip()[:MAX_CODE_LENGTH]:
        codes = lists.get(path) or lists.setdefault(path, Tally())
        if len(codes) < MAX_CODE_VALUES or code in codes:
            codes[code] += 1


@dataclass(frozen=True)
class PathCount:
    count: int = 0
    """How often the path occurs."""
    records: int = 0
    """Records that have it at least once."""


@dataclass(slots=True)
class Fill:
    """How often a mapped field got a value, per record.

    A field of line items or shipments is filled in a record when any of them has it.
    """

    records: int = 0
    """Records that could have had it: for `line_items.*`, those with line items."""
    filled: int = 0
    trailing_empty: int = 0
    """How many consecutive records at the end of the file lack the field."""
    out_of_range: int = 0
    """Values outside the mapping's `min` and `max`."""
    flagged: int = 0
    """Nulls that have a flag."""

    def __reduce__(self) -> tuple[type["Fill"], tuple[int, ...]]:
        """Pickles several times as fast as the default, which matters for small files."""
        counts = self.records, self.filled, self.trailing_empty, self.out_of_range, self.flagged
        return Fill, counts


class Spelling(NamedTuple):
    """How many decimals an amount or a weight is written with, and how large it is."""

    currency: str
    decimals: int
    significant: int
    """The last decimal place that is not 0 in the value or in one of its charges.

    For example, it is 1 for 12.50, and -2 for 300.
    """
    size: int
    """The value's bin, as in `magnitudes`."""
    beside: int | None
    """For an amount, the bin of the invoice's weight. For a weight, the bin of its total."""


@dataclass  # With slots, it would take several times as long to pickle.
class RecordProfile:
    """The published records of one type."""

    records: int = 0
    paths: dict[str, PathCount] = field(default_factory=dict)
    """The record element and all within it."""
    fills: dict[str, Fill] = field(default_factory=dict)
    """By mapped field: `total_amount`, `line_items`, `line_items.amount`. Shipments' fields count
    under their top-level names."""
    magnitudes: dict[str, dict[str, Counter[int]]] = field(default_factory=dict)
    """Field, then currency ("" for weights and for none), then how many non-zero values fall in
    each bin `floor(BINS_PER_DECADE * log10(abs(value)))`."""
    codes: dict[str, Counter[str]] = field(default_factory=dict)
    """Occurrences of each value, by code field (`currency`, `line_items.code`) or watched path.
    A list keeps its first MAX_CODE_VALUES values, each cut to MAX_CODE_LENGTH."""
    spellings: dict[str, Counter[Spelling]] = field(default_factory=dict)
    """By amount or weight at the invoice's top level, without zeros."""
    days: dict[str, Counter[int]] = field(default_factory=dict)
    """By date field, as days since 1970."""
    balances: Counter[str] = field(default_factory=Tally)
    """Counts of invoices that balance (`sound`), that do not and have a total of zero (`zero`), and
    that do not and have another total (`gap`)."""
    shipments: int = 0
    """An invoice that is not consolidated counts as one."""
    values: dict[str, int] = field(default_factory=dict)
    """By field: how many invoices, shipments or charges have a value or a flag there."""
    traits: dict[tuple[str, str], int] = field(default_factory=dict)
    """How many of those `values` have a trait, by the trait and the field. The variant of a trait
    follows the field: `("form", "dest_zip|5 digits")`. A count of zero is left out."""
    first_numbers: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For the invoice number and the PRO: hashes of the file's first value and its invoice."""


@dataclass
class Profile:
    types: dict[str, RecordProfile] = field(default_factory=dict)
    """By record type. Empty for a file that was read without a mapping."""
    envelope: dict[str, int] = field(default_factory=dict)
    """Occurrences of each path outside the records."""
    envelope_codes: dict[str, Counter[str]] = field(default_factory=dict)
    """Values of watched paths outside the records."""
    unread: list[Unread] = field(default_factory=list)
    """The members that may hold invoices but gave no record. Only the first profile lists them."""
    namespaces: set[str] = field(default_factory=set)
    """The namespaces of the file's elements. "" stands for elements without a namespace."""
    skipped: int = 0
    """Records that the mapping skips. They count nowhere else."""

    @property
    def records(self) -> int:
        return sum(profile.records for profile in self.types.values())

    @property
    def path_count(self) -> int:
        return len(set(self.envelope).union(*(profile.paths for profile in self.types.values())))


@dataclass
class Profiles:
    """The profiles of one stored file."""

    by_format: dict[str | None, Profile]
    """A profile for each format that the file has records in, and always at least one.

    The key is None if the mapping has no `formats`.
    """
    skipped_members: SkippedMembers = field(default_factory=SkippedMembers)

    @property
    def records(self) -> int:
        return sum(profile.records for profile in self.by_format.values())

    @property
    def skipped(self) -> int:
        return sum(profile.skipped for profile in self.by_format.values())

    @property
    def elements(self) -> int:
        """The file's record elements, whether they are invoices or are skipped."""
        return self.records + self.skipped
