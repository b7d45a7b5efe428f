"""Reads a zip's central directory one entry at a time.

`zipfile` is not used for this. It loads all entries, at about 600 bytes each, before it can say how
many there are, so the limit on members would be checked too late. And if two zips are concatenated,
it reads only the second.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from freightfeed.errors import Reason, Refusal

_END = struct.Struct("<4sHHHHLLH")
_END_64 = struct.Struct("<4sQHHLLQQQQ")
_LOCATOR = struct.Struct("<4sLQL")
_ENTRY = struct.Struct("<4sxB2xHH4xLLLHHH8xL")
_LOCAL_HEADER = struct.Struct("<4s10xL8xHH")
_EXTRA = struct.Struct("<HH")
_LONGEST_COMMENT, _IN_ZIP64, _ZIP64_EXTRA = 0xFFFF, 0xFFFFFFFF, 1
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH_EXTRA = 0x7075
_UNIX_SYSTEMS = (3, 19)  # The codes for Unix and macOS in an entry's "version made by".


class ZipEntry(NamedTuple):
    raw_name: bytes
    name: str
    flags: int
    method: int
    crc: int
    size: int
    packed_size: int
    offset: int

    @property
    def is_encrypted(self) -> bool:
        return bool(self.flags & _ENCRYPTED)


def corrupt() -> Refusal:
    return Refusal(Reason.MALFORMED_XML, "the zip is corrupt")


class ZipDirectory:
    """Raises Refusal if the file is cut short, or has other data before or after the zip."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        tail_start = max(0, file.seek(0, io.SEEK_END) - _END.size - _LONGEST_COMMENT)
        file.seek(tail_start)
        tail = file.read()
        found = tail.rfind(b"PK\5\6", 0, max(len(tail) - _END.size + 4, 0))
        if found < 0:
            raise Refusal(Reason.TRUNCATED, "the zip ends before its directory does")
        self._end = tail_start + found
        *_, self.count, size, self._start, comment = self._read(_END, self._end, b"PK\5\6")
        locator = self._end - _LOCATOR.size
        if locator >= _END_64.size and self._bytes(locator, 4) == b"PK\6\7":
            self._end = locator - _END_64.size
            *_, self.count, size, self._start = self._read(_END_64, self._end, b"PK\6\6")
        rest = tail[found + _END.size :]
        if (
            self._start + size != self._end
            or len(rest) < comment
            or rest[comment:].strip(b"\0\r\n")
        ):
            problem = "the zip is cut short, is one part of several, or is joined to another file"
            raise Refusal(Reason.TRUNCATED, problem)

    def __iter__(self) -> Iterator[ZipEntry]:
        position = self._start
        for _ in range(self.count):
            system, flags, method, crc, packed, size, *lengths, offset = self._read(
                _ENTRY, position, b"PK\1\2"
            )
            text = self._bytes(position + _ENTRY.size, lengths[0] + lengths[1])
            raw_name, extra = text[: lengths[0]], text[lengths[0] :]
            size, packed, offset = _with_zip64_values([size, packed, offset], extra)
            name = _name(raw_name, extra, is_utf8=flags & _UTF8_NAME > 0 or system in _UNIX_SYSTEMS)
            yield ZipEntry(raw_name, name, flags, method, crc, size, packed, offset)
            position += _ENTRY.size + sum(lengths)
        if position != self._end:
            raise corrupt()

    def data_offset(self, entry: ZipEntry) -> int:
        crc, name_length, extra_length = self._read(_LOCAL_HEADER, entry.offset, b"PK\3\4")
        name = self._bytes(entry.offset + _LOCAL_HEADER.size, name_length)
        is_same_name = name.replace(b"\\", b"/") == entry.raw_name.replace(b"\\", b"/")
        # A zip that was written to a pipe has no checksum in its local headers.
        if not is_same_name or crc not in (0, entry.crc):
            raise corrupt()
        return entry.offset + _LOCAL_HEADER.size + name_length + extra_length

    def _bytes(self, position: int, size: int) -> bytes:
        self._file.seek(min(position, self._end))
        return self._file.read(size)

    def _read(self, form: struct.Struct, position: int, signature: bytes) -> tuple[int, ...]:
        data = self._bytes(position, form.size)
        if len(data) < form.size or not data.startswith(signature):
            raise corrupt()
        return form.unpack(data)[1:]


def _with_zip64_values(numbers: list[int], extra: bytes) -> list[int]:
    """Replace the numbers that did not fit in four bytes with those of the Zip64 extra field."""
    if _IN_ZIP64 not in numbers or not (values := _extra_field(_ZIP64_EXTRA, extra)):
        return numbers
    field = io.BytesIO(values)
    return [int.from_bytes(field.read(8), "little") if n == _IN_ZIP64 else n for n in numbers]


def _name(raw_name: bytes, extra: bytes, *, is_utf8: bool) -> str:
    """Decode an entry's name. Info-ZIP may write a UTF-8 name without setting the flag for UTF-8.

    On Unix, Info-ZIP stores the name in the system's encoding, which is UTF-8. On Windows it adds
    an extra field, which has a version, the checksum of the original name, and then the name in
    UTF-8.
    """
    field = _extra_field(_UNICODE_PATH_EXTRA, extra)
    if field[5:] and field[:5] == struct.pack("<BL", 1, zlib.crc32(raw_name)):
        raw_name, is_utf8 = field[5:], True
    return raw_name.decode("utf-8" if is_utf8 else "cp437", "replace")


def _extra_field(wanted: int, extra: bytes) -> bytes:
    position = 0
    while position + _EXTRA.size <= len(extra):
        kind, length = _EXTRA.unpack_from(extra, position)
        position += _EXTRA.size + length
        if kind == wanted:
            return extra[position - length : position]
    return b""
