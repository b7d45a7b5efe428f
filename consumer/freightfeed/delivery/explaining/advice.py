"""What an operator can do next about a delivery, or about all the files of one cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from freightfeed.delivery.explaining.causes import Cause
from freightfeed.delivery.explaining.quoting import command_line
from freightfeed.delivery.state.entries import Entry, Outcome
from freightfeed.errors import Reason
from freightfeed.shape.changes import Kind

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
_MOST_LATER_FILES = 5
_Entry = TypeVar("_Entry")
_Steps = Iterator[tuple[list[str], str]]


class NextStep(NamedTuple):
    command: str
    """Quoted for a shell."""
    when: str


def first_thing(entry: Entry) -> str | None:
    """What the operator should do about an open file before running a command, or instead."""
    reason = entry.delivery.reason
    if not entry.is_open:
        return None
    if reason in _BROKEN_IN_TRANSFER:
        return f"Ask the carrier to send the file again. {_what_closes(entry)}"
    if entry.is_out_of_reach:
        return (
            "The file is gone from storage, or was overwritten, or cannot be read. "
            "Put the original back, or ask the carrier to send the file again."
        )
    if reason == Reason.UNKNOWN_CARRIER:
        return "Deploy a mapping for the carrier. Its files are then replayed automatically."
    if reason == Reason.BAD_EVENT:
        return "Fix the system that sends the events, and announce the file again."
    if any(change.kind == Kind.LOST_VALUES for change in entry.changes if change.action == "hold"):
        return (
            "No mapping can bring lost values back, so ask the carrier to export the file again. "
            "If another element still has the values, map that element and accept."
        )
    if _needs_the_mapping_fixed(entry):
        return (
            "If the carrier made this change on purpose, deploy a fixed mapping and accept. "
            "The service needs no restart."
        )
    return None


def first_thing_for_all(cause: Cause) -> str | None:
    """Like `first_thing`, for a whole cause. Whether a resend closes an entry differs by file."""
    if cause.files > 1 and cause.first.delivery.reason in _BROKEN_IN_TRANSFER:
        return (
            "Ask the carrier to send the files again. A resend closes its entry only if the "
            "service can recognise it, so look at each file that is still open afterwards."
        )
    return first_thing(cause.lead)


def _what_closes(entry: Entry) -> str:
    """Say whether a resend will close this entry. Keep this in step with `files.resends`."""
    if entry.knows_its_invoices:
        return (
            "A resend under the same name closes this entry, "
            "if it has all the invoices that were read before the fault."
        )
    arrival = entry.delivery.arrival
    if arrival and (arrival.sha256 or arrival.etag) and not entry.delivery.sha256:
        return "This entry closes by itself only if a whole file comes with the announced hash."
    return "A resend cannot be recognised, so this entry stays open until you close it."


def later_files(same_name: Sequence[_Entry]) -> list[_Entry]:
    """Choose which to show of the files that arrived later under an open file's name.

    `same_name` has the oldest first. The result starts with the latest file, since that is the one
    in storage now. The earliest files follow, since a resend usually comes soon after the broken
    file.
    """
    return [*same_name[-1:], *same_name[:-1][: _MOST_LATER_FILES - 1]]


def next_steps(entry: Entry, later: Sequence[Entry] = ()) -> list[NextStep]:
    """The commands to suggest for one delivery. `later` is the result of `later_files`."""
    return _spelt_out(_for_one(entry, later))


def steps_for_all(cause: Cause) -> list[NextStep]:
    """Commands for all the files of a cause. The likeliest comes first, and is never a discard."""
    return _spelt_out(_for_all(cause))


def _for_one(entry: Entry, later: Sequence[Entry]) -> _Steps:
    delivery = entry.delivery
    identity, is_at_hand = delivery.delivery_id, not entry.is_out_of_reach
    takes_submit = entry.is_open and delivery.reason and delivery.uri and delivery.carrier
    if takes_submit:
        yield from _submit(entry, later)
    if entry.is_open and not is_at_hand:
        yield _once_it_is_back([f"--delivery={identity}"])
    elif entry.is_open and delivery.outcome == Outcome.HELD:
        yield from _accept(entry)
        yield _on("release", identity), "to publish this file as it is, with any flags"
    elif entry.is_open and delivery.uri and delivery.carrier:
        yield from _replay(delivery.reason, [f"--delivery={identity}"])
    elif delivery.outcome == Outcome.PUBLISHED and entry.changes and not entry.accepted:
        if is_at_hand:
            yield _on("accept", identity), "to make these changes part of the baseline"
    elif delivery.outcome == Outcome.DISCARDED and delivery.arrival:
        when = "to undo the discard" + ", once storage has the file again" * (not is_at_hand)
        yield ["replay", "--outcome=discarded", f"--delivery={identity}"], when
    if earlier := dict.fromkeys(name for change in entry.changes for name in change.earlier):
        again = ["replay", "--republish", *(f"--delivery={name}" for name in earlier)]
        yield again, "once the mapping is fixed: corrects the files published before this one"
    if entry.is_open:
        is_overwritten = later and not (delivery.arrival and delivery.arrival.version)
        if delivery.sha256 and is_at_hand and not is_overwritten:
            yield _on("fetch", identity, f"--output={identity}"), "to get the file as it came"
        for other in later[1:] if takes_submit else later:
            if other.delivery.outcome == Outcome.PUBLISHED:
                note = f"--note=Sent again as {other.delivery.delivery_id}"
                yield _on("discard", identity, note), f"{_if_resent_as(other)}: closes this entry"
        yield (
            _on("discard", identity),
            "to close this entry without publishing, as when its invoices came in another file",
        )


def _submit(entry: Entry, later: Sequence[Entry]) -> _Steps:
    """Suggest a `submit` that declares the file now stored under this name to be the resend."""
    delivery = entry.delivery
    if later and later[0].delivery.outcome == Outcome.PUBLISHED:
        when = f"{_if_resent_as(later[0])}: closes this entry, and publishes nothing twice"
    elif delivery.reason in _RESEND:
        when = "once the right file is stored there: closes this entry when it is published"
    else:
        return
    flags = f"--carrier={delivery.carrier}", f"--trace-id={delivery.delivery_id}"
    yield _on("submit", delivery.uri or "", *flags), when


def _if_resent_as(later: Entry) -> str:
    return f"if the later file {later.delivery.delivery_id} is the resend"


def _for_all(cause: Cause) -> _Steps:
    lead, reason = cause.lead, cause.first.delivery.reason
    of_carrier = [f"--carrier={cause.carrier}"] * (cause.carrier is not None)
    if reason is None and lead.is_out_of_reach:
        yield _once_it_is_back([*of_carrier, "--outcome=held"])
    elif reason is None:
        yield from _accept(lead)
    else:
        chosen = [*of_carrier, f"--reason={reason}"]
        yield from _replay(reason, chosen)
        yield ["status", "--files", *of_carrier], "to list the open files"
        yield ["discard", *chosen], "to close them all without publishing"


def _needs_the_mapping_fixed(entry: Entry) -> bool:
    return any(change.mapping_lines for change in entry.changes if change.action == "hold")


def _accept(entry: Entry) -> _Steps:
    identity = entry.delivery.delivery_id
    unnamed = entry.refused.fields if entry.refused else ()
    is_broken = unnamed or _needs_the_mapping_fixed(entry)
    when = "once the mapping is fixed and deployed" if is_broken else "if the change is on purpose"
    yield _on("accept", identity), f"{when}: publishes the held files that then pass"
    if unnamed:
        when = f"if {', '.join(unnamed)} changed on purpose: accepts the values as they are"
        yield _on("accept", identity, *(f"--field={field}" for field in unnamed)), when


def _once_it_is_back(chosen: list[str]) -> tuple[list[str], str]:
    return ["replay", *chosen], "once storage has the same bytes again"


def _replay(reason: Reason | None, chosen: list[str]) -> _Steps:
    if reason in _REPLAY_ONCE:
        yield ["replay", *chosen], f"once {_REPLAY_ONCE[reason]}"


def _on(command: str, argument: str, *flags: str) -> list[str]:
    return [command, *flags, *["--"] * argument.startswith("-"), argument]


def _spelt_out(steps: _Steps) -> list[NextStep]:
    # Leave out a command that contains a NUL. A shell would cut the word off there, and the
    # shortened word might name another carrier.
    return [
        NextStep(command_line(["freightfeed", *words]), when)
        for words, when in steps
        if "\0" not in "".join(words)
    ]
