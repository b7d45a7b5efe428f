"""0.1.0 did not note which of a file's records it skipped, so `replay` looks on the topic."""

import json

import pytest

from freightfeed.cli import replay
from tests.harness.batches import batch
from tests.harness.watching import messages


@pytest.mark.parametrize(("expired", "withdrawn"), [(False, [2]), (True, [0, 2])])
def test_only_what_stood_is_withdrawn_while_the_topic_tells(
    deployment, monkeypatch, expired, withdrawn
):
    deployment.add_carrier("OLD", "extends: DEMO\nskip_when: InvoiceID = 'a-0'\n")
    replica = deployment.start()
    identity = deployment.deliver("a", batch("a", 4), "OLD")["delivery_id"]
    replica.stop()
    [stored] = (m for m in messages(deployment, "state") if m.key().endswith(identity.encode()))
    entry = json.loads(stored.value())
    del entry["standing"]
    topic = deployment.topic("state")
    deployment.producer.produce(topic, json.dumps(entry), stored.key(), stored.partition())
    deployment.producer.flush()
    if expired:
        monkeypatch.setattr(replay, "by_record_id", lambda admin: ())

    skips = "InvoiceID = 'a-0' or InvoiceID = 'a-2'"
    deployment.add_carrier("OLD", f"extends: DEMO\nskip_when: {skips}\n")
    deployment.start()
    assert deployment.cli("replay", "--delivery", identity, "--republish").status == 0
    flagged = (record for record in deployment.read("invoices") if record["flags"])
    assert sorted(record["source"]["record_index"] for record in flagged) == withdrawn
