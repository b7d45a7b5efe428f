"""`state export` and `state import`, on real Kafka."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from confluent_kafka import Producer

from freightfeed.delivery.state.backup import Backup
from freightfeed.delivery.state.entries import Totals
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.layout import partition_of
from freightfeed.kafka.topic_reader import key_of, read_settled
from freightfeed.settings import Settings
from tests.harness.batches import batch
from tests.harness.deployment import Deployment, wait_for
from tests.harness.programs import CHECKOUT

KILLED_BEFORE_ITS_COMMIT = """
import os
from freightfeed.cli.main import main
from freightfeed.kafka.tools.importing import Import
send_all = Import._send_all
def die(self, producer, contents):
    send_all(self, producer, contents)
    producer.flush()
    os.kill(os.getpid(), 9)
Import._send_all = die
main()
"""


@pytest.fixture
def new_topics(cluster, deployment, tmp_path):
    """Makes a deployment under another prefix, with the first one's storage and registry."""
    with ExitStack() as stack:

        def make(partitions):
            new = stack.enter_context(Deployment(cluster, tmp_path / f"{partitions}", partitions))
            for name in ("FREIGHTFEED_SOURCES", "FREIGHTFEED_REGISTRY"):
                new.env[name] = deployment.env[name]
            new.inbox = deployment.inbox
            return new

        yield make


def admin_of(deployment):
    address = deployment.cluster.bootstrap
    return Admin(Clients(Settings(bootstrap_servers=address, topic_prefix=deployment.prefix)))


def state_of(deployment):
    """By partition and key."""
    messages = read_settled(admin_of(deployment), "state")
    found = {(m.partition(), key_of(m)): m.value() for m in messages}
    return {place: value for place, value in found.items() if value}


def put(deployment, name, key, value, partition=0):
    value = value if isinstance(value, bytes) else json.dumps(value).encode()
    deployment.producer.produce(deployment.topic(name), value, key, partition)
    assert deployment.producer.flush(60) == 0


def succeeds(deployment, *arguments):
    result = deployment.cli(*arguments)
    assert result.status == 0, result.err
    return result


def stop(deployment):
    deployment.replicas[-1].stop()
    admin = admin_of(deployment)
    wait_for(lambda: not (admin.members("worker") or admin.members("router")))


def create_anew(deployment, names, partitions):
    topics = {deployment.topic(name) for name in names}
    for answer in deployment.admin.delete_topics(list(topics)).values():
        answer.result()
    wait_for(lambda: topics.isdisjoint(deployment.admin.list_topics(timeout=30).topics))
    succeeds(deployment, "topics", "create", "--partitions", partitions)


