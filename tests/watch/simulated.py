"""Years of a watched folder in no time: real scans, of storage and a service that are in memory."""

import hashlib
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.limits import Limits
from freightfeed.sources.listing import Listed
from freightfeed.sources.location import Location
from freightfeed.sources.store import OpenFile
from freightfeed.watch.contents import Hasher
from freightfeed.watch.entries import dump, load
from freightfeed.watch.history import History
from freightfeed.watch.memory import Memory
from freightfeed.watch.outcomes import Outcomes
from freightfeed.watch.scan import Scan, WatchOptions

ROOT = "file:///inbox/"
REMEMBER = timedelta(days=90)


class Site:
    """Each scan is a restart: it knows only what was stored. SFTP has no `changed_at`."""

    prefix, location = "", Location("file", "/inbox")

    def __init__(self, keeps_change_times):
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.files, self.denied, self.reads = {}, set(), 0
        self.state, self.arrivals, self.published = {}, [], []
        self.entries, self.latest, self.outcomes = {}, {}, []
        self.first_deliveries, self.limits = {}, Limits()
        self.changes_when_opened = False
        self.is_serving, self.crashes_before_storing = True, False
        self._keeps_change_times = keeps_change_times

    def wait(self, **time):
        self.now += timedelta(**time)
        for identity, entry in list(self.entries.items()):
            if not entry.is_open and entry.since < self.now - REMEMBER:
                del self.entries[identity]
        self.outcomes = [d for d in self.outcomes if d.decided_at >= self.now - REMEMBER]

    def put(self, name, content, days_old=0):
        self.wait(seconds=1)
        self.files[name] = (content, self.now - timedelta(days=days_old), self.now)

    def move(self, name, to):
        self.files[to] = (*self.files.pop(name)[:2], self.now)

    def scan(self, pattern=r"^(?P<carrier>[^/]+)/", settle=0, first_scan=None):
        """The names of the files without an outcome that were not just announced, by state."""
        self.wait(seconds=1)
        memory, outcomes = Memory(), Outcomes()
        for key, value in self.state.items():
            memory.put(key, load(key, value))
        for identity, entry in self.entries.items():
            outcomes.note_entry(identity, entry)
        for delivery in (*self.outcomes, *self.latest.values()):
            outcomes.note(delivery)
        outcomes.latest |= self.latest
        options = WatchOptions(
            carrier=None,
            key_pattern=re.compile(pattern),
            ignore=("*.tmp",),
            settle=timedelta(seconds=settle),
            remember=REMEMBER,
        )
        outcomes.known_since |= self.first_deliveries
        scan = Scan(
            self,
            options,
            History(memory=memory, outcomes=outcomes, now=self.now, remember=REMEMBER),
            first_scan=first_scan or self.now,
            hasher=Hasher(self.limits, None, lambda: None),
            write=self._write,
            clock=Clock(),
        )
        try:
            scan.run(self._listing())
        finally:
            self.serve()
        return {f.uri.removeprefix(ROOT): f.state for f in scan.pending if f.state != "new"}

    def submit(self, name, carrier="DEMO"):
        sha256 = hashlib.sha256(self.files[name][0]).hexdigest()
        self.arrivals.append(Arrival(uri=ROOT + name, carrier=carrier, sha256=sha256))
        self.serve()

    def serve(self):
        while self.is_serving and self.arrivals:
            self.wait(seconds=1)
            self._take_in(self.arrivals.pop(0))

    def discard_all(self):
        for identity, entry in self.entries.items():
            if entry.is_open:
                delivery = entry.delivery.model_copy(update={"outcome": Outcome.DISCARDED})
                self.entries[identity] = Entry(delivery=delivery, since=self.now)
                self.outcomes.append(delivery)
                if self.latest[delivery.carrier].delivery_id == identity:
                    self.latest[delivery.carrier] = delivery

    def uri_of(self, file):
        return ROOT + file.name

    @contextmanager
    def open(self, file):
        if file.problem or file.name in self.denied:
            raise Refusal(Reason.UNREADABLE, "Permission denied")
        self.reads += 1
        stamp = file.stamp + "+" * self.changes_when_opened
        yield OpenFile(blocks=iter([self.files[file.name][0]]), size=file.size, stamp=stamp)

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

    def _write(self, arrivals, changes):
        self.arrivals += arrivals
        if self.crashes_before_storing:
            self.crashes_before_storing = False
            raise Outage("broker", "it takes no messages")
        for value, delete in changes:
            self.state.pop(value.key, None)
            self.state |= {} if delete else {value.key: dump(value)}

    def _take_in(self, arrival):
        content = self.files.get(arrival.uri.removeprefix(ROOT), [None])[0]
        is_read = content is not None and hashlib.sha256(content).hexdigest() == arrival.sha256
        whole = (e.delivery for e in self.entries.values() if e.delivery.was_whole)
        known = {(delivery.carrier, delivery.sha256) for delivery in whole}
        if (arrival.carrier, arrival.sha256) in known:
            facts = {"outcome": "duplicate"}
        elif is_read and arrival.carrier.isupper() and not content.startswith(b"bad"):
            facts = {"outcome": "published", "mapping_version": "1", "records": len(content)}
            self.published.append(content)
        else:
            facts = {"outcome": "quarantined"}
        delivery = Delivery(
            delivery_id=delivery_id(arrival.carrier, arrival.uri, arrival.sha256),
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
        self.outcomes.append(delivery)
        self.first_deliveries.setdefault(arrival.carrier, self.now)
        if delivery.outcome != "duplicate":
            self.entries[delivery.delivery_id] = Entry(delivery=delivery, since=self.now)
            self.latest[arrival.carrier] = delivery
