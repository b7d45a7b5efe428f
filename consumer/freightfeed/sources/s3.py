"""Objects in S3-compatible storage.

Each object is read with one streamed GET, so all its bytes come from the same version. s3fs's own
file objects would read it in several ranges, and would take a "?" in a key for a query.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec
from fsspec.asyn import sync

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.sources.location import Location
from freightfeed.sources.store import (
    BLOCK_BYTES,
    BUSY_STATUSES,
    Listed,
    OpenFile,
    bare_etag,
    cause_of,
    is_hidden,
    time_of,
)

# A server that hangs is reported as an outage after one read and one probe have timed out.
READ_SECONDS = 15.0
PROBE_SECONDS = 10.0

_NOT_FOUND = ("NoSuchKey", "404")
_NO_SUCH_VERSION = (*_NOT_FOUND, "NoSuchVersion", "InvalidArgument", "NotImplemented")
# Parts of the codes that KMS and S3 send with the status 400 when they are busy.
_BUSY = ("Throttl", "SlowDown", "Timeout", "Internal", "Unavailable", "LimitExceeded")
# Of the errors that come without an answer from the server, only these are the object's fault.
_OBJECTS_FAULTS = (
    "ParamValidationError",
    "ValueError",
    "UnicodeEncodeError",
    "FlexibleChecksumError",
)


class S3Store:
    def __init__(self, root: Location) -> None:
        self.root = root
        self._filesystem = _connect()

    @contextmanager
    def open(self, file: Location, version: str | None) -> Iterator[OpenFile]:
        try:
            answer = self._get(file, version)
        except Exception as error:
            raise _failed(error) from None
        body, loop = answer["Body"], self._filesystem.loop
        try:
            yield OpenFile(
                blocks=_blocks(body, loop),
                size=answer.get("ContentLength"),
                etag=answer.get("ETag"),
                version=answer.get("VersionId"),
                modified_at=time_of(answer.get("LastModified")),
                stamp=_stamp(answer.get("ContentLength"), answer.get("ETag")),
            )
        finally:
            loop.call_soon_threadsafe(body.close)

    def files_in(self, folder: Location) -> Iterator[Listed]:
        bucket, _, prefix = folder.below("").path.partition("/")
        request = {"Bucket": bucket, "Prefix": prefix}
        while True:
            try:
                page = self._call("list_objects_v2", READ_SECONDS, **request)
            except Exception as error:
                raise Outage("storage", f"listing it failed: {_code(error)}") from None
            for found in page.get("Contents", ()):
                name, time = found["Key"].removeprefix(prefix), time_of(found.get("LastModified"))
                *folders, last = name.split("/")
                if last and not any(map(is_hidden, folders)):
                    yield Listed(
                        name=name,
                        size=found["Size"],
                        modified_at=time,
                        changed_at=time,
                        etag=bare_etag(found.get("ETag", "")) or None,
                        stamp=_stamp(found["Size"], found.get("ETag")),
                    )
            if not page.get("IsTruncated"):
                return
            request["ContinuationToken"] = page["NextContinuationToken"]

    def modified_at(self, file: Location) -> None:
        return None

    def probe(self) -> None:
        bucket, _, prefix = self.root.path.partition("/")
        folder = f"{prefix.rstrip('/')}/" if prefix else ""
        try:
            self._call("list_objects_v2", PROBE_SECONDS, Bucket=bucket, Prefix=folder, MaxKeys=1)
        except Exception as error:
            if _code(error) == "NoCredentialsError":
                # A client that found no credentials never looks for them again.
                self._filesystem = _connect()
            raise Outage("storage", f"listing it failed: {_code(error)}") from None

    def _get(self, file: Location, version: str | None) -> Any:
        bucket, _, key = file.path.partition("/")
        if version:
            try:
                return self._call(
                    "get_object", READ_SECONDS, Bucket=bucket, Key=key, VersionId=version
                )
            except Exception as error:
                if _code(error) not in _NO_SUCH_VERSION:
                    raise
        return self._call("get_object", READ_SECONDS, Bucket=bucket, Key=key)

    def _call(self, method: str, seconds: float, **parameters: Any) -> Any:
        filesystem = self._filesystem
        return filesystem.call_s3(method, timeout=seconds, **filesystem.req_kw, **parameters)


def _connect() -> Any:
    # Retry only briefly here. The worker does the long back-offs, because it counts them in its
    # metrics and stays responsive while it waits.
    config = {"retries": {"mode": "standard", "total_max_attempts": 2}}
    config |= fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
    filesystem = fsspec.filesystem("s3", config_kwargs=config, skip_instance_cache=True)
    filesystem.retries = 1
    return filesystem


def _stamp(size: int | None, etag: str | None) -> str:
    return f"{size} {bare_etag(etag or '')}"


def _blocks(body: Any, loop: Any) -> Iterator[bytes]:
    try:
        while block := sync(loop, body.read, BLOCK_BYTES, timeout=READ_SECONDS):
            yield block
    except Exception as error:
        raise _failed(error) from None


def _answer(error: BaseException, part: str) -> dict[str, Any]:
    response = getattr(error.__cause__ or error, "response", None)
    return dict(response.get(part, {})) if isinstance(response, dict) else {}


def _code(error: BaseException) -> str:
    """S3's name for the error, such as AccessDenied, or else its kind."""
    code = _answer(error, "Error").get("Code")
    return str(code)[:64] if code else cause_of(error)


def _failed(error: Exception) -> Refusal | Outage:
    code, status = _code(error), _answer(error, "ResponseMetadata").get("HTTPStatusCode")
    if code in _NOT_FOUND:
        return Refusal(Reason.NOT_FOUND, "there is no such object")
    is_unanswered = status is None and code not in _OBJECTS_FAULTS
    if is_unanswered or status in BUSY_STATUSES or any(part in code for part in _BUSY):
        return Outage("storage", f"reading an object failed: {code}")
    return Refusal(Reason.UNREADABLE, f"the object cannot be read: {code}")
