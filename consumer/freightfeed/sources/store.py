"""What each kind of storage must provide, and the code that they share."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.limits import MIB
from freightfeed.sources.location import Location

BLOCK_BYTES = MIB
BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
"""The HTTP statuses that mean trouble with the server, and not with the file."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Listed:
    """What a folder's listing says about one file."""

    name: str
    """The path from the folder that was listed. A subfolder's ends in a slash."""
    size: int | None = None
    modified_at: datetime | None = None
    """The modification time. On a disk, the sender can set it to any value."""
    changed_at: datetime | None = None
    """When the storage itself saw the last change, such as a disk's ctime, if it records that."""
    etag: str | None = None
    stamp: str = ""
    """A text that changes whenever the file does."""
    problem: str | None = None
    """Why the file cannot be read, or the subfolder cannot be entered."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenFile:
    """An open file, and whatever its store knows of it."""

    blocks: Iterator[bytes]
    """Raises Refusal at the end if the file changed while it was read."""
    size: int | None
    etag: str | None = None
    version: str | None = None
    modified_at: datetime | None = None
    stamp: str = ""
    """Comparable with `Listed.stamp`."""


class Store(Protocol):
    """Reads the files under one root."""

    root: Location

    def open(self, file: Location, version: str | None) -> AbstractContextManager[OpenFile]:
        """Open the given version if the store has it, and otherwise the current one.

        A failure that may be the file's fault is a Refusal. The caller then calls `probe` to find
        out whether the whole root is down.
        """

    def files_in(self, folder: Location) -> Iterator[Listed]:
        """The files at any depth, except in hidden folders, in any order. Fails as `open` does."""

    def modified_at(self, file: Location) -> datetime | None:
        """The file's modification time, or None if it is unknown.

        Also None for storage such as a bucket, where a file appears only once it is complete.
        """

    def probe(self) -> None:
        """Raise Outage unless the root answers."""


def is_hidden(folder_name: str) -> bool:
    """Whether to skip a folder. Hidden ones hold snapshots, partial uploads or recovered files."""
    return folder_name.startswith(".") or folder_name == "lost+found"


def walk(entries_of: Callable[[str], Iterable[Listed]]) -> Iterator[Listed]:
    """All files, and the subfolders that cannot be entered. Raises Refusal for the top folder.

    `entries_of` lists one folder, given its name, or raises Refusal.
    """
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(entries_of(folder))
        except Refusal as refusal:
            if not folder:
                raise
            if refusal.reason != Reason.NOT_FOUND:
                yield Listed(name=folder, problem=refusal.detail.replace("the file", "the folder"))
            continue
        for entry in entries:
            if not entry.name.endswith("/"):
                yield entry
            elif not is_hidden(entry.name.removeprefix(folder)[:-1]):
                folders.append(entry.name)


def time_of(value: object) -> datetime | None:
    """A time in UTC, from seconds since 1970, ISO 8601 text or a datetime."""
    with suppress(OSError, ValueError, OverflowError):
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
        time = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(time, datetime):
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def bare_etag(etag: str) -> str:
    """The ETag without quotes. HTTP headers quote an ETag, and bucket notifications do not."""
    return etag.strip('"')


def cause_of(error: BaseException) -> str:
    """Describe an error without its own message, which may quote a signed URL or a key."""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return type(error).__name__


def failed(error: BaseException) -> Refusal | Outage:
    statuses = (getattr(error, name, None) for name in ("status", "status_code", "code"))
    is_busy = any(status in BUSY_STATUSES for status in statuses)
    if is_busy or isinstance(error, ConnectionError | TimeoutError):
        return Outage("storage", f"reading a file failed: {cause_of(error)}")
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Refusal(Reason.NOT_FOUND, "there is no such file")
    return Refusal(Reason.UNREADABLE, f"the file cannot be read: {cause_of(error)}")


def changed() -> Refusal:
    return Refusal(Reason.UNREADABLE, "the file changed while it was read")


def not_a_file() -> Refusal:
    return Refusal(Reason.UNREADABLE, "it is not a regular file")
