import pytest

from tests.harness.desk_console import DeskConsole


@pytest.fixture
def console(tmp_path):
    with DeskConsole(tmp_path) as made:
        yield made
