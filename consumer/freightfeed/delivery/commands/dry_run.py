"""The dry run of `replay`: the service's own decisions, on a copy of the state, and not sent."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from enum import StrEnum
from heapq import merge
from itertools import groupby
from pathlib import Path

from freightfeed.delivery.commands.replay_impact import Impact, Tally
from freightfeed.delivery.decide import decide, order_for
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Attempt, Extracted, Job, Prepared, Preparer
from freightfeed.delivery.local import Invoice, invoices_in
from freightfeed.delivery.record_versions import is_withdrawn
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Outcome, Result
from freightfeed.delivery.state.work import Command, Decision
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.limits import Limits
from freightfeed.record.encoding import InvoiceEncoder

_MOST_FILES_NAMED = 100


def read_job(job: Job, limits: Limits, folder: Path | None) -> Extracted:
    """What a child of the service's pool does, in this process and without framing."""
    spool = Spool(folder, job.stored.size)
    sink = spool.sink(InvoiceEncoder(job.provenance, b""), limits)
    try:
        profiles = read_file(job.stored.file, job.mapping, limits, sink, stood=job.standing)
    except BaseException:
        spool.close()
        raise
    return Extracted(profiles=profiles, spool=spool, mapping=job.mapping)


class DryRunOutcome(StrEnum):
    """What the replay would do with a file, or why that cannot be told."""

    REPUBLISHED = "republished"
    PUBLISHED = "published"
    CLOSED = "closed"
    HELD = "held"
    REFUSED = "refused"
    UNREADABLE = "unreadable"
    EXPIRED = "expired"


@dataclass(slots=True)
class DryRunReport:
    files: dict[DryRunOutcome, Tally] = field(default_factory=lambda: defaultdict(Tally))
    published: Impact = field(default_factory=Impact)
    held: Impact = field(default_factory=Impact)
    """The records of the files that would be held, all as added."""

    def note(self, fate: DryRunOutcome, delivery: Delivery, cause: str | None = None) -> None:
        file = {"delivery_id": delivery.delivery_id, "uri": delivery.uri, "cause": cause}
        self.files[fate].add(file, _MOST_FILES_NAMED)


class DryRun:
    def __init__(
        self, state: State, preparer: Preparer, on_topic: Callable[[str], Iterator[Invoice]]
    ) -> None:
        """`on_topic` gives the latest record of each of a delivery's indexes, in their order."""
        self.report = DryRunReport()
        self._state = state
        self._preparer = preparer
        self._on_topic = on_topic

    def replay(self, delivery: Delivery) -> None:
        """Later files see what this one did to the state. Raises Outage."""
        state, ledger = self._state, self._state.ledger
        command = Command(
            id=uuid.uuid4().hex,
            decision=Decision(action="replay", by="dry run", at=state.now),
            delivery_id=delivery.delivery_id,
            republish=True,
            reopen=True,
        )
        order = order_for(command, state)
        prepared = self._preparer.prepare(order, Attempt(ledger=ledger)) if order else None
        with closing(prepared or Prepared(uri="")):
            effect = decide(command, prepared, state)
            result = effect.writes.pop(entries.RESULT + command.id)
            assert isinstance(result, Result)
            self._take(delivery, prepared, result)
        ledger.stage(effect.writes)
        ledger.commit()

    def _take(self, delivery: Delivery, prepared: Prepared | None, result: Result) -> None:
        report, extracted = self.report, prepared.extracted if prepared else None
        if prepared and prepared.refusal and not prepared.sha256:
            report.note(DryRunOutcome.UNREADABLE, delivery, result.message)
        elif result.status == "refused" or result.outcome == Outcome.QUARANTINED:
            is_closed = result.status == "unchanged"
            report.note(
                DryRunOutcome.CLOSED if is_closed else DryRunOutcome.REFUSED,
                delivery,
                result.message,
            )
        elif not extracted or result.outcome not in (Outcome.PUBLISHED, Outcome.HELD):
            report.note(DryRunOutcome.CLOSED, delivery, result.message)
        elif delivery.outcome == Outcome.PUBLISHED:
            self._compare(delivery, invoices_in(extracted.spool))
        else:
            is_held = result.outcome == Outcome.HELD
            report.note(
                DryRunOutcome.HELD if is_held else DryRunOutcome.PUBLISHED, delivery, result.message
            )
            for record in invoices_in(extracted.spool):
                (report.held if is_held else report.published).take(None, record)

    def _compare(self, delivery: Delivery, new: Iterator[Invoice]) -> None:
        identity = delivery.delivery_id
        left = sum(r["source"]["replay_id"] == delivery.replay_id for r in self._on_topic(identity))
        if left < delivery.records:
            cause = f"the topic has {left} of its {delivery.records} records"
            self.report.note(DryRunOutcome.EXPIRED, delivery, cause)
            return
        self.report.note(DryRunOutcome.REPUBLISHED, delivery)
        for before, after in before_and_after(self._on_topic(identity), new):
            self.report.published.take(before, after)


def before_and_after(
    old: Iterator[Invoice], new: Iterator[Invoice]
) -> Iterator[tuple[Invoice | None, Invoice | None]]:
    """The record at each index before and after `new` is published. Both come in order."""
    tagged = ((record, False) for record in old), ((record, True) for record in new)
    for _, group in groupby(merge(*tagged, key=_index), _index):
        versions = {is_new: None if is_withdrawn(record) else record for record, is_new in group}
        yield versions.get(False), versions.get(True, versions.get(False))


def _index(tagged: tuple[Invoice, bool]) -> int:
    return int(tagged[0]["source"]["record_index"])
