"""Crashes, bugs, long files and outages, on real Kafka. tests/chaos mixes them at random."""

import gzip
import json
import re
from itertools import count, islice

import pytest

from freightfeed.kafka.layout import partition_of
from tests.harness import faulty
from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment, has_ended, wait_for
from tests.harness.s3 import S3Server

FAULTY = faulty.__name__


def is_reading(deployment, replica):
    return (deployment.folder / f"reading-{replica.process.pid}").exists()


def carrier_on(deployment, partition):
    name = next(name for name in "ABCDEFGH" if partition_of(name, 2) == partition)
    deployment.add_carrier(name)
    return name


@pytest.fixture
def other_carrier(deployment):
    """A carrier on another partition than DEMO's."""
    return carrier_on(deployment, 1 - partition_of("DEMO", 2))


def test_a_file_that_kills_three_times_is_a_crash_loop_and_its_neighbours_are_not(
    deployment, other_carrier
):
    deployment.announce("before", batch("before", 2000))
    deployment.announce("killer", batch("killer") + faulty.KILLS)
    deployment.announce("after", batch("after"))
    deployment.announce("beside", batch("beside", 2000), other_carrier)
    replica = deployment.start(FAULTY)
    assert deployment.outcome("killer")["reason"] == "crash_loop"
    for name in ("before", "after", "beside"):
        assert deployment.outcome(name)["outcome"] == "published"
    assert len(set(deployment.invoice_ids())) == len(deployment.invoice_ids()) == 4001
    replica.assert_metric("quarantined_total", 1, reason="crash_loop")
    # If a child dies while it has the killer and another file, the log names neither.
    named = [line.get("audit_trace_id") for line in replica.logs("child_died")]
    assert list(filter(None, named)) == ["killer"] * 3
    assert list(deployment.spool.iterdir()) == []


def test_kills_and_rolling_deploys_do_not_make_a_long_file_a_crash_loop(deployment):
    deployment.announce("long", batch("long") + faulty.LASTS)
    for end in ("kill", "kill", "stop", "kill", "kill", "stop"):
        replica = deployment.start(FAULTY)
        wait_for(lambda replica=replica: is_reading(deployment, replica))
        getattr(replica, end)()
    deployment.start()
    assert deployment.outcome("long")["outcome"] == "published"


def test_a_file_longer_than_the_poll_interval_finishes_once(deployment):
    replica = deployment.start(FAULTY, kafka__max_poll_interval_ms=3000, liveness_seconds=2)
    deployment.announce("long", batch("long") + faulty.LASTS)
    wait_for(lambda: is_reading(deployment, replica))
    waited = replica.metric("waiting_seconds", loop="worker")
    wait_for(lambda: replica.metric("waiting_seconds", loop="worker") > waited + 5)
    wait_for(lambda: replica.get("/healthz")[0] == 200 and replica.metric("stalled_seconds") < 2)
    (deployment.folder / "go").touch()
    assert deployment.outcome("long")["outcome"] == "published"
    assert deployment.invoice_ids() == ["long-0"]
    assert replica.logs("revoked") == []


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_children_end_with_their_parent_even_in_the_middle_of_a_call_to_c(deployment, end):
    replica = deployment.start(FAULTY, max_cpu_seconds_per_mib=1000)
    deployment.announce("busy", batch("busy") + faulty.SPINS)
    wait_for(lambda: is_reading(deployment, replica))
    children = replica.children()
    getattr(replica, end)()
    wait_for(lambda: all(map(has_ended, children)))
    assert (len(children), deployment.outcomes("busy")) == (2, [])


def test_small_files_pass_while_every_child_has_a_long_one(deployment, other_carrier):
    neighbour = carrier_on(deployment, partition_of("DEMO", 2))
    replica = deployment.start(FAULTY, pool_size=1)
    deployment.announce("long", batch("long") + faulty.LASTS)
    wait_for(lambda: is_reading(deployment, replica))
    deployment.announce("packed", gzip.compress(batch("packed", 3000)))
    for carrier in (other_carrier, neighbour):
        assert deployment.deliver(carrier, batch(carrier), carrier)["outcome"] == "published"
    assert len(deployment.read("deliveries")) == 2
    (deployment.folder / "go").touch()
    assert deployment.outcome("packed")["records"] == 3000


