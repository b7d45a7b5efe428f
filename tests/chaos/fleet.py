"""The replicas: keeping them running, and telling an ordered end from one of their own."""

import signal
import time
from contextlib import suppress

import psutil

from tests.chaos import traps
from tests.chaos.checker import Violation
from tests.harness.deployment import has_ended

_PATIENCE_SECONDS = 120


class Stuck(Exception):
    """The service did not do in time what the run was waiting for."""


class Fleet:
    size = 3

    def __init__(self, deployment):
        self.running = []
        self.violations = []
        self._deployment = deployment
        self._traps = deployment.folder / "traps"
        self._traps.mkdir()
        self._spare = None
        self._children = set()

    def switch_transactions_off(self):
        (self._traps / traps.NO_TRANSACTIONS).touch()

    def fill(self, size=size):
        while len(self.running) < size:
            replica, self._spare = self._spare or self._start(), None
            (self._traps / f"go-{replica.process.pid}").touch()
            self.running.append(replica)
        self._spare = self._spare or self._start()

    def wait_for(self, what, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise Stuck(f"waited {_PATIENCE_SECONDS} s for {what}")
            self._replace_deserters()
            time.sleep(0.1)
        return value

    def logs(self, event):
        """Those of replicas that have ended, too."""
        return [line for replica in self._deployment.replicas for line in replica.logs(event)]

    def check_for_orphans(self):
        """Call it once every replica has ended."""
        self.wait_for("all children to end", lambda: all(map(has_ended, self._children)))

    def arm(self, stage, action):
        for replica in self.running:
            with suppress(psutil.NoSuchProcess):
                self._children.update(replica.children())
        (self._traps / "arming").write_text(action)
        (self._traps / "arming").rename(self._traps / stage)

    def caught(self):
        """Wait for the armed trap to spring, and return the replica that is in it."""
        replicas = self._deployment.replicas
        return self.wait_for(
            "a replica to reach the trap",
            lambda: next(filter(self._is_caught, reversed(replicas)), None),
        )

    def let_go(self, replica):
        self._sprung(replica).unlink()

    def pick(self, luck):
        """A replica that has work partitions."""
        owners = self.wait_for("an owner", lambda: [r for r in self.running if owned(r, "worker")])
        return owners[int(luck * len(owners))]

    def bury(self, replica):
        """It was sent SIGKILL."""
        self._ended(replica, -signal.SIGKILL)

    def stop(self, *replicas):
        for replica in replicas:
            # Until this line is logged, SIGTERM may find no handler.
            self.wait_for("a start", lambda replica=replica: replica.logs("starting"))
        for replica in replicas:
            replica.process.terminate()
            self.running.remove(replica)
        for replica in replicas:
            self._ended(replica, 0)

    def wait_for_takeover(self, without=None):
        def has_all(loop):
            numbers = [n for r in self.running if r is not without for n in owned(r, loop)]
            return len(set(numbers)) == self._deployment.partitions

        self.wait_for("every partition's owner", lambda: has_all("worker") and has_all("router"))

    def _start(self):
        return self._deployment.start(traps.__name__, stand_by=True)

    def _ended(self, replica, expected):
        if replica in self.running:
            self.running.remove(replica)
        self.wait_for(f"{replica.log_file.stem} to end", lambda: replica.process.poll() is not None)
        # A replica that is told to stop may still run into a trap.
        if replica.process.returncode != (
            -signal.SIGKILL if self._is_caught(replica) else expected
        ):
            self._note_exit(replica)

    def _replace_deserters(self):
        for replica in list(self.running):
            if replica.process.poll() is not None and not self._is_caught(replica):
                self._note_exit(replica)
                self.running.remove(replica)
                self.fill(len(self.running) + 1)

    def _note_exit(self, replica):
        last = replica.log_file.read_text().splitlines()[-1:]
        detail = f"{replica.log_file.stem} with status {replica.process.returncode}: {last}"
        self.violations.append(Violation("replica exited", detail))

    def _sprung(self, replica):
        return self._traps / f"sprung-{replica.process.pid}"

    def _is_caught(self, replica):
        return self._sprung(replica).exists()


def owned(replica, loop):
    """The partitions that a replica believes to be its own."""
    partitions = set()
    for line in replica.logs():
        if line["event"] == "assigned" and line["loop"] == loop:
            partitions.update(line["partitions"])
        elif line["event"] == "revoked" and line["loop"] == loop:
            partitions.difference_update(line["partitions"])
    return partitions
