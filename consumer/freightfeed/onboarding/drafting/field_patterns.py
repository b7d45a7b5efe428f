"""What each of the record's fields is usually called, and what its values look like."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from freightfeed.onboarding.drafting.columns import Column, amounts_by_mark, is_iso_date, is_number
from freightfeed.onboarding.drafting.vocabulary import normalise


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _like(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.DOTALL) is not None


@dataclass(frozen=True, slots=True)
class FieldPattern:
    """`certain` and `possible` are regular expressions for the whole of a normalised path."""

    certain: str
    """Names that can mean nothing else."""
    possible: str = "(?!)"
    """Names that are worth suggesting."""
    fits: Callable[[str], bool] = bool
    """Whether a value could be the field's."""

    def is_certain(self, path: str) -> bool:
        return re.fullmatch(self.certain, normalise(path)) is not None

    def is_possible(self, path: str) -> bool:
        return re.fullmatch(self.possible, normalise(path)) is not None


def _place(end: str, what: str) -> str:
    """Such as "origin zip" or "zip origin", but not the address that is billed."""
    return rf"(?!.*invoice)(.* )?{end} (.* )?(code )?{what}( code)?|(.* )?{what} {end}"


_COUNTRY = _like("[A-Za-z]{2,3}")
_OWN = "(invoice |document |credit (note |memo )?)"
_NOT_MONEY = re.compile(
    r"\b(weight|id|count|qty|quantity|pieces|miles|percent|declared|date|zip|class)\b"
)
_AMOUNT = r".*\b(total|amount|gross|net|due)\b.*"

INVOICE_PATTERNS = {
    "invoice_id": FieldPattern(
        rf"(ref )?{_OWN}(id|ref)|id( invoice)?|(ref )?invoice", r"(.* )?(id|ref)", _like(".{1,40}")
    ),
    "bill_date": FieldPattern(
        rf"{_OWN}?(issue )?date|date (invoice|issue)", "(.* )?date( .*)?", _has_digits
    ),
    "total_amount": FieldPattern(
        rf"{_OWN}?(charges )?(amount )?(total( gross)?|gross( total)?)( amount| charges?| invoice)?"
        rf"( due)?|{_OWN}amount( total)?|total (invoice|amount) (amount|gross)",
        _AMOUNT,
        is_number,
    ),
    "tax_amount": FieldPattern(
        rf"{_OWN}?(total )?(amount )?tax( total)?( amount)?", fits=is_number
    ),
    "amount_due": FieldPattern(
        "(amount )?due( amount)?", fits=lambda text: is_number(text) and not is_iso_date(text)
    ),
    "currency": FieldPattern("(.* )?currency( code| id)?", fits=_like(".{1,5}")),
    "account_number": FieldPattern(
        "(invoice dest |payer )?(ref )?account( id)?", ".*account.* id", _has_digits
    ),
    "scac": FieldPattern("(.* )?scac( code)?", fits=_like("[A-Za-z]{2,4}")),
}
SHIPMENT_PATTERNS = {
    "pro_number": FieldPattern("(.* )?pro( id)?|shipment id", fits=_like(".{1,40}")),
    "ship_date": FieldPattern("(shipment )?(ship date|date ship)|shipment date", fits=_has_digits),
    "origin_zip": FieldPattern(_place("origin", "zip")),
    "dest_zip": FieldPattern(_place("dest", "zip")),
    "origin_country": FieldPattern(_place("origin", "country"), fits=_COUNTRY),
    "dest_country": FieldPattern(_place("dest", "country"), fits=_COUNTRY),
    "zone": FieldPattern(
        "(shipment |ship |rate |rated |price )?zone( code| id)?", fits=_like(".{1,10}")
    ),
    "weight_lbs": FieldPattern(
        "(shipment )?(total |gross |issue |actual |chargeable )?weight"
        "( total| gross| issue| actual| chargeable)?( kg| lb)?",
        ".*weight.*",
        _like(r"[0-9][0-9.,' ]*(\s[A-Za-z]+\.?)?"),
    ),
    "freight_class": FieldPattern("(shipment )?(nmfc )?class( code)?", fits=is_number),
}
LINE_PATTERNS = {
    "code": FieldPattern("(charge |line )?(code|type|type code)", fits=_like(".{1,40}")),
    "description": FieldPattern("(charge |line )?description"),
    "amount": FieldPattern(
        "|(charge |line )?(net |gross |total )?amount|(line )?(total|charge)", _AMOUNT, is_number
    ),
}
DOCUMENT_TYPE = FieldPattern(
    "(invoice |document )+type( code)?|type (invoice|document)",
    "(record |transaction |trans |txn |tran |message )?type( code)?",
    _like(".{1,40}"),
)


def is_money(column: Column) -> bool:
    """Whether the column holds numbers, and some of them clearly have decimals."""
    has_decimals = any(len(amounts_by_mark(text)) == 1 for text in column.values[:50])
    return has_decimals and column.mostly(is_number)


def may_be_money(column: Column) -> bool:
    """Whether the column is numeric, and not named like a weight or quantity, which add up too."""
    return column.mostly(is_number) and not _NOT_MONEY.search(normalise(column.leaf))
