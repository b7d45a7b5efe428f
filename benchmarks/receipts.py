"""What receipts cost: beside 0.2.0, which has none, and when a partition holds millions."""

import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.previous_release import unpack
from benchmarks.service import CARRIERS, PARTITIONS, Bench, deployed
from freightfeed.delivery.state.entries import POSITION, Position
from freightfeed.delivery.state.receipts import RECEIPTS, PageWriter
from freightfeed.kafka.layout import partition_of
from tests.harness.batches import batch
from tests.harness.deployment import Replica

_DAYS = 730


def receipts(cluster, scale, rounds=11):
    """Both run side by side, and take turns with the same files. Today's has a million receipts."""
    workloads = {
        "Batches": [batch(f"b{number}", int(5000 * scale) + 1) for number in range(6)],
        "One-invoice files": [batch(f"s{number:05}") for number in range(int(2000 * scale) + 1)],
    }
    with _previous(cluster) as old, deployed(cluster, "DEMO") as deployment:
        for carrier in CARRIERS:
            _store_receipts(deployment, carrier, int(1e6 * scale / len(CARRIERS)), 1000)
        new = Bench(deployment, deployment.start().ready())
        for name, files in workloads.items():
            runs = []
            for number in range(2 + rounds):  # They take turns at going first.
                order = 1 if number % 2 else -1
                runs.append([each.run(each.store(files)) for each in (old, new)[::order]][::order])
            runs = runs[2:]  # The broker compiles itself, and the baselines are learned.
            rates = [then[0] / now[0] for then, now in runs]
            cpu = median(now[1] / then[1] for then, now in runs)
            print(
                f"{name}: {median(rates):.1%} of 0.2.0's rate "
                f"(from {min(rates):.0%} to {max(rates):.0%}), with {cpu:.1%} of its CPU time"
            )


def restore(cluster, scale):
    """From the start of the process until the partition has published a file."""
    for count, per_file in (
        (int(5e6 * scale), 1000),
        (int(5e6 * scale), 20),
        (int(1e6 * scale), 1),
    ):
        with deployed(cluster, "DEMO") as deployment:
            _store_receipts(deployment, CARRIERS[0], count, per_file)
            started = time.monotonic()
            bench = Bench(deployment, deployment.start())
            bench.run(bench.store([batch("first")]), CARRIERS[:1])
            seconds = time.monotonic() - started
            files = (Path(f"/proc/{bench.replica.process.pid}/fd")).iterdir()
            disk = sum(
                f.stat().st_size for f in files if str(deployment.spool) in str(f.readlink())
            )
            print(
                f"{count:,} receipts, {per_file:,} to a file: ready in {seconds:.1f} s, "
                f"peak resident {bench.resident_mb('VmHWM'):.0f} MB, "
                f"{disk / 1e6:.0f} MB on the spool disk"
            )


@contextmanager
def _previous(cluster):
    with TemporaryDirectory() as folder, deployed(cluster, "DEMO") as deployment:
        unpack("0.2.0", Path(folder))
        env = deployment.env | {"PYTHONPATH": f"{folder}/consumer"}
        command = [sys.executable, "-m", "freightfeed", "run"]
        deployment.replicas.append(Replica(command, env, deployment.folder / "previous.log"))
        yield Bench(deployment, deployment.replicas[0].ready())


def _store_receipts(deployment, carrier, count, per_file):
    """As two years of files would leave them. A file's bills are from the four weeks before it."""
    random, now = Random(carrier), datetime.now(UTC)
    topic, partition = deployment.topic("state"), partition_of(carrier, PARTITIONS)

    def send(key, value):
        while len(deployment.producer) > 10_000:
            deployment.producer.poll(0.01)
        deployment.producer.produce(topic, value, key, partition)

    for first in range(0, count, per_file):
        pages, identity = [], random.randbytes(12).hex()
        writer = PageWriter(pages.append, now, carrier=carrier, mapping_version="0" * 12)
        for number in range(per_file):
            day = 20_000 + _DAYS * first // count - random.randrange(28)
            record = (
                [number],
                [f"{identity[:16]}.{number}"],
                [f"{first + number:09}"],
                [None],
                [True],
            )
            writer.add(record, [(day.to_bytes(2) + random.randbytes(14), number)])
        writer.flush()
        for number, page in enumerate(pages):
            send(f"{RECEIPTS}{identity}/{number}", page)
    send(POSITION, Position(offset=0, has_receipts=True).dump())
    assert deployment.producer.flush(600) == 0
