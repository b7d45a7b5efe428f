"""The worker owns a work partition and its state, and commits what `delivery` decides."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from pydantic import ValidationError

from freightfeed.avro.framing import Framing
from freightfeed.delivery import entries
from freightfeed.delivery.commands import carry_out
from freightfeed.delivery.effect import Effect
from freightfeed.delivery.entries import Attempts, Position
from freightfeed.delivery.intake import take_in
from freightfeed.delivery.ledger import Ledger, LedgerLost
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.reading import NotYet, Reader
from freightfeed.delivery.redaction import redact_event
from freightfeed.delivery.work import WORK_ITEM, Announced, WorkItem
from freightfeed.errors import BadRelease, ConfigError, Outage, Reason
from freightfeed.kafka.attempts import Record, Supervision, WorkAttempt
from freightfeed.kafka.lane import Incoming, Lane, Shared
from freightfeed.kafka.reading import read_topic
from freightfeed.kafka.reporting import report, state_readings
from freightfeed.kafka.transactions import Aborted
from freightfeed.limits import MIB
from freightfeed.metrics import Reading

# Small files share a transaction until they have taken this long, or this much memory.
_BATCH_SECONDS, _BATCH_BYTES = 0.5, 2 * MIB
_RETRY_SECONDS = 0.25
_MOST_EXPIRED = 2000

Decided = list[tuple[WorkItem, Effect]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Workshop:
    """What a process's worker lanes share."""

    reader: Reader
    framing: Framing
    supervision: Supervision


