"""Readers for the notifications that S3, Cloud Storage and Azure send when an object is stored.

Each reader gives the new object, or None for a kind of notification that is known to bring no file.
Any other kind is a BadEvent, since it may stand for a file that nothing else will announce.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from freightfeed.delivery.arrivals.documents import BadEvent, Document, text_at, unquoted

_S3_WITHOUT_FILE = re.compile(
    # MinIO reports changes of tags, retention and legal hold as ObjectCreated, although the
    # object's bytes stay the same.
    r"ObjectCreated:\w*(Tagging|Retention|LegalHold)"
    r"|(Object(Removed|Restore|Tagging|Acl|Accessed|Transition|Lifecycle)|Replication|Scanner"
    r"|Lifecycle(Expiration|Transition)|IntelligentTiering|ReducedRedundancyLostObject"
    r"|Bucket(Created|Removed))(:.*)?"
)
_EVENT_BRIDGE_WITHOUT_FILE = re.compile(
    "Object (Deleted|Restore .*|Tags .*|ACL Updated|Storage Class Changed|Access Tier Changed)"
)
_GOOGLE_TYPE = "google.cloud.storage.object.v1."
_GOOGLE_WITHOUT_FILE = (
    *("OBJECT_DELETE", "OBJECT_ARCHIVE", "OBJECT_METADATA_UPDATE"),
    *(f"{_GOOGLE_TYPE}{kind}" for kind in ("deleted", "archived", "metadataUpdated")),
)
_AZURE_WITHOUT_FILE = re.compile(
    r"Microsoft\.(EventGrid\.Subscription\w+|Storage\.(BlobDeleted|BlobTierChanged"
    r"|AsyncOperationInitiated|Directory(Created|Deleted)|\w+PolicyCompleted))"
)
_AZURE_UNFINISHED = ("CreateFile", "SftpCreate", "SftpWrite")
"""Operations that leave an upload unfinished. A later event announces the completed blob."""
_AZURE_SUBJECT = re.compile("/blobServices/default/containers/([^/]+)/blobs/(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Stored:
    buckets: tuple[str, ...]
    """The URIs that FREIGHTFEED_SOURCES may use for the object's bucket, the usual one first."""
    key: str
    labels: dict[str, Any]
    """Further fields for the object's `Arrival`, such as its size and ETag."""


Reader = Callable[[Document], Stored | None]


def reader_for(document: Document) -> Reader | None:
    """None if the document is not a storage's notification."""
    kind = str(document.get("eventType") or document.get("type"))
    attributes = document.get("attributes")
    if "eventName" in document:
        return _s3_record
    if document.get("source") == "aws.s3" and "detail-type" in document:
        return _event_bridge
    if kind.startswith(("Microsoft.Storage.", "Microsoft.EventGrid.")):
        return _event_grid
    if kind.startswith(_GOOGLE_TYPE):
        return _eventarc
    if "bucketId" in (attributes if isinstance(attributes, dict) else document):
        return _pub_sub
    return _google_object if document.get("kind") == "storage#object" else None


def _s3_record(record: Document) -> Stored | None:
    name = text_at(record, "eventName").removeprefix("s3:")
    if _S3_WITHOUT_FILE.fullmatch(name):
        return None
    if not name.startswith("ObjectCreated"):
        raise _unknown("eventName", "S3's own notifications, which CloudTrail's records are not")
    bucket = text_at(record, "s3.bucket.name")
    try:
        key = unquote_plus(text_at(record, "s3.object.key"), errors="strict")
    except UnicodeError:
        raise BadEvent("s3.object.key is not URL-encoded UTF-8") from None
    stored = record["s3"]["object"]
    labels = {"size": stored.get("size"), "etag": stored.get("eTag")}
    return _in_s3(bucket, key, stored.get("versionId"), record.get("eventTime"), labels)


def _event_bridge(event: Document) -> Stored | None:
    kind = text_at(event, "detail-type")
    if _EVENT_BRIDGE_WITHOUT_FILE.fullmatch(kind):
        return None
    if kind != "Object Created":
        raise _unknown("detail-type", "S3's own events, which CloudTrail's API calls are not")
    bucket = text_at(event, "detail.bucket.name")
    key = text_at(event, "detail.object.key")  # Unlike a notification's, it is not URL-encoded.
    stored = event["detail"]["object"]
    labels = {"size": stored.get("size"), "etag": stored.get("etag")}
    return _in_s3(bucket, key, stored.get("version-id"), event.get("time"), labels)


