"""Bringing a partition's state up to date, once, when its lane restores it.

A lane does this if the stored position does not say that the receipts are complete. That is so
after an upgrade, after an earlier release has owned the partition again, and after an import. The
missing receipts are then rebuilt from the records that are still on the invoices topic.
"""

import hashlib
import marshal
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Entry, Outcome, Position
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.receipts import (
    RECORDS_PER_PAGE,
    Issued,
    PageWriter,
    first_page_of,
    later_page_place,
    split_id,
    values_hash,
)
from freightfeed.delivery.state.scratch_table import Scratch
from freightfeed.extract.values.dates import EPOCH
from freightfeed.extract.values.plausibility import without_implausible
from freightfeed.record.defaults import key_with_seller, with_lower_uuid
from freightfeed.record.fields import SCALES, Group
from freightfeed.record.fingerprint import (
    PLAIN_FIELDS,
    fingerprint,
    plain_fingerprint,
    plain_values,
)
from freightfeed.record.flags import is_withdrawn
from freightfeed.record.invoice import INVOICE
from freightfeed.record.joining import Decoded, as_long_invoice, is_continued
from freightfeed.record.values import Values
from freightfeed.shape.baseline import Baseline, Evidence

# The parts of the scratch table.
_RECORDS, _READINGS, _PAGES = "records/", "readings/", "pages/"


class _Found(NamedTuple):
    """What the migration keeps of one published record. It starts with the fields of `Issued`."""

    number: int
    place: str
    invoice_id: str | None = None
    repeat_of: str | None = None
    stands: bool = False
    fingerprints: tuple[bytes, ...] = ()
    is_plain: bool = False
    replay_id: str | None = None
    sequence: int | None = None


def lacks_receipts(ledger: Ledger, delivery_id: str) -> bool:
    """Whether the delivery has no pages, or has been published again since they were written."""
    page = next(ledger.receipts.pages_of(delivery_id), None)
    if page is None:
        return True
    entry = _published_entry(ledger, delivery_id)
    return entry is not None and entry.delivery.decided_at > page.published_at


def migrate(
    ledger: Ledger, on_topic: Iterable[Decoded], scratch: Scratch, progress: Callable[[], None]
) -> None:
    """Stage the changes. `on_topic` gives the records of the deliveries that lack receipts."""
    _move_baselines(ledger)
    for serial, record in enumerate(on_topic):
        _note(record, serial, scratch)
    _join_pages(scratch, progress)
    for key, _ in scratch.items(_READINGS):  # Outdated receipts must not displace the new ones.
        if lacks_receipts(ledger, delivery_id := key.rpartition("/")[2]):
            ledger.receipts.remove(delivery_id)
        progress()
    # The earliest first, so that an invoice which was published twice gets its first record's id.
    for key, carrier in scratch.items(_READINGS):
        _, read_at, delivery_id = key.split("/")
        if lacks_receipts(ledger, delivery_id):
            first_read = datetime.fromisoformat(read_at)
            _rebuild(delivery_id, carrier.decode(), first_read, ledger, scratch)
        progress()
    # These files' records have expired. They get no receipts, but a republish needs their ids.
    for entry in ledger.published_entries():
        delivery = entry.delivery
        if delivery.records and not any(ledger.receipts.pages_of(delivery.delivery_id)):
            _rebuild(delivery.delivery_id, delivery.carrier or "", entry.since, ledger, scratch)
        progress()
    position = ledger.get(entries.POSITION, Position)
    offset = position.offset if position else 0
    ledger.stage({entries.POSITION: Position(offset=offset, has_receipts=True)})


def has_invoices_of_0_2_0(entry: Entry, invoice_ids: Iterable[str | None]) -> bool:
    """Whether a file has the invoices that were read from a file that 0.2.0 quarantined.

    That release kept only hashes of the first and the last invoice number that it read.
    """
    keys = (f"{entry.delivery.carrier}:{invoice_id}".encode() for invoice_id in invoice_ids)
    return not set(entry.invoice_marks).difference(hashlib.sha256(k).hexdigest()[:16] for k in keys)


