"""Errors, classed by what must happen next.

No message may hold a secret or quote a file's text: messages reach logs and topics.
"""

from enum import StrEnum
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal

Dependency = Literal["storage", "broker", "schema_registry", "spool", "pool"]


class Reason(StrEnum):
    """Why a delivery is quarantined."""

    BAD_EVENT = "bad_event"
    UNKNOWN_CARRIER = "unknown_carrier"
    SOURCE_NOT_ALLOWED = "source_not_allowed"
    NOT_FOUND = "not_found"
    UNREADABLE = "unreadable"
    CHECKSUM_MISMATCH = "checksum_mismatch"
    UNSUPPORTED_FORMAT = "unsupported_format"
    TRUNCATED = "truncated"
    MALFORMED_XML = "malformed_xml"
    SCHEMA_INVALID = "schema_invalid"
    NO_RECORDS = "no_records"
    LIMIT_EXCEEDED = "limit_exceeded"
    CRASH_LOOP = "crash_loop"
    INTERNAL_ERROR = "internal_error"


class Refusal(Exception):
    """The file or its event is at fault: quarantine it."""

    def __init__(self, reason: Reason, detail: str, invoices_read: tuple[Any, ...] = ()) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason
        self.detail = detail
        self.invoices_read = invoices_read
        """A `Recognisable` for each invoice that was read before the fault. Never log them."""

    def without_traceback(self) -> "Refusal":
        """A copy without the traceback, whose frames would keep the file's data in memory."""
        return Refusal(self.reason, self.detail, self.invoices_read)

    def __reduce__(self) -> tuple[type["Refusal"], tuple[Reason, str, tuple[Any, ...]]]:
        return Refusal, (self.reason, self.detail, self.invoices_read)


class PlacedRefusal(Refusal):
    """A refusal that already names the member, document or record at fault."""

    @classmethod
    def of(cls, refusal: Refusal, member: str | None, *places: str | None) -> "PlacedRefusal":
        named = f"member {member[-300:]!r}" if member else None
        where = ", ".join(filter(None, (named, *places)))
        return cls(refusal.reason, f"{where}: {refusal.detail}" if where else refusal.detail)


def refusal_for_bug(error: Exception) -> Refusal:
    """Quarantine the file that met a bug, so that it does not block the files behind it."""
    # Only the type and the frames are given, since the error's message may quote the file.
    frames = extract_tb(error.__traceback__)[-5:]
    trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return Refusal(Reason.INTERNAL_ERROR, f"{type(error).__name__} at {trail}")


class Outage(Exception):
    """Something that we depend on is down, through no fault of the file: retry."""

    def __init__(self, dependency: Dependency, detail: str, root: str | None = None) -> None:
        super().__init__(f"{dependency} is unavailable: {detail}")
        self.dependency: Dependency = dependency
        self.detail = detail
        self.root = root
        """For an outage of storage, the root that is down."""

    def __reduce__(self) -> tuple[type["Outage"], tuple[Dependency, str, str | None]]:
        return Outage, (self.dependency, self.detail, self.root)


class ConfigError(Exception):
    """A setting, a mapping or a command is wrong: stop, and let a person fix it."""


class NoAnswer(Exception):
    """Commands were sent, and will be carried out, but their results did not come in time."""


class BadRelease(Exception):
    """Files keep running into bugs: stop, before all waiting files are quarantined."""


class Interrupted(BaseException):
    """The partition was revoked or the process is stopping: drop the work, and blame no file."""
