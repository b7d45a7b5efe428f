"""Noticing a document that a file holds twice, as XML and again inside its PDF."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import IO

from lxml import etree

from freightfeed.inputs.parser_options import PARSER_OPTIONS
from freightfeed.inputs.unpacked import blocks_of
from freightfeed.limits import MIB

_LARGEST_COMPARED = 2 * MIB
_HINTS = "{http://www.w3.org/2001/XMLSchema-instance}"


APPENDED_TWICE = "repeats an earlier one byte for byte, as when a transfer is appended twice"


def new_digest() -> hashlib.blake2b:
    return hashlib.blake2b(digest_size=16)


class Repeats:
    def __init__(self) -> None:
        self._seen: set[int] = set()

    def has_content(self, content: IO[bytes]) -> bool:
        """Small documents are compared by what they say, and large ones by their bytes."""
        digest = new_digest()
        for piece in _telling_bytes(content):
            digest.update(piece)
        content.seek(0)
        return self.has_digest(digest)

    def has_digest(self, digest: hashlib.blake2b) -> bool:
        """From now on it has."""
        before = len(self._seen)
        self._seen.add(int.from_bytes(digest.digest()))
        return len(self._seen) == before


def _telling_bytes(content: IO[bytes]) -> Iterable[bytes]:
    data = content.read(_LARGEST_COMPARED)
    # With a DOCTYPE, an entity may be dropped without an error, or expand without end.
    if len(data) < _LARGEST_COMPARED and b"<!DOCTYPE" not in data:
        try:
            root = etree.fromstring(data.lstrip(), etree.XMLParser(**PARSER_OPTIONS))
        except etree.XMLSyntaxError:
            pass
        else:
            return ["\0".join(_words(root)).encode()]
    return blocks_of(content)


def _words(root: etree._Element) -> Iterator[str]:
    """Without the encoding, the indentation, the prefixes and the order of attributes."""
    for element in root.iter():
        yield f"{element.tag!s}\1{len(element)}\1{(element.text or '').strip()}"
        yield (element.tail or "").strip()
        # Not `items`, which takes quadratic time where there are many.
        if element.attrib:
            texts = element.xpath("@*") if len(element.attrib) > 100 else None
            pairs = [(t.attrname, t) for t in texts] if texts else element.items()
            yield from (f"{key}\2{text}" for key, text in sorted(pairs) if _HINTS not in key)
