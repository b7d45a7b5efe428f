"""Google Cloud Storage's and Azure Blob Storage's notifications, as their makers document them."""

import base64
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.events import read_event
from tests.harness.notifications import TIME, blob_event, google_attributes

KEY = "DEMO/a b+%41é.xml"
WHEN = datetime(2026, 3, 4, 6, tzinfo=UTC)
OBJECT = {"kind": "storage#object", "bucket": "inbox", "name": KEY, "size": "5", "etag": "CK=="}
OBJECT |= {"generation": "17", "metageneration": "1", "timeCreated": TIME}
DATA = base64.b64encode(json.dumps(OBJECT).encode()).decode()
PUB_SUB_FORMS = [
    lambda a: {"attributes": a, "data": DATA, "messageId": "1"},
    lambda a: {"attributes": a | {"payloadFormat": "NONE"}, "messageId": "1"},
    lambda a: {"message": {"attributes": a, "data": DATA}, "subscription": "s"},
    lambda a: {"schema": {"type": "struct"}, "payload": {"message": DATA, **a}},
    lambda a: {"message": DATA, **a},
]


def read(document, *roots):
    return read_event(json.dumps(document).encode(), re.compile("^(?P<carrier>[^/]+)/"), (), roots)


def eventarc(kind):
    return {"specversion": "1.0", "type": f"google.cloud.storage.object.v1.{kind}", "data": OBJECT}


def as_cloud_event(event):
    names = {"eventType": "type", "topic": "source", "eventTime": "time"}
    return {names.get(key, key): value for key, value in event.items()} | {"specversion": "1.0"}


@pytest.mark.parametrize("form", PUB_SUB_FORMS)
def test_pub_sub_announces_only_a_finalized_generation(form):
    [found] = read(form(google_attributes(KEY, "17")))
    expected = Arrival(uri=f"gs://inbox/{KEY}", carrier="DEMO", version="17", arrived_at=WHEN)
    assert found.arrival == expected
    for kind in ("OBJECT_DELETE", "OBJECT_ARCHIVE", "OBJECT_METADATA_UPDATE"):
        assert read(form(google_attributes(KEY, "17", kind))) == []
    assert "not one that is known" in read(form(google_attributes(KEY, "17", "NEW")))[0].problem


@pytest.mark.parametrize("event", [OBJECT, eventarc("finalized")])
def test_an_objects_metadata_announces_it(event):
    assert read(event)[0].arrival == Arrival(
        uri=f"gs://inbox/{KEY}", carrier="DEMO", version="17", size=5, arrived_at=WHEN
    )


@pytest.mark.parametrize("form", [lambda e: [e], as_cloud_event, lambda e: [as_cloud_event(e)]])
@pytest.mark.parametrize("api", ["PutBlob", "PutBlockList", "FlushWithClose", "SftpCommit"])
def test_event_grid_announces_a_committed_blob(form, api):
    assert read(form(blob_event(KEY, api=api, eTag="0x8D", contentLength=0)))[0].arrival == Arrival(
        uri=f"az://inbox/{KEY}", carrier="DEMO", etag="0x8D", arrived_at=WHEN
    )


def test_a_blob_that_is_renamed_arrives_under_its_new_name():
    [found] = read(blob_event(KEY, "BlobRenamed", api="SftpRename"))
    assert (found.arrival.uri, found.arrival.etag) == (f"az://inbox/{KEY}", None)


@pytest.mark.parametrize(
    "event",
    [
        OBJECT | {"timeDeleted": TIME},
        OBJECT | {"metageneration": "2"},
        OBJECT | {"name": "DEMO/"},
        eventarc("deleted"),
        eventarc("metadataUpdated"),
        *(blob_event(KEY, api=api) for api in ("CreateFile", "SftpCreate", "SftpWrite")),
        *(blob_event(KEY, kind) for kind in ("BlobDeleted", "BlobTierChanged", "DirectoryCreated")),
        [{"eventType": "Microsoft.EventGrid.SubscriptionValidationEvent", "data": {}}],
    ],
)
def test_these_announce_nothing(event):
    assert read(event) == []


@pytest.mark.parametrize(
    ("event", "says"),
    [
        (blob_event("DEMO", "DirectoryRenamed"), "a folder was renamed"),
        (blob_event(KEY, "BlobInvented"), "not one that is known"),
        (blob_event(KEY, api="PutBlob") | {"subject": "/other"}, "names no blob"),
        (eventarc("invented"), "not one that is known"),
        (google_attributes(KEY, None), "lacks objectGeneration"),
    ],
)
def test_what_may_stand_for_a_file_and_cannot_be_read_is_a_bad_event(event, says):
    [found] = read(event)
    assert (found.arrival, says in found.problem) == (None, True)


def test_the_uri_is_spelled_as_the_root_that_holds_it():
    ours, theirs = (f"abfss://inbox@{name}.dfs.core.windows.net" for name in ("audit", "other"))
    assert read(blob_event(KEY, api="PutBlob"), theirs, ours)[0].arrival.uri == f"{ours}/{KEY}"
    assert read(OBJECT, "gcs://inbox/DEMO/")[0].arrival.uri == f"gcs://inbox/{KEY}"


WHOLE = [OBJECT, eventarc("finalized"), blob_event(KEY, api="PutBlob"), google_attributes(KEY, "1")]
WHOLE += [PUB_SUB_FORMS[0](WHOLE[-1])]
ODD = st.sampled_from([None, 0, 1, True, "", "x", "\ud800", [], [1], {}, {"a": 1}])


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(WHOLE), st.data())
def test_no_odd_value_breaks_the_reading(event, data):
    key = data.draw(st.sampled_from([*event, "attributes"]))
    for found in read(event | {key: data.draw(ODD)}):
        assert (found.arrival is None) != (found.problem is None)
