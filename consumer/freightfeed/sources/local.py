"""Files on a local or mounted disk."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.sources.location import Location
from freightfeed.sources.store import (
    BLOCK_BYTES,
    Listed,
    OpenFile,
    cause_of,
    changed,
    failed,
    is_hidden,
    not_a_file,
    time_of,
    walk,
)

# With O_PATH, on systems that have it, opening a folder needs no permission to list it.
_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, the open would hang if the file had just been replaced by a pipe.
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class LocalStore:
    def __init__(self, root: Location) -> None:
        self.root = root
        self._mount = self._current_mount()

    @contextmanager
    def open(self, file: Location, version: str | None) -> Iterator[OpenFile]:
        try:
            descriptor = self._open_beneath_root(file)
        except OSError as error:
            raise _failure_for(error) from None
        try:
            before = _status(descriptor)
            if not stat.S_ISREG(before.st_mode):
                raise not_a_file()
            yield OpenFile(
                blocks=_blocks(descriptor, before),
                size=before.st_size,
                modified_at=time_of(before.st_mtime),
                stamp=_stamp(before),
            )
        finally:
            os.close(descriptor)

    def files_in(self, folder: Location) -> Iterator[Listed]:
        return walk(partial(_entries, folder))

    def modified_at(self, file: Location) -> datetime | None:
        with suppress(OSError, ValueError):
            return time_of(Path(file.path).lstat().st_mtime)
        return None

    def probe(self) -> None:
        try:
            # Unlike stat, statvfs is not answered from a network file system's cache. The final
            # "/." makes the call fail unless the root is a folder that we may enter.
            os.statvfs(f"{self.root.path}/.")
        except OSError as error:
            raise Outage("storage", cause_of(error)) from None
        # A lost mount leaves an empty folder behind, in which every file would be "not found".
        mount = self._current_mount()
        if not mount.is_relative_to(self._mount):
            raise Outage("storage", f"{self._mount} is no longer mounted")
        self._mount = mount

    def _current_mount(self) -> Path:
        root = Path(self.root.path)
        return next(filter(os.path.ismount, [root, *root.parents]), Path("/"))

    def _open_beneath_root(self, file: Location) -> int:
        """Open the file without following any symlink.

        The path had no symlinks when it was checked against the roots. One that has appeared since
        could lead outside them.
        """
        *folders, name = file.path.removeprefix(self.root.path).lstrip("/").split("/")
        folder = os.open(self.root.path, _FOLDER)
        try:
            for step in folders:
                parent, folder = folder, os.open(step, _FOLDER, dir_fd=folder)
                os.close(parent)
            # Merely opening a device or a pipe can have effects.
            mode = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
            if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
                raise not_a_file()
            return os.open(name, _FILE, dir_fd=folder)
        finally:
            os.close(folder)


def _entries(top: Location, folder: str) -> Iterator[Listed]:
    try:
        with os.scandir(top.below(folder).path) as entries:
            for entry in entries:
                # The file was moved or deleted during the listing.
                with suppress(FileNotFoundError):
                    if listed := _listed(entry, folder + entry.name, top):
                        yield listed
    except OSError as error:
        raise _failure_for(error) from None


def _listed(entry: os.DirEntry[str], name: str, top: Location) -> Listed | None:
    if entry.is_dir(follow_symlinks=False):
        return Listed(name=f"{name}/")
    if entry.is_symlink():
        target = Path(os.path.realpath(entry.path))
        is_listed = target.is_relative_to(top.path) and not any(
            map(is_hidden, target.relative_to(top.path).parts)
        )
        return None if is_listed else Listed(name=name, problem="links are not followed")
    status = entry.stat(follow_symlinks=False)
    return Listed(
        name=name,
        size=status.st_size,
        modified_at=time_of(status.st_mtime),
        changed_at=time_of(status.st_ctime),
        stamp=_stamp(status),
    )


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _blocks(descriptor: int, before: os.stat_result) -> Iterator[bytes]:
    remaining = before.st_size
    try:
        # Ask for one byte more than remains, to notice if the file has grown.
        while remaining >= 0 and (block := os.read(descriptor, min(remaining + 1, BLOCK_BYTES))):
            remaining -= len(block)
            yield block
    except OSError as error:
        raise _failure_for(error) from None
    if remaining or _status(descriptor).st_mtime_ns != before.st_mtime_ns:
        raise changed()


def _status(descriptor: int) -> os.stat_result:
    try:
        return os.fstat(descriptor)
    except OSError as error:
        raise _failure_for(error) from None


def _failure_for(error: OSError) -> Exception:
    if error.errno in _OUT_OF_RESOURCES:
        return Outage("storage", cause_of(error))
    if error.errno == errno.ELOOP:
        return Refusal(Reason.SOURCE_NOT_ALLOWED, "the path has a link that loops or is new")
    return failed(error)
