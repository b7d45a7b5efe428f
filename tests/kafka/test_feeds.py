"""Every feed through the real service, each as a carrier of its own."""

from collections import defaultdict

from benchmarks.feed_trials import Score
from benchmarks.feeds import FEEDS
from tests.harness.deployment import wait_for


def test_every_feed_keeps_within_its_ceilings(deployment):
    files = {}
    for number, (name, feed) in enumerate(FEEDS.items()):
        deployment.add_carrier(f"C{number}")
        for index, file in enumerate(feed.files(seed=1)):
            trace, when = f"{number}-{index}", file.arrived_at.isoformat()
            deployment.announce(trace, file.xml().encode(), f"C{number}", arrived_at=when)
            files[trace] = name, file
    deployment.start()
    wait_for(lambda: len(deployment.read("deliveries")) == len(files), seconds=300)

    scores = defaultdict(Score)
    for delivery in deployment.read("deliveries"):
        assert delivery["outcome"] in ("published", "held")
        name, file = files[delivery["audit_trace_id"]]
        scores[name].add(file, delivery["outcome"] == "published", bool(delivery["flags"]))
    assert {name: s for name, s in scores.items() if not s.is_within(FEEDS[name])} == {}
