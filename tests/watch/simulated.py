"""Years of a watched folder in no time: real scans, of storage and a service that are in memory."""

import hashlib
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.identity import delivery_id, unread_delivery_id
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.sources.folder import Folder
from freightfeed.sources.location import Location
from freightfeed.sources.store import Listed, OpenFile, changed
from freightfeed.watch.entries import dump, load
from freightfeed.watch.scan import Scan, WatchOptions
from freightfeed.watch.topics import Outcomes

ROOT = "file:///inbox/"
REMEMBER, KEEP = timedelta(days=90), timedelta(days=730)
MOST_BYTES = 100


class Site:
    """Stands for the folder, the topics and the service. A file's bytes are its one invoice.

    Each scan is a restart: it knows only what was stored. SFTP has no `changed_at`.
    """

    prefix, location = "", Location("file", "/inbox")
    has_changed = Folder.has_changed

    def __init__(self, keeps_change_times):
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.files, self.denied, self.reads = {}, set(), 0
        self.state, self.events, self.routed, self.first_event = {}, [], 0, 0
        self.known, self.decided, self.receipts, self.payable = {}, [], [], []
        self.changes_when_opened = self.changes_when_read = False
        self.is_serving, self.crashes_before_storing = True, False
        self._keeps_change_times = keeps_change_times

    @property
    def announced(self):
        return [arrival.uri.removeprefix(ROOT) for arrival in self.events]

    def wait(self, **time):
        self.now += timedelta(**time)
        for identity, entry in list(self.known.items()):
            if not entry.is_open and entry.since < self.now - REMEMBER:
                del self.known[identity]
        self.decided = [d for d in self.decided if d.decided_at >= self.now - REMEMBER]
        self.receipts = [d for d in self.receipts if d.decided_at >= self.now - KEEP]

    def expire_events(self):
        self.routed = self.first_event = len(self.events)

    def put(self, name, content, days_old=0):
        self.wait(seconds=1)
        self.files[name] = (content, self.now - timedelta(days=days_old), self.now)

    def move(self, name, to):
        self.wait(seconds=1)
        self.files[to] = (*self.files.pop(name)[:2], self.now)

    def scan(self, pattern=r"^(?P<carrier>[^/]+)/", settle=0, first_scan=None):
        """The state of each file that has no outcome and was not just announced."""
        self.wait(seconds=1)
        self.entries = {key: load(key, value) for key, value in self.state.items()}
        self.retained = {0: range(self.first_event, len(self.events))}
        self.outcomes = Outcomes()
        for delivery in (*self.decided, *(entry.delivery for entry in self.known.values())):
            self.outcomes.note(delivery)
        self.outcomes.with_receipts |= {d.delivery_id for d in self.receipts}
        options = WatchOptions(
            carrier=None,
            key_pattern=re.compile(pattern),
            ignore=("*.tmp",),
            settle=timedelta(seconds=settle),
            remember=REMEMBER,
            keep=KEEP,
            max_file_bytes=MOST_BYTES,
        )
        scan = Scan(self, options, self, self.now, first_scan or self.now, lambda: None)
        try:
            scan.run(self._listing())
        finally:
            self.serve()
        return {f.uri.removeprefix(ROOT): f.state for f in scan.pending if f.state != "new"}

    def submit(self, name, carrier="DEMO"):
        content = self.files[name][0]
        sha256 = hashlib.sha256(content).hexdigest()
        self.announce([Arrival(uri=ROOT + name, carrier=carrier, sha256=sha256, size=len(content))])
        self.serve()

    def serve(self):
        while self.is_serving and self.routed < len(self.events):
            self.wait(seconds=1)
            self._take_in(self.events[self.routed])
            self.routed += 1

    def discard_all(self):
        for identity, entry in self.known.items():
            if entry.is_open:
                delivery = entry.delivery.model_copy(update={"outcome": Outcome.DISCARDED})
                self.known[identity] = Entry(delivery=delivery, since=self.now)
                self.decided.append(delivery)

    def uri_of(self, file):
        return ROOT + file.name

    @contextmanager
    def open(self, file):
        if file.problem or file.name in self.denied:
            raise Refusal(Reason.UNREADABLE, "Permission denied")
        self.reads += 1
        stamp = file.stamp + "+" * self.changes_when_opened
        yield OpenFile(blocks=self._blocks(file), size=file.size, stamp=stamp)

    def announce(self, arrivals):
        self.events += arrivals
        return [(0, offset) for offset in range(len(self.events) - len(arrivals), len(self.events))]

    def store(self, values, *, delete=False):
        if self.crashes_before_storing:
            self.crashes_before_storing = False
            raise Outage("broker", "it takes no messages")
        for value in values:
            self.state.pop(value.key, None)
            self.state |= {} if delete else {value.key: dump(value)}

    def _blocks(self, file):
        yield self.files[file.name][0]
        if self.changes_when_read:
            self.changes_when_opened = True
            raise changed()

    def _listing(self):
        closed = tuple(name for name in self.denied if name.endswith("/"))
        listing = [Listed(name=name, problem="Permission denied") for name in closed]
        for name, (content, modified_at, changed_at) in self.files.items():
            changed_at = changed_at if self._keeps_change_times else None
            times = {"modified_at": modified_at, "changed_at": changed_at}
            if not name.startswith(closed):
                stamp = f"{len(content)} {modified_at} {changed_at}"
                listing.append(Listed(name=name, size=len(content), stamp=stamp, **times))
        return listing

    def _take_in(self, arrival):
        content = self.files.get(arrival.uri.removeprefix(ROOT), [None])[0]
        is_read = content is not None and hashlib.sha256(content).hexdigest() == arrival.sha256
        is_read = is_read and len(content) <= MOST_BYTES
        whole = (e.delivery for e in self.known.values() if e.delivery.was_whole)
        if is_read and (arrival.carrier, arrival.sha256) in {(d.carrier, d.sha256) for d in whole}:
            facts = {"outcome": "duplicate"}
        elif is_read and arrival.carrier.isupper() and not content.startswith(b"bad"):
            facts = {"outcome": "published", "mapping_version": "1"}
        else:
            facts = {"outcome": "quarantined"}
        identity = delivery_id(arrival.carrier, arrival.uri, arrival.sha256)
        delivery = Delivery(
            delivery_id=identity if is_read else unread_delivery_id(arrival, arrival.uri),
            carrier=arrival.carrier,
            audit_trace_id="t",
            arrival=arrival,
            origin="o",
            uri=arrival.uri,
            sha256=arrival.sha256 if is_read else None,
            size=len(content) if is_read else None,
            arrived_at=self.now,
            decided_at=self.now,
            **facts,
        )
        self.decided.append(delivery)
        if delivery.outcome != "duplicate":
            self.known[delivery.delivery_id] = Entry(delivery=delivery, since=self.now)
        if delivery.outcome == "published":
            self.receipts.append(delivery)
            first = next(
                d
                for d in self.receipts
                if (d.carrier, d.sha256) == (arrival.carrier, arrival.sha256)
            )
            if first.delivery_id == delivery.delivery_id:
                self.payable.append(content)
