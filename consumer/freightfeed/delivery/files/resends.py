"""Which quarantines a published file closes, because it is the resend of their broken file.

Closing the wrong quarantine would hide a lost file from everyone, while leaving one open only costs
a `discard`. Some carriers use one name every day, so a name proves nothing by itself. A file is the
resend of a broken one if any of these is true:

- It has the hash that was announced for the broken file.
- It came later under the same name, with all the invoices that were read before the fault. At least
  one of those must have had no receipt, since month-to-date files begin with the same old invoices.
- An operator says so, by submitting it with the broken file's delivery id as its trace id.
"""

from freightfeed.delivery.state.entries import Delivery, Entry, Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.migration import has_invoices_of_0_2_0
from freightfeed.errors import Reason, Refusal
from freightfeed.extract.spool import Spool
from freightfeed.record.fingerprint import unpacked_fingerprints

_DAMAGED = (Reason.TRUNCATED, Reason.MALFORMED_XML, Reason.SCHEMA_INVALID)


def invoices_to_await(carrier: str, refusal: Refusal, ledger: Ledger) -> bytes | None:
    """The fingerprints of the invoices that were read before the refused file's fault.

    It is None if all of them were published before, since any later file may then have them.
    """
    read = dict(refusal.invoices_read) if refusal.reason in _DAMAGED else {}
    published = ledger.receipts.first_records_of(carrier, list(read), read.values())
    return b"".join(read) if len(published) < len(read) else None


def quarantines_closed_by(whole: Delivery, spool: Spool | None, ledger: Ledger) -> list[Entry]:
    """`whole` is being published from `spool`. With no spool, it duplicates a published file."""
    carrier = whole.carrier or ""
    found = ledger.quarantined_with(carrier, whole.sha256 or "")
    for entry in ledger.quarantined_named(carrier, whole.uri or ""):
        has_etag = _has_announced_etag(whole, entry.delivery)
        if has_etag or _has_awaited_invoices(whole, entry, spool, ledger):
            found.append(entry)
    if vouched := _vouched_for(whole, ledger):
        found.append(vouched)
    by_id = {entry.delivery.delivery_id: entry for entry in found}
    if not whole.duplicate_of:  # The file's own entry is overwritten, not closed.
        by_id.pop(whole.delivery_id, None)
    return list(by_id.values())


def _has_awaited_invoices(
    whole: Delivery, broken: Entry, spool: Spool | None, ledger: Ledger
) -> bool:
    if _is_older(whole, broken, ledger):
        return False
    awaited = set(unpacked_fingerprints(broken.awaited_invoices or b""))
    if spool is None:
        return bool(awaited) and _original_has_all(whole.duplicate_of or "", awaited, ledger)
    labels = spool.each_label()
    if awaited:
        return not awaited.difference(label.fingerprint for label in labels)
    numbers = (label.invoice_id for label in labels)
    return broken.knows_its_invoices and has_invoices_of_0_2_0(broken, numbers)


def _original_has_all(delivery_id: str, fingerprints: set[bytes], ledger: Ledger) -> bool:
    """A duplicate is not read. Its invoices are those of the delivery that it repeats."""
    firsts = ledger.receipts.first_records(list(fingerprints))
    missing = set(firsts.values())
    for page in ledger.receipts.pages_of(delivery_id):
        own = (each.repeat_of or f"{delivery_id}-{each.number}" for each in page.issued())
        missing.difference_update(own)
    return len(firsts) == len(fingerprints) and not missing


def _has_announced_etag(whole: Delivery, broken: Delivery) -> bool:
    """Whether both files were announced with one ETag, which a bucket sends in place of a hash."""
    then, now = broken.arrival, whole.arrival
    return bool(then and now and then.etag and then.etag == now.etag)


def _vouched_for(whole: Delivery, ledger: Ledger) -> Entry | None:
    trace_id = whole.arrival and whole.arrival.audit_trace_id
    entry = ledger.entry(trace_id) if trace_id else None
    if not (entry and entry.is_open and entry.delivery.outcome == Outcome.QUARANTINED):
        return None
    is_fitting = entry.delivery.carrier == whole.carrier and not _is_older(whole, entry, ledger)
    return entry if is_fitting else None


def _is_older(whole: Delivery, broken: Entry, ledger: Ledger) -> bool:
    """Whether these bytes first came before the broken file. If so, they cannot be its resend."""
    original = ledger.entry(whole.duplicate_of or "")
    return (original.delivery if original else whole).arrived_at < broken.delivery.arrived_at
