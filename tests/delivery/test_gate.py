"""The gate as deliveries meet it, however they come."""

import shlex
from dataclasses import replace

import pytest

from benchmarks.feed_variants import small_fee
from benchmarks.feeds import FEEDS, Feed, cents
from freightfeed.delivery.explaining.advice import next_steps
from freightfeed.delivery.state import entries
from tests.harness.programs import CHECKOUT


def deliver_all(desk, feed, present=lambda file: True):
    return [
        desk.deliver(
            str(index), file.xml().encode() if present(file) else None, arrived_at=file.arrived_at
        )
        for index, file in enumerate(feed.files(1))
    ]


def test_replayed_files_are_judged_one_after_another_as_live_ones_are(desk):
    feed = Feed(cents, True, before=10, during=20, after=5)
    missing = deliver_all(desk, feed, present=lambda file: False)
    for index, file in enumerate(feed.files(1)):
        (desk.inbox / str(index)).write_text(file.xml())
    outcomes = [desk.command("replay", delivery, replay_id="r").outcome for delivery in missing]
    assert outcomes == ["published"] * 10 + ["held"] * 20 + ["published"] * 5


@pytest.mark.parametrize("size", [1, 2])
def test_republishing_refuses_null_totals_in_the_smallest_files(desk, size):
    feed = Feed(lambda b, rng: replace(b, total=""), True, before=0, during=1, after=0, size=size)
    [delivery] = deliver_all(desk, feed)
    again = desk.command("replay", delivery, replay_id="r", republish=True)
    assert (again.status, "total_amount" in again.message, desk.published) == (
        "refused",
        True,
        size,
    )


def test_a_hold_gives_the_command_that_corrects_the_earlier_files(desk):
    feed = replace(FEEDS["fuel moves to another element"], before=20, during=8, after=0)
    faulty = deliver_all(desk, feed)[20:]
    published = [delivery for delivery in faulty if delivery.outcome == "published"]
    steps = next_steps(desk.ledger.entry(faulty[-1].delivery_id))
    [words] = [shlex.split(command) for command, _ in steps if "replay" in command]
    assert published
    assert words[2:] == ["--republish", *(f"--delivery={d.delivery_id}" for d in published)]

    unfixed = desk.command("replay", published[0], replay_id="r", republish=True)
    assert (unfixed.status, "add up" in unfixed.message) == ("refused", True)

    desk.command("accept", faulty[-1], on_purpose=["total_amount"])
    after = next_steps(desk.ledger.entry(faulty[-1].delivery_id))
    assert [shlex.split(command) for command, _ in after] == [words]


def test_one_accept_that_names_the_fields_publishes_every_held_file(desk):
    deliveries = deliver_all(desk, Feed(cents, True, before=30, during=20, after=0))
    fields = ["total_amount", "line_items.amount"]
    assert desk.command("accept", deliveries[30], on_purpose=fields).outcome == "published"
    assert (desk.open_ids(), desk.published) == (set(), 50)


def test_accepting_the_warning_of_a_run_of_fees_holds_nothing(desk):
    deliveries = deliver_all(desk, Feed(small_fee, False, before=100, during=30, after=0))
    kept = (desk.ledger.entry(delivery.delivery_id) for delivery in deliveries)
    warned = next(e for e in kept if any(c.kind == "magnitude" for c in e.changes))
    fields = ["total_amount", "line_items.amount"]
    assert desk.command("accept", warned.delivery, on_purpose=fields).status == "done"
    assert (desk.open_ids(), desk.published) == (set(), 130)


def test_a_learned_baseline_is_not_written_again(desk):
    deliver_all(desk, Feed(cents, False, size=100, before=40, during=0, after=0))
    assert desk.written.count(entries.BASELINE + "DEMO") == 10


def test_a_baseline_of_the_first_release_is_taken_over_and_left_as_it_is(desk):
    stored = (CHECKOUT / "tests/stored/0.1.0/learned/DEMO.json").read_bytes()
    desk.ledger.restore("baseline/DEMO", stored)
    desk.migrate()
    deliveries = deliver_all(desk, Feed(cents, True, size=50, before=1, during=1, after=1))
    assert [delivery.outcome for delivery in deliveries] == ["published", "held", "published"]
    assert desk.ledger.baseline("DEMO").files == 202
    assert "baseline/DEMO" not in desk.written
