"""Files that are not there yet, or not whole yet. No broker takes part."""

import gzip
from hashlib import sha256

import pytest

from tests.harness.batches import batch
from tests.kafka.worker_bench import GRACE

WHOLE = batch("A1", 20)
PACKED = gzip.compress(WHOLE, mtime=0)


def wait_out_a_try(bench):
    """Another carrier's file passes only once the first has been set aside."""
    bench.deliver("B1")
    assert bench.finish(1, tick=0.05) == ["B1"]
    bench.run_until(lambda: "grace period" in (bench.aside()[0].cause or ""))


@pytest.mark.parametrize(
    ("start", "whole", "announced"),
    [
        (None, WHOLE, {}),
        (b"", WHOLE, {}),
        (WHOLE[:5000], WHOLE, {}),
        (WHOLE[:5000].ljust(len(WHOLE), b"\0"), WHOLE, {"size": len(WHOLE)}),
        (WHOLE[:5000], WHOLE, {"size": len(WHOLE)}),
        (WHOLE[:5000], WHOLE, {"sha256": sha256(WHOLE).hexdigest()}),
        (PACKED[:200], PACKED, {}),
    ],
    ids=["absent", "empty", "cut", "allocated", "with size", "with hash", "gzip"],
)
def test_a_file_that_is_finished_after_its_event_is_published(bench, start, whole, announced):
    if start is not None:
        bench.store("A1", start)
    bench.announce("A1", **announced)
    wait_out_a_try(bench)
    bench.store("A1", whole)
    assert bench.finish(2, tick=0.05) == ["B1", "A1"]


def test_yesterdays_file_may_be_replaced_just_after_the_event(bench):
    bench.store("A1", batch("old"), age=86_400)
    bench.announce("A1", sha256=sha256(WHOLE).hexdigest())
    wait_out_a_try(bench)
    bench.store("A1", WHOLE)
    assert bench.finish(2, tick=0.05) == ["B1", "A1"]


def test_a_file_that_stays_cut_is_read_once_and_refused_after_its_grace_period(bench):
    bench.store("A1", WHOLE[:5000])
    bench.announce("A1")
    assert bench.finish(1, tick=0.5) == ["A1: truncated"]
    assert (bench.clock.monotonic() >= GRACE, bench.reads["A1"]) == (True, 1)


@pytest.mark.parametrize(
    ("age", "announced"),
    [(GRACE + 1, {}), (-86_400, {}), (0, {"sha256": sha256(WHOLE[:5000]).hexdigest()})],
    ids=["written long ago", "dated tomorrow", "announced as it is"],
)
def test_a_cut_file_that_is_not_changing_is_refused_at_once(bench, age, announced):
    bench.store("A1", WHOLE[:5000], age=age)
    bench.announce("A1", **announced)
    assert bench.finish(1) == ["A1: truncated"]


@pytest.mark.parametrize(("periods", "outcome"), [(5, "A1"), (1000, "A1: truncated")])
def test_each_write_renews_the_grace_period_but_not_for_ever(bench, periods, outcome):
    def writes_on():
        is_whole = bench.clock.monotonic() > periods * GRACE
        bench.store("A1", WHOLE if is_whole else WHOLE[: 100 + int(bench.clock.monotonic())])
        return is_whole or bench.outcomes()

    writes_on()
    bench.announce("A1")
    bench.run_until(writes_on, tick=2)
    assert bench.finish(1, tick=0.05) == [outcome]
