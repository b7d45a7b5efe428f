"""Listing and opening the files in a folder or under a bucket's prefix, to announce them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.errors import ConfigError, Outage, Reason, Refusal
from freightfeed.sources.location import Location, locate
from freightfeed.sources.roots import naming_root, store_at
from freightfeed.sources.store import Listed, OpenFile

_LONGEST_CARRIER_ID = 1024  # The most that an arrival event allows.


class Folder:
    def __init__(self, spelling: str) -> None:
        """Connects to nothing yet. Raises ConfigError."""
        self._spelling = spelling
        self._store = store_at(self._locate())

    @property
    def location(self) -> Location:
        return self._store.root

    @property
    def prefix(self) -> str:
        """The part of an object key before a file's name. Empty outside a bucket."""
        location = self.location
        return location.below("").path.partition("/")[2] if location.is_in_bucket else ""

    def lies_under(self, root: str) -> bool:
        with suppress(Refusal):
            return locate(root, relative=True).holds(self.location.below(""))
        return False

    def uri_of(self, file: Listed) -> str:
        uri = self.location.below(file.name).uri
        return redact(uri) if file.problem else uri

    def files(self, progress: Callable[[], None] = lambda: None) -> list[Listed]:
        """The files in any order. Raises Outage if the folder fails at any point of the listing."""
        if (
            now := self._locate()
        ) != self.location:  # The folder is a link that is new or has moved.
            self._store = store_at(now)
        found = []
        with naming_root(self._spelling):
            self._store.probe()
            try:
                for file in self._store.files_in(self.location):
                    found.append(self._checked(file))
                    progress()
            except Refusal as refusal:
                raise Outage("storage", f"listing it failed: {refusal.detail}") from None
            self._store.probe()
        return found

    @contextmanager
    def open(self, file: Listed) -> Iterator[OpenFile]:
        """Raises Outage if the whole folder fails, and Refusal if only this file does."""
        if file.problem:
            raise Refusal(Reason.UNREADABLE, file.problem)
        try:
            with self._store.open(self.location.below(file.name), None) as stored:
                yield stored
        except (Refusal, Outage) as error:
            with naming_root(self._spelling):
                self._store.probe()
            reason = error.reason if isinstance(error, Refusal) else Reason.UNREADABLE
            raise Refusal(reason, error.detail) from None

    def has_changed(self, file: Listed) -> bool:
        """Whether the file is known to have been rewritten or removed since it was listed."""
        try:
            with self.open(file) as stored:
                return stored.stamp != file.stamp
        except Refusal as refusal:
            return refusal.reason == Reason.NOT_FOUND

    def _locate(self) -> Location:
        try:
            return locate(self._spelling, relative=True)
        except Refusal as refusal:
            raise ConfigError(f"{redact(self._spelling)}: {refusal.detail}") from None

    def _checked(self, file: Listed) -> Listed:
        """Sets the file's `problem` if the service would refuse to open a file of that name."""
        if self.location.scheme != "file":
            try:
                locate(self.location.below(file.name).uri)
            except Refusal as refusal:
                return replace(file, problem=refusal.detail)
        return file


def carrier_of(name: str, prefix: str, pattern: re.Pattern[str]) -> str:
    """The carrier that `pattern` finds in the key `prefix + name`, or "" if it finds none.

    The whole key is tried first, as it is for a bucket's notification. But with the prefix `edi/`
    and the name `ACME/a.xml`, a pattern for the first folder would find `edi` for every file. So if
    the match starts the key and lies within the prefix, only the name is searched.
    """
    match = pattern.search(prefix + name)
    if prefix and not (
        match and (match.start("carrier") > 0 or match.end("carrier") > len(prefix))
    ):
        match = pattern.search(name)
    carrier = (match["carrier"] if match else None) or ""
    return carrier if is_carrier_id(carrier) else ""


def is_carrier_id(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_CARRIER_ID and text.isprintable()
