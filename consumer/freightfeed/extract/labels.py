"""The facts that publishing needs about each record, kept so that it need not decode them."""

import marshal
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from freightfeed.extract.batch import PLACE
from freightfeed.record.encoding import Cuts
from freightfeed.record.fingerprint import PLAIN_FIELDS, PlainValues, fingerprint, plain_values
from freightfeed.record.values import Values

_COPIED = [itemgetter(name) for name in ("record_index", "member", PLACE, *PLAIN_FIELDS)]


class Label(NamedTuple):
    record_index: int
    member: str | None
    place: str
    invoice_id: str | None
    fingerprint: bytes | None
    plain_values: PlainValues | None


class Labels(NamedTuple):
    """The labels of a block, with one list for each fact, which is quicker to make and to load."""

    record_indexes: list[int]
    members: list[str | None]
    places: list[str]
    invoice_ids: list[str | None]
    bill_dates: list[int | None]
    currencies: list[str | None]
    totals: list[int | None]
    purposes: list[str | None]
    fingerprints: list[bytes | None]
    cuts: list[Cuts]
    flag_codes: dict[int, list[str]]
    """The codes of each flagged record's flags, by the record's position in the block."""
    page_index: int = 0
    page_count: int = 1
    """Each page of an invoice is a block of its own. Only the first page has the invoice's label,
    so a loop over labels sees the invoice once. A later page has only its `cuts`."""

    def plain_values(self) -> Iterator[PlainValues | None]:
        facts = self.invoice_ids, self.bill_dates, self.currencies, self.totals, self.purposes
        return map(plain_values, *facts)

    def one_by_one(self) -> Iterator[Label]:
        facts = self.record_indexes, self.members, self.places, self.invoice_ids, self.fingerprints
        return map(Label, *facts, self.plain_values())


def pack_labels(
    carrier: str, invoices: list[Values], cuts: list[Cuts], folder: Path | None, page_count: int = 1
) -> bytes:
    """For whole invoices, or for the first page of one. `folder` is for temporary files."""
    copied = [list(map(read, invoices)) for read in _COPIED]
    fingerprints = [fingerprint(carrier, invoice, folder) for invoice in invoices]
    flag_codes = {
        position: [flag["code"] for flag in invoice["flags"]]
        for position, invoice in enumerate(invoices)
        if invoice["flags"]
    }
    return marshal.dumps([*copied, fingerprints, cuts, flag_codes, 0, page_count])


def pack_later_page(cuts: Cuts, page_index: int, page_count: int) -> bytes:
    empty: list[object] = [[] for _ in range(Labels._fields.index("cuts"))]
    return marshal.dumps([*empty, [cuts], {}, page_index, page_count])


def unpack_labels(packed: bytes) -> Labels:
    return Labels(*marshal.loads(packed))
