"""A file's encoded records, set aside until the whole file is known to be good."""

import marshal
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from freightfeed.errors import PlacedRefusal
from freightfeed.extract.batch import NUMBER, Sink
from freightfeed.limits import MIB, Limits
from freightfeed.record.encoding import InvoiceEncoder, Message
from freightfeed.record.values import Values
from freightfeed.spool_disk import spool_disk


class Block(NamedTuple):
    """Some consecutive records."""

    messages: bytes
    records: int
    flags: Counter[str]
    flagged: int
    """The records that have any."""


def checked_messages(
    invoices: list[Values], encoder: InvoiceEncoder, limits: Limits
) -> list[Message]:
    messages = encoder.encode(invoices)
    # The producer would drop an oversized message and still commit, so it is refused here.
    for invoice, (key, value, _) in zip(invoices, messages, strict=True):
        if len(key) + len(value) > limits.max_message_bytes:
            refusal = limits.exceeded("max_message_bytes", "the encoded record")
            raise PlacedRefusal.of(refusal, invoice["member"], f"record {invoice[NUMBER]}")
    return messages


def encode_block(invoices: list[Values], encoder: InvoiceEncoder, limits: Limits) -> Block:
    messages = checked_messages(invoices, encoder, limits)
    flagged = list(filter(None, map(itemgetter("flags"), invoices)))
    codes = Counter(map(itemgetter("code"), chain.from_iterable(flagged)))
    return Block(marshal.dumps(messages), len(messages), codes, len(flagged))


class Spool:
    """In memory while small, then in a file without a name, which no crash can leave behind."""

    def __init__(self, folder: Path | None, stored_size: int = 0) -> None:
        """`stored_size` is that of the file's own copy on the same disk."""
        self.records = self.flagged = 0
        self.size = 0
        self.flags: Counter[str] = Counter()
        self._folder = folder
        self._stored_size = stored_size
        self._file = tempfile.SpooledTemporaryFile(MIB, dir=str(folder) if folder else None)  # noqa: SIM115

    def add(self, block: Block) -> None:
        self.size += len(block.messages)
        with spool_disk(self._folder, lambda: self._stored_size + self.size):
            self._file.write(len(block.messages).to_bytes(8) + block.messages)
            self._file.flush()
        self.records += block.records
        self.flags += block.flags
        self.flagged += block.flagged

    def sink(self, encoder: InvoiceEncoder, limits: Limits) -> Sink:
        return lambda invoices: self.add(encode_block(invoices, encoder, limits))

    def blocks(self) -> Iterator[list[Message]]:
        with spool_disk(self._folder, lambda: 0):
            self._file.seek(0)
            while length := self._file.read(8):
                yield marshal.loads(self._file.read(int.from_bytes(length)))

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()
