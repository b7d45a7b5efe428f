"""The console, on topics that hold 500 carriers and 100,000 deliveries.

The service would need minutes to make those, so they are copies of its real entries, written
straight to the topics.
"""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import workloads
from benchmarks.memory import resident_mb
from freightfeed.avro.framing import Framing
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.state import entries
from freightfeed.kafka.layout import partition_of
from freightfeed.shape.rates import Rate
from tests.harness.batches import batch
from tests.harness.console import Console
from tests.harness.deployment import Deployment, wait_for
from tests.harness.desk import Desk
from tests.harness.extraction import mapping_of

PARTITIONS, ROUNDS, DAYS = 6, 11, 30
_OPEN_SHARE, _MOST_PATHS = 0.05, 6000


def console(cluster, scale):
    carriers = [f"C{number:03}" for number in range(max(2, int(500 * scale)))]
    count = int(100_000 * scale)
    with (
        TemporaryDirectory() as folder,
        Deployment(cluster, folder, PARTITIONS, quiet=True) as deployment,
    ):
        for carrier in carriers:
            deployment.add_carrier(carrier, "extends: ubl\n")
        held, open_files = fill(deployment, carriers, count)
        started = time.monotonic()
        with Console(deployment.env) as site:
            catching_up = _until_caught_up(site)
            print(
                f"console: {len(carriers)} carriers, {count:,} deliveries, {open_files:,} open; "
                f"caught up in {time.monotonic() - started:.0f} s, "
                f"while its slowest overview took {catching_up * 1000:.0f} ms"
            )
            [one_cause, *_] = site.get("/").find("//a/@href[contains(., 'cause=')]")
            pages = {
                "overview": "/",
                "carrier": f"/carriers/{carriers[1]}",
                f"carrier with {_MOST_PATHS:,} paths": f"/carriers/?id={carriers[0]}&days=90",
                "held delivery": f"/deliveries/{held}",
                "causes": "/causes",
                "files of one cause": one_cause,
                "search, no match": "/search?q=nothing",
                "search, one match": "/search?q=trace-0000000",
                "search, an encoded address": "/search?q=file:///inbox/a%2520b.xml",
                "search, all match": "/search?q=.xml",
                "deliveries, last page": f"/search?page={count // 100}",
            }
            for name, path in pages.items():
                times = [_seconds(site, path) * 1000 for _ in range(ROUNDS)]
                print(f"  {name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
            deployment.add_carrier(carriers[1], "extends: cii\n")
            slowest = max(_seconds(site, "/") for _ in range(ROUNDS))
            print(f"  overview, while the mappings load again: slowest {slowest * 1000:.0f} ms")
            _print_size(site.process.pid)


def _seconds(site, path):
    started = time.monotonic()
    assert site.get(path).status == 200
    return time.monotonic() - started


def _until_caught_up(site):
    times = []

    def is_current():
        time.sleep(4)  # As often as an open page asks.
        times.append(_seconds(site, "/"))
        return "No work is waiting" in (text := site.get("/").text) and "Catching up" not in text

    wait_for(is_current, 3600)
    return max(times)


def _print_size(pid):
    descriptors = (Path(f"/proc/{pid}/fd/{n}") for n in range(psutil.Process(pid).num_fds()))
    index = sum(path.stat().st_size for path in descriptors if path.is_file())
    print(f"  peak resident memory {resident_mb(pid):.0f} MB, temporary file {index / 1e6:.0f} MB")


def _originals(inbox):
    """A UBL baseline, and a published, a held and a quarantined entry."""
    with closing(Desk(inbox)) as desk:
        desk.carriers.mappings["UBL"] = mapping_of("extends: ubl")
        desk.deliver("ubl", workloads.ubl_invoice(0), carrier="UBL")
        files = (batch("a", 20), batch("b", 20).replace(b"Total", b"Cost"), batch("c", 20)[:900])
        made = [desk.deliver(f"{number}.xml", file) for number, file in enumerate(files)]
        return desk.ledger.baseline("UBL"), [desk.ledger.entry(d.delivery_id) for d in made]


def fill(deployment, carriers, count):
    """Returns a held delivery's id, and how many are open."""
    baseline, (published, *faulty) = _originals(deployment.inbox)
    framing, random, now = Framing.single_object(), Random(1), datetime.now(UTC)

    def send(topic, carrier, key, value):
        partition = partition_of(carrier, PARTITIONS)
        deployment.producer.produce(deployment.topic(topic), value, key, partition)

    for carrier in carriers:
        own = _widest(baseline) if carrier == carriers[0] else baseline
        send("state", carrier, entries.BASELINE + carrier, own.model_dump_json())
    held, open_files = None, 0
    for number in range(count):
        carrier, identity = carriers[number % len(carriers)], f"{random.getrandbits(96):024x}"
        entry = random.choice(faulty) if random.random() < _OPEN_SHARE else published
        at, records = now - timedelta(days=DAYS * (1 - number / count)), random.randint(1, 2000)
        facts = {"delivery_id": identity, "carrier": carrier, "arrived_at": at, "decided_at": at}
        facts |= {"uri": f"s3://inbox/{carrier}/{at:%Y/%m/%d}/invoices-{number}.xml"}
        facts |= {"audit_trace_id": f"trace-{number:07}", "records": records}
        facts |= {"flags": {"missing": records // 50, "unbalanced": records // 200}}
        delivery = entry.delivery.model_copy(update=facts)
        entry = entry.model_copy(update={"delivery": delivery, "since": at})
        send("state", carrier, entries.ENTRY + identity, entry.dump())
        if number >= count - len(carriers):
            send("state", carrier, entries.LATEST + carrier, delivery.dump())
        for topic, key, record in Effect(delivery=delivery, changes=entry.changes).events():
            send(topic, carrier, key, framing.encode(topic, record))
        held, open_files = identity if entry.changes else held, open_files + entry.is_open
        if number % 5000 == 0:
            deployment.producer.flush()
    assert deployment.producer.flush(600) == 0
    return held, open_files


def _widest(baseline):
    """With as many paths as a baseline can hold."""
    key = next(key for key in baseline.rates if key.startswith("path|"))
    paths, rate = dict(baseline.rates[key]), Rate().plus(1, 2)
    for number in range(_MOST_PATHS - len(paths)):
        paths[f"/Invoice/Extension{number // 10}" + f"/Part{number % 10}" * bool(number % 10)] = (
            rate
        )
    return baseline.model_copy(update={"rates": baseline.rates | {key: paths}})
