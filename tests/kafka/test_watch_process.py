"""`watch` as a process, on real Kafka."""

import signal

from tests.harness.batches import batch
from tests.harness.containers import zipped
from tests.harness.deployment import wait_for
from tests.harness.watching import announced, start_watch, store


def test_it_outlives_sighup_and_knows_a_zipped_file_after_a_restart(deployment):
    folder = deployment.inbox / "DEMO"
    folder.mkdir()
    deployment.start()
    watcher = start_watch(deployment, deployment.inbox)
    assert watcher.port
    watcher.process.send_signal(signal.SIGHUP)
    store(folder / "a.tmp", zipped({"a.xml": batch("a")})).rename(folder / "a.zip")
    wait_for(deployment.invoice_ids)
    watcher.stop()

    store(folder / "a.xml", batch("a"))
    store(folder / "both.zip", zipped({"a.xml": batch("a"), "b.xml": batch("b")}))
    watcher = start_watch(deployment, deployment.inbox)
    watcher.assert_metric("watch_unannounced_files", 1, reason="overlaps")
    assert announced(deployment) == ["a.zip"]
