import pytest

from tests.harness import programs
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One real Kafka node for the whole run. Use topics of your own, and do not kill it."""
    programs.require("java", "mvn")
    with Cluster(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def deployment(cluster, tmp_path):
    with Deployment(cluster, tmp_path) as made:
        yield made


def pytest_make_parametrize_id(val, argname):
    """Bytes may hold the time, as a gzip's do, and every worker must arrive at the same ids."""
    return argname if isinstance(val, bytes) else None
