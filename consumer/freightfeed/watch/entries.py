"""What watch keeps on the state topic, as JSON, and its keys. This is a stored format."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import WATCHED

_FILE, _SCANNED, _FORGOTTEN, _GONE, _MEMBERS = (
    f"{WATCHED}{kind}/" for kind in ("file", "scanned", "forgotten", "gone", "members")
)
_MEMBERS_PER_MESSAGE = 5000


class Standing(StrEnum):
    WAITING = "waiting"
    """Seen and not announced: it is changing, unreadable, without a carrier, or a copy."""
    TOO_OLD = "too_old"
    """It may have been delivered and forgotten, so only a person announces it."""
    OVERLAPS = "overlaps"
    """It holds a published file and more, so only a person announces it."""
    ANNOUNCED = "announced"
    REFUSED = "refused"
    """It was quarantined or ignored under this name."""
    DELIVERED = "delivered"
    """The service has published or held these bytes, or all the files in them."""


# Not pydantic's models, which would take three times the memory.
@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedFile:
    """One content under one name."""

    carrier: str
    """Empty if it has none."""
    uri: str
    sha256: str | None = None
    """None until it has been read."""
    size: int | None = None
    starts_with: tuple[str, ...] = ()
    """The SHA-256 of each earlier content under this name that it only adds to."""
    stamp: str
    """The storage's sign of a change, made of size, times or ETag."""
    modified_at: datetime | None = None
    standing: Standing
    since: datetime
    """The earliest that these bytes can have reached the service."""
    seen_at: datetime
    """When the scan began that first saw this stamp."""
    announced_at: datetime | None = None
    gone_at: datetime | None = None

    @property
    def key(self) -> str:
        return _FILE + delivery_id(self.carrier, self.uri, self.sha256 or "")

    @property
    def is_folder(self) -> bool:
        """One that could not be entered."""
        return self.uri.endswith("/")

    def is_same_delivery(self, carrier: str, uri: str) -> bool:
        """Given equal bytes. Those of two carriers are two deliveries, unless they are one file."""
        return carrier == self.carrier or uri == self.uri or not (carrier and self.carrier)


@dataclass(frozen=True, slots=True, kw_only=True)
class Scanned:
    """All that was under the root at this time is remembered."""

    carrier: str = ""
    root: str
    at: datetime

    @property
    def key(self) -> str:
        return _SCANNED + _digest(self.root)


@dataclass(frozen=True, slots=True, kw_only=True)
class Forgotten:
    """The span of the own times of a carrier's files that are no longer remembered."""

    carrier: str
    first: datetime
    last: datetime

    @property
    def key(self) -> str:
        return _FORGOTTEN + _digest(self.carrier)


@dataclass(frozen=True, slots=True, kw_only=True)
class Gone:
    """All that is kept of a file that has long left its root and may have been published."""

    carrier: str
    sha256: str

    @property
    def key(self) -> str:
        return _GONE + _digest(self.sha256)


@dataclass(frozen=True, slots=True, kw_only=True)
class Members:
    """The SHA-256 of the files in an archive. A large one has several pages."""

    carrier: str = ""
    archive: str
    """Its own SHA-256."""
    page: int
    members: tuple[str, ...]

    @property
    def key(self) -> str:
        return f"{_MEMBERS}{_digest(self.archive)}-{self.page}"


def member_pages(archive: str, members: Iterable[str]) -> list[Members]:
    ordered, most = tuple(sorted(members)), _MEMBERS_PER_MESSAGE
    return [
        Members(archive=archive, page=page, members=ordered[start : start + most])
        for page, start in enumerate(range(0, len(ordered), most))
    ]


Value = WatchedFile | Scanned | Forgotten | Gone | Members


class StateChange(NamedTuple):
    value: Value
    delete: bool = False


_FORMS: dict[str, TypeAdapter[Any]] = {
    _FILE: TypeAdapter(WatchedFile),
    _SCANNED: TypeAdapter(Scanned),
    _FORGOTTEN: TypeAdapter(Forgotten),
    _GONE: TypeAdapter(Gone),
    _MEMBERS: TypeAdapter(Members),
}


def dump(value: Value) -> bytes:
    return _FORMS[_kind(value.key)].dump_json(value, exclude_none=True)


def load(key: str, content: bytes) -> Value | None:
    """None for a later release's kind of key."""
    form = _FORMS.get(_kind(key))
    return form.validate_json(content) if form else None


def _kind(key: str) -> str:
    return key.rpartition("/")[0] + "/"


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]
