"""Each story changes healthy traffic, and names all the alerts that then fire."""

import re
from dataclasses import dataclass, field

import pytest

from tests.harness import programs
from tests.helm.chart import (
    SYNC,
    WATCH,
    WATCHING,
    alerts,
    find,
    render,
    rule_file,
    with_every_alert,
)
from tests.helm.promtool import (
    HOUR,
    NOW,
    assert_alerts,
    assert_results,
    of_demo,
    series,
    since,
    steady,
    until,
)


def opened(reason, at, values=steady, pod="a"):
    labels = {"outcome": "held" if reason == "shape" else "quarantined", "reason": reason}
    ends = ("oldest", "newest")
    return {of_demo(f"{end}_open_timestamp_seconds", pod, **labels): values(at) for end in ends}


WORKER = {"loop": "worker", "partition": 0}
UP, STARTED = series("up"), series("process_start_time_seconds")
PUBLISHED = of_demo("running_deliveries_total", outcome="published")
QUARANTINED = of_demo("running_deliveries_total", outcome="quarantined")
INVOICES, BAD_DATES = (
    of_demo("running_invoices_total"),
    of_demo("running_flags_total", code="bad_date"),
)
MISSES = of_demo("running_flags_total", code="namespace_miss")
EXPIRED, STORAGE = series("expired_offsets_total"), series("dependency_up", dependency="storage")
LAG, WAITING = series("lag_messages", **WORKER), series("waiting_seconds", **WORKER)
STALLED, LAST = series("stalled_seconds", **WORKER), of_demo("last_delivery_timestamp_seconds")
BEGAN, BROKEN = of_demo("running_since_timestamp_seconds"), of_demo("mapping_broken")
IGNORED = of_demo("running_deliveries_total", outcome="ignored")
TOTALS = (PUBLISHED, QUARANTINED, INVOICES, BAD_DATES, MISSES)
SCANNED = series("watch_last_scan_timestamp_seconds", "w", **WATCH)
UNREAD = series("subscriber_waiting_seconds", group="payments")
UNCHECKED = series("subscriber_check_failures_total", group="payments")
SYNCED, SYNC_ERRORS = (series("git_sync_count_total", **SYNC, status=s) for s in ("noop", "error"))


def runs(version, pod="a", carrier="DEMO"):
    return series("mapping_info", pod, carrier=carrier, version=version)


def unannounced(reason):
    return series("watch_unannounced_files", "w", **WATCH, reason=reason)


# Counters hold old trouble, which is no news.
HEALTHY = {
    UP: steady(1),
    STARTED: steady(-100 * HOUR),
    PUBLISHED: "100+10x90",
    QUARANTINED: steady(50),
    INVOICES: "1000+1000x90",
    BAD_DATES: "5000+1x90",
    MISSES: steady(5000),
    EXPIRED: steady(7),
    STORAGE: steady(1),
    series("lag_messages", loop="router", partition=0): steady(0),
    LAG: steady(0),
    WAITING: steady(0),
    STALLED: steady(0),
    LAST: "0+60x90",
    BEGAN: steady(-100 * HOUR),
    BROKEN: steady(0),
    SCANNED: "0+60x90",
    UNREAD: "0 30 " * 46,
    UNCHECKED: steady(3),
    SYNCED: "0+2x90",
    SYNC_ERRORS: steady(4),
    runs("v1"): steady(1),
}


def restarted(minute, counted):
    """The process restarts, and its totals have grown by these at its first scrape."""
    values = {name: since(minute, 5000 + counted.get(name, 0), 5000) for name in TOTALS}
    values[EXPIRED] = since(minute, counted.get(EXPIRED, 0), 9)
    return values | {STARTED: since(minute, minute * 60, -100 * HOUR)}


def installed(minute, counted):
    """The first scrape of all finds these totals."""
    values = {name: since(minute, counted.get(name, 0)) for name in TOTALS}
    return values | {BEGAN: since(minute, minute * 60 - 30)}


@dataclass
class Story:
    fires: str
    changes: dict
    options: dict = field(default_factory=dict)


