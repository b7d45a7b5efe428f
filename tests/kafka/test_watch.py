"""`watch` and `submit` with the real service."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from confluent_kafka import Producer

from freightfeed.kafka.layout import partition_of
from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment, wait_for
from tests.harness.minio import Minio
from tests.harness.sftp import SftpServer
from tests.harness.watching import announced, expire, messages, once, start_watch, states, store

ODD_NAMES = ["a?b=c&d.xml", "#1.xml", "a::b.xml", "a b+é%41.xml"]


def run(deployment, *arguments):
    """The JSON lines of a command in a process of its own, where fsspec reads its variables."""
    command = [sys.executable, "-m", "freightfeed", *arguments]
    done = subprocess.run(command, env=os.environ | deployment.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def await_invoices(deployment, *names):
    wait_for(lambda: len(deployment.read("invoices")) >= len(names))
    assert deployment.invoice_ids() == sorted(f"{name}-0" for name in names)


def await_a_whole_scan(watcher):
    for _ in range(2):  # The first may have begun earlier.
        now = time.time()
        wait_for(lambda now=now: watcher.metric("watch_last_scan_timestamp_seconds") > now)


def test_two_watchers_and_a_killed_one_publish_each_file_once_and_show_the_rest(deployment):
    inbox = deployment.inbox
    store(inbox / "DEMO/old.xml", batch("old"), days_old=200)
    store(inbox / "stray\x1b[2J.xml", batch("stray"))
    store(inbox / "DEMO/a.xml.md5", b"0" * 32)
    store(inbox / "DEMO/.snapshot/a.xml", batch("hidden"))
    (inbox / "DEMO/link.xml").symlink_to(deployment.carriers / "DEMO.yaml")
    deployment.start()
    first, second = start_watch(deployment, inbox), start_watch(deployment, inbox)
    await_a_whole_scan(first)
    await_a_whole_scan(second)
    for name in "abc":
        store(inbox / f"DEMO/{name}.tmp", batch(name), days_old=300).rename(inbox / f"DEMO/{name}")
    await_invoices(deployment, *"abc")
    await_a_whole_scan(second)
    reasons = ["no_carrier", "too_old", "unreadable"]
    assert [second.metric("watch_unannounced_files", reason=each) for each in reasons] == [1, 1, 1]
    assert sorted(line["reason"] for line in second.logs("not_announced")) == reasons
    assert second.get("/healthz") == (200, "ok\n")
    await_a_whole_scan(first)
    first.kill()
    second.stop()
    assert second.logs()[-1]["event"] == "stopped"

    before = announced(deployment)
    assert set(before) == set("abc")
    store(inbox / "DEMO/d", batch("d"))
    third = start_watch(deployment, inbox)
    third.assert_metric("watch_announced_total", 1)
    assert deployment.cli("submit", inbox / "DEMO/old.xml", "--carrier", "DEMO").status == 0
    await_invoices(deployment, *"abcd", "old")
    wait_for(lambda: third.metric("watch_unannounced_files", reason="too_old") == 0)
    assert announced(deployment) == sorted([*before, "d", "old.xml"])
    for message in messages(deployment, "state"):
        if message.key().startswith(b"watched/") and message.value():
            carrier = json.loads(message.value())["carrier"]
            assert message.partition() == partition_of(carrier, deployment.partitions)


def test_files_that_the_service_has_forgotten_are_not_announced_again(deployment):
    inbox = deployment.inbox
    once(deployment)
    deployment.env["FREIGHTFEED_REMEMBER_DAYS"] = "0.00001"
    for name in "abc":
        store(inbox / f"DEMO/{name}.xml", batch(name))
    once(deployment)
    deployment.start()
    await_invoices(deployment, *"abc")

    def is_forgotten():
        deployment.deliver("nudge.xml", b"Deliveries expire only in a transaction.")
        state = messages(deployment, "state")
        return sum(m.key().startswith(b"delivery/") and not m.value() for m in state) >= 3

    wait_for(is_forgotten)
    (inbox / "DEMO/a.xml").touch()
    for name in ("arrivals", "deliveries"):
        expire(deployment, name)
    once(deployment)
    shutil.move(inbox / "DEMO", deployment.folder / "backup")
    once(deployment)
    shutil.copytree(deployment.folder / "backup", inbox / "DEMO", copy_function=shutil.copy)
    store(inbox / "DEMO/d.xml", batch("d"))
    once(deployment)
    await_invoices(deployment, *"abcd")
    assert announced(deployment) == ["d.xml"]


def test_a_dry_run_lists_what_has_no_outcome_whoever_announced_the_rest(deployment):
    deployment.start()
    (deployment.inbox / "DEMO").mkdir()
    sent = {"DEMO/a.xml": batch("a"), "DEMO/copy.xml": batch("a"), "cut.xml": batch("c")[:-30]}
    outcomes = [deployment.deliver(name, content)["outcome"] for name, content in sent.items()]
    assert outcomes == ["published", "duplicate", "quarantined"]
    store(deployment.inbox / "DEMO/missed.xml", batch("missed"))
    store(deployment.inbox / "DEMO/old.xml", batch("old"), days_old=200)
    store(deployment.inbox / "DEMO/a.xml.done", b"")
    store(deployment.inbox / "stray.xml", batch("stray"))
    dry_run = ("watch", deployment.inbox, "--once", "--dry-run")
    expected = {"old.xml": "too_old", "missed.xml": "new", "stray.xml": "no_carrier"}
    assert states(deployment.cli(*dry_run, "--json").records) == expected
    table = deployment.cli(*dry_run)
    assert table.out.splitlines()[1].split()[:2] == ["too_old", "DEMO"]
    assert "1 too_old: " in table.err
    assert len(announced(deployment)) == len(sent)
    assert not any(m.key().startswith(b"watched/") for m in messages(deployment, "state"))


def test_memory_behind_a_workers_open_transaction_is_waited_for(deployment):
    store(deployment.inbox / "DEMO/a.xml", batch("a"))
    once(deployment)
    memory = messages(deployment, "state")

    def write_memory(value_of):
        for each in memory:
            deployment.producer.produce(each.topic(), value_of(each), each.key(), each.partition())
        assert deployment.producer.flush(60) == 0

    write_memory(lambda message: None)
    options = {"bootstrap.servers": deployment.cluster.bootstrap}
    worker = Producer(options | {"transactional.id": deployment.topic("worker")})
    worker.init_transactions(60)
    worker.begin_transaction()
    for partition in range(deployment.partitions):
        worker.produce(deployment.topic("state"), b"not JSON", "delivery/1", partition)
    assert worker.flush(60) == 0
    write_memory(lambda message: message.value())
    store(deployment.inbox / "DEMO/b.xml", batch("b"))
    watcher = start_watch(deployment, deployment.inbox)
    assert watcher.get("/healthz")[0] == 200
    time.sleep(2)  # Longer than `status` waits for a transaction.
    worker.abort_transaction(60)
    await_a_whole_scan(watcher)
    assert announced(deployment) == ["a.xml", "b.xml"]


def test_an_outage_of_kafka_is_waited_out(tmp_path):
    programs.require("java", "mvn")
    (tmp_path / "kafka").mkdir()
    with Cluster(tmp_path / "kafka") as cluster, Deployment(cluster, tmp_path) as deployment:
        watcher = start_watch(deployment, deployment.inbox)
        await_a_whole_scan(watcher)
        with cluster.frozen():
            store(deployment.inbox / "DEMO/a.xml", batch("a"))
            assert wait_for(lambda: watcher.logs("outage"))[0]["dependency"] == "broker"
            assert (watcher.get("/healthz")[0], watcher.get("/readyz")[0]) == (200, 503)
        wait_for(lambda: watcher.logs("recovered"))
        assert set(announced(deployment)) == {"a.xml"}


def test_an_sftp_server_is_watched_through_an_outage(deployment):
    with SftpServer(deployment.folder) as server:
        root = server.uri(deployment.inbox)
        deployment.env |= server.env | {"FREIGHTFEED_SOURCES": root}
        for index, name in enumerate(ODD_NAMES):
            store(deployment.inbox / "DEMO" / name, batch(str(index)))
        store(deployment.inbox / "DEMO" / os.fsdecode(b"M\xfcller.xml"), batch("5"))
        deployment.start()
        watcher = start_watch(deployment, root)
        await_invoices(deployment, *"01235")
        server.stop()
        assert wait_for(lambda: watcher.logs("outage"))[0]["dependency"] == "storage"
        store(deployment.inbox / "DEMO/kept time.xml", batch("4"), days_old=300)
        server.start()
        await_invoices(deployment, *"012345")
        watcher.stop()
        assert announced(deployment) == sorted([*ODD_NAMES, "kept time.xml", "M%FCller.xml"])


def test_minio_announces_its_own_objects_and_watch_finds_those_that_it_missed(deployment):
    programs.require("minio", "mc")
    with Minio(deployment) as minio:
        deployment.env |= minio.env | {"FREIGHTFEED_SOURCES": "s3://inbox/edi"}
        deployment.env["FREIGHTFEED_KEY_PATTERN"] = "^edi/(?P<carrier>[^/]+)/"
        deployment.start()
        wait_for(lambda: minio.mc("mb", "--ignore-existing", "store/inbox"))
        minio.put("inbox", "edi/DEMO/missed?x=1.xml", batch("missed"))
        minio.put("inbox", "edi/DEMO/back::log/#1.xml", batch("backlog"))
        wiring = ("event", "add", "store/inbox", "arn:minio:sqs::ff:kafka", "--event", "put")
        wait_for(lambda: minio.mc(*wiring, "--prefix", "edi/"))
        for index, name in enumerate(ODD_NAMES):
            minio.put("inbox", f"edi/DEMO/{name}", batch(str(index)))
        minio.put("inbox", "edi/DEMO/a.xml.md5", b"0" * 32)
        wait_for(lambda: len({d["uri"] for d in deployment.read("deliveries")}) == 5)
        await_invoices(deployment, *"0123")
        published = {d["uri"] for d in deployment.read("deliveries") if d["outcome"] == "published"}
        assert published == {f"s3://inbox/edi/DEMO/{name}" for name in ODD_NAMES}

        listed = run(deployment, "watch", "s3://inbox/edi", "--once", "--dry-run", "--json")
        assert states(listed) == {"missed?x=1.xml": "new", "#1.xml": "new"}
        backlog = ("s3://inbox/edi/DEMO/back::log", "--carrier", "DEMO", "--file-times")
        [event] = run(deployment, "submit", *backlog)
        assert (event["uri"], "arrived_at" in event) == (f"{backlog[0]}/#1.xml", True)
        await_invoices(deployment, *"0123", "backlog")
        del deployment.env["FREIGHTFEED_KEY_PATTERN"]
        run(deployment, "watch", "s3://inbox/edi", "--once", "--settle", "0")
        await_invoices(deployment, *"0123", "backlog", "missed")


def test_submit_takes_a_folder_by_name_or_by_the_files_own_times(deployment):
    for name, days_old in {"b.xml": 30, "a.xml": 10, "sub/c.xml": 20, "a.xml.md5": 5}.items():
        store(deployment.inbox / name, batch(name), days_old)
    deployment.start()

    def submit(*options):
        done = deployment.cli("submit", deployment.inbox, "--carrier", "DEMO", *options)
        assert "Skipping 1" in done.err
        return [event["uri"].rpartition("/")[2] for event in done.records]

    assert submit("--file-times", "--trace-id", "backlog") == ["b.xml", "c.xml", "a.xml"]
    deployment.outcome("backlog", 2)
    ages = [(datetime.now(UTC) - d["arrived_at"]).days for d in deployment.outcomes("backlog")]
    assert sorted(ages) == [10, 20, 30]
    assert submit() == ["a.xml", "b.xml", "c.xml"]


@pytest.fixture(scope="module")
def idle(cluster, tmp_path_factory):
    with Deployment(cluster, tmp_path_factory.mktemp("idle")) as made:
        yield made


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["watch", "{}/absent", "--once"], 3, "absent: No such file or directory"),
        (["watch", "{}", "--key-pattern", "(.*)"], 2, "--key-pattern: "),
        (["watch", "{}", "--key-pattern", "("], 2, "--key-pattern: "),
        (["watch", "{}", "--carrier", ""], 2, "--carrier: "),
        (["watch", "{}", "--interval", "0"], 2, "--interval: "),
        (["watch", "{}", "--settle", "nan"], 2, "--settle: "),
        (["watch", "{}", "--once", "--topic-prefix", "absent"], 2, "topics create"),
        (["watch", "memory://ann:hunter2@inbox"], 2, "credentials belong in"),
        (["submit", "{}", "--carrier", "DEMO"], 2, "holds no files"),
        (["submit", "memory://inbox/absent", "--carrier", "DEMO"], 2, "no such file"),
    ],
)
def test_a_mistake_is_explained(arguments, status, says, idle):
    done = idle.cli(*(argument.format(idle.inbox) for argument in arguments))
    assert (done.status, says in done.err, "hunter2" in done.err) == (status, True, False), done.err


def test_no_port_is_taken_unless_one_is_set(deployment):
    del deployment.env["FREIGHTFEED_HTTP_PORT"]
    assert start_watch(deployment, deployment.inbox).port is None
