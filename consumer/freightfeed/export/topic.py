"""One run of `export`: the invoices topic as it stands now, written through a form."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain, islice
from typing import IO, Any

from confluent_kafka import Message
from fastavro import parse_schema

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.framing import single_object_prefix
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.avro.schemas import load_schema
from freightfeed.clock import iso_time
from freightfeed.delivery.local import Invoice, decoded
from freightfeed.delivery.state.scratch_table import LargeDict
from freightfeed.errors import ConfigError, Reason, Refusal
from freightfeed.export.forms import LARGE_RECORD_BYTES, Form, TableForm
from freightfeed.export.payables import PayablesForm
from freightfeed.export.versions import Versions, Window, versions_on_disk
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.tools.backlog import oldest_work
from freightfeed.kafka.topic_reader import read_settled
from freightfeed.record.avro_writer import encode_value
from freightfeed.record.invoice import LINE_ITEMS
from freightfeed.record.joining import as_long_invoice
from freightfeed.record.long_invoice import POSITION

_TOPIC = "invoices"
_BATCH_BYTES = LARGE_RECORD_BYTES // 8


class TopicExport:
    def __init__(self, admin: Admin, carriers: Sequence[str], window: Window) -> None:
        """If `carriers` is empty, the records of every carrier are exported."""
        self._admin, self._carriers, self._window = admin, carriers, window
        self._folder = admin.settings.spool_dir
        self._decoder = TopicDecoder(admin.settings)
        self._schema = parse_schema(load_schema("invoice"))
        self._own_prefix = single_object_prefix(load_schema("invoice"))
        self._seen_carriers: set[str] = set()
        self._first_times: dict[int, int] = {}
        """By partition, the timestamp of its oldest message, in milliseconds."""

    def write(self, form: Form, out: IO[bytes]) -> list[str]:
        """Returns the lines of a summary. Nothing is written until the whole topic is read."""
        if isinstance(form, PayablesForm):
            form.write(self._records_for_payables(), self._window, out)
            return [*self._warnings(), form.summary()]
        with versions_on_disk(self._folder, self._window) as versions:
            for record, value in self._whole_files():
                versions.add(record, self._body(record, value))
            _check_pages(versions)
            form.join(self._pieces(form, versions.bodies()), out)
            invoices, flagged, repeats = versions.counts()
        total = f"{invoices} invoice(s); {flagged} have flags, and {repeats} are repeats."
        return [*self._warnings(), total]

    def _records_for_payables(self) -> Iterator[Invoice]:
        """Refuses a period whose table might not add up with the tables of its neighbours."""
        admin, (since, until) = self._admin, self._window
        if until:
            self._check_is_over(until)
        yield from (record for record, _ in self._whole_files())
        if since and any(admin.starts(_TOPIC, admin.partitions(_TOPIC)).values()):
            raise ConfigError(
                f"Kafka has deleted the oldest records of {admin.topic(_TOPIC)}, so it is not "
                "known what was owed before --since, and a bill could be paid twice; export "
                "without --since and compare each record_id with what you have paid, or run a "
                "subscriber that keeps its own Payables"
            )

    def _check_is_over(self, until: datetime) -> None:
        """Refuse a period that could still gain records.

        `ingested_at` is set when a file is read, so a waiting file may already lie in the period.
        """
        if until > self._admin.clock.now():
            raise ConfigError(
                "--until is in the future, so invoices that are published before then would be "
                "missing from this table and from the next period's; give a time that has passed"
            )
        oldest = oldest_work(self._admin, self._carriers)
        if oldest and oldest < until:
            raise ConfigError(
                "work from before --until is still waiting, so its invoices could be missing from "
                "this table and from the next period's; try again when `freightfeed status` no "
                f"longer shows it, or end the period at {iso_time(oldest)}"
            )

    def _whole_files(self) -> Iterator[tuple[Invoice, bytes]]:
        """The chosen carriers' records, each with its message's value.

        The end offsets may fall in the middle of a file that was being published. That file is
        committed by the time the first pass ends, so a second pass fetches the rest of it.
        """
        resume = dict.fromkeys(self._admin.partitions(_TOPIC), 0)
        with closing(LargeDict(self._folder)) as readings:
            for record, value in self._records(resume):
                readings.put(_reading_of(record), True)
                yield record, value
            for record, value in self._records(resume):
                if readings.get(_reading_of(record)):
                    yield record, value

    def _records(self, resume: dict[int, int]) -> Iterator[tuple[Invoice, bytes]]:
        """Read from the offsets in `resume` to the topic's current end, updating `resume`."""
        names = [carrier.encode(errors="replace") for carrier in self._carriers]
        for message in read_settled(self._admin, _TOPIC, dict(resume)):
            partition, value = message.partition() or 0, message.value() or b""
            resume[partition] = (message.offset() or 0) + 1
            self._first_times.setdefault(partition, message.timestamp()[1])
            if names and not any(name in value for name in names):  # Far cheaper than decoding.
                continue
            record = self._decoded(message, value)
            if not names or record["carrier"] in self._carriers:
                self._seen_carriers.add(record["carrier"])
                yield record, value

    def _decoded(self, message: Message, value: bytes) -> Invoice:
        try:
            return self._decoder.decode(_TOPIC, value)
        except ForeignMessage as foreign:
            place = f"partition {message.partition()}, offset {message.offset()}"
            raise ForeignMessage(f"{message.topic()}, {place}: {foreign}") from None

    def _body(self, record: Invoice, value: bytes) -> bytes:
        """The record in this release's schema and without framing, as the forms take it."""
        if value.startswith(self._own_prefix):
            return value[len(self._own_prefix) :]
        return encode_value(self._schema, record)

    def _pieces(self, form: Form, bodies: Iterator[tuple[bytes, int]]) -> Iterator[bytes]:
        batch: list[bytes] = []
        size = 0
        for body, page_count in bodies:
            is_joined = page_count > 1 and isinstance(form, TableForm)
            if batch and (is_joined or size > _BATCH_BYTES):
                yield from form.pieces(batch)
                batch, size = [], 0
            if is_joined and isinstance(form, TableForm):
                pages = chain([body], (later for later, _ in islice(bodies, page_count - 1)))
                yield from form.pieces_of_pages(_with_positions(map(decoded, pages)), self._folder)
            else:
                batch.append(body)
                size += len(body)
        if batch:
            yield from form.pieces(batch)

    def _warnings(self) -> list[str]:
        admin, topic = self._admin, self._admin.topic(_TOPIC)
        lines = [
            f"warning: {topic} has no record of the carrier {carrier!r}."
            for carrier in self._carriers
            if carrier not in self._seen_carriers
        ]
        starts = admin.starts(_TOPIC, admin.partitions(_TOPIC))
        if oldest := [self._first_times.get(number) for number, start in starts.items() if start]:
            times = (
                datetime.fromtimestamp(t / 1000, UTC) if t else admin.clock.now() for t in oldest
            )
            lines.append(
                f"warning: Kafka has deleted the oldest records of {topic}. Files that were "
                f"published before {iso_time(max(times))} may be missing, in whole or in part."
            )
        return lines


def _reading_of(record: Invoice) -> str:
    """What the records that were published together have in common."""
    return f"{record['source']['delivery_id']} {record['ingested_at']}"


def _check_pages(versions: Versions) -> None:
    if lacking := versions.last_lacking_pages():
        raise Refusal(
            Reason.TRUNCATED,
            f"the topic has only some pages of the invoice with the record {lacking[0]}, as when "
            f"the others have expired; to leave it out, give a --since later than {lacking[1]}",
        )


def _with_positions(pages: Iterable[Invoice]) -> Iterator[tuple[Invoice, list[Any]]]:
    """Messages do not say how the pages' charges were ordered, so the usual order is assumed."""
    for page_index, page in enumerate(pages):
        unbilled = iter(as_long_invoice(page, tuple)[LINE_ITEMS.name])
        positions = [
            next(unbilled)[POSITION] if charge["shipment_index"] is None else (page_index, index)
            for index, charge in enumerate(page[LINE_ITEMS.name])
        ]
        yield page, positions
