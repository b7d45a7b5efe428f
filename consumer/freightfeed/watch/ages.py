"""How old a file is when watch first sees it, and forgetting files that are long gone.

A file that has been stored for longer than the service remembers may have been published by someone
else. Its own time is weak evidence: an upload can keep an old one, and a copy gets a new one. The
better evidence is the last scan, since a file that it lacked has come since. The file's own time
decides only where no scan has seen its carrier's folder.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from freightfeed.sources.listing import Listed
from freightfeed.watch.entries import Forgotten, Gone, Standing, StateChange, WatchedFile
from freightfeed.watch.history import History


class Ages:
    """For one scan of one root."""

    def __init__(self, history: History, root: str, copied: set[str]) -> None:
        """`root` is a URI with its closing slash. For `copied`, see `carriers_with_new_times`."""
        self._memory, self._root, self._copied = history.memory, root, copied
        self._now, self._horizon = history.now, history.horizon
        scanned = self._memory.scanned.get(root)
        self._last_scan = scanned.at if scanned else None

    def unread_file(self, listed: Listed, uri: str, carrier: str) -> WatchedFile:
        """What to remember of a file whose present bytes are not hashed yet."""
        if noted := [file for file in self._memory.at(uri) if not file.sha256]:
            earlier = min(noted, key=lambda file: (file.standing != Standing.TOO_OLD, file.since))
            since, standing = earlier.since, earlier.standing
            seen_at = earlier.seen_at if earlier.stamp == listed.stamp else self._now
        else:
            since, seen_at = self._earliest_arrival(listed, uri, carrier), self._now
            is_too_old = (
                (since < self._horizon and not self._came_since_last_scan(listed))
                or (carrier in self._copied and carrier not in self._carriers_seen)
                or self._has_time_of_forgotten_files(listed, carrier)
            )
            standing = Standing.TOO_OLD if is_too_old else Standing.WAITING
        return WatchedFile(
            carrier=carrier,
            uri=uri,
            stamp=listed.stamp,
            modified_at=listed.modified_at,
            standing=standing,
            since=since,
            seen_at=seen_at,
        )

    def _earliest_arrival(self, listed: Listed, uri: str, carrier: str) -> datetime:
        long_ago = self._horizon - timedelta(days=1)
        own = min(listed.modified_at or long_ago, self._now)
        was_in_view = carrier in self._carriers_seen and not uri.startswith(self._closed_folders)
        if not (self._last_scan and was_in_view):
            return own
        return max(own, min(self._last_scan, listed.changed_at or self._last_scan))

    def _came_since_last_scan(self, listed: Listed) -> bool:
        last = self._last_scan
        return last is not None and (listed.changed_at or last) >= last

    def _has_time_of_forgotten_files(self, listed: Listed, carrier: str) -> bool:
        """As a file does that is restored from an old backup."""
        span, time = self._memory.forgotten.get(carrier), listed.modified_at
        return bool(span and time and span.first <= time <= span.last)

    @cached_property
    def _under_root(self) -> list[WatchedFile]:
        return [file for file in self._memory.files.values() if file.uri.startswith(self._root)]

    @cached_property
    def _carriers_seen(self) -> set[str]:
        """Those of which an earlier scan found a file."""
        last = self._last_scan
        return {file.carrier for file in self._under_root if last and file.seen_at <= last}

    @cached_property
    def _closed_folders(self) -> tuple[str, ...]:
        """Those that the last scan could not enter."""
        return tuple(file.uri for file in self._under_root if file.is_folder)


def carriers_with_new_times(stored: Iterable[tuple[str, Listed]], history: History) -> set[str]:
    """The carriers whose folder was copied without its times, so that old files look new.

    The sign is the carrier's latest delivery: a file of its name and size, written after it was
    delivered. `stored` gives each file with its URI.
    """
    outcomes = history.outcomes
    # Of a carrier that came lately, the service has forgotten nothing.
    lately = history.now - history.remember / 2
    latest = {
        ((delivery.uri or "").rpartition("/")[2], delivery.size): (carrier, delivery.decided_at)
        for carrier, delivery in outcomes.latest.items()
        if outcomes.known_since.get(carrier, lately) < lately
    }
    return {
        found[0]
        for uri, listed in stored
        if (found := latest.get((uri.rpartition("/")[2], listed.size)))
        and (listed.modified_at or found[1]) > found[1]
    }


def changes_for_absent(
    absent: list[WatchedFile], carriers_present: set[str], history: History
) -> Iterator[StateChange]:
    """For the remembered files that a whole scan did not find.

    One that has been gone for the remembered days is reduced to its hash. Only carriers that still
    have a file lose any, since an empty folder may be a lost mount.
    """
    memory = history.memory
    spans: dict[str, Forgotten] = {}
    expired = []
    for file in absent:
        if file.standing == Standing.WAITING or file.is_folder:
            expired.append(file)
        elif file.carrier and file.carrier not in carriers_present:
            continue
        elif not file.gone_at:
            yield StateChange(replace(file, gone_at=history.now))
        elif file.gone_at < history.horizon:
            expired.append(file)
            if file.sha256 and file.standing != Standing.REFUSED:
                yield StateChange(Gone(carrier=file.carrier, sha256=file.sha256))
            time = min(file.modified_at or file.since, file.gone_at)
            span = spans.get(file.carrier) or memory.forgotten.get(file.carrier)
            times = (span.first, span.last, time) if span else (time,)
            spans[file.carrier] = Forgotten(carrier=file.carrier, first=min(times), last=max(times))
    yield from map(StateChange, spans.values())
    yield from (StateChange(file, delete=True) for file in expired)
