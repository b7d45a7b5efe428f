"""The worker owns a work partition and its state, and commits what `delivery` decides.

`open` restores the ledger from the state topic, and migrates it if an earlier release wrote it.
Each `handle` is then one transaction: the items that are ready are decided in turn, and their
writes are staged in the ledger. Their records, their events, the staged state and the new position
are sent together. Only after Kafka has committed them does the ledger commit too. After a failure,
`open` rolls it back and reads what Kafka has.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol

from pydantic import ValidationError

from freightfeed.avro.framing import Framing
from freightfeed.delivery.arrivals.redaction import redact_event
from freightfeed.delivery.commands.new_mappings import replays_for_new_mappings
from freightfeed.delivery.decide import decide, order_for
from freightfeed.delivery.files.effect import Effect
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Order, Preparer
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Attempts, Position
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.old_sequences import number_old_deliveries
from freightfeed.delivery.state.scratch_table import LedgerLost
from freightfeed.delivery.state.work import WORK_ITEM, Announced, Command
from freightfeed.errors import (
    BadRelease,
    ConfigError,
    Interrupted,
    Outage,
)
from freightfeed.kafka.lanes.blame import Blame
from freightfeed.kafka.lanes.crash_marker import CrashMarker
from freightfeed.kafka.lanes.lane import BATCH, Incoming, Lane, LaneContext
from freightfeed.kafka.lanes.reporting import (
    Counts,
    StateGauges,
    counts_by_label,
    report,
    report_waiting,
    stage_totals,
)
from freightfeed.kafka.lanes.scheduler import Scheduler
from freightfeed.kafka.lanes.task import Task, TaskContext, unreadable_item
from freightfeed.kafka.lanes.transactions import Aborted
from freightfeed.kafka.layout import partition_of
from freightfeed.limits import MIB
from freightfeed.mapping.registry import Carriers
from freightfeed.metrics import Sample

# Small files share a transaction until they have taken this long, or this much memory.
_BATCH_SECONDS, _BATCH_BYTES = 0.5, 2 * MIB
# With a backlog of this many items, use longer transactions: throughput matters more than delay.
_BACKLOG, _BACKLOG_BATCH_SECONDS = 50, 2
_POLL_SECONDS = 0.1
_MOST_EXPIRED = 2000

Decided = list[tuple[Task, Effect]]


class MappingSource(Protocol):
    carriers: Carriers

    def catch_up(self) -> None:
        """Returns once `carriers` has what is deployed now."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerContext:
    preparer: Preparer
    registry: MappingSource
    outage_at: Callable[[str], Outage | None]
    ahead: int
    """How many files a lane keeps in preparation."""
    framing: Framing
    suspects_turn: threading.Lock
    """Held while a file that may be killing the process is prepared."""


