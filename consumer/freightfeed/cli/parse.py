"""`freightfeed parse`."""

import sys
import tempfile
from collections.abc import Generator
from contextlib import closing
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from freightfeed.cli.options import (
    MAPPING_HELP,
    STANDARD_STREAM,
    RegistryFolder,
    SourceRoots,
    open_input,
    settings_with,
)
from freightfeed.cli.output import whole_output
from freightfeed.cli.parse_inputs import find_inputs
from freightfeed.cli.terminal import plain, progress_bar, tell
from freightfeed.errors import ConfigError
from freightfeed.export.forms import Avro, Csv, Form, JsonLines
from freightfeed.export.parts import Input, Part, PartReader
from freightfeed.export.run import Run
from freightfeed.export.tables import Table
from freightfeed.extract.reader import Progress, collect_rarely
from freightfeed.mapping.registry import Registry
from freightfeed.service.cpus import usable_cpus


class Format(StrEnum):
    JSONL = "jsonl"
    AVRO = "avro"
    CSV = "csv"
    PARQUET = "parquet"


def parse(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Files, folders, or URIs under a source root, where one that ends in / is a "
            "folder; - is standard input.",
        ),
    ],
    mapping: Annotated[str, typer.Option("--mapping", "-m", metavar="MAPPING", help=MAPPING_HELP)],
    format_name: Annotated[
        Format, typer.Option("--format", help="Whole records (jsonl, avro), or a table of them.")
    ] = Format.JSONL,
    table: Annotated[
        Table | None, typer.Option(help="What a row of csv or parquet is. Default: invoices.")
    ] = None,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to write; - is standard output."
        ),
    ] = STANDARD_STREAM,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="COUNT", help="Files to read at once. Default: the CPUs."),
    ] = None,
    registry: RegistryFolder = None,
    sources: SourceRoots = None,
) -> None:
    """Extract files' invoices, without Kafka and without judging their shape.

    An invoice that an earlier record of this run has is marked as a repeat. Flags are summed up on
    standard error. A file that the service would quarantine is reported there, gives no records,
    and makes the exit status 1. The others go on.
    """
    settings = settings_with(registry=registry, sources=sources)
    found, form = Registry(settings.registry).find(mapping), _form(format_name, table)
    if form.is_binary and output == STANDARD_STREAM and sys.stdout.isatty():
        raise ConfigError(f"{format_name} is binary; give --output, or redirect standard output")
    inputs = find_inputs(files, output, settings)
    collect_rarely()
    with (
        tempfile.TemporaryDirectory(prefix="freightfeed-", dir=settings.spool_dir) as folder,
        closing(Run(form, len(inputs), Path(folder))) as run,
        progress_bar("Reading") as progress,
    ):
        reader = PartReader(found, form, settings.only_limits(), settings.sources, Path(folder))
        with closing(_parts(reader, inputs, jobs or usable_cpus(), progress)) as parts:
            sound = filter(run.is_sound, parts)
            if first := next(sound, None):  # If all are refused, an earlier output stays.
                with whole_output(output) as out:
                    form.join(chain.from_iterable(map(run.pieces, chain([first], sound))), out)
    for line in run.summary():
        tell(plain(line))
    if run.refused:
        raise typer.Exit(1)


def _form(name: Format, table: Table | None) -> Form:
    if name in (Format.JSONL, Format.AVRO):
        if table:
            raise ConfigError("--table goes with --format csv or parquet")
        return JsonLines() if name is Format.JSONL else Avro()
    if name is Format.CSV:
        return Csv(table or Table.INVOICES)
    try:
        from freightfeed.export.parquet import Parquet
    except ImportError:
        raise ConfigError("--format parquet needs freightfeed[parquet]") from None
    return Parquet(table or Table.INVOICES)


def _parts(
    reader: PartReader, inputs: list[Input], jobs: int, progress: Progress
) -> Generator[Part, None, None]:
    if len(inputs) == 1 and (path := inputs[0].path):
        with open_input(path) as stored:
            uri = "-" if path == STANDARD_STREAM else path.resolve().as_uri()
            yield reader.read_open(inputs[0].name, stored, uri, progress)
        return
    processes = min(jobs, len(inputs))
    parts = reader.read_all(inputs, processes) if processes > 1 else map(reader.read, inputs)
    for done, part in enumerate(parts, 1):
        progress(done / len(inputs))
        yield part
