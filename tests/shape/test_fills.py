from freightfeed.shape.judge import faults_to_republish
from tests.shape.carrier import INVOICE, SHIPPED, invoice, listed

EMPTY = invoice("120.00", "")
NO_PRO = invoice("<Pro>7", "<Pro>")


def test_the_third_empty_record_in_a_row_is_held_with_no_baseline(newcomer):
    assert [newcomer.send(EMPTY).action for _ in range(3)] == ["unchanged", "unchanged", "hold"]


def test_the_run_counts_the_end_of_the_previous_file(carrier):
    assert carrier.send(INVOICE * 50 + EMPTY * 2).action == "unchanged"
    assert listed(carrier.send(EMPTY)) == [("hold", "emptied", "total_amount")]


def test_a_filled_record_ends_the_run(newcomer):
    files = [EMPTY, EMPTY, INVOICE, EMPTY, EMPTY]
    assert "hold" not in [newcomer.send(xml).action for xml in files]


def test_the_run_counts_across_types(newcomer):
    credit = EMPTY.replace("Invoice>", "CreditNote>")
    assert newcomer.send(EMPTY * 2 + credit).action == "hold"


def test_a_new_type_without_amounts_is_held_among_sound_records(carrier):
    verdict = carrier.send(INVOICE * 100 + EMPTY.replace("Invoice>", "CreditNote>"))
    assert listed(verdict) == [
        ("hold", "emptied", "total_amount"),
        ("warn", "added", "/Batch/CreditNote"),
    ]
    assert verdict.changes[0].record_type == "CreditNote"


def test_a_new_type_whose_charges_have_no_amounts_is_held(carrier):
    verdict = carrier.send(invoice("Invoice>", "CreditNote>", "Amount", "Sum"))
    assert listed(verdict)[0] == ("hold", "emptied", "line_items.amount")


def test_a_gap_in_a_new_type_that_was_read_before_is_only_a_gap(carrier):
    assert carrier.send(invoice("Invoice>", "CreditNote>")).action == "warn"
    assert carrier.send(EMPTY.replace("Invoice>", "CreditNote>")).action == "unchanged"


def test_a_fill_rate_must_fall_by_over_twenty_points(carrier):
    assert carrier.send(NO_PRO * 180 + INVOICE * 820).action == "unchanged"
    assert listed(carrier.send(NO_PRO * 250 + INVOICE * 750)) == [
        ("hold", "fill_rate", "pro_number")
    ]


def test_an_optional_field_may_come_by_whole_file(newcomer):
    files = [INVOICE * 100, invoice(SHIPPED, "") * 100]
    assert "hold" not in [newcomer.send(xml).action for xml in files * 8]


def test_a_field_that_is_not_optional_may_not_vanish_even_on_the_second_file(newcomer):
    newcomer.send(INVOICE * 100)
    assert listed(newcomer.send(NO_PRO * 100)) == [("hold", "fill_rate", "pro_number")]


def test_a_field_mapped_after_learning_comes_to_be_guarded(newcomer):
    carrier = newcomer.remap("  pro_number: Pro\n", "").learn().remap()
    carrier.send(INVOICE * 100)
    assert listed(carrier.send(NO_PRO * 100)) == [("hold", "fill_rate", "pro_number")]


def test_republishing_checks_only_the_files_own_required_fields(newcomer):
    def fields(xml):
        return [c.path for c in faults_to_republish(newcomer.arrived(xml), newcomer.baseline)]

    assert fields(EMPTY) == fields(EMPTY * 2) == fields(EMPTY * 3) == ["total_amount"]
    assert fields(NO_PRO * 100) == fields(INVOICE + EMPTY * 5) == []


def test_a_new_type_that_loses_its_charges_amounts_before_it_is_accepted_is_held(carrier):
    carrier.send(invoice("Invoice>", "CreditNote>") * 30)
    xml = INVOICE * 50 + invoice("Invoice>", "CreditNote>", "90.00", "") * 30
    held = carrier.send(xml)
    assert listed(held)[0] == ("hold", "fill_rate", "line_items.amount")
    carrier.accept(xml, held, "line_items.amount")
    assert carrier.send(xml, seen_before=True).action == "unchanged"


def test_the_first_loss_of_a_required_fields_path_warns_and_the_third_in_a_row_holds(carrier):
    bare = invoice('<Total currency="USD">120.00</Total>', "")
    assert listed(carrier.send(bare)) == [("warn", "removed", "/Batch/Invoice/Total")]
    actions = [carrier.send(xml).action for xml in (INVOICE, bare, bare, bare)]
    assert actions == ["unchanged"] * 3 + ["hold"]


def test_a_required_fields_path_that_was_missing_before_is_only_a_gap(newcomer):
    bare = invoice("<ID>1</ID>", "")
    assert newcomer.learn(bare + INVOICE * 99).send(bare).action == "unchanged"
