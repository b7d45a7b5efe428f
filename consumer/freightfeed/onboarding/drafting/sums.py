"""Finding an invoice's charges and its total by arithmetic, whatever they are called.

Every number in a repeating element may be the charge. An amount outside that element is
*explained* if it equals the sum of those charges, alone or with up to three *terms* added or
subtracted. A term is another amount of the invoice, such as its tax or a discount.

For example, charges of 60 and 40 explain a subtotal of 100. With a tax of 19 as a term, they also
explain a total of 119. Both amounts are offered as the total, with the larger one first.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

from freightfeed.onboarding.drafting.columns import Column, amounts_by_mark
from freightfeed.onboarding.drafting.field_patterns import INVOICE_PATTERNS, may_be_money
from freightfeed.record.fields import AMOUNT_SCALE

_CENT: int = 10 ** (AMOUNT_SCALE - 2)
# These two bound the time of the search.
_MAX_INVOICES = 30
_MAX_TERMS = 30

Terms = tuple[str, ...]
"""Each is a sign and a path, as in `+ Tax`."""


@dataclass(frozen=True, slots=True)
class ChargeColumn:
    each: str
    """The path from the invoice to the element that holds one charge."""
    amount: Column
    owners: list[int]
    """The index of the invoice that each of those elements is in."""

    def holds(self, column: Column) -> bool:
        """Whether one of the invoice's columns belongs to these charges."""
        if column.prefix == f"{self.each}/":  # A row holds the invoice's own amounts as well.
            return column.own_path == self.amount.path
        return re.sub(r"\[.*?\]", "", f"{column.path}/").startswith(f"{self.each}/")


@dataclass(slots=True)
class Total:
    column: Column
    terms: dict[int, Terms] = field(default_factory=dict)
    """The terms that were needed, for each invoice in which the amount is explained."""
    times_largest: int = 0
    """The number of invoices in which no larger amount is explained."""

    @property
    def usual_terms(self) -> Terms:
        """Invoices without tax need no terms, so any terms are preferred to none."""
        needed = Counter(filter(None, self.terms.values()))
        return max(needed, key=needed.__getitem__, default=())


