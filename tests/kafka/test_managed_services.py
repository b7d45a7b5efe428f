"""A real broker with MSK Serverless's rules for topics and for signing in."""

import os
import subprocess
import sys
import time

import pytest
from confluent_kafka.admin import ConfigResource

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.settings import Settings
from tests.harness import programs
from tests.harness.aws_identity import NO_OTHER_IDENTITY, AwsIdentity
from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.deployment import Deployment, wait_for

OAUTH = "listener.name.sasl_ssl.oauthbearer"
AWS = NO_OTHER_IDENTITY | {"AWS_ACCESS_KEY_ID": "dummy-key", "AWS_SECRET_ACCESS_KEY": "dummy"}


@pytest.fixture(scope="module")
def managed(tmp_path_factory):
    programs.require("java", "javac", "mvn")
    folder = tmp_path_factory.mktemp("managed")
    source = programs.POM.with_name("ManagedService.java")
    programs.run(["javac", "-proc:none", "-cp", programs.java()[-1], "-d", folder, source])
    login = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
    properties = {
        "create.topic.policy.class.name": "ManagedService$Topics",
        "listener.name.sasl_ssl.sasl.enabled.mechanisms": "OAUTHBEARER",
        f"{OAUTH}.sasl.server.callback.handler.class": "ManagedService$SignIn",
        f"{OAUTH}.sasl.jaas.config": f'{login} required unsecuredLoginStringClaim_sub="broker";',
        f"{OAUTH}.connections.max.reauth.ms": 3000,
    }
    with Cluster(folder, properties=properties, plug_ins=folder) as cluster:
        yield cluster


@pytest.fixture
def signing_in(managed, monkeypatch):
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)
    return Settings(
        bootstrap_servers=managed.sasl_bootstrap,
        msk_iam_region="eu-west-1",
        kafka={"ssl_ca_location": str(managed.ca_file)},
    )


def iam(cluster):
    return {
        "FREIGHTFEED_BOOTSTRAP_SERVERS": cluster.sasl_bootstrap,
        "FREIGHTFEED_MSK_IAM_REGION": "eu-west-1",
        "FREIGHTFEED_KAFKA__SSL_CA_LOCATION": str(cluster.ca_file),
    }


def test_the_defaults_work_where_the_provider_fixes_settings_and_demands_iam(managed, tmp_path):
    deployment = Deployment(managed, tmp_path)
    deployment.env |= AWS | iam(managed)
    with deployment:
        state = ConfigResource("topic", deployment.topic("state"))
        config = deployment.admin.describe_configs([state])[state].result()
        assert config["cleanup.policy"].value == "compact"
        assert config["max.message.bytes"].value == "8388608"
        deployment.start()
        assert deployment.deliver("a", batch("a"))["outcome"] == "published"

        deployment.env |= {"FREIGHTFEED_TOPIC_PREFIX": f"{deployment.prefix}-large"}
        deployment.env |= {"FREIGHTFEED_MAX_MESSAGE_BYTES": "9000000"}
        refused = deployment.cli("topics", "create")
        assert (refused.status, "FREIGHTFEED_MAX_MESSAGE_BYTES" in refused.err) == (2, True)


@pytest.fixture
def identity(tmp_path):
    with AwsIdentity(tmp_path) as serving:
        yield serving


def start_with(identity_env, deployment):
    deployment.env |= identity_env | iam(deployment.cluster)
    return deployment.start("tests.harness.short_tokens", pool_size=1).ready()


def publish_while(condition, deployment):
    while condition():
        name = f"f{len(deployment.read('deliveries'))}"
        assert deployment.deliver(name, batch(name))["outcome"] == "published"
        time.sleep(0.2)


def test_publishing_goes_on_when_pod_identity_changes_the_principal(managed, identity, tmp_path):
    with Deployment(managed, tmp_path, 1) as deployment:
        replica = start_with(identity.pod_identity, deployment)
        assert deployment.deliver("first", batch("first"))["outcome"] == "published"
        identity.pod_session = "second"
        publish_while(lambda: identity.sessions.count("second") < 6, deployment)
        assert b"Cannot change principals" in managed.log_file(0).read_bytes()
        assert len(set(deployment.invoice_ids())) == len(deployment.read("deliveries"))
        replica.stop()


def test_a_wrong_identity_is_refused_and_a_missing_one_is_an_outage(signing_in, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another-key")
    with pytest.raises(ConfigError, match="Kafka refuses"):
        Admin(Clients(signing_in)).metadata()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(Outage, match="no AWS credentials"):
        Admin(Clients(signing_in))
    without_token = Clients(signing_in)
    with pytest.raises(Outage):
        without_token.admin()
    assert "no AWS credentials" in without_token.outage("a leader does not answer").detail


FORGETFUL = """
import gc, time
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from freightfeed.kafka.clients import Clients
from freightfeed.settings import Settings

MSKAuthTokenProvider.DEFAULT_TOKEN_EXPIRY_SECONDS = 2
clients = Clients(Settings())
gc.disable()
forgotten = [clients.admin()]
forgotten.append(forgotten)  # As an outage's traceback holds a client, until the collector runs.
del forgotten
gc.set_threshold(1)
gc.enable()
time.sleep(3)
print(len(clients.admin().list_topics(timeout=20).brokers))
"""


def test_renewing_tokens_survives_a_client_that_only_the_collector_frees(managed):
    env = os.environ | AWS | iam(managed)
    done = subprocess.run([sys.executable, "-c", FORGETFUL], env=env, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"1\n"), done.stderr


def test_a_web_identity_keeps_its_principal_through_renewals_and_outages(
    managed, identity, tmp_path
):
    with Deployment(managed, tmp_path, 1) as deployment:
        replica = start_with(identity.web_identity, deployment)
        publish_while(lambda: len(identity.sessions) < 4, deployment)
        identity.is_down = True
        wait_for(lambda: any("AWS credentials" in o["detail"] for o in replica.logs("outage")))
        managed.kill()
        identity.is_down = False
        managed.start()
        assert deployment.deliver("a", batch("a"))["outcome"] == "published"
        assert len(set(identity.sessions)) == 1
        replica.stop()
