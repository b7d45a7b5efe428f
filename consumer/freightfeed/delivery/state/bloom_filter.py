"""Ruling out a look-up without asking SQLite.

Each call to SQLite lets the service's other threads take over, which costs far more than the call.
Nearly every look-up for a new file finds nothing, so most of those calls can be spared.
"""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


class BloomFilter:
    """Knows for sure what was never added, in a fixed space. The fuller, the less it rules out."""

    def __init__(self, size: int) -> None:
        """`size` is in bytes."""
        self._bits, self._count = bytearray(size), 8 * size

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
