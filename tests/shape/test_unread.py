import pytest

from freightfeed.shape.accept import NotAcceptable
from tests.shape.carrier import INVOICE, invoice, listed

BILL = invoice("Invoice>", "Bill>")
HELD = ("hold", "unread", "/Batch/Bill")


@pytest.mark.parametrize("xml", [INVOICE * 70 + BILL * 30, INVOICE * 500 + BILL, INVOICE + BILL])
def test_an_unread_element_with_a_records_parts_is_held_every_time(carrier, xml):
    assert listed(carrier.send(xml))[0] == HELD
    assert carrier.send(INVOICE).action == "unchanged"
    assert listed(carrier.send(xml))[0] == HELD


def test_it_is_held_in_a_carriers_first_file(newcomer):
    (change,) = newcomer.send(INVOICE * 7 + BILL * 3).changes
    assert (change.kind, change.before, change.after) == ("unread", "/Batch/Invoice", 3)
    assert change.mapping_lines[0].endswith("TEST.yaml:1: record")


def test_it_is_held_in_a_file_that_is_allowed_to_have_no_records(carrier):
    assert listed(carrier.remap(more="allow_empty: true").send(BILL * 5)) == [HELD]


def test_a_warning_of_its_first_empty_sighting_does_not_let_later_ones_through(carrier):
    assert carrier.send(INVOICE + "<Bill/>").action == "warn"
    assert listed(carrier.send(INVOICE * 70 + BILL * 30))[0] == HELD


def test_a_mapping_that_now_reads_it_is_accepted(carrier):
    xml = INVOICE * 70 + BILL * 30
    held = carrier.send(xml)
    carrier.remap("CreditNote", "Bill").accept(xml, held)
    assert carrier.send(xml, seen_before=True).action != "hold"
    carrier.remap()
    assert HELD in listed(carrier.send(xml))


def test_leaving_it_unread_must_be_said(carrier):
    xml = INVOICE * 70 + BILL * 30
    held = carrier.send(xml)
    with pytest.raises(NotAcceptable, match="--field record"):
        carrier.accept(xml, held)
    carrier.accept(xml, held, "record")
    assert carrier.send(xml, seen_before=True).action == carrier.send(xml).action == "unchanged"


def test_an_ignored_path_is_not_held(carrier):
    carrier.remap(more="shape: {ignore: [Bill]}")
    assert carrier.send(INVOICE * 70 + BILL * 30).action == "unchanged"
