"""Checking an invoice's total against its charges, to catch misread values, not wrong prices.

Where the file leaves something open, such as a discount's sign, each way to read it is tried.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Final, NamedTuple

from freightfeed.record.currencies import minor_places
from freightfeed.record.fields import FINE_SCALE, Field, Group
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.money import FINER, as_amount
from freightfeed.record.values import Values, doubt, doubts_on, is_unreadable, is_unstated

INCLUDES, MAY_INCLUDE = "_includes", "_may_include"
"""Keys in an invoice, never published: the amounts in its total besides charges and tax."""
ADJUSTMENT = Group("", "", "Adjustment", "A member of those.", (Field("amount", "amount", ""),))

_UNBALANCED = Flagged(
    FlagCode.UNBALANCED,
    None,
    "the charges and the tax do not add up to the total, so the mapping may miss a charge; "
    "`unexplained_amount` has the difference",
)


class _Interpretation(NamedTuple):
    """One way to read an invoice's signs and tax. The defaults are the usual reading."""

    other_tax_rule: bool = False
    negate_tax: bool = False
    negate_charges: bool = False
    negate_discounts: bool = False
    also_included: tuple[int, ...] = ()

    @property
    def departures(self) -> int:
        return sum(self[:-1]) + len(self.also_included)


class ChargeSums:
    """All that the balance needs of an invoice's charges. The sums are at FINE_SCALE."""

    def __init__(self) -> None:
        self.count = 0
        self.is_known = True
        """False if an amount is unknown."""
        self.total = self.positive_discounts = self.negative_discounts = 0

    def add(self, charges: Sequence[Values]) -> None:
        self.count += len(charges)
        for charge in charges:
            amount = charge["amount"]
            fine = _fine(charge) if amount is None else amount * FINER
            if fine is None:
                self.is_known = False
                continue
            self.total += fine
            if charge["category"] == "discount":
                self.positive_discounts += max(fine, 0)
                self.negative_discounts += min(fine, 0)

    def unsigned_discounts(self, invoice_total: int) -> int:
        """The sum of the discounts that have the same sign as the charges that they reduce."""
        sign = self.total - self.positive_discounts - self.negative_discounts or invoice_total
        return self.positive_discounts if sign > 0 else self.negative_discounts if sign else 0


class Negation(NamedTuple):
    """The charges whose signs must change for their invoice to balance."""

    discounts: int
    """Negate the discounts that have the same sign as this number. 0 negates none."""
    every_charge: bool

    def apply(self, charges: Sequence[Values]) -> None:
        if self.discounts:
            discounts = [each for each in charges if each["category"] == "discount"]
            _negate([each for each in discounts if (_fine(each) or 0) * self.discounts > 0])
        if self.every_charge:
            _negate(charges)


UNCHANGED: Final = Negation(0, False)


