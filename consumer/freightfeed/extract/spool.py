"""A file's encoded records, set aside until the whole file is known to be good."""

import errno
import marshal
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.limits import MIB, Limits
from freightfeed.record.encoding import InvoiceEncoder, Message
from freightfeed.record.values import Values

# The file system and the copy of the state need some of the disk, however empty it is.
_USABLE_SHARE = 0.9


class Block(NamedTuple):
    """Some consecutive records."""

    messages: bytes
    records: int
    flags: Counter[str]


def encode_block(invoices: list[Values], encoder: InvoiceEncoder, limits: Limits) -> Block:
    messages = encoder.encode(invoices)
    # The producer would drop an oversized message and still commit, so it is refused here.
    for invoice, (key, value, _) in zip(invoices, messages, strict=True):
        if len(key) + len(value) > limits.max_message_bytes:
            raise limits.record_too_large(invoice["record_index"])
    flags = chain.from_iterable(map(itemgetter("flags"), invoices))
    return Block(marshal.dumps(messages), len(messages), Counter(map(itemgetter("code"), flags)))


@contextmanager
def spool_disk(folder: Path | None, needed: int) -> Iterator[None]:
    """Surrounds writes for a file that needs this many bytes of the disk in all.

    A full disk is an outage, unless the file would not fit on an empty one either.
    """
    try:
        yield
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise _too_large("a larger file than the spool disk allows") from None
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            check_fits(folder, needed / _USABLE_SHARE)
        raise Outage("spool", error.strerror or "the disk failed") from None


def check_fits(folder: Path | None, needed: float) -> None:
    with suppress(OSError):  # Writing will show what is wrong.
        _, used, free = shutil.disk_usage(folder or tempfile.gettempdir())
        if needed > used + free > 0:
            raise _too_large(f"more than the whole spool disk, which has {used + free} bytes")


def _too_large(what: str) -> Refusal:
    return Refusal(Reason.LIMIT_EXCEEDED, f"the file and its records need {what}")


class Spool:
    """In memory while small, then in a file without a name, which no crash can leave behind."""

    def __init__(self, folder: Path | None, stored_size: int = 0) -> None:
        """`stored_size` is that of the file's own copy on the same disk."""
        self.records = 0
        self.size = 0
        self.flags: Counter[str] = Counter()
        self._folder = folder
        self._stored_size = stored_size
        self._file = tempfile.SpooledTemporaryFile(MIB, dir=str(folder) if folder else None)  # noqa: SIM115

    def add(self, block: Block) -> None:
        self.size += len(block.messages)
        with spool_disk(self._folder, self._stored_size + self.size):
            self._file.write(len(block.messages).to_bytes(8) + block.messages)
            self._file.flush()
        self.records += block.records
        self.flags += block.flags

    def blocks(self) -> Iterator[list[Message]]:
        with spool_disk(self._folder, 0):
            self._file.seek(0)
            while length := self._file.read(8):
                yield marshal.loads(self._file.read(int.from_bytes(length)))

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()
