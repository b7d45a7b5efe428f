"""`freightfeed parse`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated

import fastavro
import typer

from freightfeed.avro.schemas import load_schema
from freightfeed.cli.flag_summary import FlagSummary
from freightfeed.cli.options import (
    MAPPING_HELP,
    STANDARD_STREAM,
    InputFile,
    RegistryFolder,
    open_input,
)
from freightfeed.cli.progress import progress_bar
from freightfeed.cli.terminal import plain, tell
from freightfeed.delivery.local import extract
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json
from freightfeed.mapping.registry import Registry
from freightfeed.settings import load_settings


class Format(StrEnum):
    JSONL = "jsonl"
    AVRO = "avro"


def parse(
    file: InputFile,
    mapping: Annotated[str, typer.Option("--mapping", "-m", metavar="MAPPING", help=MAPPING_HELP)],
    form: Annotated[
        Format, typer.Option("--format", help="JSON lines, or an Avro container file.")
    ] = Format.JSONL,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to write; - is standard output."
        ),
    ] = STANDARD_STREAM,
    registry: RegistryFolder = None,
) -> None:
    """Extract a file's invoices, without Kafka and without judging its shape.

    Flags are summed up on standard error. A file that the service would quarantine gives no
    records, and exit status 1.
    """
    settings = load_settings(registry=registry)
    found = Registry(settings.registry).find(mapping)
    if form is Format.AVRO and output == STANDARD_STREAM and sys.stdout.isatty():
        raise ConfigError("Avro is binary; give --output, or redirect standard output")
    if all(p != STANDARD_STREAM and p.exists() for p in (file, output)) and output.samefile(file):
        raise ConfigError("--output names the input file")
    uri = "-" if file == STANDARD_STREAM else file.resolve().as_uri()
    flags = FlagSummary()
    with open_input(file) as stored, ExitStack() as stack:
        with progress_bar("Reading") as progress:
            reading = extract(stored, uri, found, settings, progress)
            profile, invoices = stack.enter_context(reading)
        invoices = map(flags.count, invoices)
        out = stack.enter_context(_destination(output))
        if form is Format.AVRO:
            fastavro.writer(out, load_schema("invoice"), invoices)
        else:
            out.writelines(f"{as_json(invoice)}\n".encode() for invoice in invoices)
    for line in flags.lines():
        tell(plain(line))
    if profile.skipped:
        tell(f"The mapping's skip_when left out {profile.skipped} of the records.")


@contextmanager
def _destination(output: Path) -> Iterator[IO[bytes]]:
    """A regular file appears only once it is whole."""
    if output == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    special = output.exists() and not output.is_file()
    target = output if special else output.resolve()
    partial = output if special else target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        if not special:
            partial.replace(target)
    except OSError as error:
        raise ConfigError(f"cannot write {output}: {error.strerror}") from None
    finally:
        if not special and partial.exists():
            partial.unlink()
