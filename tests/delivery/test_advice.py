import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from freightfeed.delivery.explaining.advice import first_thing, next_steps, steps_for_all
from freightfeed.delivery.explaining.causes import by_cause
from freightfeed.delivery.explaining.wording import duration, what_happened, why
from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.errors import Reason
from tests.harness import programs
from tests.harness.batches import batch

NOW = datetime(2026, 3, 4, tzinfo=UTC)


def entry(reason=Reason.TRUNCATED, **facts):
    usual = {"delivery_id": "abc", "outcome": "quarantined", "carrier": "DEMO", "uri": "/in/a"}
    usual |= {"audit_trace_id": "t", "origin": "t:0:0", "arrived_at": NOW, "decided_at": NOW}
    return Entry(delivery=Delivery(reason=reason, **usual | facts), since=NOW)


def commands(steps):
    return [shlex.split(step.command)[1:] for step in steps]


@pytest.mark.parametrize(
    "text",
    ["a b", "it's", "$(false); `false` !x", "a\nb'\\", "\x1b[2J7", "\u202elmx.é", "*", "-rf"],
)
def test_a_shell_reads_a_command_back_as_the_words_that_were_meant(text):
    programs.require("bash")
    command = next_steps(entry(carrier=text, audit_trace_id=text, uri=text))[0].command
    script = "freightfeed() { printf '%s\\0' \"$@\"; }; " + command
    words = subprocess.check_output(["bash", "-c", script], env={"LC_ALL": "C"}).decode()
    ending = ["--", text] if text == "-rf" else [text]
    assert words.split("\0")[:-1] == ["submit", f"--carrier={text}", "--trace-id=abc", *ending]
    assert command.isprintable()


def test_no_command_is_offered_that_a_shell_would_cut_short_to_another_carriers_name():
    [cause] = by_cause([entry(carrier="DEMO\0x")] * 2)
    assert steps_for_all(cause) == []
    assert commands(next_steps(cause.first)) == [["discard", "abc"]]


def test_a_fault_of_the_deployment_is_one_cause_for_all_carriers():
    reasons = (Reason.SOURCE_NOT_ALLOWED, Reason.TRUNCATED)
    causes = by_cause(entry(reason, carrier=carrier) for reason in reasons for carrier in "AB")
    assert [commands(steps_for_all(cause))[-1] for cause in causes] == [
        ["discard", "--reason=source_not_allowed"],
        ["discard", "--carrier=A", "--reason=truncated"],
        ["discard", "--carrier=B", "--reason=truncated"],
    ]


def test_files_held_by_different_changes_are_different_causes(desk):
    desk.deliver("good", batch("good", 20))
    renames = {"a": b"Total", "b": b"BillDate", "c": b"Total"}
    held = [desk.deliver(n, batch(n, 20).replace(old, b"Other")) for n, old in renames.items()]
    causes = by_cause(desk.ledger.entry(delivery.delivery_id) for delivery in held)
    assert [(cause.files, cause.invoices) for cause in causes] == [(2, 40), (1, 20)]
    assert [commands(steps_for_all(cause)) for cause in causes] == [
        [["accept", delivery.delivery_id]] for delivery in held[:2]
    ]


def test_what_closes_by_itself_says_so():
    cut = entry(Reason.TRUNCATED)
    assert "cannot be recognised" in first_thing(cut)
    assert "same name closes" in first_thing(cut.model_copy(update={"awaited_invoices": b"x"}))
    assert "run by themselves" in first_thing(entry(Reason.UNKNOWN_CARRIER))
    assert commands(next_steps(entry(Reason.UNKNOWN_CARRIER))) == [["discard", "abc"]]


def test_a_held_file_that_its_twin_closed_needs_nothing():
    closed = entry(None, outcome="held").model_copy(update={"closed_by": "def"})
    assert (first_thing(closed), next_steps(closed)) == (None, [])
    assert "another delivery took its place" in what_happened(closed)


def test_every_outcome_and_reason_has_words_of_its_own():
    assert len({what_happened(entry(outcome=outcome)) for outcome in Outcome}) == len(Outcome)
    assert len({why(entry(reason).delivery, ()) for reason in Reason}) == len(Reason)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(-3, "0 seconds"), (1, "1 second"), (119, "119 seconds"), (7200, "2 hours"), (3e5, "3 days")],
)
def test_a_duration_is_in_the_largest_unit_of_which_it_has_two(seconds, words):
    assert duration(timedelta(seconds=seconds)) == words
