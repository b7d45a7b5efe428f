"""Translates raw X12 into the XML that EDIReader would produce, which the `x12` format reads.

Each interchange names its own delimiters in its header, the ISA segment. Values are not decoded
here: their bytes are passed on unchanged, and the XML parser decodes them.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, ClassVar

from freightfeed.errors import Reason
from freightfeed.inputs.edi_segments import (
    LINE_BREAKS,
    LONGEST_HEADER,
    PADDING,
    Envelope,
    Segment,
    Segments,
)
from freightfeed.inputs.edi_xml import as_xml, attributes, element_tag, escaped
from freightfeed.inputs.member import Budget, Member

NAME = "X12"
SUFFIXES: tuple[str, ...] = (".edi", ".x12")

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

# The attribute that each element of the ISA and the GS becomes, or "-" for none.
_OF_ISA = b"""AuthorizationQual Authorization SecurityQual Security - - - - Date Time StandardsId
    Version Control AckRequest TestIndicator""".split()
_OF_GS = b"GroupType ApplSender ApplReceiver Date Time Control StandardCode StandardVersion".split()
_COMPOSITES = {(b"N9", 7), (b"REF", 4), (b"MEA", 4), (b"QTY", 3), (b"CTP", 5), (b"AK4", 1)}
_SET_NAMES = {b"210": b"Motor Carrier Freight Details and Invoice"}


def recognises(head: bytes) -> bool:
    """Whether the file starts with an ISA, a cut-off ISA, or a network's lines and then an ISA."""
    start = head.removeprefix(BOM_UTF8).lstrip()
    return bool(_ISA_START.match(start) or _MAILBOX_LINES.match(start))


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    yield as_xml(_X12, content, budget)


class _X12(Segments):
    SYNTAX, ROOT_TAG = NAME, b"<ediroot>"
    ENVELOPES = (
        Envelope(b"ISA", b"IEA", 13, b"groups", b"</interchange>"),
        Envelope(b"GS", b"GE", 6, b"sets", b"</group>"),
        Envelope(b"ST", b"SE", 2, b"segments", b"</transaction>"),
    )
    # A TA1 is an acknowledgement, which the format skips like any other. ISB and ISE ask the
    # network for a grade of service or a later delivery, and say nothing about invoices.
    BETWEEN_RECORDS: ClassVar = {b"TA1": b'<transaction DocType="TA1"/>', b"ISB": b"", b"ISE": b""}

    _element = _component = _terminator = b""
    _repetition = b""
    """The repetition separator, if it is a control character, which XML forbids."""
    _is_plain = False
    """Whether the last segment has no components and nothing that must be escaped."""

    def _interchange(self) -> Iterator[Segment]:
        self.count += 1
        self._skip_mailbox_lines()
        yield self._isa()
        special = b'&<>"' + self._component + self._repetition
        while True:
            text, has_terminator = self._up_to(self._terminator)
            segment = text.strip(PADDING).split(self._element)
            is_trailer = segment[0] == b"IEA"
            # Only the last terminator may be missing, and only after a whole control number.
            if not has_terminator and not (is_trailer and len(segment[-1]) >= 9):
                raise self._cut_short()
            if segment != [b""]:
                self.count += 1
                self._is_plain = text.translate(None, special) == text
                yield segment
            if is_trailer:
                return

    def _skip_mailbox_lines(self) -> None:
        """A network may put lines of its own before an ISA, such as the mailbox's name."""
        ahead = self._ahead()
        if not _ISA.match(ahead) and (lines := _MAILBOX_LINES.match(ahead)):
            if _ENVELOPE_SEGMENT.search(lines[0]):
                raise self.fault(Reason.TRUNCATED, "only a part of an interchange precedes the ISA")
            self._position += lines.end()
            self._skip_padding()

    def _isa(self) -> Segment:
        ahead = self._ahead()
        found = _ISA.match(ahead)
        if not found:
            start = ahead.translate(None, LINE_BREAKS)[:3]
            if len(ahead) < LONGEST_HEADER and b"ISA".startswith(start):
                raise self.fault(Reason.TRUNCATED, "the file ends within an ISA")
            raise self.fault(Reason.MALFORMED_XML, "an interchange must start with a whole ISA")
        # A letter or a digit starts the next segment, so the terminator is the line break.
        if found["next"].isalnum():
            terminator, end = b"\n" if b"\n" in found["gap"] else b"\r", found.end("gap")
        else:
            terminator, end = found["next"], found.end()
        delimiters = found["element"], found["component"], terminator
        if len(set(delimiters)) < 3 or (terminator in LINE_BREAKS and not found["gap"]):
            raise self.fault(Reason.MALFORMED_XML, "the ISA must end with its own two delimiters")
        self._element, self._component, self._terminator = delimiters
        self._position += end
        isa = ahead[: found.end("component")].translate(None, LINE_BREAKS).split(self._element)
        self._repetition = isa[11] if b"" < isa[11] < b" " else b""
        isa[11] = isa[11] if isa[11].isalnum() else b""
        return isa

    def start_tag(self, header: Segment) -> bytes:
        name, *values = map(self._escaped, header)
        if name == b"ISA":
            tags = b'<interchange Standard="ANSI X.12"%s>' % attributes(_OF_ISA, values)
            for role, own in ((b"sender", values[4:6]), (b"receiver", values[6:8])):
                tags += b"<%s><address%s/></%s>" % (role, attributes([b"Qual", b"Id"], own), role)
            return tags
        if name == b"GS":
            return b"<group%s>" % attributes(_OF_GS, values)
        kind, control, *_ = *values, b"", b""
        if not (len(kind) == 3 and kind.isdigit()):
            raise self.fault(Reason.MALFORMED_XML, "the ST names no transaction set")
        own = [kind, _SET_NAMES.get(kind, b""), control]
        return b"<transaction%s>" % attributes([b"DocType", b"Name", b"Control"], own)

    def elements(self, segment: Segment) -> bytes:
        name, pieces = segment[0], []
        for place, value in enumerate(segment):
            if value and place:
                tag = element_tag(name, place)
                pieces.append(tag + value if self._is_plain else self._special(name, place, value))
        return b"</element>".join([*pieces, b""])

    def _special(self, name: bytes, place: int, value: bytes) -> bytes:
        """An element's XML without its end tag, for a value that may need splitting or escaping."""
        tag, component = element_tag(name, place), self._component
        # A printable separator, such as >, is plain text except in the known composites.
        if component not in value or not (component < b" " or (name, place) in _COMPOSITES):
            return tag + self._escaped(value)
        parts = enumerate(value.split(component), 1)
        form = b'<subelement Sequence="%d">%s</subelement>'
        inner = b"".join(form % (number, self._escaped(part)) for number, part in parts if part)
        return tag[:-1] + b' Composite="yes">' + inner

    def _escaped(self, text: bytes) -> bytes:
        if text.isalnum():
            return text
        return escaped(text.replace(self._repetition, b"^") if self._repetition else text)
