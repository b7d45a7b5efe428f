"""The figures in docs/performance.md, on a few seeds; `make simulate` runs more."""

import io
from dataclasses import replace
from functools import cache
from itertools import cycle
from random import Random

import pytest

from benchmarks.shape_feed import MAPPING
from benchmarks.shape_simulation import (
    FAULTS,
    MIXED,
    PALLETS,
    POUNDS,
    STABLE,
    UNEVEN,
    files_to_catch,
    learned,
    unit_jump,
    verdicts,
)
from freightfeed.extract.reader import profile_file
from freightfeed.limits import Limits

SEEDS = range(2)
SLOW_ONES = ("2% path removed", "fill sinks 2 points a file")


@cache
def baseline(invoices, seed):
    return learned(Random(seed), invoices)[0]


def slowest(fault, invoices):
    return max(
        files_to_catch(Random(100 + seed), baseline(invoices, seed), invoices, FAULTS[fault])
        for seed in SEEDS
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_generated_profile_is_what_the_extractor_makes_of_the_same_file(fault):
    for invoices in (1, 150):
        file = FAULTS[fault].feed(1).file(Random(fault), invoices)
        assert (
            file.profile()
            == profile_file(io.BytesIO(file.xml()), MAPPING, Limits()).by_format[None]
        )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("invoices", [1, 10, 1000, MIXED])
def test_a_stable_feed_gets_no_hold_and_at_most_one_percent_warnings(invoices, seed):
    actions = verdicts(Random(100 + seed), baseline(invoices, seed), invoices)
    assert (actions.total(), actions["hold"]) == (1000, 0)
    assert actions["warn"] <= 10


@pytest.mark.parametrize("invoices", [1, 10])
def test_amounts_over_many_decades_get_no_hold(invoices):
    feeds, random = cycle([replace(STABLE, amount_spread=1.0, weight_spread=1.0)]), Random(0)
    assert verdicts(random, learned(random, invoices, feeds)[0], invoices, feeds)["hold"] == 0


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", UNEVEN)
def test_an_uneven_feed_gets_no_hold_until_its_unit_jumps(name, seed):
    feeds, random = cycle(UNEVEN[name]), Random(seed)
    known, held = learned(random, 500, feeds)
    assert held == verdicts(random, known, 500, feeds, deliveries=50)["hold"] == 0
    for fault in (unit_jump(UNEVEN[name], amounts=100), unit_jump(UNEVEN[name], weights=1000)):
        assert files_to_catch(random, known, 500, fault) <= 2


def test_small_files_that_come_in_heavy_runs_get_no_hold():
    feeds, random = cycle([STABLE] * 40 + [PALLETS] * 20), Random(0)
    known, held = learned(random, 10, feeds)
    assert held == verdicts(random, known, 10, feeds, deliveries=300)["hold"] == 0


@pytest.mark.parametrize("invoices", [1, 10, 1000])
def test_a_required_field_is_held_at_once_if_renamed_and_by_the_third_record_if_emptied(invoices):
    assert slowest("required field renamed", invoices) == 1
    assert slowest("required field emptied", invoices) <= (3 if invoices == 1 else 1)


@pytest.mark.parametrize("fault", [name for name in FAULTS if name not in SLOW_ONES])
def test_each_change_is_caught_on_the_first_file_of_500_invoices(fault):
    assert slowest(fault, 500) == 1


@pytest.mark.parametrize("fault", ["path removed", "fill 98% to 4%", "amounts times 100"])
def test_one_invoice_files_show_a_change_within_25(fault):
    assert slowest(fault, 1) <= 25


@pytest.mark.parametrize(
    ("fault", "most"), [("pounds to kilograms", 20), ("fill 98% to 70%", 13), ("new currency", 4)]
)
def test_files_of_ten_show_a_change_soon_after_learning_has_ended(fault, most):
    assert slowest(fault, 10) <= most


def test_a_sinking_fill_rate_is_caught_within_15_files():
    assert slowest("fill sinks 2 points a file", 500) <= 15


@pytest.mark.parametrize("seed", [22, 50, 62, 145])
def test_one_lucky_small_file_in_the_baseline_does_not_hide_kilograms(seed):
    assert files_to_catch(Random(0), baseline(10, seed), 10, FAULTS["pounds to kilograms"]) <= 35


def test_a_heavy_file_now_and_then_does_not_hide_kilograms():
    files, random = UNEVEN["every fifth file 4 times as heavy"], Random(0)
    known = learned(random, 500, cycle(files))[0]
    fault = unit_jump(files, weights=1 / POUNDS)
    assert files_to_catch(random, known, 500, fault) == 1


@pytest.mark.parametrize(
    ("name", "deliveries"),
    [
        ("every other file 30 times as heavy, 12 times as dear", 30),
        ("every 21st file 3 times as heavy and as dear", 180),
    ],
)
def test_a_few_credit_notes_may_follow_the_other_freight_of_their_file(name, deliveries):
    feeds, random = cycle(UNEVEN[name]), Random(16)
    known = learned(random, 500, feeds)[0]
    assert verdicts(random, known, 500, feeds, deliveries)["hold"] == 0
