"""The pages, from the real service on real Kafka."""

import re
import shlex
import time
from types import SimpleNamespace
from urllib.parse import quote, unquote

import pytest

from freightfeed.shape.baseline import Baseline
from freightfeed.shape.rates import Rate
from tests.harness.batches import batch
from tests.harness.console import Console
from tests.harness.deployment import Deployment, wait_for

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"
ODD_CARRIERS = ("..", "a/../b?c#d %41", f"-{MARKUP}", "two\nlines\u202e")


def with_status(content, value):
    return content.replace(b"</Invoice>", f"<Status>{value}</Status></Invoice>".encode())


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with Deployment(cluster, tmp_path_factory.mktemp("console")) as service:
        service.add_carrier("CODES", "extends: DEMO\nshape: {changes: {new_code: {action: hold}}}")
        service.add_carrier("QUIET")
        service.start()
        for carrier in ("DEMO", "CODES"):
            service.announce(f"{carrier}.xml", with_status(batch("good", 40), "OK"), carrier)
        service.announce("code.xml", with_status(batch("code", 40), "PRIVATE"), "CODES")
        for name in ("a.xml", "b.xml"):
            time.sleep(0.002)  # Lists are in order of arrival, which is known to the millisecond.
            service.announce(name, with_status(batch(name, 20), "OK").replace(b"Total", b"Cost"))
        service.announce("DEMO.xml", audit_trace_id="Second-Try")
        service.announce("copy.xml", (service.inbox / "DEMO.xml").read_bytes())
        service.announce("DEMO.xml.done", b"")
        service.announce(f"{MARKUP}.xml", b"<Batch><<")
        for number, carrier in enumerate(ODD_CARRIERS):
            service.announce(f"odd-{number}", batch("odd"), carrier)
        service.send(b"no event")
        service.producer.produce(service.topic("deliveries"), b"no Avro")
        service.producer.flush()
        with Console(service.env, "console", "--allow-host=Console.Example.org") as console:
            wait_for(lambda: len(console.get("/search").rows("//table")) == 13)
            wait_for(lambda: len(console.get("/").rows("//*[@class='causes']")) == 8)
            console.once("/carriers/DEMO", "Changes and decisions")
            console.once("/", "No work is waiting")
            console.once("/deliveries/none", "first six or more")  # Only once it has caught up.
            yield SimpleNamespace(get=console.get, once=console.once, service=service)


def page_of(site, text):
    [link] = site.get(f"/search?q={quote(text)}").find("//td[@class='wide']/a/@href")
    return site.get(link)


def test_the_overview_has_a_row_for_each_cause_and_then_each_carrier(site):
    overview = site.get("/")
    [renamed] = [row for row in overview.rows("//*[@class='causes']") if "renamed" in row[2]]
    assert (*renamed[:2], *renamed[3:5]) == ("held", "DEMO", "2 files", "40")
    carriers = {row[0]: row for row in overview.rows("//*[@class='carriers']")}
    assert list(carriers) == ["CODES", "DEMO", "QUIET"]
    assert carriers["DEMO"][1] == "2 held 1 quarantined"
    assert carriers["DEMO"][2].endswith(" ago")
    assert carriers["DEMO"][3:] == ["none", "learning", "40", "0%"]
    assert carriers["QUIET"][2] == "none known"
    assert "1 replica is running" in overview.text
    assert "1 message that the console cannot read" in overview.text

    [link] = overview.find("//a[.='2 files']/@href")
    assert [row[2] for row in site.get(link).rows("//table")] == ["b.xml", "a.xml"]


def test_a_carriers_page_has_its_baseline_and_follows_the_registry(site):
    page = site.get("/carriers/DEMO")
    rows = page.paths
    assert ["Total renamed", "100%", "Feeds total_amount. Holds 1 path."] in rows
    assert ["Status", "100%", "Not read."] in rows
    assert ["origin_zip", "100%"] in rows
    assert "40 published, 40 held" in page.find("//svg[@class='plot']/@aria-label")[0]
    assert page.rows("//details/table")[0][1:3] == ["40", "40"]

    path = site.service.carriers / "DEMO.yaml"
    before = path.read_text()
    path.write_text(before.replace("fields:", "fields:\n  service: Status"))
    wait_for(lambda: ["Status", "100%", "Feeds service."] in site.get("/carriers/DEMO").paths)
    path.write_text("record: [")
    site.once("/carriers/DEMO", "The mapping does not load")
    path.write_text(before)
    site.once("/carriers/DEMO", "Feeds total_amount")


