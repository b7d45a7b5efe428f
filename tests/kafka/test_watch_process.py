"""`watch` as a process, on real Kafka."""

import signal

from tests.harness.batches import batch
from tests.harness.deployment import wait_for
from tests.harness.watching import announced, start_watch, store


def test_it_outlives_sighup_and_announces_only_what_is_new_after_a_restart(deployment):
    folder = deployment.inbox / "DEMO"
    watcher = start_watch(deployment, deployment.inbox)
    assert watcher.port
    watcher.process.send_signal(signal.SIGHUP)
    store(folder / "a.tmp", batch("a")).rename(folder / "a.xml")
    wait_for(lambda: watcher.logs("announced"))
    watcher.stop()

    store(folder / "b.xml", batch("b"))
    start_watch(deployment, deployment.inbox).assert_metric("watch_announced_total", 1)
    assert announced(deployment) == ["a.xml", "b.xml"]
