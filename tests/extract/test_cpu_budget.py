"""The CPU budget where no signal keeps it: in a library, or off the main thread."""

import operator
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from freightfeed.extract import cpu_budget
from freightfeed.limits import MIB, Limits
from tests.extract.test_limits import SLOW_MAPPING, slow_file
from tests.harness.extraction import refusal


def in_a_thread(work, *arguments, **options):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments, **options).result()


def spin(seconds):
    ends_at = time.thread_time() + seconds
    while time.thread_time() < ends_at:
        pass
    return "finished"


@pytest.mark.parametrize("run", [in_a_thread, operator.call])
def test_one_slow_record_is_refused(run):
    refused = run(refusal, slow_file(), SLOW_MAPPING, max_cpu_seconds_per_mib=0.2)
    assert "FREIGHTFEED_MAX_CPU_SECONDS_PER_MIB=0.2" in refused.detail


def test_the_budget_grows_with_the_file_and_ends_with_its_block():
    def work():
        with cpu_budget.cpu_budget(Limits(max_cpu_seconds_per_mib=0.1)) as grant:
            grant(3 * MIB)
            spin(0.2)
        return spin(0.3)

    assert in_a_thread(work) == "finished"
