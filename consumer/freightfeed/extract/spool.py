"""A file's encoded records, set aside until the whole file is known to be good."""

import marshal
import pickle
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from freightfeed.errors import PlacedRefusal
from freightfeed.extract.batch import NUMBER, Sink
from freightfeed.extract.labels import Label, Labels, pack_labels, pack_later_page, unpack_labels
from freightfeed.limits import MIB, Limits
from freightfeed.record.encoding import Cuts, InvoiceEncoder, Message
from freightfeed.record.fingerprint import Recognisable
from freightfeed.record.long_invoice import STORED
from freightfeed.record.paging import Pager
from freightfeed.record.values import Values
from freightfeed.spool_disk import spool_disk

# A quarantined file's entry stores these fingerprints, and must fit in one state message.
_MOST_FINGERPRINTS_OF_A_BROKEN_FILE = 20_000


class Block(NamedTuple):
    """Some consecutive records: their marshalled messages, and their labels."""

    packed_messages: bytes
    packed_labels: bytes


class Encoded(NamedTuple):
    """A block, with the extra details that the `parse` command needs."""

    block: Block
    invoices: list[Values]
    """The invoices that the block has labels for, each with the flags of all its members."""
    positions: list[Any] | None = None
    """If the block is a page of a longer invoice, the `Page.positions` of its charges."""


def encode_blocks(
    invoices: list[Values], encoder: InvoiceEncoder, limits: Limits
) -> Iterator[Encoded]:
    """One block for ordinary invoices, and one for each page of an invoice that needs pages."""
    messages: list[Message] = []
    all_cuts: list[Cuts] = []
    start = 0
    for index, invoice in enumerate(invoices):
        if STORED not in invoice:
            message, cuts = encoder.encode(invoice)
            if len(message[0]) + len(message[1]) <= limits.max_message_bytes:
                messages.append(message)
                all_cuts.append(cuts)
                continue
        if messages:
            yield _block(invoices[start:index], messages, all_cuts, encoder, limits.spool_dir)
        yield from _pages(invoice, encoder, limits)
        messages, all_cuts, start = [], [], index + 1
    if messages:
        yield _block(invoices[start:], messages, all_cuts, encoder, limits.spool_dir)


def _block(
    invoices: list[Values],
    messages: list[Message],
    cuts: list[Cuts],
    encoder: InvoiceEncoder,
    folder: Path | None,
) -> Encoded:
    labels = pack_labels(encoder.carrier, invoices, cuts, folder)
    return Encoded(Block(marshal.dumps(messages), labels), invoices)


def _pages(invoice: Values, encoder: InvoiceEncoder, limits: Limits) -> Iterator[Encoded]:
    """Each page states the page count, so all are spooled before the first is encoded."""
    pager, count = Pager(invoice, encoder, limits.max_message_bytes), 0
    with closing(Pieces(_Room(limits.spool_dir, 0))) as waiting:
        for packed in map(pickle.dumps, pager.pages()):
            waiting.append(packed)
            count += 1
        for index, (content, positions) in enumerate(map(pickle.loads, waiting)):
            message, cuts = encoder.page(invoice, content, index, count)
            # The producer would drop an oversized message and still commit, so it is refused here.
            if len(message[0]) + len(message[1]) > limits.max_message_bytes:
                what = "one shipment with its charges" if index else "the encoded record"
                what += " without its shipments" if count > 1 and not index else ""
                refusal = limits.exceeded("max_message_bytes", what)
                raise PlacedRefusal.of(refusal, invoice["member"], f"record {invoice[NUMBER]}")
            labelled = [] if index else [invoice | {"flags": pager.flags()}]
            if index:
                labels = pack_later_page(cuts, index, count)
            else:
                labels = pack_labels(encoder.carrier, labelled, [cuts], limits.spool_dir, count)
            block = Block(marshal.dumps([message]), labels)
            yield Encoded(block, labelled, positions if count > 1 else None)


@dataclass(slots=True)
class _Room:
    """Where one file's data goes, and how many bytes it has so far."""

    folder: Path | None
    size: int


class Pieces:
    """A list of byte strings. The first MiB is in memory, and the rest in a file without a name."""

    def __init__(self, room: _Room) -> None:
        self._room = room
        self._first: list[bytes] = []
        self.size = 0
        self._file: IO[bytes] | None = None

    def append(self, piece: bytes) -> None:
        room = self._room
        room.size += len(piece)
        self.size += len(piece)
        if self.size <= MIB:
            self._first.append(piece)
        else:
            self._write(piece)

    def __iter__(self) -> Iterator[bytes]:
        """Only one iteration may be under way at a time."""
        return chain(self._first, self._read(self._file)) if self._file else iter(self._first)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # On a full disk, closing tries the failed write again.
                self._file.close()

    def _write(self, piece: bytes) -> None:
        room = self._room
        with spool_disk(room.folder, lambda: room.size):
            self._file = self._file or tempfile.TemporaryFile(dir=room.folder)  # noqa: SIM115
            self._file.write(len(piece).to_bytes(8) + piece)
            self._file.flush()

    def _read(self, file: IO[bytes]) -> Iterator[bytes]:
        with spool_disk(self._room.folder, lambda: 0):
            file.seek(0)
            while length := file.read(8):
                yield file.read(int.from_bytes(length))


class Spool:
    def __init__(self, folder: Path | None, stored_size: int = 0) -> None:
        """`stored_size` is the size of the fetched file, which takes room on the same disk."""
        self.folder = folder
        self._room = _Room(folder, stored_size)
        self._all: list[Pieces] = []
        self._messages, self._labels = self.new_pieces(), self.new_pieces()

    @property
    def size(self) -> int:
        return self._messages.size

    def new_pieces(self) -> Pieces:
        """A list for other data about the file. It is closed with the spool."""
        self._all.append(Pieces(self._room))
        return self._all[-1]

    def add(self, block: Block) -> None:
        self._messages.append(block.packed_messages)
        self._labels.append(block.packed_labels)

    def sink(self, encoder: InvoiceEncoder, limits: Limits) -> Sink:
        def add_all(invoices: list[Values]) -> None:
            for encoded in encode_blocks(invoices, encoder, limits):
                self.add(encoded.block)

        return add_all

    def blocks(self) -> Iterator[list[Message]]:
        return map(marshal.loads, self._messages)

    def labels(self) -> Iterator[Labels]:
        """The labels of each of the `blocks`, in the same order."""
        return map(unpack_labels, self._labels)

    def each_label(self) -> Iterator[Label]:
        # Compiled by mypyc, a generator expression would load the whole file's labels at once.
        for labels in self.labels():
            yield from labels.one_by_one()

    def last_invoices(self) -> tuple[Recognisable, ...]:
        """For a file that was refused: the invoices that were read before its fault."""
        last: deque[Recognisable] = deque(maxlen=_MOST_FINGERPRINTS_OF_A_BROKEN_FILE)
        for label in self.each_label():
            if label.fingerprint:
                last.append((label.fingerprint, label.plain_values))
        return tuple(last)

    def close(self) -> None:
        for pieces in self._all:
            pieces.close()
