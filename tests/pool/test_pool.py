"""The pool with its real children. No broker takes part."""

import gzip
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial

import psutil
import pytest

from freightfeed.delivery.files.prepare import Job, ReaderDied
from freightfeed.errors import Interrupted, Outage, Refusal
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.metrics import Metrics
from freightfeed.pool import child_process
from freightfeed.pool.child_process import Bounds
from freightfeed.record.encoding import Provenance
from freightfeed.service.reading import ServicePool
from freightfeed.sources import Fetched
from tests.extract.test_limits import SLOW_MAPPING, slow_file
from tests.harness import faulty
from tests.harness.batches import batch
from tests.harness.deployment import has_ended, wait_for
from tests.harness.desk import read_here
from tests.harness.extraction import mapping_of
from tests.harness.programs import CHECKOUT

DEMO = (CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml").read_text()
MANY_CHARGES = (
    "record: I\nrequired: []\nfields: {total_amount: C}\nline_items: {each: C, amount: .}"
)
ONLY_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only it shows a child's memory")
NOW = datetime.now(UTC)


def job(content, mapping=DEMO, carrier="A"):
    mapping = mapping_of(mapping) if isinstance(mapping, str) else mapping
    file = tempfile.SpooledTemporaryFile(MIB)  # noqa: SIM115
    file.write(content)
    names = dict.fromkeys(("delivery_id", "uri", "audit_trace_id"), "x")
    provenance = Provenance(
        mapping_version=mapping.version, ingested_at=NOW, carrier=carrier, **names
    )
    return Job(Fetched(file=file, sha256="", size=len(content)), mapping, provenance)


def give_up_if(unwanted):
    if unwanted.is_set():
        raise Interrupted


class Bench:
    def __init__(self, stack, size=1, memory=1024 * MIB, silence=60, **limits):
        self._others = set(psutil.Process().children())
        self.metrics = Metrics([])
        self.threads = stack.enter_context(ThreadPoolExecutor(16))
        self.pool = ServicePool(size, Limits(**limits), Bounds(memory, silence), b"", self.metrics)
        stack.enter_context(closing(self.pool))
        wait_for(lambda: self.pool._idle)
        self.unwanted = threading.Event()
        stack.callback(self.unwanted.set)

    def read(self, *arguments, **options):
        return self.pool.read(job(*arguments, **options), partial(give_up_if, self.unwanted))

    def begin(self, *arguments, **options):
        return self.threads.submit(self.read, *arguments, **options)

    def hold_up(self):
        """Keep the only child and the reserve busy until the file `go` appears."""
        for driver in (*self.pool._drivers, *self.pool._reserve):
            self.begin(batch("long") + faulty.HANGS)
            wait_for(lambda driver=driver: driver.claims)

    def children(self):
        return set(psutil.Process().children()) - self._others

    def metric(self, name):
        return self.metrics.registry.get_sample_value(f"freightfeed_pool_{name}")


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.setattr(child_process, "PROGRAM", faulty.__name__)
    monkeypatch.setenv("FREIGHTFEED_SPOOL_DIR", str(tmp_path / "spool"))
    with ExitStack() as stack:
        yield lambda **options: Bench(stack, **options)


@pytest.mark.parametrize("invoices", [3, 3000])
def test_a_child_gives_what_reading_in_place_gives(start, invoices):
    content = batch("a", invoices).replace(b"<Class>50", b"<Class>")
    theirs, ours = start().read(content), read_here(job(content), None)
    assert theirs.profiles == ours.profiles
    assert list(theirs.spool.labels()) == list(ours.spool.labels())
    assert list(theirs.spool.blocks()) == list(ours.spool.blocks())


def test_a_child_has_the_mapping_as_it_was_loaded_and_each_carrier_its_own_scac(start, tmp_path):
    schema = '<schema xmlns="http://www.w3.org/2001/XMLSchema">{}</schema>'
    (tmp_path / "a.xsd").write_text(schema.format('<include schemaLocation="b.xsd"/>'))
    (tmp_path / "b.xsd").write_text(schema.format('<element name="I" type="int"/>'))
    (tmp_path / "BASE.yaml").write_text("record: I\nrequired: []\nfields: {invoice_id: .}\n")
    mappings = {}
    for scac in ("AAAA", "BBBB"):
        (tmp_path / "A.yaml").write_text(f"extends: BASE\nxsd: a.xsd\nscac: {scac}\n")
        mappings[scac] = load_mapping(tmp_path / "A.yaml")
    for file in list(tmp_path.iterdir()):
        file.unlink()
    bench = start()
    for scac, mapping in mappings.items():
        [[(_, value, _)]] = bench.read(b"<I>1</I>", mapping).spool.blocks()
        assert scac.encode() in value
    with pytest.raises(Refusal, match="schema_invalid"):
        bench.read(b"<I>x</I>", mappings["AAAA"])


@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        (lambda: gzip.compress(batch("a", 1).replace(b"</Batch>", b"<a/>" * 10**8), 1), DEMO),
        (slow_file, SLOW_MAPPING),
    ],
    ids=["large once unpacked", "slow"],
)
def test_small_files_pass_any_number_of_files_that_only_look_small(start, content, mapping):
    bench = start(max_cpu_seconds_per_mib=1000)
    first = bench.begin(batch("first") + faulty.LASTS)
    wait_for(lambda: bench.metric("busy"))
    content = content()
    others = [bench.begin(content, mapping) for _ in range(3)]
    assert bench.read(batch("small")).profiles.records == 1
    wait_for(lambda: bench.metric("waiting") == 3 and not bench.pool._reserve[0].claims)
    assert bench.read(batch("small")).profiles.records == 1
    assert not any(reading.done() for reading in (first, *others))


