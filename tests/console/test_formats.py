"""Baselines and mapping lines of a carrier that has several formats, or has changed its format."""

from tests.formats.sample import sample
from tests.harness.batches import batch


def test_a_hold_in_one_format_marks_only_its_baseline_and_its_lines(console):
    desk = console.desk
    console.deploy(DEMO="formats: [ubl, cii]")
    for number in range(12):
        for form in ("ubl", "cii"):
            desk.deliver(f"{form}{number}", (sample(form) + " " * number).encode())
    for number in range(5):
        held = desk.deliver("b", (sample("ubl", "IssueDate", "Issued") + " " * number).encode())
    assert held.outcome == "held"

    marked = console.get("/carriers/DEMO").find("//*[@id='baselines']/*[.//*[@class='badge held']]")
    assert [section.get("data-key") for section in marked] == ["ubl"]
    lines = console.page_of(held).rows("//*[@id='lines']//table")
    assert [paths for line, paths in lines if "bill_date" in line] == ["IssueDate"]


def test_the_records_of_an_earlier_format_come_last_labelled_and_folded(console):
    console.desk.deliver("old", batch("old", 20))
    console.deploy(DEMO="extends: ubl")
    new = console.desk.deliver("new", sample("ubl").encode())
    console.desk.command("accept", new, on_purpose=["pro_number", "freight_class", "weight_lbs"])
    page = console.get("/carriers/DEMO")
    roots = page.texts("//*[contains(@class, 'tree')]/details/summary//code[not(@class)]")
    assert (roots[0], roots[-1]) == ("/Invoice", "/Batch/Invoice")
    [retired] = page.texts("//details[@class='retired'][not(@open)]")
    assert retired.startswith("Retired records")
    assert "/Batch/Invoice" in retired
    assert "Not read" not in retired


def test_a_baseline_that_no_format_uses_any_more_is_retired(console):
    for number in range(10):
        console.desk.deliver(f"old{number}", batch(f"old{number}", 2))
    console.deploy(OLD=(console.folder / "carriers/DEMO.yaml").read_text())
    console.deploy(DEMO="formats: [OLD, ubl]")
    console.desk.deliver("new", sample("ubl").encode())

    def headings():
        found = console.get("/carriers/DEMO").find("//*[@id='baselines']//h2")
        return [heading.text.strip() for heading in found]

    assert headings() == ["Baseline", "Baseline of ubl"]
    console.deploy(DEMO="extends: ubl")
    assert headings() == ["Baseline of ubl", "Retired baseline"]
