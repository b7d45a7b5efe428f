"""What each canonical field is usually called, and what its values look like."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from freightfeed.extract.dates import date_reader, fitting_formats
from freightfeed.extract.numbers import Notation, decimal_reader
from freightfeed.onboarding.words import phrase
from freightfeed.record.flags import Flagged
from freightfeed.record.money import Written, as_amount

_AMOUNT_READERS = {mark: decimal_reader(Notation(mark)) for mark in ".,"}
_ISO_DATE = date_reader(())


def readings(text: str) -> dict[str, int]:
    """The number in millionths, by each decimal mark that can read it."""
    found = {}
    for mark, read in _AMOUNT_READERS.items():
        try:
            number = read(text)
        except Flagged:
            continue
        amount = as_amount(number.fine) if isinstance(number, Written) else number
        if amount is not None:
            found[mark] = amount
    return found


def is_number(text: str) -> bool:
    return bool(readings(text))


def is_iso_date(text: str) -> bool:
    try:
        _ISO_DATE(text)
    except Flagged:
        return False
    return True


def is_date(text: str) -> bool:
    return is_iso_date(text) or bool(fitting_formats(text))


def is_currency(text: str) -> bool:
    is_code = len(text) == 3 and text.isalpha()
    return is_code and is_number(f"1 {text}") and text.upper() not in ("ALL", "TOP")


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _like(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.DOTALL) is not None


@dataclass(frozen=True, slots=True)
class Clue:
    """Both patterns are matched against the whole of a path's phrase."""

    sure: str
    """Names that can mean nothing else."""
    maybe: str = "(?!)"
    """Names that are worth suggesting."""
    fits: Callable[[str], bool] = bool
    """Whether a value could be the field's."""

    def names(self, path: str) -> bool:
        return re.fullmatch(self.sure, phrase(path)) is not None

    def suggests(self, path: str) -> bool:
        return re.fullmatch(self.maybe, phrase(path)) is not None


def _place(end: str, what: str) -> str:
    return rf"(?!.*invoice)(.* )?{end} (.* )?(code )?{what}( code)?|(.* )?{what} {end}"


_COUNTRY = _like("[A-Za-z]{2,3}")
_OWN = "(invoice |document |credit (note |memo )?)"
_NOT_MONEY = r"(?!.*\b(weight|id|count|qty|quantity|pieces|miles|rate|percent|declared|date)\b)"

INVOICE_CLUES = {
    "invoice_id": Clue(
        rf"(ref )?{_OWN}(id|ref)|id( invoice)?|(ref )?invoice", r"(.* )?(id|ref)", _like(".{1,40}")
    ),
    "bill_date": Clue(
        rf"{_OWN}?(issue )?date|date (invoice|issue)", "(.* )?date( .*)?", _has_digits
    ),
    "total_amount": Clue(
        rf"{_OWN}?(charges )?(amount )?(total( gross)?|gross( total)?)( amount| charges?| invoice)?"
        rf"( due)?|{_OWN}amount( total)?|total (invoice|amount) (amount|gross)",
        rf"{_NOT_MONEY}(?!.*tax$)(.* )?(total|amount|gross|net|due)( .*)?",
        is_number,
    ),
    "tax_amount": Clue(
        rf"{_OWN}?(total )?(amount )?tax( total)?( amount)?", rf"{_NOT_MONEY}.*\btax\b.*", is_number
    ),
    "amount_due": Clue(
        "(amount )?due( amount)?", fits=lambda text: is_number(text) and not is_iso_date(text)
    ),
    "currency": Clue("(.* )?currency( code| id)?", fits=_like(".{1,5}")),
    "account_number": Clue(
        "(invoice dest |payer )?(ref )?account( id)?", ".*account.* id", _has_digits
    ),
    "scac": Clue("(.* )?scac( code)?", fits=_like("[A-Za-z]{2,4}")),
}
SHIPMENT_CLUES = {
    "pro_number": Clue("(.* )?pro( id)?|shipment id", fits=_like(".{1,40}")),
    "ship_date": Clue("(shipment )?(ship date|date ship)|shipment date", fits=_has_digits),
    "origin_zip": Clue(_place("origin", "zip")),
    "dest_zip": Clue(_place("dest", "zip")),
    "origin_country": Clue(_place("origin", "country"), fits=_COUNTRY),
    "dest_country": Clue(_place("dest", "country"), fits=_COUNTRY),
    "weight_lbs": Clue(
        "(shipment )?(total |gross |issue |actual |chargeable )?weight"
        "( total| gross| issue| actual| chargeable)?( kg| lb)?",
        ".*weight.*",
        _like(r"[0-9][0-9.,' ]*(\s[A-Za-z]+\.?)?"),
    ),
    "freight_class": Clue("(shipment )?(nmfc )?class( code)?", fits=is_number),
}
LINE_CLUES = {
    "code": Clue("(charge |line )?(code|type|type code)", fits=_like(".{1,40}")),
    "description": Clue("(charge |line )?description"),
    "amount": Clue(
        "|(charge |line )?(net |gross |total )?amount|(line )?(total|charge)",
        rf"{_NOT_MONEY}.*\b(amount|total|price|net|gross)\b.*",
        is_number,
    ),
}
DOCUMENT_TYPE = Clue("(invoice|document) type( code)?", "type( code)?", _like(".{1,40}"))
