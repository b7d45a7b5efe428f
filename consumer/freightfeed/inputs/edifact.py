"""Raw EDIFACT (ISO 9735), written as the segments and elements that the `edifact` format reads.

An element's first component has the element's own id, and each further one adds its number. So
`MOA+77:12,50:EUR'` becomes the elements MOA01, MOA01-2 and MOA01-3. A path therefore keeps working
when a later release of EDIFACT turns a simple element into a composite one, as happened to BGM02.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, ClassVar

from freightfeed.errors import Reason
from freightfeed.inputs.edi_segments import LINE_BREAKS, PADDING, Envelope, Segment, Segments
from freightfeed.inputs.edi_xml import as_xml, attributes, element_tag, escaped
from freightfeed.inputs.member import Budget, Member

NAME = "EDIFACT"
SUFFIXES: tuple[str, ...] = (".edi", ".edifact")

# The start of an interchange, or as much of it as a file that is cut short has.
_START = re.compile(rb"UNA[^\w\s]{3}|UNB[+\x1d]|(?:U|UN|UNB|UNA[^\w\s]{0,2})$")
# The UNA names six characters. A line may be wrapped anywhere, also between those.
_UNA = re.compile(rb"U[\r\n]*N[\r\n]*A((?:[\r\n]*+.){5})([\r\n]*+)(.)", re.DOTALL)
# The default marks, for an interchange without a UNA. In order: the component separator, the
# element separator, the decimal mark, the release (escape) character, the repetition separator and
# the terminator. A space means that the mark is not defined.
_USUAL_MARKS, _LEVEL_B_MARKS = b":+ ?*'", b"\x1f\x1d   \x1c"
# The interchange's separators are replaced by these control characters. XML forbids them, so no
# valid value contains one.
_COMPONENT, _ELEMENT, _REPETITION = b"\x1f", b"\x1d", b"\x1e"
_AS_TEXT = bytes.maketrans(_COMPONENT + _ELEMENT + _REPETITION, b"\x01\x01\x01")

# The character sets of data element 0001. None stands for those that have only ASCII. Other bytes
# in such an interchange are decoded as in X12: as UTF-8, or by the mapping's `encoding`.
_ISO_8859_PARTS = {"C": 1, "D": 2, "E": 5, "F": 7, "G": 3, "H": 4, "I": 6, "J": 8, "K": 9, "L": 15}
_ENCODINGS = {b"UNOA": None, b"UNOB": None, b"UNOW": "UTF-8", b"UNOY": "UTF-8"} | {
    f"UNO{level}".encode(): f"ISO-8859-{part}" for level, part in _ISO_8859_PARTS.items()
}
# For each segment, the element whose decimal marks are converted. That element's other components
# are codes, which contain no decimal mark.
_NUMERIC = {b"MEA": 3, b"CUX": 3, b"TAX": 5, b"DIM": 2, b"RNG": 2, b"TMP": 2}
_NUMERIC |= dict.fromkeys((b"MOA", b"PRI", b"QTY", b"PCD", b"CNT", b"RTE"), 1)
# For each decimal mark, the table that turns it into a point. If the UNA names the comma, a point
# becomes a comma, so that the mapping flags 1.250 instead of guessing what it means.
_TO_POINT = {b".": None, b",": bytes.maketrans(b",.", b".,"), b" ": bytes.maketrans(b",", b".")}
_OF_UNB = b"- Sender Receiver Date Control - Application - - - TestIndicator".split()


def recognises(head: bytes) -> bool:
    return bool(_START.match(head.removeprefix(BOM_UTF8).lstrip()))


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    yield as_xml(_Edifact, content, budget)


class _Edifact(Segments):
    SYNTAX, ROOT_TAG = NAME, b'<ediroot xmlns="urn:freightfeed:edifact">'
    # A group (UNG) gets no XML element, so that a message has the same path whether or not it is in
    # a group.
    ENVELOPES = (
        Envelope(b"UNB", b"UNZ", 5, b"messages or groups", b"</interchange>"),
        Envelope(b"UNG", b"UNE", 5, b"messages", b"", is_optional=True),
        Envelope(b"UNH", b"UNT", 1, b"segments", b"</message>"),
    )
    # UNO and UNP enclose an attachment. The standard counts it like a message, but the examples
    # of EN 16931 do not.
    BETWEEN_RECORDS: ClassVar = {b"UNO": b"", b"UNP": b""}
    MAY_BE_COUNTED = (b"UNO",)

    _encoding: str | None = None
    _to_point: bytes | None = None

    def _interchange(self) -> Iterator[Segment]:
        self._read_marks()
        control = None
        while True:
            segment, has_terminator = self._segment()
            name = segment[0]
            # Only the last terminator may be missing, and only after a whole control number.
            if not has_terminator and not (name == b"UNZ" and segment[2:] == control):
                raise self._cut_short()
            if name.startswith(b"UNA"):
                raise self.fault(Reason.TRUNCATED, "the next interchange starts before the UNZ")
            if segment == [b""]:
                continue
            self.count += 1
            control = segment[5:6] if name == b"UNB" else control
            yield segment
            if name == b"UNZ":
                return
            if name == b"UNO":
                yield self._skip_attachment(segment)

    def _read_marks(self) -> None:
        """Take the delimiters from the UNA, if there is one, and the character set from the UNB."""
        is_level_b = self._ahead().translate(None, LINE_BREAKS).startswith(b"UNB\x1d")
        marks = _LEVEL_B_MARKS if is_level_b else _USUAL_MARKS
        if una := _UNA.match(self._ahead()):
            # If a letter comes next, it starts the UNB, and the terminator is the line break.
            ends_at_break = bool(una[2]) and una[3].isalpha()
            marks = una[1].translate(None, LINE_BREAKS) + (una[2][-1:] if ends_at_break else una[3])
            self._position += una.end() - ends_at_break
            self._skip_padding()
        component, element, decimal, release, repetition, terminator = (bytes([m]) for m in marks)
        ahead = self._ahead().translate(None, LINE_BREAKS)
        unb = rb"UNB%s(\w*)(?:%s(\d))?" % (re.escape(element), re.escape(component))
        syntax = re.match(unb, ahead)
        if len(ahead) < len(b"UNB+UNOA:1+") and ahead[:2] in b"UN":
            raise self._cut_short()
        needed = component + element + terminator + release.strip(b" ")
        are_usable = b" " not in needed and len(set(needed)) == len(needed)
        if not syntax or not are_usable or decimal not in _TO_POINT:
            problem = "an interchange must start with a UNB, or with a whole UNA and then a UNB"
            raise self.fault(Reason.MALFORMED_XML, problem)
        if syntax[1] not in _ENCODINGS:
            problem = "the UNB must name one of the character sets UNOA to UNOL, UNOW and UNOY"
            raise self.fault(Reason.UNSUPPORTED_FORMAT, problem)
        # An editor that adds a byte order mark has saved the file as UTF-8, whatever the UNB says.
        self._encoding = "UTF-8" if self.has_bom else _ENCODINGS[syntax[1]]
        # Version 4 of the syntax brought repetitions, and lets a number have either decimal mark.
        is_version_4 = syntax[2] == b"4"
        self._to_point = _TO_POINT[b" " if is_version_4 else decimal]
        separators = {component: _COMPONENT, element: _ELEMENT}
        if is_version_4 and repetition not in needed + b" ":
            separators[repetition] = _REPETITION
        self._separators = b"".join(
            separators.get(bytes([byte]), _AS_TEXT[byte : byte + 1]) for byte in range(256)
        )
        self._terminator, self._release = terminator, release.strip(b" ")

    def _segment(self) -> tuple[Segment, bool]:
        """The next segment, escaped for XML, and whether it has its terminator."""
        text, has_terminator = self._up_to(self._terminator)
        if self._release and self._release in text:
            text, has_terminator = self._with_releases(text, has_terminator)
        else:
            text = text.translate(self._separators)
        text = escaped(text.strip(PADDING))
        if self._encoding and not text.isascii() and has_terminator:
            try:
                text = text.decode(self._encoding).encode("ascii", "xmlcharrefreplace")
            except UnicodeDecodeError:
                problem = f"the next segment is not in the file's character set, {self._encoding}"
                raise self.fault(Reason.MALFORMED_XML, problem) from None
        return text.split(_ELEMENT), has_terminator

    def _with_releases(self, text: bytes, has_terminator: bool) -> tuple[bytes, bool]:
        """The character after a release character is text, even if it is the terminator."""
        done = bytearray()
        while True:
            pieces = re.split(re.escape(self._release) + rb"(.?)", text, flags=re.DOTALL)
            for place, piece in enumerate(pieces):
                done += piece.translate(_AS_TEXT if place % 2 else self._separators)
            if not has_terminator or pieces[-2:] != [b"", b""]:
                return bytes(done), has_terminator
            self._check_length(len(done))
            done += self._terminator.translate(None, LINE_BREAKS)
            text, has_terminator = self._up_to(self._terminator)

    def _skip_attachment(self, header: Segment) -> Segment:
        """Skip an attachment, and return its trailer.

        The attachment may contain terminators, so its end is found by the length in its header.
        """
        length = _first(header, 4)
        if not (length.isdigit() and len(length) < 19):
            raise self.fault(Reason.MALFORMED_XML, "the UNO does not state its attachment's length")
        left = int(length)
        while left > len(self._text) - self._position:
            left -= len(self._text) - self._position
            self._position = len(self._text)
            if not self._read_block():
                raise self._cut_short()
        self._position += left
        # If the file's lines were wrapped after the length was computed, the attachment is longer
        # than stated. Its last bytes then still come before the UNP.
        rest, has_terminator = self._up_to(self._terminator)
        if not has_terminator:
            raise self._cut_short()
        self.count += 1
        if b"UNP" + _ELEMENT not in rest.translate(self._separators):
            raise self.fault(Reason.MALFORMED_XML, "no UNP follows the length that the UNO states")
        return [b"UNP"]

    def start_tag(self, header: Segment) -> bytes:
        if header[0] == b"UNB":
            values = [_first(header, place) for place in range(1, len(_OF_UNB) + 1)]
            return b'<interchange Standard="EDIFACT"%s>' % attributes(_OF_UNB, values)
        if header[0] == b"UNG":
            return b""
        kind = header[2].split(_COMPONENT) if len(header) > 2 else [b""]
        if not re.fullmatch(rb"[A-Z]{6}", kind[0]):
            raise self.fault(Reason.MALFORMED_XML, "the UNH names no type of message")
        names = [b"Control", b"DocType", b"Version", b"Release"]
        return b"<message%s>" % attributes(names, [_first(header, 1), *kind])

    def elements(self, segment: Segment) -> bytes:
        name, pieces = segment[0], []
        numeric = _NUMERIC.get(name) if self._to_point else None
        for place, element in enumerate(segment):
            if element and place:
                text = element.translate(self._to_point) if place == numeric else element
                for repeat in text.split(_REPETITION):
                    for number, value in enumerate(repeat.split(_COMPONENT), 1):
                        if value:
                            pieces.append(element_tag(name, place, number) + value)
        return b"</element>".join([*pieces, b""])


def _first(segment: Segment, place: int) -> bytes:
    """An element's first component."""
    element = segment[place] if place < len(segment) else b""
    return element.partition(_REPETITION)[0].partition(_COMPONENT)[0]
