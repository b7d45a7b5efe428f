import base64
import json
import socket
import ssl
import traceback

import pytest

from freightfeed.avro import schema_registry
from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage, SchemaRegistry, framing_for
from freightfeed.errors import ConfigError, Outage
from freightfeed.settings import Settings
from tests.harness import programs
from tests.harness.schema_registry import StandInRegistry

SECRET = "hunter2"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}/@".encode()).decode()


def connect(url, register=True, **options):
    options = {f"schema_registry_{name}": value for name, value in options.items()}
    return framing_for(Settings(schema_registry_url=url, **options), register=register)


def test_schemas_are_registered_under_their_topics_subjects(registry):
    settings = Settings(schema_registry_url=registry.url + "/", topic_prefix="acme")
    framing = framing_for(settings, register=True)
    topics = ["invoices", "shape-changes", "deliveries", "quarantine"]
    assert registry.subjects == {
        f"acme.{topic}-value": [int.from_bytes(framing.prefix(topic)[1:], "big")]
        for topic in topics
    }


def test_looking_up_registers_nothing_and_names_what_is_missing(registry):
    with pytest.raises(ConfigError, match=r"lacks .* freight\.invoices-value"):
        connect(registry.url, register=False)
    assert registry.subjects == {}
    registered = connect(registry.url)
    assert connect(registry.url, register=False).prefix("invoices") == registered.prefix("invoices")


def test_an_incompatible_schema_stops_with_the_subject_and_the_cause(registry):
    registry.add("freight.invoices-value", {"type": "record", "name": "Invoice", "fields": []})
    with pytest.raises(ConfigError, match=r"incompatible.*freight\.invoices-value.*record_id"):
        connect(registry.url)


@pytest.mark.parametrize(
    ("header", "userinfo", "options"),
    [
        (BASIC, "", {"username": "ann", "password": f"{SECRET}/@"}),
        (BASIC, f"ann:{SECRET}%2F%40@", {}),
        (f"Bearer {SECRET}", "", {"token": f"{SECRET}\n"}),
    ],
)
def test_credentials_are_sent(header, userinfo, options):
    with StandInRegistry(header) as registry:
        connect(registry.url.replace("//", f"//{userinfo}"), **options)
        assert len(registry.subjects) == 4


def test_confluent_clouds_cluster_and_identity_pool_go_with_the_token(registry):
    connect(registry.url, token=SECRET, cluster="lsrc-1", identity_pool="pool-1")
    sent = map(registry.last_headers.get, ("target-sr-cluster", "Confluent-Identity-Pool-Id"))
    assert list(sent) == ["lsrc-1", "pool-1"]


@pytest.mark.parametrize(
    ("url", "options", "says"),
    [
        ("http://{host}", {}, "refused the credentials"),
        (f"http://ann:{SECRET}@{{host}}", {}, "refused the credentials"),
        (f"http://ann:{SECRET}/x@{{host}}", {}, "percent-encoded"),
        (f"http://{{host}}/{SECRET}@x", {}, "percent-encoded"),
        (f"ann:{SECRET}@{{host}}", {}, "must read http"),
        ("http://{host}/a b", {}, "character"),
        ("http://{host}", {"token": f"{SECRET}\nx"}, "one line"),
        ("http://{host}", {"token": SECRET, "username": "ann"}, "not both"),
        ("http://{host}", {"password": SECRET}, "password needs"),
        ("http://{host}", {"ca_file": "/no/such.pem"}, "CA_FILE"),
    ],
)
def test_a_wrong_setting_is_explained_without_its_secret(url, options, says):
    with StandInRegistry(BASIC) as registry, pytest.raises(ConfigError, match=says) as caught:
        connect(url.format(host=registry.url.removeprefix("http://")), **options)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(status, registry):
    with StandInRegistry() as elsewhere:
        registry.canned = (status, {"Location": elsewhere.url}, b"")
        with pytest.raises(ConfigError, match="redirects"):
            connect(registry.url, token=SECRET)
        assert elsewhere.requests == []


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_an_overloaded_registry_is_an_outage(status, registry):
    registry.canned = (status, {}, b"<html>")
    with pytest.raises(Outage, match=f"schema_registry .* {status}"):
        connect(registry.url)
    assert len(registry.requests) == 1


def test_a_silent_registry_is_an_outage(monkeypatch):
    monkeypatch.setattr(schema_registry, "_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Outage):
        connect(f"http://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://127.0.0.1:0", "http:///path"])
def test_a_url_that_cannot_work_is_refused_before_any_call(url):
    with pytest.raises(ConfigError, match="must read http"):
        SchemaRegistry(Settings(schema_registry_url=url))


def test_a_registrys_own_words_are_quoted_and_cut_short(registry):
    answer = {"error_code": 409, "message": "\x1b[2J" + "x" * 5000}
    registry.canned = (409, {}, json.dumps(answer).encode())
    with pytest.raises(ConfigError, match="incompatible") as caught:
        connect(registry.url)
    assert str(caught.value).isprintable() and len(str(caught.value)) < 1200


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, b"<html>"),
        (200, b"[1]"),
        (200, b'{"id": "1"}'),
        (200, b'{"id": -1}'),
        (200, b'{"id": 2147483648}'),
        (404, b""),
    ],
)
def test_a_server_that_is_no_registry_is_a_wrong_setting(status, body, registry):
    registry.canned = (status, {}, body)
    with pytest.raises(ConfigError, match="does not answer as a Schema Registry"):
        connect(registry.url)


def test_a_stopped_registry_is_an_outage_until_it_is_back(registry):
    before = connect(registry.url).prefix("invoices")
    registry.stop()
    with pytest.raises(Outage):
        connect(registry.url)
    registry.start()
    assert connect(registry.url).prefix("invoices") == before


def test_the_decoder_asks_once_for_each_id_and_names_an_unknown_one(registry, invoice):
    message = connect(registry.url).encode("invoices", invoice)
    decoder = TopicDecoder(Settings(schema_registry_url=registry.url))
    registry.requests.clear()
    assert decoder.decode("invoices", message) == decoder.decode("invoices", message)
    assert len(registry.requests) == 1
    with pytest.raises(ForeignMessage, match="id 7"):
        decoder.decode("invoices", b"\x00\x00\x00\x00\x07" + message[5:])


def test_a_schema_that_is_not_avro_and_half_an_id_are_foreign(registry):
    decoder = TopicDecoder(Settings(schema_registry_url=registry.url))
    schema_id = registry.add("other-value", {"type": "object"})
    with pytest.raises(ForeignMessage, match="is not Avro"):
        decoder.decode("invoices", b"\x00" + schema_id.to_bytes(4, "big"))
    with pytest.raises(ForeignMessage, match="neither"):
        decoder.decode("invoices", b"\x00\x00\x01")


def test_a_certificate_is_trusted_only_by_the_ca_file_or_the_system(tmp_path, monkeypatch):
    programs.require("openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    programs.run([*request, *names, "-keyout", key, "-out", certificate])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with StandInRegistry(tls=tls) as registry:
        with pytest.raises(ConfigError, match="not trusted"):
            connect(registry.url)
        connect(registry.url, ca_file=certificate)
        assert len(registry.subjects) == 4
        system = ssl.get_default_verify_paths()._replace(cafile=str(certificate))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: system)
        assert connect(registry.url, register=False).prefix("invoices")
