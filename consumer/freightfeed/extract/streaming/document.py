"""Where one XML document lies in its file, which may hold several one after another."""

import re
from collections.abc import Iterator
from typing import IO

from freightfeed.errors import Reason, Refusal

_WINDOW_BYTES = 32 * 1024
_FIRST_WINDOW_BYTES = 4096
_LONGEST_END_TAG = 1024
# A byte order mark, and the blank lines that XML forbids before its declaration.
_START = re.compile(rb"(\xff\xfe)(?:\s\0)*|(\xfe\xff)(?:\0\s)*|(\xef\xbb\xbf)?\s*")
_NAMES_ENCODING = re.compile(rb"<\?xml\s[^>]*encoding|\0|<\0")
_ASIDES = re.compile(rb"(?:\s+|<!--.*?-->|<\?(?!xml\s).*?\?>)*+", re.DOTALL)


class XmlDocument:
    """One document in a file. Where it ends is known only once it has been parsed."""

    def __init__(self, content: IO[bytes], start: int = 0, number: int = 1) -> None:
        self.number = number
        self._content = content
        content.seek(start)
        head = content.read(_FIRST_WINDOW_BYTES)
        opening = _START.match(head)
        assert opening
        self._mark = b"".join(opening.groups(b""))
        self._start = self._position = start + opening.end()
        self.lines_before = opening[0].count(b"\n")
        self.is_empty = not (self._mark or head[opening.end() :])
        self.declares_encoding = bool(self._mark or _NAMES_ENCODING.match(head, opening.end()))

    def pieces(self, size: int, root_name: str | None = None) -> Iterator[tuple[bytes, bool]]:
        """The document's bytes in pieces, each with whether the root may end where the piece does.

        The root's end tag is looked for in ASCII, so a UTF-16 document runs to the file's end.
        """
        ends = _end_pattern(root_name) if root_name else None
        self._position, wanted = self._start, _FIRST_WINDOW_BYTES
        if self._mark:
            yield self._mark, False
        while window := self._window(wanted):
            cuts = {found.end() for found in ends.finditer(window)} if ends else set()
            if ends and wanted == _FIRST_WINDOW_BYTES and b"/>" in window:  # The root may be empty.
                cuts.add(window.index(b"/>") + 2)
            start, wanted = 0, _WINDOW_BYTES
            for end in sorted({*cuts, *range(size, len(window), size), len(window)}):
                self._position += end - start
                yield window[start:end], end in cuts
                start = end

    def rest_of_file(self, most: int) -> bytes | None:
        """The bytes from the document's start to the file's end, or None if over `most`."""
        self._content.seek(self._start)
        rest = self._content.read(most + 1)
        self._position = self._start + len(rest)
        return self._mark + rest if len(rest) <= most else None

    def _window(self, size: int) -> bytes:
        """The next bytes, cut short if they would end inside what may be the root's end tag."""
        self._content.seek(self._position)
        window = self._content.read(size)
        last = window.rfind(b"<", max(len(window) - _LONGEST_END_TAG, 1))
        return window[:last] if len(window) == size and last > window.rfind(b">") else window

    def following(self) -> "XmlDocument | None":
        """The next document in the file, or None. Call it once this one has been parsed."""
        position, size = self._position, _FIRST_WINDOW_BYTES
        while True:
            self._content.seek(position)
            ahead = self._content.read(size)
            asides = _ASIDES.match(ahead)
            assert asides
            position += asides.end()
            if asides.end():
                continue
            if not ahead:
                return None
            # A long comment may not have ended yet.
            if ahead.startswith(b"<!--") and len(ahead) == size <= 64 * _WINDOW_BYTES:
                size *= 8
            elif re.match(rb"(?:\xef\xbb\xbf)?\s*<", ahead):
                return XmlDocument(self._content, position, self.number + 1)
            else:
                raise Refusal(Reason.MALFORMED_XML, "something follows the root element")


def _end_pattern(root_name: str) -> re.Pattern[bytes]:
    """Matches the root's end tag by the name's ASCII suffix, since the encoding is unknown."""
    ending = re.escape(re.split(r"[^\x21-\x7e]", root_name)[-1].encode())
    return re.compile(ending + rb"(?<=[/:\x80-\xff]" + ending + rb")\s*>")


def ends_with_end_tag(tail: bytes, root_name: str) -> bool:
    """Whether the file's last bytes close the root element, so the file was not cut short."""
    tail = tail.replace(b"\0", b"")  # Makes ASCII text in UTF-16 searchable.
    found = list(_end_pattern(root_name).finditer(tail))
    return bool(found and _ASIDES.fullmatch(tail, found[-1].end()))
