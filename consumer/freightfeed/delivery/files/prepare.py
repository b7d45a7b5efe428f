"""Fetching a delivery's file and having it read, for arrivals and commands alike.

This is the slow half of a delivery. It changes no state, so many files are prepared at once, and
ahead of their turn. `decide` is the other half.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import IO, Protocol

from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.files.duplicates import original_of
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import Delivery
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.errors import Outage, Reason, Refusal, refusal_for_bug
from freightfeed.extract.profile.counts import Profiles
from freightfeed.extract.spool import Spool
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import Provenance

MOST_READER_DEATHS = 3
# Refusals that may mean we came too early: storage shows no file yet, or still the previous one.
_EARLY = (Reason.NOT_FOUND, Reason.UNREADABLE, Reason.CHECKSUM_MISMATCH)
# Refusals that get no grace period, since waiting for an upload to finish would not cure them.
_FINAL = (
    Reason.SOURCE_NOT_ALLOWED,
    Reason.LIMIT_EXCEEDED,
    Reason.CRASH_LOOP,
    Reason.INTERNAL_ERROR,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    """Which file to prepare. Equal orders give the same records."""

    uri: str
    arrival: Arrival
    """The carrier, and what the file is verified against."""
    mapping: Mapping | None = field(compare=False)
    """The one version that reads the whole file. None for an unknown carrier."""
    mapping_version: str | None = field(init=False)
    copies: tuple[Arrival, ...] = ()
    """Other URIs that had the same bytes, to try if the file at `uri` is gone or changed."""
    announced_at: datetime | None = None
    """The start of the grace period, in which a missing or broken file is tried again. It is None
    for a file that an operator asks for."""
    keeps_uri: bool = False
    """The delivery already has its id, so `uri` is kept whatever it resolves to today."""
    even_if_known: bool = False
    """Read the file even if its bytes are those of a known delivery, as a republish must."""
    replay_id: str | None = None
    arrived_at: datetime | None = None
    sequence: int | None = None
    """The sequence that the delivery is expected to get. Publishing corrects it if need be."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "mapping_version", self.mapping and self.mapping.version)


@dataclass(frozen=True, slots=True)
class Extracted:
    provenance: Provenance
    mapping: Mapping
    profiles: Profiles
    spool: Spool


@dataclass(frozen=True, slots=True, kw_only=True)
class Prepared:
    """Has one of `extracted`, `refusal` and `is_known`."""

    uri: str
    sha256: str | None = None
    """None unless the file was fetched, or its announced hash is a known one."""
    size: int | None = None
    extracted: Extracted | None = None
    refusal: Refusal | None = None
    is_known: bool = False
    """The file has the bytes of a known delivery, so it was not read."""
    may_change: bool = False
    """The file was refused within its grace period, so another try may go better."""

    def refused(self, refusal: Refusal) -> "Prepared":
        return Prepared(uri=self.uri, sha256=self.sha256, size=self.size, refusal=refusal)

    def close(self) -> None:
        if self.extracted:
            self.extracted.spool.close()


class StoredFile(Protocol):
    @property
    def file(self) -> IO[bytes]: ...
    @property
    def sha256(self) -> str: ...
    @property
    def size(self) -> int: ...


class Storage(Protocol):
    def resolve(self, uri: str) -> str: ...
    def modified_at(self, uri: str) -> datetime | None: ...
    def fetch(
        self, uri: str, arrival: Arrival, progress: Callable[[], None], *, is_resolved: bool = False
    ) -> AbstractContextManager[StoredFile]: ...


@dataclass(frozen=True, slots=True)
class Job:
    stored: StoredFile
    mapping: Mapping
    provenance: Provenance


