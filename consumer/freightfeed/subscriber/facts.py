"""The few facts of a record that decide what is owed, in one form for records of any release."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from freightfeed.clock import epoch_microseconds
from freightfeed.record.defaults import plain_tax_id, with_lower_uuid
from freightfeed.record.flags import FlagCode, is_withdrawn

Record = Mapping[str, Any]
WITHDRAWN, UNKNOWN = "withdrawn", "unknown"
"""Two more values of `Facts.purpose`, for records that state no purpose."""
CORRECTIONS = ("supplement", "replacement", "cancellation", UNKNOWN)
_NEEDED_TO_PAY = ("total_amount", "amount_due", "currency")


class Facts(NamedTuple):
    """All fields but the last are stored as one JSON list, so a new field needs a default."""

    record_id: str
    document_key: str | None
    invoice_id: str | None
    number: str | None
    """The `invoice_id` in the form that is compared, with a UUID in lower case."""
    seller: str | None
    """The seller's tax id without punctuation, if the `document_key` tells sellers apart."""
    own_key: str | None
    """A key that is not made from the number, such as a CFDI's UUID."""
    document_type: str | None
    purpose: str
    bill_date: str | None
    currency: str | None
    total: str | None
    amount: str | None
    """What to pay, unless the document is replaced or cancelled."""
    doubt: str | None
    """Why the record needs review even if nothing voids it, such as a missing total."""
    is_flagged: bool
    references: list[list[str | None]]
    """The name and the date of each earlier bill that the record refers to."""
    repeat_of: str | None
    sequence: int | None
    record_index: int
    arrived_at: int | None
    """Both this and `first_read_at` are in microseconds since 1970."""
    charge_codes: Sequence[str] = ()
    """What a supplement bills for. It is empty for other purposes, or if a charge has no code."""
    first_read_at: int | None = None
    """When the file was first read. Only for a record without a sequence that is not a replay."""

    @property
    def name(self) -> str:
        """What `Payables` looks the record up by."""
        return self.number or self.own_key or self.record_id

    @property
    def is_credit(self) -> bool:
        return self.document_type == "credit_note"

    @property
    def year(self) -> str | None:
        return self.bill_date and self.bill_date[:4]


def facts_of(record: Record) -> Facts:
    """`record` may be in the schema of any release, so its newer fields may be missing."""
    source, flags = record["source"], record["flags"]
    number, key = record["invoice_id"], record.get("document_key")
    seller, own_key = _seller_and_own_key(record, number, key)
    total, due = record["total_amount"], record["amount_due"]
    amount, doubt = total if due is None else due, None
    if flagged := [flag for flag in flags if flag["field"] in _NEEDED_TO_PAY]:
        doubt = f"its {flagged[0]['field']} is flagged {flagged[0]['code']}"
    elif amount is None:
        doubt = "it has no total"
    arrived, sequence = record.get("arrived_at"), source.get("sequence")
    is_first_reading = sequence is None and not source["replay_id"]
    return Facts(
        record["record_id"],
        key or number,
        number,
        number and with_lower_uuid(number),
        seller,
        own_key,
        record["document_type"],
        _purpose(record),
        _text(record["bill_date"]),
        record["currency"],
        _amount(total),
        None if doubt else _amount(amount),
        doubt if number else "it has no invoice number",
        any(flag["code"] != FlagCode.NOT_PAYABLE for flag in flags),
        [
            [with_lower_uuid(reference["number"]), _text(reference.get("date"))]
            for reference in record.get("references", ())
            if reference["type"] == "original_invoice" and reference["number"]
        ],
        record.get("repeat_of"),
        sequence,
        source["record_index"],
        microseconds(arrived) if arrived else None,
        _charge_codes(record) if record.get("purpose") == "supplement" else (),
        microseconds(record["ingested_at"]) if is_first_reading else None,
    )


def microseconds(time: datetime | str) -> int:
    """A record that was read from JSON has its times as text."""
    exact = datetime.fromisoformat(time) if isinstance(time, str) else time
    return epoch_microseconds(exact)


def _seller_and_own_key(
    record: Record, number: str | None, key: str | None
) -> tuple[str | None, str | None]:
    """Release 0.1.0 wrote no key, and 0.2.0 kept the file's own spelling of the tax id in it."""
    if key is None or key == number:
        return None, None
    sellers = (p["tax_id"] for p in record.get("parties", ()) if p["role"] == "seller")
    tax_id = next(filter(None, sellers), "")
    start = key.removesuffix(f":{number}")
    if number and start != key:
        # A mapping's own key of this form, such as BRANCH:NUMBER, tells sellers apart as well.
        return plain_tax_id(start) or None, None
    return plain_tax_id(tax_id) or None, with_lower_uuid(key)


def _purpose(record: Record) -> str:
    if is_withdrawn(record):
        return WITHDRAWN
    if purpose := record.get("purpose"):
        return str(purpose)
    # A record of 0.1.0 has no purpose, so it does not say whether a correction replaces or adds.
    is_doubtful = any(flag["field"] == "purpose" for flag in record["flags"])
    is_plain = record["document_type"] in ("invoice", "credit_note")
    return "original" if is_plain and not is_doubtful else UNKNOWN


def _charge_codes(record: Record) -> list[str]:
    """The kind of accessorial counts as a code, since it stays the same in another format."""
    charges = record.get("line_items", ())
    codes = [{each.get("code"), each.get("accessorial")} - {None} for each in charges]
    return sorted({code.upper() for own in codes for code in own}) if all(codes) else []


def _text(day: object) -> str | None:
    return None if day is None else str(day)


def _amount(amount: Decimal | str | None) -> str | None:
    return None if amount is None else f"{Decimal(amount).normalize():f}"
