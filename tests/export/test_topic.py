"""`freightfeed export`, on real Kafka."""

import io
import json
import shutil
from datetime import UTC, datetime
from decimal import Decimal

import fastavro
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from freightfeed.avro.framing import single_object_prefix
from freightfeed.avro.schemas import load_schema
from freightfeed.export import topic
from freightfeed.kafka.layout import partition_of
from freightfeed.record.avro_writer import encode_value
from tests.harness.batches import batch
from tests.harness.deployment import wait_for
from tests.harness.paged import LIMIT, MAPPING, file_of, invoice
from tests.harness.programs import CHECKOUT
from tests.harness.schema_registry import StandInRegistry
from tests.harness.tables import MONTH, OWED, csv_rows, owed, parquet_rows, without

RELEASES = sorted(path.name for path in (CHECKOUT / "schemas/released").iterdir())


def export(deployment, *arguments):
    result = deployment.cli("export", *arguments)
    assert result.status == 0, result.err
    return result


def ids(result):
    return [record["invoice_id"] for record in result.records]


def parsed(deployment, content, carrier="DEMO"):
    """A file's records, for a test to publish by itself."""
    (file := deployment.inbox / "parsed.xml").write_bytes(content)
    data = deployment.cli("parse", file, "-m", carrier, "--format", "avro").data
    return list(fastavro.reader(io.BytesIO(data)))


def message(record, schema=None):
    schema = schema or load_schema("invoice")
    return single_object_prefix(schema) + encode_value(fastavro.parse_schema(schema), record)


def publish(deployment, *values, partition=0):
    for value in values:
        deployment.producer.produce(deployment.topic("invoices"), value, partition=partition)
    assert deployment.producer.flush(60) == 0


def begin(deployment):
    options = {"bootstrap.servers": deployment.cluster.bootstrap}
    producer = Producer(options | {"transactional.id": deployment.topic("test")})
    producer.init_transactions(60)
    producer.begin_transaction()
    return producer


def expire(deployment, before):
    place = TopicPartition(deployment.topic("invoices"), 0, before)
    for answer in deployment.admin.delete_records([place]).values():
        answer.result(60)


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def test_the_month_gives_what_is_owed_after_its_first_correction_is_republished(deployment):
    shutil.copytree(MONTH / "registry/carriers", deployment.carriers, dirs_exist_ok=True)
    deployment.start()
    deliveries = {
        file.name: deployment.deliver(file.name, file.read_bytes(), file.parent.name)
        for file in sorted(MONTH.glob("inbox/*/*"))
    }
    before = csv_rows(export(deployment, "--table", "charges"))
    published = len(deployment.read("invoices"))
    correction = deliveries["05_A1_corr1.edi"]
    replay = deployment.cli("replay", "--delivery", correction["delivery_id"], "--republish")
    assert (replay.status, len(deployment.read("invoices"))) == (0, published + 1)

    result = export(deployment, "--table", "payables")
    assert (owed(csv_rows(result)), result.err) == (OWED, "0 of 12 document(s) need review.\n")
    assert csv_rows(export(deployment, "--table", "charges")) == before != []
    euro = export(deployment, "--table", "payables", "--format", "parquet", "--carrier", "EURO")
    assert owed(parquet_rows(euro)) == {"EURO EUR": 950}

    # A1 and A2 arrived before this time, and were replaced and cancelled after it.
    time = correction["arrived_at"].isoformat()
    early, late = (
        csv_rows(export(deployment, "--table", "payables", option, time))
        for option in ("--until", "--since")
    )
    assert [row["document_key"] for row in early] == ["A1", "A2", "A3", "A4"]
    assert (late[0]["document_key"], late[0]["payable_amount"]) == ("A1", "120.00")
    reversals = {r["reversal"]: (r["document_key"], r["payable_amount"]) for r in late}
    assert reversals["replaced"] == ("A1", "-100.00")
    assert reversals["cancelled"] == ("A2", "-200.00")
    assert owed(early + late) == OWED


def test_periods_that_are_paid_as_they_end_add_up_to_what_is_owed(deployment):
    shutil.copytree(MONTH / "registry/carriers", deployment.carriers, dirs_exist_ok=True)
    deployment.start()
    files, paid, since = sorted(MONTH.glob("inbox/*/*")), [], []
    for period in (files[:6], files[6:13], files[13:]):
        for file in period:
            deployment.deliver(file.name, file.read_bytes(), file.parent.name)
        end = datetime.now(UTC).isoformat()
        arguments = "--table", "payables", "--format", "parquet", *since, "--until", end
        paid.append((arguments, parquet_rows(export(deployment, *arguments))))
        since = ["--since", end]
    assert owed(row for _, rows in paid for row in rows) == OWED
    for arguments, rows in paid:
        assert parquet_rows(export(deployment, *arguments)) == rows


