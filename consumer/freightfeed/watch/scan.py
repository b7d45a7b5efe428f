"""One scan of a root: go through its listing, hash new files, and announce those that are ready."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, Self

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.errors import Refusal
from freightfeed.name_order import name_order
from freightfeed.settings import Settings
from freightfeed.sources.describe import hashed
from freightfeed.sources.folder import Folder, carrier_of
from freightfeed.sources.store import Listed
from freightfeed.watch.entries import Status, Value, WatchedFile, WatchedRoot
from freightfeed.watch.monitor import NeedsPerson
from freightfeed.watch.topics import Topics

FileState = NeedsPerson | Literal["new", "announced", "settling"]
_BATCH_FILES, _BATCH_SECONDS = 2000, 2
_MOST_DAYS = 36_500  # Adding a much longer time to a date would overflow.
_PERHAPS_PUBLISHED = (Status.TOO_OLD, Status.ANNOUNCED, Status.DELIVERED)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchOptions:
    carrier: str | None
    key_pattern: re.Pattern[str]
    ignore: tuple[str, ...]
    settle: timedelta
    """How long a file must stay unchanged before it is announced."""
    remember: timedelta
    """How long the service remembers deliveries."""
    keep: timedelta
    """How long the service keeps receipts, and so how long watch keeps a removed file's entry."""
    max_file_bytes: int

    @classmethod
    def of(cls, settings: Settings, carrier: str | None, settle_seconds: float) -> Self:
        keep_days = max(settings.receipt_days, settings.remember_days)
        return cls(
            carrier=carrier,
            key_pattern=settings.key_pattern,
            ignore=settings.ignore,
            settle=timedelta(seconds=settle_seconds),
            remember=timedelta(days=min(settings.remember_days, _MOST_DAYS)),
            keep=timedelta(days=min(keep_days, _MOST_DAYS)),
            max_file_bytes=settings.max_file_bytes,
        )


@dataclass(frozen=True, slots=True)
class PendingFile:
    """A stored file that has no outcome."""

    state: FileState
    carrier: str | None
    uri: str
    size: int | None
    modified_at: datetime | None
    detail: str | None = None