@pytest.mark.parametrize(("invoices", "carrier"), [(1, "A"), (100, "B")])
def test_a_small_file_does_not_wait_until_every_slow_one_has_been_tried(start, invoices, carrier):
    bench = start(max_cpu_seconds_per_mib=1000)
    bench.begin(batch("first") + faulty.LASTS)
    wait_for(lambda: bench.metric("busy"))
    for _ in range(12):
        bench.begin(slow_file(), SLOW_MAPPING)
    wait_for(lambda: any(not claim.may_be_small for claim in bench.pool.queue))
    assert bench.read(batch("small", invoices), carrier=carrier).profiles.records == invoices
    assert sum(claim.may_be_small for claim in bench.pool.queue) > 4


def test_a_free_child_goes_to_the_carrier_that_has_none(start):
    bench, large = start(size=2), batch("a", 2000)
    bench.begin(large + faulty.LASTS)
    wait_for(lambda: bench.metric("busy") == 1)
    unwanted = threading.Event()
    bench.threads.submit(bench.pool.read, job(large + faulty.LASTS), partial(give_up_if, unwanted))
    wait_for(lambda: bench.metric("busy") == 2)
    bench.begin(large + faulty.LASTS)
    wait_for(lambda: bench.metric("waiting") == 1)
    other = bench.begin(large, carrier="B")
    wait_for(lambda: bench.metric("waiting") == 2)
    unwanted.set()
    assert other.result().profiles.records == 2000


@pytest.mark.parametrize(
    ("content", "mapping"),
    [(slow_file(), SLOW_MAPPING), (batch("a") + faulty.SPINS, DEMO)],
    ids=["in Python", "in C"],
)
def test_a_file_past_its_cpu_budget_is_refused_and_the_next_is_read(start, content, mapping):
    bench = start(max_cpu_seconds_per_mib=0.5)
    with pytest.raises(Refusal, match=r"limit_exceeded.*MAX_CPU_SECONDS_PER_MIB"):
        bench.read(content, mapping)
    assert (bench.read(batch("b")).profiles.records, bench.metric("deaths_total")) == (1, 0)


@ONLY_LINUX
@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        (lambda: batch("a", extra="<N/>x" * 1_500_000), DEMO),
        (lambda: b"<I>" + b"<C>1</C>" * 150_000 + b"</I>", MANY_CHARGES),
        (lambda: batch("a") + faulty.HOARDS, DEMO),
    ],
    ids=["in the parser", "in Python", "spinning in C"],
)
def test_a_file_past_a_childs_memory_is_refused_and_the_next_is_read(start, content, mapping):
    bench = start(memory=128 * MIB, max_record_bytes=1024 * MIB)
    with pytest.raises(Refusal, match=rf"limit_exceeded.*POOL_MEMORY_BYTES={128 * MIB}"):
        bench.read(content(), mapping)
    assert (bench.read(batch("b")).profiles.records, bench.metric("deaths_total")) == (1, 0)


