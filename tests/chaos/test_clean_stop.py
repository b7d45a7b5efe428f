from tests.chaos.bystanders import Bystanders
from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment


def test_all_goes_on_while_the_workers_coordinator_is_stopped_cleanly(tmp_path):
    programs.require("java", "mvn")
    with Cluster(tmp_path / "kafka", 3) as cluster, Deployment(cluster, tmp_path, 1) as deployment:
        replica = deployment.start(pool_size=1)
        with Bystanders(deployment) as bystanders:
            assert deployment.deliver("before", batch("before"))["outcome"] == "published"
            group = deployment.topic("worker")
            described = deployment.admin.describe_consumer_groups([group])[group].result(30)
            cluster.stop(described.coordinator.id)
            assert deployment.deliver("after", batch("after"))["outcome"] == "published"
            assert bystanders.check() == []
        assert deployment.invoice_ids() == ["after-0", "before-0"]
        replica.stop()
