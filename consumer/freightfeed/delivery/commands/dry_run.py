"""The dry run of `replay`. It runs the service's code on a copy of the state, and sends nothing."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from freightfeed.delivery.commands.replay_impact import Impact, Tally
from freightfeed.delivery.decide import decide, order_for
from freightfeed.delivery.files.outcomes import State, publication_of
from freightfeed.delivery.files.prepare import Attempt, Extracted, Job, Prepared, Preparer
from freightfeed.delivery.files.publication import Publication
from freightfeed.delivery.local import Invoice, invoices_in
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Outcome, Result
from freightfeed.delivery.state.work import Command, Decision
from freightfeed.errors import Refusal
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool
from freightfeed.limits import Limits
from freightfeed.record.encoding import InvoiceEncoder
from freightfeed.record.flags import is_withdrawn
from freightfeed.record.joining import Joined, is_continued, pages_key

_MOST_FILES_NAMED = 100


def read_job(job: Job, limits: Limits) -> Extracted:
    """Read a file as the service's child processes do, but here and without message framing."""
    spool = Spool(limits.spool_dir, job.stored.size)
    sink = spool.sink(InvoiceEncoder(job.provenance, b""), limits)
    try:
        profiles = read_file(job.stored.file, job.mapping, limits, sink)
    except BaseException as error:
        with closing(spool):
            if isinstance(error, Refusal):
                error.invoices_read = spool.last_invoices()
        raise
    return Extracted(job.provenance, job.mapping, profiles, spool)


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
    """The records of the files that would be held. All of them are counted as added."""

    def note(self, fate: DryRunOutcome, delivery: Delivery, cause: str | None = None) -> None:
        file = {"delivery_id": delivery.delivery_id, "uri": delivery.uri, "cause": cause}
        self.files[fate].add(file, _MOST_FILES_NAMED)


class OnTopic(Protocol):
    """The latest version of each record on the invoices topic."""

    def of(self, delivery_id: str) -> Iterator[Invoice]: ...
    def with_id(self, record_id: str) -> Invoice | None: ...


class DryRun:
    def __init__(
        self,
        state: State,
        preparer: Preparer,
        on_topic: OnTopic,
        *,
        withdraw_all: bool,
        folder: Path | None = None,
    ) -> None:
        """`folder` is for temporary files."""
        self._folder = folder
        self.report = DryRunReport()
        self._state = state
        self._preparer = preparer
        self._withdraw_all = withdraw_all
        self._on_topic = on_topic

    def replay(self, delivery: Delivery) -> None:
        """Replay one file on the copy of the state, which later files then see. Raises Outage."""
        state, ledger = self._state, self._state.ledger
        command = Command(
            id=uuid.uuid4().hex,
            decision=Decision(action="replay", by="dry run", at=state.now),
            delivery_id=delivery.delivery_id,
            republish=True,
            withdraw_all=self._withdraw_all,
            reopen=True,
        )
        order = order_for(command, state)
        prepared = self._preparer.prepare(order, Attempt(ledger=ledger)) if order else None
        with closing(prepared or Prepared(uri="")):
            effect = decide(command, prepared, state)
            result = effect.writes.pop(entries.RESULT + command.id)
            assert isinstance(result, Result)
            self._take(delivery, prepared, result, effect.publication)
            effect.stage_in(ledger)
        ledger.commit()

    def _take(
        self,
        delivery: Delivery,
        prepared: Prepared | None,
        result: Result,
        publication: Publication | None,
    ) -> None:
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
            assert publication
            self._compare(delivery, invoices_in(publication))
        else:
            is_held = result.outcome == Outcome.HELD
            report.note(
                DryRunOutcome.HELD if is_held else DryRunOutcome.PUBLISHED, delivery, result.message
            )
            new = invoices_in(publication or publication_of(extracted, self._state))
            for record, later_pages in _invoices(new):
                impact = report.held if is_held else report.published
                self._take_invoice(impact, None, (), record, later_pages)

    def _compare(self, delivery: Delivery, new: Iterator[Invoice]) -> None:
        left = 0
        later_ids: dict[tuple[object, ...], dict[int, str]] = defaultdict(dict)
        for record in self._on_topic.of(delivery.delivery_id):
            if record["page_index"]:
                later_ids[pages_key(record)][record["page_index"]] = record["record_id"]
            if not is_continued(record):
                left += record["source"]["replay_id"] == delivery.replay_id
        if left < delivery.records:
            cause = f"the topic has {left} of its {delivery.records} records"
            self.report.note(DryRunOutcome.EXPIRED, delivery, cause)
            return
        self.report.note(DryRunOutcome.REPUBLISHED, delivery)
        # A replay replaces or withdraws every current record, so going through the new records
        # covers all the old ones too.
        for after, later_after in _invoices(new):
            before = _unless_withdrawn(self._on_topic.with_id(after["record_id"]))
            ids = later_ids.get(pages_key(before), {}) if before else {}
            later_before = filter(None, (self._on_topic.with_id(ids[n]) for n in sorted(ids)))
            self._take_invoice(
                self.report.published, before, later_before, _unless_withdrawn(after), later_after
            )

    def _take_invoice(
        self,
        impact: Impact,
        before: Invoice | None,
        later_before: Iterable[Invoice],
        after: Invoice | None,
        later_after: Iterable[Invoice],
    ) -> None:
        """Count one invoice. Pages are joined first, so that a moved page break is no change."""
        if all(record["page_count"] == 1 for record in (before, after) if record):
            return impact.take(before, after)
        with ExitStack() as stack:

            def joined(first: Invoice | None, later: Iterable[Invoice]) -> Invoice | None:
                if first is None:
                    return None
                invoice = stack.enter_context(closing(Joined(self._folder)))
                for page in chain([first], later):
                    invoice.add(page)
                return invoice.as_record()

            return impact.take(joined(before, later_before), joined(after, later_after))


def _invoices(records: Iterator[Invoice]) -> Iterator[tuple[Invoice, Iterator[Invoice]]]:
    """Each invoice's first page, and an iterator of its later pages.

    The caller must use up that iterator before it takes the next invoice.
    """
    for record in records:
        if not is_continued(record):
            yield record, islice(records, record["page_count"] - 1)


def _unless_withdrawn(record: Invoice | None) -> Invoice | None:
    return None if record is None or is_withdrawn(record) else record
