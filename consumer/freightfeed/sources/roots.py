"""Opening files under the allowed roots, and deciding if a failure is the file's or the root's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

import fsspec
from fsspec.registry import known_implementations

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.errors import ConfigError, Outage, Reason, Refusal
from freightfeed.limits import Limits
from freightfeed.name_order import name_order
from freightfeed.sources.fetched import Fetched, copy_verified
from freightfeed.sources.local import LocalStore
from freightfeed.sources.location import Location, locate
from freightfeed.sources.remote import RemoteStore
from freightfeed.sources.s3 import S3Store
from freightfeed.sources.store import Store

_ATTEMPTS = 3
_EXTRAS = {
    "s3": "s3",
    **dict.fromkeys(("sftp", "ssh"), "sftp"),
    **dict.fromkeys(("gs", "gcs"), "gcs"),
    **dict.fromkeys(("az", "abfs", "abfss"), "azure"),
}


class Sources:
    """Opens only files under the roots. Safe to share between threads."""

    def __init__(self, roots: Sequence[str], limits: Limits) -> None:
        if not roots:
            raise ConfigError(
                "FREIGHTFEED_SOURCES is not set; list the folders or buckets that files arrive "
                "in, such as /data/inbox or s3://inbox"
            )
        self._limits = limits
        self._stores: dict[str, Store] = {}
        """Each root's store. Keys, logs and metrics spell a root as FREIGHTFEED_SOURCES does."""
        for number, root in enumerate(roots, 1):
            try:
                self._stores[root] = store_at(locate(root, relative=True))
            except Refusal as refusal:
                raise ConfigError(f"FREIGHTFEED_SOURCES, root {number}: {refusal.detail}") from None

    def resolve(self, uri: str) -> str:
        """The file's canonical URI, or Refusal(source_not_allowed)."""
        return self._find(uri)[1].uri

    @property
    def roots(self) -> list[str]:
        return list(self._stores)

    def root_of(self, uri: str) -> str | None:
        """The root that the URI seems to be under. Storage is not asked, since it may hang."""
        with suppress(Refusal):
            file = locate(uri, follow_links=False)
            spelt = (
                r for r in self._stores if locate(r, relative=True, follow_links=False).holds(file)
            )
            return self._root_of(file) or next(spelt, None)
        return None

    def fetch(
        self, uri: str, arrival: Arrival, progress: Callable[[], None], *, is_resolved: bool = False
    ) -> Fetched:
        """A copy of the file, verified against the arrival. Raises Refusal or Outage.

        Pass `is_resolved` if the URI has just come from `resolve`, so its symlinks are already
        resolved.
        """
        attempts = 0
        while True:
            root, file = self._find(uri, follow_links=attempts > 0 or not is_resolved)
            try:
                with naming_root(root), self._stores[root].open(file, arrival.version) as stored:
                    return copy_verified(stored, arrival, self._limits, progress)
            except Outage as outage:
                if outage.root:
                    # Probing may give a clearer error, and drops a dead connection.
                    self.probe(root)
                raise
            except Refusal as refusal:
                if refusal.reason not in (Reason.NOT_FOUND, Reason.UNREADABLE):
                    raise
                self.probe(root)
                # The storage may have come back between the failure and the probe, so one
                # failure does not put the blame on the file.
                attempts += 1
                if attempts == _ATTEMPTS:
                    raise
            progress()

    def files_under(self, uri: str) -> list[str]:
        """The URIs of the files in a folder that are not hidden. Raises Refusal or Outage."""
        root, any_file = self._find(f"{uri}_")  # `_find` takes only files, so make up a name.
        folder = replace(any_file, path=any_file.path.removesuffix("_"))
        with naming_root(root):
            try:
                files = list(self._stores[root].files_in(folder))
            except Refusal as refusal:
                if refusal.reason != Reason.NOT_FOUND:
                    raise
                files = []
        self.probe(root)
        shown = [file for file in files if "/." not in f"/{file.name}"]
        for file in shown:
            if file.problem:
                raise Refusal(Reason.UNREADABLE, f"{file.name}: {file.problem}")
        names = sorted((file.name for file in shown), key=name_order)
        return [folder.below(name).uri for name in names]

    def modified_at(self, uri: str) -> datetime | None:
        with suppress(Refusal):
            root, file = self._find(uri)
            return self._stores[root].modified_at(file)
        return None

    def probe(self, root: str) -> None:
        """Raise Outage if the root does not answer."""
        self._follow_link(root)
        with naming_root(root):
            self._stores[root].probe()

    def _find(self, uri: str, *, follow_links: bool = True) -> tuple[str, Location]:
        file = locate(uri, follow_links=follow_links)
        root = self._root_of(file)
        if root is None:
            for each in self.roots:
                self._follow_link(each)
            root = self._root_of(file)
        if root is None:
            raise Refusal(
                Reason.SOURCE_NOT_ALLOWED, "the file is under no root in FREIGHTFEED_SOURCES"
            )
        if file.path.endswith("/"):
            raise Refusal(Reason.SOURCE_NOT_ALLOWED, "the URI names a folder")
        return root, file

    def _root_of(self, file: Location) -> str | None:
        # If roots are nested, choose the innermost, since it may be a separate mount.
        roots = (root for root, store in self._stores.items() if store.root.holds(file))
        return max(roots, key=lambda root: len(self._stores[root].root.path), default=None)

    def _follow_link(self, root: str) -> None:
        """Resolve a local root again, since it may be a symlink that has changed since startup."""
        before = self._stores[root].root
        if before.scheme == "file" and (now := locate(root, relative=True)) != before:
            self._stores[root] = LocalStore(now)


@contextmanager
def naming_root(root: str) -> Iterator[None]:
    """Adds the root's name to an outage of storage."""
    try:
        yield
    except Outage as outage:
        if outage.dependency != "storage":
            raise
        raise Outage("storage", f"{root}: {outage.detail}", root) from None


def store_at(root: Location) -> Store:
    """Connects to nothing yet. Raises ConfigError for a scheme that cannot be read."""
    if root.scheme == "file":
        return LocalStore(root)
    extra = _EXTRAS.get(root.scheme)
    try:
        if extra == "sftp":
            from freightfeed.sources.sftp.store import SftpStore

            return SftpStore(root)
        fsspec.get_filesystem_class(root.scheme)
    except ValueError:
        raise ConfigError(f"fsspec knows no scheme {root.scheme}://") from None
    except ImportError as error:
        advice = known_implementations.get(root.scheme, {}).get("err", error.__cause__)
        if extra:
            advice = f"install freightfeed[{extra}]"
        raise ConfigError(f"{root.scheme}:// needs another package: {advice}") from None
    return S3Store(root) if root.scheme == "s3" else RemoteStore(root)
