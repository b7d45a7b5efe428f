"""Reading input files into parts of the output, several at a time."""

import io
import marshal
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from freightfeed.delivery.local import local_provenance
from freightfeed.errors import ConfigError, Reason, Refusal
from freightfeed.export.flag_summary import FlaggedRecord, flagged_records
from freightfeed.export.forms import LARGE_RECORD_BYTES, Form
from freightfeed.extract.labels import unpack_labels
from freightfeed.extract.reader import Progress, read_file
from freightfeed.extract.spool import encode_blocks
from freightfeed.inputs.containers import SkippedMembers
from freightfeed.limits import SMALL_BYTES, Limits, room_for
from freightfeed.mapping.registry import Carriers
from freightfeed.mapping.resolved import Mapping
from freightfeed.pool.child import Reading, Setup
from freightfeed.pool.child_process import Bounds, ChildDied, File
from freightfeed.pool.pool import Claim, Output, Pool
from freightfeed.record.encoding import InvoiceEncoder, Provenance
from freightfeed.record.values import Values

if TYPE_CHECKING:
    from freightfeed.sources import Sources

_AHEAD_PER_PROCESS = 4


class Input(NamedTuple):
    name: str
    """The path or URI, as it is shown to the user."""
    path: Path | None
    """None if the name is a URI."""
    sequence: int = 1
    """Its place among the run's inputs, from 1."""
    carrier: str = ""
    """The carrier whose mapping reads it. It is empty if the file's path names none."""
    problem: str | None = None
    """Why it cannot be read, if listing its folder has shown that already."""
    uri: str = ""
    """The URI that a local file's records give as their source."""


class Note(NamedTuple):
    """What `parse` needs to know about a block of records, apart from the records themselves."""

    pieces: list[bytes] | None
    """The records in the output's format, which are used unless some turn out to be repeats.
    None for a page, which gets its id later, and for a large record, to save memory."""
    flagged: dict[int, FlaggedRecord]
    positions: list[Any] | None
    """If the block is a page, the keys that sort its charges among all of its invoice's."""
    page_count: int


@dataclass(slots=True)
class Part:
    """The result of reading one input: a refusal, or blocks of records."""

    name: str
    refusal: Refusal | None = None
    provenance: Provenance | None = None
    elements: int = 0
    skipped: int = 0
    skipped_members: SkippedMembers = field(default_factory=SkippedMembers)
    output: Output | None = None
    """The spooled blocks. Each `Note` is pickled as a plain tuple, which is quicker."""


class PartReader:
    def __init__(
        self, carriers: Carriers, form: Form, limits: Limits, roots: tuple[str, ...], folder: Path
    ) -> None:
        """Large parts are kept in `folder`. URIs must be under `roots`."""
        self._carriers, self._limits, self._folder = carriers, limits, folder
        self._reader = _InputReader(form, limits, roots)

    def read_all(self, inputs: list[Input], processes: int) -> Iterator[Part]:
        """Read the inputs in child processes, and yield their parts in the inputs' order."""
        setup = Setup(self._reader, self._limits)
        ahead: deque[tuple[Input, Claim | None, float]] = deque()
        unread, room = deque(inputs), float(processes * _AHEAD_PER_PROCESS)
        try:
            with closing(Pool(processes, setup, Bounds(), has_reserve=False)) as pool:
                while unread or ahead:
                    while unread and room > 0:
                        source = unread.popleft()
                        claim = self._submit(source, pool)
                        taken = room_for(claim.file.size if claim else 0)
                        ahead.append((source, claim, taken))
                        room -= taken
                    source, claim, taken = ahead[0]
                    yield _collect(claim, pool) if claim else self.read(source)
                    ahead.popleft()
                    room += taken
        except ChildDied:
            raise ConfigError("a process died, as when memory runs out; try fewer --jobs") from None
        finally:
            for claim in filter(None, (claim for _, claim, _ in ahead)):
                claim.output.spool.close()

    def _submit(self, source: Input, pool: Pool) -> Claim | None:
        """None if the input is refused without being opened."""
        size = SMALL_BYTES + 1  # A file whose size cannot be seen from here counts as large.
        with suppress(OSError):
            size = source.path.stat().st_size if source.path else size
        with suppress(Refusal):
            return pool.submit(File(source.carrier, size, self._mapping_for(source), source))
        return None

    def read(self, source: Input, progress: Progress = lambda share: None) -> Part:
        """Read one input in this process."""
        return self._read_here(source, None, partial(self._reader, progress=progress))

    def read_open(self, source: Input, stored: IO[bytes], uri: str, progress: Progress) -> Part:
        read = partial(self._reader.read, uri=uri, progress=progress)
        return self._read_here(source, stored, read)

    def _read_here(
        self, source: Input, stored: IO[bytes] | None, read: Callable[[Reading], Part]
    ) -> Part:
        output = Output(self._folder)
        try:
            mapping = self._mapping_for(source)
            part = read(Reading(source, stored, mapping, output.add, lambda size: None))
        except Refusal as refusal:
            part = Part(source.name, refusal.without_traceback())
        part.output = output
        return part

    def _mapping_for(self, source: Input) -> Mapping:
        if source.problem:
            raise Refusal(Reason.UNREADABLE, source.problem)
        if (carrier := source.carrier) in self._carriers.mappings:
            return self._carriers.mappings[carrier]
        if not carrier:
            detail = "its path names no carrier; move the file, or give --key-pattern or --mapping"
        elif fault := self._carriers.broken.get(carrier):
            detail = f"the mapping of {carrier} does not load: {fault}"
        else:
            detail = f"the registry has no mapping for the carrier {carrier}"
        raise Refusal(Reason.UNKNOWN_CARRIER, detail)


