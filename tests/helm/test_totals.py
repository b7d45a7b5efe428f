"""The rules and the dashboard count what happened, whatever became of the replicas."""

import re
from collections import Counter
from dataclasses import dataclass

import pytest

from freightfeed.kafka.layout import partition_of
from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.broker import free_port
from tests.harness.deployment import wait_for
from tests.helm.chart import DASHBOARD, dashboard, panel_query, rule_file
from tests.helm.prometheus import Prometheus
from tests.helm.promtool import HOUR, NOW, assert_results, series
from tests.helm.totals import with_totals

OTHER = next(name for name in "ABCDEFGH" if partition_of(name, 2) != partition_of("DEMO", 2))
LONG_AGO = -100 * HOUR


def exported(pod, start, values, began=LONG_AGO, **labels):
    """From minute `start`, a replica has one of these totals each minute, and then none."""
    labels = {"carrier": "DEMO"} | labels

    def notation(samples):
        return " ".join(["_"] * start + [str(sample) for sample in samples] + ["stale"])

    moments = ["_" if value == 0 else began for value in values]
    return {
        series("running_invoices_total", pod, **labels): notation(values),
        series("running_since_timestamp_seconds", pod, **labels): notation(moments),
    }


def rising(first, last):
    """A million invoices before minute 0, and 10 each minute."""
    return [1_000_000 + 10 * minute for minute in range(first, last + 1)]


@dataclass
class Story:
    invoices: int
    """In the last hour, which is from minute 30 to minute 90 unless `now` is later."""
    series: dict
    now: int = NOW


STORIES = {
    "steady work": Story(600, exported("a", 0, rising(0, 90))),
    "a restart, with work before the next scrape": Story(
        600, exported("a", 0, rising(0, 50)) | exported("b", 54, rising(54, 90))
    ),
    "two replicas have it for a moment, and one is behind": Story(
        600,
        exported("a", 0, rising(0, 28) + rising(28, 28) * 3) | exported("b", 29, rising(29, 90)),
    ),
    "and the same just now": Story(
        600,
        exported("a", 0, rising(0, 88) + rising(88, 88) * 2) | exported("b", 89, rising(89, 90)),
    ),
    "no replica runs now": Story(400, exported("a", 0, rising(0, 70))),
    "none ran an hour ago": Story(
        700, exported("a", 0, rising(0, 20)) | exported("b", 60, rising(60, 90))
    ),
    "none ran for five hours": Story(
        3100, exported("a", 0, rising(0, 20)) | exported("b", 320, rising(320, 330)), 330 * 60
    ),
    "a new carrier": Story(7, exported("a", 70, [0] * 10 + [7] * 11, began=80 * 60)),
    "a new carrier whose files had waited": Story(7, exported("a", 80, [7] * 11, began=80 * 60)),
    "a fresh install, first scraped after its work": Story(
        500, exported("a", 85, [500] * 6, began=77 * 60)
    ),
    "that was over an hour ago": Story(0, exported("a", 26, [500] * 65, began=25 * 60)),
    "a fresh Prometheus finds old totals": Story(100, exported("a", 80, rising(80, 90))),
    "the state is reset": Story(
        7, exported("a", 0, [9000] * 60) | exported("b", 62, [0, 0] + [7] * 27, began=64 * 60)
    ),
    "and has counted nothing yet": Story(0, exported("a", 0, [9000] * 60 + [0] * 31)),
    "and its new owner is gone too": Story(
        7, exported("a", 0, [9000] * 60) | exported("b", 62, [7] * 20, began=62 * 60)
    ),
    "it was reset over an hour ago": Story(
        60, exported("a", 0, [9000] * 5) | exported("b", 6, range(1, 86), began=6 * 60)
    ),
    "an older backup is imported": Story(0, exported("a", 0, [9000] * 60 + [8000] * 31)),
    "each partition has its own total for unregistered carriers": Story(
        1200,
        exported("a", 0, rising(0, 90), carrier="(unregistered)", partition=0)
        | exported("b", 0, rising(100, 190), carrier="(unregistered)", partition=1),
    ),
}


@pytest.fixture(scope="module")
def rules():
    [group] = rule_file()["groups"]
    return {"groups": [group | {"rules": [rule for rule in group["rules"] if "record" in rule]}]}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_the_rule_and_the_panel_give_the_last_hours_invoices(story, rules, tmp_path):
    queries = ["sum(carrier:freightfeed_invoices:increase1h)", panel_query("Invoices, 1 h")]
    expected = {query: {"{}": story.invoices} for query in queries}
    assert_results(tmp_path, rules, story.series, expected, story.now, every=story.now)