ONE_FLAG = {INVOICES: 1, BAD_DATES: 1}
STORIES = {
    "healthy traffic": Story("", {}),
    "a burst that drains": Story("", {LAG: since(80, 50_000, 0), WAITING: "0x79 0+60x10"}),
    "a quiet restart": Story("", restarted(85, {})),
    "a short outage": Story("", {STORAGE: "1x86 0x3", STALLED: "0x86 0+60x3"}),
    "a long weekend": Story("", {LAST: steady(NOW - 90 * HOUR)}),
    "another release's trouble": Story(
        "", {series("dependency_up", dependency="broker", namespace="other"): steady(0)}
    ),
    "every replica is gone": Story(
        "Missing",
        {name: until(80, 1) for name in HEALTHY if name != SCANNED}
        | {series("up", "w", **WATCH): steady(1)},
    ),
    "a replica restarts again and again": Story(
        "ReplicaFailing", {series("process_start_time_seconds", "b"): "1x70 2x5 3x5 4x7"}
    ),
    "a replica never answers": Story("ReplicaFailing", {series("up", "b"): since(75, 0)}),
    "a new replica is starting": Story("", {series("up", "b"): since(88, 0)}),
    "storage stays down": Story("DependencyDown", {STORAGE: since(84, 0, 1)}),
    "one root stays down": Story(
        "DependencyDown", {series("storage_root_up", root="s3://inbox"): since(84, 0, 1)}
    ),
    "nobody takes over a partition": Story(
        "PartitionsUnowned", {series("lag_messages", "b", loop="worker", partition=1): until(70, 0)}
    ),
    "the worker never joins its group": Story("PartitionsUnowned", {LAG: "_x90"}),
    "a partition moves": Story(
        "", {LAG: until(70, 0), series("lag_messages", "b", **WORKER): since(71, 0)}
    ),
    "work is stuck": Story("NoProgress", {STALLED: "0x74 0+60x15"}),
    "hung work is restarted by its probe": Story(
        "NoProgress", {STALLED: "0x69 " + "0+60x5 _ " * 3}
    ),
    "a slow file makes progress": Story("SlowDelivery", {WAITING: "0x64 0+60x25"}),
    "a subscriber stops": Story("SubscriberStopped", {UNREAD: "0x49 0+60x40"}),
    "a subscriber is redeployed": Story("", {UNREAD: "0x69 0+60x20"}),
    "a nightly subscriber": Story("", {UNREAD: steady(20 * HOUR)}, {"subscriberSeconds": 93_600}),
    "a group may not be described": Story(
        "SubscriberUnchecked", {UNREAD: until(70, 0), UNCHECKED: "0x69 1+1x20"}
    ),
    "one check of a group fails": Story(
        "", {UNREAD: "0x77 stale 0x11", UNCHECKED: since(78, 4, 3)}
    ),
    "no group is checked while Kafka is down": Story(
        "DependencyDown",
        {
            UNREAD: until(70, 0),
            UNCHECKED: "0x69 1+1x20",
            series("dependency_up", dependency="broker"): since(70, 0, 1),
        },
    ),
    "offsets expire": Story("OffsetsExpired", {EXPIRED: since(80, 8, 7)}),
    "offsets expired before the first scrape": Story("OffsetsExpired", restarted(85, {EXPIRED: 2})),
    "a pod finds expired offsets and is replaced": Story(
        "OffsetsExpired",
        {
            series("expired_offsets_total", "b"): "_x60 2 stale",
            series("process_start_time_seconds", "b"): f"_x60 {HOUR} stale",
        },
    ),
    "a crash loop": Story("CrashOrBug", opened("crash_loop", NOW - 60)),
    "a bug": Story("CrashOrBug", opened("internal_error", NOW - 60)),
    "one file in six hundred is quarantined": Story(
        "FileQuarantined", {QUARANTINED: since(80, 51, 50)} | opened("truncated", 80 * 60)
    ),
    "three in a hundred are": Story("QuarantineRateHigh", {QUARANTINED: "50+0.31x90"}),
    "ignored files do not thin that out": Story(
        "QuarantineRateHigh", {QUARANTINED: "50+0.31x90", IGNORED: "0+100x90"}
    ),
    "and are no quarantines": Story("", {IGNORED: "0+100x90"}),
    "the only file is quarantined before the first scrape": Story(
        "FileQuarantined QuarantineRateHigh",
        restarted(89, {QUARANTINED: 1}) | opened("truncated", 89 * 60, lambda at: since(89, at)),
    ),
    "a quarantine is forgotten": Story("QuarantineOverdue", opened("truncated", -30 * HOUR)),
    "a file is held": Story("FileHeld", opened("shape", 0)),
    "a held file's partition is between owners": Story(
        "FileHeld", opened("shape", 0, lambda at: until(88, at))
    ),
    "a held file was accepted": Story("", opened("shape", 0, lambda at: until(80, at))),
    "the namespace changes": Story("NamespaceMisses", {MISSES: "5000x84 5000+1000x5"}),
    "every invoice is a repeat": Story(
        "", {of_demo("running_flags_total", code="repeat"): "1000+1000x90"}
    ),
    "dates drift": Story("CoercionFlags", {BAD_DATES: "5000+20x90"}),
    "two kinds of numbers drift": Story(
        "CoercionFlags",
        {
            of_demo("running_flags_total", code=c): "0+20x90"
            for c in ("bad_number", "excess_precision")
        },
    ),
    "the only invoice is flagged before the first scrape": Story(
        "CoercionFlags", restarted(85, ONE_FLAG)
    ),
    "and so is the first invoice of all": Story("CoercionFlags", installed(85, ONE_FLAG)),
    "a fresh Prometheus finds old flags": Story("", dict.fromkeys(TOTALS, since(85, 5000))),
    "that was over an hour ago": Story("", restarted(20, ONE_FLAG)),
    "a carrier goes silent": Story("CarrierSilent", {LAST: steady(NOW - 97 * HOUR)}),
    "a daily carrier misses a day": Story(
        "CarrierSilent", {LAST: steady(NOW - 27 * HOUR)}, {"silentHoursByCarrier": {"DEMO": 26}}
    ),
    "a carrier may be silent": Story(
        "", {LAST: steady(NOW - 900 * HOUR)}, {"silentHoursByCarrier": {"DEMO": 0}}
    ),
    "a mapping breaks": Story("MappingBroken", {BROKEN: since(85, 1, 0)}),
    "one replica loses its registry": Story(
        "MappingBroken", {series("mapping_broken", "b", carrier="(unregistered)"): since(85, 1, 0)}
    ),
    "a mapping is fixed at once": Story("", {BROKEN: "0x88 1 1"}),
    "git refuses the token": Story(
        "SyncStale", {SYNCED: "0+2x70 140x19", SYNC_ERRORS: "0x70 2+2x19"}
    ),
    "git-sync is gone": Story("SyncStale", {SYNCED: "0+2x70 stale", SYNC_ERRORS: until(71, 4)}),
    "git is down for ten minutes": Story("", {SYNCED: "0+2x80 160x9", SYNC_ERRORS: "0x80 2+2x9"}),
    "one replica keeps an old mapping": Story(
        "MappingsDiffer",
        {runs("v1"): until(70, 1), runs("v2"): since(70, 1), runs("v1", "b"): steady(1)},
    ),
    "one replica lacks a new carrier": Story(
        "MappingsDiffer", {runs("v1", carrier="NEW"): since(70, 1), runs("v1", "b"): steady(1)}
    ),
    "a change reaches one replica two minutes late": Story(
        "",
        {runs("v1"): until(70, 1), runs("v2"): since(70, 1)}
        | {runs("v1", "b"): until(72, 1), runs("v2", "b"): since(72, 1)},
    ),
    "a new replica lacks a mapping that does not load": Story(
        "MappingBroken",
        {BROKEN: since(70, 1, 0), runs("v1", "b", "OTHER"): steady(1)}
        | {runs("v1", carrier="OTHER"): steady(1)},
    ),
    "a watch hangs": Story("WatchNotScanning", {SCANNED: steady(HOUR)}),
    "a watch is gone": Story("WatchNotScanning", {SCANNED: "0+60x80 stale"}),
    "a watch never starts": Story("WatchNotScanning", {SCANNED: "_x90"}),
    "a watch never finishes a scan": Story("WatchNotScanning", {SCANNED: since(65, 0)}),
    "its first scan takes ten minutes": Story("", {SCANNED: since(80, 0)}),
    "a watch restarts, and is no failing replica": Story(
        "",
        {
            SCANNED: "0+60x84 stale _ _ 5280+60x2",
            series("process_start_time_seconds", "w", **WATCH): "1x70 2x5 3x5 4x7",
        },
    ),
    "files lie where they name no carrier": Story(
        "WatchUnannounced", {unannounced("no_carrier"): since(70, 3, 0)}
    ),
    "an alert is turned off": Story("", opened("shape", 0), {"disabled": ["FreightfeedFileHeld"]}),
}


