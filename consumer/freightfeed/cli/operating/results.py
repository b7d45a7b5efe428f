"""Printing which files a decision chose, and its results as they come."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import typer

from freightfeed.api.deciding import Progress, Report
from freightfeed.cli.terminal import plain, progress_bar, show, show_long_table, tell
from freightfeed.clock import iso_time
from freightfeed.delivery.state.entries import Delivery, Result
from freightfeed.errors import NoAnswer
from freightfeed.json_form import as_json


@contextmanager
def printing_results(
    timeout: float, json: bool, *, sends: bool = True, bar: str | None = None
) -> Iterator[Progress]:
    """Yields a `progress` callback for a decision. `bar` is the title of a progress bar."""
    may_have_sent = False

    def progress(report: Report) -> None:
        nonlocal may_have_sent
        if report.done:
            if report.results:
                _print_result(report.results[-1], json)
            return advance(report.done / len(report.deliveries))
        for warning in report.warnings:
            tell(plain(warning))
        for why, count in report.skipped.items():
            tell(f"Skipping {count}: {why}.")
        may_have_sent = sends and bool(report.deliveries)
        if report.replay_id:
            tell(f"Replay {report.replay_id}: {len(report.deliveries)} to do.")
        elif may_have_sent:
            tell(f"Waiting up to {timeout:g} s for the service.")
        return None

    try:
        with progress_bar(bar) if bar else nullcontext(lambda share: None) as advance:
            yield progress
    except NoAnswer:
        tell(
            f"No result in {timeout:g} s. The command is queued, and runs when the service reaches "
            "it; `freightfeed status` shows the outcome."
        )
        raise typer.Exit(3) from None
    except KeyboardInterrupt:
        if may_have_sent:
            tell("A command that was sent still runs; `freightfeed status` shows the outcome.")
        raise


def _print_result(result: Result, json: bool) -> None:
    if json:
        return show(as_json(result.model_dump(exclude={"follow_ups"})))
    status = "" if result.status == "done" else f"{result.status}: "
    line = f"{plain(result.delivery_id)}  {status}{plain(result.message)}"
    return tell(line) if result.status == "refused" else show(line)


def list_files(deliveries: Iterable[Delivery], json: bool) -> None:
    if json:
        for delivery in deliveries:
            show(as_json(delivery.model_dump()))
        return
    show_long_table(
        ("DELIVERY", "CARRIER", "OUTCOME", "REASON", "ARRIVED", "FILE"),
        lambda: (
            (d.delivery_id, d.carrier, d.outcome, d.reason, iso_time(d.arrived_at), d.uri)
            for d in deliveries
        ),
    )


def exit_unless_succeeded(report: Report) -> None:
    if not report.succeeded:
        raise typer.Exit(1)
