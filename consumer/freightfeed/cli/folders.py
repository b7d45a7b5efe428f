"""The files in a local folder that is named on the command line."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from freightfeed.errors import ConfigError
from freightfeed.name_order import name_order


class FoundFile(NamedTuple):
    path: Path
    real_path: Path
    """The absolute path, with its links resolved."""
    problem: str | None = None
    """Set if the path is no file but may stand for some, such as a folder that cannot be listed."""


def files_in(path: Path) -> list[FoundFile]:
    """The file itself, or all the files below a folder that are not hidden, sorted by name."""
    real_path = Path(os.path.realpath(path))
    if path.is_file():
        return [FoundFile(path, real_path)]
    if not path.is_dir():
        raise ConfigError(f"cannot read {path}: no such file or folder")
    if not (files := list(_below(path, real_path, real_path))):
        raise ConfigError(f"{path} holds no files")
    return files


def _below(folder: Path, real_folder: Path, top: Path) -> Iterator[FoundFile]:
    try:
        with os.scandir(folder) as entries:
            visible = sorted(
                (e for e in entries if e.name[0] != "."), key=lambda e: name_order(e.name)
            )
    except OSError as error:
        yield FoundFile(folder, real_folder, f"the folder cannot be listed: {error.strerror}")
        return
    for entry in visible:
        path, real_path = folder / entry.name, real_folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from _below(path, real_path, top)
        elif entry.is_file(follow_symlinks=False):
            yield FoundFile(path, real_path)
        elif entry.is_symlink():
            target = Path(os.path.realpath(path))
            if os.path.isfile(target):  # noqa: PTH113 (pathlib raises if permission is denied)
                yield FoundFile(path, target)
            elif not _is_listed(target, top):
                yield FoundFile(path, real_path, "links are not followed, except to files")


def _is_listed(target: Path, top: Path) -> bool:
    """Whether the listing of `top` covers a link's target anyway."""
    if not target.is_relative_to(top):
        return False
    return not any(name.startswith(".") for name in target.relative_to(top).parts)
