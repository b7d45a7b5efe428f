import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.delivery.arrivals.redaction import carries_credentials, redact, redact_event

URI = "s3://key:hunter2@inbox/a.xml"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (URI, "s3://***@inbox/a.xml"),
        ("s3://key:hun/ter+2@inbox/a.xml", "s3://***@inbox/a.xml"),
        ("s3://key://hunter2@inbox/a.xml", "s3://***@inbox/a.xml"),
        ("s3://key:12/hunter2@inbox/a.xml", "s3://***@inbox/a.xml"),
        ("sftp://ann:h@un/t@er2@host:22/a.xml", "sftp://***@host:22/a.xml"),
        ("sftp://ann@example.com:hun/ter2@host/a", "sftp://***@host/a"),
        ('sftp://ann:hun "ter2@host/a', "sftp://***@host/a"),
        ("https://token@host/a@b.xml", "https://***@host/a@b.xml"),
        ("abfs://box:hunter2@account/a", "abfs://***@account/a"),
        ("https://host/a b.xml?sig=hunter2==&x&se=1", "https://host/a b.xml?sig=***&x&se=***"),
        ("https://host/a?to=https://b/&sig=hunter2", "https://host/a?to=***&sig=***"),
        ("s3://inbox/a?v=1&X-Amz-Signature=hunter2", "s3://inbox/a?v=***&X-Amz-Signature=***"),
        ("s3://inbox/a?AWSAccessKeyId=hunter2", "s3://inbox/a?AWSAccessKeyId=***"),
        ("abfs://box/a?sv=1&sig=hunter2", "abfs://box/a?sv=***&sig=***"),
        ("sftp://host/a?password=hunter2", "sftp://host/a?password=***"),
        ("s3://inbox/a?X-Amz-Security-Token=hunter2", "s3://inbox/a?X-Amz-Security-Token=***"),
        ("gs://inbox/a?access_token=hunter2", "gs://inbox/a?access_token=***"),
        ("ftp://host/a?token=hunter2", "ftp://host/a?token=***"),
        ("s3://inbox?x=hunter2", "s3://inbox?x=***"),
        ("https://host/s3://inbox/a?x=hunter2", "https://host/s3://inbox/a?x=***"),
        ("news3://host/a?x=hunter2", "news3://host/a?x=***"),
        ("sftp://ann:hun?t=er2@host/a", "sftp://***"),
        (f"zip://a.xml::{URI}", "zip://***@inbox/a.xml"),
        (f"no {URI} nor\nftp://a:b@c/ either", "no s3://***@inbox/a.xml nor\nftp://***@c/ either"),
    ],
)
def test_credentials_are_masked_and_stay_recognisable(text, masked):
    assert redact(text) == masked
    assert redact(masked) == masked
    assert carries_credentials(text)


@pytest.mark.parametrize(
    "text",
    [
        "s3://inbox/ann@example.com/06:00@a.xml",
        "abfss://box@account.dfs.core.windows.net/a@b.xml",
        "WASB://box@account/a.xml",
        "http://127.0.0.1:9000/a@b.xml",
        "http://[::1]:9000/a@b.xml",
        "file:///inbox/a:b@c.xml",
        "/inbox/what?a=b.xml",
        "s3://inbox/what?.xml",
        "S3://inbox/a?design=1&b=c#d::e@f.xml",
        "s3://inbox/DEMO/export?token=7f3c&auth=1.xml",
        "sftp://host:22/a?b=c.xml",
        "see 'http://host:8081', or write to ann@example.com",
    ],
)
def test_a_uri_without_credentials_is_left_alone(text):
    assert redact(text) == text
    assert not carries_credentials(text)


@settings(derandomize=True, deadline=None)
@given(st.text("Z/@:?=&#+%\\'[]", min_size=1))
def test_no_part_of_any_password_is_left(password):
    assert "Z" not in redact(f"s3://key:{password}@inbox/a.xml")


@pytest.mark.parametrize("unit", ["://", "a://b:", "://a:b@", "?", "?=", '"', '\\"', ":1", "[:"])
def test_a_long_hostile_text_is_masked_to_its_end(unit):
    # Quadratic time on this input would outlast the test run's timeout.
    text = f"x://{unit * 200_000}\n{URI}"
    assert redact(text).endswith("\ns3://***@inbox/a.xml")
    assert b"hunter2" not in redact_event(text.encode())


ESCAPED = r'{"uri": "s3:\/\/key:hunter2\u0040inbox\/a.xml"}'


@pytest.mark.parametrize(
    "event",
    [
        ESCAPED.encode(),
        ESCAPED.encode()[:-4],
        ESCAPED.encode()[2:],
        ESCAPED.encode("utf-16"),
        json.dumps({"data": ESCAPED}).encode(),
        json.dumps({URI: 1}).encode(),
        rb'{"uri": "https://host/a?x=1\u0026sig\u003dhunter2"}',
        b'{"uri": "sftp://ann:hunter2"x@host/a"}',
        b'\xff sftp://ann:a"hunter2@host/a',
    ],
)
def test_an_events_spelling_hides_no_credential(event):
    masked = redact_event(event)
    assert b"hunter2" not in masked.replace(b"\0", b"")
    assert b"***" in masked


def test_base64_data_is_masked_inside():
    event = json.dumps({"data_base64": base64.b64encode(ESCAPED.encode()).decode()})
    data = base64.b64decode(json.loads(redact_event(event.encode()))["data_base64"])
    assert json.loads(data) == {"uri": "s3://***@inbox/a.xml"}


def test_the_rest_of_an_event_keeps_its_bytes():
    event = rb'{ "a":"http:\/\/h:x","uri":"%s","by":"ann@example.com \u00e9"}'
    assert redact_event(event % URI.encode()) == event % b"s3://***@inbox/a.xml"
