"""Reads the invoices topic for the state's migration, which rebuilds receipts from it."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from freightfeed.avro.decoder import TopicDecoder
from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.migration import lacks_receipts, migrate
from freightfeed.delivery.state.scratch_table import scratch_table
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.topic_reader import key_of, read_topic
from freightfeed.logs import log
from freightfeed.record.joining import Decoded


def migrate_state(
    admin: Admin, ledger: Ledger, is_ours: Callable[[str], bool], progress: Callable[[], None]
) -> None:
    """Stages the changes in the ledger. `is_ours` says whether a carrier's state is in it."""
    with scratch_table(admin.settings.spool_dir) as scratch:
        migrate(ledger, _without_receipts(admin, ledger, is_ours, progress), scratch, progress)


def _without_receipts(
    admin: Admin, ledger: Ledger, is_ours: Callable[[str], bool], progress: Callable[[], None]
) -> Iterator[Decoded]:
    """Decoding is slow, so a message's key and header rule out as many messages as they can."""
    ends = admin.ends("invoices", admin.partitions("invoices"))
    if not any(ends.values()):
        return
    decoder, is_wanted = TopicDecoder(admin.settings), lru_cache(partial(lacks_receipts, ledger))
    has_found = has_failed = False
    for message in read_topic(admin, "invoices", dict.fromkeys(ends, 0), ends, progress):
        progress()
        record_id = dict(message.headers() or ()).get("record_id")
        if not (isinstance(record_id, bytes) and _may_be_ours(key_of(message), is_ours)):
            continue
        if not is_wanted(record_id.decode(errors="replace").rpartition("-")[0]):
            continue
        try:
            record = decoder.decode("invoices", message.value() or b"")
        except ForeignMessage as error:
            if not has_failed:
                log.error("receipts_missing", detail=f"a published record is unreadable: {error}")
            has_failed = True
            continue
        if is_ours(record["carrier"]):
            if not has_found:
                log.info("rebuilding_receipts", topic=admin.topic("invoices"))
            has_found = True
            yield record


def _may_be_ours(key: str, is_ours: Callable[[str], bool]) -> bool:
    """A key is the carrier, a colon and the invoice's number, unless the record has no number."""
    carrier, *rest = key.split(":")
    return len(rest) != 1 or is_ours(carrier)
