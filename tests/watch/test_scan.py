import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.errors import Outage
from tests.watch.simulated import MOST_BYTES, Site


@pytest.fixture
def watched(site):
    """Watch announced a.xml and z.xml, and the service has forgotten even their receipts."""
    for name in "az":
        site.put(f"DEMO/{name}.xml", name.encode())
        site.scan()
    site.scan()
    site.wait(days=1000)
    site.expire_events()
    site.scan()
    assert site.payable == [b"a", b"z"]
    site.payable.clear()
    return site


@pytest.fixture
def inherited(site):
    """A gateway announced a.xml and z.xml as long ago, and watch has never run."""
    for name in "az":
        site.put(f"DEMO/{name}.xml", name.encode())
        site.submit(f"DEMO/{name}.xml")
    site.wait(days=1000)
    site.payable.clear()
    return site


def pass_years(site):
    for _ in range(3):
        site.scan()
        site.wait(days=500)
        site.expire_events()


def away_and_back(site):
    files, site.files = site.files, {}
    pass_years(site)
    site.files = files


def restore(site):
    files, site.files = site.files, {}
    site.scan()
    for name, (content, *_) in files.items():
        site.put(name, content)


def overwrite_and_undo(site):
    site.put("DEMO/a.xml", b"bad")
    site.scan()
    site.put("DEMO/a.xml", b"a")


DISTURBANCES = {
    "nothing": lambda site: None,
    "touch": lambda site: site.put("DEMO/a.xml", b"a"),
    "copy": lambda site: site.put("DEMO/copy.xml", b"a"),
    "move": lambda site: site.move("DEMO/a.xml", "DEMO/2026/b.xml"),
    "move to another carrier": lambda site: site.move("DEMO/a.xml", "ACME/a.xml"),
    "lost mount": away_and_back,
    "restore": restore,
    "overwrite": overwrite_and_undo,
}


@pytest.mark.parametrize("history", ["watched", "inherited"])
@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_file_that_the_service_has_forgotten_is_not_announced_again(
    history, disturbance, site, request
):
    request.getfixturevalue(history)
    site.scan()
    DISTURBANCES[disturbance](site)
    pass_years(site)
    assert (len(site.events), site.payable) == (2 + (disturbance == "overwrite"), [])


def test_a_new_name_is_announced_while_receipts_last_and_shown_to_a_person_later(site):
    for name in "ab":
        site.put(f"DEMO/{name}.xml", name.encode())
    site.scan()
    site.wait(days=700)
    site.move("DEMO/a.xml", "DEMO/2026/a.xml")
    assert site.scan() == {}
    site.wait(days=100)
    site.move("DEMO/b.xml", "DEMO/2026/b.xml")
    assert site.scan() == {"DEMO/2026/b.xml": "too_old"}
    assert (site.announced[2:], site.payable) == (["DEMO/2026/a.xml"], [b"a", b"b"])


def test_old_files_wait_for_a_person_from_the_first_scan_on_and_recent_ones_do_not(site):
    for name in "ab":
        site.put(f"DEMO/{name}.xml", name.encode(), days_old=100)
    site.put("DEMO/recent.xml", b"recent", days_old=80)
    old = {"DEMO/a.xml": "too_old", "DEMO/b.xml": "too_old"}
    assert (site.scan(), site.scan(), site.payable) == (old, old, [b"recent"])
    site.submit("DEMO/a.xml")
    site.put("DEMO/b.xml", b"new bytes under an old name")
    assert (site.scan(), site.announced[1:]) == ({}, list(old))


