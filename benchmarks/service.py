"""The running service on a real broker, which shares the machine with it."""

import gzip
import re
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from random import Random
from statistics import mean, median, quantiles
from tempfile import TemporaryDirectory

import psutil
from confluent_kafka import Consumer, TopicPartition

from benchmarks import linearity, streaming_pass, workloads
from benchmarks.memory import resident_mb
from freightfeed.kafka.layout import partition_of
from freightfeed.subscriber import Decoder
from tests.harness.batches import END, START, batch, invoice
from tests.harness.deployment import Deployment

PARTITIONS = 6
_NAMES = [f"C{number}" for number in range(100)]
CARRIERS = list({partition_of(name, PARTITIONS): name for name in _NAMES}.values())
"""One on each partition."""
_HOUR = 3600
_WARM_UP = {
    "DEMO": batch("warm-up"),
    "ubl": workloads.ubl_invoice(0),
    "x12": workloads.raw_interchange(0, 1),
    "edifact": workloads.edifact_interchange(0, 1),
}


class Bench:
    def __init__(self, deployment, replica):
        self.deployment = deployment
        self.replica = replica
        self._sent = self._logged = 0
        self._events, self._stored = Counter(), Counter()

    @property
    def processes(self):
        return [psutil.Process(self.replica.process.pid), *self.replica.children()]

    def cpu(self):
        return sum(sum(process.cpu_times()[:4]) for process in self.processes)

    def store(self, contents):
        names = [f"{time.time_ns()}-{number}.xml" for number in range(len(contents))]
        for name, content in zip(names, contents, strict=True):
            # Bytes that come again would be a duplicate, and their invoices would be repeats.
            times = self._stored[hash(content)]
            padding = b"\n" * times
            if padding and content.startswith(b"\x1f\x8b"):
                padding = gzip.compress(padding)
            self._stored[hash(content)] += 1
            content = content.replace(b"<InvoiceID>", b"<InvoiceID>%d/" % times)
            (self.deployment.inbox / name).write_bytes(content + padding)
        return names

    def announce(self, name, carriers=CARRIERS):
        carrier, partition = carriers[self._sent % len(carriers)], self._sent % PARTITIONS
        event = f'{{"uri": "{self.deployment.inbox / name}", "carrier": "{carrier}"}}'
        self.deployment.producer.produce(
            self.deployment.topic("arrivals"), event, partition=partition
        )
        self._sent += 1

    def run(self, names, carriers=CARRIERS, outcome="published"):
        """Wall and CPU seconds until all have the outcome."""
        started, cpu = time.monotonic(), self.cpu()
        for name in names:
            self.announce(name, carriers)
        self.deployment.producer.flush()
        self.finish(outcome)
        return time.monotonic() - started, self.cpu() - cpu

    def finish(self, outcome):
        deadline = time.monotonic() + _HOUR
        while sum(self._count_events()[name] for name in {"published", outcome}) < self._sent:
            assert not self._events.keys() & {"held", "quarantined", "duplicate", "stopped"} - {
                outcome
            }
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def _count_events(self):
        """From the log's new lines, since scraping or rereading would cost the service time."""
        with self.replica.log_file.open("rb") as log:
            log.seek(self._logged)
            lines = log.read().rpartition(b"\n")[0]
        self._logged += len(lines)
        self._events.update(re.findall(r'"event": "(\w+)"', lines.decode()))
        return self._events

    def resident_mb(self, figure="VmRSS"):
        """Summed over the processes, so the libraries that they share count for each."""
        return sum(resident_mb(process.pid, figure) for process in self.processes)


@contextmanager
def deployed(cluster, mapping):
    with (
        TemporaryDirectory() as folder,
        Deployment(cluster, folder, PARTITIONS, quiet=True) as deployment,
    ):
        for carrier in CARRIERS:
            deployment.add_carrier(carrier, f"extends: {mapping}\n")
        del deployment.env["FREIGHTFEED_KAFKA__SESSION_TIMEOUT_MS"]
        del deployment.env["FREIGHTFEED_KAFKA__HEARTBEAT_INTERVAL_MS"]
        yield deployment


