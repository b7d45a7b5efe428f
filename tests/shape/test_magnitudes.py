import pytest

from tests.shape.carrier import INVOICE, invoice, listed

YEN = invoice("USD", "JPY", "120.00", "18000", "90.00", "13500")


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("120.00", "12030.00", "total_amount"),
        ("120.00", "12.00", "total_amount"),
        ("90.00", "9000", "line_items.amount"),
        (">500<", ">227<", "weight_lbs"),
        (">500<", ">1102<", "weight_lbs"),
        (">500<", ">50<", "weight_lbs"),
    ],
)
def test_a_jump_by_a_units_factor_is_held(carrier, old, new, field):
    assert listed(carrier.send(invoice(old, new) * 100)) == [("hold", "magnitude", field)]


def test_growth_short_of_a_units_factor_passes(carrier):
    grown = invoice("120.00", "480.00", ">500<", ">750<") * 500
    assert {carrier.send(grown).action for _ in range(3)} == {"unchanged"}


def test_a_few_outsize_invoices_pass(carrier):
    assert {carrier.send(invoice("120.00", "9999999.37")).action for _ in range(5)} == {"unchanged"}


@pytest.mark.parametrize("change", [("120.00", "12030.00"), (">500<", ">30100<")])
def test_a_jump_in_one_invoice_files_warns_once_and_holds_nothing(carrier, change):
    actions = [carrier.send(invoice(*change)).action for _ in range(40)]
    assert (actions.count("warn"), actions.count("hold")) == (1, 0)


def test_a_change_in_the_mix_of_currencies_is_no_jump(newcomer):
    carrier = newcomer.learn(INVOICE * 90 + YEN * 10)
    assert carrier.send(YEN * 500).action == "unchanged"


def test_a_jump_in_one_minor_currency_is_held_and_named(newcomer):
    carrier = newcomer.learn(INVOICE * 90 + YEN * 10)
    (change,) = carrier.send(INVOICE * 450 + YEN.replace("18000", "180") * 50).changes
    assert (change.before, change.after) == (18000, 180)
    assert "JPY are about 100 times smaller" in change.detail


HEAVY = invoice(">500<", ">2000<")
LINE = "<Line><Code>LHL</Code><Amount>90.00</Amount></Line>"


def test_files_that_differ_fourfold_from_the_start_draw_one_warning(newcomer):
    actions = [newcomer.send(xml * 100).action for xml in [INVOICE, HEAVY] * 15]
    assert actions == ["unchanged", "warn"] + ["unchanged"] * 28


@pytest.mark.parametrize("change", [("120.00", "12030.00"), (">500<", ">500300<")])
def test_another_unit_is_held_on_a_carriers_second_file(newcomer, change):
    newcomer.send(INVOICE * 100)
    assert newcomer.send(invoice(*change) * 100).action == "hold"


def test_a_kind_of_file_that_was_learned_once_is_no_jump(newcomer):
    newcomer.send(HEAVY * 100)
    carrier = newcomer.learn()
    assert {carrier.send(HEAVY * 100).action for _ in range(20)} == {"unchanged"}


def test_kilograms_only_warn_where_files_vary(newcomer):
    for xml in [INVOICE, HEAVY] * 5:
        newcomer.send(xml * 100)
    verdict = newcomer.send(invoice(">500<", ">227<") * 100)
    assert listed(verdict) == [("warn", "magnitude", "weight_lbs")]
    assert "vary too much" in verdict.changes[0].detail


@pytest.mark.parametrize(
    ("weight", "total", "action"),
    [("1500", "240", "warn"), ("15000", "1500", "warn"), ("500000", "12000", "hold")],
)
def test_weights_and_amounts_that_move_together_are_other_freight(carrier, weight, total, action):
    carrier.remap(", max: 50000")
    assert carrier.send(invoice(">500<", f">{weight}<", "120.00", total) * 100).action == action


@pytest.mark.parametrize(("total", "action"), [("4810.00", "warn"), ("480010.00", "hold")])
def test_a_consolidated_invoice_may_be_as_much_larger_as_it_has_charges(carrier, total, action):
    verdict = carrier.send(invoice(LINE, LINE * 40, "120.00", total) * 30)
    assert listed(verdict) == [(action, "magnitude", "total_amount")]


def test_an_accepted_warning_widens_the_range(carrier):
    peak = invoice(">500<", ">1500<", "120.00", "240") * 100
    carrier.accept(peak, carrier.send(peak))
    assert {carrier.send(xml).action for xml in [peak, INVOICE * 100] * 10} == {"unchanged"}


@pytest.mark.parametrize("later_files", [0, 5, 12])
def test_a_return_to_pounds_is_held_after_kilograms_were_accepted(carrier, later_files):
    kilograms = invoice(">500<", ">227<") * 100
    carrier.accept(kilograms, carrier.send(kilograms), "weight_lbs")
    carrier.send(kilograms, seen_before=True)
    assert all(carrier.send(kilograms).action == "unchanged" for _ in range(later_files))
    assert listed(carrier.send(INVOICE * 100)) == [("hold", "magnitude", "weight_lbs")]


@pytest.mark.parametrize("weight", [">15000<", ">227<"])
def test_a_jump_and_its_return_that_are_both_accepted_both_stay(carrier, weight):
    files = [invoice(">500<", weight) * 100, INVOICE * 100]
    for xml in files:
        carrier.accept(xml, carrier.send_until_held(xml, most=1), "weight_lbs")
        assert carrier.send(xml, seen_before=True).action == "unchanged"
    assert {carrier.send(xml).action for xml in files * 10} == {"unchanged"}


def test_a_rare_type_may_vary_as_much_as_the_main_one(newcomer):
    credit = invoice("Invoice>", "CreditNote>")
    for xml in [INVOICE * 90 + credit * 10, HEAVY * 100] * 5:
        newcomer.send(xml)
    heavy = HEAVY * 50 + HEAVY.replace("Invoice>", "CreditNote>") * 50
    assert newcomer.send(heavy).action != "hold"


def test_a_held_jump_is_not_explained_away_while_it_goes_on(newcomer):
    for _ in range(12):
        newcomer.send(INVOICE * 50)
    files = [invoice(">500<", f">{weight}<") * 50 for weight in (227, 120, 227)]
    assert [newcomer.send(xml).action for xml in files] == ["hold"] * 3
