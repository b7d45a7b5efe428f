"""Listing and opening the files in a folder or under a bucket's prefix, to announce them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.errors import ConfigError, Outage, Reason, Refusal
from freightfeed.sources.listing import Listed
from freightfeed.sources.location import Location, locate
from freightfeed.sources.roots import store_at
from freightfeed.sources.store import OpenFile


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
        """What comes before a file's name in its object key. Outside a bucket, nothing."""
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
        """In no order. Raises Outage unless the folder answered from start to end."""
        if (now := self._locate()) != self.location:  # A link that has appeared or moved.
            self._store = store_at(now)
        found = []
        with self._naming_root():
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
            with self._naming_root():
                self._store.probe()
            reason = error.reason if isinstance(error, Refusal) else Reason.UNREADABLE
            raise Refusal(reason, error.detail) from None

    def has_changed(self, file: Listed) -> bool:
        """Whether it is known to have been rewritten or removed since it was listed."""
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
        """With a problem if the service would not open a file of that name."""
        if self.location.scheme != "file":
            try:
                locate(self.location.below(file.name).uri)
            except Refusal as refusal:
                return replace(file, problem=refusal.detail)
        return file

    @contextmanager
    def _naming_root(self) -> Iterator[None]:
        try:
            yield
        except Outage as outage:
            root = self._spelling
            raise Outage("storage", f"{root}: {outage.detail}", root) from None
