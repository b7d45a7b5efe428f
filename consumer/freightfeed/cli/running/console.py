"""`freightfeed console`."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.cli.connection import connect
from freightfeed.cli.options import BootstrapServers, TopicPrefix
from freightfeed.cli.terminal import show, tell
from freightfeed.clock import Clock
from freightfeed.console.security import host_name, is_loopback
from freightfeed.console.server import address_of, listen, serving
from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import Registry

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8470


def console(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option("--port", min=0, max=65535, metavar="PORT", help="0 picks a free one.")
    ] = DEFAULT_PORT,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A host name that browsers may use, besides localhost. Repeatable."
        ),
    ] = None,
    registry: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="With a registry, pages show which field each path feeds. "
            "Default: FREIGHTFEED_REGISTRY, or none.",
        ),
    ] = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Serve a read-only site of carriers, held files and shape history, until Ctrl-C.

    It has no sign-in, so put an authenticating proxy in front of it before others can reach it.
    """
    for name in allow_host or ():
        if not host_name(name):
            raise ConfigError(f"--allow-host: {name!r} is not a name such as console.example.org")
    admin = connect(bootstrap_servers, topic_prefix, registry)
    settings = admin.settings
    # The default, ./registry, is not used, because it may belong to another deployment.
    folder = settings.registry if "registry" in settings.model_fields_set else None
    if folder:
        Registry(folder).require_carrier_files()  # Raises if it has none.
    with (
        until_stopped(),
        listen(host, port) as listener,
        serving(listener, admin, folder, Clock(), allow_host or ()),
    ):
        if not is_loopback(listener.getsockname()[0]):
            tell("The console has no sign-in: anyone who can reach it can read it.")
        show(f"The console is at {address_of(listener)}")
        wait_for_ever()


@contextmanager
def until_stopped() -> Iterator[None]:
    """Treat Ctrl-C and SIGTERM as a normal end: clean up, and report no error."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, before)


def wait_for_ever() -> None:
    sys.stdout.flush()
    while True:
        time.sleep(0.5)  # A longer wait would not end if another thread got the signal.
