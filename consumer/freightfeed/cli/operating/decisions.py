"""`freightfeed accept`, `release`, `discard` and `replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.api.deciding import Discardable, Replayable
from freightfeed.api.operator import WAIT_SECONDS
from freightfeed.cli.connection import operator_for
from freightfeed.cli.operating.diff_report import show_diff
from freightfeed.cli.operating.results import exit_unless_succeeded, list_files, printing_results
from freightfeed.cli.options import (
    AsJson,
    BootstrapServers,
    Carriers,
    DeliveryId,
    Since,
    SourceRoots,
    TopicPrefix,
    Until,
)
from freightfeed.cli.terminal import tell
from freightfeed.delivery.commands.dry_run import DryRunOutcome
from freightfeed.errors import Reason

By = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who decides. Default: your login name.")
]
Timeout = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for each result.")
]
OwnRegistry = Annotated[
    Path | None,
    typer.Option(
        "--registry",
        metavar="FOLDER",
        help="Refuse the decision if the service's mapping differs from the one in this registry. "
        "Default: FREIGHTFEED_REGISTRY, or no such check.",
    ),
]
Reasons = Annotated[
    list[Reason] | None,
    typer.Option(
        "--reason",
        metavar="REASON",
        help=f"Only files quarantined for this reason: {', '.join(Reason)}.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the files.")]
Note = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT", help="The reason for the decision. `status` and the console show it."
    ),
]


def accept(
    delivery: DeliveryId,
    field: Annotated[
        list[str] | None,
        typer.Option(
            "--field",
            metavar="FIELD",
            help="A field that is gone or has changed on purpose. Repeatable.",
        ),
    ] = None,
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Learn the baseline again from scratch.")
    ] = False,
    note: Note = None,
    by: By = None,
    timeout: Timeout = WAIT_SECONDS,
    json: AsJson = False,
    registry: OwnRegistry = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Make a delivery's changes part of the baseline, and run the carrier's held files again."""
    operator = operator_for(
        bootstrap_servers, topic_prefix, registry=registry, by=by, timeout=timeout
    )
    with printing_results(timeout, json) as progress:
        report = operator.accept(
            delivery, field=field, relearn=relearn, note=note, progress=progress
        )
    exit_unless_succeeded(report)


def release(
    delivery: DeliveryId,
    note: Note = None,
    by: By = None,
    timeout: Timeout = WAIT_SECONDS,
    json: AsJson = False,
    registry: OwnRegistry = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Publish one held file as it is, flags and all. The baseline stays as it is."""
    operator = operator_for(
        bootstrap_servers, topic_prefix, registry=registry, by=by, timeout=timeout
    )
    with printing_results(timeout, json) as progress:
        report = operator.release(delivery, note=note, progress=progress)
    exit_unless_succeeded(report)


def discard(
    deliveries: Annotated[
        list[str] | None,
        typer.Argument(metavar="DELIVERY", help="Deliveries' ids, or the starts of them."),
    ] = None,
    carrier: Carriers = None,
    reason: Reasons = None,
    outcome: Annotated[
        list[Discardable] | None,
        typer.Option(
            metavar="OUTCOME",
            help="Only files whose outcome is now held or quarantined. Without `--outcome held`, "
            "filters leave out held files.",
        ),
    ] = None,
    dry_run: DryRun = False,
    note: Note = None,
    by: By = None,
    timeout: Timeout = WAIT_SECONDS,
    json: AsJson = False,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Close held or quarantined files without publishing them.

    A file must fit every kind of filter given. Repeat a filter to allow several values.
    """
    operator = operator_for(bootstrap_servers, topic_prefix, by=by, timeout=timeout)
    with printing_results(timeout, json, sends=not dry_run) as progress:
        report = operator.discard(
            deliveries or None,
            carrier=carrier or None,
            reason=reason or None,
            outcome=outcome or None,
            dry_run=dry_run,
            note=note,
            progress=progress,
        )
    if not report.deliveries:
        tell("Nothing to discard.")
    elif dry_run:
        list_files(report.deliveries, json)
        tell(f"Would discard {report.deliveries.count_open()}.")
    exit_unless_succeeded(report)


def replay(
    since: Since = None,
    until: Until = None,
    carrier: Carriers = None,
    outcome: Annotated[
        list[Replayable] | None,
        typer.Option(
            metavar="OUTCOME",
            help=f"Only files whose outcome is now this: {', '.join(Replayable)}. "
            "`--outcome discarded` undoes a discard.",
        ),
    ] = None,
    reason: Reasons = None,
    delivery: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this delivery. The start of its id will do."),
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
            help="With --dry-run: read the files on this machine, published ones too, and show "
            "what the mappings in --registry would change. --registry then defaults to ./registry.",
        ),
    ] = False,
    note: Note = None,
    by: By = None,
    timeout: Timeout = WAIT_SECONDS,
    json: AsJson = False,
    registry: OwnRegistry = None,
    sources: SourceRoots = None,
    bootstrap_servers: BootstrapServers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Read files again with today's mapping. They keep their ids, and are judged like new ones.

    A file must fit every kind of filter given. Repeat a filter to allow several values.
    """
    operator = operator_for(
        bootstrap_servers, topic_prefix, registry=registry, sources=sources, by=by, timeout=timeout
    )
    title = "Comparing" if diff else "Replaying"
    with printing_results(timeout, json, sends=not dry_run, bar=title) as progress:
        report = operator.replay(
            delivery or None,
            since=since,
            until=until,
            carrier=carrier or None,
            outcome=outcome or None,
            reason=reason or None,
            republish=republish,
            withdraw_all=withdraw_all,
            dry_run=dry_run,
            diff=diff,
            note=note,
            progress=progress,
        )
    if report.diff and (json or report.deliveries):
        show_diff(report.diff, json)
    if not report.deliveries:
        tell("Nothing to replay.")
    elif report.diff:
        needs = " Published files need --republish." * (
            DryRunOutcome.REPUBLISHED in report.diff.files
        )
        tell(f"\nNothing was sent. To apply this, deploy the mapping and replay.{needs}")
    elif dry_run:
        list_files(report.deliveries, json)
        tell(f"Would replay {len(report.deliveries)}.")
    else:
        counts = Counter(r.outcome if r.status == "done" else r.status for r in report.results)
        tell(
            f"Replay {report.replay_id}: {', '.join(f'{n} {name}' for name, n in counts.items())}."
        )
    exit_unless_succeeded(report)
