"""Fetching a delivery's file and extracting it, for arrivals and commands alike."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from traceback import extract_tb
from typing import IO, Protocol

from freightfeed.delivery.arrival import Arrival
from freightfeed.delivery.entries import Delivery
from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.extract.profile import Profile
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.record.encoding import InvoiceEncoder, Provenance


class StoredFile(Protocol):
    @property
    def file(self) -> IO[bytes]: ...
    @property
    def sha256(self) -> str: ...
    @property
    def size(self) -> int: ...


class Storage(Protocol):
    def resolve(self, uri: str) -> str: ...
    def fetch(
        self, uri: str, arrival: Arrival, progress: Callable[[], None]
    ) -> AbstractContextManager[StoredFile]: ...


class Attempt(Protocol):
    """The worker's hold on one try at one work item."""

    def progress(self) -> None:
        """Called often. Raises Interrupted if the work is no longer wanted."""

    def wait_if_early(self, refusal: Refusal) -> None:
        """Raises NotYet if storage may still come up with the file."""

    def parsing(self, size: int) -> AbstractContextManager[None]:
        """Surrounds the work that a file could crash. Raises Refusal if it has, too often."""

    def own(self, spool: Spool) -> None:
        """Close the spool when the attempt is over."""


class NotYet(BaseException):
    """The file may be about to appear: try the item again shortly."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Extracted:
    profile: Profile
    spool: Spool
    mapping: Mapping

    def described(self, delivery: Delivery) -> Delivery:
        figures = {"records": self.spool.records, "skipped": self.profile.skipped}
        update = {"flags": dict(self.spool.flags), "mapping_version": self.mapping.version}
        return delivery.model_copy(update=figures | update)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reader:
    mappings: dict[str, Mapping]
    storage: Storage
    limits: Limits
    spool_dir: Path | None
    invoice_prefix: bytes

    def mapping(self, carrier: str) -> Mapping:
        if carrier not in self.mappings:
            raise _unknown_carrier()
        return self.mappings[carrier]

    def first_cause(self, carrier: str, refusal: Refusal) -> Refusal:
        """An unregistered carrier comes before whatever else is wrong with its file."""
        return refusal if carrier in self.mappings else _unknown_carrier()

    @contextmanager
    def fetch(self, uri: str, arrival: Arrival, attempt: Attempt) -> Iterator[StoredFile]:
        with ExitStack() as stack:
            try:
                stored = stack.enter_context(self.storage.fetch(uri, arrival, attempt.progress))
            except Refusal as refusal:
                if arrival.carrier in self.mappings:
                    attempt.wait_if_early(refusal)
                raise
            yield stored

    def extract(self, stored: StoredFile, delivery: Delivery, attempt: Attempt) -> Extracted:
        assert delivery.arrival and delivery.uri
        mapping = self.mapping(delivery.arrival.carrier)
        with attempt.parsing(stored.size):
            provenance = Provenance(
                delivery_id=delivery.delivery_id,
                uri=delivery.uri,
                mapping_version=mapping.version,
                replay_id=delivery.replay_id,
                ingested_at=datetime.now(UTC),
                carrier=delivery.arrival.carrier,
                audit_trace_id=delivery.audit_trace_id,
                contract_version_id=delivery.arrival.contract_version_id,
            )
            encoder = InvoiceEncoder(provenance, self.invoice_prefix)
            spool = Spool(encoder, self.limits, self.spool_dir)
            attempt.own(spool)
            profile = read_file(
                stored.file, mapping, self.limits, spool.add, lambda share: attempt.progress()
            )
        return Extracted(profile=profile, spool=spool, mapping=mapping)


def _unknown_carrier() -> Refusal:
    return Refusal(Reason.UNKNOWN_CARRIER, "the registry has no mapping for this carrier")


@contextmanager
def bugs_refused() -> Iterator[None]:
    """A bug that one file meets must not stop the files behind it."""
    try:
        yield
    except (Refusal, Outage):
        raise
    except MemoryError:
        raise Refusal(Reason.LIMIT_EXCEEDED, "the file needs more memory than there is") from None
    except Exception as error:
        # The error's own message may quote the file.
        frames = extract_tb(error.__traceback__)[-5:]
        trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        raise Refusal(Reason.INTERNAL_ERROR, f"{type(error).__name__} at {trail}") from None
