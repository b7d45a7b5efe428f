"""What each kind of storage provides."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.limits import MIB
from freightfeed.sources.listing import Listed
from freightfeed.sources.location import Location

BLOCK_BYTES = MIB
BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
"""The HTTP statuses with which a server speaks of itself, and not of the file."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenFile:
    """An open file, and whatever its store knows of it."""

    blocks: Iterator[bytes]
    """Ends with a Refusal unless all of them came from one state of the file."""
    size: int | None
    etag: str | None = None
    version: str | None = None
    modified_at: datetime | None = None
    stamp: str = ""
    """As a listing gives it."""


class Store(Protocol):
    """Reads the files under one root."""

    root: Location

    def open(self, file: Location, version: str | None) -> AbstractContextManager[OpenFile]:
        """That version if the store has it, else the current one.

        A failure that may be the file's is a Refusal, and only `probe` can then tell.
        """

    def files_in(self, folder: Location) -> Iterator[Listed]:
        """At any depth, outside hidden folders, and in any order. It fails as `open` does."""

    def modified_at(self, file: Location) -> datetime | None:
        """None if it is unknown, or if files appear only once they are whole."""

    def probe(self) -> None:
        """Raise Outage unless the root answers."""


def time_of(value: object) -> datetime | None:
    """A time that storage gives as seconds since 1970, as ISO 8601 text or as such."""
    with suppress(OSError, ValueError, OverflowError):
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
        time = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(time, datetime):
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def bare_etag(etag: str) -> str:
    """HTTP quotes an ETag, and notifications do not."""
    return etag.strip('"')


def cause_of(error: BaseException) -> str:
    """A library's own message may quote a signed URL or a key, so only its kind is told."""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return type(error).__name__


def failed(error: BaseException) -> Refusal | Outage:
    statuses = (getattr(error, name, None) for name in ("status", "status_code", "code"))
    if isinstance(error, ConnectionError | TimeoutError) or any(
        s in BUSY_STATUSES for s in statuses
    ):
        return Outage("storage", f"reading a file failed: {cause_of(error)}")
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Refusal(Reason.NOT_FOUND, "there is no such file")
    return Refusal(Reason.UNREADABLE, f"the file cannot be read: {cause_of(error)}")


def changed() -> Refusal:
    return Refusal(Reason.UNREADABLE, "the file changed while it was read")


def not_a_file() -> Refusal:
    return Refusal(Reason.UNREADABLE, "it is not a regular file")