def _published_entry(ledger: Ledger, delivery_id: str) -> Entry | None:
    entry = ledger.entry(delivery_id)
    return entry if entry and entry.delivery.outcome == Outcome.PUBLISHED else None


def _move_baselines(ledger: Ledger) -> None:
    """0.1.0 kept a baseline under another key, with its evidence inside."""
    for name in ledger.names_under(entries.FIRST_BASELINE):
        old = ledger.get(entries.FIRST_BASELINE + name, Baseline)
        if old and not ledger.has_baseline(name):
            evidence = ledger.get(entries.EVIDENCE + name, Evidence) or old.evidence
            ledger.stage({entries.BASELINE + name: old, entries.EVIDENCE + name: evidence})


def _note(record: Decoded, serial: int, scratch: Scratch) -> None:
    delivery_id, number = split_id(record["record_id"])
    carrier, invoice = record["carrier"], _stored_form(record, INVOICE) | {"flags": record["flags"]}
    is_plain = record["document_key"] is None and record["purpose"] is None
    plain = plain_values(*itemgetter(*PLAIN_FIELDS)(without_implausible(invoice)))
    is_page = record["page_count"] > 1
    fingerprints = () if is_page else _fingerprints(carrier, invoice)
    if is_plain:
        fingerprints = (plain_fingerprint(carrier, plain),) if plain else ()
    found = _Found(
        number=number,
        place=f"{record['source']['record_index']}/{values_hash(carrier, plain) if plain else ''}",
        invoice_id=record["invoice_id"],
        repeat_of=record["repeat_of"],
        stands=not is_withdrawn(record),
        fingerprints=() if record["repeat_of"] else fingerprints,
        is_plain=is_plain and plain is not None,
        replay_id=record["source"]["replay_id"],
        sequence=record["source"]["sequence"],
    )
    if is_continued(record):  # `_join_pages` gives it its true place, if its first page is found.
        found = found._replace(place=later_page_place(number, 0), is_plain=False)
    read_at = record["ingested_at"].isoformat(timespec="microseconds")
    key = f"{_RECORDS}{delivery_id}/{number:012}/{read_at}/{serial:015}"
    scratch.put(key, marshal.dumps(tuple(found)))
    scratch.put(f"{_READINGS}{read_at}/{delivery_id}", carrier.encode())
    if is_page:
        place = f"{delivery_id}/{read_at}/{record['source']['record_index']}"
        page = marshal.dumps((key, carrier, record["page_index"], invoice))
        scratch.put(f"{_PAGES}{place}/{record['page_index']:012}", page)


def _join_pages(scratch: Scratch, progress: Callable[[], None]) -> None:
    """Give each first page the whole invoice's fingerprint, and each later page its place."""
    first_number, invoice_key = 0, None
    for page_key, packed in scratch.items(_PAGES):
        key, carrier, page_index, page = marshal.loads(packed)
        found = _Found(*marshal.loads(scratch.get(key) or b""))
        own_invoice = page_key.rpartition("/")[0]
        if page_index == 0:
            first_number, invoice_key = found.number, own_invoice
            whole = as_long_invoice(page, partial(_stored_pages, scratch, own_invoice, progress))
            if not found.repeat_of and (own := fingerprint(carrier, whole, scratch.folder)):
                found = found._replace(fingerprints=(own,))
        elif own_invoice == invoice_key:
            found = found._replace(place=later_page_place(first_number, page_index))
        scratch.put(key, marshal.dumps(tuple(found)))
        progress()


def _stored_pages(
    scratch: Scratch, invoice_key: str, progress: Callable[[], None]
) -> Iterator[Values]:
    for _, packed in scratch.items(f"{invoice_key}/"):
        progress()
        yield marshal.loads(packed)[-1]


def _stored_form(record: Decoded, group: Group) -> Values:
    """The values in the form that `extract` gives: dates as days, decimals as scaled integers."""
    values = {name: record[name] for name in group.fields}
    for name, value in values.items():
        if isinstance(value, Decimal):
            numerator, denominator = value.as_integer_ratio()
            values[name] = numerator * 10 ** SCALES[group.fields[name].kind] // denominator
        elif isinstance(value, date):
            values[name] = (value - EPOCH).days
    for name, inner in group.groups.items():
        values[name] = [_stored_form(member, inner) for member in record[name]]
    return values


