"""What an operator can do next about a delivery, or about all the files of one cause."""

from collections.abc import Iterator
from typing import NamedTuple

from freightfeed.delivery.explaining.causes import Cause
from freightfeed.delivery.explaining.quoting import command_line
from freightfeed.delivery.state.entries import Entry, Outcome
from freightfeed.errors import Reason

_RESEND = {
    Reason.UNSUPPORTED_FORMAT,
    Reason.TRUNCATED,
    Reason.MALFORMED_XML,
    Reason.SCHEMA_INVALID,
    Reason.CHECKSUM_MISMATCH,
}
_BROKEN_IN_TRANSFER = {
    Reason.TRUNCATED,
    Reason.CHECKSUM_MISMATCH,
    Reason.MALFORMED_XML,
    Reason.NOT_FOUND,
    Reason.UNREADABLE,
}
_REPLAY_ONCE = {
    Reason.SOURCE_NOT_ALLOWED: "FREIGHTFEED_SOURCES covers the address",
    Reason.NOT_FOUND: "storage has what was announced",
    Reason.UNREADABLE: "the service can read from storage",
    Reason.NO_RECORDS: "the mapping's `record` or `allow_empty` is fixed and deployed",
    Reason.MALFORMED_XML: "the mapping's `encoding` is fixed, if it was at fault",
    Reason.UNSUPPORTED_FORMAT: "the mapping reads or skips that type of invoice, if it names one",
    Reason.SCHEMA_INVALID: "the XSD is fixed, if it was at fault",
    Reason.LIMIT_EXCEEDED: "the limit is raised",
    Reason.CRASH_LOOP: "the service has more memory, or a fix",
    Reason.INTERNAL_ERROR: "a release with the fix is deployed",
}
_Steps = Iterator[tuple[list[str], str]]


class NextStep(NamedTuple):
    command: str
    """Quoted for a shell."""
    when: str


def first_thing(entry: Entry) -> str | None:
    """What to do for an open file before any command, or in place of one."""
    reason = entry.delivery.reason
    if not entry.is_open:
        return None
    if reason == Reason.UNKNOWN_CARRIER:
        return "Deploy a mapping for the carrier. Its files then run by themselves."
    if reason == Reason.BAD_EVENT:
        return "Fix what sends the events, and announce the file again."
    if reason in _BROKEN_IN_TRANSFER:
        return f"Ask the carrier to send the file again. {_what_closes(entry)}"
    if _needs_the_mapping_fixed(entry):
        return "If the carrier means this, deploy a fixed mapping and accept. It needs no restart."
    return None


def _what_closes(entry: Entry) -> str:
    """This follows the rule in `files.resends`."""
    if entry.awaited_invoices or entry.invoice_marks:
        return "A resend under the same name closes this entry."
    arrival = entry.delivery.arrival
    if arrival and (arrival.sha256 or arrival.etag) and not entry.delivery.sha256:
        return "The file that was announced closes this entry. After any other, discard it."
    return "A resend cannot be recognised, so discard this entry once the invoices have come."


def next_steps(entry: Entry) -> list[NextStep]:
    return _spelt_out(_for_one(entry))


def steps_for_all(cause: Cause) -> list[NextStep]:
    """Commands that each deal with all the files of a cause. The likeliest comes first."""
    return _spelt_out(_for_all(cause))


def _for_one(entry: Entry) -> _Steps:
    delivery = entry.delivery
    identity = delivery.delivery_id
    if entry.is_open and delivery.outcome == Outcome.HELD:
        yield _accept(entry)
        yield _on("release", identity), "to publish this file as it is, flags and all"
    elif entry.is_open and delivery.uri and delivery.carrier:
        if delivery.reason in _RESEND:
            flags = f"--carrier={delivery.carrier}", f"--trace-id={identity}"
            when = "once the right file is stored there: publishes it, and closes this entry"
            yield _on("submit", delivery.uri, *flags), when
        yield from _replay(delivery.reason, [f"--delivery={identity}"])
    elif delivery.outcome == Outcome.PUBLISHED and entry.changes and not entry.accepted:
        yield _on("accept", identity), "to make these changes part of the baseline"
    elif delivery.outcome == Outcome.DISCARDED and delivery.arrival:
        yield ["replay", "--outcome=discarded", f"--delivery={identity}"], "to undo the discard"
    if earlier := dict.fromkeys(name for change in entry.changes for name in change.earlier):
        again = ["replay", "--republish", *(f"--delivery={name}" for name in earlier)]
        yield again, "once the mapping is fixed: corrects the files published before this one"
    if entry.is_open:
        if delivery.sha256:
            yield _on("fetch", identity, f"--output={identity}"), "to get the file as it came"
        yield _on("discard", identity), "to give it up, or if its invoices have come another way"


def _for_all(cause: Cause) -> _Steps:
    reason = cause.first.delivery.reason
    if reason is None:
        yield _accept(cause.first)
        return
    chosen = [f"--carrier={cause.carrier}"] * (cause.carrier is not None) + [f"--reason={reason}"]
    yield from _replay(reason, chosen)
    yield ["discard", *chosen], "to give them all up"


def _needs_the_mapping_fixed(entry: Entry) -> bool:
    return any(change.mapping_lines for change in entry.changes if change.action == "hold")


def _accept(entry: Entry) -> tuple[list[str], str]:
    is_broken = _needs_the_mapping_fixed(entry)
    when = "once the mapping is fixed and deployed" if is_broken else "if the change is meant"
    return _on("accept", entry.delivery.delivery_id), f"{when}: publishes the carrier's held files"


def _replay(reason: Reason | None, chosen: list[str]) -> _Steps:
    if reason in _REPLAY_ONCE:
        yield ["replay", *chosen], f"once {_REPLAY_ONCE[reason]}"


def _on(command: str, argument: str, *flags: str) -> list[str]:
    return [command, *flags, *["--"] * argument.startswith("-"), argument]


def _spelt_out(steps: _Steps) -> list[NextStep]:
    # A shell cuts a word short at a NUL, and what is left may name another carrier.
    return [
        NextStep(command_line(["freightfeed", *words]), when)
        for words, when in steps
        if "\0" not in "".join(words)
    ]
