"""`freightfeed.read`: the records of one file, inside somebody else's process.

A library must not disturb its caller's process. In the main thread, the CPU limit would be enforced
with a signal, so the file is always read in another thread. Reading also uses its own decimal
context, since the caller's context could round an amount.
"""

import decimal
import io
import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, Protocol

from freightfeed.codegen import with_room
from freightfeed.delivery.files.publication import Publication
from freightfeed.delivery.local import Invoice, invoices_in, local_provenance
from freightfeed.delivery.state.receipt_index import ReceiptIndex
from freightfeed.errors import Interrupted
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.limits import MIB
from freightfeed.mapping.registry import Registry, content_of
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import InvoiceEncoder
from freightfeed.settings import Settings, load_settings
from freightfeed.spool_disk import scratch_file, spool_disk

_DECIMALS = decimal.Context(
    prec=28,
    rounding=decimal.ROUND_HALF_EVEN,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)
_NO_URI = "-"
# Only one file is read at a time, because compiled mappings and their caches are not thread-safe.
_one_pass = threading.Lock()


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


File = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable


def read(
    file: File,
    mapping: str | os.PathLike[str],
    registry: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Generator[Invoice, None, None]:
    """The records of a path, of bytes or of a binary file, as a subscriber would decode them.

    `mapping` is a built-in format, a carrier in `registry`, or the path of a YAML file. `settings`
    are the service's own, such as `max_file_bytes`, and default to their FREIGHTFEED_ variables.

    The whole file is read before this returns, and its records wait on the disk. So Refusal is
    raised here, and never after a record. A wrong mapping or setting raises ConfigError.
    """
    records = _records(file, os.fspath(mapping), load_settings(registry=registry, **settings))
    next(records)  # From here on, closing or dropping the generator frees its temporary files.
    return records


def _records(file: File, mapping: str, settings: Settings) -> Generator[Invoice, None, None]:
    with closing(Spool(settings.spool_dir)) as spool:
        with _opened(file, settings) as (stored, uri):
            read_whole = partial(_read_whole, stored, uri, mapping, settings, spool)
            publication = _off_the_main_thread(read_whole)
        yield {}
        yield from invoices_in(publication)


def _off_the_main_thread(work: Callable[[threading.Event], Publication]) -> Publication:
    """Run `work` outside the main thread. It is passed an event that tells it when to stop."""
    stopping = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        return work(stopping)
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(work, stopping).result()
        finally:
            stopping.set()  # After Ctrl-C, the thread must not go on to read the whole file.


def _read_whole(
    stored: IO[bytes],
    uri: str,
    name: str,
    settings: Settings,
    spool: Spool,
    stopping: threading.Event,
) -> Publication:
    with _one_pass, decimal.localcontext(_DECIMALS):
        mapping = _loaded(name, settings.registry).as_it_is_now()
        # Calls of `read` share no counter, so records get no `sequence` and are ordered only by
        # `arrived_at`.
        provenance = local_provenance(stored, uri, mapping, settings)._replace(sequence=None)

        def check(share: float) -> None:
            if stopping.is_set():
                raise Interrupted

        sink = spool.sink(InvoiceEncoder(provenance, b""), settings)
        read_all = partial(read_file, stored, mapping, settings, sink, check, statistics=False)
        elements = with_room(read_all).elements
        with closing(ReceiptIndex(settings.spool_dir)) as no_receipts:
            return Publication(spool, provenance, elements, no_receipts, provenance.ingested_at)


class _LoadedMapping:
    def __init__(self, name: str, registry: Path) -> None:
        self._load = partial(Registry(registry).find_with_files, name)
        self._mapping, self._files = self._load()

    def as_it_is_now(self) -> Mapping:
        """The mapping, reloaded if any of its files has changed.

        The files' contents are compared, since a quick edit can leave both the size and the
        modification time as they were.
        """
        if any(content_of(path) != content for path, content in self._files.items()):
            self._mapping, self._files = self._load()
        return self._mapping


@lru_cache(maxsize=1024)
def _loaded(name: str, registry: Path) -> _LoadedMapping:
    return _LoadedMapping(name, registry)


@contextmanager
def _opened(file: File, settings: Settings) -> Iterator[tuple[IO[bytes], str]]:
    """The input as a seekable file whose content starts at position 0, and the file's URI."""
    if isinstance(file, bytes | bytearray | memoryview):
        yield io.BytesIO(file), _NO_URI
    elif isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as stored:
            uri = Path(file).resolve().as_uri()
            if stored.seekable():
                yield stored, uri
            else:
                with _copy_of(stored, settings) as copy:
                    yield copy, uri
    else:
        with _copy_of(file, settings) as copy:
            yield copy, _NO_URI


@contextmanager
def _copy_of(file: Readable, settings: Settings) -> Iterator[IO[bytes]]:
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
        raise _not_binary()
    with scratch_file(settings.spool_dir) as copy:
        while (block := file.read(MIB)) != b"":
            # A non-blocking file returns None when it has no data yet. That must not be taken for
            # its end.
            if not isinstance(block, bytes | bytearray):
                raise _not_binary()
            with spool_disk(settings.spool_dir, copy.tell):
                copy.write(block)
            if copy.tell() > settings.max_file_bytes:
                raise settings.exceeded("max_file_bytes", "the file")
        copy.seek(0)
        yield copy


def _not_binary() -> TypeError:
    return TypeError(
        "the file must be a path, bytes, or a blocking file in binary mode: open it with 'rb'"
    )


def _forget_the_parents_pass() -> None:
    global _one_pass
    _one_pass = threading.Lock()


os.register_at_fork(after_in_child=_forget_the_parents_pass)
