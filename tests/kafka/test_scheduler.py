"""The order in which a lane takes its work. No broker takes part."""

import threading
from random import Random

import pytest
from structlog.testing import capture_logs

from freightfeed.errors import Interrupted, Outage
from freightfeed.kafka.lanes import scheduler, worker
from freightfeed.kafka.lanes.scheduler import EXTRA_HEADS
from freightfeed.kafka.lanes.transactions import Aborted
from tests.harness.deployment import wait_for
from tests.kafka.worker_bench import AHEAD


def take_away(bench, root="far"):
    home = bench.roots[root]
    away = home.rename(home.with_name("away"))
    return lambda: away.rename(home)


def fail_once(bench, hook, error):
    def fail(sent):
        setattr(bench.broker, hook, lambda sent: None)
        raise error

    setattr(bench.broker, hook, fail)


def test_files_are_prepared_ahead_and_published_in_order(bench):
    bench.deliver("A1", slow=True)
    bench.deliver("A2", "A3", "A4", "A5")
    bench.run_until(lambda: len(bench.reads) == 5, tick=1)
    assert (bench.outcomes(), bench.aside()) == ([], [])
    bench.gates["A1"].set()
    assert bench.finish(5) == ["A1", "A2", "A3", "A4", "A5"]


def test_a_repeat_is_not_read_and_one_that_was_prepared_ahead_is_not_published(bench):
    bench.deliver("A1", "A1")
    assert bench.finish(2) == ["A1", "A1: duplicate"]
    reads = bench.reads["A1"]
    bench.announce("A1")
    assert bench.finish(3)[2] == "A1: duplicate"
    assert (bench.reads["A1"], bench.invoices()) == (reads, ["A:A1-0"])


def test_a_slow_file_holds_up_only_its_own_carrier(bench):
    bench.deliver("A1", slow=True)
    bench.deliver("A2", "B1", "B2")
    assert bench.finish(2, tick=0.1) == ["B1", "B2"]
    assert [(w.item.origin, w.cause) for w in bench.aside()] == [("A1", None), ("A2", None)]
    bench.gates["A1"].set()
    assert bench.finish(4)[2:] == ["A1", "A2"]
    assert (bench.aside(), bench.reads["A1"]) == ([], 1)


def test_files_of_a_root_that_is_down_wait_in_state_through_a_restart(bench):
    far = str(bench.roots["far"])
    bench.deliver("A1", root="far")
    bench.deliver("A2", "B1")
    bring_back = take_away(bench)
    assert bench.finish(1) == ["B1"]
    bench.run_until(lambda: bench.metric("storage_root_up", root=far) == 0)
    first, second = bench.aside()
    assert (first.root, far in first.cause, second.root) == (far, True, None)
    assert bench.health.not_ready() == []

    bench.restart()
    bench.deliver("A3", "B2")
    assert bench.finish(2) == ["B1", "B2"]
    bench.clock.advance(1000)
    bench.step()
    assert bench.metric("set_aside_items", carrier="A") == 3
    assert bench.metric("lag_messages", loop="worker", partition="0") == 3
    assert bench.metric("waiting_seconds", loop="worker", partition="0") >= 1000

    bring_back()
    assert bench.finish(5, tick=1)[2:] == ["A1", "A2", "A3"]
    bench.step()
    assert (bench.aside(), bench.metric("storage_root_up", root=far)) == ([], 1)
    assert bench.metric("lag_messages", loop="worker", partition="0") == 0


def test_an_outage_is_logged_for_a_file_that_met_it_while_behind_a_slow_one(bench):
    far = str(bench.roots["far"])
    bench.deliver("A1", slow=True)
    bench.deliver("A2", root="far")
    bench.deliver("B1")
    take_away(bench)
    with pytest.raises(Outage):
        bench.watch.probe(far)
    with capture_logs() as lines:
        assert bench.finish(1, tick=1) == ["B1"]
        bench.gates["A1"].set()
        assert bench.finish(2)[1] == "A1"
        bench.step()
    assert [line.get("root") for line in lines if line["event"] == "set_aside"] == [None, far]


def test_a_command_waits_behind_its_carriers_files(bench):
    bench.store("A0", b"<Batch>", age=100)
    bench.announce("A0")
    bench.deliver("A1", root="far")
    bring_back = take_away(bench)
    bench.finish(1)
    bench.command("discard", "A0")
    bench.deliver("B1")
    assert bench.finish(2) == ["A0: truncated", "B1"]
    bring_back()
    assert bench.finish(4, tick=1)[2:] == ["A1", "A0: discarded"]


def test_a_root_that_hangs_uses_up_no_room(bench, monkeypatch):
    far, answers = str(bench.roots["far"]), threading.Event()
    probe, resolve = bench.sources.probe, bench.sources.resolve

    def hanging(call):
        return lambda place: (not place.startswith(far) or answers.wait()) and call(place)

    monkeypatch.setattr(bench.sources, "probe", hanging(probe))
    monkeypatch.setattr(bench.sources, "resolve", hanging(resolve))
    threading.Thread(target=bench.watch.probe, args=(far,)).start()
    try:
        bench.deliver(*(f"{carrier}1" for carrier in "BCDEFGHIJKLMNOPQ"), root="far")
        bench.deliver("A1")
        assert bench.finish(1, tick=1) == ["A1"]
        bench.run_until(lambda: [w.root for w in bench.aside()] == [far] * 16)
    finally:
        answers.set()
    assert len(bench.finish(17, tick=1)) == len(set(bench.invoices())) == 17


