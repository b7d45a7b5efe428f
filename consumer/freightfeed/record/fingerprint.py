"""An invoice's fingerprint, by which it is recognised when its carrier sends it again.

It is made of few values, so that it survives another envelope, another syntax and most changes to
a mapping. Fingerprints are stored in receipts, so these formulas can never change.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import Any, Final

from freightfeed.record.disk_sort import DiskSort
from freightfeed.record.fields import Group
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.json_writer import object_in_pieces
from freightfeed.record.long_invoice import POSITION, STORED
from freightfeed.record.values import Values

FINGERPRINT_BYTES: Final = 16
PlainValues = tuple[str, int | None, str | None, int]
"""An invoice's number, date, currency and total."""
PLAIN_FIELDS: Final = ("invoice_id", "bill_date", "currency", "total_amount", "purpose")
"""The arguments of `plain_values`."""
Recognisable = tuple[bytes, PlainValues | None]
"""All that an invoice can be recognised by: its fingerprint and its plain values."""
_EMPTY_DIGEST: Final = blake2b(digest_size=FINGERPRINT_BYTES - 2)  # Quicker to copy than to make.


def fingerprint(carrier: str, invoice: Values, folder: Path | None = None) -> bytes | None:
    """Returns None for an invoice without a number or a total, which is never a repeat.

    A long invoice has the fingerprint that it would have in memory. Working that out may need a
    temporary file in `folder`.
    """
    number, total, purpose = invoice["invoice_id"], invoice["total_amount"], invoice["purpose"]
    if number is None or total is None:
        return None
    # Include whether the total is flagged, so a repaired record is not a repeat of the damaged one.
    is_doubtful = False
    for flag in invoice["flags"]:
        is_doubtful = is_doubtful or flag["field"] == "total_amount"
    # No text of a file can hold a NUL, so the parts cannot run into each other.
    day = invoice["bill_date"]
    start = (
        f"{carrier}\0{invoice['document_key'] or number}\0{invoice['document_type']}\0{purpose}\0"
        f"{day}\0{invoice['currency']}\0{total}\0{is_doubtful}\0"
    )
    if purpose == "supplement" or purpose == "replacement":
        # A carrier may send several of these for one bill on one day, so every value counts.
        if STORED in invoice:
            return _hashed(start, day, _long_json(invoice, folder))
        details = _json(_stated(invoice, INVOICE))
    elif invoice["shipments"] or STORED in invoice:
        pros = {each["pro_number"] for each in (invoice, *invoice["shipments"])}
        for billed in invoice.get(STORED, ()):
            pros.add(billed.shipment["pro_number"])
        details = "\0".join(sorted(pros - {None}))
    else:
        details = invoice["pro_number"] or ""
    return _hashed(start + details, day)


def plain_values(
    number: str | None,
    day: int | None,
    currency: str | None,
    total: int | None,
    purpose: str | None,
) -> PlainValues | None:
    """The values by which an invoice is compared with a record of 0.1.0, which has no key.

    Such a record has no purpose either, so it is never taken for a replacement or a cancellation.
    """
    if number is None or total is None or purpose == "replacement" or purpose == "cancellation":
        return None
    return number, day, currency, total


def plain_fingerprint(carrier: str, values: PlainValues) -> bytes:
    number, day, currency, total = values
    return _hashed(f"{carrier}\0{number}\0{day}\0{currency}\0{total}", day)


def unpacked_fingerprints(packed: bytes) -> list[bytes]:
    starts = range(0, len(packed), FINGERPRINT_BYTES)
    return [packed[start : start + FINGERPRINT_BYTES] for start in starts]


def _hashed(text: str, day: int | None, more: Iterable[str] = ()) -> bytes:
    """The bill's day comes first, so that one day's receipts lie close together in their index."""
    digest = _EMPTY_DIGEST.copy()
    digest.update(text.encode())
    for piece in more:
        digest.update(piece.encode())
    return ((day or 0) % 65536).to_bytes(2) + digest.digest()


def _long_json(invoice: Values, folder: Path | None) -> Iterator[str]:
    """The JSON of all that a long invoice states, in pieces."""
    with closing(DiskSort(folder)) as charges, closing(DiskSort(folder)) as shipments:
        for charge in invoice["line_items"]:
            charges.add(charge[POSITION], _json(_stated(charge, LINE_ITEMS)))
        for billed in invoice[STORED]:
            shipments.add(0, _json(_stated(billed.shipment, SHIPMENTS)))
            for charge in billed.charges:
                charges.add(charge[POSITION], _json(_stated(charge, LINE_ITEMS)))
        stated: dict[str, Any] = {n: _json(v) for n, v in _stated(invoice, INVOICE).items()}
        for name, members in (("line_items", charges), ("shipments", shipments)):
            if members:
                stated[name] = members
        yield from object_in_pieces(sorted(stated.items()))


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _stated(values: Values, group: Group) -> dict[str, Any]:
    """Empty fields and newer fields are left out, so that stored fingerprints still match."""
    names = [name for name, field in group.fields.items() if field.in_fingerprint]
    stated = {name: values[name] for name in names if values[name] not in (None, {})}
    for name, inner in group.groups.items():
        if values[name]:
            stated[name] = [_stated(member, inner) for member in values[name]]
            if inner.distinct:  # Two members may differ only in a field that was left out.
                stated[name] = list({repr(member): member for member in stated[name]}.values())
    return stated
