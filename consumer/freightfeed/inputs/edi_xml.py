"""Writing the segments of raw X12 or EDIFACT as XML, and checking the envelopes around them.

Each segment is on a line of its own, so that the XML parser's line is the segment's number.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from freightfeed.errors import Reason
from freightfeed.inputs.edi_segments import Segment, Segments
from freightfeed.inputs.member import Budget, Member, fault_note, translated

_ID = re.compile(rb"[A-Z][A-Z0-9]{1,2}")
_INTERCHANGE, _GROUP, _RECORD = range(3)


def as_xml(syntax: type[Segments], content: IO[bytes], budget: Budget) -> Member:
    return Member(None, translated(lambda: _XmlWriter(syntax(content)).pieces(), budget))


def escaped(text: bytes) -> bytes:
    text = text.replace(b"&", b"&amp;").replace(b'"', b"&quot;")
    return text.replace(b"<", b"&lt;").replace(b">", b"&gt;")


def attributes(names: Iterable[bytes], values: Iterable[bytes]) -> bytes:
    """The values are already escaped. An empty one is left out, and so is one named `-`."""
    pairs = zip(names, values, strict=False)
    return b"".join([b' %s="%s"' % (name, text) for name, text in pairs if text and name != b"-"])


@lru_cache(maxsize=4096)
def element_tag(segment_id: bytes, place: int, component: int = 1) -> bytes:
    suffix = b"-%d" % component if component > 1 else b""
    return b'<element Id="%s%02d%s">' % (segment_id, place, suffix)


@dataclass(slots=True)
class _Open:
    """An envelope whose trailer is still to come."""

    level: int
    control: bytes
    count: int = 0
    perhaps_counted: int = 0


class _XmlWriter:
    def __init__(self, segments: Segments) -> None:
        self._segments = segments
        self._envelopes = segments.ENVELOPES
        self._open = [_Open(-1, b"")]
        """The file itself, and then the open envelopes from the outermost."""
        self._records = 0
        self._notes = self._end_tags = b""
        """Fault notes and end tags, which are held back until the next header.

        That keeps the last record open, so that it can still get a note about a fault in the
        trailer of its group or interchange.
        """

    def pieces(self) -> Iterator[bytes]:
        segments, opened = self._segments, self._open
        steps: dict[bytes, tuple[Callable[[int, Segment], bytes], int]]
        steps = dict.fromkeys(segments.BETWEEN_RECORDS, (self._between_records, _GROUP))
        for level, envelope in enumerate(self._envelopes):
            steps[envelope.header] = self._header, level
            steps[envelope.trailer] = self._trailer, level
        yield BOM_UTF8 * segments.has_bom + segments.ROOT_TAG
        for segment in segments:
            name = segment[0]
            if name in steps:
                step, level = steps[name]
                yield step(level, segment)
            elif opened[-1].level < _RECORD:
                pair = b"%s and %s" % self._envelopes[_RECORD][:2]
                raise segments.fault(Reason.MALFORMED_XML, f"it is between no {pair.decode()}")
            elif not _ID.fullmatch(name):
                raise segments.fault(Reason.MALFORMED_XML, "it has no id")
            else:
                opened[-1].count += 1
                yield b'<segment Id="%s">%s</segment>\n' % (name, segments.elements(segment))
        yield self._held() + b"</ediroot>"

    def _held(self) -> bytes:
        held, self._notes, self._end_tags = self._notes + self._end_tags, b"", b""
        return held

    def _expect(self, level: int, segment: Segment, may_skip_group: bool = False) -> None:
        """Refuse the file unless the innermost open envelope is of this level."""
        found = self._open[-1].level
        if may_skip_group and {found, level} == {_INTERCHANGE, _GROUP}:
            return
        if found > level:
            record = f" of record {self._records}" * (found == _RECORD)
            problem = f"the {self._envelopes[found].trailer.decode()}{record} is missing"
            raise self._segments.fault(Reason.TRUNCATED, problem)
        if found < level:
            problem = f"the header before this {segment[0].decode()} is missing"
            raise self._segments.fault(Reason.MALFORMED_XML, problem)

    def _between_records(self, level: int, segment: Segment) -> bytes:
        self._expect(level - 1, segment, self._envelopes[_GROUP].is_optional)
        self._open[-1].perhaps_counted += segment[0] in self._segments.MAY_BE_COUNTED
        if record := self._segments.BETWEEN_RECORDS[segment[0]]:
            self._records += 1
            return self._held() + record + b"\n"
        self._end_tags += b"\n"
        return b""

    def _header(self, level: int, header: Segment) -> bytes:
        self._expect(level - 1, header, level == _RECORD and self._envelopes[_GROUP].is_optional)
        self._open[-1].count += 1
        control = _number(header, self._envelopes[level].control)
        # A record's count includes its own header and trailer.
        self._open.append(_Open(level, control, 2 if level == _RECORD else 0))
        self._records += level == _RECORD
        return self._held() + self._segments.start_tag(header) + b"\n"

    def _trailer(self, level: int, trailer: Segment) -> bytes:
        self._expect(level, trailer)
        self._end_tags += self._envelopes[level].end_tag + b"\n"
        if problem := self._mismatch(self._open.pop(), trailer):
            if not self._end_tags.startswith(self._envelopes[_RECORD].end_tag):
                # There is no record that could carry the flag.
                lost = f"{trailer[0].decode()} counts what is missing: {problem.decode()}"
                raise self._segments.fault(Reason.TRUNCATED, lost)
            # The trailer of a group or an interchange covers other records too. If the mapping
            # skips the record that carries this note, the fault would go unseen, so the file is
            # then refused.
            self._notes += fault_note(problem, "never" if level == _RECORD else "skipped")
        return b""

    def _mismatch(self, closed: _Open, trailer: Segment) -> bytes | None:
        header, name, control, counted, *_ = self._envelopes[closed.level]
        stated = _number(trailer, 1)
        if stated not in (b"%d" % closed.count, b"%d" % (closed.count + closed.perhaps_counted)):
            stated = stated if stated.isdigit() and len(stated) < 11 else b"nothing"
            form = b"%s01, the number of %s, says %s, and there are %d"
            return form % (name, counted, stated, closed.count)
        if _number(trailer, 2) != closed.control:
            return b"the control number in %s02 differs from %s%02d" % (name, header, control)
        return None


def _number(segment: Segment, place: int) -> bytes:
    """A segment's count or control number, without its padding and leading zeros."""
    text = segment[place].strip() if place < len(segment) else b""
    return text.lstrip(b"0") or text[:1]
