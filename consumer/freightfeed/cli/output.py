"""Where `-o` sends data."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from freightfeed.cli.options import STANDARD_STREAM
from freightfeed.errors import ConfigError


@contextmanager
def whole_output(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A regular file is written under a temporary name, and renamed once it is whole on disk."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as device:
                yield device
        else:
            yield from _write_and_rename(path.resolve(), mode)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def private_output(path: Path) -> Iterator[IO[bytes]]:
    """For raw data that only its owner should read."""
    with whole_output(path, 0o600) as stream:
        if stream.isatty():
            raise ConfigError("the output is a terminal; give -o FILE, or pipe it to a program")
        yield stream


def _write_and_rename(target: Path, mode: int) -> Iterator[IO[bytes]]:
    partial = target.with_name(f".freightfeed.{secrets.token_hex(8)}.partial")
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    # Sync the rename too, since an operator may delete the topics right after `state export`.
    if os.access(target.parent, os.R_OK):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
