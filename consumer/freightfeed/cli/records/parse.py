"""`freightfeed parse`."""

import tempfile
from collections.abc import Generator
from contextlib import closing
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
from freightfeed.cli.records.output_format import FormatName, Output, TableName, form_for
from freightfeed.cli.records.parse_inputs import find_carriers_inputs, find_inputs
from freightfeed.cli.terminal import plain, progress_bar, tell
from freightfeed.errors import ConfigError
from freightfeed.export.parts import Input, Part, PartReader
from freightfeed.export.run import Run
from freightfeed.extract.cpu_budget import using_timer_signal
from freightfeed.extract.reader import Progress, collect_rarely
from freightfeed.mapping.registry import Carriers, Registry
from freightfeed.pool.pool import usable_cpus


def parse(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Files, folders, or URIs under a source root, where one that ends in / is a "
            "folder; - is standard input.",
        ),
    ],
    mapping: Annotated[
        str | None,
        typer.Option(
            "--mapping",
            "-m",
            metavar="MAPPING",
            help=f"{MAPPING_HELP} Default: the mapping of the carrier in each file's path.",
        ),
    ] = None,
    key_pattern: Annotated[
        str | None,
        typer.Option(
            metavar="RE",
            help="A regular expression whose group `carrier` finds the carrier in a path. Default: "
            "FREIGHTFEED_KEY_PATTERN, or the first folder below the one given.",
        ),
    ] = None,
    format_name: FormatName = None,
    table: TableName = None,
    output: Output = STANDARD_STREAM,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="COUNT", help="Files to read at once. Default: the CPUs."),
    ] = None,
    registry: RegistryFolder = None,
    sources: SourceRoots = None,
) -> None:
    """Extract files' invoices, without Kafka and without judging their shape.

    An invoice that appears a second time in this run is marked as a repeat. Flags are summed up on
    standard error. A file that the service would quarantine is reported there, gives no records,
    and makes the exit status 1. The other files are still read.
    """
    if mapping is not None and key_pattern is not None:
        raise ConfigError("give --mapping or --key-pattern, not both")
    settings = settings_with(registry=registry, sources=sources, key_pattern=key_pattern)
    form = form_for(format_name, table, output, settings.spool_dir)
    if mapping is None:
        inputs, ignored = find_carriers_inputs(files, output, settings)
        carriers = Registry(settings.registry).each_carrier()
        if ignored:
            tell(f"Ignored {ignored} file(s) whose names fit FREIGHTFEED_IGNORE.")
    else:
        found = Registry(settings.registry).find(mapping)
        inputs = find_inputs(files, found.name, output, settings)
        carriers = Carriers({found.name: found})
    collect_rarely()
    with (
        tempfile.TemporaryDirectory(prefix="freightfeed-", dir=settings.spool_dir) as folder,
        closing(Run(form, len(inputs), Path(folder))) as run,
        progress_bar("Reading") as progress,
        using_timer_signal(),
    ):
        reader = PartReader(carriers, form, settings.only_limits(), settings.sources, Path(folder))
        parts = _parts(reader, inputs, jobs or usable_cpus(), progress, settings.spool_dir)
        with closing(parts):
            sound = filter(run.is_sound, parts)
            if first := next(sound, None):  # If all are refused, an earlier output stays.
                with whole_output(output) as out:
                    form.join(chain.from_iterable(map(run.pieces, chain([first], sound))), out)
    for line in run.summary():
        tell(plain(line))
    if run.refused:
        raise typer.Exit(1)


def _parts(
    reader: PartReader, inputs: list[Input], jobs: int, progress: Progress, spool_dir: Path | None
) -> Generator[Part, None, None]:
    if len(inputs) == 1 and (path := inputs[0].path) and not inputs[0].problem:
        with open_input(path, spool_dir) as stored:
            uri = "-" if path == STANDARD_STREAM else path.resolve().as_uri()
            yield reader.read_open(inputs[0], stored, uri, progress)
        return
    processes = min(jobs, len(inputs))
    parts = reader.read_all(inputs, processes) if processes > 1 else map(reader.read, inputs)
    for done, part in enumerate(parts, 1):
        progress(done / len(inputs))
        yield part
