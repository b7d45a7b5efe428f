"""A file's encoded records, set aside until the whole file is known to be good."""

import marshal
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from operator import itemgetter
from pathlib import Path

from freightfeed.errors import Outage
from freightfeed.limits import MIB, Limits
from freightfeed.record.encoding import InvoiceEncoder, Message
from freightfeed.record.values import Values


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Outage("spool", error.strerror or "the disk failed") from None


class Spool:
    """In memory while small, then in a file without a name, which no crash can leave behind."""

    def __init__(self, encoder: InvoiceEncoder, limits: Limits, folder: Path | None) -> None:
        self.records = 0
        self.size = 0
        self.flags: Counter[str] = Counter()
        self._encode = encoder.encode
        self._limits = limits
        self._file = tempfile.SpooledTemporaryFile(MIB, dir=str(folder) if folder else None)  # noqa: SIM115

    def add(self, invoices: list[Values]) -> None:
        messages = self._encode(invoices)
        block = marshal.dumps(messages)
        # The producer would drop an oversized message and still commit, so it is refused here.
        if len(block) > self._limits.max_message_bytes:
            for invoice, (key, value, _) in zip(invoices, messages, strict=True):
                if len(key) + len(value) > self._limits.max_message_bytes:
                    what = f"the encoded record {invoice['record_index']}"
                    raise self._limits.exceeded("max_message_bytes", what)
        with _disk():
            self._file.write(len(block).to_bytes(8) + block)
            self._file.flush()
        self.records += len(messages)
        self.size += len(block)
        flags = chain.from_iterable(map(itemgetter("flags"), invoices))
        self.flags.update(map(itemgetter("code"), flags))

    def blocks(self) -> Iterator[list[Message]]:
        with _disk():
            self._file.seek(0)
            while length := self._file.read(8):
                yield marshal.loads(self._file.read(int.from_bytes(length)))

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()