class ReaderDied(Exception):
    """The process that was reading the file is gone. Its text says how, as in "got signal 9"."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """What one try at preparing a file needs from its lane, besides the `Order`."""

    ledger: Ledger
    progress: Callable[[], None] = lambda: None
    """Called often. Raises Interrupted if the work is no longer wanted."""
    on_fetched: Callable[[int], None] = lambda size: None
    earlier: Prepared | None = None
    """The last try's refusal. It is reused, without parsing again, if the bytes are the same."""
    refusal: Refusal | None = None
    """If set, the file is refused for this reason without being fetched."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Preparer:
    storage: Storage
    read: Callable[[Job, Callable[[], None]], Extracted]
    clock: Clock
    grace: timedelta

    def prepare(self, order: Order, attempt: Attempt) -> Prepared:
        """Raises Outage or Interrupted. A fault in the file is returned as `refusal` instead."""
        began, found, ledger = self.clock.now(), Prepared(uri=order.uri), attempt.ledger
        try:
            uri = self.storage.resolve(order.uri)
            found = Prepared(uri=order.uri if order.keeps_uri else uri)
            if _is_announced_again(order, found.uri, ledger):
                return replace(found, sha256=order.arrival.sha256, is_known=True)
            if attempt.refusal:
                raise attempt.refusal
            with self._fetch(uri, order, attempt) as stored:
                attempt.on_fetched(stored.size)
                found = Prepared(uri=found.uri, sha256=stored.sha256, size=stored.size)
                if _repeated(order, found.uri, stored.sha256, ledger):
                    return replace(found, is_known=True)
                read = self._extract(order, found.uri, stored, attempt)
                return Prepared(uri=found.uri, sha256=found.sha256, size=found.size, extracted=read)
        except Outage:
            raise
        except Refusal as refusal:
            found = found.refused(refusal.without_traceback())
            return replace(found, may_change=self._may_change(order, found, began))
        except Exception as error:
            return found.refused(refusal_for_bug(error))

    def _fetch(
        self, uri: str, order: Order, attempt: Attempt
    ) -> AbstractContextManager[StoredFile]:
        try:
            return self.storage.fetch(uri, order.arrival, attempt.progress, is_resolved=True)
        except Refusal as refusal:
            for copy in order.copies if refusal.reason in _EARLY else ():
                with suppress(Refusal):
                    return self.storage.fetch(copy.uri, copy, attempt.progress)
            raise

    def _extract(self, order: Order, uri: str, stored: StoredFile, attempt: Attempt) -> Extracted:
        arrival, mapping, earlier = order.arrival, order.mapping, attempt.earlier
        if earlier and earlier.refusal and earlier.sha256 == stored.sha256:
            raise earlier.refusal
        if mapping is None:
            raise Refusal(Reason.UNKNOWN_CARRIER, "it has no mapping")
        identity = delivery_id(arrival.carrier, uri, stored.sha256)
        provenance = Provenance(
            delivery_id=identity,
            uri=uri,
            mapping_version=mapping.version,
            replay_id=order.replay_id,
            ingested_at=self.clock.now(),
            carrier=arrival.carrier,
            audit_trace_id=arrival.audit_trace_id or identity,
            contract_version_id=arrival.contract_version_id,
            arrived_at=order.arrived_at,
            sequence=order.sequence,
        )
        for _ in range(MOST_READER_DEATHS):
            try:
                return self.read(Job(stored, mapping, provenance), attempt.progress)
            except ReaderDied as death:
                last = str(death)
        detail = f"{MOST_READER_DEATHS} processes died on this file; the last {last}"
        raise Refusal(Reason.CRASH_LOOP, detail)

    def _may_change(self, order: Order, refused: Prepared, began: datetime) -> bool:
        """Whether to retry: the file was announced or last written within the grace period."""
        assert refused.refusal
        arrival, reason = order.arrival, refused.refusal.reason
        is_as_announced = refused.sha256 and (arrival.sha256 or arrival.etag or arrival.version)
        if not order.announced_at or order.mapping is None:
            return False
        if is_as_announced or reason in _FINAL:
            return False
        if reason in _EARLY and abs(began - order.announced_at) < self.grace:
            return True
        written = self.storage.modified_at(refused.uri)
        return written is not None and began - self.grace < written < self.clock.now() + self.grace


def is_outdated(order: Order, prepared: Prepared, ledger: Ledger) -> bool:
    """Whether the file was skipped as a duplicate, and its original is no longer in the ledger."""
    return prepared.is_known and not _repeated(order, prepared.uri, prepared.sha256, ledger)


def _repeated(order: Order, uri: str, sha256: str | None, ledger: Ledger) -> Delivery | None:
    if order.even_if_known or not sha256:
        return None
    return original_of(order.arrival.carrier, uri, sha256, ledger)


def _is_announced_again(order: Order, uri: str, ledger: Ledger) -> bool:
    """Whether the event has the name and the hash of a known delivery, so that no fetch is needed.

    A known hash under another name is not trusted, since it may be the gateway's mistake.
    """
    first = _repeated(order, uri, order.arrival.sha256, ledger)
    return first is not None and first.uri == uri
