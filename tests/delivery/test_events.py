import base64
import json
import re
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from urllib.parse import quote_plus

import fastavro
import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from freightfeed.avro.schemas import load_schema
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.events import MAX_EVENT_BYTES, read_event

PATTERN = re.compile(r"^(?P<carrier>[^/]+)/")
PLAIN = {"uri": "s3://inbox/DEMO/a.xml", "carrier": "DEMO"}
SCHEMA_FILE = Path(__file__).parents[2] / "schemas" / "arrival.schema.json"
ARRIVAL_AVRO = next(f for f in load_schema("delivery")["fields"] if f["name"] == "arrival")["type"]


def encode(document):
    return document if isinstance(document, bytes | None) else json.dumps(document).encode()


def read(document):
    return read_event(encode(document), PATTERN)


def record(key="DEMO/a.xml", name="ObjectCreated:Put", **stored):
    return {
        "eventName": name,
        "eventTime": "2026-03-04T06:00:00.000Z",
        "s3": {"bucket": {"name": "inbox"}, "object": {"key": key, **stored}},
    }


def cloud_event(**data):
    return {"specversion": "1.0", "id": "1", "source": "gateway", "type": "arrived", **data}


def event_bridge(key="DEMO/a.xml", kind="Object Created", **stored):
    detail = {"version": "0", "bucket": {"name": "inbox"}, "object": {"key": key, **stored}}
    return {
        "source": "aws.s3",
        "detail-type": kind,
        "time": "2026-03-04T06:00:00Z",
        "detail": detail,
    }


def sns(message, kind="Notification"):
    return {
        "Type": kind,
        "MessageId": "1",
        "TopicArn": "arn:aws:sns:us-east-1:111122223333:inbox",
        "Message": json.dumps(message),
        "UnsubscribeURL": "https://sns.example/?Action=Unsubscribe&SubscriptionArn=hunter2",
    }


def sqs(body):
    return {"MessageId": "1", "ReceiptHandle": "r", "Body": json.dumps(body)}


def in_base64(document):
    return base64.b64encode(encode(document)).decode()


def connect(kind, payload):
    return {"schema": {"type": kind, "optional": False}, "payload": payload}


def pub_sub(data, **attributes):
    return {"messageId": "1", "attributes": attributes, "data": in_base64(data)}


def piped(body):
    return {"messageId": "1", "eventSource": "aws:sqs", "body": json.dumps(body)}


ENVELOPES = [
    lambda data: data,
    lambda data: cloud_event(data=data),
    sns,
    sqs,
    lambda data: sqs(sns(data)),
    lambda data: {"Records": [piped(sns(data))]},
    lambda data: {"Records": [{"EventSource": "aws:sns", "Sns": sns(data)}]},
    lambda data: {"source": "gateway", "detail-type": "arrived", "detail": data},
    json.dumps,
    in_base64,
    lambda data: [data],
    lambda data: json.dumps([cloud_event(data_base64=in_base64(data))]),
    lambda data: connect("struct", data),
    lambda data: connect("string", json.dumps(sqs(data))),
    lambda data: connect("bytes", in_base64(data)),
    lambda data: {"message": pub_sub(data), "subscription": "projects/p/subscriptions/s"},
    lambda data: {"receivedMessages": [{"ackId": "a", "message": pub_sub(data)}]},
    lambda data: connect("struct", {"message": in_base64(data), "origin": "gateway"}),
    lambda data: [{"eventType": "arrived", "dataVersion": "1", "data": data}],
]


@pytest.mark.parametrize(
    "document",
    [
        PLAIN,
        b"\xef\xbb\xbf" + encode(PLAIN),
        {"uri": PLAIN["uri"], "scac": "DEMO"},
        {**PLAIN, "scac": "ELSE", "unknown": [1]},
        {**PLAIN, "carrier": "", "scac": "DEMO"},
        {**PLAIN, "sha256": "", "size": "", "arrived_at": "", "etag": None},
        cloud_event(data=PLAIN),
        cloud_event(data=json.dumps(PLAIN)),
        cloud_event(data_base64=base64.b64encode(encode(PLAIN)).decode()),
    ],
)
def test_each_form_gives_the_arrival_and_keeps_its_bytes(document):
    [announcement] = read(document)
    assert (announcement.arrival, announcement.problem) == (Arrival(**PLAIN), None)
    assert announcement.event == encode(document)


@pytest.mark.parametrize("name", ["ObjectCreated:Put", "s3:ObjectCreated:CompleteMultipartUpload"])
@pytest.mark.parametrize("wrap", ENVELOPES)
def test_a_notification_gives_the_object_with_its_key_decoded_once(name, wrap):
    created = record("DEMO%2Fa+b%2B%2541%C3%A9.xml", name, size=0, eTag="e", versionId="v")
    [announcement] = read(wrap({"Records": [created]}))
    assert announcement.arrival == Arrival(
        uri="s3://inbox/DEMO/a b+%41é.xml",
        carrier="DEMO",
        size=0,
        etag="e",
        version="v",
        arrived_at=datetime(2026, 3, 4, 6, tzinfo=UTC),
    )


