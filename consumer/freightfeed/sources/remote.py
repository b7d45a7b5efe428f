"""Files under any other fsspec scheme. Each driver has its own errors, so all are caught."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any

import fsspec

from freightfeed.errors import Outage, Refusal
from freightfeed.sources.location import Location
from freightfeed.sources.store import (
    BLOCK_BYTES,
    Listed,
    OpenFile,
    bare_etag,
    cause_of,
    changed,
    failed,
    not_a_file,
    time_of,
    walk,
)

_ETAG = ("etag", "ETag")
_VERSION = ("version_id", "generation")
_TIME = ("mtime", "last_modified", "updated", "modify", "created")
_STATE = ("size", *_ETAG, *_VERSION, *_TIME)


class RemoteStore:
    def __init__(self, root: Location) -> None:
        self.root = root

    @contextmanager
    def open(self, file: Location, version: str | None) -> Iterator[OpenFile]:
        try:
            filesystem, path = _connect(file)
            before = _info(filesystem, path)
            if before["type"] != "file":
                raise not_a_file()
            stream = filesystem.open(path, "rb", block_size=4 * BLOCK_BYTES)
        except Refusal:
            raise
        except Exception as error:
            raise failed(error) from None
        try:
            yield OpenFile(
                blocks=_blocks(stream, filesystem, path, before),
                size=before.get("size"),
                etag=_first(before, _ETAG),
                version=_first(before, _VERSION),
                modified_at=_time(before),
                stamp=_stamp(before),
            )
        finally:
            with suppress(Exception):
                stream.close()

    def files_in(self, folder: Location) -> Iterator[Listed]:
        return walk(partial(_entries, folder))

    def modified_at(self, file: Location) -> datetime | None:
        with suppress(Exception):
            return time_of(_info(*_connect(file))["mtime"])  # Buckets have no such key.
        return None

    def probe(self) -> None:
        root = self.root
        if root.is_in_bucket:  # A bucket's "folder" does not exist while it is empty.
            root = Location(root.scheme, root.path.partition("/")[0])
        try:
            _info(*_connect(root))
        except Exception as error:
            # Some drivers never reopen a broken connection.
            fsspec.get_filesystem_class(root.scheme).clear_instance_cache()
            raise Outage("storage", cause_of(error)) from None


def _connect(place: Location) -> tuple[Any, str]:
    """The fsspec driver, and the file's path for that driver.

    fsspec is not given the whole URI, because it would treat a "?" or "#" in a name as syntax.
    """
    host, slash, path = place.path.partition("/")
    # fsspec keeps a connection for each thread, so this is cheap.
    filesystem, top = fsspec.url_to_fs(f"{place.scheme}://{host}/")
    return filesystem, top.rstrip("/") + slash + path if slash else top


def _entries(top: Location, folder: str) -> Iterator[Listed]:
    try:
        filesystem, path = _connect(top.below(folder))
        filesystem.invalidate_cache()
        entries = filesystem.ls(path, detail=True)
    except Exception as error:
        if top.is_in_bucket and isinstance(error, FileNotFoundError):
            return
        raise failed(error) from None
    for info in entries:
        if info["name"].strip("/") == path.strip("/"):  # A bucket's marker for the folder.
            continue
        name = folder + info["name"].rstrip("/").rpartition("/")[2]
        if info["type"] == "directory":
            yield Listed(name=f"{name}/")
        elif info["type"] == "link":
            yield Listed(name=name, problem="links are not followed")
        else:
            yield Listed(
                name=name,
                size=info.get("size"),
                modified_at=_time(info),
                changed_at=_time(info) if top.is_in_bucket else None,
                etag=bare_etag(_first(info, _ETAG) or "") or None,
                stamp=_stamp(info),
            )


def _time(info: dict[str, Any]) -> datetime | None:
    return next(filter(None, (time_of(info.get(key)) for key in _TIME)), None)


def _stamp(info: dict[str, Any]) -> str:
    etag, time = _first(info, _ETAG), _time(info)
    # Whole seconds, since a driver may give a listing's times less exactly than one file's.
    return f"{info.get('size')} {bare_etag(etag) if etag else time and int(time.timestamp())}"


def _blocks(stream: Any, filesystem: Any, path: str, before: dict[str, Any]) -> Iterator[bytes]:
    try:
        while block := stream.read(BLOCK_BYTES):
            yield block
        after = _info(filesystem, path)
    except Exception as error:
        raise failed(error) from None
    if any(before.get(key) != after.get(key) for key in _STATE):
        raise changed()


def _info(filesystem: Any, path: str) -> dict[str, Any]:
    filesystem.invalidate_cache()
    return dict(filesystem.info(path))


def _first(info: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((str(info[key]) for key in keys if info.get(key)), None)
