"""Feeding a document to the parser, piece by piece, so that its tree can be pruned as it grows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.streaming.document import XmlDocument, ends_with_end_tag
from freightfeed.extract.streaming.xml_errors import BARE_AMPERSAND, TOLERATED, refusal_for
from freightfeed.inputs.parser_options import PARSER_OPTIONS
from freightfeed.limits import Limits
from freightfeed.xpath.tags import local_name

FEED_BYTES = 32 * 1024  # Small enough for its tree to stay in the processor's cache.
_TAIL_BYTES = 4096
_PROBE_BYTES = 512
_MOST_LOGGED = 100

Drain = Callable[[etree._Element, bool], bool]
"""Given the root and whether it has ended, consumes what is finished; true if any was."""


class XmlStream:
    def __init__(self, document: XmlDocument, encoding: str | None, limits: Limits) -> None:
        """`encoding` is for a document that declares none."""
        self.is_fault_at_end = False
        """Whether parsing stopped at an error, so that the tree ends at the error's position."""
        self.root_tag = ""
        """The root's name with its namespace. It is known once the document has been parsed."""
        self._document = document
        self._limits = limits
        self._encoding = None if document.declares_encoding else encoding
        # Record limits are checked between feeds, so a feed must be much smaller than the limits.
        smallest = min(limits.max_record_bytes, limits.max_record_nodes)
        self._feed_bytes = max(min(FEED_BYTES, smallest // 16, limits.slice_after_elements), 16)

    def run(self, drain: Drain, progress: Callable[[int], None]) -> None:
        """Parse to the root's end, telling `progress` of each piece's size. Raises Refusal."""
        if (root := self._parse_at_once(progress)) is None:
            self._parse(drain, progress, None)
        else:
            self.root_tag = str(root.tag)
            drain(root, True)

    def validate(self, xsd: etree.XMLSchema, progress: Callable[[int], None]) -> None:
        """A validating parser hides syntax errors, so the XSD gets a pass of its own."""
        self._parse(_discard, progress, xsd)

    def starts(self, names: Iterable[str]) -> Iterator[tuple[list[etree._Element], int]]:
        """For each piece fed: the named elements that start in it, and the bytes read so far.

        It stops silently at an XML error, which `run` will report.
        """
        parser, root, size = self._parser([*names, self._root_name]), None, 0
        for piece, may_end in self._document.pieces(self._feed_bytes, self._root_name):
            events = _events(parser, piece)
            size += len(piece)
            root = events[0][1] if root is None and events else root
            yield [element for event, element in events if event == "start"], size
            if _faults(parser) or (may_end and ("end", root) in events):
                return
            if root is not None:
                _discard(root, False)

    def _parse_at_once(self, progress: Callable[[int], None]) -> etree._Element | None:
        """The root, if the file is one sound document that fits in one feed, as most e-invoices do.

        Such a file needs no pruning and no search for its root's end, which saves half the time.
        """
        document = self._document
        if document.number > 1 or not (whole := document.rest_of_file(self._feed_bytes)):
            return None
        parser = etree.XMLParser(encoding=self._encoding, **PARSER_OPTIONS)
        try:
            parser.feed(whole)
            root: etree._Element = parser.close()
        except etree.XMLSyntaxError:
            return None
        if len(parser.feed_error_log):
            return None
        progress(len(whole))
        return root

    def _parse(
        self, drain: Drain, progress: Callable[[int], None], xsd: etree.XMLSchema | None
    ) -> None:
        parser, root, tail = self._parser([self._root_name], xsd), None, b""
        waiting = _Waiting(self._limits)
        for piece, may_end in self._document.pieces(self._feed_bytes, self._root_name):
            events = _events(parser, piece)
            root = events[0][1] if root is None and events else root
            self._check(parser, root, drain, None)
            progress(len(piece))
            if may_end and ("end", root) in events:
                break
            tail = (tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            waiting.note(piece, root)
            if root is not None and drain(root, False):
                waiting.clear()
            elif limit := waiting.passed_limit():
                self.is_fault_at_end = True
                raise self._stuck(parser, waiting.after_ampersand, limit)
        events = _events(parser, None)
        root = events[0][1] if root is None and events else root
        self._check(parser, root, drain, tail)
        if root is None:
            raise Refusal(Reason.TRUNCATED, "the file is empty")
        # libxml2 logs at most 100 errors. With a DTD, an unlogged one could be a dropped entity.
        if len(parser.feed_error_log) >= _MOST_LOGGED and root.getroottree().docinfo.doctype:
            raise Refusal(Reason.MALFORMED_XML, "a file with a DOCTYPE must declare its prefixes")
        self.root_tag = str(root.tag)
        drain(root, True)

    def _parser(self, names: list[str | None], xsd: etree.XMLSchema | None = None) -> Any:
        """It reports the start and end of elements with these local names; None is for any."""
        tags = None if None in names else [f"{{*}}{name}" for name in names]
        options: dict[str, Any] = PARSER_OPTIONS | {"encoding": self._encoding, "schema": xsd}
        return etree.XMLPullParser(events=("start", "end"), tag=tags, **options)

    @cached_property
    def _root_name(self) -> str | None:
        probe = self._parser([None])
        for count, (piece, _) in enumerate(self._document.pieces(_PROBE_BYTES)):
            for _, element in _events(probe, piece):
                return local_name(element.tag) or None  # Empty in <a:>, which the parse refuses.
            if _faults(probe) or count * _PROBE_BYTES > self._limits.max_record_bytes:
                break
        return None

    def _check(self, parser: Any, root: Any, drain: Drain, tail: bytes | None) -> None:
        """Raise Refusal if the parser has logged an error, since lxml does not raise for all."""
        if not (errors := _faults(parser)) or self._document.is_empty:
            return
        if errors[0].level_name == "FATAL" and root is not None:
            drain(root, False)
            self.is_fault_at_end = True
        has_end_tag = None
        if tail is not None:
            has_end_tag = bool(self._root_name and ends_with_end_tag(tail, self._root_name))
        raise refusal_for(errors, self._document.lines_before, has_end_tag)

    def _stuck(self, parser: Any, after_ampersand: bool, limit: str) -> Refusal:
        """After a bare &, the parser waits for a semicolon, which looks like an endless record."""
        if after_ampersand:
            _events(parser, None)
            if (errors := _faults(parser)) and errors[0].type_name in BARE_AMPERSAND:
                return refusal_for(errors, self._document.lines_before, None)
        return self._limits.exceeded(limit, "one record or value")


class _Waiting:
    """What has been fed since anything was last drained."""

    def __init__(self, limits: Limits) -> None:
        self.after_ampersand = self._in_long_tag = False
        self._limits = limits
        self.clear()

    def clear(self) -> None:
        self._bytes = self._nodes = 0

    def note(self, piece: bytes, root: etree._Element | None) -> None:
        self._piece = piece
        semicolon = piece.rfind(b";")
        is_still = self.after_ampersand and semicolon < 0
        self.after_ampersand = piece.rfind(b"&") > semicolon or is_still
        if self._in_long_tag and root is not None and b">" in piece:
            self._in_long_tag = False
            # lxml lists an element's attributes in quadratic time, so they are counted first.
            if root.xpath("boolean(//*[count(@*) > $most])", most=self._limits.max_paths):
                raise self._limits.exceeded("max_paths", "the number of one element's attributes")
        self._in_long_tag |= b"<" not in piece and piece.count(b"=") > len(piece) // 64

    def passed_limit(self) -> str | None:
        """Add the last piece to the totals, and return the name of any limit now exceeded."""
        piece = self._piece
        self._bytes += len(piece)
        self._nodes += piece.count(b"<") + 2 * (piece.count(b'="') + piece.count(b"='"))
        if self._bytes > self._limits.max_record_bytes:
            return "max_record_bytes"
        return "max_record_nodes" if self._nodes > self._limits.max_record_nodes else None


def _events(parser: Any, piece: bytes | None) -> list[tuple[str, Any]]:
    """Feed a piece, or close. Any error is in the parser's log."""
    with suppress(etree.XMLSyntaxError):
        parser.close() if piece is None else parser.feed(piece)
    return list(parser.read_events())


def _faults(parser: Any) -> list[Any]:
    errors = parser.feed_error_log.filter_from_errors()
    return [error for error in errors if error.type_name not in TOLERATED]


def _discard(root: etree._Element, ended: bool) -> bool:
    element = root
    while len(element):
        del element[:-1]
        element = element[0]
    return True
