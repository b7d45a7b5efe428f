"""The image, confined as the chart confines it. Only `make test-image` collects this file."""

import psutil
import pytest

from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.deployment import Replica
from tests.image.buildah import Image

pytestmark = pytest.mark.timeout(3600)

OF_KAFKA = ("BOOTSTRAP_SERVERS", "TOPIC_PREFIX")
DRIVERS = {
    "s3": "s3fs",
    "gcs": "gcsfs",
    "azure": "adlfs",
    "sftp": "asyncssh",
    "msk": "aws_msk_iam_sasl_signer",
}


@pytest.fixture(scope="module")
def image():
    with Image() as built:
        yield built


@pytest.fixture
def python(image, tmp_path):
    return lambda code: programs.run(image.command(tmp_path, tmp_path, {}, ["python", "-c", code]))


@pytest.mark.parametrize("driver", DRIVERS.values(), ids=DRIVERS)
def test_each_extras_driver_imports(python, driver):
    assert python(f"import {driver}; print({driver}.__file__)").startswith("/opt/freightfeed/")


def test_the_hot_modules_are_compiled(python):
    path = python("from freightfeed.extract.profile import trie; print(trie.__file__)")
    assert path.strip().endswith(".so")


def test_it_publishes_a_file_and_stops_cleanly(image, deployment):
    env = {name: deployment.env[name] for name in deployment.env if name.endswith(OF_KAFKA)}
    env |= {"FREIGHTFEED_SOURCES": "/mnt/inbox"}
    env |= {"FREIGHTFEED_HTTP_HOST": "127.0.0.1", "FREIGHTFEED_HTTP_PORT": "0"}
    command = image.command(deployment.carriers.parent, deployment.inbox, env)
    replica = Replica(command, {}, deployment.folder / "image.log")
    deployment.replicas.append(replica)
    replica.ready()

    (deployment.inbox / "a.xml").write_bytes(batch("a", 20))
    deployment.send({"uri": "file:///mnt/inbox/a.xml", "carrier": "DEMO", "audit_trace_id": "a"})
    assert deployment.outcome("a")["outcome"] == "published"
    assert deployment.invoice_ids() == sorted(f"a-{number}" for number in range(20))
    assert psutil.Process(replica.process.pid).uids().effective == 10001
    replica.stop()
