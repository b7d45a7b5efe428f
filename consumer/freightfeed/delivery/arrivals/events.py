"""Reads arrivals from plain events and from bucket notifications, unwrapping any envelopes."""

import json
import re
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from pydantic import ValidationError

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.arrivals.documents import BadEvent, Document, parse, unquoted
from freightfeed.delivery.arrivals.ignoring import ignoring_pattern
from freightfeed.delivery.arrivals.notifications import Stored, reader_for
from freightfeed.delivery.arrivals.redaction import MAX_WRAPPINGS, redact, redact_event

MAX_EVENT_BYTES = 256 * 1024
MAX_RECORDS = 10_000

_KEYS = (*Arrival.model_fields, "scac")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SNS_HANDSHAKES = ("SubscriptionConfirmation", "UnsubscribeConfirmation")
_LISTS = ("Records", "receivedMessages")
# Each row has a key that identifies the envelope, the key of its content, and the content's name in
# error messages.
_ENVELOPES = (
    ("specversion", "data", "the CloudEvent's data"),
    ("specversion", "data_base64", "the CloudEvent's data_base64"),
    ("schema", "payload", "Kafka Connect's payload"),
    ("detail-type", "detail", "the EventBridge event's detail"),
    ("TopicArn", "Message", "the SNS notification's Message"),
    ("MessageId", "Body", "the SQS message's Body"),
    # The forms in which Lambda and EventBridge Pipes pass messages on.
    ("EventSource", "Sns", "the record's Sns"),
    ("messageId", "body", "the SQS message's body"),
    ("eventType", "data", "the Event Grid event's data"),
    ("messageId", "data", "the Pub/Sub message's data"),
    # The form of a pushed or pulled Pub/Sub message, which Google's Kafka connector writes too.
    ("message", "message", "the event's message"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Announcement:
    """Either an arrival, or the problem that makes its event a `bad_event`."""

    arrival: Arrival | None
    problem: str | None
    event: bytes
    """For the dead letter: the original bytes, with credentials masked, cut to MAX_EVENT_BYTES."""


@dataclass(frozen=True, slots=True)
class _Naming:
    """How a notification's object becomes a carrier and a URI."""

    pattern: re.Pattern[str]
    ignore: tuple[str, ...]
    roots: tuple[str, ...]


def read_event(
    value: bytes | None,
    key_pattern: re.Pattern[str],
    ignore: tuple[str, ...] = (),
    roots: tuple[str, ...] = (),
) -> list[Announcement]:
    """The files that the event announces. A notification may announce none. Never raises."""
    event, naming = value or b"", _Naming(key_pattern, ignore, roots)
    try:
        return _read(parse(event, "the event"), "the event", event, naming, MAX_WRAPPINGS)
    except BadEvent as error:
        return [_announce(event, problem=str(error))]
    except RecursionError:
        return [_announce(event, problem="the event is nested too deeply")]


def _announce(
    event: bytes, *, arrival: Arrival | None = None, problem: str | None = None
) -> Announcement:
    # Mask before cutting. A password is recognised by the "@" after it, which a cut could remove.
    kept = redact_event(event)[:MAX_EVENT_BYTES]
    return Announcement(arrival=arrival, problem=problem, event=kept)


def _read(
    content: Any, what: str, event: bytes, naming: _Naming, wrappings: int
) -> list[Announcement]:
    if wrappings < 0:
        raise BadEvent(f"the event is in more than {MAX_WRAPPINGS} envelopes")
    if isinstance(content, str):
        return _read(unquoted(content, what), what, event, naming, wrappings - 1)
    if isinstance(content, list):
        return _read_each(content, None, event, naming, wrappings)
    if not isinstance(content, dict):
        raise BadEvent(f"{what} is not a JSON object")
    if "uri" in content:
        return [_announce(event, arrival=_arrival(content))]
    if content.get("Event") == "s3:TestEvent" or content.get("Type") in _SNS_HANDSHAKES:
        return []
    for key in filter(content.__contains__, _LISTS):
        return _read_each(content[key], key, event, naming, wrappings)
    if reader := reader_for(content):
        arrival = (stored := reader(content)) and _object_arrival(stored, naming)
        return [_announce(event, arrival=arrival)] if arrival else []
    for sign, key, name in _ENVELOPES:
        if sign in content and content.get(key) is not None:
            return _read(unquoted(content[key], name), name, event, naming, wrappings - 1)
    raise BadEvent(f"{what} has no uri, and is no known kind of notification or envelope")


def _read_each(
    items: Any, key: str | None, event: bytes, naming: _Naming, wrappings: int
) -> list[Announcement]:
    """Each item becomes an event of its own, so that a bad item does not affect the others."""
    if not isinstance(items, list) or len(items) > MAX_RECORDS:
        raise BadEvent(f"{key or 'the event'} is not a list of at most {MAX_RECORDS} items")
    announcements = []
    for item in items:
        own = event if len(items) == 1 else json.dumps({key: [item]} if key else [item]).encode()
        left = wrappings - isinstance(item, list)  # A list within a list counts as an envelope.
        try:
            announcements += _read(item, "an item of the event", own, naming, left)
        except BadEvent as error:
            announcements.append(_announce(own, problem=str(error)))
    return announcements


def _object_arrival(stored: Stored, naming: _Naming) -> Arrival | None:
    key = stored.key
    if key.endswith("/"):
        return None
    match = naming.pattern.search(key)
    if not match or not match["carrier"]:
        if ignoring_pattern(key, naming.ignore):
            return None
        raise BadEvent("FREIGHTFEED_KEY_PATTERN finds no carrier in the object's key")
    uris = [f"{bucket}/{key}" for bucket in stored.buckets]
    roots = tuple(f"{root.rstrip('/')}/" for root in naming.roots)
    uri = next((uri for uri in uris if uri.startswith(roots)), uris[0])
    return _arrival({"uri": uri, "carrier": match["carrier"], **stored.labels})


def _arrival(document: Document) -> Arrival:
    fields = {
        key: redact(value) if isinstance(value, str) else value
        for key in _KEYS
        if (value := document.get(key)) not in (None, "")
    }
    # Pydantic would take a number such as 20260304 for seconds since 1970, and true for 1.
    when = fields.get("arrived_at")
    if when is not None and not (isinstance(when, str) and _DATE.match(when)):
        raise BadEvent("arrived_at: Input should be an ISO 8601 time with its offset")
    if isinstance(fields.get("size"), bool):
        raise BadEvent("size: Input should be a valid integer")
    try:
        arrival = Arrival.model_validate(fields)
        if arrival.arrived_at is None:
            return arrival
        return arrival.model_copy(update={"arrived_at": arrival.arrived_at.astimezone(UTC)})
    except ValidationError as error:
        problems = (f"{e['loc'][0]}: {e['msg']}" for e in error.errors(include_input=False))
        raise BadEvent("; ".join(problems)) from None
    except OverflowError:
        raise BadEvent("arrived_at: The year is out of range in UTC") from None
