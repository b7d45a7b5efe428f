"""Fetching a delivery's file and having it read, for arrivals and commands alike.

This is the slow half of a delivery. It changes no state, so many files are prepared at once, and
ahead of their turn. `decide` is the other half.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import IO, Protocol

from freightfeed.clock import Clock
from freightfeed.delivery.arrival import Arrival
from freightfeed.delivery.entries import Delivery
from freightfeed.delivery.identity import delivery_id
from freightfeed.errors import Outage, Reason, Refusal, refusal_for_bug
from freightfeed.extract.profile import Profiles
from freightfeed.extract.spool import Spool
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import Provenance

MOST_READER_DEATHS = 3
# Storage may not show a file yet, or may still show the one that it replaces.
_EARLY = (Reason.NOT_FOUND, Reason.UNREADABLE, Reason.CHECKSUM_MISMATCH)
# More bytes would not help.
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
    announced_at: datetime | None = None
    """When its grace period began; a file that an operator asks for has none."""
    keeps_uri: bool = False
    """The delivery has its id, whatever the URI resolves to today."""
    even_if_known: bool = False
    replay_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Extracted:
    profiles: Profiles
    spool: Spool
    mapping: Mapping

    def described(self, delivery: Delivery) -> Delivery:
        update = {
            "records": self.spool.records,
            "skipped": self.profiles.skipped,
            "skipped_members": tuple(self.profiles.skipped_members.names),
            "skipped_member_count": self.profiles.skipped_members.count,
            "flags": dict(self.spool.flags),
            "mapping_version": self.mapping.version,
        }
        return delivery.model_copy(update=update)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prepared:
    """Has one of `extracted`, `refusal` and `known_as`."""

    uri: str
    sha256: str | None = None
    """None unless the file was fetched, or its announced hash is a known one."""
    size: int | None = None
    extracted: Extracted | None = None
    refusal: Refusal | None = None
    known_as: str | None = None
    """The delivery that it repeats, for which it was not read."""
    may_change: bool = False
    """It was refused within its grace period, so another try may go better."""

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
        self, uri: str, arrival: Arrival, progress: Callable[[], None]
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
    """What a lane adds to an order, for one try."""

    progress: Callable[[], None] = lambda: None
    """Called often. Raises Interrupted if the work is no longer wanted."""
    on_fetched: Callable[[int], None] = lambda size: None
    is_known: Callable[[str], bool] = lambda delivery_id: False
    earlier: Prepared | None = None
    """The last try's refusal, which holds for as long as the bytes are the same."""
    refusal: Refusal | None = None
    """A reason not to touch the file at all."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Preparer:
    mappings: dict[str, Mapping]
    storage: Storage
    read: Callable[[Job, Callable[[], None]], Extracted]
    clock: Clock
    grace: timedelta

    def prepare(self, order: Order, attempt: Attempt) -> Prepared:
        """Raises Outage or Interrupted. Whatever is the file's fault is in the result."""
        began, found = self.clock.now(), Prepared(uri=order.uri)
        try:
            uri = self.storage.resolve(order.uri)
            found = Prepared(uri=order.uri if order.keeps_uri else uri)
            if known := _known(order, found.uri, order.arrival.sha256, attempt):
                return replace(found, sha256=order.arrival.sha256, known_as=known)
            if attempt.refusal:
                raise attempt.refusal
            with self.storage.fetch(uri, order.arrival, attempt.progress) as stored:
                attempt.on_fetched(stored.size)
                found = replace(found, sha256=stored.sha256, size=stored.size)
                if known := _known(order, found.uri, stored.sha256, attempt):
                    return replace(found, known_as=known)
                return replace(found, extracted=self._extract(order, found.uri, stored, attempt))
        except Outage:
            raise
        except Refusal as refusal:
            found = found.refused(Refusal(refusal.reason, refusal.detail))
            return replace(found, may_change=self._may_change(order, found, began))
        except Exception as error:
            return found.refused(refusal_for_bug(error))

    def _extract(self, order: Order, uri: str, stored: StoredFile, attempt: Attempt) -> Extracted:
        arrival, earlier = order.arrival, attempt.earlier
        if earlier and earlier.refusal and earlier.sha256 == stored.sha256:
            raise earlier.refusal
        mapping = mapping_of(self.mappings, arrival.carrier)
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
        )
        for _ in range(MOST_READER_DEATHS):
            try:
                return self.read(Job(stored, mapping, provenance), attempt.progress)
            except ReaderDied as death:
                last = str(death)
        detail = f"{MOST_READER_DEATHS} processes died on this file; the last {last}"
        raise Refusal(Reason.CRASH_LOOP, detail)

    def _may_change(self, order: Order, refused: Prepared, began: datetime) -> bool:
        """A file has its grace period after its event, and again after each write to it."""
        assert refused.refusal
        arrival, reason = order.arrival, refused.refusal.reason
        is_as_announced = refused.sha256 and (arrival.sha256 or arrival.etag or arrival.version)
        if not order.announced_at or arrival.carrier not in self.mappings:
            return False
        if is_as_announced or reason in _FINAL:
            return False
        if reason in _EARLY and abs(began - order.announced_at) < self.grace:
            return True
        written = self.storage.modified_at(refused.uri)
        return written is not None and began - self.grace < written < self.clock.now() + self.grace


def _known(order: Order, uri: str, sha256: str | None, attempt: Attempt) -> str | None:
    if order.even_if_known or not sha256:
        return None
    identity = delivery_id(order.arrival.carrier, uri, sha256)
    return identity if attempt.is_known(identity) else None


def mapping_of(mappings: dict[str, Mapping], carrier: str) -> Mapping:
    if carrier not in mappings:
        raise unknown_carrier()
    return mappings[carrier]


def unknown_carrier() -> Refusal:
    return Refusal(Reason.UNKNOWN_CARRIER, "the registry has no mapping for this carrier")