class Sums:
    """The amounts of some invoices, in whole cents."""

    def __init__(self, columns: list[Column]) -> None:
        readings = (amounts_by_mark(text) for column in columns for text in column.values[:50])
        marks = Counter(mark for found in readings if len(found) == 1 for mark in found)
        self._mark = max(".,", key=marks.__getitem__)
        self._amounts = [
            (column, self.of_column(column), column.is_single and is_telling(column))
            for column in sorted(columns, key=lambda column: column.path.count("/"))
            if may_be_money(column) and not column.path.startswith("..")
        ]

    def best(self, candidates: list[ChargeColumn]) -> list[ChargeColumn]:
        """The candidates with the most evidence of being the charge, if any has evidence.

        Each charge in an invoice with an explained amount is evidence. It counts for less if
        another candidate explains a larger sum, since the charges' taxes add up to an amount too.
        """
        sums = [self.of_charges([charge]) for charge in candidates]
        counts = [Counter(c.owners[place] for place in c.amount.cells) for c in candidates]
        scores = [0.0] * len(candidates)
        rows = sorted({row for each in sums for row in each})
        for row in rows[:: 1 + len(rows) // _MAX_INVOICES]:
            weights = {
                index: max(map(_weight, found.values()))
                for index, charge in enumerate(candidates)
                if (found := self._explained([charge], row, sums[index].get(row, 0)))
            }
            for index, weight in weights.items():
                share = sums[index][row] / max(sums[other][row] for other in weights)
                scores[index] += counts[index][row] * weight * share
        top = max(scores, default=0)
        return [each for each, score in zip(candidates, scores, strict=True) if score == top > 0]

    def fit(self, charges: list[ChargeColumn]) -> tuple[int, float]:
        """Charges fit better if they explain a larger total, or the same one with fewer terms."""
        for total in self.totals(charges)[:1]:
            amounts = self.of_column(total.column)
            return sum(amounts[row] for row in total.terms), sum(map(_weight, total.terms.values()))
        return 0, 0

    def totals(self, charges: list[ChargeColumn]) -> list[Total]:
        """The amounts that the charges explain, with the likeliest total first."""
        totals: dict[int, Total] = {}
        sums = self.of_charges(charges)
        for row, charged in sums.items():
            found = self._explained(charges, row, charged)
            largest = max((self._amounts[index][1][row] for index in found), default=0)
            for index, terms in found.items():
                column, amounts, _ = self._amounts[index]
                total = totals.setdefault(index, Total(column))
                total.terms[row] = terms
                total.times_largest += amounts[row] == largest
        # An amount that is explained in less than half of its invoices fitted by chance.
        rows = {row for row, charged in sums.items() if charged}
        kept = (t for t in totals.values() if 2 * len(t.terms) >= len(rows & t.column.cells.keys()))
        # In samples without tax, only its name tells the total from a subtotal.
        is_named = INVOICE_PATTERNS["total_amount"].is_certain
        return sorted(
            kept, key=lambda t: (-t.times_largest, -len(t.terms), not is_named(t.column.leaf))
        )

    def of_charges(self, charges: list[ChargeColumn]) -> dict[int, int]:
        """Each invoice's sum. It has no sign, since credit notes are signed in many ways."""
        sums: Counter[int] = Counter()
        for each in charges:
            for place, cell in each.amount.cells.items():
                sums[each.owners[place]] += self._millionths(cell[:1])
        return {row: _cents(millionths) for row, millionths in sums.items()}

    def of_column(self, column: Column) -> dict[int, int]:
        """A path with several values, such as a tax for each rate, counts as their sum."""
        most = 1 if column.is_single else None
        return {row: _cents(self._millionths(cell[:most])) for row, cell in column.cells.items()}

    def _millionths(self, texts: list[str]) -> int:
        return sum(amounts_by_mark(text).get(self._mark, 0) for text in texts)

    def _explained(self, charges: list[ChargeColumn], row: int, charged: int) -> dict[int, Terms]:
        """The terms for each amount that is explained in one invoice, by the amount's index."""
        outside = [
            (index, column.path, amounts[row], may_be_total)
            for index, (column, amounts, may_be_total) in enumerate(self._amounts)
            if 0 < amounts.get(row, 0) <= 2 * charged
            and not any(each.holds(column) for each in charges)
        ]
        found = {}
        for index, _, total, may_be_total in outside:
            if may_be_total and 2 * total > charged:
                # Allow only small terms. Otherwise the total less the charges would "explain" the
                # tax, and likewise any other amount.
                terms = [(n, path) for _, path, n, _ in outside if 2 * n <= max(total, charged)]
                needed = _terms_for(total - charged, terms[:_MAX_TERMS])
                if needed is not None:
                    found[index] = needed
        return found


def _terms_for(gap: int, amounts: list[tuple[int, str]]) -> Terms | None:
    """The fewest of the amounts that make up the gap, give or take a cent of rounding."""
    if abs(gap) <= 1:
        return ()
    signed = [(n, f"+ {path}") for n, path in amounts] + [(-n, f"- {path}") for n, path in amounts]
    last_term = {n + error: name for error in (1, -1, 0) for n, name in reversed(signed)}
    for count in range(3):
        for others in combinations(signed, count):
            name = last_term.get(gap - sum(n for n, _ in others))
            if name and all(name[1:] != other[1:] for _, other in others):
                return tuple(sorted([name, *(other for _, other in others)]))
    return None


def _weight(terms: Terms) -> float:
    """How much a match counts. Each extra term makes a match by chance more likely."""
    return 0.25 ** len(terms)


def _cents(millionths: int) -> int:
    return (abs(millionths) + _CENT // 2) // _CENT


def is_telling(column: Column) -> bool:
    """False for columns of one or two digits, such as line numbers, which add up by chance."""
    return any(len(text) > 2 for text in column.values)
