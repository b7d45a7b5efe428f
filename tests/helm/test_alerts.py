"""`promtool test rules`: each story changes healthy traffic, and names all that then fires.

Series have a sample a minute in promtool's notation, and are judged at minute 90.
"""

from dataclasses import dataclass, field

import pytest
import yaml

from tests.harness import programs
from tests.helm.chart import RELEASE, alerts, rule_file

NOW = 90 * 60
HOUR = 3600


def steady(value):
    return f"{value}+0x90"


def since(minute, value, before="_"):
    earlier = f"_x{minute}" if before == "_" else f"{before}+0x{minute - 1}"
    return f"{earlier} {value}+0x{90 - minute}"


def until(minute, value):
    return f"{value}+0x{minute - 1} stale"


def series(name, pod="a", **labels):
    name = name if name in ("up", "process_start_time_seconds") else f"freightfeed_{name}"
    labels = RELEASE | {"instance": pod, "pod": pod} | labels
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in sorted(labels.items())) + "}"


def of_demo(name, pod="a", **labels):
    return series(name, pod, carrier="DEMO", **labels)


def opened(reason, at, values=steady, pod="a"):
    labels = {"outcome": "held" if reason == "shape" else "quarantined", "reason": reason}
    ends = ("oldest", "newest")
    return {of_demo(f"{end}_open_timestamp_seconds", pod, **labels): values(at) for end in ends}


WORKER = {"loop": "worker", "partition": 0}
UP, STARTED = series("up"), series("process_start_time_seconds")
PUBLISHED = of_demo("deliveries_total", outcome="published")
QUARANTINED = of_demo("deliveries_total", outcome="quarantined")
INVOICES, BAD_DATES = of_demo("invoices_total"), of_demo("flags_total", code="bad_date")
MISSES = of_demo("flags_total", code="namespace_miss")
EXPIRED, STORAGE = series("expired_offsets_total"), series("dependency_up", dependency="storage")
LAG, WAITING = series("lag_messages", **WORKER), series("waiting_seconds", **WORKER)
STALLED, LAST = series("stalled_seconds", **WORKER), of_demo("last_delivery_timestamp_seconds")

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
}


def restarted(minute, counted, before=0):
    """The process restarts, and has counted these by its first scrape; then traffic stops."""
    counters = dict.fromkeys((PUBLISHED, QUARANTINED, INVOICES, BAD_DATES, MISSES, EXPIRED), 0)
    values = {name: since(minute, n, before) for name, n in (counters | counted).items()}
    return values | {STARTED: since(minute, minute * 60, -100 * HOUR)}


@dataclass
class Story:
    fires: str
    changes: dict
    options: dict = field(default_factory=dict)


ONE_FLAG = {INVOICES: 1, BAD_DATES: 1}
STORIES = {
    "healthy traffic": Story("", {}),
    "a burst that drains": Story("", {LAG: since(80, 50_000, 0), WAITING: "0x79 0+60x10"}),
    "a quiet restart": Story("", restarted(85, {}, before=9)),
    "a short outage": Story("", {STORAGE: "1x86 0x3", STALLED: "0x86 0+60x3"}),
    "a long weekend": Story("", {LAST: steady(NOW - 90 * HOUR)}),
    "another release's trouble": Story(
        "", {series("dependency_up", dependency="broker", namespace="other"): steady(0)}
    ),
    "every replica is gone": Story("Missing", {name: until(80, 1) for name in HEALTHY}),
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
    "dates drift": Story("CoercionFlags", {BAD_DATES: "5000+20x90"}),
    "two kinds of numbers drift": Story(
        "CoercionFlags",
        {of_demo("flags_total", code=c): "0+20x90" for c in ("bad_number", "excess_precision")},
    ),
    "the only invoice is flagged before the first scrape": Story(
        "CoercionFlags", restarted(85, ONE_FLAG)
    ),
    "and the counters stood at the same values before": Story(
        "CoercionFlags", restarted(85, ONE_FLAG, before=1)
    ),
    "that was over an hour ago": Story("", restarted(20, ONE_FLAG)),
    "flags come, and then a restart": Story(
        "CoercionFlags", restarted(85, {}) | dict.fromkeys(ONE_FLAG, "0x69 9x14 0x5")
    ),
    "a carrier goes silent": Story("CarrierSilent", {LAST: steady(NOW - 97 * HOUR)}),
    "a daily carrier misses a day": Story(
        "CarrierSilent", {LAST: steady(NOW - 27 * HOUR)}, {"silentHoursByCarrier": {"DEMO": 26}}
    ),
    "a carrier may be silent": Story(
        "", {LAST: steady(NOW - 900 * HOUR)}, {"silentHoursByCarrier": {"DEMO": 0}}
    ),
    "an alert is turned off": Story("", opened("shape", 0), {"disabled": ["FreightfeedFileHeld"]}),
}


@pytest.fixture(scope="module")
def default_rules():
    programs.require("promtool")
    return rule_file()


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_only_the_right_alerts_fire(story, default_rules, tmp_path):
    rules = rule_file(**story.options) if story.options else default_rules
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    inputs = (HEALTHY | story.changes).items()
    firing = 'ALERTS{alertstate="firing"}'
    if not story.changes:  # Healthy traffic must never even make an alert pending.
        firing = "max_over_time(ALERTS[2h])"
    expected = [f'{{alertname="Freightfeed{name}"}}' for name in story.fires.split()]
    check = {
        "expr": f"group by (alertname) ({firing})",
        "eval_time": f"{NOW}s",
        "exp_samples": [{"labels": labels, "value": 1} for labels in expected],
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in inputs],
        "promql_expr_test": [check],
    }
    suite = {"rule_files": ["rules.yaml"], "tests": [test]}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump(suite))
    assert "SUCCESS" in programs.run(["promtool", "test", "rules", tmp_path / "test.yaml"])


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
