"""The files inside a container, called members, and the size budget that they share."""

from collections.abc import Callable, Iterator
from typing import IO, Literal, NamedTuple

from freightfeed.inputs.lookalikes import Lookalike
from freightfeed.inputs.unpacked import BLOCK_BYTES, unpacked
from freightfeed.limits import Limits

FAULT_NOTE = "{urn:freightfeed:input}fault"
"""An element that is appended to a record's XML to report a fault, such as a wrong segment count.

What the fault means depends on whether the mapping reads or skips the record, which only `extract`
knows. The attribute `refuse_if` says in which of those cases the file is refused. Otherwise, a
record that is read is flagged `miscounted`.
"""


def fault_note(problem: bytes, refuse_if: Literal["read", "skipped", "never"]) -> bytes:
    """`problem` describes the fault, and must not quote the file."""
    start = b'<fault xmlns="urn:freightfeed:input" refuse_if="%s">' % refuse_if.encode()
    return start + problem + b"</fault>"


class Member(NamedTuple):
    name: str | None
    """None where the container only wraps one file, as gzip does."""
    content: IO[bytes]
    """Seekable, and positioned at its start. It is valid only until the next member is taken."""


class Aside(Member):
    """A member that its container marks as not an invoice. It is skipped without being read."""


class NoInvoice(Exception):
    """The container is undamaged, but has no member that could be read as an invoice."""

    def __init__(self, kind: Lookalike) -> None:
        super().__init__(kind.description)
        self.kind = kind


class Budget:
    """Counts one stored file's bytes and members, at every level, against the limits."""

    def __init__(self, stored_size: int, limits: Limits, on_size: Callable[[int], None]) -> None:
        """`on_size` is called with the total number of bytes to parse, whenever that grows."""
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
        """Count the bytes of XML that are generated from EDI or a table.

        They raise the file's CPU time limit, but do not count towards `max_file_bytes`.
        """
        self._translated += size
        self._on_size(max(self._stored, self._unpacked) + self._translated)

    def add_members(self, count: int) -> None:
        self._members += count
        if self._members > self.limits.max_members:
            raise self.limits.exceeded("max_members", "the number of members")


def translated(pieces: Callable[[], Iterator[bytes]], budget: Budget) -> IO[bytes]:
    """A readable file of the XML that `pieces` generates. Its bytes are added to the budget."""
    # Seeking backwards restarts `blocks`. `furthest` keeps bytes from being counted twice.
    furthest = 0

    def blocks() -> Iterator[bytes]:
        nonlocal furthest
        block, written = bytearray(), 0
        for piece in pieces():
            block += piece
            if len(block) >= BLOCK_BYTES:
                written += len(block)
                budget.translate(max(written - furthest, 0))
                furthest = max(written, furthest)
                yield bytes(block)
                block.clear()
        yield bytes(block)

    return unpacked(blocks)
