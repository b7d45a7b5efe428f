"""What a container gives, and what it may spend on that."""

from collections.abc import Callable
from typing import IO, NamedTuple

from freightfeed.limits import Limits


class Member(NamedTuple):
    name: str | None
    """None where the container only wraps one file, as gzip does."""
    content: IO[bytes]
    """At its start. It can seek, and is of use only until the next member is asked for."""


class NoInvoice(Exception):
    """The container is sound, and of a kind that holds no invoice. Its text says what it is."""


class Budget:
    """One stored file's, through all its containers."""

    def __init__(self, stored_size: int, limits: Limits, on_size: Callable[[int], None]) -> None:
        """`on_size` hears how many bytes there are to read, as that grows."""
        self.limits = limits
        self._on_size = on_size
        self._stored = stored_size
        self._unpacked = self._translated = self._members = 0
        self.unpack(0)

    def unpack(self, size: int) -> None:
        self._unpacked += size
        if max(self._stored, self._unpacked) > self.limits.max_file_bytes:
            raise self.limits.exceeded("max_file_bytes", "the file's size")
        self.translate(0)

    def translate(self, size: int) -> None:
        """XML that we write of another syntax takes time to read, and is not the file's size."""
        self._translated += size
        self._on_size(max(self._stored, self._unpacked) + self._translated)

    def add_members(self, count: int) -> None:
        self._members += count
        if self._members > self.limits.max_members:
            raise self.limits.exceeded("max_members", "the number of members")
