import re
from hashlib import sha256

import pytest

from freightfeed.errors import Reason
from tests.harness.batches import batch


def without(element, name, count=100):
    return re.sub(f"<{element}>.*?</{element}>".encode(), b"", batch(name, count))


@pytest.fixture
def held(desk):
    """A file that has lost its PRO numbers."""
    desk.deliver("first", batch("first", 100))
    delivery = desk.deliver("held", without("ProNumber", "held"))
    assert delivery.outcome == "held"
    desk.published = 0
    return delivery


def test_a_field_that_is_gone_must_be_named_on_purpose(desk, held):
    refused = desk.command("accept", held)
    assert (refused.status, "--field pro_number" in refused.message) == ("refused", True)
    assert desk.command("accept", held, on_purpose=["pro_number"]).outcome == "published"
    assert desk.deliver("next", without("ProNumber", "next")).outcome == "published"


def test_accepting_one_change_keeps_a_file_with_another_held(desk, held):
    other = desk.deliver("other", without("Class", "other"))
    desk.command("accept", held, on_purpose=["pro_number"])
    assert (desk.open_ids(), desk.published) == ({other.delivery_id}, 100)


def test_relearning_starts_the_baseline_afresh_once(desk, held):
    for _ in range(2):
        desk.command("accept", held, relearn=True, on_purpose=["pro_number"])
    baseline = desk.ledger.baseline("DEMO")
    assert (baseline.version, baseline.files, desk.published) == (2, 1, 100)


def test_relearning_from_a_published_file_learns_that_file(desk):
    desk.command("accept", desk.deliver("a", batch("a", 20)), relearn=True)
    assert (desk.ledger.baseline("DEMO").files, desk.published) == (1, 20)
    assert desk.deliver("b", batch("b", 2).replace(b"Total", b"Cost")).outcome == "held"


def test_accepting_a_warning_moves_the_baseline_and_publishes_nothing(desk):
    desk.deliver("first", batch("first", 100))
    warned = desk.deliver("second", batch("second", 100, extra="<Note>x</Note>"))
    assert [desk.command("accept", warned).status for _ in range(2)] == ["done", "unchanged"]
    assert (desk.ledger.baseline("DEMO").version, desk.published) == (2, 200)


@pytest.mark.parametrize("seen", [{"baseline_version": 7}, {"mapping_version": "other"}])
def test_a_command_for_other_versions_is_refused(desk, held, seen):
    assert desk.command("release", held, **seen).status == "refused"
    assert desk.published == 0


def test_a_repeated_command_is_ignored(desk):
    published = desk.deliver("a", batch("a"))
    replay = {"id": "same", "replay_id": "r", "republish": True}
    assert desk.command("replay", published, **replay).status == "done"
    assert desk.command("replay", published, **replay) is None
    assert desk.published == 2


@pytest.mark.parametrize("action", ["release", "replay", "discard"])
def test_only_accept_makes_a_held_file_part_of_the_baseline(desk, held, action):
    before = desk.ledger.baseline("DEMO")
    assert (
        desk.command(action, held, replay_id="r" if action == "replay" else None).status == "done"
    )
    assert desk.ledger.baseline("DEMO") == before


def test_the_carriers_latest_delivery_shows_its_new_outcome(desk, held):
    desk.command("release", held)
    [latest] = desk.ledger.latest()
    assert (latest.outcome, latest.decided_at) == ("published", held.decided_at)


def test_republishing_checks_the_required_fields(desk):
    delivery = desk.deliver("a", without("InvoiceID", "a"))
    desk.command("release", delivery)
    again = desk.command("replay", delivery, replay_id="r", republish=True)
    assert (again.status, "invoice_id" in again.message, desk.published) == ("refused", True, 100)


def test_replay_does_not_read_new_bytes_under_an_old_name(desk):
    cut = desk.deliver("a", batch("a")[:200])
    (desk.inbox / "a").write_bytes(batch("a"))
    assert "checksum_mismatch" in desk.command("replay", cut, replay_id="r").message
    assert (desk.open_ids(), desk.published) == ({cut.delivery_id}, 0)


def test_replaying_a_missing_file_that_was_published_since_only_closes_it(desk):
    missing = desk.deliver("a", sha256=sha256(batch("a")).hexdigest())
    left_open = desk.ledger.entry(missing.delivery_id)
    desk.deliver("b", batch("a"))
    desk.store_as_0_1_0(left_open)
    (desk.inbox / "a").write_bytes(batch("a"))
    assert desk.command("replay", missing, replay_id="r").outcome == "duplicate"
    assert (desk.open_ids(), desk.published) == (set(), 1)


def test_replaying_a_missing_file_does_not_take_the_next_days_for_it(desk):
    desk.deliver("a", batch("sunday"))
    (desk.inbox / "a").unlink()
    missing = desk.deliver("a", audit_trace_id="monday")
    tuesday = desk.deliver("a", batch("tuesday"))
    refused = desk.command("replay", missing, replay_id="r")
    assert (refused.status, tuesday.delivery_id in refused.message) == ("refused", True)
    assert desk.open_ids() == {missing.delivery_id}


def test_a_discard_spares_a_file_that_has_become_held_since_it_was_chosen(desk, held):
    refused = desk.command("discard", held, seen_as="unknown_carrier")
    assert (refused.status, desk.open_ids()) == ("refused", {held.delivery_id})
    assert desk.command("discard", held, seen_as="held").outcome == "discarded"
    assert desk.command("discard", held, seen_as="held").status == "unchanged"


def test_an_unreadable_event_cannot_be_replayed(desk):
    entry = desk.ledger.entry(desk.deliver("a").delivery_id)
    event = desk.store_as_0_1_0(entry, arrival=None, uri=None, reason=Reason.BAD_EVENT)
    assert "its event is unreadable" in desk.command("replay", event).message


def test_a_file_is_not_read_once_its_mapping_is_gone(desk, held):
    del desk.carriers.mappings["DEMO"]
    result = desk.command("release", held)
    assert (result.status, "unknown_carrier" in result.message) == ("refused", True)


def test_only_the_latest_copies_of_a_file_are_kept(desk):
    first, *_, last = (desk.deliver(str(number), batch("a")) for number in range(13))
    copies = desk.ledger.entry(first.delivery_id).copies
    assert (len(copies), copies[0].uri) == (10, last.uri)
