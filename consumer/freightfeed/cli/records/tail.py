"""`freightfeed tail`."""

from enum import StrEnum
from typing import Annotated

import typer

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.cli.connection import connect
from freightfeed.cli.options import BootstrapServers, Carriers, TopicPrefix
from freightfeed.cli.terminal import plain, tell
from freightfeed.json_form import as_json
from freightfeed.kafka.topic_reader import read_whole
from freightfeed.record.json_writer import json_writers


class Topic(StrEnum):
    INVOICES = "invoices"
    SHAPE_CHANGES = "shape-changes"
    DELIVERIES = "deliveries"
    QUARANTINE = "quarantine"


def tail(
    topic: Annotated[Topic, typer.Argument(metavar="TOPIC", help="The topic, without its prefix.")],
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep waiting for new messages.")
    ] = False,
    carrier: Carriers = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Print a topic's committed messages from its start, as JSON lines.

    Partitions are read side by side, so the last line need not be the latest message.
    """
    admin = connect(bootstrap_servers, topic_prefix)
    decoder = TopicDecoder(admin.settings)
    write = json_writers()["Invoice"] if topic is Topic.INVOICES else as_json
    unread, silent = 0, dict.fromkeys(carrier or ())
    names = [name.encode(errors="replace") for name in silent]
    for message in read_whole(admin, topic, follow=follow):
        value = message.value() or b""
        if names and not any(name in value for name in names):  # Far cheaper than decoding.
            continue
        try:
            record = decoder.decode(topic, value)
        except ForeignMessage as foreign:
            tell(f"partition {message.partition()}, offset {message.offset()}: {foreign}")
            unread += 1
            continue
        if not carrier or record["carrier"] in carrier:
            silent.pop(record["carrier"], None)
            print(write(record), flush=follow)
    for name in silent:
        tell(plain(f"{admin.topic(topic)} has no message of the carrier {name!r}."))
    if unread:
        raise typer.Exit(1)
