"""The file that `state export` writes. This is a stored format.

It is JSON lines: a header, one line for each message to restore, and a trailer with the SHA-256 of
all before it. Values are kept as their bytes, so a field that this release does not know survives.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Literal

from pydantic import AwareDatetime, ValidationError

from freightfeed.delivery.state.stored import StoredValue
from freightfeed.errors import ConfigError

FORMAT = 1
_LONGEST_HEADER = 1024 * 1024


class TopicProgress(StoredValue):
    """How much of a topic the state accounts for."""

    topic_id: str | None = None
    offsets: dict[int, int]


class Header(StoredValue):
    freightfeed_state: int = FORMAT
    prefix: str
    taken_at: AwareDatetime
    was_running: bool
    arrivals: TopicProgress
    deliveries: TopicProgress


class ExportedMessage(StoredValue):
    """One message."""

    topic: Literal["state", "work", "arrivals"]
    key: str
    carrier: str | None = None
    """It belongs on this carrier's partition. Without one, it belongs to none."""
    partition: int
    """Where it was."""
    timestamp: int = 0
    """An arrival event's, which dates its file."""
    value: bytes

    @property
    def kind(self) -> str:
        """The start of its key in state, or else its topic."""
        return "".join(self.key.partition("/")[:2]) if self.topic == "state" else self.topic


def write_backup(
    file: IO[bytes], header: Header, messages: Iterable[ExportedMessage]
) -> Counter[str]:
    """Returns how many of each kind it wrote."""
    digest, contents = hashlib.sha256(), Counter[str]()

    def write(part: StoredValue) -> None:
        line = part.dump() + b"\n"
        digest.update(line)
        file.write(line)

    write(header)
    for kept in messages:
        write(kept)
        contents[kept.kind] += 1
    file.write(_trailer(digest.hexdigest()))
    return contents


class Backup:
    """An export that is being read. Its checksum is verified only when `messages` ends."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        first = file.readline(_LONGEST_HEADER)
        self._digest = hashlib.sha256(first)
        try:
            is_later = json.loads(first)["freightfeed_state"] > FORMAT
            if not is_later:
                self.header = Header.model_validate_json(first)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ConfigError("the file is no export of freightfeed's state, or damaged") from None
        if is_later:
            raise ConfigError("the export was written by a later release; upgrade")

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def messages(self) -> Iterator[ExportedMessage]:
        for line in self._file:
            if line == _trailer(self.sha256) and not self._file.read(1):
                return
            self._digest.update(line)
            try:
                yield ExportedMessage.model_validate_json(line)
            except ValidationError:
                break
        raise ConfigError("the export is cut short or damaged: it does not end in its own checksum")


def _trailer(sha256: str) -> bytes:
    return json.dumps({"sha256": sha256}).encode() + b"\n"
