"""The list of commands. Only the one that is called is imported, to keep start-up short."""

import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# For each command: its module, its function or group in that module, and its line in `--help`.
COMMANDS = {
    "demo": ("running.demo", "demo", "See the service at work, on an embedded broker."),
    "parse": ("records.parse", "parse", "Extract files' invoices, without Kafka."),
    "shape": ("mappings.shape", "app", "Profile and compare files, without Kafka."),
    "registry": ("mappings.registry", "app", "Draft and test carriers' mappings."),
    "topics": ("running.topics", "app", "Create and check the topics."),
    "run": ("running.service", "run", "Run the service."),
    "watch": ("running.watch", "watch", "Announce a folder's or a bucket's files as they arrive."),
    "submit": ("running.submit", "submit", "Announce files to the service."),
    "tail": ("records.tail", "tail", "Print a topic as JSON lines."),
    "export": (
        "records.export",
        "export",
        "Write the published invoices as records or as a table.",
    ),
    "status": ("operating.status", "status", "Show the carriers, and the files that wait for you."),
    "console": (
        "running.console",
        "console",
        "Serve a read-only site of carriers and their files.",
    ),
    "find": ("operating.find", "find", "Show an invoice's records, and which of them is payable."),
    "fetch": ("operating.fetch", "fetch", "Get a copy of a delivery's original file."),
    "accept": ("operating.decisions", "accept", "Accept a new shape, and publish the held files."),
    "release": ("operating.decisions", "release", "Publish one held file as it is."),
    "discard": ("operating.decisions", "discard", "Close files without publishing them."),
    "replay": ("operating.decisions", "replay", "Read files again with today's mapping."),
    "state": ("running.state", "app", "Export and import baselines and remembered deliveries."),
}
_BROKEN_PIPE = 141  # The shell's status for SIGPIPE. Typer gives 1, which here means a refusal.


class _LazyCommands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        module, attribute, _ = self.data[name]
        found = getattr(import_module(f"freightfeed.cli.{module}"), attribute)
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(found, typer.Typer):
            app.add_typer(found, name=name)
        else:
            app.command(name)(found)
        return typer.main.get_group(app).commands[name]


class Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _LazyCommands(COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (*_, summary) in COMMANDS.items()])

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            raise typer.Exit(_BROKEN_PIPE) from None