@pytest.mark.parametrize("hindrance", ["mount", "pattern", "file", "folder", "unsettled", "crash"])
def test_old_files_that_the_first_scan_could_not_take_in_are_still_old(hindrance, site):
    site.put("DEMO/old/a.xml", b"a", days_old=100)
    site.put("DEMO/z.xml", b"z")
    files = site.files
    site.files = {} if hindrance == "mount" else files
    site.denied = {"file": {"DEMO/old/a.xml"}, "folder": {"DEMO/old/"}}.get(hindrance, set())
    if hindrance == "crash":
        site.crashes_before_storing = True
        with pytest.raises(Outage):
            site.scan()
    else:
        pattern = "(?P<carrier>none)" if hindrance == "pattern" else "^(?P<carrier>[^/]+)/"
        site.scan(pattern, settle=10**9 * (hindrance == "unsettled"))
    site.files, site.denied = files, set()
    assert (site.scan(), site.payable) == ({"DEMO/old/a.xml": "too_old"}, [b"z"])


@pytest.mark.parametrize("settle", [0, 30])
def test_a_new_upload_that_keeps_an_old_time_is_published(settle, watched):
    started = watched.now
    watched.put("DEMO/new.xml", b"new", days_old=4000)
    for _ in range(2):
        watched.scan(settle=settle, first_scan=started)
        watched.wait(seconds=30)
    assert watched.payable == [b"new"]
    assert watched.events[-1].arrived_at > started


def test_in_a_root_that_was_empty_only_a_change_time_shows_that_such_an_upload_is_new(site):
    site.scan()
    site.put("DEMO/new.xml", b"new", days_old=400)
    has_change_time = site._listing()[0].changed_at
    assert site.scan() == ({} if has_change_time else {"DEMO/new.xml": "too_old"})


def test_files_from_a_long_downtime_are_announced_in_order_unless_others_delivered_them(watched):
    for name in "dcb":
        watched.put(f"DEMO/{name}.xml", name.encode())
        if name == "c":
            watched.submit("DEMO/c.xml")
        watched.wait(days=150)
    assert (watched.scan(), watched.payable) == ({}, [b"c", b"d", b"b"])


@pytest.mark.parametrize("days_down", [0, 150])
def test_a_crash_between_announcing_and_remembering_repeats_nothing(days_down, watched):
    watched.put("DEMO/b.xml", b"b")
    watched.crashes_before_storing = True
    with pytest.raises(Outage):
        watched.scan()
    watched.wait(days=days_down)
    assert (watched.scan(), watched.announced[2:]) == ({}, ["DEMO/b.xml"])


def test_a_waiting_event_is_left_alone_and_an_expired_one_is_sent_again_once(site):
    site.is_serving = False
    site.put("DEMO/a.xml", b"a")
    for events in (1, 2):
        site.scan()
        site.wait(days=200)
        assert (site.scan(), len(site.events)) == ({"DEMO/a.xml": "announced"}, events)
        site.expire_events()
    site.is_serving = True
    assert (site.scan(), site.scan(), site.payable) == ({}, {}, [b"a"])


@pytest.mark.parametrize(("days", "left"), [(400, {}), (800, {"DEMO/a.xml": "too_old"})])
def test_an_outcome_that_expired_before_watch_saw_it_is_no_lost_event(days, left, site):
    site.put("DEMO/a.xml", b"a")
    site.scan()
    site.wait(days=days)
    site.expire_events()
    assert (site.scan(), len(site.events)) == (left, 1)


@pytest.mark.parametrize("name", ["DEMO/a.xml", "DEMO/b.xml"])
@pytest.mark.parametrize("scans_meanwhile", [0, 2])
def test_a_file_that_the_service_missed_is_announced_when_it_is_back(name, scans_meanwhile, site):
    site.is_serving = False
    site.put("DEMO/a.xml", b"a")
    site.scan()
    del site.files["DEMO/a.xml"]
    site.is_serving = True
    site.serve()
    for _ in range(scans_meanwhile):
        site.scan()
    site.discard_all()
    site.put(name, b"a")
    assert (site.scan(), site.scan(), site.payable) == ({}, {}, [b"a"])


def test_the_same_file_without_invoices_is_announced_under_each_new_name(site):
    for day in range(0, 2000, 50):
        site.put(f"DEMO/{day}.xml", b"")
        site.scan()
        site.wait(days=50)
    assert site.announced == list(site.files)


