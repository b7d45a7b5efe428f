"""Ruling out a look-up without asking SQLite.

Deciding a new file takes about a dozen look-ups, and nearly all of them find nothing. Without this
filter, each would be a call to SQLite, which lets the service's other threads take over. Each would
also force the rows that wait in memory to be written one by one, instead of together.
A replica would then publish a third fewer one-invoice files a second.
"""

import mmap
from collections.abc import Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


class BloomFilter:
    """A fixed-size set that may give false positives, but never false negatives.

    As it fills, it rules out less. That costs time, but never changes an answer.
    """

    def __init__(self, size: int) -> None:
        """`size` is in bytes."""
        # Unlike a bytearray, this takes neither time nor memory until it is written to.
        self._bits, self._count = mmap.mmap(-1, size, mmap.MAP_PRIVATE), 8 * size

    def add(self, *items: Hashable) -> None:
        bits, count = self._bits, self._count
        for item in items:
            place = hash(item) % count
            bits[place >> 3] |= 1 << (place & 7)

    def may_have(self, item: Hashable) -> bool:
        return bool(self.possible((item,)))

    def possible(self, items: Iterable[Item]) -> list[Item]:
        """The items that may have been added."""
        bits, count = self._bits, self._count
        return [i for i in items if bits[(place := hash(i) % count) >> 3] >> (place & 7) & 1]
