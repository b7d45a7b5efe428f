"""Content that is made as it is read, and can only be made again from its start."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, cast

from freightfeed.limits import MIB
from freightfeed.spool_disk import spool_disk

BLOCK_BYTES = 64 * 1024
_KEPT_BYTES = 2 * MIB


class _Unpacked:
    """Keeps what it read last, so that a short step back does not start it all again."""

    def __init__(self, blocks: Callable[[], Iterator[bytes]]) -> None:
        self._make_blocks = blocks
        self._restart()

    def _restart(self) -> None:
        self._blocks, self._kept = self._make_blocks(), bytearray()
        self._start = self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._start:
            self._restart()
        self._position = position

    def read(self, size: int) -> bytes:
        while self._start + len(self._kept) < self._position + size:
            if (block := next(self._blocks, None)) is None:
                break
            self._kept += block
            if (old := min(self._position - self._start, len(self._kept)) - _KEPT_BYTES) > 0:
                del self._kept[:old]
                self._start += old
        offset = self._position - self._start
        data = bytes(self._kept[offset : offset + size])
        self._position += len(data)
        return data


def unpacked(blocks: Callable[[], Iterator[bytes]]) -> IO[bytes]:
    """It has `read`, `tell`, and `seek` from the start."""
    return cast(IO[bytes], _Unpacked(blocks))


def blocks_of(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    return iter(lambda: content.read(BLOCK_BYTES), b"")


@contextmanager
def for_random_access(content: IO[bytes]) -> Iterator[IO[bytes]]:
    """The content itself, or a copy in memory or in a file without a name."""
    if not isinstance(content, _Unpacked):
        yield content
        return
    with SpooledTemporaryFile(MIB) as copy:
        with spool_disk(None, content.tell):
            shutil.copyfileobj(content, copy)
            copy.flush()
        yield copy
