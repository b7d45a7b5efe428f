"""Writing to the spool disk, and telling a file that is too large for it from a full disk."""

import errno
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.limits import SMALL_BYTES

# The file system and the copy of the state need some of the disk, however empty it is.
_USABLE_SHARE = 0.9


@contextmanager
def spool_disk(folder: Path | None, needed: Callable[[], int]) -> Iterator[None]:
    """Handle errors in writing a file's data. `needed` gives the total bytes known to be needed.

    A full disk is an outage, unless the file would not fit on an empty one either.
    """
    try:
        yield
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise _too_large("a larger file than the spool disk allows") from None
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            check_fits(folder, needed() / _USABLE_SHARE)
        raise Outage("spool", error.strerror or "the disk failed") from None


def scratch_file(folder: Path | None) -> IO[bytes]:
    """A file without a name. It stays in memory for as long as it is small."""
    return tempfile.SpooledTemporaryFile(SMALL_BYTES, dir=str(folder) if folder else None)


def unnamed_database(folder: Path | None, tables: str) -> sqlite3.Connection:
    """A SQLite database whose file is unlinked at once, so nothing is left. Raises Outage."""
    try:
        with tempfile.NamedTemporaryFile(dir=folder) as file:
            database = sqlite3.connect(file.name, check_same_thread=False)
            database.executescript(tables)
    except (OSError, sqlite3.Error) as error:
        raise Outage("spool", getattr(error, "strerror", None) or str(error)) from None
    return database


def check_fits(folder: Path | None, needed: float) -> None:
    with suppress(OSError):  # Writing will show what is wrong.
        _, used, free = shutil.disk_usage(folder or tempfile.gettempdir())
        if needed > used + free > 0:
            raise _too_large(f"more than the whole spool disk, which has {used + free} bytes")


def _too_large(what: str) -> Refusal:
    return Refusal(Reason.LIMIT_EXCEEDED, f"the file and its records need {what}")
