import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.errors import Outage
from tests.watch.simulated import Site


@pytest.fixture
def watched(site):
    """a.xml was announced by watch, and the service has long forgotten it."""
    for name in "az":
        site.put(f"DEMO/{name}.xml", name.encode())
        site.scan()
    site.scan()
    site.wait(days=200)
    site.scan()
    assert site.published == [b"a", b"z"]
    site.published.clear()
    return site


@pytest.fixture
def inherited(site):
    """A gateway announced a.xml long ago, and watch has never run."""
    for name in "az":
        site.put(f"DEMO/{name}.xml", name.encode())
        site.submit(f"DEMO/{name}.xml")
    site.wait(days=200)
    site.published.clear()
    return site


def away_and_back(site):
    files, site.files = site.files, {}
    for _ in range(3):
        site.scan()
        site.wait(days=100)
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
def test_a_file_that_the_service_has_forgotten_is_not_published_again(
    history, disturbance, site, request
):
    request.getfixturevalue(history)
    site.scan()
    DISTURBANCES[disturbance](site)
    for _ in range(3):
        site.scan()
        site.wait(days=100)
    assert site.published == []


def test_old_files_wait_for_a_person_at_the_first_start_and_recent_ones_do_not(inherited):
    inherited.put("DEMO/recent.xml", b"recent", days_old=80)
    assert inherited.scan() == {"DEMO/a.xml": "too_old"}
    assert inherited.published == [b"recent"]
    inherited.submit("DEMO/a.xml")
    assert inherited.scan() == {}


def test_a_recent_duplicate_of_a_forgotten_file_is_not_new(site):
    for name in "az":
        site.put(f"DEMO/{name}.xml", name.encode())
        site.submit(f"DEMO/{name}.xml")
    site.wait(days=89)
    site.files.clear()
    site.put("DEMO/again.xml", b"a")
    site.submit("DEMO/again.xml")
    site.wait(days=2)
    assert (site.scan(), site.published) == ({}, [b"a", b"z"])


@pytest.mark.parametrize("hindrance", ["mount", "pattern", "file", "folder", "unsettled", "crash"])
def test_old_files_that_the_first_scan_could_not_take_in_are_still_old(hindrance, inherited):
    site = inherited
    site.move("DEMO/a.xml", "DEMO/old/a.xml")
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
    assert (site.scan(), site.published) == ({"DEMO/old/a.xml": "too_old"}, [])


@pytest.mark.parametrize("history", ["watched", "inherited", "site"])
@pytest.mark.parametrize("settle", [0, 30])
def test_a_new_upload_that_keeps_an_old_time_is_published(history, settle, site, request):
    request.getfixturevalue(history)
    started = site.now
    site.scan()
    site.put("DEMO/new.xml", b"new", days_old=400)
    for _ in range(2):
        site.scan(settle=settle, first_scan=started)
        site.wait(seconds=30)
    assert site.published == [b"new"]


def test_files_from_a_long_downtime_are_published_in_their_order(watched):
    for name in ("c", "b"):
        watched.put(f"DEMO/{name}.xml", name.encode())
        watched.wait(days=150)
    assert (watched.scan(), watched.published) == ({}, [b"c", b"b"])


def test_files_that_others_may_have_announced_in_a_long_downtime_wait_for_a_person(watched):
    for name in ("b", "c"):
        watched.put(f"DEMO/{name}.xml", name.encode())
        watched.submit(f"DEMO/{name}.xml")
    watched.wait(days=150)
    assert (watched.scan(), watched.published) == ({"DEMO/b.xml": "too_old"}, [b"b", b"c"])


@pytest.mark.parametrize("days_down", [0, 150])
def test_a_crash_between_announcing_and_remembering_repeats_nothing(days_down, watched):
    for name in ("b", "c"):
        watched.put(f"DEMO/{name}.xml", name.encode())
    watched.crashes_before_storing = True
    with pytest.raises(Outage):
        watched.scan()
    watched.wait(days=days_down)
    watched.scan()
    assert watched.published == [b"b", b"c"]


def test_a_file_renamed_before_the_service_reads_it_is_announced_again(site):
    site.is_serving = False
    site.put("DEMO/a.xml", b"a")
    site.scan()
    site.move("DEMO/a.xml", "DEMO/b.xml")
    assert (site.scan(), len(site.arrivals)) == ({"DEMO/b.xml": "announced"}, 1)
    site.is_serving = True
    site.serve()
    site.scan()
    assert site.published == [b"a"]