def test_a_delivery_has_the_words_and_the_commands_of_status(site):
    page = page_of(site, "a.xml")
    [identity] = page.texts("//dt[.='Delivery']/following-sibling::dd[1]")
    status = site.service.cli("status", identity).out
    assert page.commands == re.findall(r"^  (freightfeed .*)", status, re.MULTILINE)
    assert page.texts("//*[contains(@class, 'story')]/p")[:2] == status.splitlines()[:2]
    sides = [row[1:] for row in page.rows("//*[@class='changes']")]
    assert ["/Batch/Invoice/Total", "/Batch/Invoice/Cost"] in sides
    assert ["100%", "0%"] in sides
    assert "carriers/DEMO.yaml:15: fields.total_amount" in page.text
    assert site.get(f"/deliveries/{identity[:6]}").commands == page.commands


def test_search_finds_a_file_by_any_trace_id_that_it_came_with(site):
    assert "The file was published, with 40 invoices." in page_of(site, " second-TRY ").text
    assert site.get("/search?q=%25").rows("//table") == []
    assert site.get("/search?q=qui").find("//main//a/@href") == ["/carriers/QUIET"]


def test_duplicates_and_ignored_files_have_pages_though_the_state_has_neither(site):
    assert "no invoice file" in page_of(site, ".done").text
    [first] = page_of(site, "copy.xml").find("//*[contains(@class, 'story')]//a/@href")
    assert site.get(first).texts("//h1/bdi") == ["DEMO.xml"]


def test_a_path_that_holds_markup_stays_text(site):
    rates = {"path|<b>": {f"/{MARKUP}": Rate(1, 1)}, "fill|<b>": {MARKUP: Rate(1, 1)}}
    value = Baseline(rates=rates).model_dump_json()
    site.service.producer.produce(site.service.topic("state"), value, "baseline-2/CODES/odd")
    site.service.producer.flush()
    page = site.once("/carriers/CODES", "Paths of <b>")
    assert [f"/{MARKUP}", "100%", ""] in page.paths
    assert f"/{MARKUP}" in page.find("//span/@title")


def test_markup_stays_text_and_its_commands_are_quoted(site):
    page = page_of(site, f"{MARKUP}.xml")
    assert page.texts("//h1/bdi") == [f"{MARKUP}.xml"]
    assert page.texts("//dt[.='Trace id']/following-sibling::dd[1]") == [f"{MARKUP}.xml"]
    assert unquote(shlex.split(page.commands[0])[-1]).endswith(f"/{MARKUP}.xml")
    assert site.get(f"/search?q={quote(MARKUP)}").find("//input/@value") == [MARKUP]


def every_page(site):
    found, links = {}, ["/", "/causes", f"/{quote(MARKUP)}", f"/carriers/{quote(MARKUP)}"]
    while links:
        if (link := links.pop()) not in found:
            found[link] = site.get(link)
            links += found[link].find("//a/@href[starts-with(., '/')]")
    return found


def test_every_link_leads_to_a_page_that_has_no_invoices_content_and_no_ones_markup(site):
    pages = every_page(site)
    assert len([page for page in pages.values() if page.status != 200]) == 2
    assert any(":0:" in link for link in pages)  # The bad event's.
    titles = {title for page in pages.values() for title in page.texts("//h1/bdi")}
    assert titles > {*ODD_CARRIERS[:3], "two\\nlines\\u202e"}
    assert "PRIVATE" in site.service.cli("status", "--files").out
    for page in pages.values():
        assert not re.search("PRIVATE|good-1|Linehaul|LHL|\u202e", page.body)
        assert page.find("//main//img | //@onerror | //@style | //script[not(@src)]") == []
        assert all(re.match(r"/\w|/$|#", link) for link in page.find("//@src | //@href"))
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; ")


@pytest.mark.parametrize(
    ("path", "hint"),
    [
        ("/deliveries/0123456789", "first six or more characters"),
        ("/deliveries/", "first six or more characters"),
        ("/carriers/demo", "Letter case counts"),
        ("/carriers/%00%ff", "Letter case counts"),
        ("/static/../tables.sql", "No such page"),
    ],
)
def test_an_unknown_id_gets_a_helpful_page(site, path, hint):
    page = site.get(path)
    assert (page.status, hint in page.text) == (404, True)


@pytest.mark.parametrize("number", ["0", "-1", "x", "9" * 9, "9" * 30])
def test_any_page_number_is_answered(site, number):
    assert site.get(f"/search?page={number}").status == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:1", "[::1]:80", "console.example.org.:443")),
        *((host, 400) for host in ("", "example.org", "localhost.example.org", "a@localhost")),
    ],
)
def test_it_answers_only_to_loopback_and_the_names_that_it_was_given(site, host, status):
    assert site.get("/", Host=host).status == site.get("/static/console.js", Host=host).status
    assert site.get("/", Host=host).status == status
    assert site.get("/healthz", Host=host)[::2] == (200, "ok\n")


def test_it_changes_nothing(site):
    assert {site.get("/", method).status for method in ("POST", "PUT", "DELETE")} == {405}
    groups = site.service.admin.list_consumer_groups().result().valid
    ours = {group.group_id for group in groups if group.group_id.startswith(site.service.prefix)}
    assert ours == {site.service.topic("router"), site.service.topic("worker")}
