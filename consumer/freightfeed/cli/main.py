"""The `freightfeed` command, and its exit statuses."""

import gc
import io
import sys
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from freightfeed.cli.commands import Commands
from freightfeed.cli.terminal import show, tell
from freightfeed.codegen import with_room
from freightfeed.errors import ConfigError, Outage, Refusal

app = typer.Typer(
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"freightfeed {version('freightfeed')}")
        raise typer.Exit


@app.callback()
def freightfeed(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn carriers' invoice files into Avro records on Kafka."""


def main() -> None:
    gc.set_threshold(20_000)  # Collect rarely: imports and records make hardly any cycles.
    if sys.stdout is None:
        _fail("error: standard output is closed", 2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with_room(lambda: app(prog_name="freightfeed"))
    except Refusal as refusal:
        _fail(f"refused: {refusal}", 1)
    except ConfigError as error:
        _fail(f"error: {error}", 2)
    except OSError as error:
        _fail(f"error: {error.filename or 'input or output failed'}: {error.strerror or error}", 2)
    except Outage as outage:
        _fail(f"error: {outage}", 3)
    finally:
        _drop_unwritable_output()


def _fail(message: str, status: int) -> NoReturn:
    tell(message)
    sys.exit(status)


def _drop_unwritable_output() -> None:
    """Otherwise Python flushes again at exit, prints the error and changes the exit status."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
