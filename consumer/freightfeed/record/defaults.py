"""Default values for the fields that an invoice's mapping leaves empty."""

import re

from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.record.invoice import NOT_PAYABLE, SHIPMENTS
from freightfeed.record.values import Values, clear_doubts, doubt, is_unreadable, is_unstated

_AGREED = [(f.name, f.agreed_by) for f in SHIPMENTS.fields.values() if f.agreed_by]
_PUNCTUATION = re.compile(r"[\W_]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def fill_defaults(invoice: Values, scac: str | None, negated: bool, seller_in_key: bool) -> None:
    if invoice["scac"] is None and is_unstated(invoice, "scac"):
        invoice["scac"] = scac
    if is_unstated(invoice, "document_type"):
        invoice["document_type"] = "credit_note" if negated else "invoice"
    if is_unstated(invoice, "document_key"):
        invoice["document_key"] = (
            key_with_seller(invoice) if seller_in_key else invoice["invoice_id"]
        )
    if is_unstated(invoice, "purpose"):
        invoice["purpose"] = "original"
    else:
        _warn_payers(invoice)
    agree_with_members(invoice)


def agree_with_members(shipment: Values) -> None:
    """Give a shipment the value that its members have in common, such as its items' class."""
    for name, group in _AGREED:
        if shipment[group]:
            _agree(shipment, name, shipment[group])


def key_with_seller(invoice: Values) -> str | None:
    number: str | None = invoice["invoice_id"]
    for party in invoice["parties"]:
        if number and party["role"] == "seller" and party["tax_id"]:
            tax_id = plain_tax_id(party["tax_id"])
            return f"{tax_id}:{number}" if tax_id else number
    return number


def plain_tax_id(tax_id: str) -> str:
    """The tax id in capitals and without punctuation, since a seller writes it in many ways."""
    return _PUNCTUATION.sub("", tax_id).upper()


def with_lower_uuid(key: str) -> str:
    """A UUID is compared in lower case. Any other key stays as it is."""
    return key.lower() if _UUID.fullmatch(key) else key


def _warn_payers(invoice: Values) -> None:
    """Flag a record that must not be paid, for subscribers that do not check `purpose`."""
    purpose = invoice["purpose"]
    if purpose in NOT_PAYABLE or (purpose == "cancellation" and (invoice["total_amount"] or 0) > 0):
        doubt(invoice, "record", Flagged(FlagCode.NOT_PAYABLE, None, f"its purpose is {purpose}"))


def _agree(shipment: Values, name: str, members: list[Values]) -> None:
    """If the members differ, the shipment's value is null, without a flag."""
    values = {member[name] for member in members} - {None}
    is_legible = not any(is_unreadable(each, name) for each in (shipment, *members))
    if len(values) > 1:
        shipment[name] = None
        clear_doubts(shipment, name)
    elif values and shipment[name] is None and is_legible:
        shipment[name] = values.pop()
        clear_doubts(shipment, name)