def test_the_files_in_hand_are_bounded(bench):
    names = [f"{carrier}1" for carrier in "ABCDEFGHIJKLMNOPQRST"]
    bench.deliver(*names, slow=True, large=True)
    bench.run_until(lambda: len(bench.aside()) >= 19, tick=1)
    wait_for(lambda: len(bench.reads) >= AHEAD + EXTRA_HEADS)
    assert len(bench.reads) == AHEAD + EXTRA_HEADS
    for gate in bench.gates.values():
        gate.set()
    assert sorted(bench.finish(20)) == names


@pytest.mark.parametrize(("large", "reading"), [(False, 13), (True, AHEAD)])
def test_small_files_take_less_of_the_budget_than_large_ones(bench, large, reading):
    names = [f"A{number}" for number in range(1, reading + 1)]
    beyond = ["A99"] * large
    bench.deliver(*names, *beyond, slow=True, large=large)
    bench.run_until(lambda: len(bench.reads) >= reading)
    for _ in range(10):
        bench.step()
    assert set(bench.reads) == set(names)
    for gate in bench.gates.values():
        gate.set()
    names += beyond
    assert (bench.finish(len(names)), bench.reads.total()) == (names, len(names))


def test_a_carrier_that_catches_up_takes_turns_with_the_others(bench):
    bench.deliver(*(f"A{number}" for number in range(60)), root="far")
    bring_back = take_away(bench)
    bench.run_until(lambda: len(bench.aside()) == 60)
    bring_back()
    bench.deliver("B1")
    assert bench.finish(61, tick=1).index("B1") < 30


def test_a_full_spool_disk_makes_a_lane_let_go_of_what_it_prepared_ahead(bench):
    bench.deliver("A1", slow=True)
    bench.deliver("A2")
    bench.faults["A1"].append(Outage("spool", "No space left on device"))
    bench.run_until(lambda: bench.reads["A2"])
    bench.gates["A1"].set()
    bench.run_until(bench.aside)
    assert "No space" in bench.aside()[0].cause
    assert bench.health.not_ready() == ["spool is unavailable"]
    assert (bench.finish(2, tick=1), bench.reads["A2"]) == (["A1", "A2"], 2)


@pytest.mark.parametrize("hook", ["before_commit", "after_commit"])
def test_a_failed_commit_repeats_no_invoice_and_no_reading(bench, hook):
    fail_once(bench, hook, Aborted("its answer is lost"))
    bench.deliver("A1", "A2")
    assert bench.finish(2) == ["A1", "A2"]
    bench.deliver("A3")
    bench.finish(3)
    assert (bench.invoices(), bench.reads.total()) == (["A:A1-0", "A:A2-0", "A:A3-0"], 3)


def test_a_repeat_of_a_file_whose_commit_failed_is_not_taken_for_published(bench):
    bench.deliver("A1", "B1", "C1", "D1", "A1")
    fail_once(bench, "before_commit", Aborted("fenced"))
    assert sorted(bench.finish(5, tick=0.1)) == ["A1", "A1: duplicate", "B1", "C1", "D1"]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_fails_each_carrier_gets_its_files_once_and_in_order(bench, seed):
    random, names = Random(seed), []

    def sometimes(sent):
        if random.random() < 0.15:
            raise Aborted("lost")

    bench.broker.before_commit = bench.broker.after_commit = sometimes
    for number in range(60):
        names.append(name := f"{random.choice('ABCD')}{number}")
        bench.faults[name] += [Outage("storage", "busy")] * random.choice([0, 0, 0, 1, 3])
        bench.deliver(name, slow=random.random() < 0.1)
        for _ in range(random.randrange(3)):
            bench.step()
            bench.clock.advance(0.4)
        if number % 20 == 10:
            bench.lane.close(crashed=True)
            bench.restart()
        if random.random() < 0.2 or number == 59:
            for gate in bench.gates.values():
                gate.set()
    outcomes = bench.finish(60, tick=1)
    for carrier in "ABCD":
        assert [o for o in outcomes if o[0] == carrier] == [n for n in names if n[0] == carrier]
    assert (len(bench.invoices()), bench.aside()) == (60, [])


def test_a_fetch_that_hangs_is_begun_again(bench, monkeypatch):
    answers, resolve, tries = threading.Event(), bench.sources.resolve, []

    def hanging_once(uri):
        tries.append(uri)
        return (len(tries) > 1 or answers.wait()) and resolve(uri)

    monkeypatch.setattr(bench.sources, "resolve", hanging_once)
    bench.deliver("A1")
    try:
        assert (
            bench.finish(1, tick=50),
            bench.metric("retries_total", dependency="storage") > 0,
        ) == (["A1"], True)
    finally:
        answers.set()


def test_a_transaction_takes_no_more_files_once_their_records_are_large(bench, monkeypatch):
    monkeypatch.setattr(worker, "_BATCH_BYTES", 1)
    bench.deliver("A1", "A2", "A3")
    bench.finish(3)
    assert bench.broker.commits == 3


def test_items_that_wait_behind_an_outage_are_not_kept_in_memory(bench):
    bench.deliver(*(f"A{number}" for number in range(50)), root="far")
    take_away(bench)
    bench.run_until(lambda: len(bench.aside()) == 50)
    assert len(bench.lane._scheduler._tasks) == scheduler._MOST_AHEAD


def test_a_lane_that_was_stopped_commits_nothing_more(bench):
    bench.deliver("A1")
    bench.lane.stop(may_finish=True)
    with pytest.raises(Interrupted):
        bench.finish(1)
    assert bench.broker.commits == 0
