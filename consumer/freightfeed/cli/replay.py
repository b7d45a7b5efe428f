"""`freightfeed replay`."""

import uuid
from collections import Counter
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from freightfeed.cli.connection import connect
from freightfeed.cli.options import AsJson, BootstrapServers, Carriers, SourceRoots, TopicPrefix
from freightfeed.cli.selection import DryRun, Reasons, Selection, choose, list_files
from freightfeed.cli.sending import (
    WAIT_SECONDS,
    By,
    OwnRegistry,
    Timeout,
    make_commands,
    print_result,
    results_of,
)
from freightfeed.cli.terminal import progress_bar, tell
from freightfeed.delivery.state.entries import Entry, Outcome
from freightfeed.errors import ConfigError

_TIME = "An ISO 8601 date or time; UTC unless it has a zone."


class Replayable(StrEnum):
    PUBLISHED = "published"
    HELD = "held"
    QUARANTINED = "quarantined"
    DISCARDED = "discarded"


def replay(
    since: Annotated[
        str | None,
        typer.Option("--since", "--from", metavar="TIME", help=f"Arrived at or after. {_TIME}"),
    ] = None,
    until: Annotated[
        str | None, typer.Option("--until", "--to", metavar="TIME", help=f"Arrived before. {_TIME}")
    ] = None,
    carrier: Carriers = None,
    outcome: Annotated[
        list[Replayable] | None,
        typer.Option(
            metavar="OUTCOME",
            help=f"With this outcome now: {', '.join(Replayable)}. The last undoes a discard.",
        ),
    ] = None,
    reason: Reasons = None,
    delivery: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This id, or its start.")
    ] = None,
    republish: Annotated[
        bool,
        typer.Option("--republish", help="Publish again the files that are published already."),
    ] = False,
    withdraw_all: Annotated[
        bool,
        typer.Option(
            "--withdraw-all",
            help="With --republish: go on even if the mapping withdraws every record of a file.",
        ),
    ] = False,
    dry_run: DryRun = False,
    diff: Annotated[
        bool,
        typer.Option(
            "--diff",
            help="With --dry-run: read the files here, published ones too, and show what your "
            "registry's mappings would change. Its default is then ./registry.",
        ),
    ] = False,
    by: By = None,
    timeout: Timeout = WAIT_SECONDS,
    json: AsJson = False,
    registry: OwnRegistry = None,
    sources: SourceRoots = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Read files again with today's mapping. They are judged as new ones are, and keep their ids.

    A file must fit every kind of filter given. Repeat a filter to allow several values.
    """
    if not (since or until or carrier or outcome or reason or delivery):
        raise ConfigError(
            "choose files by --since, --until, --carrier, --outcome, --reason or --delivery"
        )
    start, end = _time("--since", since), _time("--until", until)
    if start and end and start >= end:
        raise ConfigError("--since must be earlier than --until")
    if diff and not dry_run:
        raise ConfigError("--diff goes with --dry-run")
    if withdraw_all and not (republish or diff):
        raise ConfigError("--withdraw-all goes with --republish")
    selection = Selection(
        ids=delivery or (),
        since=start,
        until=end,
        carriers=carrier or (),
        outcomes=outcome or (),
        reasons=reason or (),
    )
    reopen = Replayable.DISCARDED in (outcome or ())
    why_not = partial(_why_not, republish=republish or diff, reopen=reopen)
    admin = connect(bootstrap_servers, topic_prefix, registry, sources)
    if diff:
        # It brings the storage drivers, which are slow to import.
        from freightfeed.cli.replay_diff import show_diff

        return show_diff(admin, selection, why_not, withdraw_all=withdraw_all, json=json)
    chosen, snapshot = choose(admin, selection, why_not)
    if not chosen:
        return tell("Nothing to replay.")
    if dry_run:
        list_files(chosen, json)
        return tell(f"Would replay {len(chosen)}.")
    replay_id = uuid.uuid4().hex[:12]
    tell(f"Replay {replay_id}: {len(chosen)} to do.")
    marks = {"replay_id": replay_id, "republish": republish, "reopen": reopen}
    marks |= {"withdraw_all": withdraw_all}
    commands = make_commands(admin, chosen, snapshot, "replay", by, **marks)
    tally: Counter[str] = Counter()
    succeeded = True
    with progress_bar("Replaying") as progress:
        for result in results_of(admin, commands, snapshot, timeout):
            succeeded &= print_result(result, json)
            tally[str(result.outcome if result.status == "done" else result.status)] += 1
            progress(tally.total() / len(chosen))
    tell(
        f"Replay {replay_id}: " + ", ".join(f"{count} {end}" for end, count in tally.items()) + "."
    )
    if not succeeded:
        raise typer.Exit(1)
    return None


def _time(option: str, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ConfigError(
            f"{option}: {text!r} is not a time such as 2026-03-04 or 2026-03-04T06:00Z"
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _why_not(entry: Entry, *, republish: bool, reopen: bool) -> str | None:
    outcome = entry.delivery.outcome
    if outcome == Outcome.PUBLISHED:
        return None if republish else "published already; --republish includes them"
    if outcome == Outcome.DISCARDED and not reopen:
        return "discarded; --outcome discarded reopens them"
    if outcome == Outcome.IGNORED:
        return "ignored"
    if entry.closed_by:
        return "since replaced by another delivery"
    return None if entry.delivery.arrival else "unreadable events, which name no file"
