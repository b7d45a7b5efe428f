"""Every feed through the real service, each as a carrier of its own."""

from collections import defaultdict

import pytest

from benchmarks.feed_trials import Score
from benchmarks.feeds import FEEDS, VALUE_FEEDS
from tests.harness.deployment import wait_for


@pytest.mark.parametrize("feeds", [FEEDS, VALUE_FEEDS], ids=["amounts", "other values"])
def test_every_feed_keeps_within_its_ceilings(deployment, feeds):
    files = {}
    for number, (name, feed) in enumerate(feeds.items()):
        deployment.add_carrier(f"C{number}")
        for index, file in enumerate(feed.files(seed=1)):
            trace, when = f"{number}-{index}", file.arrived_at.isoformat()
            deployment.announce(trace, file.xml().encode(), f"C{number}", arrived_at=when)
            files[trace] = name, file, 0 <= index - feed.before < feed.during
    deployment.start()
    wait_for(lambda: len(deployment.read("deliveries")) == len(files), seconds=300)

    scores = defaultdict(Score)
    reported = {event["audit_trace_id"] for event in deployment.read("shape-changes")}
    for delivery in deployment.read("deliveries"):
        assert delivery["outcome"] in ("published", "held")
        name, file, is_changed = files[delivery["audit_trace_id"]]
        scores[name].add(file, delivery["outcome"] == "published", bool(delivery["flags"]))
        scores[name].reported += is_changed and delivery["audit_trace_id"] in reported
    assert {name: s for name, s in scores.items() if not s.is_within(feeds[name])} == {}