@pytest.mark.parametrize("announcer", ["watch", "gateway"])
def test_a_quarantined_file_is_announced_again_only_under_another_name(announcer, site):
    site.put("DEMO/a.xml", b"bad")
    site.submit("DEMO/a.xml") if announcer == "gateway" else site.scan()
    for days in (1, 1, 1000):
        site.wait(days=days)
        site.put("DEMO/a.xml", b"bad")
        assert (site.scan(), len(site.events)) == ({}, 1)
        site.discard_all()
    site.put("DEMO/b.xml", b"bad")
    assert (site.scan(), site.announced) == ({}, ["DEMO/a.xml", "DEMO/b.xml"])


@pytest.mark.parametrize("announcer", ["watch", "gateway"])
def test_a_file_that_is_too_large_is_announced_unread_once_for_each_upload(announcer):
    site = Site(keeps_change_times=True)
    site.put("DEMO/large.xml", b"a" * (MOST_BYTES + 1))
    site.submit("DEMO/large.xml") if announcer == "gateway" else site.scan()
    pass_years(site)
    assert (site.scan(), len(site.events)) == ({}, 1)
    site.put("DEMO/large.xml", b"b" * (MOST_BYTES + 1))
    pass_years(site)
    assert (site.scan(), len(site.events), site.reads) == ({}, 2, 0)


def test_a_file_without_a_carrier_is_shown_until_it_is_moved_or_submitted(site):
    for name in ("a.xml", "b.xml", "c.tmp"):
        site.put(name, name.encode())
    assert site.scan() == {"a.xml": "no_carrier", "b.xml": "no_carrier"}
    site.move("a.xml", "DEMO/a.xml")
    site.submit("b.xml")
    assert (site.scan(), site.payable) == ({}, [b"b.xml", b"a.xml"])


def test_a_file_is_announced_again_once_the_pattern_finds_its_true_carrier(site):
    site.put("in/DEMO/a.xml", b"a")
    site.scan()
    for _ in range(3):
        site.scan("^in/(?P<carrier>[^/]+)/")
    assert (len(site.events), site.payable) == (2, [b"a"])


@pytest.mark.parametrize("is_serving", [True, False])
def test_another_pattern_does_not_publish_a_file_for_a_second_carrier(is_serving, site):
    site.is_serving = is_serving
    site.put("DEMO/ACME/a.xml", b"a")
    site.scan()
    for _ in range(3):
        site.scan("^DEMO/(?P<carrier>[^/]+)/")
        site.is_serving = True
        site.put("DEMO/ACME/a.xml", b"a")
    assert len(site.events) == 1


def test_a_file_is_announced_only_once_it_has_stopped_changing(site):
    started = site.now
    site.scan()
    for size in range(1, 5):
        site.put("DEMO/a.xml", b"a" * size, days_old=1)  # As by a clock that is far behind.
        assert site.scan(settle=30, first_scan=started) == {"DEMO/a.xml": "settling"}
        site.wait(seconds=20)
    site.wait(seconds=10)
    assert (site.scan(settle=30, first_scan=started), site.payable) == ({}, [b"aaaa"])


def test_single_runs_take_what_is_plainly_settled_at_once_and_the_rest_next_time(site):
    site.put("DEMO/quiet.xml", b"quiet", days_old=0.01)
    site.put("DEMO/future.xml", b"future", days_old=-5)
    site.put("DEMO/fresh.xml", b"fresh")
    site.scan(settle=30)
    assert site.payable == [b"quiet"]
    site.wait(seconds=60)
    site.scan(settle=30)
    assert site.payable == [b"quiet", b"fresh", b"future"]
    assert len(site.state) == 1 + len(site.files)


@pytest.mark.parametrize("moment", ["changes_when_opened", "changes_when_read"])
def test_a_file_that_changes_after_the_listing_is_left_for_later(moment, site):
    site.put("DEMO/a.xml", b"a")
    setattr(site, moment, True)
    assert (site.scan(), site.events) == ({"DEMO/a.xml": "settling"}, [])


