"""How long invoices have been waiting for each subscriber group that the settings name.

We read the first unread invoice instead of subtracting offsets. Transactions leave markers and
aborted invoices that no subscriber reads, so by its offsets an idle partition always has a backlog.
"""

from collections.abc import Iterator

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.topic_reader import read_topic
from freightfeed.logs import log
from freightfeed.metrics import SUBSCRIBER_WAITING, Metrics, Sample


class SubscriberWatch:
    def __init__(self, admin: Admin, metrics: Metrics) -> None:
        self._admin = admin
        groups = admin.settings.subscriber_groups
        self._failures = {group: metrics.subscriber_failures.labels(group) for group in groups}
        self._waiting: dict[str, float] = {}
        metrics.gauge_sources.append(self._readings)

    def check(self) -> None:
        """Publishing does not depend on subscribers, so a failure here is not an outage."""
        for group, failures in self._failures.items():
            try:
                self._waiting[group] = self._seconds_behind(group)
            except (Outage, ConfigError) as error:
                self._waiting.pop(group, None)
                failures.inc()
                log.warning("subscriber_not_checked", group=group, detail=str(error))

    def _readings(self) -> Iterator[Sample]:
        for group, seconds in self._waiting.copy().items():
            yield SUBSCRIBER_WAITING, (group,), seconds

    def _seconds_behind(self, group: str) -> float:
        admin = self._admin
        partitions = admin.partitions("invoices")
        committed = admin.offsets_of(group, "invoices", partitions, settled=False)
        starts = {
            number: max(start, committed.get(number, 0))
            for number, start in admin.starts("invoices", partitions).items()
        }
        ends = admin.ends("invoices", partitions)
        unread = read_topic(admin, "invoices", starts, ends, patience=0, first_only=True)
        now = admin.clock.now().timestamp()
        return max([0, *(now - message.timestamp()[1] / 1000 for message in unread)])
