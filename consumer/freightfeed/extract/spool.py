"""A file's encoded records, set aside until the whole file is known to be good."""

import marshal
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from freightfeed.errors import PlacedRefusal
from freightfeed.extract.batch import NUMBER, PLACE, Sink
from freightfeed.limits import MIB, Limits
from freightfeed.record.encoding import Cuts, InvoiceEncoder, Message
from freightfeed.record.fingerprint import PlainValues, Recognisable, fingerprint, plain_values
from freightfeed.record.values import Values
from freightfeed.spool_disk import spool_disk

# The entry of a quarantined file keeps these, and must fit in one message of the state topic.
_MOST_FINGERPRINTS_OF_A_BROKEN_FILE = 20_000


class Label(NamedTuple):
    """All that must be known of a record to publish it, so that it never has to be decoded."""

    record_index: int
    member: str | None
    place: str
    invoice_id: str | None
    fingerprint: bytes | None
    plain_values: PlainValues | None
    flag_codes: list[str]
    cuts: Cuts


class Block(NamedTuple):
    """Some consecutive records: a list of their messages and one of their labels, marshalled."""

    packed_messages: bytes
    packed_labels: bytes


def encode_block(invoices: list[Values], encoder: InvoiceEncoder, limits: Limits) -> Block:
    messages, labels = [], []
    for invoice in invoices:
        message, cuts = encoder.encode(invoice)
        # The producer would drop an oversized message and still commit, so it is refused here.
        if len(message[0]) + len(message[1]) > limits.max_message_bytes:
            refusal = limits.exceeded("max_message_bytes", "the encoded record")
            raise PlacedRefusal.of(refusal, invoice["member"], f"record {invoice[NUMBER]}")
        messages.append(message)
        labels.append(  # The fields of a Label. Marshal takes only plain tuples.
            (
                invoice["record_index"],
                invoice["member"],
                invoice[PLACE],
                invoice["invoice_id"],
                fingerprint(encoder.carrier, invoice),
                plain_values(invoice),
                [flag["code"] for flag in invoice["flags"]],
                cuts,
            )
        )
    return Block(marshal.dumps(messages), marshal.dumps(labels))


def unpack_labels(packed: bytes) -> list[Label]:
    return [tuple.__new__(Label, fields) for fields in marshal.loads(packed)]


class Pieces:
    """A list of byte strings. The first MiB is in memory, and the rest in a file without a name."""

    def __init__(self, spool: "Spool") -> None:
        self._spool = spool
        self._first: list[bytes] = []
        self._size = 0
        self._file: IO[bytes] | None = None

    def append(self, piece: bytes) -> None:
        spool = self._spool
        spool.size += len(piece)
        self._size += len(piece)
        if self._size <= MIB:
            self._first.append(piece)
            return
        with spool_disk(spool.folder, lambda: spool.stored_size + spool.size):
            self._file = self._file or tempfile.TemporaryFile(dir=spool.folder)  # noqa: SIM115
            self._file.write(len(piece).to_bytes(8) + piece)
            self._file.flush()

    def __iter__(self) -> Iterator[bytes]:
        """Only one iteration may be under way at a time."""
        yield from self._first
        if self._file:
            with spool_disk(self._spool.folder, lambda: 0):
                self._file.seek(0)
                while length := self._file.read(8):
                    yield self._file.read(int.from_bytes(length))

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # On a full disk, closing tries the failed write again.
                self._file.close()


class Spool:
    def __init__(self, folder: Path | None, stored_size: int = 0) -> None:
        """`stored_size` is that of the file's own copy on the same disk."""
        self.folder = folder
        self.stored_size = stored_size
        self.size = 0
        self._all: list[Pieces] = []
        self._messages, self._labels = self.new_pieces(), self.new_pieces()

    def new_pieces(self) -> Pieces:
        """Room for other data about the file, which is closed with the spool."""
        self._all.append(Pieces(self))
        return self._all[-1]

    def add(self, block: Block) -> None:
        self._messages.append(block.packed_messages)
        self._labels.append(block.packed_labels)

    def sink(self, encoder: InvoiceEncoder, limits: Limits) -> Sink:
        return lambda invoices: self.add(encode_block(invoices, encoder, limits))

    def blocks(self) -> Iterator[list[Message]]:
        return map(marshal.loads, self._messages)

    def labels(self) -> Iterator[list[Label]]:
        """One list for each of the `blocks`."""
        return map(unpack_labels, self._labels)

    def last_invoices(self) -> tuple[Recognisable, ...]:
        """For a file that was refused: the invoices that were read before its fault."""
        labels = (label for block in self.labels() for label in block)
        found = ((each.fingerprint, each.plain_values) for each in labels if each.fingerprint)
        return tuple(deque(found, _MOST_FINGERPRINTS_OF_A_BROKEN_FILE))

    def close(self) -> None:
        while self._all:
            self._all.pop().close()