def _collect(claim: Claim, pool: Pool) -> Part:
    try:
        part: Part = pool.result(claim)
    except Refusal as refusal:
        part = Part(claim.file.about.name, refusal)
    part.output = claim.output
    return part


class _InputReader:
    """Opens an input and reads it, in a child of the pool or in the command's own process."""

    def __init__(self, form: Form, limits: Limits, roots: tuple[str, ...]) -> None:
        self._form, self._limits, self._roots = form, limits, roots
        self._sources: Sources | None = None

    def __call__(self, reading: Reading, progress: Progress = lambda share: None) -> Part:
        with self._open(reading.about) as (stored, uri):
            return self.read(reading._replace(stored=stored), uri, progress)

    def read(self, reading: Reading, uri: str, progress: Progress) -> Part:
        source, stored, mapping, send, on_size = reading
        assert stored
        name, limits = source.name, self._limits
        provenance = local_provenance(stored, uri, mapping, limits, source.sequence)
        encoder = InvoiceEncoder(provenance, b"")

        def keep(invoices: list[Values]) -> None:
            blocks = encode_blocks(invoices, encoder, self._limits)
            for block, labelled, positions in blocks:
                records = [value for _, value, _ in marshal.loads(block.packed_messages)]
                waits = positions is not None or max(map(len, records)) > LARGE_RECORD_BYTES
                values = [] if waits else encoder.as_records(labelled)
                pieces = None if waits else list(self._form.pieces(records, values))
                flagged = flagged_records(labelled, name)
                pages = 1 if positions is None else unpack_labels(block.packed_labels).page_count
                send(block, pickle.dumps((pieces, flagged, positions, pages)))

        profiles = read_file(
            stored, mapping, limits, keep, progress, on_size=on_size, statistics=False
        )
        counts = profiles.elements, profiles.skipped, profiles.skipped_members
        return Part(name, None, provenance, *counts)

    def _open(self, source: Input) -> AbstractContextManager[tuple[IO[bytes], str]]:
        return _local(source.path, source.uri) if source.path else self._fetched(source.name)

    @contextmanager
    def _fetched(self, name: str) -> Iterator[tuple[IO[bytes], str]]:
        # Slow to import, and local files do not need them.
        from freightfeed.delivery.arrivals.arrival import Arrival
        from freightfeed.sources import Sources

        sources = self._sources = self._sources or Sources(self._roots, self._limits)
        uri = sources.resolve(name)
        with sources.fetch(uri, Arrival(uri=uri, carrier="-"), lambda: None) as fetched:
            yield fetched.file, uri


@contextmanager
def _local(path: Path, uri: str) -> Iterator[tuple[IO[bytes], str]]:
    try:
        file = io.FileIO(path)
    except OSError as error:
        raise Refusal(Reason.UNREADABLE, error.strerror or "it cannot be opened") from None
    with file:
        # A file is read several times over, which takes no system calls if it is in memory.
        is_small = os.fstat(file.fileno()).st_size <= SMALL_BYTES
        yield io.BytesIO(file.readall()) if is_small else io.BufferedReader(file), uri
