"""`python -m tests.release` stores the schemas, and a sample of all else that this version writes.

The version is pyproject.toml's. The real service runs on a broker of its own, and is led through
enough work to write each kind of message and state key. tests/test_stored.py opens the result.
"""

import base64
import json
import shutil
import tempfile
import tomllib
from pathlib import Path

from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.commands import freightfeed
from tests.harness.containers import zipped
from tests.harness.deployment import Deployment, wait_for
from tests.harness.programs import CHECKOUT
from tests.harness.watching import messages, store

VERSION = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
CASES = CHECKOUT / "tests" / "cases"
AVRO_TOPICS = ("invoices", "deliveries", "shape-changes", "quarantine")
LEARNED = ("cte", "ubl", "x12")


def run(deployment, *arguments, status=0, **settings):
    env = deployment.env | {f"FREIGHTFEED_{k.upper()}": str(v) for k, v in settings.items()}
    result = freightfeed(*arguments, env=env)
    assert result.status == status, result.out + result.err


def deliver(deployment, expected, name, content=None, carrier="DEMO", **more):
    delivery = deployment.deliver(name, content, carrier, **more)
    assert delivery["outcome"] == expected, delivery
    return delivery["delivery_id"]


def add_mappings(deployment):
    for folder in (CASES / "registry", CHECKOUT / "registry"):
        shutil.copytree(folder / "carriers", deployment.carriers, dirs_exist_ok=True)
    for name in LEARNED:
        deployment.add_carrier(name.upper(), f"extends: {name}\n")


def reach_every_outcome(deployment):
    deliver(deployment, "published", "a.xml", batch("a", 3), contract_version_id="2026-Q1")
    deliver(deployment, "duplicate", "copy-of-a.xml", batch("a", 3))
    deliver(deployment, "ignored", "a.xml.md5", b"")
    deliver(deployment, "quarantined", "cut.xml", batch("cut", 3)[:-300])
    deliver(deployment, "quarantined", "resent.xml", batch("resent", 2)[:-300])
    deliver(deployment, "published", "resent.xml", batch("resent", 2))
    deliver(deployment, "quarantined", "late.xml", batch("late"), "LATE")
    deployment.send(b"\xff")
    for name in ("month_end.zip", "either_format_1.xml", "either_format_2.xml"):
        deliver(deployment, "published", name, (CASES / "containers" / name).read_bytes(), "BOTH")
    for name in LEARNED:
        deliver(deployment, "published", f"{name}.xml", sample_of(name).read_bytes(), name.upper())


def give_every_command(deployment):
    def decide(*arguments):
        run(deployment, *arguments, "--by", "on-call")

    def held(name):
        return deliver(deployment, "held", f"{name}.xml", batch(name).replace(b"Total", b"Cost"))

    held("held")
    decide("release", held("released"))
    decide("discard", held("discarded"))
    noted = deliver(deployment, "published", "b.xml", batch("b", 2, extra="<Note>x</Note>"))
    run(deployment, "accept", noted, "--by", "on-call", status=1)  # One file is still held.
    mapping = deployment.carriers / "DEMO.yaml"
    mapping.write_text(mapping.read_text() + "skip_when: InvoiceID = 'b-1'\n")
    decide("replay", "--delivery", noted, "--republish")
    deployment.add_carrier("LATE")
    deployment.outcome("late.xml", 1)


def watch_a_file_come_and_go(deployment):
    def scan():
        run(deployment, "watch", root, "--once", "--settle", 0)

    root = deployment.inbox / "watched"
    files = [store(root / "DEMO" / f"{name}.xml", batch(name)) for name in ("stays", "goes")]
    files.insert(0, store(root / "DEMO" / "packed.zip", zipped({"packed.xml": batch("packed")})))
    before = len(deployment.read("deliveries"))
    scan()
    wait_for(lambda: len(deployment.read("deliveries")) == before + len(files))
    scan()
    files[-1].unlink()
    scan()


def leave_work_waiting(deployment, replica, lost_root):
    """A replica that finds work set aside stores a crash marker, which stays if it is killed."""
    lost_root.rmdir()
    deployment.send({"uri": (lost_root / "waits.xml").as_uri(), "carrier": "DEMO"})
    wait_for(lambda: replica.metric("set_aside_items"))
    replica.stop()
    replica = deployment.start().ready()
    wait_for(lambda: json.loads(state_of(deployment).get("attempts", "{}")).get("crashes"))
    replica.kill()
    deployment.announce("unrouted.xml", batch("unrouted"))


def sample_of(name):
    return CHECKOUT / "tests" / "formats" / "samples" / f"{name}.xml"


def state_of(deployment):
    """Each key's last value, even if it was deleted later."""
    return {m.key().decode(): m.value() for m in messages(deployment, "state") if m.value()}


def line(topic, key, value):
    try:
        content = {"json": json.loads(value)}
    except ValueError:
        content = {"base64": base64.b64encode(value).decode()}
    return json.dumps({"topic": topic, "key": key} | content) + "\n"


def write_sample(cluster, scratch, sample):
    with (
        Deployment(cluster, scratch / "first", partitions=1, quiet=True) as deployment,
        Deployment(cluster, scratch / "moved", partitions=1, quiet=True) as moved,
    ):
        lost_root = scratch / "mount"
        lost_root.mkdir()
        deployment.env["FREIGHTFEED_SOURCES"] += f",{lost_root}"
        add_mappings(deployment)
        replica = deployment.start()
        reach_every_outcome(deployment)
        give_every_command(deployment)
        watch_a_file_come_and_go(deployment)
        leave_work_waiting(deployment, replica, lost_root)

        shutil.copytree(deployment.carriers, sample / "carriers")
        run(deployment, "state", "export", "-o", sample / "export.jsonl")
        run(moved, "state", "import", sample / "export.jsonl")
        state = {"import": state_of(moved)["import"]} | state_of(deployment)
        with (sample / "topics.jsonl").open("w") as file:
            file.writelines(line("state", key, value) for key, value in state.items())
            for topic in ("arrivals", "work", *AVRO_TOPICS):
                for message in messages(deployment, topic):
                    file.write(line(topic, (message.key() or b"").decode(), message.value()))
        (sample / "learned").mkdir()
        for name in LEARNED:
            shutil.copy(sample_of(name), sample / "learned")
            (sample / "learned" / f"{name}.json").write_bytes(state[f"baseline-2/{name.upper()}"])


def main():
    sample, schemas = CHECKOUT / "tests/stored" / VERSION, CHECKOUT / "schemas/released" / VERSION
    # The sample's URIs hold this folder's name, and its ids are made from them.
    with tempfile.TemporaryDirectory(prefix="freightfeed-") as folder:
        scratch = Path(folder).resolve()
        with Cluster(scratch / "kafka") as cluster:
            write_sample(cluster, scratch, scratch / "sample")
        shutil.rmtree(sample, ignore_errors=True)
        shutil.copytree(scratch / "sample", sample)
    schemas.mkdir(exist_ok=True)
    for schema in (CHECKOUT / "schemas").glob("*.avsc"):
        shutil.copy(schema, schemas)
    print(f"Wrote {sample.relative_to(CHECKOUT)} and {schemas.relative_to(CHECKOUT)}.")


if __name__ == "__main__":
    main()
