"""Reads arrivals out of events: plain ones and buckets' notifications, in any envelope."""

import base64
import json
import re
from dataclasses import dataclass
from datetime import UTC
from typing import Any
from urllib.parse import unquote_plus

from pydantic import ValidationError

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.arrivals.redaction import MAX_WRAPPINGS, redact, redact_event

MAX_EVENT_BYTES = 256 * 1024
MAX_RECORDS = 10_000

_KEYS = (*Arrival.model_fields, "scac")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# MinIO files these under ObjectCreated, though no byte of the object changes.
_METADATA_CHANGES = ("Tagging", "Retention", "LegalHold")
_SNS_HANDSHAKES = ("SubscriptionConfirmation", "UnsubscribeConfirmation")
# A key that marks the envelope, the key of its content, and that content's name in a problem.
_ENVELOPES = (
    ("detail-type", "detail", "the EventBridge event's detail"),
    ("TopicArn", "Message", "the SNS notification's Message"),
    ("MessageId", "Body", "the SQS message's Body"),
    # As Lambda and EventBridge Pipes hand them on.
    ("EventSource", "Sns", "the record's Sns"),
    ("messageId", "body", "the SQS message's body"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Announcement:
    """Either an arrival, or the problem that makes its event a `bad_event`."""

    arrival: Arrival | None
    problem: str | None
    event: bytes
    """For the dead letter: the original bytes, with credentials masked, cut to MAX_EVENT_BYTES."""


@dataclass(frozen=True, slots=True)
class _Keys:
    """How to read a notification's object key."""

    pattern: re.Pattern[str]
    ignore: tuple[str, ...]


class _BadEvent(Exception):
    """Its text names keys, never their values."""


def read_event(
    value: bytes | None, key_pattern: re.Pattern[str], ignore: tuple[str, ...] = ()
) -> list[Announcement]:
    """What the event announces, which for a notification may be nothing. Never raises."""
    event = value or b""
    try:
        return _read(_parse(event, "the event"), event, _Keys(key_pattern, ignore), MAX_WRAPPINGS)
    except _BadEvent as error:
        return [_announce(event, problem=str(error))]
    except RecursionError:
        return [_announce(event, problem="the event is nested too deeply")]


def _announce(
    event: bytes, *, arrival: Arrival | None = None, problem: str | None = None
) -> Announcement:
    # Masking comes first: a cut could part a password from the "@" that gives it away.
    kept = redact_event(event)[:MAX_EVENT_BYTES]
    return Announcement(arrival=arrival, problem=problem, event=kept)


def _parse(content: bytes | str, what: str) -> dict[str, Any]:
    if not content:
        raise _BadEvent(f"{what} is empty")
    try:
        document = json.loads(content if isinstance(content, str) else content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _BadEvent(f"{what} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise _BadEvent(f"{what} is not JSON at character {error.pos}") from None
    except ValueError:
        raise _BadEvent(f"{what} holds a number that is too long") from None
    if not isinstance(document, dict):
        raise _BadEvent(f"{what} is not a JSON object")
    return document


def _read(
    document: dict[str, Any], event: bytes, keys: _Keys, wrappings: int
) -> list[Announcement]:
    if "uri" in document:
        return [_announce(event, arrival=_arrival(document))]
    if document.get("Event") == "s3:TestEvent" or document.get("Type") in _SNS_HANDSHAKES:
        return []
    if "Records" in document:
        return _read_records(document["Records"], event, keys, wrappings)
    if document.get("source") == "aws.s3" and "detail-type" in document:
        arrival = _event_bridge_object(document, keys)
        return [_announce(event, arrival=arrival)] if arrival else []
    content = _unwrap(document)
    if content is None:
        return [_announce(event, arrival=_arrival(document))]  # Which says what it lacks.
    if not wrappings:
        raise _BadEvent(f"the event is in more than {MAX_WRAPPINGS} envelopes")
    return _read(content, event, keys, wrappings - 1)


def _unwrap(document: dict[str, Any]) -> dict[str, Any] | None:
    """What is inside, if the document is an envelope."""
    if "specversion" in document:
        return _content(_cloud_event_data(document), "the CloudEvent's data")
    for sign, key, what in _ENVELOPES:
        if sign in document and key in document:
            return _content(document[key], what)
    return None


def _content(data: Any, what: str) -> dict[str, Any]:
    if isinstance(data, str | bytes):
        return _parse(data, what)
    if not isinstance(data, dict):
        raise _BadEvent(f"{what} is not a JSON object")
    return data


def _cloud_event_data(envelope: dict[str, Any]) -> Any:
    if envelope.get("data") is None and isinstance(envelope.get("data_base64"), str):
        try:
            return base64.b64decode(envelope["data_base64"])
        except ValueError:
            raise _BadEvent("the CloudEvent's data_base64 is not base64") from None
    return envelope.get("data")


def _read_records(records: Any, event: bytes, keys: _Keys, wrappings: int) -> list[Announcement]:
    if not isinstance(records, list) or len(records) > MAX_RECORDS:
        raise _BadEvent(f"Records is not a list of at most {MAX_RECORDS} items")
    announcements = []
    for record in records:
        own = event if len(records) == 1 else json.dumps({"Records": [record]}).encode()
        try:
            if wrappings and isinstance(record, dict) and (content := _unwrap(record)):
                announcements += _read(content, own, keys, wrappings - 1)
            elif arrival := _notified_object(record, keys):
                announcements.append(_announce(own, arrival=arrival))
        except _BadEvent as error:
            announcements.append(_announce(own, problem=str(error)))
    return announcements


def _notified_object(record: Any, keys: _Keys) -> Arrival | None:
    name = _text_at(record, "eventName").removeprefix("s3:")
    if not name.startswith("ObjectCreated") or name.endswith(_METADATA_CHANGES):
        return None
    bucket = _text_at(record, "s3.bucket.name")
    try:
        key = unquote_plus(_text_at(record, "s3.object.key"), errors="strict")
    except UnicodeError:
        raise _BadEvent("s3.object.key is not URL-encoded UTF-8") from None
    stored = record["s3"]["object"]
    labels = {"size": stored.get("size"), "etag": stored.get("eTag")}
    labels |= {"version": stored.get("versionId"), "arrived_at": record.get("eventTime")}
    return _object_arrival(bucket, key, labels, keys)


def _event_bridge_object(event: dict[str, Any], keys: _Keys) -> Arrival | None:
    if event["detail-type"] != "Object Created":
        return None
    bucket = _text_at(event, "detail.bucket.name")
    key = _text_at(event, "detail.object.key")  # Unlike a notification's, it is not URL-encoded.
    stored = event["detail"]["object"]
    labels = {"size": stored.get("size"), "etag": stored.get("etag")}
    labels |= {"version": stored.get("version-id"), "arrived_at": event.get("time")}
    return _object_arrival(bucket, key, labels, keys)


def _object_arrival(bucket: str, key: str, labels: dict[str, Any], keys: _Keys) -> Arrival | None:
    if key.endswith("/"):
        return None
    match = keys.pattern.search(key)
    if not match or not match["carrier"]:
        if ignoring_pattern(key, keys.ignore):
            return None
        raise _BadEvent("FREIGHTFEED_KEY_PATTERN finds no carrier in the object's key")
    if labels["version"] == "null":  # S3's word for "unversioned".
        labels = labels | {"version": None}
    return _arrival({"uri": f"s3://{bucket}/{key}", "carrier": match["carrier"], **labels})


def _text_at(record: Any, path: str) -> str:
    for key in path.split("."):
        record = record.get(key) if isinstance(record, dict) else None
    if not isinstance(record, str) or not record:
        raise _BadEvent(f"the notification lacks {path}")
    return record


def _arrival(document: dict[str, Any]) -> Arrival:
    fields = {
        key: redact(value) if isinstance(value, str) else value
        for key in _KEYS
        if (value := document.get(key)) not in (None, "")
    }
    # Pydantic would take a number such as 20260304 for seconds since 1970, and true for 1.
    when = fields.get("arrived_at")
    if when is not None and not (isinstance(when, str) and _DATE.match(when)):
        raise _BadEvent("arrived_at: Input should be an ISO 8601 time with its offset")
    if isinstance(fields.get("size"), bool):
        raise _BadEvent("size: Input should be a valid integer")
    try:
        arrival = Arrival.model_validate(fields)
        if arrival.arrived_at is None:
            return arrival
        return arrival.model_copy(update={"arrived_at": arrival.arrived_at.astimezone(UTC)})
    except ValidationError as error:
        problems = (f"{e['loc'][0]}: {e['msg']}" for e in error.errors(include_input=False))
        raise _BadEvent("; ".join(problems)) from None
    except OverflowError:
        raise _BadEvent("arrived_at: The year is out of range in UTC") from None
