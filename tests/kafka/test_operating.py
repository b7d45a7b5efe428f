"""Hold, fix, accept, release, discard and replay, on real Kafka."""

import json
import shlex
import shutil
from datetime import UTC, datetime

from tests.harness.batches import batch
from tests.harness.deployment import wait_for


def renamed(name, count=20):
    return batch(name, count).replace(b"Total", b"Cost")


def fix(deployment, old, new):
    path = deployment.carriers / "DEMO.yaml"
    path.write_text(path.read_text().replace(old, new))


def restart(deployment):
    """Replace the replicas with two new ones that share the partitions."""
    for replica in deployment.replicas:
        if replica.process.poll() is None:
            replica.stop()
    pair = [deployment.start(), deployment.start()]
    wait_for(lambda: all('loop="worker"' in replica.get("/metrics")[1] for replica in pair))
    return pair


def status(deployment, *arguments):
    return json.loads(deployment.cli("status", *arguments, "--json").out)


def test_hold_fix_accept_publishes_each_held_file_exactly_once(deployment, tmp_path):
    restart(deployment)
    deployment.deliver("a.xml", batch("a", 20))
    first, second = (deployment.deliver(name, renamed(name)) for name in ("b", "c"))
    assert first["outcome"] == second["outcome"] == "held"

    pair = restart(deployment)
    wait_for(
        lambda: sum(replica.metric("open_deliveries", outcome="held") for replica in pair) == 2
    )
    assert [held["audit_trace_id"] for held in status(deployment)["held"]] == ["b", "c"]
    assert (
        f"freightfeed accept {first['delivery_id']}"
        in deployment.cli("status", first["delivery_id"][:8]).out
    )
    refused = deployment.cli("accept", first["delivery_id"])
    assert (refused.status, "total_amount" in refused.err) == (1, True)

    stale = shutil.copytree(deployment.carriers.parent, tmp_path / "stale")
    fix(deployment, "total_amount: Total", "total_amount: [Total, Cost]")
    fix(deployment, "Total/@currency", "[Total/@currency, Cost/@currency]")
    other = deployment.cli("accept", first["delivery_id"], "--registry", stale)
    assert (other.status, "your registry has" in other.err) == (1, True)

    accepted = deployment.cli("accept", first["delivery_id"], "--by", "on-call")
    assert (accepted.status, accepted.out.count("published: 20 records")) == (0, 2)

    restart(deployment)
    repeated = deployment.cli("accept", first["delivery_id"])
    assert (repeated.status, "unchanged" in repeated.out) == (0, True)
    assert deployment.deliver("b")["outcome"] == "duplicate"
    assert deployment.deliver("d", renamed("d"))["outcome"] == "published"
    assert deployment.invoice_ids() == sorted(f"{n}-{i}" for n in "abcd" for i in range(20))
    assert all(invoice["total_amount"] for invoice in deployment.read("invoices"))
    assert deployment.outcome("c", 1)["decision"]["by"] == "on-call"
    overview = status(deployment)
    assert (overview["held"], overview["carriers"][0]["baseline"]["version"]) == ([], 2)


def test_the_advised_command_publishes_the_whole_file_and_closes_the_quarantine(deployment):
    restart(deployment)
    whole = batch("a", 5)
    cut = deployment.deliver("a.xml", whole[:900])
    assert "truncated" in deployment.cli("status").out

    restart(deployment)
    (deployment.inbox / "a.xml").write_bytes(whole)
    advised = status(deployment, cut["delivery_id"])["next"][0]["command"]
    assert deployment.cli(*shlex.split(advised)[1:]).status == 0
    assert deployment.outcome(cut["delivery_id"])["closes"] == [cut["delivery_id"]]
    assert status(deployment)["quarantined"] == []
    assert len(deployment.invoice_ids()) == 5


def test_release_publishes_a_held_file_as_it_is_but_not_an_overwritten_one(deployment):
    restart(deployment)
    deployment.deliver("a.xml", batch("a", 20))
    kept, overwritten = (deployment.deliver(name, renamed(name, 2)) for name in ("b", "c"))
    (deployment.inbox / "c").write_bytes(renamed("other", 2))

    restart(deployment)
    refused = deployment.cli("release", overwritten["delivery_id"])
    assert (refused.status, "checksum_mismatch" in refused.err) == (1, True)
    assert [deployment.cli("release", kept["delivery_id"]).status for _ in range(2)] == [0, 0]
    assert [deployment.cli("discard", overwritten["delivery_id"]).status for _ in range(2)] == [
        0,
        0,
    ]
    assert deployment.cli("discard", kept["delivery_id"]).status == 1

    released = [i for i in deployment.read("invoices") if not i["invoice_id"].startswith("a")]
    assert sorted(invoice["invoice_id"] for invoice in released) == ["b-0", "b-1"]
    assert "total_amount" in [flag["field"] for flag in released[0]["flags"]]
    assert [d["outcome"] for d in deployment.outcomes("c")] == ["held", "discarded"]
    assert deployment.deliver("d", renamed("d", 2))["outcome"] == "held"


def test_replaying_a_time_range_gives_corrected_records_with_the_same_ids(deployment):
    deployment.add_carrier("OTHER")
    fix(deployment, "%m/%d/%Y", "%d/%m/%Y")
    restart(deployment)
    for day in (1, 2, 3):
        content = batch(f"day{day}").replace(b"<BillDate>", b"<BillDate>03/04/2026</BillDate><X>")
        content = content.replace(b"</BillDate>\n", b"</X>")
        deployment.deliver(f"day{day}", content, arrived_at=f"2026-03-0{day}T06:00:00Z")
    before = {invoice["invoice_id"]: invoice for invoice in deployment.read("invoices")}

    fix(deployment, "%d/%m/%Y", "%m/%d/%Y")
    restart(deployment)
    baseline = status(deployment)["carriers"][0]["baseline"]
    day_two = ["replay", "--since", "2026-03-02", "--until", "2026-03-03"]
    assert "--republish" in deployment.cli(*day_two).err
    assert "day2" in deployment.cli(*day_two, "--republish", "--dry-run").out
    assert len(deployment.read("invoices")) == 3
    assert deployment.cli(*day_two, "--republish").status == 0

    [corrected] = [i for i in deployment.read("invoices") if i["source"]["replay_id"]]
    wrong = before["day2-0"]
    assert (str(wrong["bill_date"]), str(corrected["bill_date"])) == ("2026-04-03", "2026-03-04")
    assert corrected["record_id"] == wrong["record_id"]
    assert wrong["ingested_at"] < corrected["ingested_at"] < datetime.now(UTC)
    assert status(deployment)["carriers"][0]["baseline"] == baseline


def test_replay_by_reason_publishes_what_a_new_mapping_can_read_and_skips_the_discarded(deployment):
    replica = deployment.start()
    deployment.deliver("a", batch("a"), carrier="NEW")
    unwanted = deployment.deliver("b", batch("b"), carrier="NEW")
    deployment.deliver("late")
    deployment.cli("discard", unwanted["delivery_id"])
    replica.stop()

    deployment.add_carrier("NEW")
    (deployment.inbox / "late").write_bytes(batch("late"))
    assert deployment.cli("replay", "--reason", "not_found", "--timeout", "0.5").status == 3
    deployment.start()
    assert deployment.cli("replay", "--carrier", "NEW").status == 0
    assert deployment.outcome("late", 1)["outcome"] == "published"
    assert deployment.invoice_ids() == ["a-0", "late-0"]
    assert status(deployment)["quarantined"] == []
