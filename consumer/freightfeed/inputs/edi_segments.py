"""What reading raw X12 and raw EDIFACT have in common.

Both are a series of interchanges. An interchange starts by naming its delimiters, and then has
segments, each of which ends with a terminator. A subclass of `Segments` knows one of the syntaxes.
"""

from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, ClassVar, NamedTuple

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.unpacked import blocks_of
from freightfeed.limits import MIB

PADDING = b" \t\r\n\0\x1a"
LINE_BREAKS = b"\r\n"
LONGEST_HEADER, _LONGEST_SEGMENT = 1024, MIB

Segment = list[bytes]
"""A segment's id and then its elements, so that an element's index is its number."""


class Envelope(NamedTuple):
    """One of the three pairs of segments that enclose an invoice."""

    header: bytes
    trailer: bytes
    control: int
    """The index of the header's element with the control number, which the trailer must repeat."""
    counted: bytes
    """What the trailer's first element counts, for messages."""
    end_tag: bytes
    is_optional: bool = False


class Segments(ABC):
    """Iterates over a file's segments, without their terminators, padding and line breaks."""

    SYNTAX: ClassVar[str]
    ROOT_TAG: ClassVar[bytes]
    ENVELOPES: ClassVar[tuple[Envelope, Envelope, Envelope]]
    """The envelopes of an interchange, a group and a record, in that order."""
    BETWEEN_RECORDS: ClassVar[dict[bytes, bytes]]
    """The segments that may stand outside any record, each with the XML that it becomes."""
    MAY_BE_COUNTED: ClassVar[tuple[bytes, ...]] = ()
    """The segments in `BETWEEN_RECORDS` that some senders include in a trailer's count."""

    def __init__(self, content: IO[bytes]) -> None:
        self.count = 0
        self._blocks = blocks_of(content)
        self._text, self._position = b"", 0
        self._read_block()
        self.has_bom = self._text.startswith(BOM_UTF8)

    def __iter__(self) -> Iterator[Segment]:
        while self._skip_padding():
            yield from self._interchange()

    @abstractmethod
    def _interchange(self) -> Iterator[Segment]:
        """Read the next interchange, up to and including its trailer."""

    @abstractmethod
    def start_tag(self, header: Segment) -> bytes:
        """The XML for an envelope's header, which must be the most recently yielded segment."""

    @abstractmethod
    def elements(self, segment: Segment) -> bytes:
        """The XML for a segment's elements. `segment` must be the most recently yielded one."""

    def fault(self, reason: Reason, problem: str) -> Refusal:
        return Refusal(reason, f"{self.SYNTAX} segment {max(self.count, 1)}: {problem}")

    def _cut_short(self) -> Refusal:
        trailer = self.ENVELOPES[0].trailer.decode()
        return self.fault(Reason.TRUNCATED, f"the file ends before the interchange's {trailer}")

    def _check_length(self, length: int) -> None:
        """Refuse the file if a segment has grown too long without reaching its terminator."""
        if length > _LONGEST_SEGMENT:
            raise self.fault(Reason.MALFORMED_XML, "the next segment has no terminator")

    def _read_block(self) -> bool:
        block = next(self._blocks, b"")
        self._text, self._position = self._text[self._position :] + block, 0
        return bool(block)

    def _ahead(self) -> bytes:
        return self._text[self._position : self._position + LONGEST_HEADER]

    def _skip_padding(self) -> bool:
        """Skip padding and byte order marks, and return whether any text follows.

        Enough is read ahead that `_ahead` then has the whole of an interchange's header.
        """
        while True:
            while len(self._text) - self._position < LONGEST_HEADER and self._read_block():
                pass
            ahead = self._ahead()
            padding = len(ahead) - len(ahead.removeprefix(BOM_UTF8).lstrip(PADDING))
            if not padding:
                return bool(ahead)
            self._position += padding

    def _up_to(self, terminator: bytes) -> tuple[bytes, bool]:
        """The text before the next terminator, and False if the file ended without a terminator."""
        while (end := self._text.find(terminator, self._position)) < 0:
            self._check_length(len(self._text) - self._position)
            if not self._read_block():
                break
        text = self._text[self._position : end if end >= 0 else None]
        self._position += len(text) + len(terminator)
        return text.translate(None, LINE_BREAKS), end >= 0
