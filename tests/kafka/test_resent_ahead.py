from tests.harness.batches import batch
from tests.harness.deployment import wait_for


def test_a_resend_that_was_prepared_before_the_quarantine_still_closes_it(bench):
    whole = batch("A1", 4)
    bench.deliver("A0", slow=True)
    bench.store("A1", whole[: len(whole) // 2], age=60)
    bench.announce("A1")
    bench.run_until(lambda: bench.reads["A1"] == 1)
    wait_for(lambda: bench.lane._scheduler._tasks[1].preparation.result)
    bench.store("A1", whole)
    bench.announce("A1", size=len(whole), audit_trace_id="resend")
    bench.run_until(lambda: bench.reads["resend"] == 1)
    bench.gates["A0"].set()
    bench.finish(3, tick=1)
    _, cut, resend = bench.deliveries()
    assert resend["closes"] == [cut["delivery_id"]]
