"""Options that several commands share. Each overrides the setting of its name."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.settings import load_settings

BootstrapServers = Annotated[
    str | None,
    typer.Option(
        help="Kafka's address. Default: FREIGHTFEED_BOOTSTRAP_SERVERS, or 127.0.0.1:9092."
    ),
]
TopicPrefix = Annotated[
    str | None,
    typer.Option(help="Starts every topic's name. Default: FREIGHTFEED_TOPIC_PREFIX, or freight."),
]
RegistryFolder = Annotated[
    Path | None,
    typer.Option(
        "--registry",
        help="The folder that holds carriers/. Default: FREIGHTFEED_REGISTRY, or ./registry.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MAPPING_HELP = "A YAML file, a carrier or a built-in format."


def connect(
    bootstrap_servers: str | None, prefix: str | None, registry: Path | None = None
) -> Admin:
    flags = {"bootstrap_servers": bootstrap_servers, "topic_prefix": prefix, "registry": registry}
    return Admin(Clients(load_settings(**flags)))


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """A file named on the command line, seekable even if it is a pipe."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    with file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
