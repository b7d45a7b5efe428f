"""Each fault. It returns only on evidence that it happened, and raises Stuck without."""

import signal
import time
from contextlib import suppress

import psutil

from tests.chaos.fleet import owned

_PAST_SESSION_SECONDS = 3.2  # A Deployment's replicas have sessions of 3 s.


class Faults:
    def __init__(self, fleet, cluster, s3, gateway, subscriber):
        self._fleet = fleet
        self._cluster = cluster
        self._s3 = s3
        self._gateway = gateway
        self._subscriber = subscriber

    def inflict(self, step, start_files):
        """The step's files start once the fault is set, so that they are sure to meet it."""
        action, stage = step.fault
        if stage:
            self._fleet.arm(stage, action if action in ("kill", "kill-child", "freeze") else "wait")
        getattr(self, f"_{action.replace('-', '_')}")(step, start_files)
        self._fleet.fill()

    def _kill(self, step, start_files):
        fleet = self._fleet
        start_files()
        if step.fault.stage == "restoring":
            fleet.stop(fleet.pick(step.luck))
            fleet.fill()
        if step.fault.stage:
            victim = fleet.caught()
            fleet.bury(victim)
            fleet.let_go(victim)
        else:
            time.sleep(step.luck)
            victim = fleet.pick(step.luck)
            victim.process.kill()
            fleet.bury(victim)

    def _freeze(self, step, start_files):
        fleet = self._fleet
        start_files()
        if step.fault.stage:
            victim = fleet.caught()
            fleet.let_go(victim)
        else:
            victim = fleet.pick(step.luck)
            victim.process.send_signal(signal.SIGSTOP)
        time.sleep(_PAST_SESSION_SECONDS)
        fleet.wait_for_takeover(without=victim)
        # From while its successors restore their state, until they have published its files.
        time.sleep(2 * step.luck)
        victim.process.send_signal(signal.SIGCONT)

    def _scale_up(self, step, start_files):
        fleet = self._fleet
        start_files()
        fleet.fill(fleet.size + 1)
        fleet.wait_for("a new replica's partitions", lambda: owned(fleet.running[-1], "worker"))
        fleet.stop(fleet.running[0])

    def _scale_down(self, step, start_files):
        fleet = self._fleet
        start_files()
        time.sleep(step.luck)
        kept = fleet.pick(step.luck)
        fleet.stop(*(replica for replica in fleet.running if replica is not kept))
        fleet.wait_for_takeover()

    def _broker_kill(self, step, start_files):
        start_files()
        about_to_commit = self._fleet.caught()
        node = int(step.luck * len(self._cluster.nodes))
        self._cluster.kill(node)
        self._fleet.let_go(about_to_commit)
        time.sleep(5)  # Past its session, so that its partitions get new leaders.
        self._cluster.start(node)

    def _broker_freeze(self, step, start_files):
        start_files()
        about_to_commit = self._fleet.caught()
        with self._cluster.frozen(int(step.luck * len(self._cluster.nodes))):
            self._fleet.let_go(about_to_commit)
            time.sleep(5 + 5 * step.luck)  # Past its session, and past the replicas' own.

    def _broker_stop(self, step, start_files):
        """Where other brokers remain, the step's files must not wait for this one's return."""
        nodes, outcomes = self._cluster.nodes, self._subscriber.outcomes
        node, last = nodes[int(step.luck * len(nodes))], step.arrivals[-1][0].name
        start_files()
        self._cluster.stop(node)
        if len(nodes) > 1:
            self._fleet.wait_for("an outcome", lambda: last in {o.file for o in outcomes})
        self._cluster.start(node)

    def _rolling_restart(self, step, start_files):
        start_files()
        for node in self._cluster.nodes:
            self._cluster.stop(node)
            self._cluster.start(node)

    def _kill_child(self, step, start_files):
        fleet = self._fleet
        start_files()
        if step.fault.stage:
            fleet.let_go(fleet.caught())
            return
        time.sleep(step.luck)
        for child in fleet.wait_for("a child", lambda: fleet.pick(step.luck).children()):
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def _s3_down(self, step, start_files):
        self._s3.stop()
        self._pass_an_outage(step, start_files)
        self._s3.start()

    def _folder_gone(self, step, start_files):
        home = self._gateway.inbox
        self._gateway.inbox = home.rename(home.with_name("away"))
        self._pass_an_outage(step, start_files)
        self._gateway.inbox = self._gateway.inbox.rename(home)

    def _pass_an_outage(self, step, start_files):
        """The step's first file waits for its root, and its last is published meanwhile."""
        (first, _), *_, (last, _) = step.arrivals
        outcomes = self._subscriber.outcomes

        def set_aside():
            lines = (line for line in self._fleet.logs("set_aside") if "root" in line)
            return [
                line.get("audit_trace_id") for line in lines if line["carrier"] == first.carrier
            ]

        def waits():
            """A carrier that still waits from the outage before is not logged again."""
            files = set_aside()
            return len(files) > before or set(files) - {outcome.file for outcome in outcomes}

        before = len(set_aside())
        start_files().result()
        self._fleet.wait_for("a file to be set aside", waits)
        self._fleet.wait_for("a file to pass it", lambda: last.name in {o.file for o in outcomes})
        time.sleep(1 + step.luck)  # Past the grace period, which must not apply to an outage.

    def _duplicate_events(self, step, start_files):
        names, outcomes = {file.name for file, _ in step.arrivals}, self._subscriber.outcomes

        def duplicates():
            return sum(o.outcome == "duplicate" and o.file in names for o in outcomes)

        before = duplicates()
        start_files()
        self._fleet.wait_for("a duplicate's outcome", lambda: duplicates() > before)
