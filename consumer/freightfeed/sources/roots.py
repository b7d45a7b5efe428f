"""The allowed roots, and the judgement of whether a failure is the file's or the storage's."""

from collections.abc import Callable, Sequence
from pathlib import Path

import fsspec
from fsspec.registry import known_implementations

from freightfeed.delivery.arrival import Arrival
from freightfeed.errors import ConfigError, Reason, Refusal
from freightfeed.limits import Limits
from freightfeed.sources.fetched import Fetched, copy_verified
from freightfeed.sources.local import LocalStore
from freightfeed.sources.location import Location, locate
from freightfeed.sources.remote import RemoteStore
from freightfeed.sources.s3 import S3Store
from freightfeed.sources.store import Store

_ATTEMPTS = 3


class Sources:
    """Opens only files under the roots. Safe to share between threads."""

    def __init__(self, roots: Sequence[str], spool_dir: Path | None, limits: Limits) -> None:
        if not roots:
            raise ConfigError(
                "FREIGHTFEED_SOURCES is not set; list the folders or buckets that files arrive "
                "in, such as /data/inbox or s3://inbox"
            )
        self._spool_dir = spool_dir
        self._limits = limits
        self._stores: dict[str, Store] = {}
        for number, root in enumerate(roots, 1):
            try:
                self._stores[root] = store_at(locate(root, relative=True))
            except Refusal as refusal:
                raise ConfigError(f"FREIGHTFEED_SOURCES, root {number}: {refusal.detail}") from None

    def resolve(self, uri: str) -> str:
        """The file's canonical URI, or Refusal(source_not_allowed)."""
        return self._find(uri)[1].uri

    def fetch(self, uri: str, arrival: Arrival, progress: Callable[[], None]) -> Fetched:
        """A copy of the file, verified against the arrival. Raises Refusal or Outage."""
        attempts = 0
        while True:
            store, file = self._find(uri)
            try:
                with store.open(file, arrival.version) as stored:
                    return copy_verified(stored, arrival, self._spool_dir, self._limits, progress)
            except Refusal as refusal:
                if refusal.reason not in (Reason.NOT_FOUND, Reason.UNREADABLE):
                    raise
                store.probe()
                # The storage may have come back between the failure and the probe, so one
                # failure does not put the blame on the file.
                attempts += 1
                if attempts == _ATTEMPTS:
                    raise
            progress()

    def probe(self) -> None:
        """Raise Outage if any root does not answer."""
        self._follow_links()
        for store in self._stores.values():
            store.probe()

    def _find(self, uri: str) -> tuple[Store, Location]:
        file = locate(uri)
        store = self._store_of(file)
        if store is None:
            self._follow_links()
            store = self._store_of(file)
        if store is None:
            raise Refusal(
                Reason.SOURCE_NOT_ALLOWED, "the file is under no root in FREIGHTFEED_SOURCES"
            )
        if file.path.endswith("/"):
            raise Refusal(Reason.SOURCE_NOT_ALLOWED, "the URI names a folder")
        return store, file

    def _store_of(self, file: Location) -> Store | None:
        # The innermost root, since it may be a mount of its own.
        stores = (store for store in self._stores.values() if store.root.holds(file))
        return max(stores, key=lambda store: len(store.root.path), default=None)

    def _follow_links(self) -> None:
        """A root may be a link that appears, vanishes or moves while we run."""
        for root, store in self._stores.items():
            if store.root.scheme == "file" and (now := locate(root, relative=True)) != store.root:
                self._stores[root] = LocalStore(now)


def store_at(root: Location) -> Store:
    """Connects to nothing yet. Raises ConfigError for a scheme that cannot be read."""
    if root.scheme == "file":
        return LocalStore(root)
    try:
        fsspec.get_filesystem_class(root.scheme)
    except ValueError:
        raise ConfigError(f"fsspec knows no scheme {root.scheme}://") from None
    except ImportError as error:
        advice = known_implementations.get(root.scheme, {}).get("err", error.__cause__)
        if root.scheme == "s3":
            advice = "install freightfeed[s3]"
        raise ConfigError(f"{root.scheme}:// needs another package: {advice}") from None
    return S3Store(root) if root.scheme == "s3" else RemoteStore(root)