def test_a_period_is_refused_while_work_from_within_it_is_waiting(deployment):
    neighbour = next(n for n in "ABCDEFGH" if partition_of(n, 2) == partition_of("DEMO", 2))
    deployment.add_carrier(neighbour)
    replica = deployment.start(grace_seconds=3600)
    deployment.deliver("early", batch("early"))
    deployment.announce("late")  # It waits for its file, first on the topic and then set aside.
    wait_for(lambda: "1 item not yet done" in deployment.cli("status").out)

    def period(*more):
        now = datetime.now(UTC).isoformat()
        return deployment.cli("export", "--table", "payables", "--until", now, *more)

    on_topic = period()
    assert (on_topic.status, on_topic.out) == (2, "")
    assert "work from before --until is still waiting" in on_topic.err
    assert period("--carrier", neighbour).status == 0
    assert period("--until", on_topic.err.split()[-1]).status == 0

    deployment.announce("other", batch("other"), neighbour)
    wait_for(lambda: replica.logs("set_aside"))
    assert period("--carrier", "DEMO").err == on_topic.err

    (deployment.inbox / "late").write_bytes(batch("late"))
    wait_for(lambda: period().status == 0)
    rows = csv_rows(period("--carrier", "DEMO"))
    assert [row["document_key"] for row in rows] == ["early-0", "late-0"]


def test_the_tables_are_those_of_parse_also_after_a_republish_with_fewer_pages(deployment):
    deployment.add_carrier("PARCEL", MAPPING)
    long = invoice("b", flawed=True)
    content = file_of(invoice("a", 2), long, long, invoice(None), invoice("c", 1))
    replica = deployment.start(max_message_bytes=LIMIT)
    identity = deployment.deliver("a", content, "PARCEL")["delivery_id"]

    def compare():
        for table in ("invoices", "charges", "shipments", "payables"):
            file = deployment.cli("parse", deployment.inbox / "a", "-m", "PARCEL", "--table", table)
            rows = (csv_rows(each) for each in (file, export(deployment, "--table", table)))
            expected, actual = (without(each, "sequence", "arrived_at") for each in rows)
            assert actual == expected != []

    compare()
    pages = len(export(deployment).records)
    replica.stop()
    deployment.start(max_message_bytes=2 * LIMIT).ready()
    assert deployment.cli("replay", "--delivery", identity, "--republish").status == 0
    compare()
    result = export(deployment)
    assert 5 < len(result.records) < pages
    assert result.err == "5 invoice(s); 2 have flags, and 1 are repeats.\n"


def test_both_framings_and_every_released_schema_are_read(deployment):
    for release, record in zip(
        RELEASES, parsed(deployment, batch("old", len(RELEASES))), strict=True
    ):
        schema = json.loads((CHECKOUT / "schemas/released" / release / "invoice.avsc").read_text())
        publish(deployment, message(record, schema))
    with StandInRegistry() as registry:
        deployment.start(schema_registry_url=registry.url)
        deployment.deliver("a", batch("new"))
        assert "set FREIGHTFEED_SCHEMA_REGISTRY_URL" in deployment.cli("export").err
        deployment.env["FREIGHTFEED_SCHEMA_REGISTRY_URL"] = registry.url
        records = list(fastavro.reader(io.BytesIO(export(deployment, "--format", "avro").data)))
        rows = parquet_rows(export(deployment, "--format", "parquet", "--table", "payables"))
    old = [f"old-{number}" for number in range(len(RELEASES))]
    assert [record["invoice_id"] for record in records] == [*old, "new-0"]
    assert {row["record_id"]: row["payable_amount"] for row in rows} == {
        record["record_id"]: record["total_amount"] for record in records
    }


@pytest.mark.parametrize("step", [1, -1])
def test_the_version_read_last_counts_and_stays_in_the_window_of_the_first(deployment, step):
    kept, gone = (
        record | {"arrived_at": None, "ingested_at": day(1)}
        for record in parsed(deployment, batch("a", 2))
    )
    withdrawn = {"field": "record", "code": "withdrawn", "raw": None, "hint": ""}
    replayed = [
        kept | {"ingested_at": day(9), "total_amount": Decimal(5), "amount_due": None},
        gone | {"ingested_at": day(9), "flags": [withdrawn]},
    ]
    publish(deployment, *map(message, [kept, gone, *replayed][::step]))
    [record] = export(deployment, "--until", "2026-03-02").records
    assert (record["invoice_id"], record["total_amount"]) == ("a-0", "5.00")
    assert export(deployment, "--since", "2026-03-02").records == []
    # The first period may have been paid, so the payables put the replay in the second.
    early, late = (
        csv_rows(export(deployment, "--table", "payables", option, "2026-03-02"))
        for option in ("--until", "--since")
    )
    assert owed(early) == {"DEMO USD": kept["total_amount"] + gone["total_amount"]}
    assert owed(early + late) == {"DEMO USD": 5}


