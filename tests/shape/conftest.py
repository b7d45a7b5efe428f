import pytest

from tests.shape.carrier import Carrier


@pytest.fixture
def newcomer(tmp_path):
    """A carrier with no history."""
    return Carrier(tmp_path)


@pytest.fixture
def carrier(newcomer):
    """One whose baseline is learned."""
    return newcomer.learn()
