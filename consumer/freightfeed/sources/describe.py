"""The size and hash or ETag to put in a file's arrival event, so that an overwrite is noticed."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.delivery.explaining.quoting import plain
from freightfeed.errors import ConfigError, Outage, Refusal
from freightfeed.name_order import name_order
from freightfeed.sources.folder import Folder
from freightfeed.sources.location import Location, locate
from freightfeed.sources.roots import store_at
from freightfeed.sources.store import Listed, OpenFile, bare_etag

Describer = Callable[[], dict[str, Any]]
"""Calls `describe` for one file. That can take long, since it may hash the file."""


def describe(uri: str, *, dated: bool = False) -> dict[str, Any]:
    """`uri` and `size`, with `etag` and `version` where the store has them, else `sha256`.

    `dated` adds the file's modification time as `arrived_at`.
    """
    with _explained(uri):
        file = locate(uri, relative=True)
        folder = replace(file, path=file.path.rpartition("/")[0] or "/")
        with store_at(folder).open(file, None) as stored:
            return _description(file.uri, stored, dated)


def describers_for(
    uri: str, ignore: tuple[str, ...], dated: bool, on_ignored: Callable[[int], None]
) -> list[Describer]:
    """A `Describer` for each file at `uri`, which may be a file, a folder or a bucket's prefix.

    `on_ignored` is told how many of a folder's files are left out because they fit `ignore`.
    """

    def in_folder() -> list[Describer]:
        folder = Folder(uri)
        listed = sorted(folder.files(), key=lambda file: name_order(file.name))
        files = [file for file in listed if not ignoring_pattern(folder.uri_of(file), ignore)]
        if len(files) < len(listed):
            on_ignored(len(listed) - len(files))
        return [partial(_describe_listed, folder, file, dated) for file in files]

    with _explained(uri):
        place = locate(uri, relative=True)
    if _is_surely_a_folder(place):
        if files := in_folder():
            return files
        raise ConfigError(f"{plain(uri)} holds no files to announce")
    if place.scheme == "file":
        return [partial(describe, uri, dated=dated)]
    try:
        return [describe(uri, dated=dated).copy]
    except ConfigError:  # It may be a prefix without its closing slash.
        with suppress(Outage):
            if files := in_folder():
                return files
        raise


def _describe_listed(folder: Folder, file: Listed, dated: bool) -> dict[str, Any]:
    uri = folder.uri_of(file)
    with _explained(uri), folder.open(file) as stored:
        return _description(uri, stored, dated)


def _is_surely_a_folder(place: Location) -> bool:
    if place.scheme == "file":
        return Path(place.path).is_dir()
    return place.path.endswith("/") or "/" not in place.path


def hashed(stored: OpenFile, progress: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """`size` and `sha256`, with `version` where the store has one."""
    digest, size = hashlib.sha256(), 0
    for block in stored.blocks:
        digest.update(block)
        size += len(block)
        progress()
    return {"size": size, "sha256": digest.hexdigest(), **_version(stored)}


def _description(uri: str, stored: OpenFile, dated: bool) -> dict[str, Any]:
    if dated and not stored.modified_at:
        raise ConfigError(f"{uri}: the storage gives no time for this file")
    known = {"uri": uri} | ({"arrived_at": stored.modified_at} if dated else {})
    if stored.etag and stored.size is not None:
        return {**known, "size": stored.size, "etag": bare_etag(stored.etag), **_version(stored)}
    return {**known, **hashed(stored)}


def _version(stored: OpenFile) -> dict[str, Any]:
    return {} if stored.version in (None, "null") else {"version": stored.version}


@contextmanager
def _explained(uri: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, Outage) as error:
        raise ConfigError(f"{redact(uri)}: {error.detail}") from None
