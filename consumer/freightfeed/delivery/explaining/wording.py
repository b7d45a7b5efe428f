"""The plain words that `status` and the console share. None of them quotes an invoice."""

from collections.abc import Iterable
from datetime import timedelta

from freightfeed.delivery.state.entries import Delivery, Entry, Outcome, Refused
from freightfeed.errors import Reason
from freightfeed.shape.changes import Change, Kind

REASONS = {
    Reason.BAD_EVENT: "The arrival event cannot be read.",
    Reason.UNKNOWN_CARRIER: "The service has no working mapping for the carrier.",
    Reason.SOURCE_NOT_ALLOWED: "The service is not allowed to open this address.",
    Reason.NOT_FOUND: "The file is not in storage.",
    Reason.UNREADABLE: "The service cannot read the file from storage.",
    Reason.CHECKSUM_MISMATCH: "The file is not the one that was announced.",
    Reason.UNSUPPORTED_FORMAT: "The file is in a format that the service does not read.",
    Reason.TRUNCATED: "The file ends early.",
    Reason.MALFORMED_XML: "The file is damaged.",
    Reason.SCHEMA_INVALID: "The file is not valid against the mapping's XSD.",
    Reason.NO_RECORDS: "The mapping finds no invoice in the file.",
    Reason.LIMIT_EXCEEDED: "The file exceeds a limit.",
    Reason.CRASH_LOOP: "The service crashed each time that it read the file.",
    Reason.INTERNAL_ERROR: "The service hit a bug while it read the file.",
}
_OUTCOMES = {
    Outcome.PUBLISHED: "The file was published, with {invoices}.",
    Outcome.HELD: "The file's shape changed, so it is held. Its {invoices} will wait for you.",
    Outcome.QUARANTINED: "The file is quarantined, and nothing in it is published.",
    Outcome.DUPLICATE: "These bytes came before, so this file was not read.",
    Outcome.DISCARDED: "The file was discarded, and nothing in it is published.",
    Outcome.IGNORED: "The file's name shows that it is no invoice file, so it was not read.",
}
_ORIGINALS: dict[str, str] = {
    Outcome.PUBLISHED: "is published, so they were not published again",
    Outcome.HELD: "is held, so nothing in them is published yet",
    Outcome.QUARANTINED: "is quarantined, so nothing in them is published",
    Outcome.DISCARDED: "was discarded, so nothing in them is published",
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def counted(count: int, thing: str) -> str:
    plural = f"{thing[:-1]}ies" if thing.endswith("ry") else f"{thing}s"
    return f"{count:,} {thing if count == 1 else plural}"


def duration(time: timedelta) -> str:
    """Such as "90 minutes" or "2 hours". The unit is the largest that fits at least twice."""
    seconds = max(0, int(time.total_seconds()))
    unit, length = next((pair for pair in _UNITS if seconds >= 2 * pair[1]), ("second", 1))
    return counted(seconds // length, unit)


def what_happened(entry: Entry) -> str:
    if entry.closed_by:
        return f"The file was {entry.delivery.outcome}, until another delivery took its place."
    return _OUTCOMES[entry.delivery.outcome].format(invoices=contents(entry.delivery))


def about_original(original: Entry) -> str:
    """For a duplicate: what has become of the delivery that it repeats."""
    status = None if original.closed_by else _ORIGINALS.get(original.delivery.outcome)
    return f"The delivery that first had them {status or 'was replaced by another'}."


def about_refusal(refused: Refused, *, in_full: bool = True) -> str:
    why = REASONS[refused.reason] if refused.reason and not in_full else refused.message
    return f"The service refused {refused.decision.by}'s {refused.decision.action}: {why}"


def contents(delivery: Delivery) -> str:
    """Such as "20 invoices (5 sent before) and 1 withdrawal"."""
    records = with_repeats(counted(delivery.invoices, "invoice"), delivery.repeats)
    if delivery.withdrawn:
        records += f" and {counted(delivery.withdrawn, 'withdrawal')}"
    return records


def with_repeats(invoices: str, repeats: int) -> str:
    return f"{invoices} ({repeats:,} sent before)" if repeats else invoices


def change_in_words(change: Change) -> str:
    fields = [field for field in change.fields if field != change.path]
    return f"{change.detail} Affects {', '.join(fields)}." if fields else change.detail


def why(delivery: Delivery, changes: Iterable[Change]) -> str | None:
    """The cause of a hold or a quarantine, in words that fit every file that shares it."""
    if delivery.reason:
        return REASONS[delivery.reason]
    change = leading_change(changes)
    return without_values(change).summary if change and change.action == "hold" else None


def leading_change(changes: Iterable[Change]) -> Change | None:
    """The change to show first. A rename is preferred, since it explains the other changes."""
    return min(changes, key=lambda c: (c.action != "hold", c.kind != Kind.RENAMED), default=None)


def without_values(change: Change) -> Change:
    """The change without any value from the file. Only `new_code` and `magnitude` quote values."""
    if change.kind == Kind.NEW_CODE:
        update = {"before": "the known values", "after": "a new value", "detail": "A value is new."}
    elif change.kind == Kind.MAGNITUDE and isinstance(change.before, float):
        ratio = float(change.after or 0) / change.before
        factor = float(f"{max(ratio, 1 / ratio):.2g}")
        size = f"about {factor:,g} times {'larger' if ratio > 1 else 'smaller'}"
        doubt = change.detail.partition(". ")[2]
        detail = f"Values are {size} than usual. {doubt}".rstrip()
        update = {"before": "the usual size", "after": size, "detail": detail}
    else:
        return change
    return change.model_copy(update=update)
