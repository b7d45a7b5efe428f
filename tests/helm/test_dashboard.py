"""The dashboard's layout and links, and what its first screen says."""

import json
from itertools import product

import pytest

from tests.helm.chart import (
    NAMESPACE,
    SYNC,
    dashboard,
    find,
    panel_query,
    panels,
    render,
    rule_file,
)
from tests.helm.promtool import assert_results, of_demo, series, steady

# Grafana gives each unit of height 38 pixels, so this fits a laptop's window.
SCREEN_HEIGHT = 16


def deployed(values):
    manifests = render(values | {"dashboard": {"enabled": True}})
    config_map = find(manifests, "ConfigMap", "freightfeed-dashboard")
    return json.loads(config_map["data"]["freightfeed.json"])


def cells(shown):
    places = [panel["gridPos"] for panel in shown]
    return sorted(
        cell
        for at in places
        for cell in product(range(at["y"], at["y"] + at["h"]), range(at["x"], at["x"] + at["w"]))
    )


def test_it_opens_with_one_full_screen_and_all_other_panels_are_in_collapsed_rows():
    top = dashboard()["panels"]
    first, rows = [p for p in top if p["type"] != "row"], [p for p in top if p["type"] == "row"]
    assert top == first + rows
    assert first[0]["title"] == "Is all well?"
    assert all(row["collapsed"] and row["panels"] for row in rows)
    assert rows[0]["gridPos"]["y"] < SCREEN_HEIGHT
    for shown in (top, *([row, *row["panels"]] for row in rows)):
        start, end = cells(shown)[0][0], cells(shown)[-1][0]
        assert cells(shown) == list(product(range(start, end + 1), range(24))), shown[0]["title"]
    ids = [panel["id"] for panel in panels() + rows]
    assert len(set(ids)) == len(ids)


def test_it_is_deployed_whole_with_links_to_the_releases_runbook_and_console():
    assert deployed({}) == dashboard()
    runbook, console = 'https://docs.example.com/a?b="c"&d={{e}}', "https://freight.example.com"
    board = deployed({"prometheusRule": {"runbookUrl": runbook}, "console": {"url": console}})
    links = {link["title"]: link["url"] for link in board["links"]}
    assert links == {"Runbook": runbook, "Console": console}


def test_every_panel_explains_itself():
    for panel in panels():
        assert panel["title"] and panel["fieldConfig"]["defaults"]["unit"]
        assert panel["datasource"]["uid"] == "${datasource}"
        is_filtered = all("$carrier" in target["expr"] for target in panel["targets"])
        assert is_filtered != ("filter does not apply" in panel["description"]), panel["title"]


@pytest.fixture(scope="module")
def rules():
    """Of a release that wants three replicas."""
    [group] = rule_file({"replicaCount": 3})["groups"]
    kept = ("job:freightfeed:wanted_replicas", "FreightfeedMissing", "FreightfeedMappingBroken")
    group["rules"] = [r for r in group["rules"] if r.get("alert", r.get("record")) in kept]
    return {"groups": [group]}


def colour(title, value):
    [panel] = [panel for panel in panels() if panel["title"] == title]
    steps = panel["fieldConfig"]["defaults"]["thresholds"]["steps"]
    return [step["color"] for step in steps if (step["value"] or 0) <= value][-1]


def up(*answers):
    return {series("up", f"pod-{number}"): steady(each) for number, each in enumerate(answers)}


def scaled_to(number):
    name = f'kube_deployment_spec_replicas{{namespace="{NAMESPACE}",deployment="freightfeed"}}'
    return {name: steady(number)}


@pytest.mark.parametrize(
    ("inputs", "has_rules", "share", "shown"),
    [
        pytest.param(up(1, 1, 1), True, 1, "green", id="all three"),
        pytest.param(up(1), True, 1 / 3, "orange", id="two are not even scheduled"),
        pytest.param(up(1, 1, 1, 0), True, 3 / 4, "orange", id="an added one is down"),
        pytest.param(up(1, 1, 1) | scaled_to(6), True, 1 / 2, "orange", id="scaled up"),
        pytest.param(up(1) | scaled_to(1), True, 1, "green", id="scaled down"),
        pytest.param(scaled_to(0), True, 0, "red", id="stopped"),
        pytest.param(up(1, 0), False, 1 / 2, "orange", id="without the rules"),
        pytest.param({}, False, 0, "red", id="nothing is scraped"),
    ],
)
def test_replicas_up_is_green_only_with_all_that_are_wanted(
    inputs, has_rules, share, shown, rules, tmp_path
):
    expected = {panel_query("Replicas up"): {"{}": share}}
    assert_results(tmp_path, rules if has_rules else {"groups": []}, inputs, expected)
    assert colour("Replicas up", share) == shown


BROKEN = {of_demo("mapping_broken"): steady(1)}
WARNING = '{alertname="FreightfeedMappingBroken",carrier="DEMO",severity="warning"}'
CRITICAL = '{alertname="FreightfeedMissing",severity="critical"}'


@pytest.mark.parametrize(
    ("inputs", "level", "shown", "listed"),
    [
        (up(1), 0, "green", []),
        (up(1) | BROKEN, 1, "orange", [WARNING]),
        (up(0) | BROKEN, 2, "red", [WARNING, CRITICAL]),
    ],
    ids=["well", "a warning", "critical"],
)
def test_the_first_panels_give_the_worst_alert_and_list_them_all(
    inputs, level, shown, listed, rules, tmp_path
):
    expected = {panel_query("Is all well?"): {"{}": level}}
    expected[panel_query("Firing alerts")] = dict.fromkeys(listed, 1)
    assert_results(tmp_path, rules, inputs, expected)
    assert colour("Is all well?", level) == shown


def test_it_does_not_say_that_all_is_well_when_no_alert_is_evaluated(tmp_path):
    assert_results(tmp_path, {"groups": []}, up(0), {panel_query("Is all well?"): {}})


def test_subscribers_and_syncs_are_shown(tmp_path):
    inputs = {
        series("subscriber_waiting_seconds", pod, group=group): steady(seconds)
        for pod, group, seconds in [("a", "pay", 50), ("b", "pay", 60), ("a", "audit", 0)]
    }
    inputs[series("git_sync_count_total", **SYNC, status="error")] = "0+15x90"
    expected = {
        panel_query("Slowest subscriber"): {"{}": 60},
        panel_query("Wait for each subscriber"): {'{group="pay"}': 60, '{group="audit"}': 0},
        panel_query("Syncs from git", __rate_interval="4m"): {'{status="error"}': 15},
    }
    assert_results(tmp_path, {"groups": []}, inputs, expected)
