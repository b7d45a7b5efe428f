"""Noticing a document that a file holds twice, such as an invoice as XML and again inside its PDF.

Two copies are seldom the same bytes: one was saved with other line endings, encoding or prefixes.
So a document is known by a digest of its names and values. That costs a Python call for each
element, which would double the time of a large batch. A large document therefore gets that digest
only for its start, and a quick one of all its bytes. If an earlier document had the same start but
other bytes, invoices may be in both, and the file is refused.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import IO, Any, TypeAlias

from lxml import etree

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.parser_options import PARSER_OPTIONS
from freightfeed.inputs.unpacked import blocks_of

APPENDED_TWICE = "repeats an earlier one byte for byte, as when a transfer is appended twice"

Digest: TypeAlias = "hashlib._Hash"

_COMPARED_ELEMENTS = 50_000
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
_WHITE_SPACE = b" \t\r\n"
_PROLOG = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml\s[^>]*>)?")


def new_digest() -> Digest:
    return hashlib.sha256()


class Repeats:
    """The documents seen so far. Each question adds its document to them."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def has_content(self, content: IO[bytes]) -> bool:
        """Leaves `content` at its start. Raises Refusal for a partial repeat."""
        values = _ValueDigest()
        try:
            digest = values.digest if values.read(content) else _byte_digest(content)
        except _TooLarge:
            is_repeat = self.has_digest(_byte_digest(content))
            if self.has_digest(values.digest) and not is_repeat:
                problem = (
                    f"its first {_COMPARED_ELEMENTS:,} elements repeat an earlier member's, "
                    "but it is no exact copy; send only one of them"
                )
                raise Refusal(Reason.MALFORMED_XML, problem) from None
        else:
            is_repeat = self.has_digest(digest)
        content.seek(0)
        return is_repeat

    def has_digest(self, digest: Digest) -> bool:
        before = len(self._seen)
        self._seen.add(int.from_bytes(digest.digest()[:16]))
        return len(self._seen) == before


class _TooLarge(Exception):
    """The document has more than _COMPARED_ELEMENTS."""


class _ValueDigest:
    """A parser target that ignores encoding, white space, prefixes and the order of attributes."""

    def __init__(self) -> None:
        self.digest = new_digest()
        self._texts: list[str] = []
        self._elements = 0

    def read(self, content: IO[bytes]) -> bool:
        """Whether it was one document without a fault. Any other is for the real pass to judge."""
        options: dict[str, Any] = PARSER_OPTIONS | {"target": self}
        parser = etree.XMLParser(**options)
        try:
            for number, block in enumerate(blocks_of(content)):
                parser.feed(block if number else block.lstrip())
                self._flush()
            parser.close()
        except etree.XMLSyntaxError:
            return False
        finally:
            self._flush()
        return not parser.feed_error_log  # An undefined entity is dropped, and only logged.

    def _flush(self) -> None:
        self.digest.update("".join(self._texts).encode().translate(None, _WHITE_SPACE))
        self._texts.clear()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        if self._elements > _COMPARED_ELEMENTS:
            raise _TooLarge
        self._texts += "\1", tag, "\2"
        if attributes:
            for key, text in sorted(attributes.items()):
                if not key.startswith(_SCHEMA_HINT):
                    self._texts += "\3", key, "\4", text, "\5"

    def data(self, text: str) -> None:
        self._texts.append(text)

    def end(self, tag: str) -> None:
        self._texts.append("\6")

    def close(self) -> None:
        pass


def _byte_digest(content: IO[bytes]) -> Digest:
    """Without the byte order mark, the XML declaration and white space."""
    digest = new_digest()
    for number, block in enumerate(blocks_of(content)):
        text = block if number else _PROLOG.sub(b"", block, count=1)
        digest.update(text.translate(None, _WHITE_SPACE))
    return digest
