"""Normalising a file's URI, so that one file always has the same address."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from freightfeed.delivery.arrivals.redaction import carries_credentials
from freightfeed.errors import Reason, Refusal

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(.*)", re.DOTALL)
_FILE_URI = re.compile(r"file:(?://(?:localhost)?|(?!//))(/.*)", re.DOTALL | re.IGNORECASE)
_DOT_SEGMENT = re.compile(r"(?:^|[/\\])\.\.?(?:[/\\]|$)")
_CHAIN = re.compile(r"::[A-Za-z][A-Za-z0-9+.-]*+://")
_BUCKET_SCHEMES = ("s3", "gs", "gcs", "az", "abfs", "abfss")
_ALIASES = {"s3a": "s3"}


@dataclass(frozen=True, slots=True)
class Location:
    scheme: str
    path: str
    """A local path with its symlinks resolved, or everything after `://` in a remote URI."""

    @property
    def uri(self) -> str:
        if self.scheme == "file":
            return f"file://{quote_from_bytes(os.fsencode(self.path))}"
        return f"{self.scheme}://{self.path}"

    @property
    def is_in_bucket(self) -> bool:
        return self.scheme in _BUCKET_SCHEMES

    def below(self, name: str) -> "Location":
        """The location of `name` in this folder. With "", the folder with its closing slash."""
        return Location(self.scheme, f"{self.path.rstrip('/')}/{name}")

    def holds(self, other: "Location") -> bool:
        return self.scheme == other.scheme and other.path.startswith(self.below("").path)


def locate(uri: str, *, relative: bool = False, follow_links: bool = True) -> Location:
    """The location of `uri`. Raises Refusal. Pass `relative` to allow a relative local path."""
    if carries_credentials(uri):
        raise _not_allowed(
            "the URI carries credentials or a query; credentials belong in the storage settings"
        )
    if _CHAIN.search(uri):
        raise _not_allowed("chained URIs (::) are not opened")
    if uri.startswith("/"):
        return _local(uri, follow_links)
    if match := _FILE_URI.fullmatch(uri):
        return _local(os.fsdecode(unquote_to_bytes(match[1])), follow_links)
    if match := _URI.fullmatch(uri):
        return _remote(match[1].lower(), match[2])
    if relative:
        return _local(uri, follow_links)
    raise _not_allowed("the URI is neither an absolute path nor of the form scheme://...")


def _local(path: str, follow_links: bool) -> Location:
    try:
        return Location("file", (os.path.realpath if follow_links else os.path.abspath)(path))
    except (OSError, ValueError, RecursionError):
        raise _not_allowed("the path cannot be resolved") from None


def _remote(scheme: str, path: str) -> Location:
    if scheme in ("file", "local"):
        raise _not_allowed("a local file's URI must read file:///absolute/path")
    # A bucket takes ".." as part of a name, but a proxy or a file server would go up a folder.
    if _DOT_SEGMENT.search(unquote(path)) or "\0" in path:
        raise _not_allowed('an object key may hold no "." or ".." segment and no NUL')
    if not path.strip("/"):
        raise _not_allowed("the URI names no bucket, host or path")
    return Location(_ALIASES.get(scheme, scheme), path)


def _not_allowed(detail: str) -> Refusal:
    return Refusal(Reason.SOURCE_NOT_ALLOWED, detail)
