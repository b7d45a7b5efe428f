"""What became of a file, by watch's memory and the service's outcomes together."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from freightfeed.watch.entries import Standing, WatchedFile
from freightfeed.watch.memory import Memory
from freightfeed.watch.outcomes import Outcomes


@dataclass(frozen=True, kw_only=True)
class History:
    """As it stands for one scan, which began at `now`."""

    memory: Memory
    outcomes: Outcomes
    now: datetime
    remember: timedelta

    @cached_property
    def horizon(self) -> datetime:
        """The service has forgotten the deliveries that it closed before this."""
        return self.now - self.remember

    def was_taken(self, file: WatchedFile) -> bool:
        """Whether the service is known to have published or held its bytes."""
        places = self.outcomes.taken_as(file.sha256 or "")
        return any(file.is_same_delivery(carrier, uri) for carrier, uri in places)

    def was_refused(self, file: WatchedFile, etag: str | None = None) -> bool:
        """Whether its bytes had any other outcome under its name."""
        carriers = self.outcomes.refused_as(file.uri, file.sha256, etag)
        return file.carrier in carriers if file.carrier else bool(carriers)

    def awaits_outcome(self, file: WatchedFile) -> bool:
        """For a file that is not known to be taken."""
        return file.announced_at is not None and not self.was_refused(file)

    def may_be_forgotten(self, file: WatchedFile) -> bool:
        """Whether the service may have published its bytes too long ago to know them again."""
        if file.standing == Standing.TOO_OLD or file.sha256 in self.memory.gone:
            return True
        if file.standing == Standing.DELIVERED or self.awaits_outcome(file):
            return (file.announced_at or file.since) < self.horizon
        return file.since < self.horizon and self._others_announced(file.carrier, file.since)

    def _others_announced(self, carrier: str, since: datetime) -> bool:
        """Whether the carrier's latest delivery came after that time, by a gateway or `submit`."""
        latest = self.outcomes.latest.get(carrier)
        if not latest or latest.decided_at < since:
            return False
        copies = self.memory.with_content(latest.claimed_sha256)
        return not any(copy.announced_at for copy in copies if copy.carrier == carrier)
