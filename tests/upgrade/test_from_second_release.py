"""The changelog's steps, followed on a running 0.2.0 with held files, queued work and a watch."""

import re
import sys
from collections import Counter

from tests.harness.batches import invoices
from tests.harness.containers import zipped
from tests.harness.deployment import Replica, wait_for
from tests.harness.programs import CHECKOUT
from tests.harness.watching import announced, start_watch, states, store
from tests.upgrade.releases import Upgraded, check_out

CHANGELOG = (CHECKOUT / "CHANGELOG.md").read_text()
STEPS = re.search(r"### Upgrade from 0\.2\.0\n(.*?)\n##", CHANGELOG, re.DOTALL)[1]


def follow(site, command, **values):
    """Run a command that the steps give, with these values for its capital words."""
    assert f"`freightfeed {command}`" in STEPS
    done = site.cli(*(values.get(word, word) for word in command.split()))
    assert done.status == 0, done.out + done.err
    return done


def start_old_watch(site, root):
    command = [sys.executable, "-m", "freightfeed", "watch", str(root)]
    command += ["--interval", "0.1", "--settle", "0"]
    site.replicas.append(Replica(command, site.old_env, site.folder / "old-watch.log"))
    return site.replicas[-1]


def test_the_steps_leave_every_invoice_payable_once(cluster, tmp_path):
    with Upgraded(cluster, tmp_path / "site", check_out("0.2.0", tmp_path / "release")) as site:
        site.add_carrier("OTHER")
        for carrier in ("DEMO", "OTHER"):
            store(site.carriers.parent / "fixtures" / carrier / "a.xml", invoices("a"))
        assert site.old_cli("registry", "check", "--update").status == 0
        root = site.inbox / "watched"
        store(root / "DEMO" / "watched.xml", invoices("watched"))
        old, old_watch = site.start_old(), start_old_watch(site, root)
        wait_for(site.invoice_ids)
        site.deliver("first", invoices(*"ab"))
        held = site.deliver("held", invoices(*"cd").replace(b"Total", b"Cost"))
        cut = site.deliver("cut", invoices(*"efg")[:-100])
        assert (held["outcome"], cut["outcome"]) == ("held", "quarantined")

        follow(site, "registry check --update")
        with site.outage() as announce:
            announce("waits.xml", invoices("waits"), "OTHER")
            wait_for(lambda: old.metric("set_aside_items"))
            old.stop()
        store(root / "DEMO" / "queued.xml", invoices("queued", "a"))
        wait_for(lambda: "queued.xml" in announced(site))
        old_watch.stop()
        store(root / "DEMO" / "meanwhile.xml", invoices("meanwhile"))

        site.start()
        watch = start_watch(site, root)
        wait_for(lambda: {"waits", "queued", "meanwhile"} <= set(site.invoice_ids()))
        watch.stop()
        assert Counter(announced(site)).most_common(1)[0][1] == 1

        diff = follow(site, "replay --carrier CARRIER --dry-run --diff", CARRIER="OTHER")
        assert "0 added, 0 withdrawn" in diff.out
        follow(site, "replay --carrier CARRIER --republish", CARRIER="OTHER")
        left = follow(site, "watch ROOT --once --dry-run --json", ROOT=root)
        assert states(left.records) == {}

        listed = zipped({"h.xml": invoices("h"), "list.csv": "file,size\nh.xml,900\n"})
        with_list = site.deliver("listed", listed, "OTHER")
        assert with_list["outcome"] == "held"
        follow(site, "accept DELIVERY", DELIVERY=with_list["delivery_id"])

        # The files that 0.2.0 left open can still be settled.
        mapping = (site.carriers / "DEMO.yaml").read_text()
        site.add_carrier(
            "DEMO", mapping.replace("total_amount: Total", "total_amount: [Total, Cost]")
        )
        accepted = site.cli("accept", held["delivery_id"], "--field", "currency")
        assert accepted.status == 0, accepted.out + accepted.err
        assert site.deliver("cut", invoices(*"efg"))["closes"] == [cut["delivery_id"]]

        latest = {record["record_id"]: record for record in site.read("invoices")}.values()
        payable = [record["invoice_id"] for record in latest if record["purpose"] == "original"]
        assert sorted(payable) == [*"abcdefgh", "meanwhile", "queued", "waits", "watched"]
        assert [record["invoice_id"] for record in latest if record["repeat_of"]] == ["a"]