class Scan:
    def __init__(
        self,
        folder: Folder,
        options: WatchOptions,
        topics: Topics,
        now: datetime,
        first_scan: datetime,
        progress: Callable[[], None],
    ) -> None:
        """`now` is when this listing began, and `first_scan` when the process's first began."""
        self.pending: list[PendingFile] = []
        self._folder, self._options, self._topics = folder, options, topics
        self._now, self._first_scan, self._progress = now, first_scan, progress
        self._root = WatchedRoot(uri=folder.location.below("").uri, since=now)
        stored = topics.entries.get(self._root.key)
        self._watched_since = stored.since if isinstance(stored, WatchedRoot) else None
        self._files = [each for each in topics.entries.values() if isinstance(each, WatchedFile)]
        self._by_uri: dict[str, list[WatchedFile]] = defaultdict(list)
        for file in self._files:
            self._by_uri[file.uri].append(file)
        self._carriers = {
            f.carrier for f in self._files if f.known_until and f.uri.startswith(self._root.uri)
        }
        """The carriers for which an earlier scan has found a file that was not too old."""
        sent = [file for file in self._files if file.status in _PERHAPS_PUBLISHED]
        known = {file.content for file in sent if file.known_until and file.known_until > now}
        self._without_receipts = {file.content for file in sent} - known
        """The hashes of files that may be published, and that the service no longer recognises."""
        self._to_announce: list[tuple[WatchedFile, Arrival]] = []
        self._to_store: list[Value] = []

    def run(self, listing: list[Listed]) -> None:
        """Raises Outage."""
        present, written_at = {}, time.monotonic()
        # Oldest first, so that each carrier's files keep their order.
        for listed in sorted(
            listing, key=lambda file: (file.modified_at or self._now, name_order(file.name))
        ):
            self._progress()
            if file := self._visit(listed):
                present[file.uri] = file
            is_full = len(self._to_announce) + len(self._to_store) >= _BATCH_FILES
            if is_full or time.monotonic() - written_at > _BATCH_SECONDS:
                self._flush()
                written_at = time.monotonic()
        closed = tuple(uri for uri in present if uri.endswith("/"))
        expired = self._note_absent(present, closed)
        self._flush()
        self._topics.store(expired, delete=True)
        # A folder that could not be entered may hold old files, so this scan is not complete.
        if not (self._watched_since or closed):
            self._topics.store([self._root])

    def _visit(self, listed: Listed) -> WatchedFile | None:
        """Returns the file's entry as it is now, unless the file is ignored."""
        options, uri = self._options, self._folder.uri_of(listed)
        earlier = self._by_uri.get(uri, [])
        unchanged = [f for f in earlier if f.content and f.stamp == listed.stamp and not f.gone_at]
        if unchanged and unchanged[0].status == Status.DELIVERED:
            return unchanged[0]
        if ignoring_pattern(uri, options.ignore):
            return None
        carrier = options.carrier or carrier_of(
            listed.name, self._folder.prefix, options.key_pattern
        )
        measured: dict[str, Any] = {}
        if not (file := _best_of(unchanged, carrier)):
            file = self._noticed(listed, uri, carrier, earlier)
            try:
                measured = self._read(listed, file)
            except Refusal as refusal:
                return self._keep(file, listed, "unreadable", refusal.detail)
            if not measured:
                return self._keep(file, listed, "settling")
            file = self._identified(file, measured.get("sha256", str(listed.size)), earlier)
        stored_at = min(listed.changed_at or file.seen_at, file.seen_at)
        file = self._with_outcome(file, stored_at)
        if file.carrier != carrier and file.status not in (Status.DELIVERED, Status.ANNOUNCED):
            status = Status.TOO_OLD if file.status == Status.TOO_OLD else Status.WAITING
            file = self._with_outcome(replace(file, carrier=carrier, status=status), stored_at)
        if file.status == Status.WAITING and carrier:
            return self._announce(file, listed, measured.get("version"))
        states: dict[Status, FileState] = {
            Status.WAITING: "no_carrier",
            Status.TOO_OLD: "too_old" if carrier else "no_carrier",
            Status.ANNOUNCED: "announced",
        }
        return self._keep(file, listed, states.get(file.status))

    def _noticed(
        self, listed: Listed, uri: str, carrier: str, earlier: list[WatchedFile]
    ) -> WatchedFile:
        """The entry for a file that is new or has changed, before its bytes are hashed."""
        before = _best_of([file for file in earlier if not file.content], carrier)
        is_too_old = before.status == Status.TOO_OLD if before else self._is_old(listed, carrier)
        return WatchedFile(
            carrier=carrier,
            uri=uri,
            stamp=listed.stamp,
            seen_at=before.seen_at if before and before.stamp == listed.stamp else self._now,
            status=Status.TOO_OLD if is_too_old else Status.WAITING,
        )

    def _is_old(self, listed: Listed, carrier: str) -> bool:
        """Whether the file may have been published so long ago that the service has forgotten it.

        A fresh upload can keep an old modification time. So an old time counts only if the file may
        have been in the folder before watch's first scan, or for longer than receipts are kept.
        """
        if listed.modified_at and listed.modified_at >= self._now - self._options.remember:
            return False
        if not self._watched_since:
            return True
        if not listed.changed_at:
            return carrier not in self._carriers
        return listed.changed_at < max(self._watched_since, self._now - self._options.keep)

    def _quiet_since(self, file: WatchedFile, listed: Listed) -> datetime:
        """Since when the file has not changed.

        The modification time may come from another machine's clock, so it is trusted only for files
        that this process found in its first scan. For other files, the time is when a scan first
        saw them as they are now.
        """
        if file.seen_at > self._first_scan or not listed.modified_at:
            return file.seen_at
        return min(listed.modified_at, file.seen_at)

    def _read(self, listed: Listed, file: WatchedFile) -> dict[str, Any]:
        """The file's hash or size, or nothing while the file is changing. Raises Refusal."""
        is_settled = self._now - self._quiet_since(file, listed) >= self._options.settle
        if not (is_settled or listed.problem):
            return {}
        if (listed.size or 0) > self._options.max_file_bytes and not listed.problem:
            return {"size": listed.size}
        if sha256 := self._topics.outcomes.hashes.get((file.uri, listed.etag)):
            return {"sha256": sha256}
        try:
            with self._folder.open(listed) as stored:
                return hashed(stored, self._progress) if stored.stamp == listed.stamp else {}
        except Refusal:
            if self._folder.has_changed(listed):
                return {}
            raise

    def _identified(
        self, file: WatchedFile, content: str, earlier: list[WatchedFile]
    ) -> WatchedFile:
        """Add the hash to the entry. If this name had the same bytes before, reuse that entry."""
        before = _best_of([each for each in earlier if each.content == content], file.carrier)
        if not before:
            status = Status.TOO_OLD if content in self._without_receipts else file.status
            return replace(file, content=content, status=status)
        before = self._with_outcome(before, before.seen_at)
        status = Status.WAITING if before.status == Status.UNREAD else before.status
        return replace(before, status=status, stamp=file.stamp, seen_at=file.seen_at, gone_at=None)

    def _with_outcome(self, file: WatchedFile, stored_at: datetime) -> WatchedFile:
        """Update the entry's status from the service's outcomes.

        If Kafka deleted the file's event before it got an outcome, the file is waiting again.
        """
        outcome = self._topics.outcomes.status_of(file, stored_at)
        if outcome and file.status not in (outcome, Status.DELIVERED):
            known_until = file.known_until or self._now + self._options.keep
            return replace(file, status=outcome, event=None, known_until=known_until)
        if file.status != Status.ANNOUNCED:
            return file
        if file.event and file.event[1] in self._topics.retained.get(file.event[0], ()):
            return file
        if file.known_until and file.known_until < self._now:  # Its outcome may have expired too.
            return replace(file, status=Status.TOO_OLD, event=None)
        return replace(file, status=Status.WAITING, event=None) if file.event else file

    def _announce(self, file: WatchedFile, listed: Listed, version: str | None) -> WatchedFile:
        arrived_at = self._quiet_since(file, listed)
        if self._watched_since:
            arrived_at = max(arrived_at, min(listed.changed_at or arrived_at, file.seen_at))
        is_hashed = file.content != str(listed.size)
        measured = {"sha256": file.content} if is_hashed else {"etag": listed.etag}
        facts = {"size": listed.size, "version": version, "arrived_at": arrived_at}
        arrival = Arrival.model_validate(
            {"uri": file.uri, "carrier": file.carrier} | facts | measured
        )
        file = replace(file, status=Status.ANNOUNCED, known_until=self._now + self._options.keep)
        self._to_announce.append((file, arrival))
        self.pending.append(
            PendingFile("new", file.carrier, file.uri, listed.size, listed.modified_at)
        )
        return file

    def _keep(
        self, file: WatchedFile, listed: Listed, state: FileState | None, detail: str | None = None
    ) -> WatchedFile:
        """Store the entry if it has changed. With a `state`, list the file as pending too."""
        if file not in self._by_uri.get(file.uri, ()):
            self._to_store.append(file)
        if state:
            facts = (file.carrier or None, file.uri, listed.size, listed.modified_at, detail)
            self.pending.append(PendingFile(state, *facts))
        return file

    def _note_absent(self, present: dict[str, WatchedFile], closed: tuple[str, ...]) -> list[Value]:
        """Marks the files that have gone, and returns the entries that are no longer needed.

        If all of a carrier's files are missing, its mount may be lost, so its files are not marked
        as gone. Nor are the files in the `closed` folders, which could not be entered.
        """
        carriers, expired = {file.carrier for file in present.values()}, list[Value]()
        for file in self._files:
            found = present.get(file.uri)
            if found and (found.carrier, found.content) == (file.carrier, file.content):
                continue
            is_in_view = file.uri.startswith(self._root.uri) and not file.uri.startswith(closed)
            is_long_gone = file.gone_at and file.gone_at < self._now - self._options.keep
            is_needless = file.status == Status.WAITING or (found and not file.content)
            if is_long_gone or (is_in_view and is_needless):
                expired.append(file)
            elif is_in_view and not file.gone_at and file.carrier in carriers:
                self._to_store.append(replace(file, gone_at=self._now))
        return expired

    def _flush(self) -> None:
        events = self._topics.announce([arrival for _, arrival in self._to_announce])
        for (file, _), event in zip(self._to_announce, events, strict=False):
            self._to_store.append(replace(file, event=event))
        self._topics.store(self._to_store)
        self._to_announce, self._to_store = [], []


def _best_of(files: list[WatchedFile], carrier: str) -> WatchedFile | None:
    """Prefer a delivered entry, and then one of this carrier.

    One name has entries for several carriers if --carrier or the key pattern has changed.
    """
    return min(
        files, key=lambda f: (f.status != Status.DELIVERED, f.carrier != carrier), default=None
    )
