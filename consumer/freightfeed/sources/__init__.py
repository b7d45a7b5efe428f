"""Reading announced files from storage.

Given a URI, this package returns a verified private copy of the file. `location` normalises the
URI, and `roots` checks that it lies under a *root*: a folder or bucket listed in
FREIGHTFEED_SOURCES. That root's `store`, which is `local`, `s3`, `sftp` or `remote`, opens the
file, and `fetched` copies and hashes it.

A failure is a Refusal if it is the file's fault, and an Outage if it is the storage's. `roots`
tells them apart by probing the root, and `root_watch` remembers which roots are down.

`submit` and `watch` use `folder` to find files, and `describe` to make their arrival events.
"""

from freightfeed.sources.describe import describe
from freightfeed.sources.fetched import Fetched
from freightfeed.sources.roots import Sources

__all__ = ["Fetched", "Sources", "describe"]
