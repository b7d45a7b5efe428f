"""What the pages say and offer, after the service's real decisions."""

import shlex
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from urllib.parse import quote

import pytest

from freightfeed.cli.changes import show_changes
from freightfeed.delivery.explaining.wording import what_happened
from tests.harness.batches import batch, invoices

CAUSES, CARRIERS = "//*[@class='causes']", "//*[@class='carriers']"
FILES, TIMELINE = "//*[@class='files']", "//*[@class='timeline']"
NO_CLASS = "fields: {invoice_id: InvoiceID, bill_date: BillDate, total_amount: Total}"


def hold(console, *names, old=b"Class>", new=b"Other>"):
    console.desk.deliver("good", batch("good", 20))
    files = (batch(f"{number}{new}", 20).replace(old, new) for number in range(len(names)))
    return [console.desk.deliver(name, file) for name, file in zip(names, files, strict=True)]


def test_a_refused_command_is_shown_and_another_is_offered_that_works(console):
    oldest, *_, latest = hold(console, "a", "b", "c")
    console.desk.deploy(NO_CLASS)
    (console.desk.inbox / "a").write_bytes(batch("other"))
    assert console.get("/").commands == [f"freightfeed accept {oldest.delivery_id}"]
    console.desk.command("accept", oldest)

    overview = console.get("/")
    assert "The service refused test's accept: The file is not the one" in overview.text
    assert overview.commands == [f"freightfeed accept {latest.delivery_id}"]
    page = console.page_of(oldest)
    assert "The service refused test's accept: checksum_mismatch" in page.text
    assert f"freightfeed accept {oldest.delivery_id}" not in page.commands

    assert console.desk.command("accept", latest).outcome == "published"
    overview = console.get("/")
    assert overview.rows(CAUSES)[0][3] == "1 file"
    assert overview.commands == [f"freightfeed replay --delivery={oldest.delivery_id}"]


@pytest.mark.parametrize("size", [0, 100])
def test_a_later_file_of_the_same_name_comes_with_the_command_that_closes_by_it(console, size):
    desk, whole = console.desk, batch("a", 9)
    broken = desk.deliver("a", whole[:size])
    assert "A resend cannot be recognised" in console.get("/").text
    resent = desk.deliver("a", whole)
    page = console.page_of(broken)
    assert [row[1:3] for row in page.rows("//*[@id='later']//table")] == [
        [resent.delivery_id, "published"]
    ]
    assert f"If the later file {resent.delivery_id} is the resend" in console.get("/").text
    assert "A later file has this name" in console.get("/search").rows(FILES)[1][2]

    action, carrier, trace_id, uri = shlex.split(page.commands[0])[1:]
    assert (action, carrier, uri) == ("submit", "--carrier=DEMO", broken.uri)
    desk.deliver("a", audit_trace_id=trace_id.partition("=")[2], sha256=sha256(whole).hexdigest())
    assert (desk.open_ids(), desk.published) == (set(), 9)


def test_a_later_file_that_was_overwritten_in_turn_is_not_vouched_for_by_submit(console):
    broken, resent, _ = (console.desk.deliver("a", f) for f in (b"", batch("a"), batch("b")))
    note = f"--note=Sent again as {resent.delivery_id}"
    words = [shlex.split(command)[1:] for command in console.page_of(broken).commands]
    assert ["discard", note, broken.delivery_id] in words
    assert "fetch" not in [each[0] for each in words]


def test_the_overview_never_offers_to_discard_many_files(console):
    for name in "ab":
        console.desk.deliver(name, b"")
        console.desk.deliver(name, carrier="NEW")
    assert console.get("/").commands == [
        "freightfeed status --files --carrier=DEMO",
        "freightfeed status --files --carrier=NEW",
    ]


def test_each_decision_is_listed_once_with_its_own_file_and_what_it_accepted(console):
    desk = console.desk
    desk.deliver("good", batch("good", 20))
    changes = {"a": b"Class>", "b": b"ProNumber>", "c": b"Origin>", "d": b"Origin>"}
    held = {
        n: desk.deliver(n, batch(n, 20).replace(old, b"New" + old)) for n, old in changes.items()
    }
    desk.command("accept", held["b"], on_purpose=["pro_number"])
    desk.command("accept", held["a"], on_purpose=["freight_class"])
    desk.command("accept", held["d"], on_purpose=["origin_zip"], relearn=True)

    page = console.get("/carriers/DEMO")
    rows = [row[2:] for row in page.rows(TIMELINE) if row[1] == "Decided"]
    assert [name for _, name in rows] == ["d", "a", "b"]
    assert ["was relearned" in detail for detail, _ in rows] == [True, False, False]
    assert "Accepted removed: /Batch/Invoice/ProNumber" in rows[2][0]
    assert "Changed on purpose: pro_number" in rows[2][0]
    assert "It also had 3 other held files judged again" in rows[2][0]
    links = page.find(f"{TIMELINE}//a[.='accept by test']/@href")
    assert links == [f"/deliveries/{held[name].delivery_id}" for name in "dab"]
    assert f"That accept was for {held['b'].delivery_id}" in console.page_of(held["c"]).text


def test_every_change_is_listed_and_judging_a_file_again_leaves_the_past_row(console):
    [held] = hold(console, "a", old=b"Total", new=b"Cost")
    changes = console.desk.ledger.entry(held.delivery_id).changes
    [before] = console.get("/carriers/DEMO").rows(TIMELINE)
    assert len(changes) > 3
    assert all(change.summary in before[2] for change in changes)

    console.desk.deploy("shape: {changes: {added: {action: ignore}}}")
    console.desk.command("replay", held)
    rows = [row for row in console.get("/carriers/DEMO").rows(TIMELINE) if row[1] == "Held"]
    assert (rows[0][2].startswith("Judged again."), rows[1:]) == (True, [before])


