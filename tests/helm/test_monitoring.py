"""The dashboard and the alerts, with a real Prometheus that scrapes the service on real Kafka."""

import math
import re
import subprocess

import pytest
from confluent_kafka import TopicPartition

from freightfeed.kafka.layout import partition_of
from tests.harness import faulty, programs
from tests.harness.batches import batch
from tests.harness.broker import free_port
from tests.harness.containers import zipped
from tests.harness.deployment import wait_for
from tests.harness.watching import start_watch, store
from tests.helm.chart import dashboard, interpolated, panel_query, panels
from tests.helm.prometheus import Prometheus

FAULTY = faulty.__name__
OTHER = next(name for name in "ABCDEFGH" if partition_of(name, 2) != partition_of("DEMO", 2))


@pytest.fixture(autouse=True)
def _programs():
    programs.require("helm", "prometheus", "promtool")


def firing(prometheus):
    return {a["labels"]["alertname"].removeprefix("Freightfeed") for a in prometheus.firing()}


def provoke_before_any_scrape(deployment):
    """A crash loop, expired offsets and a flag, which the next process counts as it starts."""
    replica = deployment.start()
    deployment.deliver("first", batch("first"), OTHER)
    replica.stop()
    deployment.announce("expired", batch("expired"))
    end = TopicPartition(deployment.topic("arrivals"), 0, 2)
    [deletion] = deployment.admin.delete_records([end]).values()
    deletion.result(30)
    deployment.announce("killer", batch("killer") + faulty.KILLS)
    deployment.announce("foreign", batch("foreign").replace(b":v2", b":v3"), OTHER)


def provoke_a_watch(deployment):
    """Its root has a file that names no carrier. Gives its port."""
    store(deployment.inbox / "watched" / "stray.xml", batch("stray"))
    return start_watch(deployment, deployment.inbox / "watched", "--http-port", 0).port


def provoke_waiting(deployment, replica, prometheus):
    """A full pool, a child's death, and a root that is down."""
    deployment.announce("long", batch("long", 2000) + faulty.LASTS, OTHER)
    deployment.announce("behind", batch("behind", 2000) + faulty.LASTS, OTHER)
    wait_for(lambda: replica.metric("pool_waiting"))
    deployment.deliver("second killer", batch("second") + faulty.KILLS)
    away = deployment.inbox.rename(deployment.folder / "away")
    deployment.announce("first")
    wait_for(lambda: replica.metric("set_aside_items", carrier="DEMO"))
    wait_for(lambda: prometheus.now("freightfeed_storage_root_up == 0"))
    prometheus.await_scrape(replica)
    away.rename(deployment.inbox)
    (deployment.folder / "go").touch()
    deployment.outcome("behind")


def provoke_the_rest(deployment, replica):
    good = batch("good", 30)
    deployment.announce("good", good)
    deployment.announce("good")
    deployment.announce("good again", zipped({"good.xml": good}))
    for name, old, new in (
        ("foreign", b":v2", b":v3"),
        ("bad_number", b'"USD">', b'"USD">about '),
        ("excess_precision", b"</Total>", b"00001</Total>"),
        ("bad_date", b"<BillDate>", b"<BillDate>x"),
        ("unknown_unit", b'"lb"', b'"sacks"'),
        ("unbalanced", b'"USD">', b'"USD">1'),
        ("other_currency", b"<Amount>", b"<Amount>EUR "),
        ("not_payable", b"<Charges>", b"<Copy/><Charges>"),
        ("skipped", b"<Charges>", b"<Test/><Charges>"),
    ):
        deployment.announce(f"{name}.xml", batch(name, 30).replace(old, new, 1))
    deployment.announce("with a note", zipped({"a.xml": batch("zip", 30), "note.txt": "Hello"}))
    deployment.announce("good.md5", b"0123")
    deployment.announce("truncated", good[:-20])
    deployment.announce("deep", b"<a>" * 200 + b"</a>" * 200)
    deployment.announce("bug", good + faulty.RAISES)
    deployment.send({"Event": "s3:TestEvent", "Service": "Amazon S3"})
    assert deployment.deliver("held", good.replace(b"Total", b"Cost"))["outcome"] == "held"

    (deployment.folder / "disk-full").touch()
    deployment.announce("slow", batch("slow"), audit_trace_id=faulty.SLOW_TO_SEND)
    wait_for(lambda: replica.metric("retries_total", dependency="spool") >= 4)
    (deployment.folder / "disk-full").unlink()
    wait_for(lambda: replica.metric("aborted_transactions_total"))


