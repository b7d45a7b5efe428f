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
from freightfeed.cli.options import MAPPING_HELP, RegistryFolder, open_input
from freightfeed.cli.terminal import progress_bar, tell
from freightfeed.delivery.local import extract
from freightfeed.errors import ConfigError
from freightfeed.json_form import as_json
from freightfeed.mapping.registry import Registry
from freightfeed.settings import load_settings


class Format(StrEnum):
    JSONL = "jsonl"
    AVRO = "avro"


def parse(
    file: Annotated[Path, typer.Argument(help="An XML file, plain or gzipped.")],
    mapping: Annotated[str, typer.Option("--mapping", "-m", help=MAPPING_HELP)],
    form: Annotated[
        Format, typer.Option("--format", help="JSON lines, or an Avro container file.")
    ] = Format.JSONL,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    registry: RegistryFolder = None,
) -> None:
    """Extract a file's invoices, without Kafka and without judging its shape."""
    settings = load_settings(registry=registry)
    found = Registry(settings.registry).find(mapping)
    if form is Format.AVRO and output is None and sys.stdout.isatty():
        raise ConfigError("Avro is binary; give --output, or redirect standard output")
    if output and output.exists() and file.exists() and output.samefile(file):
        raise ConfigError("--output names the input file")
    with open_input(file) as stored, ExitStack() as stack:
        with progress_bar("Reading") as progress:
            reading = extract(stored, file.resolve().as_uri(), found, settings, progress)
            profile, invoices = stack.enter_context(reading)
        out = stack.enter_context(_destination(output))
        if form is Format.AVRO:
            fastavro.writer(out, load_schema("invoice"), invoices)
        else:
            out.writelines(f"{as_json(invoice)}\n".encode() for invoice in invoices)
    if profile.skipped:
        tell(f"The mapping's skip_when left out {profile.skipped} of the records.")


@contextmanager
def _destination(output: Path | None) -> Iterator[IO[bytes]]:
    """A regular file appears only once it is whole."""
    if output is None:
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
