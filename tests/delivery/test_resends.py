import gzip
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from tests.harness.batches import END, START, batch, invoices
from tests.harness.containers import zipped

SUNDAY, MONDAY, TUESDAY = batch("sunday", 9), batch("monday", 9), batch("tuesday", 8)
REWRITTEN = MONDAY.replace(b"0042", b"00043")
CUT, HALF = MONDAY[:2000], MONDAY[: len(MONDAY) // 2]
WHOLE = {"sha256": sha256(MONDAY).hexdigest(), "size": len(MONDAY)}
# What is stored and announced when Monday's file breaks. These tell it from any other file.
TELLING = {
    "cut": (CUT, {}),
    "damaged": (MONDAY.replace(b"monday-5", b"&"), {}),
    "cut, and announced whole": (CUT, WHOLE),
    "missing, and announced whole": (None, WHOLE),
}
SILENT = {
    "empty": (b"", {}),
    "cut in the header": (MONDAY[:100], {}),
    "cut in its first invoice": (MONDAY[:200], {}),
    "announced while cut": (MONDAY, {"sha256": sha256(HALF).hexdigest(), "size": len(HALF)}),
    "announced with its size while cut": (MONDAY, {"size": len(CUT)}),
    "announced wrongly": (MONDAY, {"sha256": "0" * 64}),
    "missing": (None, {}),
}


def break_file(desk, how, **more):
    content, claims = (TELLING | SILENT)[how]
    broken = desk.deliver("a", content, **claims, **more)
    assert broken.outcome == "quarantined"
    return broken


def use_name_daily(desk):
    desk.deliver("a", SUNDAY)
    (desk.inbox / "a").unlink()


def cut_in_last_invoice(*numbers):
    return invoices(*numbers)[:-100]


@pytest.mark.parametrize("how", TELLING)
def test_only_the_resend_closes_the_quarantine(desk, how):
    broken = break_file(desk, how)
    assert desk.deliver("a", TUESDAY).outcome == "published"
    assert desk.open_ids() == {broken.delivery_id}
    whole = desk.deliver("a", MONDAY)
    assert (whole.outcome, desk.open_ids()) == ("published", set())
    assert broken.delivery_id in (whole.delivery_id, *whole.closes)


@pytest.mark.parametrize("how", ["cut", "damaged"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda xml: zipped({"a.xml": xml})])
def test_a_resend_that_was_written_anew_is_known_by_its_invoices(desk, how, pack):
    broken = break_file(desk, how)
    assert "monday" not in desk.ledger.entry(broken.delivery_id).dump().decode()
    assert desk.deliver("a", pack(REWRITTEN)).closes == (broken.delivery_id,)


def test_a_resend_needs_all_the_invoices_that_were_read_in_any_order_and_the_same_name(desk):
    cut = desk.deliver("a", cut_in_last_invoice(*"abcd"))
    assert desk.deliver("a", invoices(*"acd")).closes == ()
    assert desk.deliver("other", invoices(*"abcd")).closes == ()
    assert desk.deliver("a", invoices(*"dcba")).closes == (cut.delivery_id,)


def test_old_invoices_at_the_start_of_a_file_prove_nothing(desk):
    desk.deliver("a", invoices(*"ab"))
    cut = desk.deliver("a", cut_in_last_invoice(*"abc"))
    desk.deliver("a", invoices(*"abd"))
    assert desk.open_ids() == {cut.delivery_id}


def test_an_older_file_that_is_published_later_is_no_resend(desk):
    desk.deliver("first", batch("first", 100))
    monday = batch("a", 100).replace(b"Class>", b"Other>")
    held, cut = desk.deliver("a", monday), desk.deliver("a", batch("a", 150)[:30_000])
    (desk.inbox / "a").write_bytes(monday)
    assert desk.command("release", held).outcome == "published"
    assert desk.deliver("a").outcome == "duplicate"
    assert desk.open_ids() == {cut.delivery_id}


def test_one_new_invoice_among_them_does(desk):
    desk.deliver("a", invoices(*"ab"))
    cut = desk.deliver("a", cut_in_last_invoice(*"abcd"))
    assert desk.deliver("a", invoices(*"abcd")).closes == (cut.delivery_id,)
    assert desk.payable() == list("abcd")


@pytest.mark.parametrize("how", SILENT)
@pytest.mark.parametrize("trace_id", [None, "nightly"])
def test_where_nothing_is_known_neither_a_name_nor_a_trace_id_closes_anything(desk, how, trace_id):
    broken = break_file(desk, how, audit_trace_id=trace_id)
    assert desk.deliver("a", TUESDAY, audit_trace_id=trace_id).outcome == "published"
    assert desk.open_ids() == {broken.delivery_id}


@pytest.mark.parametrize("trace_id", [None, "nightly"])
def test_the_next_days_file_of_the_same_size_does_not_close_a_mismatch(desk, trace_id):
    tuesday = MONDAY.replace(b"monday", b"second")
    lost = desk.deliver("daily.xml", tuesday, audit_trace_id=trace_id, **WHOLE)
    claims = {"sha256": sha256(tuesday).hexdigest(), "size": len(MONDAY)}
    assert desk.deliver("daily.xml", audit_trace_id=trace_id, **claims).outcome == "published"
    assert (lost.reason, desk.open_ids()) == ("checksum_mismatch", {lost.delivery_id})


def test_files_that_overwrote_each_other_before_any_was_read_stay_open(desk):
    claims = ({"sha256": sha256(content).hexdigest()} for content in (SUNDAY, MONDAY))
    lost = {desk.deliver("a", TUESDAY, **each).delivery_id for each in claims}
    assert (desk.deliver("a").outcome, desk.open_ids()) == ("published", lost)


@pytest.mark.parametrize("how", SILENT)
@pytest.mark.parametrize("is_published_already", [False, True])
def test_an_operator_vouches_for_a_file_with_the_broken_ones_id(desk, how, is_published_already):
    broken = break_file(desk, how)
    if is_published_already:
        desk.deliver("a", MONDAY)
    submitted = desk.deliver("a", MONDAY, audit_trace_id=broken.delivery_id, **WHOLE)
    assert submitted.closes == (broken.delivery_id,)


def test_but_not_for_a_file_that_was_published_before_it_or_is_another_carriers(desk):
    use_name_daily(desk)
    missing = break_file(desk, "missing")
    desk.deliver("a", SUNDAY, audit_trace_id=missing.delivery_id)
    desk.deliver("a", MONDAY, audit_trace_id=missing.delivery_id, carrier="AUDIT")
    assert desk.open_ids() == {missing.delivery_id}


@pytest.mark.parametrize("claims", [{}, WHOLE])
def test_a_resend_closes_the_quarantine_also_when_it_is_a_duplicate(desk, claims):
    cut = desk.deliver("a", CUT)
    desk.deliver("tuesday", TUESDAY)
    desk.deliver("other name", MONDAY)
    assert desk.deliver("a", TUESDAY).closes == ()
    again = desk.deliver("a", MONDAY, **claims)
    assert (again.outcome, again.closes) == ("duplicate", (cut.delivery_id,))


def test_a_file_that_was_refused_for_its_content_is_not_closed_by_its_name(desk):
    refused = desk.deliver("a", b"<Other/>")
    desk.deliver("a", MONDAY)
    assert (refused.reason, desk.open_ids()) == ("no_records", {refused.delivery_id})


def test_a_resend_that_is_held_closes_the_quarantine_once_it_is_published(desk):
    desk.deliver("first", batch("first", 100))
    changed = batch("a", 100).replace(b"ProNumber", b"Pro")
    cut, held = desk.deliver("a", changed[:5000]), desk.deliver("a", changed)
    assert desk.open_ids() == {cut.delivery_id, held.delivery_id}
    desk.command("release", held)
    assert desk.open_ids() == set()


def test_the_stale_event_of_a_closed_mismatch_does_not_open_it_again(desk):
    broken = break_file(desk, "announced while cut")
    whole = desk.deliver("a", audit_trace_id=broken.delivery_id)
    assert desk.deliver("a", **SILENT["announced while cut"][1]).duplicate_of == whole.delivery_id
    assert desk.open_ids() == set()


def test_an_event_that_is_routed_again_after_its_file_has_gone_is_a_duplicate(desk):
    event = {"arrived_at": datetime(2026, 1, 1, tzinfo=UTC)}
    first = desk.deliver("a", MONDAY, **event)
    (desk.inbox / "a").unlink()
    assert desk.deliver("a", **event).duplicate_of == first.delivery_id
    assert desk.deliver("a").reason == "not_found"


def test_a_day_without_invoices_is_no_resend_of_a_file_that_was_cut_in_its_header(desk):
    desk.deploy("allow_empty: true")
    cut = desk.deliver("a", MONDAY[:100])
    assert desk.deliver("a", (START + END).encode()).outcome == "published"
    assert desk.open_ids() == {cut.delivery_id}


def test_a_cut_archive_is_not_closed_by_another_of_its_name(desk):
    cut = desk.deliver("a.xml.gz", gzip.compress(MONDAY)[:300])
    desk.deliver("a.xml.gz", gzip.compress(TUESDAY))
    assert desk.open_ids() == {cut.delivery_id}


def test_a_missing_object_is_known_by_its_etag(desk):
    missing = desk.deliver("a", etag="e")
    whole = desk.deliver("a", MONDAY, etag="e", **WHOLE)
    assert whole.closes == (missing.delivery_id,)
