"""What an operator can do next about a delivery."""

from shlex import join

from freightfeed.delivery.entries import Entry
from freightfeed.delivery.outcome import Outcome
from freightfeed.errors import Reason

_RESEND = {
    Reason.UNSUPPORTED_FORMAT,
    Reason.TRUNCATED,
    Reason.MALFORMED_XML,
    Reason.SCHEMA_INVALID,
    Reason.CHECKSUM_MISMATCH,
}
_REPLAY_ONCE = {
    Reason.UNKNOWN_CARRIER: "the carrier's mapping is deployed",
    Reason.SOURCE_NOT_ALLOWED: "FREIGHTFEED_SOURCES covers the file",
    Reason.NOT_FOUND: "the file is there",
    Reason.UNREADABLE: "the service can read the file",
    Reason.NO_RECORDS: "the mapping's `record` or `allow_empty` is mended and deployed",
    Reason.MALFORMED_XML: "the mapping's `encoding` is mended, if it was at fault",
    Reason.UNSUPPORTED_FORMAT: "the mapping reads or skips that type of invoice, if it names one",
    Reason.SCHEMA_INVALID: "the XSD is mended, if the file is right",
    Reason.LIMIT_EXCEEDED: "the limit is raised",
    Reason.CRASH_LOOP: "the service has more memory, or a fix",
    Reason.INTERNAL_ERROR: "a release with the fix is deployed",
}


def next_steps(entry: Entry) -> list[tuple[str, str]]:
    """Commands, each with when to use it."""
    delivery = entry.delivery
    identity = delivery.delivery_id
    steps: list[tuple[list[str], str]] = []
    if delivery.outcome == Outcome.HELD:
        mend = any(change.mapping_lines for change in entry.changes)
        when = "once the mapping is fixed and deployed" if mend else "if the change is meant"
        steps.append((["accept", identity], f"{when}: publishes the carrier's held files"))
        steps.append((["release", identity], "to publish this file as it is, flags and all"))
    elif entry.is_open and delivery.uri and delivery.carrier:
        if delivery.reason in _RESEND:
            again = ["submit", f"--carrier={delivery.carrier}"]
            again += [f"--trace-id={delivery.audit_trace_id}", delivery.uri]
            steps.append((again, "once the right file is stored there: closes this quarantine"))
        if delivery.reason in _REPLAY_ONCE:
            replay = ["replay", "--delivery", identity]
            steps.append((replay, f"once {_REPLAY_ONCE[delivery.reason]}"))
    elif delivery.outcome == Outcome.PUBLISHED and entry.changes and not entry.accepted:
        steps.append((["accept", identity], "to make these changes part of the baseline"))
    if earlier := dict.fromkeys(name for change in entry.changes for name in change.earlier):
        again = ["replay", "--republish", *(f"--delivery={name}" for name in earlier)]
        when = "once the mapping is fixed: corrects the files published before this one"
        steps.append((again, when))
    if entry.is_open:
        steps.append((["discard", identity], "to close it without publishing"))
    return [(join(["freightfeed", *words]), when) for words, when in steps]
