"""`freightfeed topics`."""

from typing import Annotated

import typer

from freightfeed.cli.connection import connect
from freightfeed.cli.options import BootstrapServers, TopicPrefix
from freightfeed.cli.terminal import show, tell
from freightfeed.kafka.topics import create_topics, verify_topics

app = typer.Typer(help="Create and check the topics.", no_args_is_help=True)


@app.command(short_help="Create the missing topics, and check the settings of all.")
def create(
    partitions: Annotated[
        int,
        typer.Option(
            min=1,
            max=10_000,
            metavar="COUNT",
            help="Partitions per topic. At most this many replicas can work at once. To change it "
            "later, move to new topics with `state export` and `state import`.",
        ),
    ] = 6,
    replication_factor: Annotated[
        int | None,
        typer.Option(min=1, max=100, metavar="COUNT", help="Default: 3, or all brokers if fewer."),
    ] = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Create the missing topics, and check the settings of all. No topic is ever changed."""
    admin = connect(bootstrap_servers, topic_prefix)
    for topic, is_new in create_topics(admin, partitions, replication_factor).items():
        show(f"{'created' if is_new else 'exists '} {topic}")
    if (actual := verify_topics(admin)) != partitions:
        tell(f"{admin.topic('work')} keeps its {actual} partitions, not {partitions}.")
