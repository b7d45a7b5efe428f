import copy
import uuid
from decimal import Decimal
from io import BytesIO

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from fastavro import schemaless_writer

from freightfeed.avro import decoder
from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.framing import Framing, single_object_prefix
from freightfeed.avro.schema_registry import ForeignMessage, framing_for
from freightfeed.avro.schemas import load_schema
from freightfeed.settings import Settings
from freightfeed.subscriber import Decoder
from tests.harness.java_subscriber import read_invoices


def test_confluent_framing_is_a_zero_and_a_big_endian_id():
    assert Framing.confluent({"invoices": 258}).prefix("invoices") == b"\x00\x00\x00\x01\x02"


@pytest.mark.parametrize("confluent", [False, True])
def test_an_invoice_survives_either_framing(confluent, registry, invoice):
    settings = Settings(schema_registry_url=registry.url if confluent else None)
    framing = framing_for(settings, register=True)
    message = framing.encode("invoices", invoice)
    assert message.startswith(framing.prefix("invoices"))
    assert message.startswith(b"\x00" if confluent else b"\xc3\x01")
    record = Decoder(registry.url if confluent else None).decode(message)
    for name in ("invoice_id", "total_amount", "tax_amount", "ship_date", "ingested_at"):
        assert record[name] == invoice[name]


def test_an_earlier_releases_message_is_read_with_todays_defaults(monkeypatch, invoice):
    earlier = copy.deepcopy(load_schema("invoice"))
    earlier["fields"] = [field for field in earlier["fields"] if field["name"] != "shipments"]
    monkeypatch.setattr(decoder, "released_schemas", lambda: [earlier])
    body = BytesIO()
    schemaless_writer(body, earlier, invoice)
    record = TopicDecoder(Settings()).decode(
        "invoices", single_object_prefix(earlier) + body.getvalue()
    )
    assert (record["shipments"], record["record_id"]) == ([], "r1")


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda message: b"", "neither"),
        (lambda message: b'{"invoice_id": 1}', "neither"),
        (lambda message: b"\xc3\x01" + bytes(8) + message[10:], "fingerprint 0000"),
        (lambda message: b"\x00\x00\x00\x00\x01" + message[10:], "SCHEMA_REGISTRY_URL"),
        (lambda message: message[:-3], "not a complete invoice"),
        (lambda message: message + b"x", "not a complete invoice"),
    ],
)
def test_foreign_bytes_get_a_clear_error(spoil, says, invoice):
    message = Framing.single_object().encode("invoices", invoice)
    with pytest.raises(ForeignMessage, match=says):
        TopicDecoder(Settings()).decode("invoices", spoil(message))


def test_another_topics_record_is_foreign(invoice):
    with pytest.raises(ForeignMessage, match="not a complete delivery"):
        TopicDecoder(Settings()).decode(
            "deliveries", Framing.single_object().encode("invoices", invoice)
        )


@pytest.mark.parametrize("release", [None, "0.1.0"], ids=["built today", "built on 0.1.0"])
def test_java_reads_the_committed_amounts_and_dates_in_both_framings(
    cluster, registry, invoice, release
):
    invoice |= {"parties": [{"role": "seller", "name": "x"}], "extra": {"driver": "T-19"}}
    invoice["line_items"][0] |= {"rate": Decimal("0.19825"), "parts": [{"amount": Decimal(1)}]}
    topic = f"java-{uuid.uuid4().hex}"
    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
    admin.create_topics([NewTopic(topic, 1)])[topic].result()
    single = Framing.single_object()
    confluent = framing_for(Settings(schema_registry_url=registry.url), register=True)
    # Writing through the SASL listener tests that too.
    address = {"bootstrap.servers": cluster.sasl_bootstrap, **cluster.sasl_config}
    producer = Producer({**address, "transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, single.encode("invoices", {**invoice, "invoice_id": "aborted"}))
    producer.flush()
    producer.abort_transaction()
    producer.begin_transaction()
    for framing in (single, confluent):
        producer.produce(topic, framing.encode("invoices", invoice))
    producer.commit_transaction()

    expected = {
        "invoice_id": "0042-Ü",
        "record_id": "r1",
        "carrier": "DEMO",
        "total_amount": "999999999999.999999",
        "tax_amount": "-0.000001",
        "amount_due": None,
        "line_amounts": ["-128.000000", None, "0.100000"],
        "bill_date": "2026-03-04",
        "ship_date": "1969-12-31",
        "ingested_at": "2026-03-04T06:00:00.123456Z",
    }
    assert read_invoices(cluster.bootstrap, topic, 2, registry.url, release) == [expected, expected]
