"""An operator in headless Chromium."""

import shlex
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.formats.sample import sample
from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.console import Console
from tests.harness.desk_console import DeskConsole

OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
OFFLINE += ["--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    programs.require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        made = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        yield made
        made.close()


@pytest.fixture
def page(browser):
    with browser.new_page(permissions=["clipboard-read", "clipboard-write"]) as made:
        made.set_default_timeout(PATIENCE_MS)
        yield made


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A console with something of every kind on it, and with long names that have no spaces."""
    with DeskConsole(tmp_path_factory.mktemp("busy")) as console:
        desk, long = console.desk, "Unbroken" * 12
        console.deploy(X12="extends: x12", **{long: "extends: DEMO", "TYPO": "feilds: {}"})
        desk.deliver("x12", sample("x12").encode(), carrier="X12")
        desk.deliver("good", batch("good", 20), carrier=long)
        for name in ("a", "b"):
            file = batch(name, 20).replace(b"Total", long.encode())
            held = desk.deliver(long + name, file, carrier=long, audit_trace_id=long)
            desk.command("accept", held)
        desk.deliver("copy", file, carrier=long)
        desk.deliver("daily", b"")
        desk.deliver("daily", batch("daily"))
        desk.command("discard", desk.deliver("lost"))
        yield console


def update(page):
    """What the page does every four seconds."""
    page.evaluate("refresh()")


def clipboard(page):
    expect(page.locator("#said")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def press(page, target):
    """Tab to it, see that the focus shows, and press Enter."""
    expect(target).to_be_attached()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            break
    expect(target).to_be_focused()
    expect(target).to_be_in_viewport()
    expect(target).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")


def test_from_the_overview_to_a_held_rename_and_through_its_accept(page, deployment):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    deployment.start()
    deployment.announce("monday.xml", batch("monday", 20))
    deployment.announce("tuesday.xml", batch("tuesday", 20).replace(b"Total", b"Cost"))
    with Console(deployment.env) as console:
        console.once("/", "Probably renamed")
        page.goto(console.url)
        press(page, page.get_by_role("link", name="Skip to the content"))
        expect(page.get_by_role("main")).to_be_focused()
        press(page, page.get_by_role("link", name="Probably renamed to /Batch/Invoice/Cost"))
        expect(page.get_by_role("heading", level=1)).to_contain_text("tuesday.xml held")
        page.wait_for_load_state()

        press(page, page.get_by_role("button", name="Copy freightfeed accept"))
        command = clipboard(page)
        assert command == f"freightfeed accept {deployment.outcome('tuesday.xml')['delivery_id']}"

        mapping = deployment.carriers / "DEMO.yaml"
        text = mapping.read_text().replace(": Total\n", ": [Total, Cost]\n")
        mapping.write_text(text.replace("Total/@currency", "[Total/@currency, Cost/@currency]"))
        assert deployment.cli(*shlex.split(command)[1:], "--by=on-call").status == 0
        # The page is not loaded again, and updates by itself.
        expect(page.get_by_role("heading", level=1)).to_contain_text("tuesday.xml published")
        expect(page.locator(".history")).to_contain_text("accept by on-call")
        expect(page.locator(".changes")).to_contain_text("/Batch/Invoice/Cost")
        expect(page.get_by_role("heading", name="Next")).to_have_count(0)

        page.keyboard.press("/")
        page.keyboard.type("demo\n")
        expect(page.get_by_role("heading", level=1)).to_contain_text("match “demo”")
        press(page, page.get_by_role("main").get_by_role("link", name="DEMO").first)
        expect(page.get_by_role("link", name="accept by on-call", exact=True)).to_be_visible()
        press(page, page.get_by_text("As a table"))
        expect(page.get_by_role("columnheader", name="Unbalanced share")).to_be_visible()
        assert complaints == []
        assert all(url.startswith(console.url) for url in requests)
    update(page)
    expect(page.get_by_role("alert")).to_contain_text("The console does not answer")


def test_an_update_never_puts_another_command_under_the_focus(page, console):
    desk = console.desk
    console.deploy(OTHER="extends: DEMO")
    desk.deliver("a", b"")
    page.goto(console.url)
    [meant] = console.get("/").commands
    button = page.get_by_role("button", name=meant)
    button.focus()

    # Held files come first, so the new cause takes the row's place.
    desk.deliver("good", batch("good", 20), carrier="OTHER")
    desk.deliver("b", batch("b", 20).replace(b"Total", b"Cost"), carrier="OTHER")
    update(page)
    expect(page.locator(".causes tbody tr").first).to_contain_text("OTHER")
    page.keyboard.press("Enter")
    assert clipboard(page) == meant

    # The cause stays, but its command changes.
    desk.deliver("c", b"")
    update(page)
    expect(page.locator(".causes tbody tr", has_text="DEMO")).to_be_focused()


def test_a_click_does_not_count_for_a_button_that_came_to_lie_under_the_mouse(page, console):
    console.deploy(A="extends: DEMO", B="extends: DEMO")
    first, _ = (console.desk.deliver(carrier, b"<Batch/>", carrier=carrier) for carrier in "AB")
    page.goto(console.url)
    page.locator(".copy").first.hover()
    console.desk.command("discard", first)
    update(page)
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#said")).to_have_text("Moved: look again")
    page.mouse.down()
    page.mouse.up()
    assert [clipboard(page)] == console.get("/").commands


def test_live_stays_off_from_page_to_page(page, console):
    page.goto(console.url)
    page.get_by_label("Live").uncheck()
    page.get_by_role("link", name="Deliveries").click()
    page.wait_for_url("**/search")
    expect(page.get_by_label("Live")).not_to_be_checked()
    console.desk.deliver("new.xml", batch("a"))
    update(page)
    assert "new.xml" not in page.inner_text("main")
    page.get_by_label("Live").check()
    update(page)
    assert "new.xml" in page.inner_text("main")


def test_a_large_tree_is_folded_below_the_deliveries_and_can_be_filtered(page, busy):
    page.goto(f"{busy.url}/carriers/X12")
    tree, number = page.locator(".tree").first, page.get_by_text("B302", exact=True)
    assert page.locator("#recent").bounding_box()["y"] < tree.bounding_box()["y"]
    assert tree.bounding_box()["height"] < 900
    expect(number).to_be_hidden()
    page.get_by_text("B3", exact=True).click()
    update(page)
    expect(number).to_be_visible()

    page.get_by_label("Filter the paths").fill("invoice_id")
    page.keyboard.press("Enter")
    expect(tree.locator(".leaf")).to_have_count(1)
    expect(number).to_be_in_viewport()


def test_a_mark_on_a_plot_can_be_clicked(page, busy):
    page.goto(f"{busy.url}/carriers/DEMO")
    page.locator(".plot").first.get_by_role("link", name="discard by test").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("lost discarded")


SIDEWAYS = """() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const boxes = [document.documentElement, ...document.querySelectorAll(".card")];
  return boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText);
}"""


def test_no_page_scrolls_sideways_on_a_phone(page, busy):
    links = {*busy.get("/").find("//main//a/@href"), *busy.get("/search").find("//main//a/@href")}
    page.set_viewport_size({"width": 390, "height": 844})
    for link in sorted(
        {"/", "/causes", "/search", f"/search?q={'x' * 99}", f"/{'x' * 99}", *links}
    ):
        page.goto(busy.url + link)
        assert page.evaluate(SIDEWAYS) == [], link
