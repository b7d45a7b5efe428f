"""What the service has made of files, whoever announced them."""

from datetime import datetime

from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.sources.store import bare_etag

Content = tuple[str, str]
"""A carrier and a SHA-256."""


class Outcomes:
    """Bytes are *taken* once they are published, held or a duplicate, and *refused* otherwise.

    Outcomes may be noted in any order, and more than once.
    """

    def __init__(self) -> None:
        self.latest: dict[str, Delivery] = {}
        """Each carrier's, which the service never forgets."""
        self.known_since: dict[str, datetime] = {}
        """By carrier, the earliest sign of a delivery."""
        self._taken: dict[str, tuple[tuple[str, str], ...]] = {}
        """By SHA-256, the carriers and URIs under which those bytes were taken."""
        self._refused: dict[tuple[str, str], set[str]] = {}
        """By URI and SHA-256 or ETag, the carriers under which it had another outcome."""
        self._hashes: dict[tuple[str, str], str] = {}
        """By URI and ETag."""
        self._discarded_unread: set[str] = set()
        """The ids of those discarded from quarantine, whose bytes may come again and be welcome."""
        self._without_invoices: set[Content] = set()
        self._closed_at: dict[Content, datetime | None] = {}
        """The whole files that the service still knows. None for one that is held."""
        self._content_of: dict[str, Content] = {}
        """The same, by delivery id."""

    def note(self, delivery: Delivery) -> None:
        carrier, uri, sha256 = delivery.carrier, delivery.uri, delivery.sha256
        # What was ignored needs announcing as soon as the patterns let it through.
        if not (carrier and uri) or delivery.outcome == Outcome.IGNORED:
            return
        self.note_activity(carrier, delivery.decided_at)
        etag = bare_etag(delivery.arrival.etag or "") if delivery.arrival else ""
        if etag and sha256 and delivery.size is not None:
            self._hashes[uri, etag] = sha256
        if delivery.outcome == Outcome.DISCARDED and not delivery.was_whole:
            self._discarded_unread.add(delivery.delivery_id)
        is_copy = delivery.outcome == Outcome.DUPLICATE
        is_copy &= delivery.duplicate_of not in self._discarded_unread
        if sha256 and (delivery.was_whole or is_copy):
            if (carrier, uri) not in (places := self._taken.get(sha256, ())):
                self._taken[sha256] = (*places, (carrier, uri))
            if delivery.outcome == Outcome.PUBLISHED and not delivery.records:
                self._without_invoices.add((carrier, sha256))
        elif pin := delivery.claimed_sha256 or etag:
            self._refused.setdefault((uri, pin), set()).add(carrier)

    def note_activity(self, carrier: str, time: datetime) -> None:
        self.known_since[carrier] = min(time, self.known_since.get(carrier, time))

    def note_entry(self, delivery_id: str, entry: Entry | None) -> None:
        """Take in a message of the state topic."""
        if content := self._content_of.pop(delivery_id, None):
            self._closed_at.pop(content, None)
        if entry is None:
            return
        delivery = entry.delivery
        self.note(delivery)
        is_original = delivery.outcome in (Outcome.PUBLISHED, Outcome.HELD) and not entry.closed_by
        if is_original and delivery.carrier and delivery.sha256:
            content = self._content_of[delivery_id] = (delivery.carrier, delivery.sha256)
            self._closed_at[content] = None if entry.is_open else entry.since

    def sha256_of(self, uri: str, etag: str | None) -> str | None:
        """That of an object that the service has read."""
        return self._hashes.get((uri, etag or ""))

    def taken_as(self, sha256: str) -> tuple[tuple[str, str], ...]:
        """The carriers and URIs under which these bytes were published, held or a duplicate."""
        return self._taken.get(sha256, ())

    def refused_as(self, uri: str, *pins: str | None) -> set[str]:
        """The carriers under which the file, known by SHA-256 or ETag, had another outcome."""
        return {carrier for pin in pins for carrier in self._refused.get((uri, pin or ""), ())}

    def is_discarded(self, carrier: str, uri: str, sha256: str) -> bool:
        return delivery_id(carrier, uri, sha256) in self._discarded_unread

    def has_no_invoices(self, content: Content) -> bool:
        return content in self._without_invoices

    def closed_at(self, content: Content, now: datetime) -> datetime | None:
        """When it was published, or `now` while it is held. None once the service forgets it."""
        return (self._closed_at[content] or now) if content in self._closed_at else None