@pytest.fixture(scope="module")
def default_rules():
    return rule_file(with_every_alert())


def affected(rules, changes):
    """Only the alerts that read a changed series. The others get healthy traffic, so are silent."""
    [group] = rules["groups"]

    def reading(names):
        return [rule for rule in group["rules"] if names & words(rule)]

    def words(rule):
        return set(re.findall(r"[\w:]+", rule["expr"]))

    changed = {name.partition("{")[0] for name in changes}
    changed |= {rule["record"] for rule in reading(changed) if "record" in rule}
    kept = [rule for rule in reading(changed) if "alert" in rule]
    assert kept
    needed = [r for r in group["rules"] if any(r.get("record") in words(rule) for rule in kept)]
    return {"groups": [group | {"rules": needed + kept}]}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_only_the_right_alerts_fire(story, default_rules, tmp_path):
    rules = rule_file(with_every_alert(), **story.options) if story.options else default_rules
    firing = 'ALERTS{alertstate="firing"}'
    if not story.changes:  # Healthy traffic must never even make an alert pending.
        firing = "max_over_time(ALERTS[2h])"
    elif not story.options:
        rules = affected(rules, story.changes)
    names = {f'{{alertname="Freightfeed{name}"}}': 1 for name in story.fires.split()}
    expected = {f"group by (alertname) ({firing})": names}
    assert_results(tmp_path, rules, HEALTHY | story.changes, expected)


