"""A file with a member that the mapping does not read, through the service's own decisions."""

import io
from contextlib import closing
from itertools import count

import pytest

from freightfeed.extract.reader import profile_file
from freightfeed.limits import Limits
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.diff import diff
from freightfeed.shape.judge import judge, judge_together
from tests.harness.batches import batch
from tests.harness.containers import office_document, zipped
from tests.harness.desk import Desk
from tests.harness.extraction import mapping_of

# For each name, a member, another of its layout, and one of another layout.
MEMBERS = {
    "list.csv": ("file,size\nSECRET,1\n", "file,size\nb.xml,2\n", "no,total\nA1,5\n"),
    "list.json": ('{"SECRET": 1}', '{"SECRET": 2}', '{"no": "A1"}'),
    "list.xml": ("<List><File/></List>", "<List><Count/></List>", "<Bills><Bill/></Bills>"),
}
_numbers = count()


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path)) as made:
        yield made


def send(desk, members, invoices=1):
    name = f"z{next(_numbers)}"
    return desk.deliver(f"{name}.zip", zipped({"a.xml": batch(name, invoices)} | members))


@pytest.mark.parametrize("name", MEMBERS)
def test_it_holds_a_first_file_and_is_usual_after_one_accept(desk, name):
    first, alike, other = MEMBERS[name]
    held, waiting = send(desk, {name: first}), send(desk, {name: alike})
    assert (held.outcome, waiting.outcome, desk.published) == ("held", "held", 0)
    assert f"member {name!r}" in held.detail
    assert "accept this delivery" in held.detail

    desk.command("accept", held)
    assert (desk.open_ids(), desk.published) == (set(), 2)
    later = send(desk, {f"april/{name}": alike})
    assert (later.outcome, later.skipped_members) == ("published", (f"april/{name}",))
    assert send(desk, {name: other}).outcome == "held"
    assert "SECRET" not in held.detail + desk.ledger.baseline("DEMO").model_dump_json()


def test_a_spreadsheet_holds_until_its_name_is_accepted(desk):
    book = office_document("xl/workbook.xml")
    desk.command("accept", send(desk, {"summary 3.xlsx": book}))
    assert send(desk, {"summary 4.xlsx": book}).outcome == "published"
    assert send(desk, {"invoices 4.xlsx": book}).outcome == "held"


def test_neither_learning_nor_releasing_makes_it_usual(desk):
    for _ in range(12):
        assert send(desk, {}, 100).outcome == "published"
        held = send(desk, {"list.csv": "file,size\n"})
        assert held.outcome == "held"
        desk.command("release", held)


def test_it_stays_usual_when_the_baseline_is_learned_afresh(desk):
    desk.command("accept", send(desk, {"list.csv": "file,size\n"}))
    desk.command("accept", send(desk, {"list.xml": "<List/>"}), relearn=True)
    assert send(desk, {"list.csv": "file,size\n", "list.xml": "<List/>"}).outcome == "published"


def test_a_mapping_that_now_reads_it_publishes_it_and_makes_nothing_usual(desk):
    def bills(name):
        return batch(name).replace(b"Batch", b"Bills").replace(b"Invoice>", b"Bill>")

    held = send(desk, {"b.xml": bills("b")})
    desk.deploy("record: [Invoice, Bill]")
    desk.command("accept", held)
    assert desk.published == 2
    desk.deploy("record: Invoice")
    assert "member 'b.xml'" in send(desk, {"b.xml": bills("c")}).detail


def test_it_holds_a_file_that_is_allowed_to_have_no_records(desk):
    desk.deploy("allow_empty: true")
    assert desk.deliver("a.zip", zipped({"b.xml": "<Bills/>"})).outcome == "held"


MAPPING = mapping_of("record: I\nrequired: []\nfields: {invoice_id: N}")
# What 0.2.0 stored once `accept --field record` had allowed a member with /Copies/Copy elements.
ACCEPTED_IN_0_2_0 = Baseline.model_validate_json(
    '{"version": 2, "rates": {"beside|": {"/Copies/Copy": [1, 1, 1]}}}'
)


def with_member(content):
    file = io.BytesIO(zipped({"a.xml": "<I><N>1</N></I>", "b.xml": content}))
    profile = profile_file(file, MAPPING, Limits()).by_format[None]
    return FileToJudge(profile=profile, mapping=MAPPING, at=None)


def test_what_was_accepted_in_0_2_0_stays_accepted():
    assert judge(with_member("<Copies/>"), ACCEPTED_IN_0_2_0).action == "unchanged"
    assert judge(with_member("<Cop/>"), ACCEPTED_IN_0_2_0).action == "hold"


def test_what_the_baseline_of_another_format_allows_is_usual_for_the_carrier():
    files, baselines = {"own": with_member("<Copies/>")}, {"own": Baseline()}
    assert len(judge_together(files, baselines)[0]) == 1
    assert judge_together(files, baselines, [ACCEPTED_IN_0_2_0])[0] == ()


def test_a_diff_reports_only_the_layouts_that_the_old_file_lacks():
    old, new = with_member("<List/>").profile, with_member("<Bills/>").profile
    assert diff(old, old, MAPPING) == ()
    assert [change.path for change in diff(old, new, MAPPING)] == ["/Bills"]
