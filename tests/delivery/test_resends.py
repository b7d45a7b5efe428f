import gzip
from datetime import UTC, datetime
from hashlib import md5, sha256

import pytest

from tests.harness.batches import END, START, batch
from tests.harness.containers import zipped

SUNDAY, MONDAY, TUESDAY = batch("sunday", 9), batch("monday", 9), batch("tuesday", 8)
REWRITTEN = MONDAY.replace(b"0042", b"00043")
CUT, HALF = MONDAY[:2000], MONDAY[: len(MONDAY) // 2]
WHOLE = {"sha256": sha256(MONDAY).hexdigest(), "size": len(MONDAY)}
# What is stored and announced when Monday's file breaks. These tell it from any other file.
TELLING = {
    "cut": (CUT, {}),
    "cut in its first invoice": (MONDAY[:200], {}),
    "damaged": (MONDAY.replace(b"monday-5", b"&"), {}),
    "cut, and announced whole": (CUT, WHOLE),
    "announced while cut": (MONDAY, {"sha256": sha256(HALF).hexdigest(), "size": len(HALF)}),
    "overwritten in a bucket": (MONDAY, {"etag": md5(HALF).hexdigest(), "size": len(HALF)}),
}
SILENT = {
    "empty": (b"", {}),
    "cut in the header": (MONDAY[:100], {}),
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


@pytest.mark.parametrize("how", TELLING)
def test_a_whole_resend_closes_the_quarantine(desk, how):
    broken = break_file(desk, how)
    whole = desk.deliver("a", MONDAY)
    assert (whole.outcome, desk.open_ids()) == ("published", set())
    assert broken.delivery_id in (whole.delivery_id, *whole.closes)


@pytest.mark.parametrize("pack", [gzip.compress, lambda xml: zipped({"a.xml": xml}), bytes])
@pytest.mark.parametrize("invoices", [1, 50])
def test_so_it_does_for_any_file_that_was_cut_in_half_under_a_daily_name(desk, pack, invoices):
    use_name_daily(desk)
    whole = pack(batch("monday", invoices))
    cut = desk.deliver("a", whole[: len(whole) // 2])
    assert desk.deliver("a", pack(TUESDAY)).closes == ()
    assert desk.deliver("a", whole).closes == (cut.delivery_id,)


@pytest.mark.parametrize("how", ["cut", "damaged"])
def test_a_resend_that_was_written_anew_is_known_by_its_invoices(desk, how):
    use_name_daily(desk)
    broken = break_file(desk, how)
    assert "monday" not in desk.ledger.entry(broken.delivery_id).dump().decode()
    assert desk.deliver("a", REWRITTEN).closes == (broken.delivery_id,)


@pytest.mark.parametrize("how", TELLING)
def test_another_file_closes_nothing_even_on_the_names_first_use(desk, how):
    broken = break_file(desk, how)
    assert desk.deliver("a", TUESDAY).outcome == "published"
    assert desk.open_ids() == {broken.delivery_id}
    desk.deliver("a", MONDAY)
    assert desk.open_ids() == set()


@pytest.mark.parametrize("how", SILENT)
@pytest.mark.parametrize("trace_id", [None, "nightly"])
def test_where_nothing_is_known_neither_a_name_nor_a_trace_id_closes_anything(desk, how, trace_id):
    broken = break_file(desk, how, audit_trace_id=trace_id)
    assert desk.deliver("a", TUESDAY, audit_trace_id=trace_id).outcome == "published"
    assert desk.open_ids() == {broken.delivery_id}


def test_a_header_that_is_most_of_the_file_is_still_a_header(desk):
    monday, tuesday = (batch(day).replace(b"0042", b"0" * 3000) for day in ("monday", "tuesday"))
    cut = desk.deliver("a", monday[:3000])
    desk.deliver("a", tuesday)
    assert desk.open_ids() == {cut.delivery_id}


def test_a_short_invoice_number_is_not_looked_for_in_the_header(desk):
    monday, tuesday = (day.replace(b"0042", b"7") for day in (MONDAY, TUESDAY))
    desk.deliver("a", monday[:130])
    assert desk.deliver("a", tuesday.replace(b"tuesday-0", b"7")).closes == ()


def test_the_first_bytes_of_an_archive_are_a_header_too(desk):
    desk.deliver("a.gz", gzip.compress(MONDAY, mtime=0)[:10])
    assert desk.deliver("a.gz", gzip.compress(TUESDAY, mtime=0)).closes == ()


WRONG_HASH, SIZE, TRACE = {"sha256": "0" * 64}, {"size": len(MONDAY)}, {"audit_trace_id": "t"}


@pytest.mark.parametrize(
    ("stored", "claims", "closes"),
    [
        (MONDAY, WRONG_HASH | SIZE, True),
        (MONDAY, WRONG_HASH | TRACE, True),
        (MONDAY, {"size": 5} | TRACE, True),
        (CUT, SIZE | TRACE, True),
        (None, SIZE | TRACE, True),
        (MONDAY, WRONG_HASH, False),
        (CUT, SIZE, False),
        (None, WRONG_HASH | SIZE | TRACE, False),
    ],
)
def test_a_file_that_was_never_read_is_known_by_two_facts_together(desk, stored, claims, closes):
    broken = desk.deliver("a", stored, **claims)
    assert desk.deliver("a", MONDAY, **TRACE).closes == (broken.delivery_id,) * closes


def test_a_file_that_overwrote_one_in_a_backlog_does_not_correct_its_announcement(desk):
    announced = datetime.now(UTC)
    lost = desk.deliver("a", TUESDAY, sha256=WHOLE["sha256"], **TRACE)
    desk.deliver("a", arrived_at=announced, **TRACE)
    assert desk.open_ids() == {lost.delivery_id}


@pytest.mark.parametrize("is_taken_by_another", [False, True])
def test_the_event_of_a_missing_file_closes_it_only_by_publishing(desk, is_taken_by_another):
    event = {"arrived_at": datetime(2026, 1, 1, tzinfo=UTC)}
    missing = desk.deliver("a", **event)
    if is_taken_by_another:
        desk.deliver("a", TUESDAY)
    desk.deliver("a", TUESDAY, **event)
    assert (missing.delivery_id in desk.open_ids()) == is_taken_by_another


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


def test_not_for_one_with_other_invoices_or_one_that_was_published_before(desk):
    use_name_daily(desk)
    missing, cut = break_file(desk, "missing"), break_file(desk, "cut")
    desk.deliver("a", SUNDAY, audit_trace_id=missing.delivery_id)
    desk.deliver("a", TUESDAY, audit_trace_id=cut.delivery_id)
    assert desk.open_ids() == {missing.delivery_id, cut.delivery_id}


@pytest.mark.parametrize("claims", [{}, WHOLE])
def test_a_resend_closes_the_quarantine_also_when_it_is_a_duplicate(desk, claims):
    desk.deliver("a", MONDAY)
    cut = desk.deliver("a", CUT)
    again = desk.deliver("a", MONDAY, **claims)
    assert (again.outcome, again.closes, desk.published) == ("duplicate", (cut.delivery_id,), 9)


def test_what_0_1_0_quarantined_is_known_by_its_bytes(desk):
    entry = desk.ledger.entry(desk.deliver("a", CUT).delivery_id)
    cut = desk.store_as_0_1_0(entry)
    assert desk.deliver("a", MONDAY).closes == (cut.delivery_id,)


def test_a_cut_file_that_came_before_its_mapping_closes_with_its_resend(desk):
    mapping = desk.carriers.mappings.pop("DEMO")
    waiting = [desk.deliver("a", content) for content in (CUT, MONDAY)]
    desk.carriers.mappings["DEMO"] = mapping
    for delivery in waiting:
        desk.command("replay", delivery, on_mapping=True)
    assert (desk.open_ids(), desk.published) == (set(), 9)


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
    break_file(desk, "announced while cut")
    whole = desk.deliver("a")
    assert desk.deliver("a", **TELLING["announced while cut"][1]).duplicate_of == whole.delivery_id
    assert desk.open_ids() == set()


def test_an_event_that_is_routed_again_after_its_file_has_gone_is_a_duplicate(desk):
    event = {"arrived_at": datetime(2026, 1, 1, tzinfo=UTC)}
    first = desk.deliver("a", MONDAY, **event)
    (desk.inbox / "a").unlink()
    assert desk.deliver("a", **event).duplicate_of == first.delivery_id
    assert desk.deliver("a").reason == "not_found"


@pytest.mark.parametrize("broken", [batch("a", 20)[:3000], batch("a", 20).replace(b"a-2<", b"&<")])
@pytest.mark.parametrize("is_repeat", [False, True])
def test_a_file_with_only_the_invoices_before_the_fault_is_no_resend(desk, broken, is_repeat):
    fewer = broken[: broken.rindex(b" <Invoice>", 0, 3000)].replace(b"&<", b"a-2<") + END.encode()
    if is_repeat:
        desk.deliver("a", fewer)
    identity = desk.deliver("a", broken).delivery_id
    assert desk.deliver("a", fewer).outcome == ("duplicate" if is_repeat else "published")
    assert desk.open_ids() == {identity}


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


def test_a_file_that_was_read_is_not_known_by_its_size_and_trace_id(desk):
    desk.deliver("a", b"<Other/>".ljust(len(MONDAY)), **SIZE | TRACE)
    assert desk.deliver("a", MONDAY, **TRACE).closes == ()