def test_a_lane_that_hangs_fails_liveness(deployment):
    replica = deployment.start(FAULTY, liveness_seconds=2)
    deployment.announce("hung", batch("hung"), audit_trace_id=faulty.HANGS_IN_COMMIT)
    wait_for((deployment.folder / "sending").exists)
    # With so short a limit, other lanes are named too while they wait for the broker.
    only_the_hung = rf"worker-{partition_of('DEMO', 2)}#\d+ makes no progress\n"
    wait_for(lambda: re.fullmatch(only_the_hung, replica.get("/healthz")[1]))
    assert replica.get("/healthz")[0] == 503
    (deployment.folder / "go").touch()
    wait_for(lambda: replica.get("/healthz")[0] == 200)


def test_a_bug_while_committing_quarantines_its_file_and_stops_nothing(deployment):
    deployment.announce("before", batch("before"))
    deployment.announce("bug", batch("bug"), audit_trace_id=faulty.RAISES_IN_COMMIT)
    deployment.announce("after", batch("after"))
    replica = deployment.start(FAULTY)
    assert deployment.outcome("after")["outcome"] == "published"
    assert deployment.outcome(faulty.RAISES_IN_COMMIT)["reason"] == "internal_error"
    assert deployment.invoice_ids() == ["after-0", "before-0"]
    replica.stop()
    assert "text from the file" not in replica.log_file.read_text()


def test_a_bug_quarantines_its_file_and_bugs_of_several_carriers_stop_the_service(deployment):
    names = (f"C{number}" for number in count())
    carriers = list(islice((name for name in names if partition_of(name, 2) == 0), 6))
    for carrier in carriers:
        deployment.add_carrier(carrier)
    replica = deployment.start(FAULTY, max_internal_errors=3)
    bug = deployment.deliver("bug", batch("bug") + faulty.RAISES)
    assert (bug["reason"], bug["detail"][:8]) == ("internal_error", "KeyError")
    assert deployment.deliver("good", batch("good"))["outcome"] == "published"
    for number, carrier in enumerate(carriers):
        deployment.announce(f"run{number}", batch(f"run{number}") + faulty.RAISES, carrier)
    assert replica.process.wait(60) == 1
    assert "text from the file" not in replica.log_file.read_text()
    for _ in range(3):  # Restarts neither drain the backlog nor count as crashes.
        assert deployment.start(FAULTY, max_internal_errors=3).process.wait(60) == 1
    assert len(deployment.read("quarantine")) == 3

    deployment.start()
    for number in range(6):
        deployment.outcome(f"run{number}")
    assert deployment.cli("replay", "--reason", "internal_error").status == 0
    assert len(deployment.invoice_ids()) == 8


@pytest.mark.parametrize("start", [None, 500])
def test_a_late_or_unfinished_file_is_waited_for_and_holds_up_only_its_carrier(deployment, start):
    neighbour = carrier_on(deployment, partition_of("DEMO", 2))
    deployment.start(grace_seconds=120)
    deployment.announce("late", start and batch("late")[:start])
    assert deployment.deliver("other", batch("other"), neighbour)["outcome"] == "published"
    wait_for(lambda: "grace period" in deployment.cli("status").out)
    (deployment.inbox / "late").write_bytes(batch("late"))
    assert deployment.outcome("late")["outcome"] == "published"


def test_a_root_that_is_down_is_named_and_holds_up_only_the_carriers_that_use_it(deployment):
    neighbour = carrier_on(deployment, partition_of("DEMO", 2))
    far, away = deployment.folder / "far", deployment.folder / "away"
    away.mkdir()
    (away / "first").write_bytes(batch("first"))
    deployment.env["FREIGHTFEED_SOURCES"] += f",{far}"
    replica = deployment.start()
    deployment.announce("first", uri=str(far / "first"))
    deployment.announce("second", batch("second"))
    assert deployment.deliver("other", batch("other"), neighbour)["outcome"] == "published"

    replica.ready().assert_metric("set_aside_items", 2, carrier="DEMO")
    roots = (far, deployment.inbox)
    assert [replica.metric("storage_root_up", root=str(root)) for root in roots] == [0, 1]
    assert {line["root"] for line in replica.logs("outage") if "root" in line} == {str(far)}
    assert wait_for(lambda: replica.logs("set_aside"))[-1]["audit_trace_id"] == "first"
    assert f"storage is unavailable: {far}" in deployment.cli("status", "--carrier=DEMO").out
    [row] = json.loads(deployment.cli("status", "--json").out)["set_aside"]
    assert (row["items"], row["root"], row["uri"]) == (2, str(far), str(far / "first"))

    replica.kill()
    away.rename(far)
    deployment.start()
    assert deployment.outcome("first")["decided_at"] <= deployment.outcome("second")["decided_at"]
    assert deployment.invoice_ids() == ["first-0", "other-0", "second-0"]
    wait_for(lambda: "SET ASIDE" not in deployment.cli("status").out)


