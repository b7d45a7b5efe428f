"""The evidence of wrong values: the balance, the notation and the order of dates."""

import re
from datetime import timedelta

import pytest

from freightfeed.shape.accept import NotAcceptable
from tests.shape.carrier import NOW, invoice, listed

SOUND = invoice("120.00", "123.45", "90.00", "123.45", ">500<", ">517<", "03-04", "03-02")
ZERO = SOUND.replace('">123.45', '">0.00')
SHORT = SOUND.replace("<Amount>123.45", "<Amount>100.15")
CENTS = SOUND.replace("123.45", "12345")
SWAPPED = SOUND.replace("2026-03-02", "2026-02-03")
FAULTS = [
    (ZERO, "balance", "total_amount"),
    (SHORT, "balance", "total_amount"),
    (CENTS, "notation", "total_amount"),
    (SWAPPED, "date_order", "bill_date"),
]
EACH_FAULT = pytest.mark.parametrize(
    ("xml", "kind", "field"), FAULTS, ids=["zero", "short", "cents", "swapped"]
)


@pytest.fixture
def carrier(newcomer):
    """Ten files of one invoice, which is the least that these checks need."""
    for _ in range(10):
        newcomer.send(SOUND)
    return newcomer


@EACH_FAULT
def test_a_fault_in_a_part_of_a_batch_is_held_at_once(carrier, xml, kind, field):
    verdict = carrier.send(SOUND * 80 + xml * 20)
    assert listed(verdict) == [("hold", kind, field)]
    assert f"fields.{field}" in verdict.changes[0].mapping_lines[0]


@EACH_FAULT
def test_small_files_with_a_fault_are_held_within_five_and_never_learned(carrier, xml, kind, field):
    before = carrier.baseline.model_dump()
    held = carrier.send_until_held(xml, most=5)
    assert listed(held) == [("hold", kind, field)]
    assert held.changes[0].earlier == tuple(f"file{n}" for n in range(11, carrier.sent))
    assert carrier.baseline.model_dump() == before


@EACH_FAULT
def test_after_a_hold_each_file_is_judged_by_its_own_values(carrier, xml, kind, field):
    carrier.send_until_held(xml)
    files = [SOUND, xml, *[SOUND] * 40, xml]
    assert [carrier.send(file).action == "hold" for file in files] == [f == xml for f in files]


@EACH_FAULT
@pytest.mark.parametrize("size", [1, 50])
def test_one_accept_that_names_the_field_publishes(carrier, xml, kind, field, size):
    held = carrier.send_until_held(xml * size)
    with pytest.raises(NotAcceptable, match=f"--field {field}") as refusal:
        carrier.accept(xml * size, held)
    carrier.accept(xml * size, held, *re.findall(r"--field (\S+)", str(refusal.value)))
    assert carrier.send(xml * size, seen_before=True).action != "hold"
    assert "hold" not in {carrier.send(xml * size).action for _ in range(30)}


@EACH_FAULT
def test_a_mapping_can_turn_the_hold_into_one_warning(carrier, xml, kind, field):
    carrier.remap(more=f"shape: {{changes: {{{kind}: {{action: warn}}}}}}")
    verdicts = [carrier.send(xml) for _ in range(8)]
    changes = [change for verdict in verdicts for change in listed(verdict) if change[1] == kind]
    assert changes == [("warn", kind, field)]


def test_a_charge_that_the_mapping_now_finds_needs_no_field_named(carrier):
    moved = SHORT.replace("</Charges>", "<Fee><Code>F</Code><Amount>23.30</Amount></Fee></Charges>")
    held = carrier.send_until_held(moved)
    carrier.remap("each: Charges/Line", "each: Charges/Line | Charges/Fee").accept(moved, held)
    assert carrier.send(moved, seen_before=True).action != "hold"
    assert listed(carrier.send_until_held(SHORT)) == [("hold", "balance", "total_amount")]


def test_a_carrier_whose_invoices_never_balanced_is_still_held_for_zero_totals(newcomer):
    carrier = newcomer.learn(SHORT * 100)
    assert carrier.send(SHORT * 100).action == "unchanged"
    assert listed(carrier.send(ZERO * 100)) == [("hold", "balance", "total_amount")]


def test_once_cents_are_held_so_is_a_fee_in_cents_of_the_usual_size(carrier):
    assert carrier.send(CENTS).action == "hold"
    assert carrier.send(SOUND.replace("123.45", "125")).action == "hold"


def test_other_decimals_at_the_usual_size_warn_once(carrier):
    whole = SOUND.replace("123.45", "123")
    assert [listed(carrier.send(whole)) for _ in range(2)] == [
        [("warn", "notation", "total_amount")],
        [],
    ]


def test_a_date_is_judged_by_its_arrival_and_not_by_the_clock(carrier):
    carrier.now = NOW - timedelta(days=28)
    assert carrier.send(SWAPPED * 50).action == "unchanged"


def test_fresh_dates_after_a_learned_backlog_are_not_taken_for_swapped_ones(newcomer):
    assert newcomer.learn(SWAPPED * 100).send(SOUND * 100).action == "unchanged"


def test_a_baseline_holds_no_amount_date_or_id(newcomer):
    carrier = newcomer.learn(SOUND.replace("<ID>1", "<ID>INV-77") * 100)
    stored = carrier.baseline.model_dump_json() + carrier.baseline.evidence.model_dump_json()
    assert not [text for text in ("INV-77", "123.45", "2026", "07960", "20514") if text in stored]
