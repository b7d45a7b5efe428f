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
from freightfeed.export.flag_summary import FlagSummary
from freightfeed.export.forms import Avro, Csv, Form, JsonLines
from freightfeed.export.parts import Input, Part, PartReader
from freightfeed.export.tables import Table
from freightfeed.extract.reader import Progress, collect_rarely
from freightfeed.mapping.registry import Registry
from freightfeed.service.cpus import usable_cpus

_MOST_MEMBERS_SHOWN = 10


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

    Flags are summed up on standard error. A file that the service would quarantine is reported
    there, gives no records, and makes the exit status 1. The others go on.
    """
    settings = settings_with(registry=registry, sources=sources)
    found, form = Registry(settings.registry).find(mapping), _form(format_name, table)
    if form.is_binary and output == STANDARD_STREAM and sys.stdout.isatty():
        raise ConfigError(f"{format_name} is binary; give --output, or redirect standard output")
    inputs = find_inputs(files, output, settings)
    summary = _Summary(len(inputs))
    collect_rarely()
    with (
        tempfile.TemporaryDirectory(prefix="freightfeed-", dir=settings.spool_dir) as folder,
        progress_bar("Reading") as progress,
    ):
        reader = PartReader(found, form, settings.only_limits(), settings.sources, Path(folder))
        with closing(_parts(reader, inputs, jobs or usable_cpus(), progress)) as parts:
            sound = filter(summary.take, parts)
            if first := next(sound, None):  # If all are refused, an earlier output stays.
                with whole_output(output) as out:
                    form.join((p for part in chain([first], sound) for p in part.pieces()), out)
    summary.tell()
    if summary.refused:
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


class _Summary:
    def __init__(self, files: int) -> None:
        self.refused: list[str] = []
        self._files = files
        self._flags = FlagSummary()
        self._skipped = self._skipped_members = 0
        self._members: list[str] = []

    def take(self, part: Part) -> bool:
        """Whether the file was read."""
        where = f"{part.name}: " * (self._files != 1)
        if part.refusal:
            self.refused.append(f"refused: {where}{part.refusal}")
        self._flags.add(part.flags)
        self._skipped += part.skipped
        self._skipped_members += part.skipped_members.count
        self._members += (where + name for name in part.skipped_members.names)
        del self._members[_MOST_MEMBERS_SHOWN:]
        return part.refusal is None

    def tell(self) -> None:
        lines = self._flags.lines()
        if self._skipped:
            lines.append(f"The mapping's skip_when left out {self._skipped} of the records.")
        if count := self._skipped_members:
            lines.append(f"Skipped {count} member(s) that are no invoice documents, or repeat one:")
            lines += [f"  {name}" for name in self._members]
            lines += [f"  and {count - len(self._members)} more"] * (count > len(self._members))
        lines += self.refused
        if self._files != 1:
            read, refused = self._files - len(self.refused), len(self.refused)
            lines.append(
                f"{self._flags.records} invoice(s) from {read} file(s); {refused} refused."
            )
        for line in lines:
            tell(plain(line))