def test_a_move_keeps_memory_baselines_open_files_and_all_waiting_work(
    deployment, new_topics, tmp_path
):
    old, new, export = deployment, new_topics(5), tmp_path / "state.jsonl"
    away = tmp_path / "away"
    old.env["FREIGHTFEED_SOURCES"] += f",{away}"
    new.env["FREIGHTFEED_SOURCES"] += f",{away}"
    old.add_carrier("OTHER")
    old.start()
    old.deliver("a", batch("a", 20))
    held = old.deliver("held", batch("held", 20).replace(b"Total", b"Cost"))["delivery_id"]
    cut = old.deliver("cut", batch("cut")[:500])["delivery_id"]
    for name in ("aside-1", "aside-2"):
        old.announce(name, carrier="OTHER", uri=(away / name).as_uri())
    wait_for(lambda: sum(key.startswith("waiting/") for _, key in state_of(old)) == 2)
    running = succeeds(old, "state", "export", "-o", export)
    assert "this is a backup" in running.err
    live = old.cli("state", "import", export)
    assert (live.status, "a service is running" in live.err) == (2, True)

    stop(old)
    assert old.cli("discard", cut, "--timeout", 0).status == 3
    old.announce("unrouted", batch("unrouted", 20))
    old.announce("secret", uri="sftp://bob:hunter2@files.example/a.xml")
    watched = {"carrier": "OTHER", "of a later release": 1}
    put(old, "state", "watched/x", watched, partition_of("OTHER", 2))
    exported = succeeds(old, "state", "export", "-o", export)
    assert (
        "1 baseline, 3 deliveries, 1 receipt page, 1 watch entry, 5 waiting items" in exported.err
    )
    with export.open("rb") as file:
        assert not [each for each in Backup(file).messages() if b"hunter2" in each.value]
    assert stat.S_IMODE(export.stat().st_mode) == 0o600
    used = old.cli("state", "import", export)
    assert (used.status, "never overwrites" in used.err) == (2, True)

    assert "is not remembered" not in succeeds(new, "state", "import", export).err
    own = ("position", "attempts", "layout", "import", "waiting/", "result/")
    before, after = (
        {key: value for (_, key), value in state_of(each).items() if not key.startswith(own)}
        for each in (old, new)
    )
    assert before == after
    assert {"latest/DEMO", "totals/DEMO", "evidence/DEMO"} <= after.keys()
    assert (partition_of("OTHER", 5), "watched/x") in state_of(new)

    away.mkdir()
    for name in ("aside-1", "aside-2"):
        (away / name).write_bytes(batch(name))
    new.start()
    first, second, _ = (new.outcome(name) for name in ("aside-1", "aside-2", "unrouted"))
    assert first["decided_at"] < second["decided_at"]
    assert new.outcome("cut")["outcome"] == "discarded"
    assert new.outcome("secret")["reason"] == "source_not_allowed"
    assert new.deliver("a")["outcome"] == "duplicate"
    assert new.deliver("b", batch("b", 20).replace(b"Total", b"Sum"))["outcome"] == "held"
    mapping = old.carriers / "DEMO.yaml"
    text = mapping.read_text().replace("total_amount: Total", "total_amount: [Total, Cost]")
    mapping.write_text(text.replace("Total/@currency", "[Total/@currency, Cost/@currency]"))
    assert "published: 20 records" in new.cli("accept", held).out
    expected = [f"{name}-{n}" for name in ("held", "unrouted") for n in range(20)]
    assert new.invoice_ids() == sorted([*expected, "aside-1-0", "aside-2-0"])
    assert "imported already" in succeeds(new, "state", "import", export).err


def test_a_stale_backup_under_the_same_prefix_repeats_and_loses_nothing(deployment, tmp_path):
    export = tmp_path / "state.jsonl"
    deployment.start()
    deployment.deliver("a", batch("a", 20))
    held = deployment.deliver("held", batch("held", 20).replace(b"Total", b"Cost"))["delivery_id"]
    succeeds(deployment, "state", "export", "-o", export)
    succeeds(deployment, "release", held)
    deployment.deliver("later", batch("later", 20))
    stop(deployment)
    deployment.announce("meanwhile", batch("meanwhile", 20))

    create_anew(deployment, ["work", "state"], 3)
    empty = deployment.cli("state", "export", "-o", export)
    assert (empty.status, "no state to export" in empty.err) == (2, True)
    assert "2 later outcomes" in succeeds(deployment, "state", "import", export).err
    deployment.start()
    assert deployment.outcome("meanwhile")["outcome"] == "published"
    assert [d["outcome"] for d in deployment.outcomes("later")] == ["published", "duplicate"]
    assert "unchanged" in succeeds(deployment, "release", held).out
    names = ("a", "held", "later", "meanwhile")
    assert deployment.invoice_ids() == sorted(f"{name}-{n}" for name in names for n in range(20))

    stop(deployment)
    deployment.announce("carried", batch("carried", 20))
    succeeds(deployment, "state", "export", "-o", export)
    create_anew(deployment, ["arrivals", "work", "state"], 1)
    succeeds(deployment, "state", "import", export)
    deployment.start()
    assert deployment.outcome("carried")["outcome"] == "published"
    assert len(deployment.outcomes("meanwhile")) == 1


