"""Files behind any other fsspec scheme. Its drivers share no error classes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import fsspec

from freightfeed.errors import Outage, Refusal
from freightfeed.sources.location import Location
from freightfeed.sources.store import BLOCK_BYTES, Stored, cause_of, changed, failed, not_a_file

_ETAG = ("etag", "ETag")
_VERSION = ("version_id", "generation")
_STATE = ("size", *_ETAG, *_VERSION, "mtime", "modify", "last_modified", "updated", "created")
_BUCKET_SCHEMES = ("gs", "gcs", "az", "abfs", "abfss")


class RemoteStore:
    def __init__(self, root: Location) -> None:
        self.root = root

    @contextmanager
    def open(self, file: Location, version: str | None) -> Iterator[Stored]:
        try:
            # fsspec keeps a connection for each thread, so this is cheap.
            filesystem, path = fsspec.url_to_fs(file.uri)
            before = _info(filesystem, path)
            if before["type"] != "file":
                raise not_a_file()
            stream = filesystem.open(path, "rb", block_size=4 * BLOCK_BYTES)
        except Refusal:
            raise
        except Exception as error:
            raise failed(error) from None
        try:
            yield Stored(
                blocks=_blocks(stream, filesystem, path, before),
                size=before.get("size"),
                etag=_first(before, _ETAG),
                version=_first(before, _VERSION),
            )
        finally:
            with suppress(Exception):
                stream.close()

    def modified_at(self, file: Location) -> datetime | None:
        with suppress(Exception):
            filesystem, path = fsspec.url_to_fs(file.uri)
            time = _info(filesystem, path)["mtime"]  # Buckets have none, and need none.
            return datetime.fromtimestamp(getattr(time, "timestamp", lambda: time)(), UTC)
        return None

    def probe(self) -> None:
        scheme, uri = self.root.scheme, self.root.uri
        if scheme in _BUCKET_SCHEMES:
            # A bucket's "folder" does not exist while it is empty.
            uri = f"{scheme}://{self.root.path.partition('/')[0]}"
        try:
            _info(*fsspec.url_to_fs(uri))
        except Exception as error:
            # Some drivers never reopen a broken connection.
            fsspec.get_filesystem_class(scheme).clear_instance_cache()
            raise Outage("storage", cause_of(error)) from None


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
