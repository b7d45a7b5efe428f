"""`freightfeed.read`: the records of one file, inside somebody else's process.

Reading uses its own decimal context, since the caller's context could round an amount.
"""

import decimal
import io
import os
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, Protocol

from freightfeed.codegen import with_room
from freightfeed.delivery.local import Invoice, invoices_in, local_provenance, read_alone
from freightfeed.extract.spool import Spool
from freightfeed.limits import MIB
from freightfeed.mapping.registry import Registry, content_of
from freightfeed.mapping.resolved import Mapping
from freightfeed.settings import Settings, load_settings
from freightfeed.spool_disk import scratch_file, spool_disk

_DECIMALS = decimal.Context(
    prec=28,
    rounding=decimal.ROUND_HALF_EVEN,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)
_NO_URI = "-"
_MOST_KEPT = 1024
_known_settings: dict[str, Settings] = {}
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
    records = _records(file, os.fspath(mapping), _settings(registry=registry, **settings))
    next(records)  # From here on, closing or dropping the generator frees its temporary files.
    return records


def _settings(**given: Any) -> Settings:
    """The settings are cached, since loading them takes ten times as long as reading an invoice."""
    variables = [(name, os.environ[name]) for name in os.environ if "FREIGHTFEED_" in name.upper()]
    if not (settings := _known_settings.get(key := repr((variables, given)))):
        if len(_known_settings) >= _MOST_KEPT:
            _known_settings.clear()
        settings = _known_settings[key] = load_settings(**given)
    return settings


def _records(file: File, name: str, settings: Settings) -> Generator[Invoice, None, None]:
    with closing(Spool(settings.spool_dir)) as spool:
        with _opened(file, settings) as (stored, uri), _one_pass, decimal.localcontext(_DECIMALS):
            mapping = _loaded(name, settings.registry).as_it_is_now()
            # Calls of `read` share no counter, so records get no `sequence` and are ordered only by
            # `arrived_at`.
            provenance = local_provenance(stored, uri, mapping, settings)._replace(sequence=None)
            read_all = partial(read_alone, stored, provenance, mapping, settings, spool)
            _, publication = with_room(partial(read_all, statistics=False))
        yield {}
        yield from invoices_in(publication)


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


@lru_cache(maxsize=_MOST_KEPT)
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