def test_the_dashboard_counts_only_with_the_rules_query():
    assert dashboard() == with_totals(dashboard()), "run `python -m tests.helm.totals`"
    totals = set(re.findall(r"freightfeed_running_(\w+_total)", DASHBOARD.read_text()))
    assert len(totals) == 8
    assert [name for name in totals if f"freightfeed_{name}" in DASHBOARD.read_text()] == []


def send_round(deployment, name):
    """For each carrier a file with a flag, its copy, a cut file and a checksum; and a stranger."""
    for carrier in ("DEMO", OTHER):
        start = f"{name}-{carrier}"
        good = batch(start, 30).replace(b'"lb"', b'"sacks"', 1)
        files = {"a.xml": good, "b.xml": good, "c.xml": good[:-20], "a.md5": start.encode()}
        for end, content in files.items():
            deployment.announce(f"{start}-{end}", content, carrier)
    deployment.announce(f"{name}-stranger", batch(name), "STRANGER")


def in_the_topics(deployment):
    def label(record):
        return record["carrier"].replace("STRANGER", "(unregistered)")

    deliveries, invoices = deployment.read("deliveries"), deployment.read("invoices")
    files = Counter((label(each), each["outcome"]) for each in deliveries)
    outcomes = Counter(each["outcome"] for each in deliveries)
    by_carrier = Counter((label(each),) for each in invoices)
    return {
        "files": files,
        "invoices": by_carrier,
        "flags": Counter((label(i), flag["code"]) for i in invoices for flag in i["flags"]),
        "Files in this time range": files,
        "Invoices, 1 h": {(): len(invoices)},
        "Quarantined, 1 h": {
            (): outcomes["quarantined"] / (outcomes["quarantined"] + outcomes["published"])
        },
        "Files": {(outcome,): count for outcome, count in outcomes.items()},
        "Invoices": by_carrier,
    }


def in_the_panels(prometheus):
    def bars(title, label):
        """The sum of a graph's bars, which are per minute and 5 seconds wide."""
        found = prometheus.graph(panel_query(title), 5, label)
        return {key: round(sum(values) * 5 / 60) for key, values in found.items()}

    table = "Files in this time range"
    return {
        table: prometheus.now(panel_query(table), "carrier", "outcome"),
        **{t: prometheus.now(panel_query(t)) for t in ("Invoices, 1 h", "Quarantined, 1 h")},
        "Files": bars("Files", "outcome"),
        "Invoices": bars("Invoices", "carrier"),
    }


def in_the_rules(prometheus):
    def recorded(labels, name):
        return prometheus.now(f"{labels}:freightfeed_{name}:increase1h > 0", *labels.split("_"))

    return {
        "files": recorded("carrier_outcome", "deliveries"),
        "invoices": recorded("carrier", "invoices"),
        "flags": recorded("carrier_code", "flags"),
    }


def test_totals_match_the_topics_through_two_restarts_of_two_replicas(deployment):
    programs.require("helm", "prometheus")
    deployment.add_carrier(OTHER)
    ports = [free_port() for _ in range(4)]
    prometheus = Prometheus(deployment.folder / "prometheus", ports)

    def start():
        return deployment.start(http_port=ports[len(deployment.replicas)], pool_size=1)

    def await_work(rounds, *replicas):
        """Until all is done, and each of these replicas exports a share of it."""
        wait_for(lambda: len(deployment.read("deliveries")) == 9 * rounds)

        def is_shared():
            shares = [replica.metric("running_deliveries_total") for replica in replicas]
            return all(shares) and sum(shares) == 9 * rounds

        wait_for(is_shared)

    def assert_match(*replicas):
        for replica in replicas:
            prometheus.await_scrape(replica)
        shown = in_the_panels(prometheus)
        prometheus.await_rules()
        assert shown | in_the_rules(prometheus) == in_the_topics(deployment)

    first, second = start(), start()
    send_round(deployment, "before any scrape")
    await_work(1, first, second)
    with prometheus:
        assert_match(first, second)

        send_round(deployment, "killed")
        first.kill()
        third = start()
        await_work(2, second, third)
        assert_match(second, third)

        second.stop()
        third.stop()
        wait_for(lambda: prometheus.now("sum(up)") == {(): 0})
        assert_match()

        send_round(deployment, "while none ran")
        fourth = start()
        await_work(3, fourth)
        assert_match(fourth)
    assert len(deployment.invoice_ids()) == 180
