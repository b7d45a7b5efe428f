"""The file that `state export` writes, and the changes that `state import` makes to its values.

The file is a stored format. It is JSON lines: a header, one line for each message to restore, and a
trailer with the SHA-256 of all the lines before it. Values are kept as their bytes, so a field that
this release does not know survives.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Literal

from pydantic import AwareDatetime, ValidationError

from freightfeed.delivery.state.entries import Delivery, Entry, Outcome, Totals
from freightfeed.delivery.state.stored import StoredValue
from freightfeed.delivery.state.totals import added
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
    topic: Literal["state", "work", "arrivals"]
    key: str
    carrier: str | None = None
    """The message belongs on this carrier's partition. None if it is not about a carrier."""
    partition: int
    """The partition that it was exported from."""
    timestamp: int = 0
    """The Kafka timestamp of an arrival event, which is the default time of its file's arrival."""
    value: bytes

    @property
    def kind(self) -> str:
        """For the state topic, the start of the key, such as `delivery/`. Otherwise the topic."""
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
            raise ConfigError(
                "the file is damaged, or is not an export of freightfeed's state"
            ) from None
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


def summed(first: Totals, second: Totals) -> Totals:
    """The totals of two partitions that become one, when the new topics have fewer partitions."""
    earlier, later = sorted((first, second), key=lambda totals: totals.since)
    more = ((name, *each) for name, counts in later.counts.items() for each in counts.items())
    return added(earlier, more, earlier.since)


def is_spent(entry: Entry) -> bool:
    """Whether to leave the entry out of an import, because it is a closed `bad_event`.

    Such an entry has its event's offset as its id, and the new topics will use that offset again.
    """
    return entry.delivery.arrival is None and not entry.is_open


def caught_up(outcome: Delivery, entry_of: Callable[[str], Entry | None]) -> Iterator[Entry]:
    """The entries that change when an outcome from after the export is applied to them."""

    def is_news_to(entry: Entry) -> bool:
        return max(entry.delivery.decided_at, entry.since) < outcome.decided_at

    if outcome.outcome not in (Outcome.DUPLICATE, Outcome.IGNORED):
        own = entry_of(outcome.delivery_id)
        if own is None or is_news_to(own):
            lasting = {"copies": own.copies, "acceptances": own.acceptances} if own else {}
            yield Entry(delivery=outcome, since=outcome.decided_at).model_copy(update=lasting)
    for closed in filter(None, map(entry_of, outcome.closes)):
        if closed.is_open and is_news_to(closed):
            yield closed.replaced_by(outcome)
