"""Cutting an invoice into pages that each fit in a message.

A page has a header and some consecutive shipments with their charges. The first page's header is
the whole invoice's. A later page's header says which invoice it continues, and has no amounts, so
that a sum over records counts the invoice once.

Each member is encoded as soon as it is added to a page, and its values are dropped. So paging needs
memory for only about one message, whether the invoice is in memory or on disk.
"""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from freightfeed.limits import MIB
from freightfeed.record.cancellations import CANCELLATION, without_needless
from freightfeed.record.encoding import Content, InvoiceEncoder, member_encoder
from freightfeed.record.fields import Group
from freightfeed.record.flags import CONTINUED
from freightfeed.record.invoice import INVOICE, LINE_ITEMS, SHIPMENTS
from freightfeed.record.long_invoice import POSITION, STORED, Billed
from freightfeed.record.member_flags import flags_by_member, flags_from_doubts, with_index
from freightfeed.record.values import Values, blank

PAGE_BYTES = MIB
_ON_EVERY_PAGE = frozenset(
    name
    for name, field in INVOICE.fields.items()
    if field.kind not in ("amount", "map") and name != "purpose"
)
# A page is filled before its flags have their indexes and before it has its id. It may also be
# marked as a repeat or be replayed. These many bytes are left free for that.
_SPARE_PER_FLAG, _SPARE, _FOR_REPLAY = 8, 320, 64


class Page(NamedTuple):
    content: Content
    positions: list[Any]
    """For each of its charges, a key that sorts it among all the invoice's charges."""


class _Member(NamedTuple):
    position: Any
    encoded: bytes
    flags: list[Values]
    """They are named as if the member's index were 0."""


class _Members:
    """Encoded shipments and charges."""

    def __init__(self) -> None:
        self.shipments: list[_Member] = []
        self.charges: list[_Member] = []
        self.least_bytes = self.most_bytes = 0

    def add(self, other: "_Members") -> None:
        self.shipments += other.shipments
        self.charges += other.charges
        self.least_bytes += other.least_bytes
        self.most_bytes += other.most_bytes


class Pager:
    """Encodes one invoice, which is in either form: in memory, or as `long_invoice` describes."""

    def __init__(self, invoice: Values, encoder: InvoiceEncoder, limit: int) -> None:
        self._invoice, self._encoder, self._limit = invoice, encoder, limit
        self._own_flags = flags_by_member(invoice)[""]
        self._charge_flags: list[Values] = []
        self._shipment_flags: list[Values] = []
        self._alike: dict[tuple[str, str, str], Values] = {}

    def pages(self) -> Iterator[Page]:
        """One page if the invoice fits in a message.

        A page passes the limit only if its header does, alone or with a single shipment.
        """
        whole = self._whole()
        if whole:
            yield whole
            return
        header, flags, members = self._invoice, self._own_flags, self._start()
        # Take a replay's id out of the spare bytes, so that pages break where they did before.
        aim = min(PAGE_BYTES, self._limit) - _SPARE + min(self._encoder.replay_bytes(), _FOR_REPLAY)
        room = aim - self._size(self._page(header, flags, _Members()))
        for billed in self._billed():
            added = self._encoded(billed, len(members.shipments))
            if members.most_bytes + added.most_bytes > room:
                yield self._page(header, flags, members)
                if header is self._invoice:
                    header, flags = self._later_header()
                    room = aim - self._size(self._page(header, flags, _Members()))
                members, added = _Members(), self._encoded(billed, 0)
            self._take(members, added)
        yield self._page(header, flags, members)

    def flags(self) -> list[Values]:
        """All flags, once `pages` has run. Only for counting: indexes and raw texts are wrong."""
        return self._own_flags + self._charge_flags + self._shipment_flags

    def _whole(self) -> Page | None:
        members = self._start()
        for index, billed in enumerate(self._billed()):
            self._take(members, self._encoded(billed, index))
            if members.least_bytes > self._limit:
                return None
        page = self._page(self._invoice, self._own_flags, members)
        return page if self._size(page) <= self._limit else None

    def _billed(self) -> Iterator[Billed]:
        if STORED in self._invoice:
            stored: Iterable[Billed] = self._invoice[STORED]
            return iter(stored)
        billed = [Billed(shipment, []) for shipment in self._invoice[SHIPMENTS.name]]
        for charge in self._charges_in_memory():
            if charge["shipment_index"] is not None:
                billed[charge["shipment_index"]].charges.append(charge)
        return iter(billed)

    def _charges_in_memory(self) -> list[Values]:
        charges: list[Values] = self._invoice[LINE_ITEMS.name]
        if STORED not in self._invoice:
            for index, charge in enumerate(charges):
                charge[POSITION] = (index,)
        return charges

    def _start(self) -> _Members:
        """What the first page has before any shipment: the charges on the whole invoice."""
        self._charge_flags, self._shipment_flags = [], []
        members, added = _Members(), _Members()
        for charge in self._charges_in_memory():
            if charge["shipment_index"] is None:
                added.charges.append(self._member(charge, LINE_ITEMS, charge[POSITION], added))
        self._take(members, added)
        return members

    def _encoded(self, billed: Billed, index: int) -> _Members:
        """Encode a shipment and its charges. `index` is its position on its page."""
        added, placed = _Members(), {"shipment_index": index}
        added.shipments.append(self._member(billed.shipment, SHIPMENTS, index, added))
        for charge in billed.charges:
            added.charges.append(self._member(charge | placed, LINE_ITEMS, charge[POSITION], added))
        return added

    def _member(self, values: Values, group: Group, position: Any, counted_in: _Members) -> _Member:
        encoded, flags = member_encoder(group.member)(values), flags_from_doubts(values, group)
        size = len(encoded)
        if flags:
            if self._invoice["purpose"] == CANCELLATION:
                flags = without_needless(flags)
            size += sum(map(len, map(member_encoder("Flag"), flags)))
        counted_in.least_bytes += size
        counted_in.most_bytes += size + _SPARE_PER_FLAG * len(flags)
        return _Member(position, encoded, flags)

    def _take(self, members: _Members, added: _Members) -> None:
        members.add(added)
        for noted, own in (
            (self._charge_flags, added.charges),
            (self._shipment_flags, added.shipments),
        ):
            for flag in (flag for member in own for flag in member.flags):
                # Every shipment may have the same flag, so alike ones are kept once.
                noted.append(
                    self._alike.setdefault((flag["field"], flag["code"], flag["hint"]), flag)
                )

    def _later_header(self) -> tuple[Values, list[Values]]:
        """A later page's header, and the flags on its fields and on the whole record."""
        header = blank(INVOICE) | {name: self._invoice[name] for name in _ON_EVERY_PAGE}
        flags = [
            f for f in self._own_flags if f["field"] in _ON_EVERY_PAGE or f["field"] == "record"
        ]
        return header, [CONTINUED.on("record"), *flags]

    def _page(self, header: Values, own_flags: list[Values], members: _Members) -> Page:
        charges, encode_flag = (
            sorted(members.charges, key=attrgetter("position")),
            member_encoder("Flag"),
        )
        flags = list(map(encode_flag, own_flags))
        for group in (charges, members.shipments):
            for index, member in enumerate(group):
                if member.flags:
                    flags += map(encode_flag, with_index(member.flags, index))
        lists = [m.encoded for m in charges], [m.encoded for m in members.shipments], flags
        return Page(self._encoder.content(header, *lists), [m.position for m in charges])

    def _size(self, page: Page) -> int:
        (key, value, _), _ = self._encoder.page(self._invoice, page.content, 0, 1)
        return len(key) + len(value)