def _fingerprints(carrier: str, invoice: Values) -> tuple[bytes, ...]:
    keys, number = [invoice["document_key"]], invoice["invoice_id"]
    # 0.2.0 put any seller's tax id into the key, as it was written. Today's key either has it in
    # its plain form or leaves it out. That depends on the format, which a record does not name.
    if keys[0] in (f"{party['tax_id']}:{number}" for party in invoice["parties"]):
        keys = [key_with_seller(invoice), number]
    elif keys[0] and (lowered := with_lower_uuid(keys[0])) != keys[0]:
        keys.append(lowered)  # Today's CFDI keys have their UUID in lower case.
    # This release reads implausible values, such as a PRO of N/A or a date in 1970, as null unless
    # the mapping allows them. So fingerprint the invoice both with and without such values.
    readings = (invoice, without_implausible(invoice))
    found = (fingerprint(carrier, each | {"document_key": k}) for each in readings for k in keys)
    return tuple(dict.fromkeys(filter(None, found)))


def _rebuild(
    delivery_id: str, carrier: str, first_read: datetime, ledger: Ledger, scratch: Scratch
) -> None:
    entry, receipts = _published_entry(ledger, delivery_id), ledger.receipts
    pages: list[bytes] = []
    writer = PageWriter(
        pages.append,
        entry.delivery.decided_at if entry else first_read,
        carrier=carrier,
        mapping_version=entry and entry.delivery.mapping_version,
        sequence=entry.delivery.sequence if entry else _sequence_on_topic(delivery_id, scratch),
        unplaced_among=entry.delivery.invoices + entry.delivery.skipped if entry else 0,
        is_plain=any(found.is_plain for found in _on_topic(delivery_id, scratch)) or None,
    )
    records = _all_records(delivery_id, entry, scratch)
    while some := list(islice(records, RECORDS_PER_PAGE)):
        wanted = [(each, found.number) for found in some for each in found.fingerprints]
        taken = receipts.first_records([each for each, _ in wanted])
        columns = list(zip(*some, strict=True))[: len(Issued._fields)]
        writer.add(columns, (receipt for receipt in wanted if receipt[0] not in taken))
    writer.flush()
    receipts.add(delivery_id, pages)


def _on_topic(delivery_id: str, scratch: Scratch) -> Iterator[_Found]:
    """The latest record under each of the delivery's ids."""
    stored = scratch.items(f"{_RECORDS}{delivery_id}/")
    versions = (_Found(*marshal.loads(value)) for _, value in stored)
    return (list(same)[-1] for _, same in groupby(versions, lambda found: found.number))


def _sequence_on_topic(delivery_id: str, scratch: Scratch) -> int | None:
    return next((found.sequence for found in _on_topic(delivery_id, scratch)), None)


def _all_records(delivery_id: str, entry: Entry | None, scratch: Scratch) -> Iterator[_Found]:
    """The records on the topic, and then the other ids that the delivery may have used."""
    count = entry.delivery.records + entry.delivery.skipped if entry else 0
    is_missing, of_last_reading = bytearray([True]) * count, 0
    for found in _on_topic(delivery_id, scratch):
        if found.number < count:
            is_missing[found.number] = False
        if entry and found.replay_id == entry.delivery.replay_id:
            of_last_reading += first_page_of(found.place) is None
        yield found
    if entry and of_last_reading < entry.delivery.records:
        # When unsure, a record is taken to stand. An extra withdrawal is harmless, but a missing
        # one leaves a wrong invoice payable.
        bits = b"\xff" * count if entry.standing is None else zlib.decompress(entry.standing)
        for number in (number for number in range(count) if is_missing[number]):
            stands = number // 8 < len(bits) and bits[number // 8] >> number % 8 & 1
            yield _Found(number, f"{number}/", stands=bool(stands))
