"""Feeding a file to the parser, piece by piece, so that its tree can be pruned as it grows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.extract.prolog import read_prolog
from freightfeed.extract.xml_errors import BARE_AMPERSAND, refusal_for
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping

FEED_BYTES = 32 * 1024  # Small enough for its tree to stay in the processor's cache.
_HEAD_BYTES = 256 * 1024
_TAIL_BYTES = 4096
_PROBE_BYTES = 512

Drain = Callable[[etree._Element, bool], bool]
"""Given the root and whether the file has ended, consumes what is finished; true if any was."""


class XmlStream:
    def __init__(self, content: IO[bytes], mapping: Mapping | None, limits: Limits) -> None:
        self._content = content
        self._limits = limits
        self._xsd = mapping.xsd if mapping else None
        prefixes = list(mapping.definition.namespaces) if mapping else []
        self._prolog = read_prolog(content.read(_HEAD_BYTES), prefixes)
        self._after_head = content.tell()
        declared = self._prolog.declares_encoding
        self._encoding = mapping.definition.encoding if mapping and not declared else None
        # Record limits are checked between feeds, so feeds must be small beside them.
        smallest = min(limits.max_record_bytes, limits.max_record_nodes)
        self._feed_bytes = min(FEED_BYTES, max(smallest // 16, 16))

    def run(self, drain: Drain, progress: Callable[[], None]) -> None:
        """Parse to the end. Raises Refusal, perhaps after records were drained."""
        self._parse(drain, progress, None)
        if self._xsd is not None:
            # A validating parser hides syntax errors, so the XSD gets a pass of its own.
            self._parse(_discard, progress, self._xsd)

    def _parse(
        self, drain: Drain, progress: Callable[[], None], xsd: etree.XMLSchema | None
    ) -> None:
        # The root is the only event: one for each element, or even each record, costs far more.
        # A file that fits one feed needs not even that, since closing gives the root.
        in_one_feed = len(self._prolog.head) <= self._feed_bytes and self._after_head < _HEAD_BYTES
        parser = self._parser(None, xsd) if in_one_feed else self._parser(self._root_tag(), xsd)
        root = None
        tail = b""
        waiting_bytes = waiting_nodes = 0
        in_long_tag = after_ampersand = False
        for piece in self._pieces(self._feed_bytes):
            self._checked(parser, piece, None)
            progress()
            tail = (tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            semicolon = piece.rfind(b";")
            after_ampersand = piece.rfind(b"&") > semicolon or (after_ampersand and semicolon < 0)
            for _, element in parser.read_events():
                root = element if root is None else root
            if in_long_tag and root is not None and b">" in piece:
                in_long_tag = False
                self._check_attributes(root)
            in_long_tag |= b"<" not in piece and piece.count(b"=") > len(piece) // 64
            if root is not None and drain(root, False):
                waiting_bytes = waiting_nodes = 0
                continue
            waiting_bytes += len(piece)
            waiting_nodes += piece.count(b"<") + 2 * (piece.count(b'="') + piece.count(b"='"))
            if waiting_bytes > self._limits.max_record_bytes:
                raise self._stuck(parser, after_ampersand, "max_record_bytes")
            if waiting_nodes > self._limits.max_record_nodes:
                raise self._stuck(parser, after_ampersand, "max_record_nodes")
        drain(self._checked(parser, None, tail), True)

    def _check_attributes(self, root: etree._Element) -> None:
        """lxml lists an element's attributes in quadratic time, so they are counted first."""
        if root.xpath("boolean(//*[count(@*) > $most])", most=self._limits.max_paths):
            raise self._limits.exceeded("max_paths", "the number of one element's attributes")

    def _pieces(self, size: int) -> Iterator[bytes]:
        head = self._prolog.head
        self._content.seek(self._after_head)
        return chain(
            (head[start : start + size] for start in range(0, len(head), size)),
            iter(lambda: self._content.read(size), b""),
        )

    def _parser(self, tag: str | None, xsd: etree.XMLSchema | None = None) -> Any:
        return etree.XMLPullParser(
            events=("start",) if tag else (),
            tag=tag,
            encoding=self._encoding,
            schema=xsd,
            resolve_entities="internal",
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            recover=False,
            huge_tree=True,  # Attachments pass libxml2's 10 MB; Limits takes its place.
        )

    def _root_tag(self) -> str:
        probe = self._parser("*")
        with suppress(etree.XMLSyntaxError):  # The real parse meets it again, and reports it.
            for count, piece in enumerate(self._pieces(_PROBE_BYTES)):
                probe.feed(piece)
                for _, element in probe.read_events():
                    return "{*}" + str(element.tag).rpartition("}")[2]
                if count * _PROBE_BYTES > self._limits.max_record_bytes:
                    break
        return "*"

    def _checked(self, parser: Any, piece: bytes | None, tail: bytes | None) -> Any:
        """Feed a piece, or close. lxml does not raise for every error, so read its log."""
        result = None
        raised = False
        try:
            result = parser.close() if piece is None else parser.feed(piece)
        except etree.XMLSyntaxError:
            raised = True
        for error in parser.feed_error_log.filter_from_errors():
            raise refusal_for(error, self._prolog, tail)
        if raised and not self._prolog.head:
            raise Refusal(Reason.TRUNCATED, "the file is empty")
        if raised:
            raise Refusal(Reason.MALFORMED_XML, "not well-formed XML")
        return result

    def _stuck(self, parser: Any, after_ampersand: bool, limit: str) -> Refusal:
        """After a bare &, the parser waits for a semicolon, which looks like an endless record."""
        if after_ampersand:
            with suppress(etree.XMLSyntaxError):
                parser.close()
            for error in list(parser.feed_error_log.filter_from_errors())[:1]:
                if error.type_name in BARE_AMPERSAND:
                    return refusal_for(error, self._prolog, None)
        return self._limits.exceeded(limit, "one record or value")


def _discard(root: etree._Element, ended: bool) -> bool:
    element = root
    while len(element):
        del element[:-1]
        element = element[0]
    return True
