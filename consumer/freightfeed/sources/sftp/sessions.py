"""A pool of SFTP sessions. Each thread borrows its own, so a long download delays no other."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Awaitable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import asyncssh
from fsspec.asyn import get_loop

from freightfeed.errors import Outage, Refusal
from freightfeed.sources.sftp.signing_in import SILENCE_SECONDS, SignIn
from freightfeed.sources.store import cause_of, failed

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Session:
    connection: asyncssh.SSHClientConnection
    client: asyncssh.SFTPClient


_idle: defaultdict[tuple[str, SignIn], list[_Session]] = defaultdict(list)
_lock = threading.Lock()


@contextmanager
def session(authority: str, sign_in: SignIn) -> Iterator[asyncssh.SFTPClient]:
    """Raises Outage if it cannot connect. A session that meets an outage is not used again."""
    with _lock:
        idle = _idle[authority, sign_in]
        idle[:] = [each for each in idle if not each.connection.is_closed()]
        borrowed = idle.pop() if idle else None
    if borrowed is None:
        try:
            borrowed = start(_open(authority, sign_in)).result()
        except Exception as error:
            raise Outage("storage", f"connecting failed: {cause_of(error)}") from None
    is_sound = False
    try:
        yield borrowed.client
        is_sound = True
    except Refusal:
        is_sound = True
        raise
    finally:
        if is_sound:
            with _lock:
                idle.append(borrowed)
        else:
            get_loop().call_soon_threadsafe(borrowed.connection.abort)


def start(request: Awaitable[T]) -> Future[T]:
    async def awaited() -> T:
        return await request

    return asyncio.run_coroutine_threadsafe(awaited(), get_loop())


def answer(request: Future[T]) -> T:
    """Raises Refusal if the server refuses the request, and Outage if it does not answer."""
    try:
        return request.result(SILENCE_SECONDS)
    except asyncssh.SFTPNoSuchFile:
        raise failed(FileNotFoundError()) from None
    except (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection):
        raise failed(ConnectionResetError()) from None
    except asyncssh.SFTPError as error:
        raise failed(error) from None
    except (asyncssh.Error, OSError) as error:
        raise Outage("storage", f"reading a file failed: {cause_of(error)}") from None


def ask(request: Awaitable[T]) -> T:
    return answer(start(request))


async def _open(authority: str, sign_in: SignIn) -> _Session:
    connection = await sign_in.connect(authority)
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            return _Session(connection, await connection.start_sftp_client(path_encoding=None))
    except BaseException:
        connection.abort()
        raise
