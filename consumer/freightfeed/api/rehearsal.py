"""Trying a replay in this process, with the operator's mappings and on a copy of the state."""

from collections.abc import Callable, Container, Iterator
from contextlib import closing
from datetime import timedelta
from itertools import groupby

from freightfeed.api.originals import never_read, sources_for
from freightfeed.api.selection import Chosen
from freightfeed.avro.decoder import TopicDecoder
from freightfeed.clock import Clock
from freightfeed.delivery.commands.dry_run import DryRun, DryRunOutcome, DryRunReport, read_job
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Preparer
from freightfeed.delivery.local import Invoice
from freightfeed.delivery.record_versions import latest
from freightfeed.delivery.state.entries import POSITION, Delivery, Outcome, Position
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.scratch_table import Scratch, scratch_table
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.migrating import migrate_state
from freightfeed.kafka.tools.history import record_id_of
from freightfeed.kafka.topic_reader import key_of, read_settled
from freightfeed.mapping.registry import Carriers


def rehearse(
    admin: Admin,
    carriers: Carriers,
    chosen: Chosen,
    withdraw_all: bool,
    on_file: Callable[[], None],
) -> DryRunReport:
    settings, clock = admin.settings, Clock()
    for carrier in {delivery.carrier or "" for delivery in chosen} & carriers.broken.keys():
        raise ConfigError(carriers.broken[carrier])
    first = min(chosen, key=lambda delivery: never_read(delivery) is not None)
    preparer = Preparer(
        storage=sources_for(settings, first),
        read=lambda job, _: read_job(job, settings),
        clock=clock,
        grace=timedelta(0),
    )
    with (
        closing(Ledger(settings.spool_dir)) as ledger,
        scratch_table(settings.spool_dir) as scratch,
    ):
        _restore(admin, ledger)

        def deliveries() -> Iterator[Delivery]:
            """Look each delivery up just before its replay, as an earlier one can change it."""
            found = (ledger.entry(delivery.delivery_id) for delivery in chosen)
            return (entry.delivery for entry in found if entry)

        published = {d.delivery_id for d in deliveries() if d.outcome == Outcome.PUBLISHED}
        state = State(ledger, carriers, clock.now(), settings.ignore)
        on_topic = _PublishedRecords(admin, published, scratch)
        rehearsal = DryRun(
            state, preparer, on_topic, withdraw_all=withdraw_all, folder=settings.spool_dir
        )
        for delivery in deliveries():
            if cause := never_read(delivery):
                rehearsal.report.note(DryRunOutcome.UNREADABLE, delivery, cause)
            else:
                rehearsal.replay(delivery)
            on_file()
    return rehearsal.report


class _PublishedRecords:
    """The records that some deliveries have on the invoices topic, copied to the disk."""

    def __init__(self, admin: Admin, delivery_ids: Container[str], scratch: Scratch) -> None:
        self._scratch = scratch
        self._decoder = TopicDecoder(admin.settings)
        for number, message in enumerate(read_settled(admin, "invoices") if delivery_ids else ()):
            delivery_id, _, index = record_id_of(message).rpartition("-")
            if delivery_id in delivery_ids:
                scratch.put(f"{delivery_id}/{index:0>20}/{number:020}", message.value())

    def of(self, delivery_id: str) -> Iterator[Invoice]:
        """The latest version of each of the delivery's records."""
        return self._latest(f"{delivery_id}/")

    def with_id(self, record_id: str) -> Invoice | None:
        delivery_id, _, index = record_id.rpartition("-")
        return next(self._latest(f"{delivery_id}/{index:0>20}/"), None)

    def _latest(self, key_start: str) -> Iterator[Invoice]:
        stored = self._scratch.items(key_start)
        for _, versions in groupby(stored, lambda item: item[0].rpartition("/")[0]):
            yield latest(self._decoder.decode("invoices", value) for _, value in versions)


def _restore(admin: Admin, ledger: Ledger) -> None:
    """Copy the state, and migrate the copy if the service still runs an earlier release."""
    is_current: dict[int | None, bool] = {}
    for message in read_settled(admin, "state"):
        key, value = key_of(message), message.value()
        ledger.restore(key, value)
        if key == POSITION and value:
            is_current[message.partition()] = Position.model_validate_json(value).has_receipts
    if not all(is_current.values()):
        migrate_state(admin, ledger, lambda carrier: True, lambda: None)
    ledger.commit()
