"""SASL over TLS, the Schema Registry and secrets, with the running service."""

import base64
import hashlib

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource

from freightfeed.errors import ConfigError, Outage
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients
from freightfeed.settings import Settings
from tests.harness.batches import batch
from tests.harness.deployment import Deployment, wait_for
from tests.harness.proxy import SASL_AUTHENTICATE, SASL_HANDSHAKE, DroppingProxy
from tests.harness.schema_registry import StandInRegistry


def use_sasl(deployment):
    deployment.env["FREIGHTFEED_BOOTSTRAP_SERVERS"] = deployment.cluster.sasl_bootstrap
    for name, value in deployment.cluster.sasl_config.items():
        deployment.env[f"FREIGHTFEED_KAFKA__{name.upper().replace('.', '_')}"] = value


def test_with_sasl_and_a_schema_registry_no_secret_gets_out(deployment):
    use_sasl(deployment)
    login = base64.b64encode(b"user:registry-secret").decode()
    with StandInRegistry(f"Basic {login}") as registry:
        url = registry.url.replace("://", "://user:registry-secret@")
        deployment.env["FREIGHTFEED_SCHEMA_REGISTRY_URL"] = url
        registry.stop()
        replica = deployment.start()
        wait_for(lambda: replica.metric("retries_total", dependency="schema_registry"))
        assert "schema_registry is unavailable" in replica.get("/readyz")[1]
        registry.start()

        deployment.announce("user", uri="s3://key:uri-secret@inbox/a.xml")
        deployment.announce("query", uri="s3://inbox/a.xml?X-Amz-Signature=uri-secret")
        deployment.send(b'{"uri": "s3://key:uri-secret@inbox/a.xml"')
        (deployment.inbox / "a.xml").write_bytes(
            batch("a").replace(b"<Header>", b"<Header><Key>file-secret</Key>")
        )
        assert deployment.cli("submit", deployment.inbox / "a.xml", "--carrier", "DEMO").status == 0
        wait_for(lambda: len(deployment.read("deliveries")) == 4)

        [schema_id] = registry.subjects[deployment.topic("invoices-value")]
        assert deployment.read("invoices")[0]["_message"].value()[:5] == schema_id.to_bytes(5)
        assert deployment.cli("tail", "invoices").records[0]["invoice_id"] == "a-0"
        shown = [deployment.cli("tail", name).out for name in ("deliveries", "quarantine")]
        shown += [deployment.cli("status", "--json").out, replica.get("/metrics")[1]]
        replica.stop()
    everything = "".join([*shown, replica.log_file.read_text()])
    assert "source_not_allowed" in everything
    for secret in ("-secret", login, deployment.cluster.sasl_password):
        assert secret not in everything


def test_a_wrong_password_stops_the_service_and_is_not_shown(deployment):
    use_sasl(deployment)
    replica = deployment.start(kafka__sasl_password="wrong-secret")
    assert replica.process.wait(60) == 2
    assert "Authentication failed" in replica.logs("stopped")[0]["detail"]
    assert "wrong-secret" not in replica.log_file.read_text()


@pytest.mark.parametrize("request_key", [SASL_HANDSHAKE, SASL_AUTHENTICATE])
def test_a_connection_that_drops_while_signing_in_is_an_outage(cluster, request_key):
    properties = cluster.sasl_config | {"security.protocol": "SASL_PLAINTEXT"}
    with DroppingProxy(cluster.sasl_bootstrap_without_tls, request_key) as proxy:
        admin = Admin(Clients(Settings(bootstrap_servers=proxy.address, kafka=properties)))
        with pytest.raises(Outage):
            admin.metadata()
        assert proxy.dropped
        proxy.drops = None
        assert admin.metadata().brokers


def test_a_refusal_that_is_over_does_not_explain_a_later_time_out(cluster):
    admin = Admin(Clients(Settings(bootstrap_servers=cluster.bootstrap)))
    admin.clients._note(KafkaError(KafkaError.SASL_AUTHENTICATION_FAILED))
    admin.metadata()
    with pytest.raises(Outage), admin.errors():
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))


def test_consumers_keep_the_classic_protocol_whatever_the_default_becomes(monkeypatch):
    monkeypatch.setattr("freightfeed.kafka.clients.Consumer", dict)
    assert Clients(Settings()).consumer("worker")["group.protocol"] == "classic"


def test_topics_of_kafkas_default_size_serve_a_lower_message_limit(cluster, tmp_path):
    deployment = Deployment(cluster, tmp_path)
    deployment.env["FREIGHTFEED_MAX_MESSAGE_BYTES"] = str(limit := 1024 * 1024 - 65536)
    with deployment:
        topic = ConfigResource("topic", deployment.topic("invoices"))
        config = deployment.admin.describe_configs([topic])[topic].result()
        assert config["max.message.bytes"].value == "1048576"
        deployment.start()
        noise = hashlib.shake_128().hexdigest((limit - 8000) // 2).encode()
        largest = batch("a", 3).replace(b"Linehaul", noise, 1)
        assert deployment.deliver("a", largest, audit_trace_id="\U0001f69a" * 1024)["records"] == 3
        assert len(deployment.invoice_ids()) == 3


def test_an_incompatible_schema_stops_the_service(deployment):
    with StandInRegistry() as registry:
        field = {"name": "invoice_id", "type": "long"}
        other = {"type": "record", "name": "freightfeed.Invoice", "fields": [field]}
        registry.add(deployment.topic("invoices-value"), other)
        replica = deployment.start(schema_registry_url=registry.url)
        assert replica.process.wait(60) == 2
    assert "compatible" in replica.logs("stopped")[0]["detail"]


@pytest.mark.parametrize("name", ["acks", "isolation_level", "enable_auto_commit"])
def test_settings_cannot_undo_the_guarantees(name):
    with pytest.raises(ConfigError, match="itself"):
        Clients(Settings(kafka={name: "1"}))
