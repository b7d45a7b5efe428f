"""One chaos run, on a cluster that is up."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from tests.chaos.checker import Violation, check_end
from tests.chaos.faults import Faults
from tests.chaos.fleet import Fleet, Stuck
from tests.chaos.gateway import Gateway
from tests.chaos.on_call import attend, waiting
from tests.chaos.plan import CARRIERS, NEIGHBOURS
from tests.chaos.subscriber import Subscriber
from tests.harness.s3 import S3Server


@dataclass(frozen=True)
class Report:
    faults: Counter
    outcomes: Counter
    figures: dict[str, int]
    violations: list[Violation]


def run(deployment, steps, *, transactions=True, tell=print):
    with ExitStack() as stack:
        s3 = stack.enter_context(S3Server())
        s3.create_bucket(deployment.prefix, versioned=True)
        deployment.env |= s3.env
        deployment.env["FREIGHTFEED_SOURCES"] += f",s3://{deployment.prefix}"
        for carrier in (*CARRIERS, *NEIGHBOURS.values()):
            deployment.add_carrier(carrier)
        fleet, gateway = Fleet(deployment), Gateway(deployment, s3)
        if not transactions:
            fleet.switch_transactions_off()
        subscriber = stack.enter_context(closing(Subscriber(deployment, gateway.sent)))
        faults, happened = Faults(fleet, deployment.cluster, s3, gateway, subscriber), Counter()
        pool, stopping = stack.enter_context(ThreadPoolExecutor(3)), threading.Event()
        stack.callback(stopping.set)
        watchers = [
            pool.submit(subscriber.follow, stopping),
            pool.submit(attend, deployment, gateway.files, subscriber.outcomes, stopping),
        ]

        def is_done():
            outcomes = list(subscriber.outcomes)
            answered = {outcome.origin for outcome in outcomes if not outcome.by_operator}
            return len(answered) >= gateway.announced and not waiting(outcomes)

        def start_files(step):
            flows.append(pool.submit(gateway.announce, step.arrivals))
            return flows[-1]

        flows, stuck = [], []
        try:
            fleet.fill()
            for number, step in enumerate(steps):
                if step.fault:
                    faults.inflict(step, partial(start_files, step))
                    happened[str(step.fault)] += 1
                else:
                    start_files(step)
                flows.pop().result()
                if step.waits_for_recovery:
                    fleet.wait_for_takeover()
                if not step.fault:
                    fleet.wait_for("the first files' outcomes", is_done)
                for watcher in filter(lambda watcher: watcher.done(), watchers):
                    watcher.result()
                backlog = gateway.announced - sum(not o.by_operator for o in subscriber.outcomes)
                tell(f"{number:3} {step.fault or 'start'!s:26} {backlog} arrivals waiting")
            fleet.wait_for("every arrival's outcome", is_done)
            fleet.stop(*fleet.running)
            fleet.check_for_orphans()
        except Stuck as problem:
            stuck.append(Violation("stuck", str(problem)))
        stopping.set()
        for task in (*watchers, *flows):
            task.result()
        deadline = time.monotonic() + 60
        if not subscriber.catch_up(lambda: time.monotonic() > deadline):
            stuck.append(Violation("stuck", "a transaction is still open"))
        return _report(happened, gateway, subscriber, stuck + fleet.violations)


def _report(faults, gateway, subscriber, violations):
    arrivals, invoices, outcomes = subscriber.arrivals, subscriber.invoices, subscriber.outcomes
    if len(arrivals) != gateway.announced:
        violations.append(Violation("lost", f"{len(arrivals)} of {gateway.announced} events came"))
    found = subscriber.violations.union(check_end(gateway.sent, arrivals, invoices, outcomes))
    return Report(
        faults=faults,
        outcomes=Counter(
            (o.reason or o.outcome) + (" by an operator" if o.by_operator else "") for o in outcomes
        ),
        figures={
            "files": len(gateway.sent),
            "arrivals": len(arrivals),
            "invoices in whole files": sum(
                len(file.amounts) for file in gateway.sent.values() if not file.truncated
            ),
            "invoices seen": len(invoices),
            "of which repeats": sum(invoice.repeat_of is not None for invoice in invoices),
            "samples checked": subscriber.samples,
        },
        violations=violations + sorted(found),
    )
