"""What an arrival event should say of a file, so that a later overwrite is noticed."""

import hashlib
from dataclasses import replace
from typing import Any

from freightfeed.delivery.redaction import redact
from freightfeed.errors import ConfigError, Outage, Refusal
from freightfeed.sources.fetched import bare_etag
from freightfeed.sources.location import locate
from freightfeed.sources.roots import store_at
from freightfeed.sources.store import Stored


def describe(uri: str) -> dict[str, Any]:
    """`uri` and `size`, with `etag` and `version` where the store has them, else `sha256`."""
    try:
        file = locate(uri, relative=True)
        folder = replace(file, path=file.path.rpartition("/")[0] or "/")
        with store_at(folder).open(file, None) as stored:
            return {"uri": file.uri, **_identity(stored)}
    except (Refusal, Outage) as error:
        raise ConfigError(f"{redact(uri)}: {error.detail}") from None


def _identity(stored: Stored) -> dict[str, Any]:
    if stored.etag and stored.size is not None:
        versioned = stored.version not in (None, "null")
        version = {"version": stored.version} if versioned else {}
        return {"size": stored.size, "etag": bare_etag(stored.etag), **version}
    digest, size = hashlib.sha256(), 0
    for block in stored.blocks:
        digest.update(block)
        size += len(block)
    return {"size": size, "sha256": digest.hexdigest()}
