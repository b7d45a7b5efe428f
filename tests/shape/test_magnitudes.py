import pytest

from tests.shape.carrier import INVOICE, invoice, listed

YEN = invoice("USD", "JPY", "120.00", "18000", "90.00", "13500")


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("120.00", "12000", "total_amount"),
        ("120.00", "1.20", "total_amount"),
        ("90.00", "9000", "line_items.amount"),
        (">500<", ">227<", "weight_lbs"),
        (">500<", ">1102<", "weight_lbs"),
        (">500<", ">5<", "weight_lbs"),
    ],
)
def test_a_jump_by_a_units_factor_is_held(carrier, old, new, field):
    assert listed(carrier.send(invoice(old, new) * 100)) == [("hold", "magnitude", field)]


def test_growth_short_of_a_units_factor_passes(carrier):
    grown = invoice("120.00", "480.00", ">500<", ">750<") * 500
    assert {carrier.send(grown).action for _ in range(3)} == {"unchanged"}


def test_a_few_outsize_invoices_pass(carrier):
    assert {carrier.send(invoice("120.00", "9999999")).action for _ in range(5)} == {"unchanged"}


def test_a_change_in_the_mix_of_currencies_is_no_jump(newcomer):
    carrier = newcomer.learn(INVOICE * 90 + YEN * 10)
    assert carrier.send(YEN * 500).action == "unchanged"


def test_a_jump_in_one_minor_currency_is_held_and_named(newcomer):
    carrier = newcomer.learn(INVOICE * 90 + YEN * 10)
    (change,) = carrier.send(INVOICE * 450 + YEN.replace("18000", "180") * 50).changes
    assert (change.before, change.after) == (18000, 180)
    assert "JPY are about 100 times smaller" in change.detail