@contextmanager
def running(cluster, mapping, carriers=(), **settings):
    """`carriers` are more ids, each with its mapping's text."""
    with deployed(cluster, mapping) as deployment:
        for carrier, text in carriers:
            deployment.add_carrier(carrier, text)
        bench = Bench(deployment, deployment.start(**settings).ready())
        bench.run(bench.store([_WARM_UP[mapping]] * PARTITIONS))
        yield bench


def large_file(cluster, scale, rounds=11):
    workload = workloads.uniform(int(30_000 * scale))
    with running(cluster, "DEMO") as bench:
        runs = [
            (
                linearity.seconds(streaming_pass.read, workload),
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
            memory.append(f"{bench.resident_mb():.0f}")
    print(
        f"One-invoice files: {count / sum(walls):.0f} a second, "
        f"{count / sum(cpus):.0f} per CPU second"
    )
    # A baseline is learned from 1,000 records, so only the last quarter is free of that work.
    print(f"Files a second in each quarter: {', '.join(f'{count / 4 / w:.0f}' for w in walls)}")
    print(f"Resident MB after each quarter of {count:,} files: {', '.join(memory)}")


def latency(cluster, scale):
    with running(cluster, "ubl") as bench:
        print(f"Delay at 10 files a second: {_spread(_delays(bench, int(600 * scale)))}")


def bystanders(cluster, scale):
    """Small files beside files that only look small, and then SIGTERM."""
    slow = (
        "record: I\nrequired: []\nfields: {invoice_id: 'X[preceding-sibling::X[position() > .]]'}"
    )
    slow_file = f"<I>{''.join(f'<X>{n + 10**6}</X>' for n in range(20_000))}</I>".encode()
    packed = gzip.compress(f"{START}{invoice('P', Random(0)) * 90_000}{END}".encode())
    carriers = {"PACKED": "extends: DEMO\n", "SLOW": slow}
    with running(cluster, "ubl", carriers.items()) as bench:
        for carrier, content in (("PACKED", packed), ("SLOW", slow_file)):
            for name in bench.store([content] * 8):
                bench.announce(name, [carrier])
        delays, busy = (
            _delays(bench, int(300 * scale), "deliveries"),
            partition_of("PACKED", PARTITIONS),
        )
        for where, is_shared in (("the packed ones' partition", True), ("others", False)):
            some = [d for d in delays if (partition_of(d[0], PARTITIONS) == busy) == is_shared]
            print(f"Delay beside packed and slow files, on {where}: {_spread(some)}")
        started = time.monotonic()
        bench.replica.stop()
        print(f"SIGTERM while they are read: {time.monotonic() - started:.1f} s")


def _delays(bench, count, topic="invoices", per_second=10):
    """From sending each event until a read_committed subscriber has its message, by carrier."""
    names = bench.store(workloads.small_ubl(count + 1).files[1:])
    decode, topic = partial(Decoder().decode, topic=topic), bench.deployment.topic(topic)
    options = {"bootstrap.servers": bench.deployment.cluster.bootstrap, "group.id": "bench"}
    subscriber = Consumer(options | {"isolation.level": "read_committed"})
    subscriber.assign([TopicPartition(topic, number, 0) for number in range(PARTITIONS)])
    while subscriber.consume(10_000, 1):  # What was there before.
        pass
    sent, delays, started = {}, [], time.monotonic()
    while len(delays) < count:
        if len(sent) < count and time.monotonic() > started + len(sent) / per_second:
            name = names[len(sent)]
            sent[name] = time.monotonic()
            bench.announce(name)
        for message in subscriber.consume(1, 0.002):
            now, record = time.monotonic(), decode(message.value())
            if (name := record.get("source", record)["uri"].rpartition("/")[2]) in sent:
                delays.append((record["carrier"], now - sent[name]))
        assert time.monotonic() < started + _HOUR
    subscriber.close()
    return delays


def _spread(delays):
    cuts = quantiles((1000 * seconds for _, seconds in delays), n=100, method="inclusive")
    return f"median {cuts[49]:.0f} ms, 99th percentile {cuts[98]:.0f} ms"


def pool(cluster, scale, rounds=11):
    invoices = int(10_000 * scale)
    files = [batch(f"s{number}", invoices) for number in range(10)]
    with running(cluster, "DEMO", pool_size=1) as one, running(cluster, "DEMO") as whole:
        runs = [
            [bench.run(bench.store(files), CARRIERS[:1])[0] for bench in (one, whole)]
            for _ in range(2 + rounds)
        ][2:]  # The broker spends the first on compiling itself, with the same cores.
        size, memory = whole.replica.metric("pool_size"), whole.resident_mb("VmHWM")
    gains = [one / whole for one, whole in runs]
    rates = [invoices * len(files) / median(walls) for walls in zip(*runs, strict=True)]
    print(
        f"One carrier's invoices a second: {rates[0]:,.0f} with a pool of 1, {rates[1]:,.0f} with "
        f"{size:.0f} ({median(gains):.2f} times, from {min(gains):.2f} to {max(gains):.2f}), "
        f"in {memory:.0f} MB"
    )


def carriers(cluster, scale):
    names = [f"K{number}" for number in range(int(500 * scale))]
    with deployed(cluster, "ubl") as deployment:
        for name in names:
            deployment.add_carrier(name, f"extends: ubl\nscac: {name}\n")
        started = time.monotonic()
        bench = Bench(deployment, deployment.start().ready())
        ready = time.monotonic() - started
        bench.run(bench.store(workloads.small_ubl(3 * len(names)).files), names)
        print(
            f"{len(names)} carriers: ready in {ready:.1f} s, "
            f"{bench.resident_mb('VmHWM'):.0f} MB after three files from each"
        )


def open_files(cluster, scale):
    """Files that are quarantined one at a time, each in a transaction of its own."""

    def further_ms():
        names = bench.store([cut] * 200)
        return 1000 * mean(bench.run([name], one, "quarantined")[1] for name in names)

    cut, one, count = b"<Batch>", CARRIERS[:1], int(20_000 * scale)
    with running(cluster, "DEMO", grace_seconds=0) as bench:
        before = further_ms()
        bench.run(bench.store([cut] * count), one, "quarantined")
        print(f"CPU for an open file: {before:.1f} ms, and {further_ms():.1f} ms after {count:,}")


def memory(cluster, scale):
    for size in (int(200e6 * scale), int(2e9 * scale)):
        _one_file(cluster, "DEMO", partial(workloads.write_batch, size=size))


def containers(cluster, scale):
    for count in (int(5000 * scale), int(50_000 * scale)):
        _one_file(cluster, "ubl", partial(workloads.write_zip, count=count))
    for size in (int(50e6 * scale), int(500e6 * scale)):
        _one_file(cluster, "x12", partial(workloads.write_interchanges, size=size))
        edifact = partial(workloads.write_interchanges, interchange=workloads.edifact_interchange)
        _one_file(cluster, "edifact", partial(edifact, size=size))


def _one_file(cluster, mapping, write):
    with running(cluster, mapping) as bench:
        file = bench.deployment.inbox / "large"
        count = write(file)
        wall, cpu = bench.run([file.name])
        assert bench.replica.metric("invoices_total") == count + PARTITIONS
        print(
            f"{mapping}, {file.stat().st_size / 1e6:,.0f} MB, {count:,} invoices: {wall:.0f} s, "
            f"{1e6 * cpu / count:,.0f} µs of CPU each, "
            f"peak resident {bench.resident_mb('VmHWM'):.0f} MB"
        )
