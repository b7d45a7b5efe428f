"""The `freightfeed` command, and its exit statuses."""

import sys

import typer

from freightfeed.cli import decisions, demo, parse, registry, replay, service, shape, status, stream
from freightfeed.cli.terminal import tell
from freightfeed.errors import ConfigError, Outage, Refusal

app = typer.Typer(
    help="Carriers' XML invoices in, canonical Avro records on Kafka out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(demo.demo, service.run, stream.submit, stream.tail, status.status),
    *(decisions.accept, decisions.release, decisions.discard, replay.replay, parse.parse),
):
    app.command()(command)
app.add_typer(service.topics, name="topics")
app.add_typer(shape.app, name="shape")
app.add_typer(registry.app, name="registry")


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
