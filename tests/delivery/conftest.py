from contextlib import closing

import pytest

from tests.harness.desk import Desk


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path)) as made:
        yield made
