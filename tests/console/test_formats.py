"""A carrier with several formats has a baseline and mapping lines for each."""

from contextlib import closing
from types import SimpleNamespace

from freightfeed.clock import Clock
from freightfeed.console.index import Index
from freightfeed.console.mappings import Mappings
from freightfeed.console.pages import Pages
from freightfeed.console.queries import Queries
from freightfeed.delivery.state.entries import Entry
from freightfeed.mapping.registry import Registry
from freightfeed.shape.baseline import Baseline
from tests.formats.sample import sample
from tests.harness.desk import Desk


def test_a_hold_in_one_format_marks_only_its_baseline_and_its_lines(tmp_path):
    (tmp_path / "carriers").mkdir()
    (tmp_path / "carriers/DEMO.yaml").write_text("formats: [ubl, cii]")
    with closing(Desk(tmp_path)) as desk, closing(Index()) as index:
        desk.carriers = Registry(tmp_path).each_carrier()
        for number in range(12):
            for form in ("ubl", "cii"):
                desk.deliver(f"{form}{number}", (sample(form) + " " * number).encode())
        for number in range(5):
            held = desk.deliver("b", (sample("ubl", "IssueDate", "Issued") + " " * number).encode())
        assert held.outcome == "held"
        for key in dict.fromkeys(desk.written):
            if key.startswith(("delivery/", "baseline-2/")):
                value = desk.ledger.get(key, Entry if key.startswith("delivery/") else Baseline)
                index.take_state(0, key, value.model_dump_json().encode())
        follower = SimpleNamespace(backlog=None, is_current=True)
        pages = Pages(Queries(index), follower, Mappings(tmp_path), Clock())

        baselines = pages.carrier({"id": "DEMO"}).context["baselines"]
        marked = {form: bool(holding) for form, _, _, holding in baselines}
        assert marked == {"ubl": True, "cii": False}
        lines = pages.delivery({"id": held.delivery_id}).context["lines"]
        assert [paths for line, paths in lines.items() if "bill_date" in line] == [["IssueDate"]]