@pytest.mark.parametrize(("days", "outcomes"), [(1, ["duplicate"]), (60, [])])
def test_a_copy_is_announced_only_while_it_is_sure_to_be_a_duplicate(days, outcomes, site):
    site.put("DEMO/a.xml", b"a")
    site.scan()
    site.wait(days=days)
    site.put("DEMO/b.xml", b"a")
    assert (site.scan(), site.scan()) == ({}, {})
    assert [delivery.outcome for delivery in site.outcomes[1:]] == outcomes


def test_the_same_file_without_invoices_is_announced_each_time(site):
    for day in range(0, 200, 10):
        site.put(f"DEMO/{day}.xml", b"")
        site.scan()
        site.wait(days=10)
        assert site.outcomes[-1].uri.endswith(f"/{day}.xml")


def test_a_quarantined_file_is_left_alone_but_may_be_sent_again(site):
    site.put("DEMO/a.xml", b"bad")
    assert (site.scan(), site.scan(), len(site.outcomes)) == ({}, {}, 1)
    site.discard_all()
    site.put("DEMO/b.xml", b"bad")
    site.scan()
    assert site.outcomes[-1].uri.endswith("/b.xml")
    site.wait(days=200)
    assert site.scan() == {}


def test_a_file_without_a_carrier_is_shown_until_it_is_moved_or_submitted(site):
    for name in ("a.xml", "b.xml", "c.tmp"):
        site.put(name, name.encode())
    assert site.scan() == {"a.xml": "no_carrier", "b.xml": "no_carrier"}
    site.move("a.xml", "DEMO/a.xml")
    site.submit("b.xml")
    assert (site.scan(), site.published) == ({}, [b"b.xml", b"a.xml"])


def test_a_file_is_announced_again_once_the_pattern_finds_its_true_carrier(site):
    site.put("in/DEMO/a.xml", b"a")
    site.scan()
    site.scan("^in/(?P<carrier>[^/]+)/")
    assert site.published == [b"a"]


def test_a_file_is_announced_only_once_it_has_stopped_changing(site):
    started = site.now
    site.scan()
    for size in range(1, 5):
        site.put("DEMO/a.xml", b"a" * size, days_old=1)  # As by a clock that is far behind.
        assert site.scan(settle=30, first_scan=started) == {"DEMO/a.xml": "settling"}
        site.wait(seconds=20)
    site.wait(seconds=10)
    assert (site.scan(settle=30, first_scan=started), site.published) == ({}, [b"aaaa"])


def test_single_runs_take_what_is_plainly_settled_at_once_and_the_rest_next_time(site):
    site.put("DEMO/quiet.xml", b"quiet", days_old=0.01)
    site.put("DEMO/future.xml", b"future", days_old=-5)
    site.put("DEMO/fresh.xml", b"fresh")
    site.scan(settle=30)
    assert site.published == [b"quiet"]
    site.wait(seconds=60)
    site.scan(settle=30)
    assert site.published == [b"quiet", b"fresh", b"future"]


def test_an_unchanged_file_is_read_once(inherited):
    for name in ("stray.xml", "DEMO/new.xml", "DEMO/bad.xml"):
        inherited.put(name, name[5:].encode())
    for _ in range(3):
        inherited.scan()
    assert inherited.reads == len(inherited.files)


def test_files_long_gone_are_forgotten_but_an_old_backup_of_them_waits_for_a_person(site):
    sizes, backup = [], {}
    for number in range(60):
        site.files.clear()
        site.put(f"DEMO/{number}.xml", b"%d" % number)
        backup |= site.files if number < 2 else {}
        site.scan()
        site.wait(days=10)
        sizes.append(sum(not key.startswith("watched/gone/") for key in site.state))
    assert max(sizes[30:]) == max(sizes[:30]) < 20
    site.scan()
    site.files |= {name: (content, time, site.now) for name, (content, time, _) in backup.items()}
    assert site.scan() == dict.fromkeys(backup, "too_old")
    assert len(site.published) == 60


def test_so_does_one_that_comes_back_with_a_new_time(watched):
    del watched.files["DEMO/a.xml"]
    for _ in range(2):
        watched.scan()
        watched.wait(days=100)
    watched.put("DEMO/restored.xml", b"a")
    watched.put("DEMO/new.xml", b"new")
    assert (watched.scan(), watched.published) == ({"DEMO/restored.xml": "too_old"}, [b"new"])


def test_an_inherited_inbox_that_was_copied_without_its_times_waits_for_a_person(inherited):
    for name, (content, *_) in list(inherited.files.items()):
        inherited.put(name, content)
    assert inherited.scan() == {"DEMO/a.xml": "too_old"}
    inherited.put("DEMO/new.xml", b"new")
    inherited.scan()
    assert inherited.published == [b"new"]