class WorkerLane(Lane):
    loop = "worker"
    reads = "work"
    writes = ("invoices", "shape-changes", "deliveries", "quarantine", "work", "state")

    _ledger: Ledger
    _scheduler: Scheduler
    _marker: CrashMarker
    _task_context: TaskContext

    def __init__(self, worker: WorkerContext, context: LaneContext, partition: int) -> None:
        super().__init__(context, partition)
        self._worker = worker
        self._registry = worker.registry
        self._framing = worker.framing
        self._blame = Blame(self._settings.max_internal_errors, self._clock)
        self._gauges = StateGauges(partition, self._work_partitions, self._metrics)
        self._restored_to: int | None = None
        """The state topic's offset up to which the ledger is restored. None without a ledger."""
        self._has_scheduler = self._has_marker = self._is_watching = False
        self._carriers = self._registry.carriers
        """The mappings in use. They are never replaced within a decision."""
        self._replayed_for: Carriers | None = None
        self._replays: list[tuple[str, Command]] = []
        """The replay commands for new mappings that have not been sent yet."""
        self._newest = self._caught_up_with = -1
        """The newest work offset seen: now, and when the registry was last checked for changes."""

    def readings(self) -> Iterator[Sample]:
        yield from super().readings()
        yield from self._gauges.readings()

    def open(self) -> int:
        broker = self._broker
        try:
            self._restore()
            position, end = self._position().offset, broker.end("work", self.partition)
            if position > end:
                raise ConfigError(
                    f"{broker.topic('work')} is shorter than its state says: it ends at offset "
                    f"{end}, but {position} was reached, so it was created again or truncated"
                )
            number_old_deliveries(self._ledger, self.progress)
            if not self._position().has_receipts:
                broker.migrate(self._ledger, self._is_ours, self.progress)
            self._open_scheduler(position, end)
            self._replayed_for = None
            self._update_gauges()
        except LedgerLost:
            self._drop_ledger()
            raise
        except ValidationError:
            topic = broker.topic("state")
            raise ConfigError(f"{topic} holds state that this release cannot read") from None
        return position

    def _restore(self) -> None:
        if self._restored_to is not None and not self._ledger.can_roll_back:
            self._drop_ledger()
        if self._restored_to is None:
            self._ledger, self._restored_to = Ledger(self._settings.spool_dir), 0
        self._ledger.roll_back()
        broker, number = self._broker, self.partition
        end = broker.end("state", number)
        for key, value in broker.read("state", number, self._restored_to, end, self.alive):
            self.progress()
            self._ledger.restore(key, value)
        self._ledger.commit()
        self._restored_to = end

    def _is_ours(self, carrier: str) -> bool:
        return partition_of(carrier, self._work_partitions) == self.partition

    def _open_scheduler(self, position: int, end: int) -> None:
        ledger, worker = self._ledger, self._worker
        # Read the crash marker only once. Later it includes the death that we counted in advance.
        if not self._has_marker:
            stored = ledger.get(entries.ATTEMPTS, Attempts)
            self._marker = CrashMarker(stored, self._store_marker, worker.suspects_turn)
            self._has_marker = True
        if not self._has_scheduler:
            self._task_context = TaskContext(
                preparer=worker.preparer,
                clock=self._clock,
                hanging_seconds=self._settings.liveness_seconds,
                outage_at=worker.outage_at,
                ledger=ledger,
                on_news=self.wake.set,
                on_outage=self._health.count_retry,
            )
            self._scheduler = Scheduler(
                ledger, self._marker, self._task_context, worker.ahead, self._task, self._order_of
            )
            self._has_scheduler = True
        self._scheduler.restore(position)
        if not self._is_watching:
            found = [*self._scheduler.first_aside(), *range(position, min(end, position + BATCH))]
            self._marker.watch(found, self._scheduler.is_done)
            self._is_watching = True

    def _store_marker(self, marker: bytes) -> None:
        self._broker.store(self.partition, entries.ATTEMPTS, marker, self.outage)

    def _position(self) -> Position:
        return self._ledger.get(entries.POSITION, Position) or Position(offset=0)

    def _state(self) -> State:
        return State(self._ledger, self._carriers, self._clock.now(), self._settings.ignore)

    def _order_of(self, task: Task) -> Order | None:
        order, mappings = task.order, self._carriers.mappings
        is_arrival = isinstance(task.item, Announced) and task.item.arrival
        if is_arrival and order and order.mapping is mappings.get(order.arrival.carrier):
            return order  # Only a new mapping can change which `Order` an arrival needs.
        try:
            return order_for(task.item, self._state())
        except Outage:
            raise
        except Exception:
            return None  # `decide` will raise the same error, and the item is blamed then.

    def close(self, *, crashed: bool) -> None:
        self._drop_ledger()
        if self._has_marker and not crashed:
            with suppress(Interrupted, Outage, ConfigError):
                self._marker.close()

    def _drop_ledger(self) -> None:
        if self._has_scheduler:
            self._scheduler.drop_files()
        if self._restored_to is not None:
            self._ledger.close()
        self._restored_to, self._has_scheduler = None, False

    def handle(self, batch: list[Incoming]) -> float:
        try:
            self._newest = batch[-1].offset if batch else self._newest
            self._follow_registry()
            self._scheduler.begin_round(batch)
            is_behind = len(batch) + self.count_aside >= _BACKLOG
            decided = self._decide(_BACKLOG_BATCH_SECONDS if is_behind else _BATCH_SECONDS)
            if is_changed := bool(decided or self._ledger.has_staged or self._replays):
                self._commit(decided)
            heads = self._scheduler.heads()
        except LedgerLost:
            self._drop_ledger()
            raise
        self._note_backlog(heads)
        return 0 if is_changed else _POLL_SECONDS if heads else float("inf")

    def _follow_registry(self) -> None:
        self._carriers = self._registry.carriers
        if self._carriers is not self._replayed_for:
            self._replays = replays_for_new_mappings(self._state())
            self._replayed_for = self._carriers
            self._update_gauges()

    def _catch_up_for(self, offset: int) -> None:
        """Reload the mappings before a command, in case the operator has just deployed one."""
        if offset > self._caught_up_with:
            self._registry.catch_up()
            self._carriers, self._caught_up_with = self._registry.carriers, self._newest

    def _note_backlog(self, heads: list[Task]) -> None:
        outages = [task.outage for task in heads if task.outage]
        self._health.report(f"{self.name} files", outages)
        self.oldest_aside = min((task.since.timestamp() for task in heads), default=None)
        moments = (task.preparation.progressed for task in heads if task.preparation)
        self.progressed = max([self.progressed, *moments])

    def _task(self, message: Incoming) -> Task:
        since = datetime.fromtimestamp(message.timestamp, UTC)
        try:
            item = WORK_ITEM.validate_json(message.value or b"")
        except ValidationError:
            origin = f"{self._broker.topic('work')}:{self.partition}:{message.offset}"
            problem = "not a work item; arrival events belong on the arrivals topic"
            event = redact_event((message.value or b"")[: MIB // 4])
            item = unreadable_item(origin, problem, event, self._clock.now())
        if isinstance(item, Announced):
            carrier = item.arrival.carrier if item.arrival else None
        else:
            self._catch_up_for(message.offset)
            entry = self._ledger.entry(item.delivery_id)
            carrier = entry.delivery.carrier if entry else None
        return Task(message.offset, carrier or "", item, since, self._task_context)

    def _decide(self, seconds: float) -> Decided:
        """Decide items that are ready. Each sees the state that those before it staged."""
        decided: Decided = []
        size = 0
        ends_at = self._clock.monotonic() + seconds
        while task := self._next_ready(ends_at if decided else 0):
            self.alive()
            try:
                effect = decide(task.item, task.prepared, self._state())
                self._blame.decided(effect, self._position())
                effect.stage_in(self._ledger)
            except BadRelease:
                if not decided:
                    raise
                break  # Commit the earlier items first. The next round meets this one again.
            except Outage:
                raise
            except Exception as error:
                self._blame.raised(task, error)
                raise Aborted(type(error).__name__) from None  # Some writes may be staged.
            self._scheduler.take(task)
            decided.append((task, effect))
            size += effect.publication.spool.size if effect.publication else 0
            if self._blame.is_isolating or size > _BATCH_BYTES or self._clock.monotonic() > ends_at:
                break
        self._scheduler.prepare_ahead()  # The pool then has work while we commit.
        return decided

    def _next_ready(self, until: float) -> Task | None:
        """The next task to decide. Until `until`, this waits for files that have just been begun.

        Such files are probably small, and waiting lets them share the current transaction.
        """
        self.wake.clear()
        while (task := self._scheduler.next_ready()) is None:
            now = self._clock.monotonic()
            is_worth_it = now < until and self._scheduler.is_preparing_since(now - _BATCH_SECONDS)
            if not (is_worth_it and self.wake.wait(min(until - now, 2 * _POLL_SECONDS))):
                break
            self.wake.clear()
            self._scheduler.retry()
        return task

    def _commit(self, decided: Decided) -> None:
        try:
            sums = counts_by_label((effect for _, effect in decided), self._metrics)
            self._send(decided, sums)
        except Outage:
            for task, _ in decided:  # The spool may be what failed, so read the file again.
                task.drop()
            raise
        except ConfigError:
            raise
        except Exception as error:
            self._blame.commit_failed([task for task, _ in decided], error)
            detail = str(error) if isinstance(error, Aborted) else type(error).__name__
            raise Aborted(detail) from None
        self._blame.committed(len(decided))
        del self._replays[:BATCH]
        report(
            [(task.item, effect) for task, effect in decided],
            sums,
            self._metrics,
            self._clock.now(),
        )
        for task, _ in decided:
            self._scheduler.forget(task)
        report_waiting(self._scheduler.newly_waiting)
        self._ledger.commit()
        self._update_gauges()

    def _send(self, decided: Decided, sums: Counts) -> None:
        ledger, next_offset = self._ledger, self._scheduler.position
        position = self._position().model_copy(update={"offset": next_offset})
        self._expire()
        ledger.stage({entries.POSITION: position})
        stage_totals(sums, ledger, self._clock.now())
        with self.transaction(next_offset) as transaction:
            for task, effect in decided:
                if effect.publication and effect.delivery:
                    for block in effect.publication.blocks(self._framing.prefix("invoices")):
                        transaction.send_invoices(block, effect.delivery.audit_trace_id)
                for topic, key, event in effect.events():
                    transaction.send(topic, key, self._framing.encode(topic, event))
                for command in effect.follow_ups:
                    transaction.send("work", task.carrier, command.dump(), self.partition)
            for carrier, command in self._replays[:BATCH]:
                transaction.send("work", carrier, command.dump(), self.partition)
            for key, value in ledger.staged():
                transaction.send("state", key, value, self.partition)

    def _expire(self) -> None:
        ledger, settings, now = self._ledger, self._settings, self._clock.now()
        ledger.stage(ledger.expired(now, timedelta(days=settings.remember_days), _MOST_EXPIRED))
        # A delivery that can still be replayed needs its pages, since they hold its record ids.
        days = max(settings.receipt_days, settings.remember_days)
        ledger.receipts.expire(now - timedelta(days=days), _MOST_EXPIRED)

    def _update_gauges(self) -> None:
        aside = self._scheduler.count_aside()
        self.count_aside = sum(aside.values())
        self._gauges.update(self._ledger, aside)
