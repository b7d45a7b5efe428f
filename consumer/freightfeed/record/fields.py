"""The building blocks of the record's declaration: fields, their kinds, and groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Kind = Literal[
    "text",
    "prose",  # Text that may hold markup.
    "code",  # Text in capitals.
    "word",  # Text in small letters, perhaps one of a field's `choices`.
    "currency",
    "country",
    "date",  # Held as days since 1970.
    "amount",  # Held as millionths. A credit note's sign applies to it.
    "price",  # A decimal in a currency, which keeps the sign that it is written with.
    "decimal",  # Held, like a price, as an integer scaled by 10**10.
    "number",
    "count",
    "weight",
    "length",
    "distance",
    "volume",
    "boolean",
    "map",
]
Role = Literal[
    "identifier",
    "own_number",  # The identifier of the invoice or the shipment itself, which no other has.
    "postal_code",
    "bill_date",
]
MONEY: tuple[Kind, ...] = ("amount", "price")
MEASURES: tuple[Kind, ...] = ("weight", "length", "distance", "volume")
NUMERIC: tuple[Kind, ...] = (*MONEY, *MEASURES, "decimal", "number", "count")

AMOUNT_DIGITS, AMOUNT_SCALE = 18, 6
FINE_DIGITS, FINE_SCALE = 28, 10
SCALES: dict[Kind, int] = {"amount": AMOUNT_SCALE, "price": FINE_SCALE, "decimal": FINE_SCALE}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    doc: str
    choices: tuple[str, ...] = ()
    """The only values that it takes."""
    statistic: Literal["codes", "sizes"] | None = None
    """What a profile keeps of its values, beside how often it is filled."""
    role: Role | None = None
    """What the value is used for, which selects its plausibility check."""
    limits: tuple[int, int] | None = None
    """The least and the greatest value that it can have, unless its source says otherwise."""
    mapped: bool = True
    """False where freightfeed works the value out, and no mapping can give it."""
    needed: bool = False
    """Every source of its group must map it."""
    label: bool = False
    """True for a field such as `type`. A member that has only such fields counts as empty."""
    in_fingerprint: bool = True
    """False for a field that is newer than the stored fingerprints, so that they still match."""
    agreed_by: str | None = None
    """A group, such as `items`, whose members supply this field's value if they all agree."""

    @property
    def description(self) -> str:
        if not self.choices:
            return self.doc
        return f"{self.doc} One of {', '.join(self.choices[:-1])} and {self.choices[-1]}."


def factor_of(field: Field) -> Field:
    """What each factor of a product is read as: an exact number, perhaps with a currency."""
    return Field(field.name, "price" if field.kind in MONEY else "decimal", "")


@dataclass(frozen=True, eq=False)
class Group:
    """A list of members that have the same fields. The invoice itself is the outermost."""

    name: str
    doc: str
    member: str
    """The name of a member's type."""
    member_doc: str
    parts: tuple["Field | Group", ...]
    expected: bool = False
    """Whether an empty group is flagged, unless the mapping makes it optional."""
    keeps_empty: bool = False
    """An element that `each` finds is a member even if nothing can be read from it."""
    distinct: bool = False
    """A member that repeats another is left out."""
    profiled_as: str | None = None
    """What its fields' names start with in a profile. Without it, they stay out of profiles."""

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {part.name: part for part in self.parts if isinstance(part, Field)}

    @cached_property
    def groups(self) -> dict[str, "Group"]:
        return {part.name: part for part in self.parts if isinstance(part, Group)}

    @cached_property
    def values(self) -> dict[str, Field]:
        """The fields that take one source each."""
        return {n: f for n, f in self.fields.items() if f.mapped and f.kind != "map"}

    @cached_property
    def maps(self) -> dict[str, Field]:
        return {name: field for name, field in self.fields.items() if field.kind == "map"}
