"""A seekable file over a generator of blocks, such as a decompressor's output.

Nothing goes to disk. The last 2 MiB stay in memory, and a seek further back runs the generator
again from its start.
"""

import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from freightfeed.limits import MIB
from freightfeed.spool_disk import scratch_file, spool_disk

BLOCK_BYTES = 64 * 1024
_KEPT_BYTES = 2 * MIB


class _Unpacked:
    def __init__(self, blocks: Callable[[], Iterator[bytes]]) -> None:
        self._make_blocks = blocks
        self._restart()

    def _restart(self) -> None:
        self._blocks = self._make_blocks()
        # A queue of blocks. A single sliding buffer would be copied often, and would need several
        # times as much memory.
        self._kept: deque[bytes] = deque()
        self._start = self._end = self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._start:
            self._restart()
        self._position = position

    def read(self, size: int) -> bytes:
        self._make_up_to(self._position + size)
        parts, start = [], self._end
        for block in reversed(self._kept):
            if start <= self._position:
                break
            start -= len(block)
            offset = self._position - start
            parts.append(block[max(offset, 0) : max(offset + size, 0)])
        data = b"".join(reversed(parts))
        self._position += len(data)
        return data

    def _make_up_to(self, end: int) -> None:
        while self._end < end and (block := next(self._blocks, None)) is not None:
            self._kept.append(block)
            self._end += len(block)
            while self._start + len(self._kept[0]) <= min(self._position, self._end) - _KEPT_BYTES:
                self._start += len(self._kept.popleft())


def unpacked(blocks: Callable[[], Iterator[bytes]]) -> IO[bytes]:
    """A file of the blocks. It supports only `read`, `tell`, and `seek` to an absolute position."""
    return cast(IO[bytes], _Unpacked(blocks))


def blocks_of(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    return iter(lambda: content.read(BLOCK_BYTES), b"")


@contextmanager
def for_random_access(content: IO[bytes], folder: Path | None) -> Iterator[IO[bytes]]:
    """The content as a file with fast seeks. Unpacked content is first copied to a scratch file."""
    if not isinstance(content, _Unpacked):
        yield content
        return
    with scratch_file(folder) as copy:
        with spool_disk(folder, content.tell):
            shutil.copyfileobj(content, copy)
            copy.flush()
        yield copy
