"""What the service has made of files, whoever announced them."""

from datetime import datetime

from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import Delivery, Outcome
from freightfeed.sources.store import bare_etag
from freightfeed.watch.entries import Status, WatchedFile


class Outcomes:
    """They may be noted in any order, and more than once."""

    def __init__(self) -> None:
        self.with_receipts: set[str] = set()
        """The ids of published deliveries, which receipts name long after their outcomes expire."""
        self.hashes: dict[tuple[str, str | None], str] = {}
        """By URI and ETag, the SHA-256 of the objects that the service has read."""
        self._delivered: set[tuple[str, str]] = set()
        """URI and SHA-256. A file that one carrier has delivered is not announced for another."""
        self._refused: set[tuple[str, str, str]] = set()
        """Carrier, URI and SHA-256."""
        self._unread: dict[tuple[str, str, str], datetime] = {}
        """By carrier, URI and the announced SHA-256 or size, the time of the latest outcome."""

    def note(self, delivery: Delivery) -> None:
        arrival, uri, sha256 = delivery.arrival, delivery.uri, delivery.sha256
        # What was ignored needs announcing as soon as the patterns let it through.
        if not (arrival and uri) or delivery.outcome == Outcome.IGNORED:
            return
        if sha256 and arrival.etag and delivery.size is not None:
            self.hashes[uri, bare_etag(arrival.etag)] = sha256
        if sha256 and (delivery.was_whole or delivery.outcome == Outcome.DUPLICATE):
            self._delivered.add((uri, sha256))
        elif sha256:
            self._refused |= {(arrival.carrier, uri, sha256), ("", uri, sha256)}
        # A file that is too large to hash can be matched with its outcome only by its size.
        if not (sha256 and arrival.sha256):
            for claim in filter(None, (arrival.sha256, arrival.size)):
                key, time = (arrival.carrier, uri, str(claim)), delivery.decided_at
                self._unread[key] = max(time, self._unread.get(key, time))

    def status_of(self, file: WatchedFile, stored_at: datetime) -> Status | None:
        """None if it has had no outcome. One without a reading counts only after `stored_at`."""
        key = (file.carrier, file.uri, file.content)
        if key[1:] in self._delivered or delivery_id(*key) in self.with_receipts:
            return Status.DELIVERED
        if key in self._refused:
            return Status.REFUSED
        return Status.UNREAD if key in self._unread and self._unread[key] >= stored_at else None
