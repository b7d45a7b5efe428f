"""One look at a root: go through its listing, hash what is new, and carry out the verdicts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.errors import Reason, Refusal
from freightfeed.sources.folder import Folder
from freightfeed.sources.listing import Listed
from freightfeed.sources.store import changed
from freightfeed.watch import verdicts
from freightfeed.watch.ages import Ages, carriers_with_new_times, changes_for_absent
from freightfeed.watch.carriers import carrier_of
from freightfeed.watch.contents import Contents, Hasher
from freightfeed.watch.entries import (
    Scanned,
    Standing,
    StateChange,
    WatchedFile,
    member_pages,
)
from freightfeed.watch.history import History
from freightfeed.watch.verdicts import FileVerdict

NeedsPerson = Literal["no_carrier", "too_old", "overlaps", "unreadable"]
FileState = NeedsPerson | Literal["new", "announced", "settling"]
_BATCH_FILES, _BATCH_SECONDS = 2000, 2
_MARK_EVERY = timedelta(hours=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchOptions:
    carrier: str | None
    key_pattern: re.Pattern[str]
    ignore: tuple[str, ...]
    settle: timedelta
    remember: timedelta


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingFile:
    """A stored file that has no outcome."""

    state: FileState
    carrier: str | None
    uri: str
    size: int | None
    modified_at: datetime | None
    detail: str | None = None


class Scan:
    """It changes the history's memory before it writes, so drop that memory if the scan fails."""

    def __init__(
        self,
        folder: Folder,
        options: WatchOptions,
        history: History,
        *,
        first_scan: datetime,
        hasher: Hasher,
        write: Callable[[list[Arrival], list[StateChange]], None],
        clock: Clock,
    ) -> None:
        """`first_scan` is when this process first scanned."""
        self.pending: list[PendingFile] = []
        self._folder, self._options, self._history = folder, options, history
        self._memory, self._outcomes = history.memory, history.outcomes
        self._root = folder.location.below("").uri
        self._first_scan, self._hasher, self._write, self._clock = first_scan, hasher, write, clock
        self._arrivals: list[Arrival] = []
        self._changes: list[StateChange] = []
        self._written_at = clock.monotonic()
        self._has_changes = False

    def run(self, files: list[Listed]) -> None:
        """Raises Outage."""
        history, present = self._history, set()
        # Oldest first, so that each carrier's files keep their order, and originals precede copies.
        in_order = sorted(files, key=lambda file: (file.modified_at or history.now, file.name))
        stored = [(self._folder.uri_of(listed), listed) for listed in in_order]
        ages = Ages(history, self._root, carriers_with_new_times(stored, history))
        for uri, listed in stored:
            self._hasher.progress()
            if file := self._visit(listed, uri, ages):
                present.add((file.uri, file.sha256))
            is_due = self._clock.monotonic() - self._written_at > _BATCH_SECONDS
            if is_due or len(self._changes) >= _BATCH_FILES:
                self._flush()
        self._note_absent(present)
        self._flush()
        # In a write of its own, since it must not be stored unless all before it is.
        last = self._memory.scanned.get(self._root)
        every = min(_MARK_EVERY, history.remember / 100)
        if self._has_changes or not last or history.now - last.at >= every:
            self._apply(StateChange(Scanned(root=self._root, at=history.now)))
            self._flush()

    def _visit(self, listed: Listed, uri: str, ages: Ages) -> WatchedFile | None:
        """Returns what is remembered of the file now."""
        options = self._options
        carrier = options.carrier or carrier_of(
            listed.name, self._folder.prefix, options.key_pattern
        )
        unchanged = (
            file
            for file in self._memory.at(uri)
            if file.sha256 and file.stamp == listed.stamp and not file.gone_at
        )
        known = next((file for file in unchanged if file.carrier == carrier), None)
        if known and known.standing == Standing.DELIVERED:
            return known
        if ignoring_pattern(uri, options.ignore):
            return None
        if known:
            return self._carry_out(verdicts.for_unchanged(known, self._history), listed)
        return self._visit_changed(ages.unread_file(listed, uri, carrier), listed)

    def _visit_changed(self, unread: WatchedFile, listed: Listed) -> WatchedFile:
        is_settled = self._history.now - self._quiet_since(unread) >= self._options.settle
        if not (is_settled or listed.problem):
            return self._put_off(unread, listed, "settling")
        earlier = self._memory.at(unread.uri)
        try:
            contents, version = self._read(listed, unread.uri, earlier)
        except Refusal as refusal:
            # One that has just been moved or rewritten is for the next scan.
            if refusal.reason == Reason.NOT_FOUND or refusal.detail == changed().detail:
                return self._put_off(unread, listed, "settling")
            return self._put_off(unread, listed, "unreadable", refusal.detail)
        for page in member_pages(contents.sha256, contents.members):
            if page.key not in self._memory.member_pages:
                self._apply(StateChange(page))
        starts_with = tuple(sorted(contents.beginnings & {each.sha256 for each in earlier}))
        file = replace(unread, sha256=contents.sha256, size=contents.size, starts_with=starts_with)
        verdict = verdicts.for_hashed(file, self._history, listed.etag)
        file = self._carry_out(verdict, listed, version)
        for each in earlier:
            if not each.sha256:
                self._apply(StateChange(each, delete=True))
        return file

    def _read(
        self, listed: Listed, uri: str, earlier: list[WatchedFile]
    ) -> tuple[Contents, str | None]:
        """With the object's version, where storage has versions."""
        sha256 = self._outcomes.sha256_of(uri, listed.etag)
        # The service has hashed this object, but not the members of an archive.
        if sha256 and not uri.lower().endswith((".zip", ".gz")):
            return Contents(sha256=sha256, size=listed.size), None
        with self._folder.open(listed) as stored:
            if stored.stamp != listed.stamp:
                raise changed()
            lengths = {file.size for file in earlier if file.size}
            version = None if stored.version == "null" else stored.version
            return self._hasher.read(stored.blocks, lengths), version

    def _quiet_since(self, file: WatchedFile) -> datetime:
        """When the file last changed.

        Its own time may come from another clock, so that counts only for a file that was there
        before this process began to look.
        """
        if file.seen_at > self._first_scan or not file.modified_at:
            return file.seen_at
        return min(file.modified_at, file.seen_at)

    def _put_off(
        self, file: WatchedFile, listed: Listed, state: FileState, detail: str | None = None
    ) -> WatchedFile:
        self._remember(file)
        self._report(file, listed, state, detail)
        return file

    def _carry_out(
        self, verdict: FileVerdict, listed: Listed, version: str | None = None
    ) -> WatchedFile:
        file = verdict.file
        if verdict.announce:
            arrival = Arrival(
                uri=file.uri,
                carrier=file.carrier,
                size=listed.size if file.size is None else file.size,
                sha256=file.sha256,
                version=version,
                arrived_at=max(file.since, self._quiet_since(file)),
            )
            self._arrivals.append(arrival)
        self._remember(file)
        has_outcome = file.standing in (Standing.DELIVERED, Standing.REFUSED)
        if not (has_outcome or self._outcomes.refused_as(file.uri, file.sha256, listed.etag)):
            self._report(file, listed, _state_of(verdict))
        return file

    def _note_absent(self, present: set[tuple[str, str | None]]) -> None:
        """A file in a subfolder that could not be entered is not absent."""
        closed = tuple(uri for uri, _ in present if uri.endswith("/"))
        absent, carriers = [], set()
        for file in self._memory.files.values():
            if (file.uri, file.sha256) in present:
                carriers.add(file.carrier)
            elif file.uri.startswith(self._root) and not file.uri.startswith(closed):
                absent.append(file)
        for change in list(changes_for_absent(absent, carriers, self._history)):
            self._apply(change)
        # Not every archive without a file: another watcher may be about to store that file.
        dropped = {file.sha256 for file in absent if not self._memory.with_content(file.sha256)}
        for page in list(self._memory.member_pages.values()):
            if page.archive in dropped:
                self._apply(StateChange(page, delete=True))

    def _report(
        self, file: WatchedFile, listed: Listed, state: FileState, detail: str | None = None
    ) -> None:
        self.pending.append(
            PendingFile(
                state=state,
                carrier=file.carrier or None,
                uri=file.uri,
                size=listed.size,
                modified_at=listed.modified_at,
                detail=detail,
            )
        )

    def _remember(self, file: WatchedFile) -> None:
        if self._memory.files.get(file.key) != file:
            self._apply(StateChange(file))

    def _apply(self, change: StateChange) -> None:
        self._memory.put(change.value.key, None if change.delete else change.value)
        self._changes.append(change)
        self._has_changes = True

    def _flush(self) -> None:
        if self._arrivals or self._changes:
            self._write(self._arrivals, self._changes)
        self._arrivals, self._changes = [], []
        self._written_at = self._clock.monotonic()


def _state_of(verdict: FileVerdict) -> FileState:
    if not verdict.file.carrier:
        return "no_carrier"
    if verdict.file.standing == Standing.TOO_OLD:
        return "too_old"
    if verdict.file.standing == Standing.OVERLAPS:
        return "overlaps"
    return "new" if verdict.announce else "announced"
