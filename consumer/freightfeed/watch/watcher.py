"""Running scans one after another, and reporting them in the log and the metrics."""

import threading
from collections import Counter
from datetime import datetime
from typing import get_args

from freightfeed.clock import Clock
from freightfeed.errors import Interrupted, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.logs import log
from freightfeed.sources.folder import Folder
from freightfeed.watch.monitor import Monitor, NeedsPerson
from freightfeed.watch.scan import PendingFile, Scan, WatchOptions
from freightfeed.watch.topics import Topics

ADVICE: dict[str, str] = {
    "no_carrier": "the key pattern finds no carrier; move the file, or set --key-pattern or "
    "--carrier",
    "too_old": "it may have been published longer ago than the service remembers; if it was never "
    "published, announce it with `freightfeed submit`",
}
_RETRY_SECONDS = 5
# Outcomes pile up in memory. Reading the topics afresh drops those that Kafka has deleted.
_READ_AFRESH_SECONDS = 86_400


class Watcher:
    def __init__(
        self, folder: Folder, options: WatchOptions, admin: Admin, clock: Clock, *, dry_run: bool
    ) -> None:
        self.monitor = Monitor(admin.settings.liveness_seconds, clock)
        self.stopping = threading.Event()
        self._folder, self._options, self._admin, self._clock = folder, options, admin, clock
        self._dry_run = dry_run
        self._topics: Topics | None = None
        self._read_at = clock.monotonic()
        self._first_scan: datetime | None = None
        self._logged: set[tuple[str, str]] = set()

    def run(self, interval: float) -> None:
        """Scan until `stopping` is set, which raises Interrupted. Outages are waited out."""
        failure = None
        while True:
            try:
                self.scan()
            except Outage as outage:
                self.monitor.retries.labels(outage.dependency).inc()
                if failure != outage.dependency:
                    log.warning("outage", dependency=outage.dependency, detail=outage.detail)
                failure = outage.dependency
            else:
                if failure:
                    log.info("recovered", dependency=failure)
                failure = None
            self.monitor.failure = failure
            self._wait(min(interval, _RETRY_SECONDS) if failure else interval)

    def scan(self) -> list[PendingFile]:
        """Scan once, and return the files that have no outcome. Raises Outage or Interrupted."""
        began = self._clock.now()
        files = self._folder.files(self._progress)
        if not self._topics or self._clock.monotonic() - self._read_at > _READ_AFRESH_SECONDS:
            self._topics = Topics(self._admin, self.monitor, self._progress, self._dry_run)
            self._read_at = self._clock.monotonic()
        topics = self._topics
        topics.catch_up(self._options.remember)
        self._first_scan = self._first_scan or began
        scan = Scan(self._folder, self._options, topics, began, self._first_scan, self._progress)
        scan.run(files)
        if not self._dry_run:
            self._report(scan.pending)
        return scan.pending

    def _report(self, pending: list[PendingFile]) -> None:
        stuck = [found for found in pending if found.state in get_args(NeedsPerson)]
        for found in stuck:
            if (found.uri, found.state) not in self._logged:
                detail = found.detail or ADVICE[found.state]
                log.warning("not_announced", reason=found.state, uri=found.uri, detail=detail)
        self._logged = {(found.uri, found.state) for found in stuck}
        counts = Counter(found.state for found in stuck)
        for reason in get_args(NeedsPerson):
            self.monitor.unannounced.labels(reason).set(counts[reason])
        self.monitor.last_scan.set(self._clock.now().timestamp())

    def _progress(self) -> None:
        if self.stopping.is_set():
            raise Interrupted
        self.monitor.beat()

    def _wait(self, seconds: float) -> None:
        until = self._clock.monotonic() + seconds
        while (left := until - self._clock.monotonic()) > 0:
            self._progress()
            self.stopping.wait(min(left, 1))
        self._progress()
