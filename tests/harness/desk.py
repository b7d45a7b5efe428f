"""The worker's decisions without Kafka or a pool. Each effect goes straight to the ledger."""

import uuid
from datetime import UTC, datetime, timedelta

from freightfeed.clock import Clock
from freightfeed.delivery import entries
from freightfeed.delivery.arrival import Arrival
from freightfeed.delivery.decide import decide, order_for
from freightfeed.delivery.intake import first_delivery
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.outcome import Outcome
from freightfeed.delivery.outcomes import State
from freightfeed.delivery.prepare import Attempt, Extracted, Preparer
from freightfeed.delivery.work import Announced, Command, Decision
from freightfeed.extract.reader import read_file
from freightfeed.extract.spool import Spool, encode_block
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.record.encoding import InvoiceEncoder
from freightfeed.sources import Sources
from tests.harness.programs import CHECKOUT


def read_here(job, progress):
    """What the pool does, in this thread."""
    spool, limits, encoder = Spool(None), Limits(), InvoiceEncoder(job.provenance, b"")

    def keep(invoices):
        spool.add(encode_block(invoices, encoder, limits))

    try:
        profiles = read_file(job.stored.file, job.mapping, limits, keep)
    except BaseException:
        spool.close()
        raise
    return Extracted(profiles=profiles, spool=spool, mapping=job.mapping)


class Desk:
    def __init__(self, inbox):
        self.inbox = inbox
        self.ledger = Ledger(None)
        self.published = 0
        self.written = []
        self.preparer = Preparer(
            mappings=Registry(CHECKOUT / "tests/cases/registry").carriers(),
            storage=Sources([str(inbox)], None, Limits()),
            read=read_here,
            clock=Clock(),
            grace=timedelta(0),
        )

    def close(self):
        self.ledger.close()

    def deliver(self, name, content=None, **more):
        if content is not None:
            (self.inbox / name).write_bytes(content)
        arrival = Arrival(**{"uri": str(self.inbox / name), "carrier": "DEMO"} | more)
        now = datetime.now(UTC)
        item = Announced(origin="t:0:0", sent_at=now, routed_at=now, arrival=arrival, event=b"{}")
        return self._apply(item).delivery

    def command(self, action, delivery, **more):
        decision = Decision(action=action, by="test", at=datetime.now(UTC))
        given = {"id": uuid.uuid4().hex, "decision": decision, "delivery_id": delivery.delivery_id}
        return self.run(Command(**given | more))

    def run(self, command):
        """The command's result; None if it was ignored."""
        effect = self._apply(command)
        for follow_up in effect.follow_ups:
            self.run(follow_up)
        return effect.writes.get(entries.RESULT + command.id)

    def open_ids(self):
        return {
            entry.delivery.delivery_id
            for outcome in (Outcome.HELD, Outcome.QUARANTINED)
            for entry in self.ledger.open_entries("DEMO", outcome)
        }

    def _apply(self, item):
        state = State(self.ledger, self.preparer.mappings, datetime.now(UTC))
        attempt = Attempt(is_known=lambda identity: bool(first_delivery(identity, self.ledger)))
        order = order_for(item, state)
        prepared = order and self.preparer.prepare(order, attempt)
        effect = decide(item, prepared, state)
        self.written += effect.writes
        self.ledger.stage(effect.writes)
        self.ledger.commit()
        self.published += effect.invoices.records if effect.invoices else 0
        if prepared:
            prepared.close()
        return effect
