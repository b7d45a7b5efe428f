"""`status` on real Kafka: replicas, waiting work and causes."""

import json
import shlex
from datetime import UTC, datetime, timedelta

from freightfeed.kafka.layout import partition_of
from freightfeed.kafka.tools import backlog
from tests.harness.batches import batch
from tests.harness.deployment import wait_for


def overview(deployment, *arguments):
    return json.loads(deployment.cli("status", "--json", *arguments).out)


def first_lines(deployment):
    result = deployment.cli("status")
    assert result.status == 0
    return result.out.splitlines()[:2]


def put_on_the_work_topic(deployment, carrier, count):
    for _ in range(count):
        deployment.producer.produce(
            deployment.topic("work"), b"{}", carrier, partition_of(carrier, 2)
        )
    deployment.producer.flush()


def test_it_says_what_waits_and_whether_a_replica_is_there_to_do_it(deployment):
    long_ago = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=5)
    deployment.producer.produce(
        deployment.topic("arrivals"), b"?", timestamp=int(long_ago.timestamp() * 1000)
    )
    deployment.announce("a", batch("a"))
    assert first_lines(deployment) == [
        "No replica is running: nothing is published, and commands wait.",
        "Waiting: 2 arrivals not yet routed. The oldest came 5 hours ago.",
    ]
    assert overview(deployment)["waiting"]["oldest"] == long_ago.isoformat()

    replica = deployment.start()
    wait_for(lambda: len(deployment.read("deliveries")) == 2)
    # Each partition of the work topic now ends in a transaction's marker.
    wait_for(lambda: first_lines(deployment) == ["1 replica is running.", "No work is waiting."])

    replica.stop()
    wait_for(lambda: overview(deployment)["replicas"] == 0)
    put_on_the_work_topic(deployment, "DEMO", 3)
    put_on_the_work_topic(deployment, "OTHER", 1)
    assert first_lines(deployment)[1].startswith("Waiting: 4 items not yet done.")
    assert overview(deployment, "--carrier=DEMO")["waiting"]["not_done"] == 3

    # As Kafka does when no replica has run for a week.
    [deleted] = deployment.admin.delete_consumer_groups([deployment.topic("worker")]).values()
    deleted.result()
    assert overview(deployment)["waiting"]["not_done"] == 4


def test_a_long_backlog_is_estimated_from_its_start(deployment, monkeypatch):
    monkeypatch.setattr(backlog, "_MOST_READ", 10)
    put_on_the_work_topic(deployment, "DEMO", 50)
    assert first_lines(deployment)[1].startswith("Waiting: about 50 items not yet done.")
    assert overview(deployment)["waiting"]["exact"] is False


def test_files_of_one_cause_are_one_row_with_one_command_for_them_all(deployment, monkeypatch):
    deployment.start()
    deployment.deliver("good", batch("good", 20))
    held = [deployment.deliver(n, batch(n, 20).replace(b"Total", b"Cost")) for n in "ab"]
    empty = [deployment.deliver(n, f"<Batch><{n}/></Batch>".encode()) for n in "cde"]
    wait_for(lambda: len(overview(deployment)["quarantined"]) == 3)

    text = deployment.cli("status").out
    rows = [line.split()[:4] for line in text.split("FIRST DELIVERY")[1].splitlines()[1:4]]
    assert rows == [
        [held[0]["delivery_id"], "DEMO", "2", "held"],
        [empty[0]["delivery_id"], "DEMO", "3", "quarantined"],
        [],
    ]
    assert "/Batch/Invoice/Total: Probably renamed to /Batch/Invoice/Cost." in text
    listed = deployment.cli("status", "--files").out
    assert all(delivery["uri"] in listed for delivery in held + empty)

    causes = overview(deployment)["causes"]
    assert causes[1]["deliveries"] == [delivery["delivery_id"] for delivery in empty]
    command = causes[1]["next"][0]["command"]
    assert command in text
    assert "Would replay 3." in deployment.cli(*shlex.split(command)[1:], "--dry-run").err

    def follow(step):
        return deployment.cli(*shlex.split(step["command"])[1:])

    assert follow(causes[1]["next"][-1]).out.count("discarded") == 3
    assert [cause["outcome"] for cause in overview(deployment)["causes"]] == ["held"]
    [undo] = overview(deployment, empty[0]["delivery_id"])["next"]
    assert "quarantined" in follow(undo).out

    monkeypatch.chdir(deployment.folder)
    steps = overview(deployment, held[0]["delivery_id"])["next"]
    assert follow(next(step for step in steps if " fetch " in step["command"])).status == 0
    fetched = deployment.folder / held[0]["delivery_id"]
    assert fetched.read_bytes() == (deployment.inbox / "a").read_bytes()


def test_it_shows_a_duplicate_an_ignored_file_and_a_resent_one_by_their_ids(deployment):
    deployment.start()
    first, copy, marker = (deployment.deliver(name, batch("a")) for name in ("a", "b", "a.md5"))
    assert overview(deployment, copy["delivery_id"][:8])["duplicate_of"] == first["delivery_id"]
    assert "first had them is published" in deployment.cli("status", copy["delivery_id"]).out
    assert "no invoice file" in deployment.cli("status", marker["delivery_id"]).out
    assert "matches no delivery" in deployment.cli("status", "no-such-id").err

    empty, resent = (deployment.deliver("c", file)["delivery_id"] for file in (b"", batch("c")))
    assert deployment.cli("release", empty).status == 1
    shown = overview(deployment, empty)
    assert [file["delivery_id"] for file in shown["later_files"]] == [resent]
    assert shown["refused"]["message"] == "it is quarantined"
    assert deployment.cli(*shlex.split(shown["next"][0]["command"])[1:]).status == 0
    wait_for(lambda: overview(deployment, empty)["closed_by"] == resent)
