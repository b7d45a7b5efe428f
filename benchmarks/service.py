"""The running service on a real broker, which shares the machine with it."""

import re
import time
from collections import Counter
from contextlib import contextmanager
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from confluent_kafka import Consumer, TopicPartition

from benchmarks import contenders, core, workloads
from freightfeed.kafka.router import partition_of
from tests.harness.batches import batch
from tests.harness.deployment import Deployment, wait_for

PARTITIONS = 6
_NAMES = [f"C{number}" for number in range(100)]
CARRIERS = list({partition_of(name, PARTITIONS): name for name in _NAMES}.values())
"""One on each partition."""
_HOUR = 3600


class Bench:
    def __init__(self, deployment, replicas):
        self.deployment = deployment
        self.replicas = replicas
        self.processes = [psutil.Process(replica.process.pid) for replica in replicas]
        self._sent = 0
        self._events = Counter()
        self._logged = {replica.log_file: 0 for replica in replicas}

    def cpu(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def store(self, contents):
        names = [f"{time.time_ns()}-{number}.xml" for number in range(len(contents))]
        for name, content in zip(names, contents, strict=True):
            (self.deployment.inbox / name).write_bytes(content)
        return names

    def announce(self, name):
        carrier, partition = CARRIERS[self._sent % len(CARRIERS)], self._sent % PARTITIONS
        event = f'{{"uri": "{self.deployment.inbox / name}", "carrier": "{carrier}"}}'
        self.deployment.producer.produce(
            self.deployment.topic("arrivals"), event, partition=partition
        )
        self._sent += 1

    def run(self, names):
        """Wall and CPU seconds until all are published."""
        started, cpu = time.monotonic(), self.cpu()
        for name in names:
            self.announce(name)
        self.deployment.producer.flush()
        self.finish()
        return time.monotonic() - started, self.cpu() - cpu

    def finish(self):
        deadline = time.monotonic() + _HOUR
        while self._count_events()["published"] < self._sent:
            assert not self._events.keys() & {"held", "quarantined", "stopped"}
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def _count_events(self):
        """From the logs' new lines, since scraping or rereading would cost the service time."""
        for path, start in self._logged.items():
            with path.open("rb") as log:
                log.seek(start)
                lines = log.read().rpartition(b"\n")[0]
            self._logged[path] += len(lines)
            self._events.update(re.findall(r'"event": "(\w+)"', lines.decode()))
        return self._events

    def peak_mb(self):
        with open(f"/proc/{self.processes[0].pid}/status") as status:  # noqa: PTH123
            return next(int(row.split()[1]) for row in status if "VmHWM" in row) * 1024 / 1e6


@contextmanager
def running(cluster, mapping, replicas=1):
    with (
        TemporaryDirectory() as folder,
        Deployment(cluster, folder, PARTITIONS, quiet=True) as deployment,
    ):
        for carrier in CARRIERS:
            deployment.add_carrier(carrier, f"extends: {mapping}\n")
        del deployment.env["FREIGHTFEED_KAFKA__SESSION_TIMEOUT_MS"]
        del deployment.env["FREIGHTFEED_KAFKA__HEARTBEAT_INTERVAL_MS"]
        started = [deployment.start() for _ in range(replicas)]
        share = 2 * PARTITIONS // replicas
        wait_for(
            lambda: all(r.get("/metrics")[1].count("\nfreightfeed_lag_") == share for r in started)
        )
        bench = Bench(deployment, started)
        sample = workloads.ubl_invoice(0) if mapping == "ubl" else batch("warm-up")
        bench.run(bench.store([sample] * PARTITIONS))
        yield bench


def large_file(cluster, scale, rounds=11):
    workload = workloads.uniform(int(30_000 * scale))
    with running(cluster, "DEMO") as bench:
        runs = [
            (
                core.seconds(contenders.freightfeed, workload),
                bench.run(bench.store(workload.files))[1],
            )
            for _ in range(rounds)
        ]
    rate = workload.invoices / median(served for _, served in runs)
    share = median(alone / served for alone, served in runs)
    print(f"Large file: {rate:,.0f} invoices per CPU second, {share:.0%} of the pass alone")


def small_files(cluster, scale):
    count = int(10_000 * scale)
    files = workloads.small_ubl(count).files
    with running(cluster, "ubl") as bench:
        walls, cpus, memory = [], [], []
        for quarter in range(4):
            wall, cpu = bench.run(bench.store(files[quarter::4]))
            walls.append(wall)
            cpus.append(cpu)
            memory.append(f"{bench.processes[0].memory_info().rss / 1e6:.0f}")
    print(
        f"One-invoice files: {count / sum(walls):.0f} a second, "
        f"{count / sum(cpus):.0f} per CPU second"
    )
    # A baseline is learned from 1,000 records, so only the last quarter is free of that work.
    print(f"Files a second in each quarter: {', '.join(f'{count / 4 / w:.0f}' for w in walls)}")
    print(f"Resident MB after each quarter of {count:,} files: {', '.join(memory)}")


def latency(cluster, scale, per_second=10):
    """From sending the event until a read_committed subscriber has the invoice."""
    count = int(600 * scale)
    with running(cluster, "ubl") as bench:
        names = bench.store(workloads.small_ubl(count + 1).files[1:])
        topic = bench.deployment.topic("invoices")
        options = {"bootstrap.servers": cluster.bootstrap, "group.id": "bench"}
        subscriber = Consumer(options | {"isolation.level": "read_committed"})
        subscriber.assign([TopicPartition(topic, number, 0) for number in range(PARTITIONS)])
        subscriber.consume(PARTITIONS, 30)
        sent, delays, started = {}, [], time.monotonic()
        while len(delays) < count:
            if len(sent) < count and time.monotonic() > started + len(sent) / per_second:
                name = names[len(sent)]
                sent[f"U-{len(sent) + 1}"] = time.monotonic()
                bench.announce(name)
            if (message := subscriber.poll(0.002)) is not None:
                delays.append(time.monotonic() - sent[message.key().decode().partition(":")[2]])
            assert time.monotonic() < started + _HOUR
        subscriber.close()
    cuts = [cut * 1000 for cut in quantiles(delays, n=100, method="inclusive")]
    print(
        f"Delay at {per_second} files a second: median {cuts[49]:.0f} ms, "
        f"99th percentile {cuts[98]:.0f} ms"
    )


def scaling(cluster, scale, rounds=3):
    invoices = int(10_000 * scale)
    files = [batch(f"s{number}", invoices) for number in range(PARTITIONS)]
    with running(cluster, "DEMO", 1) as one, running(cluster, "DEMO", 2) as two:
        runs = [[bench.run(bench.store(files))[0] for bench in (one, two)] for _ in range(rounds)]
    rates = [invoices * len(files) / median(walls) for walls in zip(*runs, strict=True)]
    print(
        f"Invoices a second: {rates[0]:,.0f} with one replica, "
        f"{rates[1]:,.0f} with two ({rates[1] / rates[0]:.2f} times)"
    )


def memory(cluster, scale):
    for size in (int(200e6 * scale), int(2e9 * scale)):
        with running(cluster, "DEMO") as bench:
            count = workloads.write_batch(bench.deployment.inbox / "large.xml", size)
            wall, _ = bench.run(["large.xml"])
            assert bench.replicas[0].metric("invoices_total") == count + PARTITIONS
            print(
                f"{size / 1e6:,.0f} MB, {count:,} invoices: {wall:.0f} s, "
                f"peak resident {bench.peak_mb():.1f} MB"
            )
