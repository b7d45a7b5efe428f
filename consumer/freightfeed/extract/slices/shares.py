"""Dividing a long record's pieces into slices, without splitting any shipment."""

from array import array
from bisect import bisect_left
from collections.abc import Hashable, Iterator

from freightfeed.extract.slices.stored import Span, StoredRecord
from freightfeed.limits import Limits


class Shares:
    def __init__(self, stored: StoredRecord, limits: Limits) -> None:
        self._nodes = stored.nodes
        self._size = min(max(limits.slice_after_elements // 2, 1), 2**31)
        """How many tags a slice has, counted as for `max_record_nodes`."""
        self._leaders = array("I", range(len(stored)))
        """For each piece, an earlier one that must be in the same slice, or else itself."""
        self._first_with_key: dict[Hashable, int] = {}

    def in_file_order(self) -> Iterator[Span]:
        """Consecutive slices of about equal size. These may split a shipment."""
        start, count = 0, len(self._leaders)
        while start < count:
            stop = min(bisect_left(self._nodes, self._nodes[start] + self._size), count)
            yield start, stop
            start = stop

    def join(self, first: int, last: int, key: Hashable) -> None:
        """Keep these pieces in one slice, along with any others that have the same `key`."""
        if key:
            self._link(self._first_with_key.setdefault(key, first), first)
        for piece in range(first + 1, last + 1):
            self._link(first, piece)

    def _link(self, one: int, other: int) -> None:
        one, other = self._leader(one), self._leader(other)
        self._leaders[max(one, other)] = min(one, other)

    def _leader(self, piece: int) -> int:
        while self._leaders[piece] != piece:
            piece = self._leaders[piece]
        return piece

    def by_shipments(self) -> Iterator[list[Span]]:
        """Slices of whole shipments, in order of their starts. Call it after the last `join`."""
        self._first_with_key.clear()
        leaders, nodes = self._leaders, self._nodes
        # For each leader, `facts` first holds the size of its group, and later its slice's number.
        facts = array("I", [0]) * len(leaders)
        for piece, leader in enumerate(leaders):
            leaders[piece] = leader = leaders[leader]
            facts[leader] = min(facts[leader] + nodes[piece + 1] - nodes[piece], self._size)
        # Each slice is a flat array of spans: start, stop, start, stop and so on.
        slices: list[array[int]] = []
        room = 0
        for piece, leader in enumerate(leaders):
            if piece == leader:
                if room <= 0:
                    slices.append(array("I"))
                    room = self._size
                facts[piece], room = len(slices) - 1, room - facts[piece]
            spans = slices[facts[leader]]
            if spans and spans[-1] == piece:
                spans[-1] = piece + 1
            else:
                spans.extend((piece, piece + 1))
        return (list(zip(spans[::2], spans[1::2], strict=True)) for spans in slices)
