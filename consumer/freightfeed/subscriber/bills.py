"""Bills, and finding the bill that a correction is for.

A *bill* is an original document together with its corrections. A correction points to its bill by
a *name*: an invoice number, or a key such as a CFDI's UUID. Several bills can have the same name,
because two sellers can use one number, and many carriers start their numbers again each year.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta

from freightfeed.subscriber.facts import Facts

_HALF_A_YEAR = timedelta(days=183)


@dataclass(eq=False)
class Bill:
    first: Facts
    """The original, or a supplement that has a number of its own."""
    named_by: list[Facts] = field(default_factory=list)
    """The documents under whose names the bill can be found: `first` and its replacements."""
    corrections: list[Facts] = field(default_factory=list)

    @property
    def documents(self) -> list[Facts]:
        return [self.first, *self.corrections]


class Bills:
    """An index of bills by their names."""

    def __init__(self) -> None:
        self.by_record_id: dict[str, list[Bill]] = {}
        """For each document, the bills that it starts or corrects."""
        self._by_name_and_seller: dict[str, dict[str | None, list[Bill]]] = {}
        self._started: dict[object, Bill] = {}

    def add_original(self, original: Facts) -> None:
        # A wrong mapping can give thousands of originals the same number. They share one bill, so
        # that each new one is not compared with all the others.
        key = original.name, original.seller, original.own_key, original.is_credit, original.year
        if bill := self._started.get(key):
            self.by_record_id[original.record_id] = [bill]
        else:
            self._started[key] = bill = Bill(original)
            self.add_names(bill, original)

    def add_names(self, bill: Bill, document: Facts) -> None:
        """From now on, the bill is also found under the document's number and its own key."""
        bill.named_by.append(document)
        self.by_record_id.setdefault(document.record_id, []).append(bill)
        for name, seller in ((document.number, document.seller), (document.own_key, None)):
            if name:
                self._by_name_and_seller.setdefault(name, {}).setdefault(seller, []).append(bill)

    def with_key_of(self, document: Facts) -> list[Bill]:
        """The bills that have the document's key, from any year."""
        bills = self._named(document.number, document.seller) + self._named(document.own_key, None)
        return [
            bill
            for bill in dict.fromkeys(bills)
            if any(may_share_key(document, each) for each in bill.named_by)
        ]

    def clashing_with(self, document: Facts) -> list[Bill]:
        """The bills that have the document's key, and cannot be told from it by year or type."""
        return [bill for bill in self.with_key_of(document) if _clash(bill.first, document)]

    def candidates_for(self, correction: Facts) -> list[list[Bill]]:
        """One list for each bill that the correction is for, with the bills that it could be.

        An empty list means that the bill is unknown, and a list of several that it is ambiguous.
        """
        if not correction.references:
            return [_narrowed(self.with_key_of(correction), correction, None)]
        candidates = [
            _narrowed(self._named(name, correction.seller), correction, day)
            for name, day in correction.references
        ]
        if correction.purpose == "replacement":
            # It also replaces an original that was sent under the replacement's own number.
            candidates += [[bill] for bill in self.clashing_with(correction)]
        return candidates

    def _named(self, name: str | None, seller: str | None) -> list[Bill]:
        """A key without a seller, as release 0.1.0 wrote them, matches every seller."""
        by_seller = self._by_name_and_seller.get(name or "", {})
        sellers = (seller, None) if seller else by_seller
        return list(dict.fromkeys(bill for each in sellers for bill in by_seller.get(each, ())))


def may_share_key(one: Facts, other: Facts) -> bool:
    if one.own_key and other.own_key:
        return one.own_key == other.own_key
    may_share_seller = one.seller == other.seller or None in (one.seller, other.seller)
    return one.number is not None and one.number == other.number and may_share_seller


def _clash(one: Facts, other: Facts) -> bool:
    """Whether two documents with the same key may be the same bill."""
    # Many carriers number their credit notes separately, but one credit can come as either type.
    if one.is_credit != other.is_credit and one.total != other.total:
        return False
    if one.own_key and other.own_key:  # Unlike a number, a UUID is not used again the next year.
        return True
    if one.year == other.year or not (one.bill_date and other.bill_date):
        return True
    # A bill that is printed again in January gets a date in another year, but keeps its total.
    apart = abs(date.fromisoformat(one.bill_date) - date.fromisoformat(other.bill_date))
    return one.total == other.total and apart < _HALF_A_YEAR


def _narrowed(bills: list[Bill], correction: Facts, day: str | None) -> list[Bill]:
    """Of the bills with the right name, those that fit the correction's type and dates.

    `day` is the bill's date, if the correction's reference states it.
    """
    bills = _of_fitting_type(bills, correction)
    if day:
        return [bill for bill in bills if any(d.year in (day[:4], None) for d in bill.named_by)]
    if not correction.bill_date or not all(bill.first.bill_date for bill in bills):
        return bills
    # Take the latest year in which a bill is dated on or before the correction.
    earlier = [bill for bill in bills if (bill.first.bill_date or "") <= correction.bill_date]
    year = max((bill.first.year or "" for bill in earlier), default=None)
    return [bill for bill in bills if year in (None, bill.first.year)]


def _of_fitting_type(bills: list[Bill], correction: Facts) -> list[Bill]:
    """Choose between an invoice and a credit note that have the same number."""
    total = _unsigned_total(correction)
    with_same_total = [bill for bill in bills if total in map(_unsigned_total, bill.named_by)]
    if correction.is_credit and correction.purpose != "supplement":
        # Such a credit note may void an invoice or correct a credit note. Only its total tells.
        return with_same_total or bills
    invoices = [bill for bill in bills if not bill.first.is_credit]
    return invoices or (bills if correction.references else with_same_total)


def _unsigned_total(document: Facts) -> str | None:
    return document.total and document.total.removeprefix("-")
