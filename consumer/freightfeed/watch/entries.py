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
    """It may have been published and forgotten since, so a person must decide to announce it."""
    ANNOUNCED = "announced"
    UNREAD = "unread"
    """The service gave it an outcome without reading it. It is announced again if it changes."""
    REFUSED = "refused"
    """The service read and quarantined it. It is announced again only if its carrier changes."""
    DELIVERED = "delivered"
    """It was published or held, or was a duplicate."""


# A dataclass, since a pydantic model would take three times the memory.
@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedFile:
    """A file under one name with one content. New bytes under that name get a new entry."""

    carrier: str
    """Empty if the key pattern found no carrier."""
    uri: str
    content: str = ""
    """Its SHA-256, or its size if it is too large to hash. Empty until it has settled."""
    stamp: str
    """Changes whenever the file does. It is made of the size, and the times or the ETag."""
    seen_at: datetime
    """When the scan began that first saw this stamp."""
    status: Status
    event: tuple[int, int] | None = None
    """The partition and offset of its announcement, while it has no outcome."""
    known_until: datetime | None = None
    """Until when the service will recognise the file's invoices if they come again."""
    gone_at: datetime | None = None

    @property
    def key(self) -> str:
        return FILE + delivery_id(self.carrier, self.uri, self.content)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedRoot:
    """Marks the first complete scan: each file that was under the root at `since` got an entry."""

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
