"""Which delivered files an operator's process may open, and where their bytes are.

A URI comes from an event that anybody may have sent, and a command runs with the operator's
credentials, in the operator's network. So a file is opened only if the service has already read it,
and only if it also lies under a root that the operator has named.
"""

from collections.abc import Iterator

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.explaining.quoting import command_line, plain
from freightfeed.delivery.state.entries import Delivery, Entry
from freightfeed.errors import ConfigError, Reason, Refusal
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.history import with_same_bytes
from freightfeed.settings import Settings
from freightfeed.sources import Fetched, Sources

Place = tuple[str, str | None]
"""A URI and an object's version."""


def original(admin: Admin, sources: Sources, entry: Entry) -> tuple[Fetched, str | None]:
    """Fetch the delivery's bytes from its own URI, or from another that had the same bytes.

    Returns the file, and the other URI if one was used.
    """
    delivery, refusals = entry.delivery, dict[Place, Refusal]()
    for uri, version in (place for place in _places(admin, entry) if place not in refusals):
        pinned = Arrival(uri=uri, carrier="-", sha256=delivery.sha256, version=version)
        try:
            fetched = sources.fetch(uri, pinned, lambda: None)
        except Refusal as refusal:
            refusals[uri, version] = refusal
            continue
        return fetched, uri if refusals else None
    own = refusals[_place(delivery)]
    changed = " has changed since it was delivered" * (own.reason == Reason.CHECKSUM_MISMATCH)
    raise Refusal(own.reason, plain(f"{delivery.uri}{changed}: {own.detail}"))


def _places(admin: Admin, entry: Entry) -> Iterator[Place]:
    yield _place(entry.delivery)
    yield from ((copy.uri, copy.version) for copy in entry.copies)
    yield from (_place(d) for d in with_same_bytes(admin, entry.delivery) if not never_read(d))


def _place(delivery: Delivery) -> Place:
    return delivery.uri or "", delivery.arrival.version if delivery.arrival else None


def never_read(delivery: Delivery) -> str | None:
    """A message if the service never read the delivery's file, and otherwise None."""
    if delivery.sha256 and delivery.uri and delivery.reason != Reason.SOURCE_NOT_ALLOWED:
        return None
    cause = ": ".join(filter(None, (delivery.reason or delivery.outcome, delivery.detail)))
    return f"the service never read this file ({cause}), so it is not opened"


def sources_for(settings: Settings, delivery: Delivery) -> Sources:
    """`delivery` is used only to suggest a root in the error message."""
    if not settings.sources:
        option = command_line(["--sources", (delivery.uri or "").rpartition("/")[0]])
        raise ConfigError(
            "files are opened only under the roots in FREIGHTFEED_SOURCES or --sources; "
            f"to allow the folder of {delivery.delivery_id}, add {option}"
        )
    return Sources(settings.sources, settings)
