"""`--format`, `--table` and `--output`, which `parse` and `export` share."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.cli.options import STANDARD_STREAM
from freightfeed.errors import ConfigError
from freightfeed.export.forms import Avro, Csv, Form, JsonLines, TableForm
from freightfeed.export.payables import PayablesForm
from freightfeed.export.tables import Table


class Format(StrEnum):
    JSONL = "jsonl"
    AVRO = "avro"
    CSV = "csv"
    PARQUET = "parquet"


FormatName = Annotated[
    Format | None,
    typer.Option(
        "--format",
        help="Whole records (jsonl, avro), or a table of them. Default: the format that "
        "--output ends in. Failing that, it is csv with --table, and jsonl without.",
    ),
]
TableName = Annotated[
    Table | None,
    typer.Option("--table", help="What each row of csv or parquet stands for. Default: invoices."),
]
Output = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is standard output."),
]


def form_for(
    name: Format | None, table: Table | None, output: Path, spool_dir: Path | None
) -> Form:
    by_ending = {f".{each}": each for each in Format}.get(output.suffix.lower())
    name = name or by_ending or (Format.CSV if table else Format.JSONL)
    form: Form
    if name in (Format.CSV, Format.PARQUET):
        rows = Csv(table or Table.INVOICES) if name is Format.CSV else _parquet(table)
        form = PayablesForm(rows, spool_dir) if table is Table.PAYABLES else rows
    elif table:
        raise ConfigError(f"--table goes with --format csv or parquet, and not with {name}")
    else:
        form = Avro() if name is Format.AVRO else JsonLines()
    if form.is_binary and output == STANDARD_STREAM and sys.stdout.isatty():
        raise ConfigError(f"{name} is binary; give --output, or redirect standard output")
    return form


def _parquet(table: Table | None) -> TableForm:
    try:
        from freightfeed.export.parquet import Parquet
    except ImportError:
        raise ConfigError("--format parquet needs freightfeed[parquet]") from None
    return Parquet(table or Table.INVOICES)
