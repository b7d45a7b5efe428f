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
    """The file is not announced yet, because it is changing, is unreadable or has no carrier."""
    TOO_OLD = "too_old"
    """The file may have been published and forgotten, so only a person may announce it."""
    ANNOUNCED = "announced"
    UNREAD = "unread"
    """The file got an outcome without being read. It is announced again if it changes."""
    REFUSED = "refused"
    """The file was read and quarantined. It is announced again only if its carrier changes."""
    DELIVERED = "delivered"
    """The file was published or held, or was a duplicate."""


# A dataclass, since a pydantic model would take three times the memory.
@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedFile:
    """A file under one name with one content. New bytes under that name get a new entry."""

    carrier: str
    """Empty if the key pattern found no carrier."""
    uri: str
    content: str = ""
    """The file's SHA-256, or its size if it is too large to hash. Empty while it is changing."""
    stamp: str
    """Changes whenever the file does. It is made of the size, and the times or the ETag."""
    seen_at: datetime
    """The start time of the first scan that saw this stamp."""
    status: Status
    event: tuple[int, int] | None = None
    """The partition and offset of the file's arrival event, until the file has an outcome."""
    known_until: datetime | None = None
    """Until when the service will recognise the file's invoices if they come again."""
    gone_at: datetime | None = None

    @property
    def key(self) -> str:
        return FILE + delivery_id(self.carrier, self.uri, self.content)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedRoot:
    """Marks a root's first complete scan. Every file that was there at `since` has an entry."""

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
