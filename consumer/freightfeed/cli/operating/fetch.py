"""`freightfeed fetch`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.api.originals import never_read, original, sources_for
from freightfeed.cli.connection import connect
from freightfeed.cli.options import (
    STANDARD_STREAM,
    BootstrapServers,
    DeliveryId,
    SourceRoots,
    TopicPrefix,
)
from freightfeed.cli.output import private_output
from freightfeed.cli.terminal import plain, tell
from freightfeed.kafka.tools.history import known_entry


def fetch(
    delivery: DeliveryId,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = STANDARD_STREAM,
    sources: SourceRoots = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Write a copy of a delivery's original file, after checking its SHA-256.

    The file is read from storage with your own credentials, and only from under --sources.
    """
    admin = connect(bootstrap_servers, topic_prefix, sources=sources)
    with private_output(output) as file:
        found = known_entry(admin, delivery)
        if cause := never_read(found.delivery):
            tell(plain(f"refused: {cause}"))
            raise typer.Exit(1)
        roots = sources_for(admin.settings, found.delivery)
        fetched, elsewhere = original(admin, roots, found)
        with fetched:
            if elsewhere:
                missing = f"The file is no longer available at {found.delivery.uri}"
                tell(plain(f"{missing}, but {elsewhere} has the same bytes."))
            shutil.copyfileobj(fetched.file, file)
    if output != STANDARD_STREAM:
        tell(plain(f"Wrote {fetched.size} bytes to {output}, with the SHA-256 {fetched.sha256}."))
