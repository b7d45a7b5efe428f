"""The `freightfeed` command, and its exit statuses."""

import sys

import typer

from freightfeed.cli import parse
from freightfeed.cli.terminal import tell
from freightfeed.errors import ConfigError, Outage, Refusal

app = typer.Typer(
    help="Carriers' XML invoices in, canonical Avro records on Kafka out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(parse.parse)


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    try:
        app(prog_name="freightfeed")
    except Refusal as refusal:
        tell(f"refused: {refusal}")
        sys.exit(1)
    except ConfigError as error:
        tell(f"error: {error}")
        sys.exit(2)
    except Outage as outage:
        tell(f"error: {outage}")
        sys.exit(3)
