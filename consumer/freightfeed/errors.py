"""Errors, classed by what must happen next.

No message may hold a secret or quote a file's text: messages reach logs and topics.
"""

from enum import StrEnum
from typing import Literal

Dependency = Literal["storage", "broker", "schema_registry", "spool"]


class Reason(StrEnum):
    """Why a delivery is quarantined."""

    BAD_EVENT = "bad_event"
    UNKNOWN_CARRIER = "unknown_carrier"
    SOURCE_NOT_ALLOWED = "source_not_allowed"
    NOT_FOUND = "not_found"
    UNREADABLE = "unreadable"
    CHECKSUM_MISMATCH = "checksum_mismatch"
    TRUNCATED = "truncated"
    MALFORMED_XML = "malformed_xml"
    SCHEMA_INVALID = "schema_invalid"
    NO_RECORDS = "no_records"
    LIMIT_EXCEEDED = "limit_exceeded"
    CRASH_LOOP = "crash_loop"
    INTERNAL_ERROR = "internal_error"


class Refusal(Exception):
    """The file or its event is at fault: quarantine it."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason
        self.detail = detail


class Outage(Exception):
    """Something that we depend on is down, through no fault of the file: retry."""

    def __init__(self, dependency: Dependency, detail: str) -> None:
        super().__init__(f"{dependency} is unavailable: {detail}")
        self.dependency: Dependency = dependency
        self.detail = detail


class ConfigError(Exception):
    """A setting, a mapping or a command is wrong: stop, and let a person mend it."""


class BadRelease(Exception):
    """File after file raises a bug: stop, before the backlog drains into quarantine."""


class Interrupted(BaseException):
    """The partition was revoked or the process is stopping: drop the work, blame no file."""