@pytest.mark.parametrize("wrap", ENVELOPES)
def test_an_event_bridge_key_is_not_decoded(wrap):
    created = event_bridge("DEMO/a b+%41é.xml", size=5, etag="e", **{"version-id": "v"})
    [announcement] = read(wrap(created))
    assert announcement.arrival == Arrival(
        uri="s3://inbox/DEMO/a b+%41é.xml",
        carrier="DEMO",
        size=5,
        etag="e",
        version="v",
        arrived_at=datetime(2026, 3, 4, 6, tzinfo=UTC),
    )


@pytest.mark.parametrize("key", ["DEMO/a?b=c&d=e.xml", "DEMO/#1.xml", "DEMO/a::b.xml"])
def test_an_odd_key_is_literal_in_each_form_of_event(key):
    uri = f"s3://inbox/{key}"
    for event in ({**PLAIN, "uri": uri}, {"Records": [record(quote_plus(key))]}, event_bridge(key)):
        [announcement] = read(event)
        assert (announcement.arrival.uri, announcement.event) == (uri, encode(event))


@pytest.mark.parametrize("wrap", ENVELOPES)
def test_no_envelope_hides_a_credential(wrap):
    [announcement] = read(wrap({**PLAIN, "uri": "s3://inbox/a.xml?X-Amz-Signature=hunter2"}))
    assert announcement.arrival.uri == "s3://inbox/a.xml?X-Amz-Signature=***"
    assert announcement.event == encode(wrap({**PLAIN, "uri": announcement.arrival.uri})) or (
        b"UnsubscribeURL" in announcement.event and b"hunter2" not in announcement.event
    )


def test_the_null_version_is_no_version():
    assert read({"Records": [record(versionId="null")]})[0].arrival.version is None


@pytest.mark.parametrize(
    "document",
    [
        {"Service": "Amazon S3", "Event": "s3:TestEvent"},
        {"Records": [record(name="ObjectRemoved:Delete")]},
        {"Records": [record(name="s3:ObjectCreated:PutTagging")]},
        {"Records": [record("DEMO%2F")]},
        sns({"Service": "Amazon S3", "Event": "s3:TestEvent"}),
        sns("Visit the URL.", "SubscriptionConfirmation"),
        event_bridge(kind="Object Deleted"),
        event_bridge("DEMO/"),
        event_bridge(kind="Object Restore Completed"),
        {"Records": [record(name="LifecycleTransition"), record(name="s3:ObjectAccessed:Get")]},
    ],
)
def test_some_notifications_announce_nothing(document):
    assert read(document) == []


def test_each_record_stands_alone_with_its_own_event():
    records = [record(), record("no-carrier.xml"), record("DEMO/"), record("ACME/b.xml")]
    first, bad, last = read({"Records": records})
    assert (first.arrival.carrier, bad.arrival, last.arrival.carrier) == ("DEMO", None, "ACME")
    assert json.loads(bad.event) == {"Records": [records[1]]}
    assert read(last.event) == [last]


def test_each_item_of_an_array_stands_alone_with_its_own_event():
    first, bad, last = read([PLAIN, {"name": "a"}, cloud_event(data={**PLAIN, "carrier": "ACME"})])
    assert (first.arrival.carrier, bad.arrival, last.arrival.carrier) == ("DEMO", None, "ACME")
    assert [read(each.event) for each in (first, bad, last)] == [[first], [bad], [last]]


@pytest.mark.parametrize(
    ("document", "says"),
    [
        (None, "empty"),
        (b"hunter2", "not JSON"),
        (b"\xffhunter2", "not UTF-8"),
        ([5], "not a JSON object"),
        ("hunter2", "not JSON"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b'{"size": %s}' % (b"9" * 5000), "too long", id="long number"),
        ({"carrier": "hunter2"}, "has no uri"),
        ({"uri": "hunter2"}, "carrier: Field required"),
        ({**PLAIN, "sha256": "hunter2"}, "sha256"),
        ({**PLAIN, "size": 2**63}, "size"),
        ({**PLAIN, "size": True}, "size"),
        ({**PLAIN, "etag": "hunter2\ud800"}, "etag"),
        ({**PLAIN, "arrived_at": 20260304}, "arrived_at"),
        ({**PLAIN, "arrived_at": "2026-03-04T06:00:00"}, "arrived_at"),
        ({**PLAIN, "arrived_at": "9999-12-31T23:00:00-05:00"}, "out of range"),
        (cloud_event(), "no known kind"),
        (cloud_event(data_base64="é"), "data_base64 is not JSON"),
        (sns("hunter2"), "Message is not JSON"),
        (sqs(sqs(sqs(sqs(sqs(PLAIN))))), "more than 4 envelopes"),
        (event_bridge(None), "lacks detail.object.key"),
        (event_bridge("hunter2"), "KEY_PATTERN"),
        ({"Records": "hunter2"}, "not a list"),
        ({"Records": [{}] * 10_001}, "at most"),
        ({"Records": [{}]}, "no known kind"),
        (
            {"Records": [{"eventSource": "s3.amazonaws.com", "eventName": "PutObject"}]},
            "CloudTrail",
        ),
        (event_bridge(kind="AWS API Call via CloudTrail"), "CloudTrail"),
        ({"Records": [record(name="hunter2:Put")]}, "not one that is known"),
        (connect("string", None), "no known kind"),
        ({"Records": [record("hunter2")]}, "KEY_PATTERN"),
        ({"Records": [record("DEMO/%FF")]}, "UTF-8"),
    ],
)
def test_a_bad_event_says_why_and_quotes_no_value(document, says):
    [announcement] = read(document)
    assert announcement.arrival is None
    assert says in announcement.problem
    assert "hunter2" not in announcement.problem


