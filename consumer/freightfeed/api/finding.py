"""An invoice's records, and which of them are payable.

Whether an invoice is payable depends on other documents. A replacement or a cancellation may have
another number, and so may be on any partition of the invoices topic. The topic is therefore
searched for every record that is linked to the invoice, and those are given to `Payables`. The
search looks at raw bytes, and decodes only the messages that match. It reads the topic again
whenever a record that it has found refers to a name that it has not looked for yet.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from confluent_kafka import Message

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.delivery.local import Invoice
from freightfeed.delivery.record_versions import latest, standing_of
from freightfeed.delivery.state.entries import Delivery, Outcome
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.history import known_entries, record_id_of
from freightfeed.kafka.topic_reader import key_of, read_settled
from freightfeed.record.avro_writer import encode_value
from freightfeed.record.flags import FlagCode
from freightfeed.record.joining import is_continued, pages_key
from freightfeed.record.member_flags import without_indexes
from freightfeed.subscriber import Document, Payables, Status
from freightfeed.subscriber.facts import CORRECTIONS, facts_of

_REFERS_TO_A_BILL = b"original_invoice"


@dataclass(frozen=True, slots=True)
class LaterPage:
    record_id: str
    partition: int
    offset: int
    flags: list[str]
    """Each kind of flag once, as `field:code`."""


@dataclass(slots=True, kw_only=True)
class FoundRecord:
    """One version of a record, which either published the invoice or withdrew it."""

    standing: str = "stands"
    """What replays have done to this version. See `delivery/record_versions.py`."""
    payment: Status | None = None
    """What `Payables` says. It is None unless this is the latest version of its record_id."""
    payable_amount: Decimal | None = None
    needs_review: str | None = None
    partition: int
    offset: int
    record: Invoice
    """The record, or its first page if a large invoice was split into several messages."""
    later_pages: list[LaterPage] = field(default_factory=list)
    delivery: Delivery | None = None
    """None if the service no longer remembers the delivery."""


@dataclass(frozen=True, slots=True)
class Found:
    records: list[FoundRecord]
    """Every version of each record that has or had the number, oldest first."""
    related: list[Document]
    """Linked documents with other numbers, such as a replacement, if in force or needing review."""

    @property
    def payable(self) -> list[FoundRecord]:
        return [each for each in self.records if each.payment is Status.PAYABLE]


def find(admin: Admin, invoice_id: str, carrier: str | None) -> Found:
    search = _Search(admin, invoice_id, carrier)
    search.run()
    own_ids = search.own_ids()
    versions: dict[str, list[Invoice]] = defaultdict(list)
    for each in search.found:
        versions[each.record["record_id"]].append(each.record)
    records = [each for each in search.found if each.record["record_id"] in own_ids]
    with Payables() as payables:
        payables.add_all(each.record for each in search.found)
        documents = {document.record_id: document for document in payables.documents()}
        for each in records:
            record, identity = each.record, each.record["record_id"]
            each.standing = standing_of(record, versions[identity])
            each.later_pages = search.later_pages.get(pages_key(record), [])
            each.delivery = search.deliveries.get(record["source"]["delivery_id"])
            if record is latest(versions[identity]):
                each.payment, each.needs_review = payables.status_of(identity)
                if identity in documents:
                    each.payable_amount = documents[identity].payable_amount
    records.sort(key=lambda each: (each.record["ingested_at"], each.record["record_id"]))
    carriers = {each.record["carrier"] for each in records}
    related = (d for d in documents.values() if d.carrier in carriers)
    return Found(records, [document for document in related if document.record_id not in own_ids])


def kinds_of_flags(page: Invoice) -> list[str]:
    """Each kind of flag once, since every shipment of a long invoice may have the same flag."""
    flags = (flag for flag in page["flags"] if flag["code"] != FlagCode.CONTINUED)
    return list(dict.fromkeys(f"{without_indexes(f['field'])}:{f['code']}" for f in flags))


class _Search:
    """A *name* is an invoice's number, or a key of its own such as a CFDI's UUID."""

    def __init__(self, admin: Admin, invoice_id: str, carrier: str | None) -> None:
        self._admin, self._invoice_id, self._carrier = admin, invoice_id, carrier
        self._decoder = TopicDecoder(admin.settings)
        self._names: set[tuple[str, str]] = set()
        """Pairs of a carrier and a name."""
        self._record_ids: set[str] = set()
        self._places: set[tuple[int, int]] = set()
        self._looked_up: set[str] = set()
        self.found: list[FoundRecord] = []
        self.later_pages: dict[tuple[object, ...], list[LaterPage]] = {}
        self.deliveries: dict[str, Delivery] = {}

    def own_ids(self) -> set[str]:
        return {each.record["record_id"] for each in self.found if self._is_asked(each.record)}

    def run(self) -> None:
        sought_names, sought_ids = set[tuple[str, str]](), set[str]()
        self._scan({self._invoice_id}, sought_ids, is_first=True)
        while self.own_ids():
            # Stop once no new name has turned up, and no new record can have another version.
            if all(name == self._invoice_id for _, name in self._names - sought_names):
                self._look_up_deliveries()
                if all(map(self._has_one_version, self._record_ids - sought_ids)):
                    return
            sought_names, sought_ids = set(self._names), set(self._record_ids)
            self._scan({name for _, name in sought_names}, sought_ids, is_first=False)
        self.found.clear()

    def _look_up_deliveries(self) -> None:
        wanted = {identity.rpartition("-")[0] for identity in self._record_ids}
        if new := wanted - self._looked_up:
            self.deliveries |= {n: e.delivery for n, e in known_entries(self._admin, new).items()}
            self._looked_up |= new

    def _has_one_version(self, record_id: str) -> bool:
        """Whether the record is known to have been published once and never replayed.

        Otherwise it must be searched for by its id. A replay can change the invoice_id, so another
        version may be under any message key.
        """
        delivery = self.deliveries.get(record_id.rpartition("-")[0])
        return bool(delivery and delivery.outcome == Outcome.PUBLISHED and not delivery.replay_id)

    def _scan(self, names: Iterable[str], ids: set[str], *, is_first: bool) -> None:
        """Read the topic once, and take each message that has one of the names or record ids.

        A record's own number is at the end of its message's key. Any other name is in the value.
        The first scan looks only for an invoice number, so it searches a value only if that refers
        to another bill, as a correction does.
        """
        printable = [name.encode(errors="replace").decode() for name in names]
        key_ends = tuple(f":{name}".encode() for name in printable)
        texts = [encode_value("string", name).lower() for name in printable]
        for message in read_settled(self._admin, "invoices"):
            key, value = message.key() or b"", message.value() or b""
            if (b":" + key).endswith(key_ends) or (ids and record_id_of(message) in ids):
                self._take(message)
            elif not is_first or _REFERS_TO_A_BILL in value:
                lowered = value.lower()  # A reference may spell a UUID in either case.
                if any(text in lowered for text in texts):
                    self._take(message)

    def _is_asked(self, record: Invoice) -> bool:
        has_the_number: bool = record["invoice_id"] == self._invoice_id
        return has_the_number and self._carrier in (None, record["carrier"])

    def _take(self, message: Message) -> None:
        """Keep the record if it is linked to the invoice, and note what it is linked to in turn."""
        partition, offset = place = message.partition() or 0, message.offset() or 0
        if place in self._places:
            return
        record = self._decoder.decode("invoices", message.value() or b"")
        facts, carrier = facts_of(record), record["carrier"]
        # The key of an invoice without a number is the id of its first page.
        own = [facts.number or key_of(message), facts.own_key]
        if facts.purpose in CORRECTIONS:
            own += [name for name, *_ in facts.references]
        names = {(carrier, name) for name in own if name}
        # A correction may be read before its bill, which is on another partition.
        has_the_name = (carrier, self._invoice_id) in names and self._carrier in (None, carrier)
        if not (has_the_name or facts.record_id in self._record_ids or names & self._names):
            return
        self._places.add(place)
        if not is_continued(record):
            self.found.append(FoundRecord(partition=partition, offset=offset, record=record))
            self._names |= names
            self._record_ids.update(filter(None, (facts.record_id, facts.repeat_of)))
        elif record["page_index"]:
            page = LaterPage(facts.record_id, partition, offset, kinds_of_flags(record))
            self.later_pages.setdefault(pages_key(record), []).append(page)
