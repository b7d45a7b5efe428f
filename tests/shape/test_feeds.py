"""Each feed keeps within its ceilings. `make simulate` runs 20 seeds."""

import pytest

from benchmarks.feed_trials import ALL_FEEDS, trial


@pytest.mark.parametrize("name", ALL_FEEDS)
def test_a_feed_keeps_within_its_ceilings(name):
    score = trial(name, seed=100)
    assert score.is_within(ALL_FEEDS[name]), score


@pytest.mark.parametrize("seed", [2, 10, 19])
def test_shorter_values_are_not_learned_while_lost_zeros_are_suspected(seed):
    name = "origins lose their zeros in small files"
    assert trial(name, seed).is_within(ALL_FEEDS[name])
