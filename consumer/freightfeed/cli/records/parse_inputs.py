"""The files that the arguments of `parse` stand for."""

import re
from collections.abc import Iterable
from pathlib import Path

from freightfeed.cli.folders import FoundFile, files_in
from freightfeed.cli.options import STANDARD_STREAM
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.errors import ConfigError, Refusal
from freightfeed.export.parts import Input
from freightfeed.settings import Settings

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")


def find_inputs(names: list[str], carrier: str, output: Path, settings: Settings) -> list[Input]:
    """The files in the order given, each once. A mistake in any argument is a ConfigError."""
    is_alone = len(names) == 1
    return _numbered(
        (uri, file._replace(carrier=carrier))
        for name in names
        for uri, file in _files(name, output, settings, is_alone=is_alone)
    )


def find_carriers_inputs(
    folders: list[str], output: Path, settings: Settings
) -> tuple[list[Input], int]:
    """The files that `watch` would announce, with their carriers, and how many it would ignore."""
    # Slow to import, and a run with --mapping does not need them.
    from freightfeed.sources.folder import Folder, carrier_of
    from freightfeed.sources.location import locate

    found, ignored = [], 0
    for name in folders:
        files = _files(name, output, settings, is_alone=len(folders) == 1)
        if not (name.endswith("/") if _URI.match(name) else Path(name).is_dir()):
            raise ConfigError(
                f"give --mapping for {name}; only the files of a folder are matched to their "
                "carriers by their paths"
            )
        folder = Folder(name)
        root = folder.location.below("").path
        for uri, file in files:
            if file.path:
                below = file.path.relative_to(name).as_posix()
            else:
                below = locate(uri, follow_links=False).path.removeprefix(root)
            if ignoring_pattern(folder.location.below(below).uri, settings.ignore):
                ignored += 1
            else:
                carrier = carrier_of(below, folder.prefix, settings.key_pattern)
                found.append((uri, file._replace(carrier=carrier)))
    if not found:
        raise ConfigError(f"the names of all {ignored} file(s) fit FREIGHTFEED_IGNORE")
    return _numbered(found), ignored


def _numbered(files: Iterable[tuple[str, Input]]) -> list[Input]:
    """Give each file its sequence. A file whose URI comes a second time is left out."""
    found: dict[tuple[str, str], Input] = {}
    for uri, file in files:
        found.setdefault((file.carrier, uri), file._replace(sequence=len(found) + 1, uri=uri))
    return list(found.values())


def _files(
    name: str, output: Path, settings: Settings, *, is_alone: bool
) -> list[tuple[str, Input]]:
    if _URI.match(name):
        return [(uri, Input(uri, None)) for uri in _uris_in_storage(name, settings)]
    files = _local_files(Path(name), output, is_alone=is_alone)
    return [(real.as_uri(), Input(str(path), path, problem=why)) for path, real, why in files]


def _local_files(path: Path, output: Path, *, is_alone: bool) -> list[FoundFile]:
    if path == STANDARD_STREAM or (path.exists() and not (path.is_file() or path.is_dir())):
        if not is_alone:
            raise ConfigError(f"{path} is a stream, which can only be read by itself")
        return [FoundFile(path, path.resolve())]
    files = files_in(path)
    if output == STANDARD_STREAM or not output.exists():
        return files
    if path.is_file() and output.samefile(path):
        raise ConfigError("--output names the input file")
    earlier_output = output.resolve()
    return [file for file in files if file.real_path != earlier_output]


def _uris_in_storage(name: str, settings: Settings) -> list[str]:
    from freightfeed.sources import Sources  # Slow to import, and local files do not need it.

    sources = Sources(settings.sources, settings)
    try:
        uris = sources.files_under(name) if name.endswith("/") else [sources.resolve(name)]
    except Refusal as refusal:
        raise ConfigError(f"{redact(name)}: {refusal.detail}") from None
    if not uris:
        raise ConfigError(f"{name} holds no files")
    return uris
