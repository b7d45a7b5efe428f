"""Kafka and the time, in memory, for lanes and loops. It shows their logic, and no guarantee."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from freightfeed.delivery.state.migration import migrate
from freightfeed.delivery.state.scratch_table import scratch_table


class StoppedClock:
    def __init__(self):
        self._start, self._passed = datetime.now(UTC), 0.0

    def advance(self, seconds):
        self._passed += seconds

    def now(self):
        return self._start + timedelta(seconds=self._passed)

    def monotonic(self):
        return self._passed


class MemoryBroker:
    """Has one partition of each topic. `before_commit` gets what was sent, and may raise."""

    def __init__(self):
        self.topics = defaultdict(list)
        self.offsets = {}
        self.commits = 0
        self.before_commit = self.after_commit = lambda sent: None
        self._sent = []

    def topic(self, name):
        return name

    def start(self, name, partition):
        return 0

    def end(self, name, partition):
        return len(self.topics[name])

    def committed(self, group, name, partition):
        return self.offsets.get(name)

    def read(self, name, partition, start, end, on_idle):
        return iter(self.topics[name][start:end])

    def migrate(self, ledger, is_ours, progress):
        with scratch_table(None) as scratch:
            migrate(ledger, [], scratch, progress)
        ledger.commit()  # So that the tests can count the transactions of their own files.

    def store(self, partition, key, value, on_outage):
        self.topics["state"].append((key, value))

    def transactions(self, name, topics, on_progress, on_outage):
        return self

    @contextmanager
    def transaction(self, position, group):
        self._sent = []
        yield
        self.before_commit(self._sent)
        for name, key, value in self._sent:
            self.topics[name].append((key, value))
        self.offsets[position.topic] = position.offset
        self.commits += 1
        self.after_commit(self._sent)

    def send(self, name, key, value, partition=-1):
        self._sent.append((name, key, value))

    def send_invoices(self, messages, trace_id):
        self._sent += [("invoices", key.decode(), value) for key, value, _ in messages]