def test_a_mark_on_a_plot_leads_to_its_file_or_to_the_list_of_its_files(console):
    first, second = hold(console, "a", "b")
    console.desk.command("release", first)
    released, held = console.get("/carriers/DEMO").find("(//figure)[1]//a/@href")
    assert released == f"/deliveries/{first.delivery_id}"
    listed = [row[-1] for row in console.get(held).rows(FILES)]
    assert listed == [second.delivery_id, first.delivery_id]


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("replay", "is held, so nothing in them is published yet"),
        ("discard", "was discarded, so nothing in them is published"),
        ("release", "is published, so they were not published again"),
    ],
)
def test_a_duplicate_shows_the_present_outcome_of_its_original(console, action, words):
    [held] = hold(console, "a")
    copy = console.desk.deliver("copy", (console.desk.inbox / "a").read_bytes())
    outcome = console.desk.command(action, held).outcome
    [story] = console.page_of(copy).texts("//*[@id='story']")
    assert words in story
    assert ("published again" in story, "already held" in story) == (action == "release", False)
    assert console.get("/search?q=copy").rows(FILES)[0][3] == f"duplicate of a {outcome} file"


def test_a_silent_carrier_comes_first_and_keeps_its_last_good_file_for_ever(console):
    console.deploy(ACTIVE="extends: DEMO", FAULTY="extends: DEMO")
    then = datetime.now(UTC) - timedelta(days=200)
    last = console.desk.deliver("a", batch("a"), arrived_at=then)
    gone = console.desk.deliver("b", batch("b"), carrier="FAULTY", arrived_at=then)
    console.desk.deliver("c", b"", carrier="FAULTY")
    for delivery in (last, gone):
        console.index.take_state(0, f"delivery/{delivery.delivery_id}", None)
    console.index.forget(datetime.now(UTC))
    console.desk.deliver("d", batch("d"), carrier="ACTIVE")

    overview = console.get("/")
    silent, active, faulty = overview.rows(CARRIERS)
    assert (silent[0], silent[2]) == ("DEMO silent for 200 days", "200 days ago")
    assert (active[0], faulty[0], faulty[2]) == ("ACTIVE", "FAULTY", "no longer known")
    [link] = overview.find("//a[time='200 days ago']/@href")
    assert "The file was published" in console.get(link).text


def test_a_mapping_that_does_not_load_stands_out_and_a_base_is_no_carrier(console):
    console.deploy(TYPO="extends: ubl\nfeilds: {}", base="date_formats: ['%d.%m.%Y']")
    console.deploy(
        middle="extends: base", NEW="extends: middle\nrecord: A\nrequired: []\nfields: {}"
    )
    overview = console.get("/")
    assert [row[0] for row in overview.rows(CARRIERS)] == [
        "TYPO mapping does not load",
        "DEMO",
        "NEW",
    ]
    assert "no file has come for them: base, middle." in overview.text
    page = console.get("/carriers/TYPO")
    assert (page.status, "TYPO.yaml:2" in page.text) == (200, True)
    assert console.get("/carriers/base").texts("//h1") == ["Base mapping base"]


def test_search_takes_an_address_in_either_form_and_a_sha256(console):
    content = batch("a")
    file = console.desk.deliver("März 100%41.xml", content)
    missing = console.desk.deliver("absent", sha256="ab" * 32)
    assert "M%C3%A4rz%20100%2541" in file.uri
    for text, wanted in (
        (file.uri, file),
        ("märz 100%41", file),
        (sha256(content).hexdigest().upper(), file),
        ("ab" * 32, missing),
    ):
        rows = console.get(f"/search?q={quote(text)}").rows(FILES)
        assert [row[-1] for row in rows] == [wanted.delivery_id]


def test_repeats_are_shown_in_the_words_of_status(console):
    console.desk.deliver("a", invoices(*"ab"))
    again = console.desk.deliver("b", invoices(*"abc"))
    assert "3 invoices (2 sent before)" in what_happened(
        console.desk.ledger.entry(again.delivery_id)
    )
    assert console.page_of(again).text.count("3 invoices (2 sent before)") == 2
    page = console.get("/carriers/DEMO")
    assert page.rows(FILES)[0][3] == "3 (2 sent before)"
    assert "3 published. 2 more were sent before." in page.text


def test_reports_about_values_are_shown_in_the_words_of_status(console, capsys):
    for number in range(10):
        console.desk.deliver(f"{number}", batch(f"{number}", 30))
    file = batch("a", 60).decode()
    for number, pro in enumerate(part[:10] for part in file.split("<ProNumber>")[1:]):
        file = file.replace(pro, "N/A" if number % 2 else f"1.2{number}E+09")
    held = console.desk.deliver("a", file.encode())
    changes = console.desk.ledger.entry(held.delivery_id).changes
    assert [change.kind for change in changes].count("lost_values") > 1
    assert "ask the carrier to export the file again" in console.get("/").text

    console.desk.command("discard", held)
    show_changes(changes)
    status = " ".join(capsys.readouterr().out.split())
    details = console.page_of(held).texts("//*[@class='changes']//p")
    assert len(details) == len(changes)
    assert all(detail in status for detail in details)