def assert_outage_shows(replica, dependency):
    wait_for(lambda: replica.metric("retries_total", dependency=dependency) >= 2)
    wait_for(lambda: f"{dependency} is unavailable" in replica.get("/readyz")[1])
    assert replica.get("/readyz")[0] == 503
    assert replica.metric("dependency_up", dependency=dependency) == 0
    assert replica.get("/healthz")[0] == 200


def test_a_full_spool_disk_loses_nothing(deployment):
    replica = deployment.start(FAULTY).ready()
    (deployment.folder / "disk-full").touch()
    deployment.announce("a", batch("a", 3))
    assert_outage_shows(replica, "spool")
    wait_for(lambda: (deployment.inbox / "a").as_uri() in deployment.cli("status").out)
    (deployment.folder / "disk-full").unlink()
    assert deployment.outcome("a")["outcome"] == "published"
    assert deployment.invoice_ids() == ["a-0", "a-1", "a-2"]
    replica.ready()


def test_an_s3_outage_is_retried_and_the_notified_version_is_read(deployment):
    with S3Server() as s3:
        s3.create_bucket(deployment.prefix, versioned=True)
        deployment.env |= s3.env
        replica = deployment.start(sources=f"s3://{deployment.prefix}").ready()
        s3.stop()
        first = s3.put(deployment.prefix, "DEMO/a b.xml", batch("first"))
        s3.put(deployment.prefix, "DEMO/a b.xml", batch("second"))
        stored = {"key": "DEMO/a+b.xml", "eTag": first["etag"], "versionId": first["version"]}
        place = {"bucket": {"name": deployment.prefix}, "object": stored}
        deployment.send({"Records": [{"eventName": "ObjectCreated:Put", "s3": place}]})
        assert_outage_shows(replica, "storage")
        s3.start()
        assert wait_for(deployment.invoice_ids) == ["first-0"]
        assert deployment.read("quarantine") == []
        replica.ready()


def test_a_broker_outage_is_retried_and_shows_in_readiness(cluster, tmp_path):
    with Cluster(tmp_path / "kafka") as own, Deployment(own, tmp_path) as deployment:
        replica = deployment.start(FAULTY)
        deployment.announce("a", batch("a", 3) + faulty.LASTS)
        wait_for(lambda: is_reading(deployment, replica))
        own.kill()
        (deployment.folder / "go").touch()
        assert_outage_shows(replica, "broker")
        own.start()
        replica.ready()
        assert deployment.outcome("a")["outcome"] == "published"
        assert deployment.invoice_ids() == ["a-0", "a-1", "a-2"]


def test_a_file_that_twice_outlasts_its_transaction_is_refused_whole(deployment):
    replica = deployment.start(FAULTY, transaction_timeout_seconds=2)
    deployment.announce("before", batch("before"))
    deployment.announce("slow", batch("slow", 200), audit_trace_id=faulty.SLOW_TO_SEND)
    assert deployment.deliver("after", batch("after"))["outcome"] == "published"
    assert deployment.outcome(faulty.SLOW_TO_SEND)["reason"] == "limit_exceeded"
    assert deployment.invoice_ids() == ["after-0", "before-0"]
    wait_for(lambda: replica.metric("aborted_transactions_total") >= 2)


def test_sigterm_lets_an_open_transaction_finish(deployment):
    replica = deployment.start(FAULTY)
    deployment.announce("slow", batch("slow", 3), audit_trace_id=faulty.SLOW_TO_SEND)
    wait_for((deployment.folder / "sending").exists)
    replica.stop()
    assert len(deployment.invoice_ids()) == 3
