"""Putting an invoice's pages together again, without holding them all in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from freightfeed.record.disk_sort import DiskSort
from freightfeed.record.flags import FlagCode
from freightfeed.record.invoice import LINE_ITEMS, SHIPMENTS
from freightfeed.record.long_invoice import POSITION, STORED, Billed
from freightfeed.record.member_flags import flags_by_member, with_index
from freightfeed.record.values import Values

Decoded = dict[str, Any]
"""A record, or a part of one, as a subscriber decodes it."""


def is_continued(record: Mapping[str, Any]) -> bool:
    """Whether it is a page after the first, or withdraws one. It then counts as no invoice."""
    return any(flag["code"] == FlagCode.CONTINUED for flag in record["flags"])


def pages_key(record: Mapping[str, Any]) -> tuple[object, ...]:
    """What the pages of one version of an invoice have in common."""
    return record["source"]["delivery_id"], record["source"]["record_index"], record["ingested_at"]


class Joined:
    """One invoice joined from its pages, with indexes that run through the whole invoice."""

    def __init__(self, folder: Path | None) -> None:
        self.header: Decoded = {}
        """The first page, without its charges, its shipments and their flags."""
        self._sorted = {group.name: DiskSort(folder) for group in (LINE_ITEMS, SHIPMENTS)}

    def add(self, page: Decoded, positions: Iterable[Any] | None = None) -> None:
        """Add the next page.

        Pages do not say how their charges were ordered among each other. `positions` gives a key
        for sorting each of this page's charges. Without it, they are ordered by their shipments.
        """
        flags, shipments = flags_by_member(page), self._sorted[SHIPMENTS.name]
        self.header = self.header or page | dict.fromkeys(self._sorted, ()) | {"flags": flags[""]}
        charges = page[LINE_ITEMS.name]
        for charge in charges:
            if charge["shipment_index"] is not None:
                charge["shipment_index"] += len(shipments)
        if positions is None:
            positions = (-1 if (own := c["shipment_index"]) is None else own for c in charges)
        for index, (charge, key) in enumerate(zip(charges, positions, strict=True)):
            self._sorted[LINE_ITEMS.name].add(key, (charge, flags.get(f"line_items[{index}]", [])))
        for index, shipment in enumerate(page[SHIPMENTS.name]):
            shipments.add(0, (shipment, flags.get(f"shipments[{index}]", [])))

    def count(self, group: str) -> int:
        return len(self._sorted[group])

    def members(self, group: str) -> Iterator[tuple[Decoded, list[Decoded]]]:
        """The charges or the shipments, each with its flags."""
        for index, (member, flags) in enumerate(self._sorted[group]):
            yield member, with_index(flags, index)

    def flags(self) -> Iterator[Decoded]:
        """All the flags, in the order that they would have if the invoice were one record."""
        own = self.header["flags"]
        # The flags that mark a repeat were appended last, so they stay last.
        codes = [flag["code"] for flag in own]
        marked = codes.index(FlagCode.REPEAT) if FlagCode.REPEAT in codes else len(own)
        yield from own[:marked]
        for group in self._sorted:
            for _, flags in self.members(group):
                yield from flags
        yield from own[marked:]

    def as_record(self) -> Decoded:
        """Like a decoded record, but its lists are on disk, and `flags` can be read only once."""
        lists = {group: _List(self, group) for group in self._sorted}
        return self.header | lists | {"flags": self.flags()}

    def close(self) -> None:
        for members in self._sorted.values():
            members.close()


class _List:
    def __init__(self, joined: Joined, group: str) -> None:
        self._joined, self._group = joined, group

    def __len__(self) -> int:
        return self._joined.count(self._group)

    def __iter__(self) -> Iterator[Decoded]:
        return (member for member, _ in self._joined.members(self._group))


def as_long_invoice(first: Values, pages: Callable[[], Iterable[Values]]) -> Values:
    """The invoice in the form that `long_invoice` describes. Each call of `pages` yields all pages.

    Pages do not say how their charges were ordered among each other, so the usual order is assumed:
    page by page, with the charges on the whole invoice that end the first page coming last.
    """
    charges = first[LINE_ITEMS.name]
    last_billed = max(
        (i for i, c in enumerate(charges) if c["shipment_index"] is not None), default=len(charges)
    )
    own = [
        charge | {POSITION: (0 if index < last_billed else inf, index)}
        for index, charge in enumerate(charges)
        if charge["shipment_index"] is None
    ]
    return first | {SHIPMENTS.name: (), LINE_ITEMS.name: own, STORED: _BilledOn(pages)}


@dataclass(frozen=True)
class _BilledOn:
    pages: Callable[[], Iterable[Values]]

    def __iter__(self) -> Iterator[Billed]:
        before = 0
        for page_index, page in enumerate(self.pages()):
            billed = [Billed(shipment, []) for shipment in page[SHIPMENTS.name]]
            for index, charge in enumerate(page[LINE_ITEMS.name]):
                if (own := charge["shipment_index"]) is not None:
                    placed = {"shipment_index": before + own, POSITION: (page_index, index)}
                    billed[own].charges.append(charge | placed)
            before += len(billed)
            yield from billed
