"""Listing and reading files over SFTP."""

from collections import deque
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import chain, count, islice

from asyncssh import SFTPAttrs, SFTPClient, SFTPClientFile, SFTPName
from asyncssh.constants import (
    FILEXFER_TYPE_DIRECTORY,
    FILEXFER_TYPE_REGULAR,
    FILEXFER_TYPE_SYMLINK,
    FILEXFER_TYPE_UNKNOWN,
)

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.sources.location import Location
from freightfeed.sources.sftp.names import meanings, spell
from freightfeed.sources.sftp.sessions import answer, ask, session, start
from freightfeed.sources.sftp.signing_in import SignIn
from freightfeed.sources.store import Listed, OpenFile, changed, not_a_file, time_of, walk

# How many reads are under way at once, and their size. Both are OpenSSH's own defaults.
_READS_AHEAD = 64
_LEAST_READ_BYTES = 32 * 1024
_NAMES_PER_WAIT = 1000


class SftpStore:
    def __init__(self, root: Location) -> None:
        self.root = root
        self._sign_in = SignIn.configured(root.scheme)

    @contextmanager
    def open(self, file: Location, version: str | None) -> Iterator[OpenFile]:
        with self._session() as client:
            path, before = _find(client, file)
            if before.type not in (FILEXFER_TYPE_REGULAR, FILEXFER_TYPE_UNKNOWN):
                raise not_a_file()  # Opening a pipe would hang the session.
            opened = ask(client.open(path, "rb"))
            try:
                yield OpenFile(
                    blocks=_blocks(client, path, opened, before),
                    size=before.size,
                    modified_at=time_of(before.mtime),
                    stamp=_stamp(before),
                )
            finally:
                start(opened.close())

    def files_in(self, folder: Location) -> Iterator[Listed]:
        return walk(partial(self._entries, folder))

    def modified_at(self, file: Location) -> datetime | None:
        with suppress(Refusal, Outage), self._session() as client:
            return time_of(_find(client, file)[1].mtime)
        return None

    def probe(self) -> None:
        with self._session() as client:
            try:
                _find(client, self.root)
            except Refusal as refusal:
                raise Outage("storage", refusal.detail.replace(" file", " folder")) from None

    def _session(self) -> AbstractContextManager[SFTPClient]:
        return session(self.root.path.partition("/")[0], self._sign_in)

    def _entries(self, top: Location, folder: str) -> Iterator[Listed]:
        found: dict[bytes, SFTPAttrs] = {}
        with self._session() as client:
            names = client.scandir(_find(client, top.below(folder))[0])
            while some := ask(_some_of(names)):
                found |= some
        for name, attributes in found.items():
            spelling = spell(name)
            if spelling.encode() != name and spelling.encode() in found:
                problem = f"its name is not UTF-8, and another file is named {spelling}"
                yield Listed(name=folder + name.decode(errors="replace"), problem=problem)
            elif name not in (b".", b".."):
                yield _listed(folder + spelling, attributes)


async def _some_of(names: AsyncIterator[SFTPName[bytes]]) -> dict[bytes, SFTPAttrs]:
    some = {}
    async for name in names:
        some[name.filename] = name.attrs
        if len(some) == _NAMES_PER_WAIT:
            break
    return some


def _listed(name: str, attributes: SFTPAttrs) -> Listed:
    if attributes.type == FILEXFER_TYPE_DIRECTORY:
        return Listed(name=f"{name}/")
    if attributes.type == FILEXFER_TYPE_SYMLINK:
        return Listed(name=name, problem="links are not followed")
    return Listed(
        name=name,
        size=attributes.size,
        modified_at=time_of(attributes.mtime),
        stamp=_stamp(attributes),
    )


def _find(client: SFTPClient, place: Location) -> tuple[bytes, SFTPAttrs]:
    *earlier, last = meanings("/" + place.path.partition("/")[2])
    for path in earlier:
        try:
            return path, ask(client.stat(path))
        except Refusal as refusal:
            if refusal.reason != Reason.NOT_FOUND:
                raise
    return last, ask(client.stat(last))


def _blocks(
    client: SFTPClient, path: bytes, opened: SFTPClientFile, before: SFTPAttrs
) -> Iterator[bytes]:
    """Reads until the server says that the file ends, since its stated size may be wrong."""
    size, step = before.size or 0, max(opened.read_len or 0, _LEAST_READ_BYTES)
    expected = range(0, size, step)
    reads: Iterator[Future[bytes]] = (
        start(opened.read(min(step, size - at) if at < size else step, at))
        for at in chain(expected, count(size, step))
    )
    under_way = deque(islice(reads, min(_READS_AHEAD, len(expected) + 1)))
    while block := answer(under_way.popleft()):
        under_way.append(next(reads))
        yield block
    if _stamp(ask(client.stat(path))) != _stamp(before):
        raise changed()


def _stamp(attributes: SFTPAttrs) -> str:
    return f"{attributes.size} {attributes.mtime}"
