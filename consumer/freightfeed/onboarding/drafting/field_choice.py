"""Choosing a column for each field.

A column is taken only if its name can mean nothing else, its values fit, it has one value in each
row, and no other such column disagrees with it. Otherwise the candidates are left to a person.
"""

from dataclasses import dataclass, field

from freightfeed.onboarding.drafting.columns import (
    Column,
    amounts_by_mark,
    is_currency,
    is_date,
    is_iso_date,
)
from freightfeed.onboarding.drafting.field_patterns import FieldPattern, is_money, may_be_money
from freightfeed.onboarding.drafting.vocabulary import normalise

REQUIRED = ("invoice_id", "bill_date", "total_amount", "amount")


@dataclass(frozen=True, slots=True)
class Choice:
    column: Column | None
    """None if a person must choose among the candidates."""
    candidates: list[Column] = field(default_factory=list)
    always: bool = True
    """Whether the column has a value in every row."""

    @property
    def columns(self) -> list[Column]:
        return [self.column] if self.column else self.candidates


def choose_all(
    table: dict[str, FieldPattern], columns: list[Column], rows: int
) -> dict[str, Choice]:
    """A choice for each field that is required or has a candidate."""
    choices = {name: _choose(name, pattern, columns, rows) for name, pattern in table.items()}
    return {name: choice for name, choice in choices.items() if choice.columns or name in REQUIRED}


def _choose(name: str, pattern: FieldPattern, columns: list[Column], rows: int) -> Choice:
    if name in REQUIRED:  # A batch's own number, date and total are not an invoice's.
        columns = [column for column in columns if not column.path.startswith("..")]
    if name in ("total_amount", "amount"):
        columns = list(filter(may_be_money, columns))
    sure = [c for c in columns if pattern.is_certain(c.own_path) and c.mostly(pattern.fits)]
    maybe = [
        c
        for c in columns
        if c not in sure and pattern.is_possible(c.own_path) and c.mostly(pattern.fits)
    ]
    if name == "currency" and not sure:
        sure = [c for c in columns if all(map(is_currency, c.values))]
    if name == "invoice_id":  # Beside InvoiceNo, a bare Id is the sender's own key.
        sure = [c for c in sure if normalise(c.own_path) != "id"] or sure
    if not sure:
        likely = _by_value(name, columns)
        candidates = sorted(maybe, key=lambda column: column not in likely)
        return Choice(None, candidates + [column for column in likely if column not in maybe])
    best = max(sure, key=lambda column: (len(column.cells), -column.path.count("..")))
    rivals = [c for c in sure if not best.agrees_with(c)]
    if name == "total_amount":
        # A far larger number that looks like no amount is something else, such as a phone number.
        larger = [c for c in columns if exceeds(c, best)]
        rivals += [c for c in larger if c in maybe or is_money(c) or not exceeds(c, best, times=2)]
    if rivals or not best.is_single:
        return Choice(None, [best, *rivals])
    return Choice(best, always=len(best.cells) == rows)


def exceeds(column: Column, total: Column, times: int = 1) -> bool:
    """Whether the column is larger in some invoice, in which case `total` may be a subtotal."""
    return any(
        abs(amount) > times * abs(own[mark])
        for row, cell in column.cells.items()
        if (own := amounts_by_mark(total.cells.get(row, [""])[0]))
        for mark, amount in amounts_by_mark(cell[0]).items()
        if mark in own
    )


def is_identifier(column: Column) -> bool:
    has_digits = column.mostly(lambda text: sum(map(str.isdigit, text)) > 2 and " " not in text)
    return has_digits and not (is_money(column) or column.mostly(is_iso_date))


def _by_value(name: str, columns: list[Column]) -> list[Column]:
    """The columns whose values would suit a required field, whatever their names are."""
    single = [column for column in columns if column.is_single]
    if name == "bill_date":
        dates = [column for column in single if column.mostly(is_date)]
        return sorted(dates, key=lambda column: not column.mostly(is_iso_date))
    if name in ("total_amount", "amount"):
        return [column for column in single if is_money(column)]
    if name == "invoice_id":
        return [c for c in single if len(c.values) == len(c.cells) and is_identifier(c)]
    return []