def test_the_first_releases_state_moves_and_no_half_of_it_is_ever_used(
    deployment, new_topics, tmp_path
):
    stored = (CHECKOUT / "tests/stored/0.1.0/topics.jsonl").read_text().splitlines()
    messages = [m for m in map(json.loads, stored) if m["topic"] == "state"]
    for message in messages:
        put(deployment, "state", message["key"], message["json"])
    export, new = tmp_path / "state.jsonl", new_topics(7)
    succeeds(deployment, "state", "export", "-o", export)

    cut = tmp_path / "cut"
    cut.write_bytes(export.read_bytes()[:-100])
    damaged = new.cli("state", "import", cut)
    assert (damaged.status, "cut short or damaged" in damaged.err, state_of(new)) == (2, True, {})

    command = [sys.executable, "-c", KILLED_BEFORE_ITS_COMMIT, "state", "import", export]
    assert subprocess.run(command, env=os.environ | new.env).returncode == -signal.SIGKILL
    early = new.start()
    assert early.process.wait(60) == 2
    assert "has not finished" in early.logs("stopped")[0]["detail"]

    succeeds(new, "state", "import", export)
    moved = state_of(new)
    for message in messages:
        if message["key"].startswith(("baseline/", "latest/", "delivery/")):
            place = 0 if ".arrivals:" in message["key"] else partition_of("DEMO", 7)
            assert json.loads(moved[place, message["key"]]) == message["json"]
    new.start()
    assert new.deliver("again", batch("a", 3))["outcome"] == "duplicate"
    assert new.deliver("b", batch("b", 20).replace(b"Total", b"Cost"))["outcome"] == "held"


def test_an_export_has_whole_transactions_and_fewer_partitions_keep_the_totals(
    deployment, new_topics, tmp_path, monkeypatch
):
    for partition in (0, 1):
        totals = Totals(since=f"2026-0{partition + 1}-01T00:00Z", counts={"file_bytes": {"": 5}})
        put(deployment, "state", "totals/(unregistered)", totals.dump(), partition)
    address = {"bootstrap.servers": deployment.cluster.bootstrap, "log_level": 0}
    producer = Producer(address | {"transactional.id": deployment.prefix})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(deployment.topic("state"), b"{}", "baseline-2/ABORTED", 1)
    producer.flush(60)
    producer.abort_transaction(60)
    producer.begin_transaction()
    producer.produce(deployment.topic("state"), b"{}", "baseline-2/OPEN", 1)
    producer.flush(60)
    rest = ["evidence/OPEN"]

    def finish_while_the_export_waits(seconds):
        if rest:
            producer.produce(deployment.topic("state"), b"{}", rest.pop(), 1)
            producer.commit_transaction(60)

    export, new = tmp_path / "state.jsonl", new_topics(1)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=finish_while_the_export_waits)
    monkeypatch.setattr("freightfeed.kafka.admin.time", clock)
    export.write_bytes(succeeds(deployment, "state", "export", "-o", "-").data)
    succeeds(new, "state", "import", export)
    moved = state_of(new)
    assert {key for _, key in moved} == {
        *("import", "layout", "totals/(unregistered)", "baseline-2/OPEN", "evidence/OPEN")
    }
    merged = Totals.model_validate_json(moved[0, "totals/(unregistered)"])
    assert (merged.since.month, merged.counts) == (1, {"file_bytes": {"": 10}})

    put(deployment, "state", "of-a-later-release/x", {})
    before = export.read_bytes()
    unknown = deployment.cli("state", "export", "-o", export)
    assert (unknown.status, "of-a-later-release/x" in unknown.err) == (2, True)
    assert export.read_bytes() == before


def test_watch_announces_nothing_again_after_a_move(deployment, new_topics, tmp_path):
    def announced_after_a_scan(each):
        scan = ["watch", deployment.inbox, "--carrier=DEMO", "--once", "--settle=0"]
        subprocess.run(
            [sys.executable, "-m", "freightfeed", *scan], env=os.environ | each.env, check=True
        )
        return [json.loads(m.value())["uri"] for m in read_settled(admin_of(each), "arrivals")]

    file, export, new = deployment.inbox / "a.xml", tmp_path / "state.jsonl", new_topics(3)
    file.write_bytes(batch("a"))
    assert announced_after_a_scan(deployment) == [file.as_uri()]
    succeeds(deployment, "state", "export", "-o", export)
    succeeds(new, "state", "import", export)
    assert announced_after_a_scan(new) == [file.as_uri()]  # The one event that was carried over.
