"""Counting the traits of a field's values, such as "is zero" or "has five digits".

`shape` compares how common each trait is in a file with how common it was in the carrier's earlier
files. To add a trait, write its function here and give it a row in `shape/traits.py`. A trait's
name and variants are stored in baselines, so they must never hold any text of a file.
"""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final

from freightfeed.extract.values.plausibility import WORDS_FOR_NOTHING
from freightfeed.record.fields import MEASURES, Field
from freightfeed.record.flags import FlagCode
from freightfeed.record.invoice import PROFILED

Hits = int | dict[str, int]
"""How many values have the trait. A trait with variants, such as `form`, gives each one's count."""


def counted(values: list[Any]) -> dict[Any, int]:
    """Like `Counter(values)`, but several times as fast for a single value."""
    return {values[0]: 1} if len(values) == 1 else Counter(values)


class Column:
    """One field in a batch of invoices, or in all their shipments or charges."""

    def __init__(self, field: Field, values: list[Any], flags: dict[str, int]) -> None:
        self.field = field
        self.values = values
        """The values that are not null."""
        self.flags = flags
        """How many flags the field has, by their code."""
        self.absent_words = 0
        """How many values are null because the file has a word like N/A."""
        self.overused = 0
        """How many values are the number of three or more different invoices or shipments."""
        self._shapes: dict[bytes, int] | None = None

    def shapes(self) -> dict[bytes, int]:
        """Count the texts by pattern: digits become 9, letters A, and a leading zero stays 0."""
        if self._shapes is None:
            # XML cannot hold the bytes 0 and 1, so they mark a text's start and a leading zero.
            joined = "\0".join(["", *self.values]).encode("ascii", "replace")
            masked = joined.replace(b"\x000", b"\0\1").translate(_MASK)
            self._shapes = counted(masked.split(b"\0")[1:])
        return self._shapes


Count = Callable[[Column], Hits]
TRAITS_OF: Final[dict[str, dict[str, Count]]] = {name: {} for name in PROFILED}
"""For each field, by its name in a profile: its traits, with the functions that count them."""
OF_FLAGS: Final[set[str]] = set()
"""The traits that count only flags. They are skipped in the many columns that have none."""
VARIED: Final = ("form", "leading_zero")
MISSING_IN_MEMBER: Final = "missing_in_member"
"""Among a column's flags, it stands for `missing` on a shipment or a charge."""
_LONGEST_FORM = 40
_WORDS = WORDS_FOR_NOTHING | {
    "n.a.",
    "nil",
    "unknown",
    "undefined",
    "tbd",
    "tba",
    "#ref!",
    "#value!",
}
_PLACEHOLDERS = frozenset(
    [spelt for word in _WORDS for spelt in (word, word.upper(), word.title(), "NaN")]
    + [sign * length for sign in "0-?#*" for length in range(1, _LONGEST_FORM)]
    + [sign * length for sign in "9Xx" for length in range(3, _LONGEST_FORM)]
)
_FLAGS_WITH_OWN_TRAIT = ("missing", MISSING_IN_MEMBER, "implausible", "out_of_range", "unbalanced")
_MASK = bytes(
    ord("9" if c.isdigit() else "A" if c.isalpha() else {"\0": "\0", "\1": "0"}.get(c, "-"))
    for c in map(chr, range(256))
)


def trait(applies_to: Callable[[Field], bool], of_flags: bool = False) -> Callable[[Count], Any]:
    """Have the decorated function counted, under its own name, in the fields that it applies to.

    A label, such as a charge's category, has no traits, since it changes with the kind of freight.
    """

    def register(count: Count) -> None:
        for name, field in PROFILED.items():
            if applies_to(field) and not field.label:
                TRAITS_OF[name][count.__name__] = count
        if of_flags:
            OF_FLAGS.add(count.__name__)

    return register


def _is_identifier_or_code(field: Field) -> bool:
    return field.kind == "text" and bool(field.role or field.statistic)


@trait(lambda field: True, of_flags=True)
def unreadable(column: Column) -> Hits:
    return sum([n for code, n in column.flags.items() if code not in _FLAGS_WITH_OWN_TRAIT])


@trait(lambda field: True, of_flags=True)
def missing(column: Column) -> Hits:
    """Count gaps in shipments and charges, which the per-invoice fill rate does not show."""
    return column.flags.get(MISSING_IN_MEMBER, 0)


@trait(lambda field: field.role in ("identifier", "own_number"), of_flags=True)
def scientific(column: Column) -> Hits:
    return column.flags.get(FlagCode.IMPLAUSIBLE, 0)


@trait(lambda field: field.role in ("postal_code", "bill_date"), of_flags=True)
def implausible(column: Column) -> Hits:
    return column.flags.get(FlagCode.IMPLAUSIBLE, 0)


@trait(
    lambda field: field.statistic == "sizes" or field.kind in ("number", "count", "distance"),
    of_flags=True,
)
def out_of_range(column: Column) -> Hits:
    return column.flags.get(FlagCode.OUT_OF_RANGE, 0)


@trait(lambda field: field.kind in ("text", "code", "prose"))
def placeholder(column: Column) -> Hits:
    """A word such as N/A or UNKNOWN, or a filler such as 0, 99999 or XXXX."""
    found = list(filter(_PLACEHOLDERS.__contains__, column.values))
    if column.field.role == "postal_code":  # Unflagged zeros are valid in their country.
        found = [text for text in found if text.strip("0")]
    return column.absent_words + len(found)


@trait(
    lambda field: field.name == "total_amount" or field.kind in MEASURES or field.kind == "count"
)
def zero(column: Column) -> Hits:
    """A zero total that does not balance is left out, since `balances` already counts it."""
    return max(0, column.values.count(0) - column.flags.get(FlagCode.UNBALANCED, 0))


@trait(lambda field: field.name == "amount")
def zero_charge(column: Column) -> Hits:
    return column.values.count(0)


@trait(lambda field: field.name in ("total_amount", "amount") or field.kind == "weight")
def negative(column: Column) -> Hits:
    values = column.values
    return len([value for value in values if value < 0]) if values and min(values) < 0 else 0


@trait(lambda field: field.role == "own_number")
def overused(column: Column) -> Hits:
    return column.overused


@trait(_is_identifier_or_code)
def form(column: Column) -> Hits:
    return _by_form(column.shapes())


@trait(_is_identifier_or_code)
def leading_zero(column: Column) -> Hits:
    return _by_form({shape: n for shape, n in column.shapes().items() if shape.startswith(b"0")})


def _by_form(shapes: dict[bytes, int]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for shape, count in shapes.items():
        name = _form_of(shape[: _LONGEST_FORM + 1])
        counts[name] = counts.get(name, 0) + count
    return counts


@lru_cache(maxsize=4096)
def _form_of(shape: bytes) -> str:
    """A text's length and what it is made of, such as "5 digits" or "7 letters and digits"."""
    has_digits, has_letters = b"9" in shape or b"0" in shape, b"A" in shape
    if has_letters:
        parts = "letters and digits" if has_digits else "letters"
    else:
        parts = "digits and signs" if b"-" in shape else "digits"
    return f"{len(shape)} {parts}"
