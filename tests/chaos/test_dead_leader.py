import pytest

from freightfeed.errors import Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.kafka.topics import create_topics
from freightfeed.settings import Settings
from tests.harness import programs
from tests.harness.broker import Cluster


def test_a_partition_whose_leader_is_dead_is_an_outage_and_not_empty(tmp_path):
    programs.require("java", "mvn")
    # One node of two is no majority, so the dead one stays the leader.
    with Cluster(tmp_path, 2) as cluster:
        admin = Admin(Clients(Settings(bootstrap_servers=cluster.bootstrap)))
        create_topics(admin, 2, None)
        assert admin.ends("state", [0, 1]) == {0: 0, 1: 0}
        cluster.kill(1)
        with pytest.raises(Outage):
            admin.ends("state", [0, 1])
