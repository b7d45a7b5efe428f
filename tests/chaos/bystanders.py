"""The console, `watch` and `status`, which must live through whatever happens to the brokers."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack

from tests.chaos.checker import Violation
from tests.harness import watching
from tests.harness.console import Console
from tests.harness.deployment import Deployment, wait_for

_OUTAGE = 3


class Bystanders(ExitStack):
    """`watch` has topics of its own, so that its events do not disturb the checker's count."""

    def __init__(self, deployment):
        super().__init__()
        self.violations = []
        self.statuses = 0
        self._deployment = deployment
        self._stopping = threading.Event()
        self._stored = set()

    def __enter__(self):
        cluster, folder = self._deployment.cluster, self._deployment.folder
        self._console = self.enter_context(Console(self._deployment.env))
        self._watched = self.enter_context(Deployment(cluster, folder / "watched", 1, quiet=True))
        self._watch = watching.start_watch(self._watched, self._watched.inbox, "--interval", 1)
        self._asking = threading.Thread(target=self._keep_asking)
        self._asking.start()
        self.callback(self._stop_asking)
        return self

    def check(self):
        """Call it once the brokers are all back."""
        self._stop_asking()
        for name, process in (("console", self._console.process), ("watch", self._watch.process)):
            if process.poll() is not None:
                self._note(f"{name} ended with {process.returncode}")
        try:
            wait_for(lambda: self._stored <= set(watching.announced(self._watched)))
            wait_for(lambda: self._console.get("/").status == 200)
        except (AssertionError, OSError) as error:
            self._note(f"watch or the console did not recover: {error}")
        return self.violations

    def _stop_asking(self):
        self._stopping.set()
        self._asking.join()

    def _keep_asking(self):
        outer = {k: v for k, v in os.environ.items() if not k.startswith("FREIGHTFEED_")}
        while not self._stopping.wait(1):
            name = f"{len(self._stored)}.xml"
            watching.store(self._watched.inbox / "DEMO" / name, name.encode())
            self._stored.add(name)
            done = subprocess.run(
                [sys.executable, "-m", "freightfeed", "status"],
                env=outer | self._deployment.env,
                capture_output=True,
                text=True,
            )
            self.statuses += done.returncode == 0
            if done.returncode not in (0, _OUTAGE):
                self._note(f"status ended with {done.returncode}: {done.stderr[-300:]}")

    def _note(self, detail):
        self.violations.append(Violation("bystander failed", detail))
