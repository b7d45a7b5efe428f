from hashlib import sha256

import pytest

from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from tests.harness.batches import batch

A, B = batch("a"), batch("b")


def test_other_bytes_under_one_name_make_a_new_delivery(desk):
    assert desk.deliver("a", A).delivery_id != desk.deliver("a", B).delivery_id
    assert desk.published == 2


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


def test_a_stale_event_does_not_undo_a_publication(desk):
    desk.deliver("a", A)
    assert desk.deliver("a", size=1).reason == "checksum_mismatch"
    assert desk.deliver("a").outcome == "duplicate"
    assert desk.published == 1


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


@pytest.mark.parametrize(
    "name",
    ["a.xml.md5", "A.XML.MD5", "a.done", "a.xml.tmp", "a.xml.filepart", ".a.xml.Qx3f", "_SUCCESS"],
)
@pytest.mark.parametrize("carrier", ["DEMO", "NOBODY"])
def test_a_checksum_marker_or_temporary_file_leaves_no_trace_in_the_state(desk, name, carrier):
    for content in (None, A):
        delivery = desk.deliver(name, content, carrier=carrier)
        assert (delivery.outcome, delivery.reason) == ("ignored", None)
    assert "FREIGHTFEED_IGNORE" in delivery.detail
    assert desk.written == []


@pytest.mark.parametrize(
    ("uri", "is_ignored"),
    [
        ("s3://inbox/DEMO/staging/a.xml", True),
        ("s3://inbox/DEMO/mystaging/a.xml", False),
        ("s3://inbox/a.tmp/a.xml", False),
        ("file:///inbox/%7E%24a.xml", True),
        ("s3://inbox/%7E%24a.xml", False),
        ("/inbox/a.tmp.xml", False),
    ],
)
def test_a_pattern_fits_the_name_or_with_a_slash_the_end_of_the_path(uri, is_ignored):
    assert bool(ignoring_pattern(uri, ["*.tmp", "~$*", "Staging/*"])) == is_ignored


def test_the_pattern_that_fits_is_named_and_none_fits_nothing():
    patterns = ["*.md5", "tmp/*", "*a*b*.PART"]
    names = ["x.md5", "tmp/x", "1a2b3.part", "x.xml"]
    assert [ignoring_pattern(f"/in/{name}", patterns) for name in names] == [*patterns, None]
    assert ignoring_pattern("/in/x.md5", []) is None


def test_replay_closes_the_old_quarantine_of_a_file_that_is_now_ignored(desk):
    ignore, desk.ignore = desk.ignore, ()
    marker = desk.deliver("a.done", b"")
    desk.ignore = ignore
    assert desk.command("replay", marker).outcome == "ignored"
    assert (desk.open_ids(), desk.command("replay", marker).status) == (set(), "unchanged")


def test_an_invoice_with_several_flags_is_one_flagged_record(desk):
    twice = batch("a", 3).replace(b"<BillDate>", b"<BillDate>x", 1).replace(b'"lb">', b'"lb">x', 1)
    delivery = desk.deliver("a", twice)
    assert (sum(delivery.flags.values()), delivery.flagged) == (2, 1)
