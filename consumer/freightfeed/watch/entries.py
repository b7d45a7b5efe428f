"""What watch keeps on the state topic, as JSON, and its keys. This is a stored format."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import TypeAdapter
from pydantic_core import to_json

from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import WATCHED

FILE, ROOT = f"{WATCHED}file-2/", f"{WATCHED}root/"


class Status(StrEnum):
    WAITING = "waiting"
    """It is not announced yet, because it is changing, is unreadable or has no carrier."""
    TOO_OLD = "too_old"
    """It may have been published without a trace, so only a person announces it."""
    ANNOUNCED = "announced"
    UNREAD = "unread"
    """Its outcome says nothing of its bytes, so it is announced again if it is stored again."""
    REFUSED = "refused"
    """The service read it and quarantined it, so it is announced again only for another carrier."""
    DELIVERED = "delivered"
    """It was published or held, or was a duplicate."""


# Not pydantic's model, which would take three times the memory.
@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedFile:
    """One content under one name."""

    carrier: str
    """Empty if it has none."""
    uri: str
    content: str = ""
    """Its SHA-256, or its size if it is too large to hash. Empty until it has settled."""
    stamp: str
    """The storage's sign of a change, made of size, times or ETag."""
    seen_at: datetime
    """When the scan began that first saw this stamp."""
    status: Status
    event: tuple[int, int] | None = None
    """The partition and offset of its announcement, while it has no outcome."""
    known_until: datetime | None = None
    """How long the service can be trusted to recognise its invoices if they come again."""
    gone_at: datetime | None = None

    @property
    def key(self) -> str:
        return FILE + delivery_id(self.carrier, self.uri, self.content)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedRoot:
    """Says that every file that was under the root at this time has had its entry."""

    carrier: str = ""
    uri: str
    since: datetime

    @property
    def key(self) -> str:
        return ROOT + delivery_id("", self.uri, "")


Value = WatchedFile | WatchedRoot
FILE_FORM, _ROOT_FORM = TypeAdapter(WatchedFile), TypeAdapter(WatchedRoot)


def dump(value: Value) -> bytes:
    return to_json(value)


def load(key: str, content: bytes) -> Value:
    return (FILE_FORM if key.startswith(FILE) else _ROOT_FORM).validate_json(content)
