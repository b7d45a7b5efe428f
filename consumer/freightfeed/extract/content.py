"""A stored file's XML bytes: unpacked if it is gzip, and within the size limit."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import IO, cast

from freightfeed.errors import Reason, Refusal
from freightfeed.limits import MIB, Limits


def open_content(
    stored: IO[bytes], limits: Limits, on_size: Callable[[int], None]
) -> tuple[IO[bytes], int]:
    """The XML, rewound, and its size, which `on_size` hears of as it grows. `stored` must seek."""
    size = stored.seek(0, io.SEEK_END)
    stored.seek(0)
    content = stored
    if stored.read(2) == b"\x1f\x8b":
        stored.seek(0)
        content = cast(IO[bytes], gzip.GzipFile(fileobj=stored, mode="rb"))
        size = _unpacked_size(content, limits.max_file_bytes, on_size)
    if size > limits.max_file_bytes:
        raise limits.exceeded("max_file_bytes", "the file's size")
    on_size(size)
    content.seek(0)
    return content, size


def _unpacked_size(content: IO[bytes], limit: int, on_size: Callable[[int], None]) -> int:
    """Unpacking is far quicker than parsing, so this refuses an endless file in seconds."""
    size = 0
    try:
        while size <= limit and (block := content.read(MIB)):
            size += len(block)
            on_size(size)
    except EOFError:
        raise Refusal(Reason.TRUNCATED, "the gzip data ends early") from None
    except (gzip.BadGzipFile, zlib.error):
        raise Refusal(Reason.MALFORMED_XML, "the gzip data is corrupt") from None
    return size
