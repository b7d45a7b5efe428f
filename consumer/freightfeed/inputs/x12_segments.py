"""Raw X12 as segments. Each interchange has delimiters of its own, which its ISA gives."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.unpacked import blocks_of
from freightfeed.limits import MIB

BOM = b"\xef\xbb\xbf"
_PADDING = b" \t\r\n\0\x1a"
_LINE_BREAKS = b"\r\n"
_LONGEST_ISA, _LONGEST_SEGMENT = 1024, MIB
# A delimiter is one character, in UTF-8 or in one byte.
_MARK = rb"(?>[\xc2-\xf4][\x80-\xbf]+|[^\r\n])"
_ELEMENT = rb"(?P<element>(?![\w\s])" + _MARK + rb")"
_ISA = re.compile(
    rb"I[\r\n]*S[\r\n]*A[\r\n]*+" + _ELEMENT + rb"(?>.*?(?P=element)){15}[\r\n]*+"
    rb"(?P<component>" + _MARK + rb")(?P<gap>[ \t\r\n]*+)(?P<next>" + _MARK + rb")",
    re.DOTALL,
)
_ISA_START = re.compile(
    rb"ISA" + _ELEMENT + rb"(?:\w\w(?P=element)|\w\w[\x80-\xff]*$|\w?$)|IS?$|ISA$"
)
# Text that is neither XML nor binary, up to the first three elements of an ISA.
_MAILBOX_LINES = re.compile(
    rb"(?!<)[^\0-\x08\x0e-\x1f]*?\b"
    rb"(?=ISA" + _ELEMENT + rb"\d\d(?P=element).{0,10}(?P=element)\d\d(?P=element))"
)
_ENVELOPE_SEGMENT = re.compile(rb"\b(?:ISA|SE|IEA)" + _ELEMENT + rb"\d+(?P=element)")


def starts_interchange(head: bytes) -> bool:
    """Whether the bytes start with an ISA, or with what is left of one, or with mailbox lines."""
    start = head.removeprefix(BOM).lstrip()
    return bool(_ISA_START.match(start) or _MAILBOX_LINES.match(start))


class Delimiters(NamedTuple):
    element: bytes
    component: bytes
    segment: bytes


class Segments:
    """Gives each segment without its terminator, its padding and any line breaks within it."""

    def __init__(self, content: IO[bytes]) -> None:
        self.delimiters = Delimiters(b"", b"", b"")
        """Those of the segment that was given last."""
        self.count = 0
        self._blocks = blocks_of(content)
        self._text, self._position = b"", 0

    def __iter__(self) -> Iterator[bytes]:
        while self._skip_padding():
            self.count += 1
            self._skip_mailbox_lines()
            yield self._isa()
            yield from self._interchange()

    def fault(self, reason: Reason, problem: str) -> Refusal:
        return Refusal(reason, f"X12 segment {self.count}: {problem}")

    def _read_block(self) -> bool:
        block = next(self._blocks, b"")
        self._text, self._position = self._text[self._position :] + block, 0
        return bool(block)

    def _ahead(self) -> bytes:
        return self._text[self._position : self._position + _LONGEST_ISA]

    def _skip_padding(self) -> bool:
        """Returns whether anything follows. If so, the buffer holds enough for a whole ISA."""
        while True:
            while len(self._text) - self._position < _LONGEST_ISA and self._read_block():
                pass
            ahead = self._ahead()
            padding = len(ahead) - len(ahead.removeprefix(BOM).lstrip(_PADDING))
            if not padding:
                return bool(ahead)
            self._position += padding

    def _skip_mailbox_lines(self) -> None:
        """A network may put lines of its own before an ISA, such as the mailbox's name."""
        ahead = self._ahead()
        if not _ISA.match(ahead) and (lines := _MAILBOX_LINES.match(ahead)):
            if _ENVELOPE_SEGMENT.search(lines[0]):
                raise self.fault(Reason.TRUNCATED, "only a part of an interchange precedes the ISA")
            self._position += lines.end()
            self._skip_padding()

    def _isa(self) -> bytes:
        ahead = self._ahead()
        found = _ISA.match(ahead)
        if not found:
            if len(ahead) < _LONGEST_ISA and b"ISA".startswith(ahead.translate(None, b"\r\n")[:3]):
                raise self.fault(Reason.TRUNCATED, "the file ends within an ISA")
            raise self.fault(Reason.MALFORMED_XML, "an interchange must start with a whole ISA")
        if found["next"].isalnum():  # The next segment, so the terminator is a line break.
            terminator, end = b"\n" if b"\n" in found["gap"] else b"\r", found.end("gap")
        else:
            terminator, end = found["next"], found.end()
        self.delimiters = Delimiters(found["element"], found["component"], terminator)
        if len(set(self.delimiters)) < 3 or (terminator in _LINE_BREAKS and not found["gap"]):
            raise self.fault(Reason.MALFORMED_XML, "the ISA must end with its own two delimiters")
        self._position += end
        return ahead[: found.end("component")].translate(None, _LINE_BREAKS)

    def _interchange(self) -> Iterator[bytes]:
        element, _, terminator = self.delimiters
        trailer = b"IEA" + element
        while True:
            end = self._text.find(terminator, self._position)
            if end < 0 and len(self._text) - self._position > _LONGEST_SEGMENT:
                raise self.fault(Reason.MALFORMED_XML, "the next segment has no terminator")
            if end < 0 and self._read_block():
                continue
            text = self._text[self._position : end if end >= 0 else None]
            self._position += len(text) + len(terminator)
            segment = text.translate(None, _LINE_BREAKS).strip(_PADDING)
            is_trailer = segment.startswith(trailer) or segment == b"IEA"
            # Only the last terminator may be missing, and only after a whole control number.
            if end < 0 and not (is_trailer and len(segment.rpartition(element)[2]) >= 9):
                raise self.fault(Reason.TRUNCATED, "the file ends before the interchange's IEA")
            if segment:
                self.count += 1
                yield segment
            if is_trailer:
                return
