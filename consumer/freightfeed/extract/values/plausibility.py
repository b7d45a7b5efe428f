"""Values that cannot be right for any carrier, and words that stand for no value.

These checks need no baseline. A source turns them off with `check_plausibility: false`.
"""

import re
from collections.abc import Callable
from datetime import date
from typing import Any, Final

from freightfeed.extract.values.dates import EPOCH
from freightfeed.record.fields import Role
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.values import Values, clear_doubts, doubts_on

WORDS_FOR_NOTHING: Final = frozenset(("n/a", "#n/a", "null", "none", "nan", "-"))
ROLES_WITH_ABSENT_WORDS: Final = ("own_number", "postal_code")
"""In fields with these roles, a text in WORDS_FOR_NOTHING counts as absent."""

# A real identifier may look like 12E345, so the text must also have a decimal mark or a plus sign.
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d{1,3}", re.IGNORECASE)
_FIRST_PLAUSIBLE_DAY = (date(1971, 1, 1) - EPOCH).days
_COUNTRY_OF = {"origin_zip": "origin_country", "dest_zip": "dest_country"}
# Bermuda has postal codes of letters alone. The others have no postal codes that carriers use, so
# their addresses carry zeros or a place's name.
_COUNTRIES_WITH_ODD_CODES = frozenset(("BM", "AE", "HK", "JM", "MO", "PA", "QA"))
_NO_POSTAL_CODE = "a postal code needs a digit other than zero"


def checked(role: Role, convert: Callable[[str], Any] | None) -> Callable[[str], Any]:
    """Add the role's check to a field's conversion. `convert` is None for plain text."""
    if role == "bill_date":
        assert convert
        return lambda text: _bill_date(convert(text), text)
    check = _TEXT_CHECKS[role]
    if convert is None:
        return check
    return lambda text: check(value) if (value := convert(text)) else None


def _identifier(text: str) -> str:
    if not text.isdigit() and _SCIENTIFIC.fullmatch(text):
        hint = "a spreadsheet has turned it into scientific notation, which loses digits"
        raise Flagged(FlagCode.IMPLAUSIBLE, text, hint)
    return text


def _own_number(text: str) -> str | None:
    if text.isdigit():
        return text
    return None if text.lower() in WORDS_FOR_NOTHING else _identifier(text)


def _postal_code(text: str) -> str | None:
    if text.isdigit() and text.strip("0"):
        return text
    if _own_number(text) is None:
        return None
    if not any(map(str.isdigit, text)) or not text.strip("0 -."):
        raise Flagged(FlagCode.IMPLAUSIBLE, text, _NO_POSTAL_CODE)
    return text


def _bill_date(day: int | None, text: str) -> int | None:
    if day is not None and day < _FIRST_PLAUSIBLE_DAY:
        hint = "a bill date in 1970 or before is what a program writes when it has no date"
        raise Flagged(FlagCode.IMPLAUSIBLE, text, hint)
    return day


_TEXT_CHECKS: dict[str, Callable[[str], str | None]] = {
    "identifier": _identifier,
    "own_number": _own_number,
    "postal_code": _postal_code,
}


def restore_odd_postal_codes(shipment: Values) -> None:
    """Restore a flagged postal code that is normal in the shipment's country, once that is read."""
    for name, country in _COUNTRY_OF.items():
        if shipment[country] in _COUNTRIES_WITH_ODD_CODES:
            for flag in doubts_on(shipment, name):
                if flag.hint == _NO_POSTAL_CODE:
                    shipment[name] = flag.raw
                    clear_doubts(shipment, name)


def without_implausible(invoice: Values) -> Values:
    """An earlier release's invoice, without the PROs and bill date that are now rejected."""

    def with_pro_checked(shipment: Values) -> Values:
        pro = shipment["pro_number"]
        is_void = pro and (pro.lower() in WORDS_FOR_NOTHING or _SCIENTIFIC.fullmatch(pro))
        return shipment | {"pro_number": None} if is_void else shipment

    day, shipments = invoice["bill_date"], [with_pro_checked(s) for s in invoice["shipments"]]
    is_void = day is not None and day < _FIRST_PLAUSIBLE_DAY
    return with_pro_checked(invoice) | {
        "bill_date": None if is_void else day,
        "shipments": shipments,
    }
