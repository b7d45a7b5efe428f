"""Unpacking Deflate64, which Windows uses for large zips and `zipfile` cannot read."""

import zlib
from collections.abc import Iterator
from typing import IO

import inflate64

from freightfeed.inputs.unpacked import BLOCK_BYTES
from freightfeed.inputs.zip_directory import ZipEntry, corrupt

METHOD = 9
# inflate64 cannot limit its output, so it is given small pieces. This many bytes unpack to at most
# 8 MB.
_PIECE_BYTES = 256


def blocks(file: IO[bytes], entry: ZipEntry) -> Iterator[bytes]:
    """`file` is positioned at the member's data. Raises Refusal."""
    inflater, block, size, crc = inflate64.Inflater(), bytearray(), 0, 0
    # inflate64 leaks every object that is passed to it, so one buffer is reused for all pieces.
    piece = bytearray(_PIECE_BYTES)
    for left in range(entry.packed_size, 0, -_PIECE_BYTES):
        packed = file.read(min(left, _PIECE_BYTES))
        piece[:] = packed.ljust(_PIECE_BYTES, b"\0")
        try:
            data = inflater.inflate(piece)
        except ValueError:
            raise corrupt() from None
        size, crc = size + len(data), zlib.crc32(data, crc)
        if size > entry.size or not packed:
            raise corrupt()
        block += data
        if inflater.eof:
            break
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    if crc != entry.crc:
        raise corrupt()
    yield bytes(block)
