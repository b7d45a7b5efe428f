"""The chaos run in small, on one broker. `make chaos` is the whole of it."""

import pytest

from tests.chaos.plan import KILLS, PARTITIONS, Fault, plan
from tests.chaos.run import run
from tests.harness.deployment import Deployment


@pytest.fixture
def deployment(cluster, tmp_path):
    with Deployment(cluster, tmp_path, PARTITIONS) as made:
        yield made


def test_no_fault_loses_or_repeats_an_invoice(deployment):
    others = [Fault("freeze", "producing"), Fault("kill-child", "parsing")]
    others += [Fault("s3-down"), Fault("folder-gone"), Fault("duplicate-events")]
    report = run(deployment, plan(1, [*KILLS, *others], largest=600))
    assert report.violations == []
    assert report.faults.total() == 12
    assert report.figures["invoices seen"] == report.figures["invoices in whole files"] > 1000
    assert report.figures["samples checked"] > 0


def test_without_transactions_the_checker_finds_repeated_invoices(deployment):
    steps = plan(1, [Fault("kill", "producing")], largest=600)
    report = run(deployment, steps, transactions=False)
    found = {violation.kind for violation in report.violations}
    assert "repeated" in found
    assert not found & {"stuck", "lost", "replica exited"}
