"""`freightfeed submit`."""

from typing import Annotated

import typer
from pydantic import ValidationError

from freightfeed.cli.connection import connect
from freightfeed.cli.options import BootstrapServers, TopicPrefix, option_of, settings_with
from freightfeed.cli.terminal import progress_bar, tell
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json
from freightfeed.kafka.sending import announce
from freightfeed.sources.describe import describers_for


def submit(
    uris: Annotated[
        list[str], typer.Argument(metavar="URI", help="Files, folders, objects or prefixes.")
    ],
    carrier: Annotated[
        str, typer.Option(metavar="ID", help="The carrier id, which names its mapping.")
    ],
    trace_id: Annotated[
        str | None,
        typer.Option(
            "--trace-id",
            "--audit-trace-id",
            metavar="ID",
            help="Copied to every record and log line of these files. Default: each "
            "file's delivery id.",
        ),
    ] = None,
    contract_version_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Copied to every record.")
    ] = None,
    file_times: Annotated[
        bool,
        typer.Option(
            "--file-times",
            help="Use each file's modification time as its arrival, and announce the oldest first.",
        ),
    ] = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Announce files with their present checksums, so that a later change is noticed.

    Nothing is uploaded: the service opens each file itself, so it must lie under the service's
    FREIGHTFEED_SOURCES. For a folder or a prefix, all files below it are announced in the order of
    their names, except those that fit FREIGHTFEED_IGNORE. If one file cannot be read, none is
    announced.
    """
    given = {"audit_trace_id": trace_id or None, "contract_version_id": contract_version_id or None}
    ignore = settings_with().ignore
    files = [
        file for uri in uris for file in describers_for(uri, ignore, file_times, _tell_ignored)
    ]
    arrivals = []
    with progress_bar("Hashing") as progress:
        for describe in files:
            try:
                arrivals.append(Arrival.model_validate({"carrier": carrier, **given, **describe()}))
            except ValidationError as error:
                problem = error.errors()[0]
                name = str(problem["loc"][0])
                given_as = option_of(name) if name in ("carrier", *given) else name
                raise ConfigError(f"{given_as}: {problem['msg']}") from None
            progress(len(arrivals) / len(files))
    if file_times:
        arrivals.sort(key=lambda arrival: arrival.arrived_at or 0)
    announce(connect(bootstrap_servers, topic_prefix), arrivals)
    for arrival in arrivals:
        print(as_json(arrival.model_dump(exclude_none=True)))
    tell("Announced. `freightfeed status` shows the outcome.")


def _tell_ignored(count: int) -> None:
    tell(f"Skipping {count}: their names fit FREIGHTFEED_IGNORE.")
