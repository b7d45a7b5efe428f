"""The part `operations`: each command but `parse` and `run`, and each call of the Python API.

Everything is timed once on a small deployment and once on a large one. The real service fills both,
and keeps running, because it carries out the decisions. A command is a process of its own, so its
time includes Python's start. The CPU time leaves out the service and the broker.
"""

import compileall
import os
import resource
import subprocess
import sys
import time
import uuid
from collections import deque
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import freightfeed
from benchmarks.service import CARRIERS, PARTITIONS, running
from freightfeed.subscriber import Payables, Reader
from tests.harness.batches import batch
from tests.harness.programs import CHECKOUT

_SMALL_FILES, _LARGE_FILES, _INVOICES_PER_FILE = 12, 3000, 10
_INVOICE = "0/file1-1"  # `Bench.store` puts "0/" before each invoice number.


def operations(cluster, scale):
    compileall.compile_dir(CHECKOUT / "consumer", quiet=1)  # As installing the package does.
    sizes = _SMALL_FILES, max(_SMALL_FILES, int(_LARGE_FILES * scale))
    small, large = (_time_all(cluster, files) for files in sizes)
    headings = (f"{files:,} files, {files * _INVOICES_PER_FILE:,} invoices" for files in sizes)
    print(f"| Seconds (of which CPU) | {' | '.join(headings)} |\n| --- | --- | --- |")
    for name in small:
        print(f"| `{name}` | {small[name]} | {large.get(name, '')} |")


def _time_all(cluster, files):
    with filled(cluster, files) as site:
        groups = [site.lookups(), site.local_commands(), site.api_calls(), site.changes()]
        if files == _SMALL_FILES:
            groups.append(site.commands_without_input())
        return {name: timed(action) for group in groups for name, action in group}


def timed(action):
    started, cpu = time.monotonic(), _cpu_seconds()
    action()
    return f"{time.monotonic() - started:.2f} ({_cpu_seconds() - cpu:.2f})"


