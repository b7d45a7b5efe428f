"""Plays the operator: accepts or releases held files."""

import os
import subprocess
import sys

from tests.chaos.plan import DRIFTING


def waiting(outcomes):
    """The latest outcome of each delivery that needs an operator."""
    # The delivery id is the key, so one delivery's outcomes come in order.
    latest = {o.delivery_id: o for o in outcomes if o.outcome != "duplicate"}
    closed = {identity for outcome in outcomes for identity in outcome.closes}
    cases = (o for o in latest.values() if o.outcome == "held")
    return [case for case in cases if case.delivery_id not in closed]


def attend(deployment, files, outcomes, stopping):
    """A command that a fault leaves unanswered is given again, as a person would."""
    outer = {k: v for k, v in os.environ.items() if not k.startswith("FREIGHTFEED_")}
    turn = 0
    while not stopping.wait(1.5):
        if cases := waiting(list(outcomes)):
            case, turn = cases[turn % len(cases)], turn + 1
            drifted = files[case.file].carrier == DRIFTING
            command = ["accept" if drifted else "release", case.delivery_id]
            with (deployment.folder / "operator.log").open("a") as log:
                print(*command, file=log, flush=True)
                subprocess.run(
                    [sys.executable, "-m", "freightfeed", *command, "--by=chaos", "--timeout=5"],
                    env=outer | deployment.env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=180,
                )
