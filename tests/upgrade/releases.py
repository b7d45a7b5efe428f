"""An earlier release, taken from git's history, as processes beside today's."""

import io
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager

import pytest

from freightfeed.subscriber import Decoder
from tests.harness import programs
from tests.harness.commands import Result
from tests.harness.deployment import Deployment, Replica
from tests.harness.watching import messages

COMMITS = {"0.1.0": "0fe869c", "0.2.0": "9e37899"}


def check_out(version, folder):
    """Skips the test, even in CI, where the checkout has no such history."""
    if programs.missing("git"):
        pytest.skip("needs git on the PATH")
    commit = COMMITS[version]
    command = ["git", "archive", commit, "consumer", "docs", "helm", "registry", "schemas"]
    done = subprocess.run(command, cwd=programs.CHECKOUT, capture_output=True)
    if done.returncode:
        pytest.skip(
            f"needs release {version}, commit {commit}, which this checkout's history lacks"
        )
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


class Upgraded(Deployment):
    """A deployment that an earlier release began, with a second storage root that can go away.

    `cli` and `start` are today's, and `old_cli` and `start_old` are that release's.
    """

    def __init__(self, cluster, folder, old_release):
        super().__init__(cluster, folder)
        self.old_release = old_release
        self._decoder = Decoder()
        self._mount, self._unmounted = self.folder / "mount", self.folder / "unmounted"
        self._mount.mkdir()
        self.env["FREIGHTFEED_SOURCES"] += f",{self._mount}"

    def __enter__(self):
        created = self.old_cli("topics", "create", "--partitions", self.partitions)
        assert created.status == 0, created.err
        return self

    @property
    def old_env(self):
        return self.env | {"PYTHONPATH": str(self.old_release / "consumer")}

    def old_cli(self, *arguments):
        command = [sys.executable, "-m", "freightfeed", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | self.old_env, capture_output=True)
        return Result(done.returncode, done.stdout, done.stderr.decode())

    def start_old(self):
        command = [sys.executable, "-m", "freightfeed", "run"]
        log_file = self.folder / f"old-replica-{len(self.replicas)}.log"
        self.replicas.append(Replica(command, self.old_env, log_file))
        return self.replicas[-1]

    @contextmanager
    def outage(self):
        """The second root is gone. Yields a function that announces a file in it."""

        def announce(name, content, carrier):
            (self._unmounted / name).write_bytes(content)
            uri = (self._mount / name).as_uri()
            self.send({"uri": uri, "carrier": carrier, "audit_trace_id": name})

        self._mount.rename(self._unmounted)
        yield announce
        self._unmounted.rename(self._mount)

    def read(self, name):
        """As today's subscriber does, since the topics hold both releases' messages."""
        return [
            self._decoder.decode(message.value(), name) | {"_message": message}
            for message in messages(self, name)
        ]
