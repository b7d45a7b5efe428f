"""More feeds of the kinds in feeds.py: other factors, shares, habits and file sizes."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from benchmarks.feeds import (
    BATCHES,
    FIRST_DAY,
    Feed,
    cents,
    day_first,
    fuel_moved,
    in_yen,
    long_ago,
    priced,
    sometimes_miscounted,
    truckload,
    unchanged,
    with_amounts,
)


def both(first, second):
    return lambda bill, rng: second(first(bill, rng), rng)


def sometimes(share, change):
    return lambda bill, rng: change(bill, rng) if rng.random() < share else bill


def with_weight(spell):
    return lambda bill, rng: replace(bill, weight=spell(int(bill.weight.replace(",", ""))))


def with_total(spell):
    return lambda bill, rng: replace(bill, total=spell(Decimal(bill.total)))


def small_fee(bill, rng):
    return priced(bill, {"FEE": rng.choice([5, 15, 25, 40])})


def flat_truckload(bill, rng):
    return priced(truckload(bill, rng), {"LHL": rng.randrange(2000, 6000, 100)})


def no_order(bill, rng):
    return replace(bill, order=None)


def credit_note(bill, rng):
    return replace(bill, element="CreditNote")


def last_january(bill, rng):
    return replace(bill, day=f"{FIRST_DAY - timedelta(rng.randint(29, 59)):%m/%d/%Y}")


def day_by_day(bill, rng):
    """Five invoices a day, from the first of February on."""
    days = 28 - (int(bill.number[:5]) - 30) // 5
    return replace(bill, day=f"{FIRST_DAY - timedelta(days):%m/%d/%Y}")


def whole_dollars(bill, rng):
    return priced(bill, {code: round(float(amount)) for _, code, amount in bill.charges})


hundredfold = with_amounts(lambda amount: f"{amount * 100:.2f}")
thousandths = with_amounts(lambda amount: f"{amount * 1000:.0f}")
without_zeros = with_amounts(lambda amount: f"{amount.normalize():f}")
four_decimals = with_amounts(lambda amount: f"{amount:.4f}")
zero = with_total(lambda total: "0.00")
with_a_point = with_weight(lambda pounds: f"{pounds:,}".replace(",", "."))
kilograms = with_weight(lambda pounds: f"{round(pounds / 2.2046):,}")
SMALL = {"size": 4, "before": 40, "during": 20, "after": 10}
TWENTIES = {"size": 20, "before": 30, "during": 10, "after": 5}
ONE_PASSES = {"published": 1, "unflagged": 1}

VARIANTS = {
    "thousandths": Feed(thousandths, True, before=10),
    "cents in files of four": Feed(cents, True, **SMALL),
    "cents in a tenth of each batch": Feed(cents, True, share=0.1, **BATCHES),
    "cents in every third file": Feed(cents, True, share=0.3),
    "cents in the total alone": Feed(with_total(lambda total: f"{total * 100:.0f}"), True),
    "cents from a carrier that drops zeros": Feed(cents, True, habit=without_zeros, **ONE_PASSES),
    "cents from a carrier with flat rates": Feed(
        cents, True, habit=sometimes(0.3, whole_dollars), before=50
    ),
    "cents with a decimal mark after ten files": Feed(hundredfold, True, before=10, **ONE_PASSES),
    "cents with a decimal mark in part of each batch": Feed(
        hundredfold, True, share=0.2, **BATCHES
    ),
    "cents with a decimal mark in files of four": Feed(hundredfold, True, **SMALL),
    "cents from a carrier with uneven files": Feed(cents, True, spread=2, before=25),
    "divided by 1,000": Feed(with_amounts(lambda amount: f"{amount / 1000:.5f}"), True, before=10),
    "ten times as much in batches": Feed(
        with_amounts(lambda amount: f"{amount * 10:.2f}"), True, **BATCHES
    ),
    "totals turn zero after ten files": Feed(zero, True, before=10, published=5),
    "totals turn zero in a tenth of each batch": Feed(zero, True, share=0.1, **BATCHES),
    "totals turn zero at a carrier that miscounts": Feed(
        zero, True, habit=sometimes_miscounted, published=5
    ),
    "totals turn negative": Feed(with_total(lambda total: str(-total)), True, published=5),
    "fuel moves after ten files": Feed(fuel_moved, True, before=10, published=5),
    "fuel moves in files of four": Feed(fuel_moved, True, published=1, **SMALL),
    "fuel moves in part of each batch": Feed(fuel_moved, True, share=0.2, **BATCHES),
    "fuel moves in every third file": Feed(fuel_moved, True, share=0.3, during=200, published=15),
    "a few records change their name": Feed(credit_note, True, share=0.01, **BATCHES),
    "records change their name in files of twenty": Feed(credit_note, True, share=0.3, **TWENTIES),
    "day and month change places after ten files": Feed(
        day_first, True, before=10, during=200, published=2, unflagged=2
    ),
    "day and month change places late in the month": Feed(
        day_first, True, before=600, during=250, published=2, unflagged=2
    ),
    "day and month change places in part of each batch": Feed(
        day_first, True, size=300, share=0.3, before=36, during=5, after=3
    ),
    "weights group with a point after ten files": Feed(with_a_point, True, before=10),
    "weights group with a point in batches": Feed(with_a_point, True, **BATCHES),
    "kilograms in batches": Feed(kilograms, True, **BATCHES),
    "kilograms in files of fifty": Feed(
        kilograms, True, size=50, before=12, during=10, after=3, published=3, unflagged=3
    ),
    "weights in grams": Feed(
        with_weight(lambda pounds: f"{pounds * 1000:,}"), True, before=25, **ONE_PASSES
    ),
    "day and month change places in files of four": Feed(
        day_first, True, size=4, before=36, during=20, after=10, **ONE_PASSES
    ),
    "truckloads at round weights": Feed(
        both(flat_truckload, with_weight(lambda _: "40,000")), False
    ),
    "parcels": Feed(both(with_weight(lambda pounds: str(pounds // 200 + 1)), small_fee), False),
    "a run of credits": Feed(with_amounts(lambda amount: f"{-amount}"), False),
    "truckloads after ten files": Feed(truckload, False, before=10),
    "truckloads at flat rates": Feed(flat_truckload, False),
    "truckloads in files of four": Feed(truckload, False, **SMALL),
    "truckloads in batches": Feed(truckload, False, **BATCHES),
    "flat truckloads in part of each batch": Feed(flat_truckload, False, share=0.3, **BATCHES),
    "small fees after ten files": Feed(small_fee, False, before=10),
    "small fees in files of twenty": Feed(small_fee, False, **TWENTIES),
    "small fees in batches": Feed(small_fee, False, **BATCHES),
    "one large round invoice now and then": Feed(
        lambda bill, rng: priced(bill, {"CLM": 50_000}), False, share=0.02
    ),
    "amounts lose their last zeros": Feed(without_zeros, False),
    "amounts gain two zeros": Feed(four_decimals, False),
    "amounts become whole dollars": Feed(both(whole_dollars, without_zeros), False),
    "weights gain two zeros": Feed(with_weight(lambda pounds: f"{pounds:,.2f}"), False),
    "no orders in files of four": Feed(no_order, False, **SMALL),
    "no orders after ten files": Feed(no_order, False, before=10),
    "yen in part of each batch": Feed(in_yen, False, share=0.3, **BATCHES),
    "a backlog in batches": Feed(long_ago, False, **BATCHES),
    "a backlog from January": Feed(last_january, False, before=30),
    "a backlog from January in batches": Feed(last_january, False, size=300, before=3, during=9),
    "a backlog in order of date": Feed(day_by_day, False, before=30),
    "live files after a first backlog": Feed(long_ago, False, before=0, during=100, after=300),
    "a carrier that often miscounts": Feed(
        unchanged,
        False,
        before=600,
        habit=sometimes(0.15, with_total(lambda total: str(total + 15))),
    ),
    "a carrier that starts to miscount now and then": Feed(sometimes_miscounted, False, during=600),
    "a carrier that miscounts in batches": Feed(
        unchanged, False, size=100, before=60, during=0, habit=sometimes_miscounted
    ),
    "uneven files of twenty": Feed(unchanged, False, size=20, spread=2),
    "uneven single invoices": Feed(unchanged, False, before=600, spread=3),
}