def _in_s3(bucket: str, key: str, version: Any, time: Any, labels: dict[str, Any]) -> Stored:
    version = None if version == "null" else version  # S3's word for "unversioned".
    return Stored((f"s3://{bucket}",), key, labels | {"version": version, "arrived_at": time})


def _pub_sub(message: Document) -> Stored | None:
    """Read a Pub/Sub message's attributes. Google's Kafka connector puts them at the top level."""
    attributes = message.get("attributes") or message
    kind = text_at(attributes, "eventType")
    if kind in _GOOGLE_WITHOUT_FILE:
        return None
    if kind != "OBJECT_FINALIZE":
        raise _unknown("eventType", "Cloud Storage's notifications")
    version = text_at(attributes, "objectGeneration")
    labels = {"version": version, "arrived_at": attributes.get("eventTime")}
    return _in_google(text_at(attributes, "bucketId"), text_at(attributes, "objectId"), labels)


def _eventarc(event: Document) -> Stored | None:
    if event.get("type") in _GOOGLE_WITHOUT_FILE:
        return None
    if event.get("type") != f"{_GOOGLE_TYPE}finalized":
        raise _unknown("type", "Cloud Storage's events")
    return _google_generation(_data(event))


def _google_object(stored: Document) -> Stored | None:
    """Read an event that has only an object's metadata.

    The event's type went into the Kafka message's headers, so whether the object is new is worked
    out from the metadata.
    """
    is_new = "timeDeleted" not in stored and str(stored.get("metageneration", 1)) == "1"
    return _google_generation(stored) if is_new else None


def _google_generation(stored: Document) -> Stored:
    # The object is identified by its generation, which changes only with its bytes. Its ETag would
    # also change with its metadata.
    labels = {"size": stored.get("size"), "version": str(stored.get("generation") or "")}
    labels |= {"arrived_at": stored.get("timeCreated")}
    return _in_google(text_at(stored, "bucket"), text_at(stored, "name"), labels)


def _in_google(bucket: str, key: str, labels: dict[str, Any]) -> Stored:
    return Stored((f"gs://{bucket}", f"gcs://{bucket}"), key, labels)


def _event_grid(event: Document) -> Stored | None:
    """Read an Azure event, in Event Grid's own schema or as a CloudEvent."""
    kind = str(event.get("eventType") or event.get("type"))
    if _AZURE_WITHOUT_FILE.fullmatch(kind):
        return None
    if kind == "Microsoft.Storage.DirectoryRenamed":
        raise BadEvent("a folder was renamed, and Azure sends no events for the files in it")
    if kind not in ("Microsoft.Storage.BlobCreated", "Microsoft.Storage.BlobRenamed"):
        raise _unknown("eventType", "Blob Storage's events")
    data = _data(event)
    if data.get("api") in _AZURE_UNFINISHED:
        return None
    if not (subject := _AZURE_SUBJECT.fullmatch(text_at(event, "subject"))):
        raise BadEvent("the event's subject names no blob")
    container, key = subject.groups()
    account = str(event.get("topic") or event.get("source")).rpartition("/")[2]
    names = (container, *(f"{container}@{account}.{e}.core.windows.net" for e in ("dfs", "blob")))
    buckets = tuple(f"{scheme}://{name}" for scheme in ("az", "abfs", "abfss") for name in names)
    # The ETag identifies the bytes. The size is left out, since the event for a committed upload
    # may give it as 0.
    labels = {"etag": data.get("eTag"), "arrived_at": event.get("eventTime") or event.get("time")}
    return Stored(buckets, key, labels)


def _data(event: Document) -> Document:
    data = unquoted(event.get("data") or event.get("data_base64"), "the event's data")
    if not isinstance(data, dict):
        raise BadEvent("the event's data is not a JSON object")
    return data


def _unknown(key: str, known: str) -> BadEvent:
    return BadEvent(f"its {key} is not one that is known from {known}")
