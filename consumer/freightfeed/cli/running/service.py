"""`freightfeed run`, and the last log line that `watch` shares with it."""

import signal
from traceback import format_tb
from typing import Annotated, NoReturn

import typer

from freightfeed.cli.options import (
    BootstrapServers,
    RegistryFolder,
    SourceRoots,
    TopicPrefix,
    settings_with,
)
from freightfeed.errors import BadRelease, ConfigError, Outage
from freightfeed.logs import configure_logs, log


def run(
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
    registry: RegistryFolder = None,
    sources: SourceRoots = None,
    http_port: Annotated[
        int | None,
        typer.Option(
            metavar="PORT",
            help="For /metrics, /healthz and /readyz. Default: FREIGHTFEED_HTTP_PORT, or 9464.",
        ),
    ] = None,
) -> None:
    """Run the service until SIGTERM or Ctrl-C.

    It follows changes to the registry by itself. SIGHUP makes it read the registry at once.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # These take a second to import, so SIGHUP is ignored first. It would end the process.
    from freightfeed.extract.reader import collect_rarely
    from freightfeed.service.service import Service

    settings = settings_with(
        bootstrap_servers=bootstrap_servers,
        topic_prefix=topic_prefix,
        registry=registry,
        sources=sources,
        http_port=http_port,
    )
    configure_logs(settings.log_level)
    service = Service(settings)
    collect_rarely()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: service.stop())
    signal.signal(signal.SIGHUP, lambda *_: service.reload_mappings())
    try:
        service.run()
    except Exception as error:
        exit_with_log(error)


def exit_with_log(error: BaseException) -> NoReturn:
    """End a command whose standard error is a JSON log, with the error's exit status."""
    for kind, status in ((BadRelease, 1), (ConfigError, 2), (Outage, 3)):
        if isinstance(error, kind):
            log.error("stopped", detail=str(error))
            raise typer.Exit(status)
    # A bug's own message is left out, because it may quote a file or a setting.
    log.error("stopped", detail=type(error).__name__, traceback=format_tb(error.__traceback__))
    raise typer.Exit(1)
