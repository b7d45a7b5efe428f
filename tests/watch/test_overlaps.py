import gzip
from hashlib import sha256

import pytest

from freightfeed.errors import Refusal
from freightfeed.limits import MIB, Limits
from freightfeed.watch import entries
from freightfeed.watch.contents import Hasher
from tests.harness.containers import zipped

FORMS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "zip": lambda content: zipped({"a.xml": content}),
    "nested": lambda content: zipped({"a.xml.gz": gzip.compress(content)}),
}


def deliver(site, name, content):
    site.put(f"DEMO/{name}", content)
    site.scan()
    return site.scan()


@pytest.mark.parametrize("days", [0, 200])
@pytest.mark.parametrize("after", FORMS)
@pytest.mark.parametrize("before", FORMS)
def test_a_published_file_that_is_packed_or_unpacked_is_not_published_again(
    site, before, after, days
):
    deliver(site, "first", FORMS[before](b"a"))
    site.wait(days=days)
    site.files.clear()
    assert (deliver(site, "second", FORMS[after](b"a")), len(site.published)) == ({}, 1)
    deliver(site, "third", FORMS[after](b"b"))
    assert len(site.published) == 2


def test_an_archive_of_published_and_new_files_waits_for_a_person(site):
    deliver(site, "a.xml", b"a")
    month = zipped({"a.xml": b"a", "b.xml": b"b"})
    assert deliver(site, "month.zip", month) == {"DEMO/month.zip": "overlaps"}
    del site.files["DEMO/a.xml"]
    for _ in range(3):
        site.wait(days=100)
        assert deliver(site, "month.zip", month) == {"DEMO/month.zip": "overlaps"}
    deliver(site, "b.xml", b"b")
    assert site.published == [b"a", b"b"]


def test_so_does_an_archive_of_a_file_that_is_too_old(site):
    site.put("DEMO/a.xml", b"a", days_old=200)
    site.scan()
    site.files.clear()
    assert deliver(site, "a.zip", zipped({"a.xml": b"a"})) == {"DEMO/a.zip": "overlaps"}


def test_zips_that_share_only_a_readme_are_all_published(site):
    for day in "ab":
        deliver(site, f"{day}.zip", zipped({"readme.txt": b"hello", "day.xml": day.encode()}))
    assert len(site.published) == 2


def test_another_carriers_archive_of_the_same_bytes_is_its_own_delivery(site):
    deliver(site, "a.xml", b"a")
    site.put("ACME/a.zip", zipped({"a.xml": b"a"}))
    assert (site.scan(), len(site.published)) == ({}, 2)


def test_a_day_without_invoices_is_announced_however_it_is_packed(site):
    deliver(site, "monday", b"")
    deliver(site, "tuesday", gzip.compress(b""))
    assert len(site.published) == 2


@pytest.mark.parametrize("is_kept", [False, True])
def test_an_archive_waits_for_the_outcome_of_the_file_in_it(site, is_kept):
    site.is_serving = False
    deliver(site, "a.xml", b"a")
    if not is_kept:
        site.files.clear()
    assert deliver(site, "a.gz", gzip.compress(b"a"))["DEMO/a.gz"] == "announced"
    site.is_serving = True
    site.serve()
    site.scan()
    assert len(site.published) == 1


def test_a_published_file_that_grows_waits_for_a_person_and_a_refused_one_does_not(site):
    for start in (b"a", b"bad"):
        deliver(site, start.decode(), start)
        assert deliver(site, start.decode(), start + b"more") == {"DEMO/a": "overlaps"}
    assert (site.published, len(site.outcomes)) == ([b"a"], 3)


def test_a_large_archives_members_take_several_messages_which_go_when_it_does(site, monkeypatch):
    def pages():
        return sum(key.startswith("watched/members/") for key in site.state)

    monkeypatch.setattr(entries, "_MEMBERS_PER_MESSAGE", 2)
    deliver(site, "all.zip", zipped({name: name.encode() for name in "abcde"}))
    site.files.clear()
    for name in "abcde":
        deliver(site, name, name.encode())
    assert (len(site.published), pages()) == (1, 3)
    site.wait(days=100)
    site.scan()
    assert pages() == 0


def read(content, lengths=(), spool=None, **limits):
    blocks = (content[start : start + 1000] for start in range(0, len(content), 1000))
    return Hasher(Limits(**limits), spool, lambda: None).read(blocks, lengths)


def test_beginnings_are_hashed_wherever_the_blocks_end():
    content = b"x" * 3000
    expected = {sha256(content[:length]).hexdigest() for length in (1, 1000, 2999)}
    assert read(content, {1, 1000, 2999, 3000}).beginnings == expected


def test_an_archive_is_unpacked_only_within_the_limits():
    inner = gzip.compress(b"x" * 1000)
    assert read(inner, max_file_bytes=999).members == set()
    assert read(gzip.compress(inner), max_nesting=1).members == {sha256(inner).hexdigest()}


def test_an_archive_that_cannot_be_spooled_is_unreadable(tmp_path):
    with pytest.raises(Refusal, match="FREIGHTFEED_SPOOL_DIR"):
        read(gzip.compress(bytes(2 * MIB), 0), spool=tmp_path / "absent")


def test_a_grown_file_still_waits_under_another_name(site):
    deliver(site, "a", b"a")
    deliver(site, "a", b"a and more")
    site.move("DEMO/a", "DEMO/b")
    assert (site.scan(), site.published) == ({"DEMO/b": "overlaps"}, [b"a"])


def test_an_archive_of_a_file_that_is_long_gone_waits_for_a_person(site):
    deliver(site, "a", b"a")
    site.files.clear()
    deliver(site, "b", b"b")
    site.wait(days=200)
    site.scan()
    assert deliver(site, "a.zip", zipped({"a": b"a"})) == {"DEMO/a.zip": "overlaps"}
