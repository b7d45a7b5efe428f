"""A private copy of a file, so that the bytes that are parsed are the bytes that were hashed."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Self

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.errors import Reason, Refusal
from freightfeed.limits import MIB, Limits
from freightfeed.sources.store import OpenFile, bare_etag, changed
from freightfeed.spool_disk import check_fits, scratch_file, spool_disk


@dataclass(frozen=True, slots=True, kw_only=True)
class Fetched:
    file: IO[bytes]
    """Positioned at its start. It has no name on disk, so no crash can leave it behind."""
    sha256: str
    size: int

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def copy_verified(
    stored: OpenFile, arrival: Arrival, limits: Limits, progress: Callable[[], None]
) -> Fetched:
    _verify_etag_and_version(stored, arrival)
    if stored.size is not None:
        _verify_size(stored.size, arrival)
        _check_limit(stored.size, limits)
        if stored.size > MIB:
            check_fits(limits.spool_dir, stored.size)
    copy = scratch_file(limits.spool_dir)  # Fetched closes it.
    try:
        digest, size = hashlib.sha256(), 0
        for block in stored.blocks:
            size += len(block)
            _check_limit(size, limits)
            digest.update(block)
            with spool_disk(limits.spool_dir, lambda: stored.size or copy.tell()):
                copy.write(block)
                copy.flush()
            progress()
        if stored.size not in (None, size):
            raise changed()
        _verify_size(size, arrival)
        sha256 = digest.hexdigest()
        if arrival.sha256 not in (None, sha256):
            raise _mismatch(f"the file's SHA-256 is {sha256}, not the announced {arrival.sha256}")
        copy.seek(0)
    except BaseException:
        with suppress(OSError):  # On a full disk, closing fails as the write did.
            copy.close()
        raise
    return Fetched(file=copy, sha256=sha256, size=size)


def _check_limit(size: int, limits: Limits) -> None:
    if size > limits.max_file_bytes:
        raise limits.exceeded("max_file_bytes", "the stored file")


def _verify_size(size: int, arrival: Arrival) -> None:
    if arrival.size not in (None, size):
        raise _mismatch(f"the file has {size} bytes, not the announced {arrival.size}")


def _verify_etag_and_version(stored: OpenFile, arrival: Arrival) -> None:
    if arrival.etag and stored.etag and bare_etag(arrival.etag) != bare_etag(stored.etag):
        raise _mismatch("the object's ETag is not the announced one")
    if arrival.sha256:
        return
    if arrival.etag and not stored.etag:
        raise _mismatch("this storage has no ETag to verify; announce the file's sha256")
    if arrival.version and arrival.version != stored.version:
        raise _mismatch("the storage cannot give the announced version")


def _mismatch(detail: str) -> Refusal:
    return Refusal(Reason.CHECKSUM_MISMATCH, detail)