def test_every_failure_mode_reaches_the_dashboard_and_the_alerts(deployment):
    mapping = deployment.carriers / "DEMO.yaml"
    copies = "skip_when: Test\nfields:\n  purpose: {value: copy, when: Copy, optional: true}\n"
    mapping.write_text(mapping.read_text().replace("fields:\n", copies))
    deployment.add_carrier(OTHER)
    deployment.add_carrier("BROKEN", "extends: nothing\n")
    port = free_port()
    provoke_before_any_scrape(deployment)
    deployment.env["FREIGHTFEED_SUBSCRIBER_GROUPS"] = "never-started"
    replica = deployment.start(FAULTY, http_port=port, transaction_timeout_seconds=2, pool_size=1)
    assert deployment.outcome("killer")["reason"] == "crash_loop"
    wait_for(lambda: replica.metric("flags_total") and replica.metric("expired_offsets_total"))

    watch_port = provoke_a_watch(deployment)

    with Prometheus(deployment.folder / "prometheus", [port], watch_port) as prometheus:
        prometheus.await_scrape(replica)
        early = {"CrashOrBug", "QuarantineRateHigh", "OffsetsExpired", "NamespaceMisses"}
        wait_for(lambda: firing(prometheus) == early)
        assert prometheus.now("sum(increase(freightfeed_flags_total[1h])) > 0") == {}

        wait_for(lambda: prometheus.now("freightfeed_watch_unannounced_files > 0"))
        store(deployment.inbox / "watched" / "DEMO" / "found.xml", batch("found", 30))
        provoke_the_rest(deployment, replica)
        provoke_waiting(deployment, replica, prometheus)
        prometheus.await_scrape(replica)
        later = {"FileQuarantined", "FileHeld"}
        wait_for(lambda: firing(prometheus) >= early | later)
        for alert in prometheus.firing():
            assert not re.search("{{|<|  ", alert["annotations"]["description"]), alert
        [group] = prometheus.get("rules")["groups"]
        assert {rule["health"] for rule in group["rules"]} == {"ok"}
        assert_every_query_has_data(prometheus)

    metrics = replica.get("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)


def assert_every_query_has_data(prometheus):
    """Not just a series of zeros: each must show what was provoked."""
    # git-sync does not run here, so test_dashboard.py gives its panel a series.
    shown = [panel for panel in panels() if panel["title"] != "Syncs from git"]
    empty = {target["expr"] for panel in shown for target in panel["targets"]}

    def has_data(query):
        return any(0 < value < math.inf for value in prometheus.ever(interpolated(query)))

    def all_have_data():
        empty.difference_update([query for query in empty if has_data(query)])
        print("no data yet:", empty)  # pytest shows it if the test fails.
        return not empty

    wait_for(all_have_data)
    for variable in dashboard()["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        assert prometheus.get(f"label/{label}/values", **{"match[]": interpolated(selector)})


def test_gauges_stay_right_when_partitions_move(deployment):
    deployment.add_carrier(OTHER)
    ports = [free_port(), free_port()]
    with Prometheus(deployment.folder / "prometheus", ports) as prometheus:

        def shown():
            return (
                prometheus.now(panel_query("Open files"), "carrier", "reason"),
                prometheus.now(panel_query("Quarantined now", carrier="DEMO")),
                prometheus.now("freightfeed_oldest_open_timestamp_seconds", "carrier", "reason"),
                prometheus.now("freightfeed_last_delivery_timestamp_seconds", "carrier"),
            )

        def await_owners(*replicas):
            """Until these, and no others, each report some carrier's state."""
            pods = {(f"pod-{replica.port}",) for replica in replicas}
            gauge = "freightfeed_last_delivery_timestamp_seconds"
            wait_for(
                lambda: (
                    set(prometheus.now(gauge, "pod")) == pods
                    and prometheus.now(f"count({gauge})") == {(): 2}
                )
            )

        first = deployment.start(http_port=ports[0])
        cut = [deployment.deliver(name, b"<Batch>", name) for name in ("DEMO", OTHER)]
        deployment.deliver("held", batch("held", 5).replace(b"Total", b"Cost"))
        first.assert_metric("open_deliveries", 3)
        prometheus.await_scrape(first)
        open_files = {("DEMO", "truncated"): 1, (OTHER, "truncated"): 1, ("DEMO", "shape"): 1}
        before = wait_for(lambda: all(now := shown()) and now[:2] == (open_files, {(): 1}) and now)
        wait_for(lambda: "FileHeld" in firing(prometheus))
        [alert] = [a for a in prometheus.firing() if "Held" in a["labels"]["alertname"]]

        second = deployment.start(http_port=ports[1])
        await_owners(first, second)
        wait_for(lambda: shown() == before)
        first.kill()
        await_owners(second)
        wait_for(lambda: shown() == before)
        assert (alert["labels"], alert["activeAt"]) in [
            (still["labels"], still["activeAt"]) for still in prometheus.firing()
        ]

        assert deployment.cli("discard", cut[0]["delivery_id"]).status == 0
        wait_for(lambda: shown()[1] == {(): 0})
