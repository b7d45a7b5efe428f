import json
from datetime import timedelta

import pytest

from freightfeed.watch.entries import WatchedRoot, dump
from freightfeed.watch.migration import OLD_KEYS, migrated
from tests.harness.programs import CHECKOUT
from tests.watch.simulated import REMEMBER


def stored_values():
    lines = (CHECKOUT / "tests/stored/0.2.0/topics.jsonl").read_text().splitlines()
    return {m["key"]: m["json"] for m in map(json.loads, lines) if m["key"].startswith("watched/")}


def migrate(values, now):
    return list(migrated({k: json.dumps(v).encode() for k, v in values.items()}, now, REMEMBER))


def test_every_file_and_root_of_the_stored_sample_is_carried_over(site):
    old = stored_values()
    assert all(key.startswith(OLD_KEYS) for key in old)
    new = migrate(old, site.now)
    [root] = [value for value in new if isinstance(value, WatchedRoot)]
    assert [root.uri] == [value["root"] for value in old.values() if "root" in value]
    assert [(f.carrier, f.uri, f.content, f.stamp) for f in new if f is not root] == [
        (value["carrier"], value.get("uri", ""), value["sha256"], value.get("stamp", ""))
        for value in old.values()
        if "sha256" in value
    ]


def upgrade(site, standing, days_ago):
    """0.2.0 left each stored file with this standing, and the service knows nothing of them."""
    site.scan()
    time = (site.now - timedelta(days=days_ago)).isoformat()
    old = {
        f"watched/file/{number}": {"carrier": entry["carrier"], "uri": entry["uri"]}
        | {"sha256": entry["content"], "stamp": entry["stamp"], "standing": standing}
        | {"since": time, "seen_at": time}
        for number, entry in enumerate(map(json.loads, site.state.values()))
        if "content" in entry
    }
    site.state = {value.key: dump(value) for value in migrate(old, site.now)}
    site.events, site.routed, site.known, site.decided, site.receipts = [], 0, {}, [], []


@pytest.mark.parametrize(
    ("standing", "days_ago", "state"),
    [
        ("delivered", 200, None),
        ("refused", 200, None),
        ("announced", 1, "announced"),
        ("announced", 200, "too_old"),
        ("too_old", 1, "too_old"),
        ("overlaps", 1, "too_old"),
        ("waiting", 1, "too_old"),
    ],
)
def test_a_file_that_was_dealt_with_is_not_announced_even_if_it_is_touched(
    standing, days_ago, state, site
):
    site.put("DEMO/a.xml", b"a")
    upgrade(site, standing, days_ago)
    for _ in range(2):
        assert (site.scan().get("DEMO/a.xml"), site.events) == (state, [])
        site.put("DEMO/a.xml", b"a")


def test_a_renamed_file_whose_invoices_may_have_no_receipts_waits_for_a_person(site):
    site.put("DEMO/a.xml", b"a")
    upgrade(site, "delivered", 200)
    site.move("DEMO/a.xml", "DEMO/b.xml")
    assert (site.scan(), site.events) == ({"DEMO/b.xml": "too_old"}, [])
