"""Hashing a stored file, and the parts of it that may have been published as files of their own."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from freightfeed.errors import Reason, Refusal
from freightfeed.inputs import gzip_file, zip_file
from freightfeed.inputs.member import Budget, Member, NoInvoice
from freightfeed.inputs.unpacked import blocks_of
from freightfeed.limits import MIB, Limits

_SIGNATURE_BYTES = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Contents:
    sha256: str
    size: int | None
    beginnings: frozenset[str] = frozenset()
    """The SHA-256 of its first bytes, for each length that was asked for."""
    members: frozenset[str] = frozenset()
    """For a zip or a gzip, the SHA-256 of each file in it, at any depth."""


@dataclass(frozen=True, slots=True)
class Hasher:
    limits: Limits
    spool_dir: Path | None
    progress: Callable[[], None]

    def read(self, blocks: Iterator[bytes], lengths: Collection[int]) -> Contents:
        """Raises Refusal, and Outage if storage fails."""
        first = next(blocks, b"")
        blocks = chain([first], blocks)
        if not _opener(first):
            return self._hashed(blocks, lengths)
        folder = str(self.spool_dir) if self.spool_dir else None
        try:
            with SpooledTemporaryFile(MIB, dir=folder) as copy:
                whole = self._hashed(_copied(blocks, copy), lengths)
                members = self._members(copy, copy.tell())
        except OSError as error:
            detail = f"the archive cannot be copied to FREIGHTFEED_SPOOL_DIR: {error.strerror}"
            raise Refusal(Reason.UNREADABLE, detail) from None
        return Contents(
            sha256=whole.sha256, size=whole.size, beginnings=whole.beginnings, members=members
        )

    def _hashed(self, blocks: Iterable[bytes], lengths: Collection[int] = ()) -> Contents:
        digest, size, beginnings = hashlib.sha256(), 0, set()
        for block in blocks:
            for length in (each for each in lengths if size <= each < size + len(block)):
                so_far = digest.copy()
                so_far.update(block[: length - size])
                beginnings.add(so_far.hexdigest())
            digest.update(block)
            size += len(block)
            self.progress()
        return Contents(sha256=digest.hexdigest(), size=size, beginnings=frozenset(beginnings))

    def _members(self, archive: IO[bytes], size: int) -> frozenset[str]:
        """Empty if it does not open. The service will then quarantine it, and say why."""
        with suppress(Refusal, NoInvoice):
            budget = Budget(size, self.limits, lambda size: self.progress())
            return frozenset(self._innermost(archive, budget, self.limits.max_nesting))
        return frozenset()

    def _innermost(self, content: IO[bytes], budget: Budget, levels_left: int) -> Iterator[str]:
        content.seek(0)
        open_members = _opener(content.read(_SIGNATURE_BYTES))
        content.seek(0)
        if open_members and levels_left:
            for member in open_members(content, budget):
                yield from self._innermost(member.content, budget, levels_left - 1)
        else:
            yield self._hashed(blocks_of(content)).sha256


def _opener(head: bytes) -> Callable[[IO[bytes], Budget], Iterator[Member]] | None:
    """What opens a file that starts so, if it is an archive."""
    kinds = (gzip_file, zip_file)
    return next((kind.open_members for kind in kinds if head and kind.recognises(head)), None)


def _copied(blocks: Iterable[bytes], copy: IO[bytes]) -> Iterator[bytes]:
    for block in blocks:
        copy.write(block)
        yield block