def test_an_unchanged_file_is_read_once(inherited):
    for name in ("stray.xml", "DEMO/new.xml", "DEMO/bad.xml"):
        inherited.put(name, name[5:].encode())
    for _ in range(3):
        inherited.scan()
    assert inherited.reads == len(inherited.files)


def test_a_file_is_forgotten_once_it_has_been_gone_for_as_long_as_receipts_last(site):
    sizes = []
    for number in range(40):
        site.files.clear()
        site.put(f"DEMO/{number}.xml", b"%d" % number)
        site.scan()
        site.wait(days=100)
        sizes.append(len(site.state))
    assert sizes[10:] == [10] * 30  # The root, the stored file, and eight that have gone.


@pytest.mark.parametrize("is_denied", [False, True])
def test_files_out_of_sight_are_not_forgotten(watched, is_denied):
    watched.put("DEMO/sub/b.xml", b"b")
    watched.put("ACME/c.xml", b"c")
    watched.scan()
    watched.scan()
    files = watched.files
    others = {"ACME/c.xml": files["ACME/c.xml"]}
    watched.files, watched.denied = (files, {"DEMO/sub/"}) if is_denied else (others, set())
    pass_years(watched)
    watched.files, watched.denied, reads = files, set(), watched.reads
    assert (watched.scan(), watched.reads) == ({}, reads)


def test_a_file_that_was_ignored_is_announced_once_the_patterns_let_it_through(site):
    site.put("DEMO/a.ready", b"bad")
    site.submit("DEMO/a.ready")
    site.decided, site.known = [site.decided[0].model_copy(update={"outcome": "ignored"})], {}
    site.scan()
    assert len(site.events) == 2


KINDS = ["upload", "touch", "copy", "move", "submit", "wait", "scan", "crash", "lag", "expire"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.booleans(), st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 120)), max_size=25))
def test_whatever_happens_each_invoice_is_payable_once_or_shown_to_a_person(has_ctime, steps):
    site = Site(has_ctime)
    site.scan()
    for index, (step, number) in enumerate(steps):
        name, new = sorted(site.files or [""])[number % (len(site.files) or 1)], f"DEMO/{index}.xml"
        if step in ("upload", "submit") or not name:
            site.put(new, b"%d" % index, days_old=number * (number % 2))
            if step == "submit":
                site.submit(new)
        elif step in ("touch", "copy"):
            site.put(name if step == "touch" else new, site.files[name][0])
        elif step == "move":
            site.move(name, new)
        elif step == "wait":
            site.wait(days=number if site.is_serving else 1)
        elif step == "expire":
            site.expire_events()
        elif step == "lag":
            site.is_serving = not site.is_serving
            site.serve()
        else:
            site.crashes_before_storing = step == "crash"
            try:
                site.scan()
            except Outage:
                site.scan()
            site.crashes_before_storing = False
    site.is_serving = True
    site.scan()
    shown = {site.files[name][0] for name, state in site.scan().items() if state == "too_old"}
    assert len(site.payable) == len(set(site.payable))
    assert {content for content, *_ in site.files.values()} <= shown | set(site.payable)


def test_files_that_are_found_together_are_announced_oldest_first_and_then_by_name(watched):
    for name in "fecdb":
        watched.put(f"DEMO/{name}.xml", name.encode())
    for name in "ec":
        watched.files[f"DEMO/{name}.xml"] = (name.encode(), *watched.files["DEMO/d.xml"][1:])
    watched.scan()
    assert b"".join(watched.payable) == b"fcdeb"


def test_numbers_in_the_names_of_files_of_one_time_are_compared_by_value(watched):
    for name in ("c10", "c9", "c008"):
        watched.put(f"DEMO/{name}.xml", name.encode())
        watched.files[f"DEMO/{name}.xml"] = (name.encode(), *watched.files["DEMO/c10.xml"][1:])
    watched.scan()
    assert watched.payable == [b"c008", b"c9", b"c10"]
