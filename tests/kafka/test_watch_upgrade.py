"""Today's watch after that of release 0.2.0, which is taken from git's history."""

import json

from tests.harness.batches import batch
from tests.harness.containers import zipped
from tests.harness.deployment import wait_for
from tests.harness.watching import announced, messages, once, states, store
from tests.upgrade.releases import Upgraded, check_out


def watched_state(site):
    last = {message.key().decode(): message.value() for message in messages(site, "state")}
    return {key: value for key, value in last.items() if value and key.startswith("watched/")}


def test_it_announces_nothing_that_was_announced_or_passed_over(cluster, tmp_path):
    release = check_out("0.2.0", tmp_path / "release")
    with Upgraded(cluster, tmp_path / "site", release) as site:
        folder = site.inbox / "DEMO"

        def old_scan():
            assert site.old_cli("watch", site.inbox, "--once", "--settle", 0).status == 0

        old_service = site.start_old()
        store(folder / "old.xml", batch("old"), days_old=200)
        store(folder / "a.xml", batch("a"))
        old_scan()
        wait_for(site.invoice_ids)
        store(folder / "a.zip", zipped({"a.xml": batch("a")}))
        store(folder / "overlaps.zip", zipped({"a.xml": batch("a"), "b.xml": batch("b")}))
        old_scan()
        assert site.deliver("DEMO/gateway.xml", batch("gateway"))["outcome"] == "published"
        old_service.stop()
        store(folder / "unread.xml", batch("unread"))
        store(folder / "unread-copy.xml", batch("unread"))
        old_scan()
        before, old_state = announced(site), watched_state(site)
        assert len(before) == 3

        left = states(site.cli("watch", site.inbox, "--dry-run", "--json").records)
        assert sorted(left.values()) == ["announced", "too_old", "too_old"]
        assert (left["old.xml"], left["overlaps.zip"]) == ("too_old", "too_old")
        assert watched_state(site) == old_state

        store(folder / "new.xml", batch("new"), days_old=300)
        once(site)
        for file in folder.iterdir():
            file.touch()
        once(site)
        assert announced(site) == sorted([*before, "new.xml"])
        state = watched_state(site)
        assert {key.split("/")[1] for key in state} == {"file-2", "root"}
        assert {json.loads(value)["carrier"] for value in state.values()} == {"DEMO", ""}
