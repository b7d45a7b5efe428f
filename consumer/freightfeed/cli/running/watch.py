"""`freightfeed watch`."""

import signal
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from typing import Annotated

import typer

from freightfeed.cli.options import AsJson, BootstrapServers, TopicPrefix, settings_with
from freightfeed.cli.running.service import exit_with_log
from freightfeed.cli.terminal import show_table, tell
from freightfeed.clock import Clock, iso_time
from freightfeed.errors import ConfigError, Interrupted
from freightfeed.health import serve
from freightfeed.json_form import as_json
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.logs import configure_logs, log
from freightfeed.settings import Settings
from freightfeed.sources.folder import Folder, is_carrier_id
from freightfeed.watch.scan import PendingFile, WatchOptions
from freightfeed.watch.watcher import ADVICE, Watcher

_DAY = 86_400
_STOP_SECONDS = 10
_MEANINGS = ADVICE | {
    "new": "`freightfeed watch` would announce it",
    "announced": "the service has not processed it yet",
    "settling": "it changed while it was read",
    "unreadable": "DETAIL says why",
}


def watch(
    root: Annotated[
        str, typer.Argument(metavar="ROOT", help="A folder, or a URI such as s3://inbox/edi.")
    ],
    once: Annotated[bool, typer.Option("--once", help="Scan once, and exit.")] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Only list the files that have no outcome yet, and exit."),
    ] = False,
    carrier: Annotated[
        str | None, typer.Option(metavar="ID", help="The carrier of every file.")
    ] = None,
    key_pattern: Annotated[
        str | None,
        typer.Option(
            metavar="RE",
            help="A regular expression whose group `carrier` finds the carrier in a path. Default: "
            "FREIGHTFEED_KEY_PATTERN, or the first folder below ROOT.",
        ),
    ] = None,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", help="The pause between scans.")
    ] = 10,
    settle: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a file must stay unchanged.")
    ] = 30,
    http_port: Annotated[
        int | None,
        typer.Option(
            metavar="PORT",
            help="For /metrics, /healthz and /readyz. Default: FREIGHTFEED_HTTP_PORT, or none.",
        ),
    ] = None,
    json: AsJson = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Announce the files under ROOT once they have stopped changing, until SIGTERM or Ctrl-C.

    ROOT must lie under the service's FREIGHTFEED_SOURCES, by the same path. Nothing in it is moved
    or deleted: what has been announced is remembered in Kafka.
    """
    if carrier is not None and key_pattern is not None:
        raise ConfigError("give --carrier or --key-pattern, not both")
    if carrier is not None and not is_carrier_id(carrier):
        raise ConfigError("--carrier: it must be a carrier's id")
    if not 0 < interval <= _DAY:
        raise ConfigError(f"--interval: it must be above 0, and at most {_DAY} seconds")
    if not 0 <= settle <= _DAY:
        raise ConfigError(f"--settle: it must be from 0 to {_DAY} seconds")
    if json and not dry_run:
        raise ConfigError("--json goes with --dry-run; the log is JSON already")
    settings = settings_with(
        bootstrap_servers=bootstrap_servers,
        topic_prefix=topic_prefix,
        key_pattern=key_pattern,
        http_port=http_port,
    )
    options = WatchOptions.of(settings, carrier, 0 if dry_run else settle)
    folder = Folder(root)
    watcher = Watcher(folder, options, Admin(Clients(settings)), Clock(), dry_run=dry_run)
    configure_logs(settings.log_level)
    if dry_run:
        _list(watcher.scan(), json)
        return
    with ExitStack() as resources:
        for number in (signal.SIGTERM, signal.SIGINT):
            before = signal.signal(number, lambda *_: watcher.stopping.set())
            resources.callback(signal.signal, number, before)
        # SIGHUP makes the service reload. Sent to every freightfeed process, it must not end watch.
        before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resources.callback(signal.signal, signal.SIGHUP, before)
        port = None if once else _serve(watcher, settings, resources)
        log.info("starting", root=folder.location.uri, http_port=port)
        if settings.sources and not any(map(folder.lies_under, settings.sources)):
            log.warning("root_not_allowed", detail="ROOT is under no root in FREIGHTFEED_SOURCES")
        work = partial(_scan_once, watcher) if once else partial(watcher.run, interval)
        _until_stopped(work, watcher.stopping)


def _scan_once(watcher: Watcher) -> None:
    log.info("scanned", without_outcome=Counter(found.state for found in watcher.scan()))


def _serve(watcher: Watcher, settings: Settings, resources: ExitStack) -> int | None:
    """Serve only if a port was given, since a service on this machine may use the default one."""
    if "http_port" not in settings.model_fields_set:
        return None
    monitor = watcher.monitor
    server = serve(settings.http_host, settings.http_port, monitor, monitor.registry)
    resources.callback(server.server_close)
    resources.callback(server.shutdown)
    return server.server_port


def _until_stopped(work: Callable[[], None], stopping: threading.Event) -> None:
    """Run `work` in a thread that can be abandoned, since a call to a lost mount never returns."""
    ended: Future[None] = Future()

    def run() -> None:
        try:
            work()
            ended.set_result(None)
        except BaseException as error:
            ended.set_exception(error)
        stopping.set()

    threading.Thread(target=run, name="watch", daemon=True).start()
    while not stopping.wait(1):
        pass
    error = None
    with suppress(TimeoutError):
        error = ended.exception(_STOP_SECONDS)
    if error is None or isinstance(error, Interrupted):
        log.info("stopped")
    else:
        exit_with_log(error)


def _list(pending: list[PendingFile], json: bool) -> None:
    if json:
        for found in pending:
            print(as_json(asdict(found)))
    elif pending:
        columns = ["STATE", "CARRIER", "MODIFIED", "BYTES", "FILE"]
        columns += ["DETAIL"] * any(found.detail for found in pending)
        rows = (
            (f.state, f.carrier, f.modified_at and iso_time(f.modified_at), f.size, f.uri, f.detail)
            for f in pending
        )
        show_table(columns, (row[: len(columns)] for row in rows))
    for state, count in Counter(found.state for found in pending).items():
        tell(f"{count} {state}: {_MEANINGS[state]}.")
    if not pending:
        tell("Every stored file has an outcome.")
