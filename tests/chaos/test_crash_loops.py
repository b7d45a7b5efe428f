"""A file can kill the process at any stage: a spool in memory, say, overflows in the fetch."""

import signal

import pytest

from tests.chaos import traps
from tests.harness.batches import batch
from tests.harness.deployment import wait_for


def invoice_ids(*names):
    return [f"{name}-{index}" for name in names for index in range(10)]


@pytest.mark.parametrize(("stage", "deaths"), [("fetching", 4), ("producing", 3)])
def test_a_file_that_kills_outside_the_parser_is_a_crash_loop_too(deployment, stage, deaths):
    folder = deployment.folder / "traps"
    folder.mkdir()
    (folder / stage).write_text(traps.FOR_EVER)
    for name in ("before", "killer", "after"):
        deployment.announce(name, batch(name, 10))
    for _ in range(deaths):
        assert deployment.start(traps.__name__).process.wait(60) == -signal.SIGKILL
    replica = deployment.start(traps.__name__)
    wait_for(lambda: replica.process.poll() or deployment.outcomes("after"))
    assert replica.process.poll() is None
    assert deployment.outcome("killer")["reason"] == "crash_loop"
    assert deployment.invoice_ids() == invoice_ids("after", "before")

    (folder / stage).unlink()
    assert deployment.cli("replay", "--reason", "crash_loop").status == 0
    assert deployment.invoice_ids() == invoice_ids("after", "before", "killer")
