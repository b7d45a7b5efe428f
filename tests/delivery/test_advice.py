import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from freightfeed.delivery.explaining.advice import (
    first_thing,
    first_thing_for_all,
    next_steps,
    steps_for_all,
)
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
    assert "Ask the carrier" not in (first_thing(entry(Reason.UNREADABLE)) or "")
    assert "replayed automatically" in first_thing(entry(Reason.UNKNOWN_CARRIER))
    assert commands(next_steps(entry(Reason.UNKNOWN_CARRIER))) == [["discard", "abc"]]


@pytest.mark.parametrize("reason", Reason)
def test_a_causes_first_command_is_never_a_discard(reason):
    [cause] = by_cause([entry(reason)] * 2)
    assert commands(steps_for_all(cause))[0][0] in ("replay", "status")


def test_no_one_file_says_what_a_resend_does_to_the_others_of_its_cause(desk):
    whole = batch("a", 9)
    cut, empty = desk.deliver("a", whole[:2000]), desk.deliver("b", b"")
    [cause] = by_cause(desk.ledger.entry(each.delivery_id) for each in (cut, empty))
    assert "same name closes" in first_thing(cause.first)
    assert "only if the service can recognise it" in first_thing_for_all(cause)


def hold(desk, *names):
    desk.deliver("good", batch("good", 20))
    files = (batch(f"{n}", 20).replace(b"Class>", b"Other>") for n in range(len(names)))
    return [desk.deliver(name, file) for name, file in zip(names, files, strict=True)]


def offered(desk):
    [cause] = by_cause(map(desk.ledger.entry, desk.open_ids()))
    return commands(steps_for_all(cause))


def test_once_storage_has_lost_a_held_file_the_offer_moves_to_one_that_it_has(desk):
    *overwritten, latest = hold(desk, *["daily.xml"] * 4)
    desk.deploy("fields: {invoice_id: InvoiceID, bill_date: BillDate, total_amount: Total}")
    assert offered(desk) == [["accept", overwritten[0].delivery_id]]
    assert desk.command("accept", overwritten[0]).status == "refused"
    assert offered(desk) == [["accept", latest.delivery_id]]
    assert desk.command("accept", latest).outcome == "published"

    assert offered(desk) == [["replay", "--carrier=DEMO", "--outcome=held"]]
    lost = desk.ledger.entry(overwritten[0].delivery_id)
    assert "Put the original back" in first_thing(lost)
    assert [words[0] for words in commands(next_steps(lost))] == ["replay", "discard"]


@pytest.mark.parametrize("name", ["a", "another name"])
def test_a_lost_file_that_is_sent_again_can_be_accepted_again(desk, name):
    [held] = hold(desk, "a")
    content = (desk.inbox / "a").read_bytes()
    (desk.inbox / "a").unlink()
    assert desk.command("release", held).status == "refused"
    assert offered(desk)[0][0] == "replay"
    assert desk.deliver(name, content).outcome == "duplicate"
    assert offered(desk) == [["accept", held.delivery_id]]
    assert desk.command("release", held).outcome == "published"


def test_an_accept_that_is_refused_for_its_fields_is_offered_with_them_too(desk):
    [held] = hold(desk, "a")
    assert desk.command("accept", held).status == "refused"
    assert offered(desk)[1] == ["accept", "--field=freight_class", held.delivery_id]
    assert desk.command("accept", held, on_purpose=["freight_class"]).outcome == "published"
    assert desk.ledger.entry(held.delivery_id).refused is None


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
