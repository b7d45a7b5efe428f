from freightfeed.delivery.state.old_baselines import without_wrappers
from freightfeed.shape.baseline import Baseline, section
from freightfeed.shape.rates import Rate

ALWAYS, HALF = Rate().plus(1000, 1000), Rate().plus(500, 1000)


def converted(rates):
    baseline = Baseline(rates={section("path", "210"): rates})
    return without_wrappers(baseline, frozenset({"loop"})).rates[section("path", "210")]


def test_what_was_always_there_keeps_its_rate_without_its_loops():
    rates = dict.fromkeys(
        ["/t", "/t/loop[@Id=LX]", "/t/loop[@Id=LX]/@Id", "/t/loop[@Id=LX]/s[@Id=L1]"], ALWAYS
    )
    assert converted(rates | {"/t/s[@Id=C3]": HALF}) == {
        "/t": ALWAYS,
        "/t/s[@Id=L1]": ALWAYS,
        "/t/s[@Id=C3]": HALF,
    }


def test_what_a_rare_loop_always_held_is_not_taken_to_be_always_there():
    rates = {"/t": ALWAYS, "/t/loop[@Id=S5]": HALF, "/t/loop[@Id=S5]/s[@Id=S5]": ALWAYS}
    rate = converted(rates)["/t/s[@Id=S5]"]
    assert (rate.share < 1, rate.trials < 10) == (True, True)
