"""Options that several commands share. Each overrides the setting of its name."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from freightfeed.errors import ConfigError
from freightfeed.settings import Settings, load_settings

BootstrapServers = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Kafka's address. Default: FREIGHTFEED_BOOTSTRAP_SERVERS, or 127.0.0.1:9092.",
    ),
]
TopicPrefix = Annotated[
    str | None,
    typer.Option(
        metavar="PREFIX",
        help="The start of every topic's name. Default: FREIGHTFEED_TOPIC_PREFIX, or freight.",
    ),
]
RegistryFolder = Annotated[
    Path | None,
    typer.Option(
        "--registry",
        metavar="FOLDER",
        help="The folder that holds carriers/. Default: FREIGHTFEED_REGISTRY, or ./registry.",
    ),
]
InputFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A carrier's file; - is standard input."),
]
SourceRoots = Annotated[
    str | None,
    typer.Option(
        metavar="ROOTS",
        help="Comma-separated roots that files may be read from. Default: FREIGHTFEED_SOURCES.",
    ),
]
Carriers = Annotated[
    list[str] | None,
    typer.Option("--carrier", metavar="ID", help="Only this carrier's. Repeatable."),
]
DeliveryId = Annotated[
    str, typer.Argument(metavar="DELIVERY", help="A delivery's id, or the start of it.")
]
_TIME = "An ISO 8601 date or time; UTC unless it has a zone."
Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help=f"Only files that arrived at or after this. {_TIME}"),
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help=f"Only files that arrived before this. {_TIME}")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MAPPING_HELP = "A YAML file, a carrier or a built-in format."
STANDARD_STREAM = Path("-")


def settings_with(**flags: Any) -> Settings:
    with naming_flags(flags):
        return load_settings(**flags)


@contextmanager
def naming_flags(flags: dict[str, Any]) -> Iterator[None]:
    """An error in a setting names the flag where one was given, and otherwise the variable."""
    try:
        yield
    except ConfigError as error:
        message = str(error)
        for name in (name for name, value in flags.items() if value is not None):
            message = message.replace(f"FREIGHTFEED_{name.upper()}:", f"{option_of(name)}:")
        raise ConfigError(message) from None


def option_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@contextmanager
def open_input(path: Path, spool_dir: Path | None) -> Iterator[IO[bytes]]:
    """A file named on the command line, seekable even if it is a pipe."""
    try:
        file = sys.stdin.buffer if path == STANDARD_STREAM else path.open("rb")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    with file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile(dir=spool_dir) as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
