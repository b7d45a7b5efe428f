"""Runs three replicas on real Kafka through seeded faults, and checks what a subscriber saw."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.chaos.bystanders import Bystanders
from tests.chaos.plan import PARTITIONS, plan, schedule
from tests.chaos.run import run
from tests.harness import programs
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment

_MOST_SHOWN = 30


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--faults", type=int, default=100, help="default: 100")
    parser.add_argument("--brokers", type=int, default=3, choices=(1, 3), help="default: 3")
    parser.add_argument("--no-transactions", action="store_true", help="the check must then fail")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    options = parser.parse_args()
    if absent := programs.missing("java", "mvn"):
        sys.exit(f"The brokers need {' and '.join(absent)} on the PATH (Java 17 or later).")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    folder, started = Path(tempfile.mkdtemp(prefix="freightfeed-chaos-")), time.monotonic()

    def tell(text):
        print(f"{time.monotonic() - started:4.0f} s  {text}", file=sys.stderr, flush=True)

    tell(f"Starting Apache Kafka. Logs are in {folder}")
    steps = plan(options.seed, schedule(options.seed, options.faults))
    with (
        Cluster(folder / "kafka", options.brokers) as cluster,
        Deployment(cluster, folder, PARTITIONS, quiet=True) as deployment,
        Bystanders(deployment) as bystanders,
    ):
        report = run(deployment, steps, transactions=not options.no_transactions, tell=tell)
        report.violations.extend(bystanders.check())
        report.figures["answers from status"] = bystanders.statuses

    print(f"Seed {options.seed}: {report.faults.total()} faults", end=" ")
    print(f"in {time.monotonic() - started:.0f} s")
    for counts in (sorted(report.faults.items()), report.figures.items(), report.outcomes.items()):
        print("", *(f"{number:8}  {name}" for name, number in counts), sep="\n")
    print(f"\n{len(report.violations)} violations")
    for kind, detail in report.violations[:_MOST_SHOWN]:
        print(f"  {kind}: {detail}")
    if report.violations or options.keep:
        print(f"The logs stay in {folder}")
    else:
        shutil.rmtree(folder)
    sys.exit(1 if report.violations else 0)


if __name__ == "__main__":
    main()