@ONLY_LINUX
def test_a_child_that_has_grown_is_replaced(start):
    bench = start()
    before = bench.children()
    bench.read(batch("a", extra="<N/>x" * 1_500_000))
    wait_for(lambda: len(bench.children() & before) == 1)
    wait_for(lambda: len(bench.children()) == 2)
    assert 0 < bench.metric("resident_memory_bytes") < 200 * MIB


@pytest.mark.parametrize(("fault", "fate"), [(faulty.KILLS, "signal 9"), (faulty.HANGS, "silent")])
def test_a_child_that_dies_or_hangs_is_reported_and_replaced(start, fault, fate):
    bench = start(silence=5)
    with pytest.raises(ReaderDied, match=fate):
        bench.read(batch("a") + fault)
    assert (bench.read(batch("b")).profiles.records, bench.metric("deaths_total")) == (1, 1)


@pytest.mark.parametrize(
    ("odd", "mapping", "error"),
    [
        (batch("odd") + faulty.KILLS, DEMO, ReaderDied),
        pytest.param(batch("odd") + faulty.HOARDS, DEMO, Refusal, marks=ONLY_LINUX),
        (batch("odd")[:-9], DEMO, Refusal),
        (gzip.compress(slow_file(8000), mtime=0), SLOW_MAPPING, Refusal),
    ],
    ids=["kills", "hoards", "truncated", "slow"],
)
def test_small_files_that_go_together_each_get_their_own_result(
    start, tmp_path, odd, mapping, error
):
    bench = start(max_cpu_seconds_per_mib=2)
    bench.hold_up()
    files = [(batch("a", count), DEMO) for count in range(1, 9)]
    files.insert(4, (odd, mapping))
    readings = []
    for count, file in enumerate(files, 1):
        readings.append(bench.begin(*file))
        wait_for(lambda count=count: bench.metric("waiting") == count)
    (tmp_path / "go").touch()
    assert isinstance(readings.pop(4).exception(), error)
    assert [reading.result().profiles.records for reading in readings] == list(range(1, 9))


def test_small_files_do_not_wait_for_a_slow_one_in_their_request(start, tmp_path):
    bench = start(max_cpu_seconds_per_mib=1000)
    bench.hold_up()
    slow = bench.begin(gzip.compress(slow_file()), SLOW_MAPPING)
    wait_for(lambda: bench.metric("waiting") == 1)
    small = bench.begin(batch("a", 100), carrier="B")
    wait_for(lambda: bench.metric("waiting") == 2)
    (tmp_path / "go").touch()
    assert (small.result(60).profiles.records, slow.done()) == (100, False)


def test_a_child_that_dies_between_files_is_no_files_fault(start):
    bench = start()
    bench.read(batch("a"))
    for child in bench.children():
        child.kill()
        wait_for(lambda child=child: has_ended(child))
    assert (bench.read(batch("b")).profiles.records, bench.metric("deaths_total")) == (1, 0)


def test_children_that_cannot_start_are_an_outage(start, monkeypatch):
    monkeypatch.setattr(child_process, "PROGRAM", "no_such_module")
    with pytest.raises(Outage, match=r"pool .* status 1"):
        start().read(batch("a"))


def test_a_bug_in_a_child_quotes_nothing_of_the_file(start):
    with pytest.raises(Refusal, match="internal_error: KeyError at") as caught:
        start().read(batch("a") + faulty.RAISES)
    assert "text from the file" not in str(caught.value)


def test_a_file_that_is_no_longer_wanted_frees_its_child(start, tmp_path):
    bench = start(max_cpu_seconds_per_mib=1000)
    spinning = bench.begin(batch("a") + faulty.SPINS)
    wait_for(lambda: list(tmp_path.glob("reading-*")))
    bench.unwanted.set()
    with pytest.raises(Interrupted):
        spinning.result()
    bench.unwanted.clear()
    assert bench.read(batch("b", 2000)).profiles.records == 2000


def test_threads_that_read_at_once_each_get_their_own_file(start):
    bench, counts = start(size=2), list(range(1, 65))
    readings = [bench.begin(batch("a", count)) for count in counts]
    assert [reading.result(60).profiles.records for reading in readings] == counts