def test_it_selects_by_carrier_and_by_the_time_of_arrival(deployment):
    records = parsed(deployment, batch("DEMO", 4))
    records[3]["carrier"] = "OTHER"
    publish(deployment, *(message(r | {"arrived_at": day(n)}) for n, r in enumerate(records, 1)))
    window = "--since", "2026-03-02T01:00+01:00", "--until", "2026-03-03"
    assert ids(export(deployment, *window)) == ["DEMO-1"]
    result = export(deployment, "--carrier", "DEMO", "--carrier", "TYPO")
    assert ids(result) == ["DEMO-0", "DEMO-1", "DEMO-2"]
    assert "has no record of the carrier 'TYPO'" in result.err


def test_it_reads_no_aborted_records_and_commits_no_offsets(deployment):
    aborted, committed = map(message, parsed(deployment, batch("a", 2)))
    producer = begin(deployment)
    producer.produce(deployment.topic("invoices"), aborted, partition=0)
    producer.flush(60)
    producer.abort_transaction(60)
    publish(deployment, committed)
    assert ids(export(deployment)) == ["a-1"]
    options = {"bootstrap.servers": deployment.cluster.bootstrap}
    consumer = Consumer(options | {"group.id": deployment.topic("reader")})
    [place] = consumer.committed([TopicPartition(deployment.topic("invoices"), 0)], 60)
    consumer.close()
    assert place.offset < 0


def test_a_file_that_is_being_published_is_exported_whole(deployment, monkeypatch):
    first, *rest = map(message, parsed(deployment, batch("a", 3)))
    later = message(parsed(deployment, batch("later"))[0])
    producer, read_settled = begin(deployment), topic.read_settled
    producer.produce(deployment.topic("invoices"), first, partition=0)
    producer.flush(60)

    def commit_once_the_ends_are_fixed(*arguments):
        messages = read_settled(*arguments)
        monkeypatch.undo()
        for partition, value in enumerate(rest):
            producer.produce(deployment.topic("invoices"), value, partition=partition)
        producer.commit_transaction(60)
        publish(deployment, later)
        return messages

    monkeypatch.setattr(topic, "read_settled", commit_once_the_ends_are_fixed)
    assert ids(export(deployment)) == ["a-0", "a-1", "a-2"]


def test_a_foreign_message_leaves_no_output(deployment, tmp_path):
    publish(deployment, message(parsed(deployment, batch("a"))[0]), b"not Avro")
    (file := tmp_path / "out.csv").write_text("earlier")
    for more in (["--table", "charges"], ["--table", "payables"], ["-o", file]):
        result = deployment.cli("export", *more)
        assert (result.status, result.out) == (2, "")
        assert "partition 0, offset 1" in result.err
    assert file.read_text() == "earlier"


def test_expired_records_bring_a_warning_and_half_an_invoice_is_never_written(deployment):
    deployment.add_carrier("PARCEL", MAPPING)
    deployment.env["FREIGHTFEED_MAX_MESSAGE_BYTES"] = str(LIMIT)
    pages = [r | {"arrived_at": day(1)} for r in parsed(deployment, file_of(invoice()), "PARCEL")]
    publish(deployment, *map(message, pages + parsed(deployment, batch("a"))))
    expire(deployment, before=1)
    result = deployment.cli("export", "--table", "charges")
    assert (result.status, result.out) == (1, "")
    assert "give a --since later than 2026-03-01" in result.err
    result = export(deployment, "--since", "2026-03-02")
    assert (ids(result), "Kafka has deleted the oldest" in result.err) == (["a-0"], True)


def test_a_periods_payables_are_refused_once_records_have_expired(deployment):
    first = parsed(deployment, batch("a"))[0] | {"ingested_at": day(1)}
    publish(deployment, message(first), message(first | {"ingested_at": day(9)}))
    expire(deployment, before=1)
    result = deployment.cli("export", "--table", "payables", "--since", "2026-03-05")
    assert (result.status, result.out, "export without --since" in result.err) == (2, "", True)
    assert len(csv_rows(export(deployment, "--table", "payables"))) == 1


def test_an_empty_topic_gives_a_table_without_rows(deployment):
    assert parquet_rows(export(deployment, "--format", "parquet", "--table", "payables")) == []
    assert export(deployment, "--table", "charges").out.startswith('"record_id"')


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--since", "March"], "is not a time"),
        (["--since", "0001-01-01T00:00+05:00"], "is not a time"),
        (["--since", "2026-03-02", "--until", "2026-03-01"], "must be earlier"),
        (["--table", "payables", "--until", "2999-01-01"], "is in the future"),
        (["--table", "payables", "--format", "avro"], "--table goes with"),
    ],
)
def test_a_mistake_is_a_message_and_status_2(deployment, arguments, problem):
    result = deployment.cli("export", *arguments)
    assert (result.status, problem in result.err) == (2, True)
