"""Files that come again, events that get lost and files that are too large, on real Kafka."""

import gzip
import json

import pytest

from tests.harness.batches import batch
from tests.harness.containers import zipped
from tests.harness.deployment import wait_for
from tests.harness.watching import announced, expire, messages, once, states, store


def deliver(deployment, name, content):
    """Store a file, scan, and return the file's outcome."""
    before = len(deployment.read("deliveries"))
    store(deployment.inbox / "DEMO" / name, content)
    once(deployment)
    [delivery] = wait_for(lambda: deployment.read("deliveries")[before:])
    return delivery


def assert_payable(deployment, *invoice_ids):
    invoices = deployment.read("invoices")
    payable = (i["invoice_id"] for i in invoices if i["purpose"] != "copy" and not i["repeat_of"])
    assert sorted(payable) == sorted(invoice_ids)


def without_outcome(deployment):
    return states(deployment.cli("watch", deployment.inbox, "--dry-run", "--json").records)


def test_each_invoice_is_payable_once_however_it_is_sent_again(deployment):
    deployment.start()
    a, b, c = map(batch, "abc")
    for name, content, outcome in [
        ("month.xml", batch("month", 2), "published"),
        ("month.xml", batch("month", 3), "published"),
        ("ab.zip", zipped({"a.xml": a, "b.xml": b}), "published"),
        ("bc.zip", zipped({"b.xml": b, "c.xml": c}), "published"),
        ("d.xml", batch("d"), "published"),
        ("d.zip", zipped({"d.xml": batch("d")}), "published"),
        ("d.xml.gz", gzip.compress(batch("d")), "published"),
        ("renamed.xml", batch("d"), "duplicate"),
    ]:
        assert deliver(deployment, name, content)["outcome"] == outcome, name
    assert_payable(deployment, "month-0", "month-1", "month-2", "a-0", "b-0", "c-0", "d-0")
    assert without_outcome(deployment) == {}


def test_the_sound_members_of_a_discarded_zip_are_announced_when_they_come_again(deployment):
    deployment.start()
    deliver(deployment, "usual.xml", batch("usual", 30))
    members = {"a.xml": batch("a"), "b.xml": batch("b")}
    broken = batch("c", 100).replace(b"Total", b"Cost")
    held = deliver(deployment, "all.zip", zipped(members | {"c.xml": broken}))
    assert held["outcome"] == "held"
    once(deployment)
    assert deployment.cli("discard", held["delivery_id"]).status == 0
    deliver(deployment, "a.xml", members["a.xml"])
    deliver(deployment, "b.zip", zipped({"b.xml": members["b.xml"]}))
    assert_payable(deployment, "a-0", "b-0", *(f"usual-{n}" for n in range(30)))


@pytest.mark.parametrize("router_has_moved_on", [False, True])
def test_only_an_event_that_expired_unread_is_sent_again(router_has_moved_on, deployment):
    replica = deployment.start()
    deliver(deployment, "read.xml", batch("read"))
    replica.stop()
    store(deployment.inbox / "DEMO/lost.xml", batch("lost"))
    for _ in range(2):
        once(deployment)
    assert announced(deployment) == ["lost.xml", "read.xml"]
    assert without_outcome(deployment) == {"lost.xml": "announced"}

    expire(deployment, "arrivals")
    if router_has_moved_on:
        replica = deployment.start()
        wait_for(lambda: replica.logs("offsets_expired"))
    assert without_outcome(deployment) == {"lost.xml": "new"}
    for _ in range(2):
        once(deployment)
    assert announced(deployment) == ["lost.xml"]
    if not router_has_moved_on:
        deployment.start()
    wait_for(lambda: deployment.invoice_ids() == ["lost-0", "read-0"])


def test_a_file_that_is_too_large_is_quarantined_without_being_hashed(deployment):
    deployment.add_carrier("ACME")
    deployment.start()
    with store(deployment.inbox / "ACME/huge.xml", b"").open("wb") as file:
        file.truncate(2**40)  # Hashing this would take hours.
    store(deployment.inbox / "DEMO/a.xml", batch("a"))
    once(deployment)
    wait_for(lambda: len(deployment.read("deliveries")) == 2)
    outcomes = {d["carrier"]: (d["outcome"], d["reason"]) for d in deployment.read("deliveries")}
    assert outcomes == {"ACME": ("quarantined", "limit_exceeded"), "DEMO": ("published", None)}
    events = [json.loads(message.value()) for message in messages(deployment, "arrivals")]
    assert [event["carrier"] for event in events if "sha256" not in event] == ["ACME"]
    expire(deployment, "arrivals")
    once(deployment)
    assert (announced(deployment), without_outcome(deployment)) == ([], {})
    (deployment.inbox / "ACME/huge.xml").unlink()
