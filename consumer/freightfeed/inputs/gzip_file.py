"""The content of a gzip file."""

import gzip
import zlib
from collections.abc import Iterator
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs.member import Budget, Member
from freightfeed.inputs.unpacked import BLOCK_BYTES, blocks_of, unpacked

NAME = "gzip"
SUFFIXES: tuple[str, ...] = (".gz",)


def recognises(head: bytes) -> bool:
    return b"\x1f\x8b".startswith(head[:2])


def open_members(content: IO[bytes], budget: Budget) -> Iterator[Member]:
    def blocks() -> Iterator[bytes]:
        content.seek(0)
        try:
            if len(content.read(2)) < 2:
                raise EOFError
            content.seek(0)
            with gzip.GzipFile(fileobj=content, mode="rb") as file:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
        except EOFError:
            raise Refusal(Reason.TRUNCATED, "the gzip data ends early") from None
        except (gzip.BadGzipFile, zlib.error):
            raise Refusal(Reason.MALFORMED_XML, "the gzip data is corrupt") from None

    # Unpack everything once before parsing. Unpacking is far quicker than parsing, so a file that
    # exceeds the size limit is refused within seconds.
    inner = unpacked(blocks)
    for block in blocks_of(inner):
        budget.unpack(len(block))
    inner.seek(0)
    yield Member(None, inner)