class WorkerLane(Lane):
    loop = "worker"
    reads = "work"
    writes = ("invoices", "shape-changes", "deliveries", "quarantine", "work", "state")

    def __init__(self, shop: Workshop, shared: Shared, partition: int) -> None:
        super().__init__(shared, partition)
        self._shop = shop
        self._settings = shared.admin.clients.settings
        self._record = Record(self, shop.supervision)
        self._ledger: Ledger | None = None
        self._restored_to = 0
        self._is_first_open = True
        self._readings: list[Reading] = []

    def readings(self) -> Iterator[Reading]:
        yield from super().readings()
        yield from self._readings

    def open(self) -> int:
        admin, number = self.shared.admin, self.partition
        try:
            ledger = self._ledger = self._ledger or Ledger(self._settings.spool_dir)
            ledger.roll_back()
            end = admin.ends("state", [number])
            for message in read_topic(admin, "state", {number: self._restored_to}, end, self.alive):
                self.progress()
                ledger.restore((message.key() or b"").decode(errors="replace"), message.value())
            ledger.commit()
        except LedgerLost:
            self._drop_ledger()
            raise
        except ValidationError:
            topic = admin.clients.topic("state")
            raise ConfigError(f"{topic} holds state that this release cannot read") from None
        self._restored_to = end[number]
        position = self._position(ledger)
        self._check(position)
        if self._is_first_open:  # Later, the marker is our own.
            self._record.crashes = dict(
                (ledger.get(entries.ATTEMPTS, Attempts) or Attempts()).crashes
            )
            self._is_first_open = False
        self._record.forget_before(position.offset)
        self._readings = state_readings(ledger, self.shared.metrics)
        return position.offset

    def _position(self, ledger: Ledger) -> Position:
        return ledger.get(entries.POSITION, Position) or Position(offset=0)

    def _check(self, position: Position) -> None:
        work = self.shared.admin.clients.topic("work")
        if position.offset > self.shared.admin.ends("work", [self.partition])[self.partition]:
            raise ConfigError(f"{work} is shorter than its state says; it was deleted or cut")

    def close(self) -> None:
        self._record.settle()
        self._drop_ledger()

    def _drop_ledger(self) -> None:
        if self._ledger:
            self._ledger.close()
        self._ledger, self._restored_to = None, 0

    def handle(self, batch: list[Incoming]) -> None:
        assert self._ledger
        record = self._record
        if record.is_suspect(batch[0].offset):
            batch = batch[:1]
        else:
            batch = list(takewhile(lambda message: not record.is_suspect(message.offset), batch))
        try:
            with (
                ExitStack() as spools,
                record.marked([message.offset for message in batch]),
                record.supervision.right_of_way.claim() as renew,
            ):
                decided = self._decide(batch, self._ledger, spools, renew)
                self._commit(decided, batch[len(decided) - 1].offset + 1, self._ledger, renew)
        except NotYet:
            self.pause(_RETRY_SECONDS)
        except LedgerLost:
            self._drop_ledger()
            raise
        except Aborted as aborted:
            if aborted.too_big:  # In company, a file only becomes a suspect.
                done = batch[: len(decided)]
                record.overruns.update({message.offset: int(len(done) == 1) for message in done})
            raise

    def _decide(
        self, batch: list[Incoming], ledger: Ledger, spools: ExitStack, renew: Callable[[], None]
    ) -> Decided:
        """Decide the batch's first items. Each sees the state that those before it staged."""
        decided: Decided = []
        started, size = time.monotonic(), 0
        for message in batch:
            renew()
            item = self._item(message)
            routed_at = item.routed_at if isinstance(item, Announced) else None
            attempt = WorkAttempt(self._record, message.offset, routed_at)
            try:
                with attempt.spools:
                    effect = self._effect(item, ledger, attempt)
                    self._advance(message.offset + 1, effect, ledger)
                    if effect.invoices:
                        spools.enter_context(attempt.spools.pop_all())
            except (NotYet, Outage, BadRelease) as wait:
                if not decided or isinstance(wait, LedgerLost):
                    raise
                break  # Commit those before it; it comes up again at the head of the next batch.
            ledger.stage(effect.writes)
            decided.append((item, effect))
            size += effect.invoices.size if effect.invoices else 0
            if size > _BATCH_BYTES or time.monotonic() - started > _BATCH_SECONDS:
                break
        return decided

    def _item(self, message: Incoming) -> WorkItem:
        try:
            return WORK_ITEM.validate_json(message.value or b"")
        except ValidationError:
            now = datetime.now(UTC)
            origin = f"{self.shared.admin.clients.topic('work')}:{self.partition}:{message.offset}"
            event = redact_event((message.value or b"")[: MIB // 4])
            problem = "not a work item; arrival events belong on the arrivals topic"
            return Announced(
                origin=origin, sent_at=now, routed_at=now, problem=problem, event=event
            )

    def _effect(self, item: WorkItem, ledger: Ledger, attempt: WorkAttempt) -> Effect:
        self.alive()
        if isinstance(item, Announced):
            return take_in(item, self._shop.reader, ledger, attempt)
        return carry_out(item, self._shop.reader, ledger, attempt)

    def _advance(self, offset: int, effect: Effect, ledger: Ledger) -> None:
        """Move the position on, unless bugs are draining the backlog into quarantine."""
        errors, delivery = self._position(ledger).internal_errors, effect.delivery
        if delivery and delivery.reason == Reason.INTERNAL_ERROR:
            errors = tuple(dict.fromkeys((*errors, delivery.delivery_id)))
            if len(errors) >= self._settings.max_internal_errors:
                raise BadRelease(f"{len(errors)} files in a row raised a bug: {delivery.detail}")
        elif delivery and delivery.outcome in (Outcome.PUBLISHED, Outcome.HELD):
            errors = ()
        effect.writes[entries.POSITION] = Position(offset=offset, internal_errors=errors)

    def _commit(
        self, decided: Decided, next_offset: int, ledger: Ledger, renew: Callable[[], None]
    ) -> None:
        remember = timedelta(days=self._settings.remember_days)
        ledger.stage(ledger.expired(datetime.now(UTC), remember, _MOST_EXPIRED))
        with self.transaction(next_offset) as transaction:
            for _, effect in decided:
                renew()
                if effect.invoices and effect.delivery:
                    for block in effect.invoices.blocks():
                        transaction.send_invoices(block, effect.delivery.audit_trace_id)
                for topic, key, event in effect.events():
                    transaction.send(topic, key, self._shop.framing.encode(topic, event))
                for command in effect.follow_ups:
                    carrier = effect.delivery.carrier if effect.delivery else None
                    transaction.send("work", carrier or "", command.dump(), self.partition)
            for key, value in ledger.staged():
                transaction.send("state", key, value, self.partition)
        self._record.forget_before(next_offset)
        for item, effect in decided:
            renew()
            report(item, effect, self.shared.metrics)
        ledger.commit()
        self._readings = state_readings(ledger, self.shared.metrics)