def test_a_watch_with_a_long_interval_is_not_late(tmp_path):
    [root] = WATCHING["watch"]["roots"]
    rules = rule_file({"watch": {"roots": [root | {"intervalSeconds": 3600}]}})
    assert_results(tmp_path, rules, HEALTHY | {SCANNED: steady(NOW - HOUR)}, {"ALERTS": {}})


def test_alerts_link_to_the_console_and_to_their_carriers_page(tmp_path):
    site = "https://freight.example.com"
    rules = rule_file({"console": {"url": f"{site}/"}})
    pages = {
        "DEMO": "carriers/DEMO",
        "A &?#é": "carriers/A%20%26%3F%23%C3%A9",
        "(unregistered)": "",
    }
    inputs = {series("mapping_broken", carrier=carrier): steady(1) for carrier in pages}

    def alert(name, page, **labels):
        rule = alerts()[name]
        notes = rule["annotations"] | {"console_url": f"{site}/{page}"}
        return rule["labels"] | labels, notes

    name, kept = (
        "FreightfeedMappingBroken",
        "A replica keeps the last good version only until it restarts.",
    )
    expected = [alert(name, page, carrier=carrier) for carrier, page in pages.items()]
    for labels, notes in expected:
        notes["description"] = f"The mapping of {labels['carrier']} does not load. {kept}"
    expected[-1][1]["description"] = f"The registry folder is unreadable or empty. {kept}"
    assert_alerts(tmp_path, rules, inputs, name, expected)
    assert_alerts(tmp_path, rules, inputs, "FreightfeedMissing", [alert("FreightfeedMissing", "")])


def waiting(*partitions, pod="a"):
    return {
        series("waiting_seconds", pod, loop="worker", partition=p): steady(61) for p in partitions
    }


@pytest.mark.parametrize(
    ("changes", "replicas"),
    [
        ({}, 2),
        ({WAITING: steady(59), LAG: steady(50_000)}, 2),
        (waiting(0, 1, 2), 5),
        (waiting(0) | waiting(0, pod="b"), 3),
        (waiting(0, 1, 2) | {STORAGE: steady(0)}, 2),
    ],
    ids=["idle", "a burst", "late work", "a partition moves", "an outage"],
)
def test_autoscaling_asks_for_a_replica_more_for_each_late_partition(changes, replicas, tmp_path):
    manifests = render({"autoscaling": {"enabled": True, "prometheusUrl": "http://prometheus"}})
    [trigger] = find(manifests, "ScaledObject")["spec"]["triggers"]
    assert (trigger["metricType"], trigger["metadata"]["threshold"]) == ("AverageValue", "1")
    expected = {trigger["metadata"]["query"]: {"{}": replicas}}
    assert_results(tmp_path, {"groups": []}, HEALTHY | changes, expected)


def test_every_alert_has_a_story():
    told = {f"Freightfeed{name}" for story in STORIES.values() for name in story.fires.split()}
    assert told == set(alerts())


def test_every_alert_has_a_severity_a_summary_and_its_section_of_the_runbook():
    runbook = (programs.CHECKOUT / "docs/runbook.md").read_text().splitlines()
    assert [line[3:] for line in runbook if line.startswith("## Freightfeed")] == list(alerts())
    for name, rule in alerts().items():
        assert rule["labels"]["severity"] in ("warning", "critical")
        assert rule["annotations"]["summary"] and rule["annotations"]["description"]
        assert rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}"
