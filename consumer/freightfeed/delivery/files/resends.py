"""Which quarantines a whole file closes.

Closing the wrong one hides a lost file from everyone, while leaving one open costs a `discard`.
Some carriers use one name every day, and some senders one trace id, so neither proves that a file
is a resend. The proof is in what is known of the broken file:

- its bytes, or the SHA-256 that was announced for it;
- the invoices that were read before the fault;
- its bytes as the start of the whole file, if they reach past the header that all files share;
- its announcement, if it was never read.

An operator can also vouch for a file, by giving it the broken one's delivery id as its trace id.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple

from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.errors import Reason, Refusal
from freightfeed.extract.spool import Spool
from freightfeed.limits import MIB

# Where no invoice number can be found in the bytes, as in an archive, a header is taken to be
# shorter than this many bytes, and than this share of the file.
_HEADER_BYTES, _HEADER_SHARE = 64 * 1024, 0.45
# A shorter invoice number could be found in the header by chance.
_SHORTEST_NUMBER = 3
# Fixing a damaged file may make it a little smaller.
_FIXED_SHARE = 0.98


class Beginning(NamedTuple):
    """The first bytes of a file, up to some length."""

    sha256: str
    md5: str
    """Which is what most ETags are."""
    head: bytes
    """The file's start, whatever that length. Its first invoice number is looked for here."""


Beginnings = dict[int, Beginning]
"""By length."""


def invoice_marks(carrier: str, refusal: Refusal) -> tuple[str, ...]:
    """Hashes of the record keys of a cut or damaged file. State holds none of a file's text."""
    if refusal.reason not in (Reason.TRUNCATED, Reason.MALFORMED_XML):
        return ()
    return tuple(_mark(f"{carrier}:{invoice_id}".encode()) for invoice_id in refusal.invoice_ids)


def lengths_to_compare(size: int, quarantined: Iterable[Entry]) -> set[int]:
    """The sizes of those quarantined files that could be the start of a file of this size."""
    sizes = (_size(entry.delivery) for entry in quarantined)
    return {each for each in sizes if each is not None and each < size}


def beginnings(file: IO[bytes], lengths: set[int]) -> Beginnings:
    """Leaves the file at its start."""
    if not lengths:
        return {}
    head = file.read(_HEADER_BYTES)
    file.seek(0)
    sha256, md5, found = hashlib.sha256(), hashlib.md5(usedforsecurity=False), {}
    for length in sorted(lengths):
        while block := file.read(min(length - file.tell(), MIB)):
            sha256.update(block)
            md5.update(block)
        found[length] = Beginning(sha256.hexdigest(), md5.hexdigest(), head)
    file.seek(0)
    return found


@dataclass(frozen=True, kw_only=True)
class WholeFile:
    """A file that is being published, or that is a duplicate of a published one."""

    delivery: Delivery
    beginnings: Beginnings
    records: Spool | None
    ledger: Ledger

    def closes(self) -> list[Entry]:
        """The open quarantines of which it is the resend."""
        whole = self.delivery
        found = self.ledger.quarantined_with(whole.carrier or "", whole.sha256 or "")
        found += filter(self._is_resend_of, self._with_same_name)
        by_id = {entry.delivery.delivery_id: entry for entry in found}
        if not whole.duplicate_of:  # Its own entry becomes the published one.
            by_id.pop(whole.delivery_id, None)
        return list(by_id.values())

    def _is_resend_of(self, entry: Entry) -> bool:
        broken = entry.delivery
        if entry.invoice_marks and self.records:
            return self._has_invoices_of(entry)
        return (
            self._continues(broken)
            or self._fits_announcement_of(broken)
            or self._is_vouched_for_as(broken)
        )

    def _has_invoices_of(self, entry: Entry) -> bool:
        """What followed the fault was never read, so only the size can show that it is there."""
        broken = entry.delivery
        share = 1 if broken.reason == Reason.TRUNCATED else _FIXED_SHARE
        is_large_enough = (self.delivery.size or 0) > (broken.size or 0) * share
        return is_large_enough and self._marks >= set(entry.invoice_marks)

    def _continues(self, broken: Delivery) -> bool:
        """Whether it starts with the broken file's bytes, and those are more than a header."""
        length = _size(broken) or 0
        beginning, first_key = self.beginnings.get(length), next(self._keys(), None)
        if beginning is None or first_key is None:
            return False
        etag = (broken.arrival.etag if broken.arrival else None) or ""
        if broken.claimed_sha256 != beginning.sha256 and etag.strip('"') != beginning.md5:
            return False
        number = first_key.removeprefix(f"{broken.carrier}:".encode())
        as_a_word = rb"(?<![\w.-])%s[^\w.-]" % re.escape(number)
        if len(number) >= _SHORTEST_NUMBER and (found := re.search(as_a_word, beginning.head)):
            return length >= found.end()
        return length >= min(_HEADER_BYTES, (self.delivery.size or 0) * _HEADER_SHARE)

    def _fits_announcement_of(self, broken: Delivery) -> bool:
        """For a file that was missing, unreadable, or not the announced one."""
        whole, then, now = self.delivery, broken.arrival, self.delivery.arrival
        if broken.sha256 or not (then and now):
            return False
        if then.etag and then.etag == now.etag:
            return True
        if then == now:
            # The same event again. If it finds a published file, that may be the next day's.
            return then.arrived_at is not None and not whole.duplicate_of
        # A file that overwrote the broken one would have been announced by then.
        if whole.arrived_at <= broken.decided_at:
            return False
        # A mismatch's detail is the only record of what storage had.
        detail = broken.detail or ""
        was_there = f"is {whole.sha256}" in detail or f"has {whole.size} bytes" in detail
        if (then.sha256 or then.etag) and not was_there:
            return False
        # Each of these three can be chance, but not two.
        has_trace_id = then.audit_trace_id is not None and then.audit_trace_id == now.audit_trace_id
        return was_there + has_trace_id + (then.size == whole.size) >= 2

    def _is_vouched_for_as(self, broken: Delivery) -> bool:
        """`submit` takes whatever has the name, which may still be the previous day's file."""
        whole = self.delivery
        if whole.audit_trace_id != broken.delivery_id:
            return False
        original = self.ledger.entry(whole.duplicate_of or "")
        return original is None or original.delivery.arrived_at >= broken.arrived_at

    @cached_property
    def _with_same_name(self) -> list[Entry]:
        return self.ledger.quarantined_named(self.delivery.carrier or "", self.delivery.uri or "")

    @cached_property
    def _marks(self) -> set[str]:
        """Those of the broken files' invoice marks that it has too."""
        wanted = {mark for entry in self._with_same_name for mark in entry.invoice_marks}
        return wanted.intersection(map(_mark, self._keys()))

    def _keys(self) -> Iterator[bytes]:
        blocks = self.records.blocks() if self.records else ()
        return (key for block in blocks for key, _, _ in block)


def _mark(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:16]


def _size(delivery: Delivery) -> int | None:
    """That of its bytes or, if they were never read, the announced one."""
    return delivery.size if delivery.sha256 or not delivery.arrival else delivery.arrival.size
