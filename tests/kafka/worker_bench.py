"""A worker lane that a test steps by hand, with real files and no broker or pool."""

import os
import threading
from collections import Counter, defaultdict
from datetime import timedelta
from types import SimpleNamespace

from freightfeed.avro.framing import Framing
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.files.prepare import Preparer
from freightfeed.delivery.state.entries import Waiting
from freightfeed.delivery.state.work import Announced, Command, Decision
from freightfeed.health import Health
from freightfeed.kafka.lanes.lane import Incoming, LaneContext
from freightfeed.kafka.lanes.worker import WorkerContext, WorkerLane
from freightfeed.limits import SMALL_BYTES
from freightfeed.mapping.registry import Carriers
from freightfeed.metrics import Metrics
from freightfeed.settings import Settings
from freightfeed.sources import Sources
from freightfeed.sources.root_watch import RootWatch
from freightfeed.subscriber import Decoder
from tests.harness.batches import batch
from tests.harness.deployment import wait_for
from tests.harness.desk import read_here
from tests.harness.extraction import mapping_of
from tests.harness.memory_broker import MemoryBroker, StoppedClock
from tests.harness.programs import CHECKOUT

GRACE, AHEAD = 10, 3
DEMO = (CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml").read_text()


class WorkerBench:
    """A file's name is its trace id, and starts with its carrier's letter."""

    def __init__(self, folder):
        self.roots = {name: folder / name for name in ("near", "far")}
        for root in self.roots.values():
            root.mkdir()
        self.broker, self.clock = MemoryBroker(), StoppedClock()
        self.reads = Counter()
        self.gates = {}
        """By name: reading the file lasts until this event is set."""
        self.faults = defaultdict(list)
        """By name: what the next readings raise."""
        self.turn = threading.Lock()
        self.sources = Sources(list(map(str, self.roots.values())), Settings())
        self.watch = RootWatch(self.sources, self.clock)
        self._decoder = Decoder()
        carriers = Carriers(dict.fromkeys("ABCDEFGHIJKLMNOPQRST", mapping_of(DEMO)))
        self.registry = SimpleNamespace(carriers=carriers, catch_up=lambda: None)
        self.restart()

    def deploy(self, carrier, text):
        mappings = self.registry.carriers.mappings | {carrier: mapping_of(text)}
        self.metrics.set_carriers(mappings)
        self.registry.carriers = Carriers(mappings)

    def restart(self):
        """As after kill -9: a new lane, which knows only what the broker has."""
        self.metrics = Metrics(self.registry.carriers.mappings)
        self.health = Health(self.metrics, 300, self.sources.roots, self.clock)
        self.health.awaited.clear()
        shared = LaneContext(
            broker=self.broker,
            settings=Settings(),
            clock=self.clock,
            metrics=self.metrics,
            health=self.health,
            work_partitions=1,
            fail=None,
        )
        preparer = Preparer(
            storage=self.sources,
            read=self._read,
            clock=self.clock,
            grace=timedelta(seconds=GRACE),
        )
        self.turn = threading.Lock()
        shop = WorkerContext(
            preparer=preparer,
            registry=self.registry,
            outage_at=self.watch.outage_at,
            ahead=AHEAD,
            framing=Framing.single_object(),
            suspects_turn=self.turn,
        )
        self.lane, self._offered = WorkerLane(shop, shared, 0), 0
        self.metrics.gauge_sources.append(self.lane.readings)

    def close(self):
        self.lane.close(crashed=False)
        for gate in self.gates.values():
            gate.set()

    def _read(self, job, progress):
        name = job.provenance.audit_trace_id
        self.reads[name] += 1
        while name in self.gates and not self.gates[name].wait(0.01):
            progress()
        if self.faults[name]:
            raise self.faults[name].pop(0)
        return read_here(job, progress)

    def store(self, name, content=None, root="near", age=0):
        path = self.roots[root] / "new"
        path.write_bytes(batch(name) if content is None else content)
        os.utime(path, (self.clock.now().timestamp() - age,) * 2)
        path.rename(path.with_name(name))

    def announce(self, name, root="near", **more):
        uri, now = str(self.roots[root] / name), self.clock.now()
        arrival = Arrival(uri=uri, carrier=name[0], **{"audit_trace_id": name} | more)
        item = Announced(origin=name, sent_at=now, routed_at=now, arrival=arrival, event=b"{}")
        self.broker.topics["work"].append((name[0], item.dump()))

    def deliver(self, *names, root="near", slow=False, invoices=1, large=False):
        for name in names:
            if slow:
                self.gates[name] = threading.Event()
            self.store(name, batch(name, invoices) + b"\n" * SMALL_BYTES * large, root)
            self.announce(name, root)

    def command(self, action, name, **more):
        [identity] = {d["delivery_id"] for d in self.deliveries() if d["audit_trace_id"] == name}
        decision = Decision(action=action, by="test", at=self.clock.now())
        command = Command(id=f"{action}-{name}", decision=decision, delivery_id=identity, **more)
        self.broker.topics["work"].append((name[0], command.dump()))

    def step(self):
        for _, value in self.broker.topics["work"][self._offered :]:
            self.lane.offer(Incoming(self._offered, self.clock.now().timestamp(), value))
            self._offered += 1
        self.lane.step()

    def run_until(self, condition, tick=0.0):
        """The clock moves on by `tick` with each step."""

        def has_come():
            self.step()
            self.clock.advance(tick)
            return condition()

        wait_for(has_come, 30)

    def finish(self, count, tick=0.0):
        """Run until there are this many outcomes, and give them as `name` or `name: cause`."""
        self.run_until(lambda: len(self.broker.topics["deliveries"]) >= count, tick)
        return self.outcomes()

    def deliveries(self):
        values = (value for _, value in self.broker.topics["deliveries"])
        return [self._decoder.decode(value, "deliveries") for value in values]

    def outcomes(self):
        return [
            f"{d['audit_trace_id']}: {d['reason'] or d['outcome']}".removesuffix(": published")
            for d in self.deliveries()
        ]

    def aside(self):
        state = dict(self.broker.topics["state"])
        stored = (value for key, value in state.items() if key.startswith("waiting/") and value)
        return sorted(map(Waiting.model_validate_json, stored), key=lambda each: each.offset)

    def invoices(self):
        return [key for key, _ in self.broker.topics["invoices"]]

    def metric(self, name, **labels):
        return self.metrics.registry.get_sample_value(f"freightfeed_{name}", labels)