def _cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextmanager
def filled(cluster, files):
    """A running deployment that has published this many files, and has some open ones too."""
    with running(cluster, "DEMO") as bench:
        published = bench.store([batch(f"file{n}", _INVOICES_PER_FILE) for n in range(files)])
        bench.run(published)
        deployment = bench.deployment
        for number in range(max(2, files // 20)):
            for carrier in CARRIERS[:2]:
                name = f"cut-{carrier}-{number}.xml"
                deployment.announce(name, batch(name, 2)[:900], carrier)
        held = [_deliver_held_file(deployment, carrier) for carrier in CARRIERS[2:]]
        for carrier in CARRIERS[:2]:
            deployment.outcome(f"cut-{carrier}-{number}.xml")
        yield Site(deployment, files, held)


def _deliver_held_file(deployment, carrier):
    """The file is held because it has no PRO numbers. Returns its delivery id."""
    deployment.deliver(f"usual-{carrier}.xml", batch(f"usual-{carrier}", 200), carrier)
    content = batch(f"held-{carrier}", 200).replace(b"ProNumber", b"Tracking")
    outcome = deployment.deliver(f"held-{carrier}.xml", content, carrier)
    assert outcome["outcome"] == "held"
    return outcome["delivery_id"]


class Site:
    """Each method yields the names of some operations, with a function that carries each out."""

    def __init__(self, deployment, files, held):
        self.folder, self.files, self.held = Path(deployment.folder), files, held
        self.env = os.environ | deployment.env

    def command(self, *arguments, status=0):
        def run():
            command = [sys.executable, "-m", "freightfeed", *map(str, arguments)]
            options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            done = subprocess.run(command, env=self.env, cwd=self.folder, **options)
            assert done.returncode == status, done.stderr

        return run

    def lookups(self):
        command, held = self.command, self.held[0]
        yield "status", command("status")
        yield "status DELIVERY", command("status", held)
        yield "find", command("find", _INVOICE)
        yield "find, no such invoice", command("find", "nothing", status=1)
        yield "fetch", command("fetch", held)
        yield "tail invoices", command("tail", "invoices")
        yield "export", command("export")
        yield "export --table payables", command("export", "--table", "payables")
        replay = "replay", "--carrier", CARRIERS[0], "--outcome", "published", "--dry-run"
        yield "replay --dry-run", command(*replay, "--republish")
        yield "replay --dry-run --diff, a sixth of the files", command(*replay, "--diff")
        yield "state export", command("state", "export", "-o", "state.backup")

    def local_commands(self):
        """The commands that need no Kafka. `whole.xml` has as many invoices as the deployment."""
        inbox, mapping = self.folder / "history" / "DEMO", ("--mapping", "DEMO")
        inbox.mkdir(parents=True)
        for number in range(self.files):
            (inbox / f"{number}.xml").write_bytes(batch(f"old{number}", _INVOICES_PER_FILE))
        (self.folder / "whole.xml").write_bytes(batch("whole", self.files * _INVOICES_PER_FILE))
        yield "shape show", self.command("shape", "show", "whole.xml", *mapping)
        yield "shape diff", self.command("shape", "diff", "whole.xml", "whole.xml", *mapping)
        yield "shape backtest", self.command("shape", "backtest", inbox, *mapping)

    def api_calls(self):
        """The imports are done beforehand, and are not timed."""
        with mock.patch.dict(os.environ, self.env):
            operator, held = freightfeed.Operator(by="benchmark"), self.held
            whole = partial(freightfeed.read, self.folder / "whole.xml", "DEMO")
            yield "freightfeed.read()", lambda: deque(whole(), 0)
            files = (self.folder / "history" / "DEMO").iterdir()
            each = (record for file in files for record in freightfeed.read(file, "DEMO"))
            yield "freightfeed.read(), a call for each file", lambda: deque(each, 0)
            yield "Operator.status()", operator.status
            yield "Operator.status(delivery)", partial(operator.status, held[0])
            yield "Operator.find()", partial(operator.find, _INVOICE)
            yield "Operator.accept()", _succeeding(operator.accept, held[0], field="pro_number")
            yield "Operator.release()", _succeeding(operator.release, held[1])
            yield "Operator.discard()", _succeeding(operator.discard, carrier=CARRIERS[0])
            yield "Operator.replay()", _succeeding(operator.replay, held[0], republish=True)
            yield "Reader into Payables", _read_into_payables

    def changes(self):
        """These change the deployment, so they come last."""
        command, held, by = self.command, self.held, ("--by", "benchmark")
        yield "accept", command("accept", held[2], "--field", "pro_number", *by)
        yield "release", command("release", held[3], *by)
        yield (
            "discard, one file for every 20 published",
            command("discard", "--carrier", CARRIERS[1], *by),
        )
        replay = "replay", "--carrier", CARRIERS[0], "--outcome", "published", "--republish"
        yield "replay, a sixth of the files", command(*replay, *by)
        # No service runs on these topics, so none competes with the commands for the processor.
        new = "--topic-prefix", f"t{uuid.uuid4().hex[:10]}"
        yield "topics create", command("topics", "create", "--partitions", PARTITIONS, *new)
        yield "state import", command("state", "import", "state.backup", *new)
        watch = command("watch", "history", "--once", "--settle", "0", *new)
        yield "watch --once, all files new", watch
        yield "watch --once, no file new", watch
        yield "submit", command("submit", "history", "--carrier", "DEMO", *new)

    def commands_without_input(self):
        yield "--help", self.command("--help")
        yield "status --help", self.command("status", "--help")
        registry = CHECKOUT / "registry"
        yield "registry check", self.command("registry", "check", "--registry", registry)
        yield "demo", self.command("demo")


def _succeeding(decide, *arguments, **options):
    def run():
        report = decide(*arguments, **options)
        assert report.results and report.succeeded, report.results

    return run


def _read_into_payables():
    with Payables() as payables:
        for records in Reader(uuid.uuid4().hex, follow=False).batches():
            payables.add_all(records)
        assert payables.totals()
