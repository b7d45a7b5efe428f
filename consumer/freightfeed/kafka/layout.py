"""The state topic's layout: the format and the number of partitions that it was written with.

A carrier's state lives on the partition that its id hashes to. With another number of partitions it
would be looked for elsewhere, and files that were already published would be taken for new ones.

An import stores an `ImportMark` before it begins, and its transaction marks that as finished. If a
service and an import start together, each writes its message and then reads the topic. The one
whose message came first goes ahead.
"""

import zlib

from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import TopicLayout
from freightfeed.delivery.state.stored import StoredValue
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.sending import send
from freightfeed.kafka.topic_reader import key_of, read_topic

IMPORT = "import"
"""The key of the `ImportMark`, on partition 0."""


class ImportMark(StoredValue):
    finished: str | None = None
    """The export's SHA-256 once the import has finished, and None until then."""


def partition_of(carrier: str, partitions: int) -> int:
    """A carrier's state lives where this puts it, so the formula can never change."""
    return zlib.crc32(carrier.encode()) % partitions


def pin_layout(admin: Admin, partitions: int) -> None:
    """Store the layout on the first start, and refuse any other on later ones."""
    while (theirs := stored_layout(admin)) is None:
        send(admin, "state", [(entries.LAYOUT, TopicLayout(partitions=partitions).dump(), 0)])
    if theirs.partitions != partitions:
        raise ConfigError(
            f"{admin.topic('state')} had {theirs.partitions} partitions; with another "
            "number, carriers would lose their state and files could be published twice. Move the "
            "state to new topics with `freightfeed state export` and `freightfeed state import`"
        )


def stored_layout(admin: Admin) -> TopicLayout | None:
    """Raises ConfigError for state that must not be used."""
    admin.partitions("state")  # Raises a clear error if the topic is missing.
    # A killed import leaves its transaction open for minutes. Try a read that does not wait for the
    # transaction first, so that the unfinished import is reported at once.
    return _read_layout(admin, patience=2) or _read_layout(admin, patience=None)


def _read_layout(admin: Admin, patience: float | None) -> TopicLayout | None:
    topic, is_importing = admin.topic("state"), False
    # The layout is written first and never again, so it stays at the partition's start.
    for message in read_topic(admin, "state", {0: 0}, admin.ends("state", [0]), patience=patience):
        key, value = key_of(message), message.value()
        if key == IMPORT and value:
            is_importing = not ImportMark.model_validate_json(value).finished
        elif key == entries.LAYOUT and value and not is_importing:
            layout = TopicLayout.model_validate_json(value)
            if layout.format > TopicLayout(partitions=layout.partitions).format:
                raise ConfigError(f"{topic} was written by a later release; upgrade")
            return layout
    if is_importing:
        raise ConfigError(
            f"an import into {topic} has not finished; run `freightfeed state import` again"
        )
    return None
