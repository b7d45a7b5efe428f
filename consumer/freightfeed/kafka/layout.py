"""What the state topic was laid out for: a format and a number of partitions.

A carrier's state lives on the partition that its id hashes to. With another number of partitions it
would be looked for elsewhere, and files that were published would pass for new.
"""

from freightfeed.delivery import entries
from freightfeed.delivery.entries import Layout
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.operator import send
from freightfeed.kafka.reading import read_topic


def pin_layout(admin: Admin, partitions: int) -> None:
    """Store the layout on the first start, and refuse any other on later ones."""
    ours, key = Layout(partitions=partitions), entries.LAYOUT.encode()
    # It is written before all else and never again, so it stays at the partition's start.
    messages = read_topic(admin, "state", {0: 0}, admin.ends("state", [0]))
    stored = next((message.value() for message in messages if message.key() == key), None)
    if stored is None:
        send(admin, "state", [(entries.LAYOUT, ours.dump(), 0)])
        return
    theirs, topic = Layout.model_validate_json(stored), admin.clients.topic("state")
    if theirs.format > ours.format:
        raise ConfigError(f"{topic} was written by a later release; upgrade")
    if theirs.partitions != partitions:
        raise ConfigError(
            f"{topic} had {theirs.partitions} partitions; with another number, carriers would "
            "lose their state and files could be published twice"
        )
