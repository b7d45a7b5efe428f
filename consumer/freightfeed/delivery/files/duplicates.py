"""Recognising a file whose bytes the carrier has sent before, under any name."""

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.transitions import DUPLICATE, step_for

_MOST_COPIES = 10


def original_of(carrier: str, uri: str, sha256: str, ledger: Ledger) -> Delivery | None:
    """The delivery that an arrival with these bytes would repeat.

    A file that was discarded from quarantine was never read whole. The same bytes are its duplicate
    only if they come under the same name. Under another name, they are read afresh.
    """
    own = ledger.entry(delivery_id(carrier, uri, sha256))
    candidates = [own] if own and own.delivery.sha256 else []
    candidates += ledger.whole_with(carrier, sha256)
    repeated = (e.delivery for e in candidates if step_for("arrival", e) is DUPLICATE)
    return min(repeated, key=lambda found: found.outcome != Outcome.PUBLISHED, default=None)


def published_twin(delivery: Delivery, ledger: Ledger) -> Delivery | None:
    """Another delivery that has published the same bytes, which forbids publishing this one."""
    found = ledger.whole_with(delivery.carrier or "", delivery.sha256 or "")
    twins = (e.delivery for e in found if e.delivery.delivery_id != delivery.delivery_id)
    return next((twin for twin in twins if twin.outcome == Outcome.PUBLISHED), None)


def pinned(delivery: Delivery) -> Arrival:
    """The delivery's arrival, with the SHA-256 that was read, so that other bytes are refused."""
    assert delivery.arrival
    known = {"sha256": delivery.sha256, "etag": None}
    return delivery.arrival.model_copy(update=known)


def _at_its_uri(delivery: Delivery) -> Arrival:
    return pinned(delivery).model_copy(update={"uri": delivery.uri})


def with_copy(entry: Entry, copy: Delivery) -> Entry:
    """The entry with a duplicate's URI added, so that commands can read it if the file is gone."""
    copies = entry.copies
    if copy.uri != entry.delivery.uri:
        copies = (_at_its_uri(copy), *(each for each in copies if each.uri != copy.uri))
    refused = None if entry.is_out_of_reach else entry.refused
    return entry.model_copy(update={"copies": copies[:_MOST_COPIES], "refused": refused})


def copies_of(entry: Entry, ledger: Ledger) -> tuple[Arrival, ...]:
    """The other URIs that have had the entry's bytes, as duplicates or as other deliveries."""
    own = entry.delivery
    twins = (each.delivery for each in ledger.whole_with(own.carrier or "", own.sha256 or ""))
    return (*entry.copies, *(_at_its_uri(twin) for twin in twins if twin.uri != own.uri))
