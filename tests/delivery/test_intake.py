from hashlib import sha256

from tests.harness.batches import batch

A, B = batch("a"), batch("b")


def test_another_name_or_other_bytes_make_a_new_delivery(desk):
    deliveries = [desk.deliver("a", A), desk.deliver("b", A), desk.deliver("a", B)]
    assert len({delivery.delivery_id for delivery in deliveries}) == desk.published == 3


def test_every_spelling_of_one_file_is_a_duplicate(desk):
    first = desk.deliver("a b", A, audit_trace_id="first")
    (desk.inbox / "link").symlink_to("a b")
    for uri in ((desk.inbox / "a b").as_uri(), f"{desk.inbox}/./a b", f"{desk.inbox}/link"):
        again = desk.deliver("", uri=uri, audit_trace_id="second")
        assert (again.outcome, again.delivery_id) == ("duplicate", first.delivery_id)
    assert desk.published == 1


def test_an_absent_trace_id_is_the_delivery_id(desk):
    delivery = desk.deliver("a", A)
    assert delivery.audit_trace_id == delivery.delivery_id


def test_a_file_overwritten_before_it_was_read_stays_open_when_its_successor_is_published(desk):
    lost = desk.deliver("a", B, sha256=sha256(A).hexdigest())
    assert lost.reason == "checksum_mismatch"
    assert desk.deliver("a", sha256=sha256(B).hexdigest()).outcome == "published"
    assert desk.open_ids() == {lost.delivery_id}


def test_a_stale_event_does_not_undo_a_publication(desk):
    desk.deliver("a", A)
    assert desk.deliver("a", size=1).reason == "checksum_mismatch"
    assert desk.deliver("a").outcome == "duplicate"
    assert desk.published == 1


def test_a_missing_file_closes_when_the_same_event_finds_it(desk):
    missing = desk.deliver("a")
    assert desk.deliver("a", A).closes == (missing.delivery_id,)
    assert desk.open_ids() == set()


def test_a_quarantine_stays_open_under_another_trace_id(desk):
    cut = desk.deliver("a", A[:100], audit_trace_id="monday")
    desk.deliver("a", B, audit_trace_id="tuesday")
    assert desk.open_ids() == {cut.delivery_id}


def test_a_discarded_file_is_a_duplicate_but_one_that_was_never_read_may_still_come(desk):
    desk.command("discard", desk.deliver("cut", A[:100]))
    assert desk.deliver("cut").outcome == "duplicate"

    announced = {"sha256": sha256(A).hexdigest(), "audit_trace_id": "monday"}
    desk.command("discard", desk.deliver("late", **announced))
    assert desk.deliver("late", **announced).outcome == "duplicate"
    assert desk.deliver("late", A, **announced).outcome == "published"


def test_discarding_one_missing_file_does_not_hide_the_next(desk):
    desk.command("discard", desk.deliver("daily", audit_trace_id="monday"))
    assert desk.deliver("daily", audit_trace_id="tuesday").reason == "not_found"