@dataclass(frozen=True, slots=True)
class Balance:
    usually_included: bool = False
    """Whether to assume that the charges include the tax, if `tax_included` has no value."""

    def check(self, invoice: Values, sums: ChargeSums | None = None) -> Negation:
        """Set `unexplained_amount`, and the signs and `tax_included` that make it balance.

        Pass `sums` for a long invoice, whose charges are on disk.
        """
        if sums is None:
            sums = ChargeSums()
            sums.add(invoice["line_items"])
        stated, negation = invoice["tax_included"], UNCHANGED
        included = self.usually_included if stated is None else stated
        fixed = _sum(invoice[INCLUDES]) if INCLUDES in invoice else 0
        tax, total = invoice["tax_amount"], invoice["total_amount"]
        if not (sums.count and sums.is_known) or fixed is None or total is None:
            return UNCHANGED
        left = total * FINER - fixed
        gap = left - sums.total - (0 if included or not tax else tax * FINER)
        if tax is None and not stated and is_unreadable(invoice, "tax_amount"):
            return UNCHANGED
        if gap:
            minor = 10 ** (FINE_SCALE - minor_places(invoice["currency"]))
            tolerance = max(sums.count * minor // 2, minor)
            readings = _readings(invoice, sums)
            closest = _closest(readings, _gap_of(invoice, left, sums, included), tolerance)
            if closest is None:
                doubt(invoice, "total_amount", _UNBALANCED)
            else:
                gap, reading = closest
                included ^= reading.other_tax_rule
                negation = _apply(invoice, reading, sums, included)
        invoice["unexplained_amount"] = as_amount(gap) if gap else 0
        if (tax or self.usually_included) and is_unstated(invoice, "tax_included"):
            invoice["tax_included"] = included
        return negation


def _sum(members: Sequence[Values]) -> int | None:
    """At FINE_SCALE. None if an amount is unknown."""
    total = 0
    for member in members:
        amount = member["amount"]
        fine = _fine(member) if amount is None else amount * FINER
        if fine is None:
            return None
        total += fine
    return total


def _fine(member: Values) -> int | None:
    if member["amount"] is not None:
        return int(member["amount"] * FINER)
    if any(flag.code == FlagCode.EXCESS_PRECISION for flag in doubts_on(member, "amount")):
        return member.get("original_amount")
    return None


def _gap_of(
    invoice: Values, left: int, sums: ChargeSums, included: bool
) -> Callable[[_Interpretation], int]:
    tax = (invoice["tax_amount"] or 0) * FINER
    unsigned = sums.unsigned_discounts(invoice["total_amount"])
    optional = [_fine(member) or 0 for member in invoice.get(MAY_INCLUDE, ())]

    def gap(reading: _Interpretation) -> int:
        charged = sums.total - 2 * unsigned * reading.negate_discounts
        taxed = 0 if included ^ reading.other_tax_rule else tax
        return (
            left
            - (-charged if reading.negate_charges else charged)
            - (-taxed if reading.negate_tax else taxed)
            - sum(optional[index] for index in reading.also_included)
        )

    return gap


def _closest(
    readings: list[_Interpretation], gap: Callable[[_Interpretation], int], tolerance: int
) -> tuple[int, _Interpretation] | None:
    """The reading that balances best, and its gap.

    If equally good readings disagree on signs, only the usual reading is accepted.
    """
    ranked = sorted((abs(gap(reading)), reading.departures, reading) for reading in readings)
    size, departures, best = ranked[0]
    rivals = (other for *rank, other in ranked if rank == [size, departures])
    if size > tolerance or any(other[1:-1] != best[1:-1] for other in rivals):
        usual = _Interpretation()
        return (gap(usual), usual) if abs(gap(usual)) <= tolerance else None
    return gap(best), best


def _readings(invoice: Values, sums: ChargeSums) -> list[_Interpretation]:
    def answers(is_open: object) -> tuple[bool, ...]:
        return (False, True) if is_open else (False,)

    tax = invoice["tax_amount"] or 0
    is_credit = invoice["document_type"] == "credit_note" and invoice["total_amount"] < 0
    # Including an amount of zero changes nothing, and would double the readings to try.
    optional = [at for at, member in enumerate(invoice.get(MAY_INCLUDE, ())) if _fine(member)]
    return [
        _Interpretation(other_tax_rule, negate_tax, negate_charges, negate_discounts, also_included)
        for other_tax_rule in answers(tax and invoice["tax_included"] is None)
        for negate_tax in answers(is_credit and tax > 0)
        for negate_charges in answers(is_credit and sums.total > 0)
        for negate_discounts in answers(sums.unsigned_discounts(invoice["total_amount"]))
        for count in range(len(optional) + 1)
        for also_included in combinations(optional, count)
    ]


def _apply(invoice: Values, reading: _Interpretation, sums: ChargeSums, included: bool) -> Negation:
    discounts = sums.unsigned_discounts(invoice["total_amount"]) * reading.negate_discounts
    negation = Negation(discounts, reading.negate_charges)
    negation.apply(invoice["line_items"])
    # Tax that is included in the charges is negated with them, though the balance is unaffected.
    follows = included and reading.negate_charges and (invoice["tax_amount"] or 0) > 0
    if reading.negate_tax or follows:
        invoice["tax_amount"] = -invoice["tax_amount"]
    return negation


def _negate(charges: Sequence[Values]) -> None:
    for charge in charges:
        for name in ("amount", "original_amount"):
            if charge.get(name):
                charge[name] = -charge[name]
        _negate(charge.get("parts", ()))