def test_credentials_reach_neither_the_arrival_nor_the_kept_event():
    [announcement] = read({**PLAIN, "uri": "s3://key:hunter2@inbox/a.xml"})
    assert announcement.arrival.uri == "s3://***@inbox/a.xml"
    assert "hunter2" not in repr(announcement)


def test_a_long_event_is_cut_after_it_is_masked():
    event = b" " * (MAX_EVENT_BYTES - 16) + b"s3://key:hunter2@inbox/a.xml" + b" " * 100
    [announcement] = read(event)
    assert len(announcement.event) == MAX_EVENT_BYTES
    assert announcement.event.endswith(b"s3://***@inbox/a")


AWKWARD = ["", "\0", "\ud800", "\udc80", "s3://a:b@c/?d=e", "DEMO/%ff", "\\", '"', "{", "a" * 64]
TEXT = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=3).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)
TIMES = st.builds(
    "{}{}".format,
    st.sampled_from(["0000-01-01T00:00:00", "0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"])
    | st.datetimes().map(datetime.isoformat),
    st.sampled_from(["Z", "+23:59", "-23:59", ""]),
)
ARRIVALS = st.fixed_dictionaries(
    {"uri": TEXT, "carrier": TEXT},
    optional={"size": st.integers(), "arrived_at": TIMES, "audit_trace_id": TEXT},
) | st.dictionaries(st.sampled_from([*Arrival.model_fields, "scac", "Records", "Event"]), JSON)
RECORDS = st.builds(record, TEXT.map("DEMO/{}".format) | JSON, size=JSON, eTag=TEXT) | JSON
BODIES = ARRIVALS | st.fixed_dictionaries({"Records": st.lists(RECORDS, max_size=3)})
EVENTS = st.one_of(
    ARRIVALS,
    BODIES,
    st.builds(cloud_event, data=BODIES | JSON),
    st.builds(lambda wrap, body: wrap(body), st.sampled_from(ENVELOPES), BODIES | JSON),
    st.builds(event_bridge, TEXT.map("DEMO/{}".format) | JSON, size=JSON, etag=JSON),
    st.builds(
        cloud_event, data_base64=TEXT | BODIES.map(lambda b: base64.b64encode(encode(b)).decode())
    ),
).map(encode)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(EVENTS | st.binary() | st.builds(lambda e, n: e[:n], EVENTS, st.integers(0, 80)))
@example(encode({**PLAIN, "arrived_at": "0001-01-01T00:00:00Z"}))
@example(encode({**PLAIN, "arrived_at": "9999-12-31T23:59:59.999999Z", "size": 2**63 - 1}))
@example(b'{"Records": [1, %s%s]}' % (b"[" * 950, b"]" * 950))
def test_any_bytes_give_announcements_that_can_be_encoded(event):
    for announcement in read(event):
        arrival = announcement.arrival
        assert len(announcement.event) <= MAX_EVENT_BYTES
        if arrival is None:
            assert announcement.problem.encode()
            continue
        assert announcement.problem is None
        assert Arrival.model_validate_json(arrival.model_dump_json()) == arrival
        body = BytesIO()
        fastavro.schemaless_writer(body, ARRIVAL_AVRO, arrival.model_dump())
        body.seek(0)
        assert fastavro.schemaless_reader(body, ARRIVAL_AVRO) == arrival.model_dump()


def arrival_json_schema():
    """The content of schemas/arrival.schema.json."""
    schema = Arrival.model_json_schema()
    scac = {"title": "SCAC", "description": "The carrier id, when `carrier` is absent."}
    schema["properties"]["scac"] = schema["properties"]["carrier"] | scac
    schema["required"].remove("carrier")
    schema["anyOf"] = [{"required": ["carrier"]}, {"required": ["scac"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def test_the_published_json_schema_is_the_models():
    expected = arrival_json_schema()
    assert json.loads(SCHEMA_FILE.read_text()) == expected, json.dumps(expected, indent=2)


def test_the_json_schema_wants_a_carrier_or_a_scac():
    validator = jsonschema.Draft202012Validator(arrival_json_schema())
    assert validator.is_valid(PLAIN)
    assert validator.is_valid({"uri": "/a.xml", "scac": "DEMO"})
    assert not validator.is_valid({"uri": "/a.xml"})
