"""Detecting invoice numbers and PROs that several different invoices share.

A number is overused once three different invoices or shipments have it. Two are allowed, since a
bill and its correction share a number. Repeats of the same invoice count once.
"""

from hashlib import blake2b
from operator import itemgetter
from typing import Final

from freightfeed.record.invoice import SHIPMENTS
from freightfeed.record.values import Values

FIRST_SHIPMENT: Final = "_first_shipment"
"""Key in a slice of a long invoice: the index of its first shipment in the whole invoice."""
MOST_USES: Final = 2
_MOST_REMEMBERED = 4096
"""Only the latest numbers are kept, so that memory does not grow with the file."""
_KEY = itemgetter("document_key")
_IDENTITY = itemgetter("invoice_id", "pro_number", "bill_date", "total_amount")
"""The values that tell one invoice from another."""


def _number(invoice: Values, field: str) -> str:
    """The field's value. An invoice number includes its seller, if `document_key` has that."""
    number: str = invoice[field]
    key: str = invoice["document_key"] or number
    return key if field == "invoice_id" and key.endswith(number) else number


def hashed_use(field: str, invoice: Values) -> tuple[str, str]:
    """Hashes of a number and of its invoice, which can be stored to compare files."""
    return _hashed(_number(invoice, field)), _hashed(repr(_IDENTITY(invoice)))


def _hashed(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()


class NumberUses:
    """Which invoices use each of a field's numbers, as hashes, for one file and record type."""

    def __init__(self, field: str) -> None:
        self._field = field
        self._first: dict[int, int] = {}
        self._all: dict[int, set[int]] = {}
        """Every use of each number that has come more than once."""

    def count_overused(self, invoices: list[Values]) -> int:
        """Add these invoices, and return how many more uses are now known to be overuses."""
        if len(self._first) > _MOST_REMEMBERED:
            self._first, self._all = {}, {}
        pairs = self._uses(invoices)
        new = dict(pairs)
        if len(new) == len(pairs) and self._first.keys().isdisjoint(new):
            self._first.update(new)
            return 0
        overused = 0
        for number, use in pairs:
            uses = self._all.setdefault(number, {self._first.setdefault(number, use)})
            if use not in uses:
                # The third use shows that the first two were wrong as well.
                overused += MOST_USES + 1 if len(uses) == MOST_USES else int(len(uses) > MOST_USES)
                if len(uses) < _MOST_REMEMBERED:
                    uses.add(use)
        return overused

    def _uses(self, invoices: list[Values]) -> list[tuple[int, int]]:
        field = self._field
        numbers = list(map(itemgetter(field), invoices))
        if all(numbers) and (field in SHIPMENTS.fields or numbers == list(map(_KEY, invoices))):
            return list(zip(map(hash, numbers), map(hash, map(_IDENTITY, invoices)), strict=True))
        if field not in SHIPMENTS.fields:
            return [(hash(_number(i, field)), hash(_IDENTITY(i))) for i in invoices if i[field]]
        return [
            (hash(shipment[field]), hash(_IDENTITY(invoice)) + position)
            for invoice in invoices
            for position, shipment in enumerate(
                invoice["shipments"] or [invoice], invoice.get(FIRST_SHIPMENT, 0)
            )
            if shipment[field]
        ]