def test_not_while_the_service_is_too_young_to_have_forgotten_anything(site):
    site.put("DEMO/a.xml", b"a")
    site.submit("DEMO/a.xml")
    for name in "ab":
        site.put(f"DEMO/{name}.xml", name.encode())
    assert (site.scan(), site.published) == ({}, [b"a", b"b"])


STEPS = st.tuples(
    st.sampled_from(["upload", "touch", "copy", "move", "submit", "wait", "scan", "crash", "lag"]),
    st.integers(0, 200),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.booleans(), st.lists(STEPS, max_size=25))
def test_whatever_happens_each_file_is_published_once_or_shown_to_a_person(has_ctime, steps):
    site = Site(has_ctime)
    site.scan()
    for index, (step, number) in enumerate(steps):
        name, new = sorted(site.files or [""])[number % (len(site.files) or 1)], f"DEMO/{index}.xml"
        if step in ("upload", "submit") or not name:
            site.put(new, b"%d" % index, days_old=number * (number % 2))
            if step == "submit":
                site.submit(new)
                site.scan()
        elif step in ("touch", "copy"):
            site.put(name if step == "touch" else new, site.files[name][0])
        elif step == "move":
            site.move(name, new)
        elif step == "wait":
            site.wait(days=number if site.is_serving else 1)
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
    shown = {site.files[name][0] for name in site.scan()}
    assert len(site.published) == len(set(site.published))
    assert {content for content, *_ in site.files.values()} <= shown | set(site.published)


def test_a_discarded_file_is_not_announced_again_when_it_is_touched(site):
    site.put("DEMO/a.xml", b"bad")
    site.scan()
    site.discard_all()
    site.is_serving = False
    for days in (1, 200):
        site.wait(days=days)
        site.put("DEMO/a.xml", b"bad")
        site.scan()
    assert site.arrivals == []


def test_a_whole_file_that_follows_its_own_stalled_upload_is_announced_once(site):
    for content in (b"a", b"bad", b"a", b"a"):
        site.put("DEMO/a.xml", content)
        site.scan()
    assert [d.outcome for d in site.outcomes] == ["published", "quarantined", "duplicate"]


def test_a_file_that_was_ignored_is_announced_once_the_patterns_let_it_through(site):
    site.put("DEMO/a.ready", b"bad")
    site.submit("DEMO/a.ready")
    site.outcomes = [site.outcomes[0].model_copy(update={"outcome": "ignored"})]
    site.entries, site.latest, site.is_serving = {}, {}, False
    site.scan()
    assert len(site.arrivals) == 1


def test_a_file_that_changes_between_the_listing_and_the_read_is_left_for_later(site):
    site.put("DEMO/a.xml", b"a")
    site.changes_when_opened = True
    assert (site.scan(), site.published) == ({"DEMO/a.xml": "settling"}, [])


def test_an_unknown_file_from_among_the_forgotten_ones_waits_for_a_person(watched):
    _, time, _ = watched.files.pop("DEMO/a.xml")
    for _ in range(2):
        watched.scan()
        watched.wait(days=100)
    watched.files["DEMO/b.xml"] = (b"b", time, watched.now)
    assert watched.scan() == {"DEMO/b.xml": "too_old"}


@pytest.mark.parametrize("is_denied", [False, True])
def test_files_out_of_sight_are_not_forgotten(watched, is_denied):
    watched.move("DEMO/a.xml", "DEMO/sub/a.xml")
    watched.scan()
    files = watched.files
    watched.files, watched.denied = (files, {"DEMO/sub/"}) if is_denied else ({}, set())
    for _ in range(3):
        watched.scan()
        watched.wait(days=100)
    watched.files, watched.denied, reads = files, set(), watched.reads
    assert (watched.scan(), watched.reads) == ({}, reads)


def test_what_someone_else_had_quarantined_is_not_announced_again(site):
    site.put("DEMO/a.xml", b"bad")
    site.submit("DEMO/a.xml")
    assert (site.scan(), len(site.outcomes)) == ({}, 1)


def test_a_touched_file_whose_quarantine_the_service_has_forgotten_stays_refused(site):
    site.put("DEMO/a.xml", b"bad")
    site.scan()
    site.scan()
    site.discard_all()
    site.put("DEMO/b.xml", b"b")
    site.scan()
    site.wait(days=200)
    site.put("DEMO/a.xml", b"bad")
    assert (site.scan(), site.outcomes) == ({}, [])
