"""The worker's decisions without Kafka or a pool. Each effect goes straight to the ledger."""

import uuid
from datetime import UTC, datetime, timedelta

import yaml

from freightfeed.clock import Clock
from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.delivery.commands.dry_run import read_job
from freightfeed.delivery.decide import decide, order_for
from freightfeed.delivery.files.outcomes import State
from freightfeed.delivery.files.prepare import Attempt, Preparer
from freightfeed.delivery.local import decoded
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Outcome
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.migration import migrate
from freightfeed.delivery.state.scratch_table import scratch_table
from freightfeed.delivery.state.work import Announced, Command, Decision
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.settings import Settings
from freightfeed.sources import Sources
from tests.harness.extraction import mapping_of
from tests.harness.programs import CHECKOUT


def read_here(job, progress):
    """What the pool does, in this thread."""
    return read_job(job, Limits())


class Desk:
    def __init__(self, inbox, on_effect=lambda effect: None):
        self.inbox = inbox
        self._on_effect = on_effect
        self.ledger = Ledger(None)
        self.published = 0
        self.written = []
        self.topic = []
        self.limits = Limits()
        self.ignore = Settings().ignore
        self.carriers = Registry(CHECKOUT / "tests/cases/registry").each_carrier()
        self.preparer = Preparer(
            storage=Sources([str(inbox)], Limits()),
            read=lambda job, _: read_job(job, self.limits),
            clock=Clock(),
            grace=timedelta(0),
        )

    def close(self):
        self.ledger.close()

    def deliver(self, name, content=None, routed_at=None, **more):
        if content is not None:
            (self.inbox / name).write_bytes(content)
        arrival = Arrival(**{"uri": str(self.inbox / name), "carrier": "DEMO"} | more)
        now = datetime.now(UTC)
        item = Announced(
            origin="t:0:0", sent_at=now, routed_at=routed_at or now, arrival=arrival, event=b"{}"
        )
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

    def last_records(self):
        """Those that the last arrival or command published, each with its key."""
        return [decoded(value) | {"key": key.decode()} for key, value, _ in self._last_sent]

    def deploy(self, more):
        """Lay keys over the mapping of DEMO."""
        own = yaml.safe_load((CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml").read_text())
        self.carriers.mappings["DEMO"] = mapping_of(yaml.safe_dump(own | yaml.safe_load(more)))

    def payable(self):
        """The numbers of the invoices that a subscriber would pay, by each id's latest record."""
        latest = {record["record_id"]: record for record in map(decoded, self.topic)}
        return sorted(r["invoice_id"] for r in latest.values() if r["purpose"] == "original")

    def forget_receipts(self):
        """Leave the state as a release before receipts would have."""
        self.ledger.receipts.expire(datetime.now(UTC), 10**6)
        self.ledger.commit()

    def migrate(self, records=()):
        with scratch_table(None) as scratch:
            migrate(self.ledger, records, scratch, lambda: None)
        self.ledger.commit()

    def store_as_0_1_0(self, entry, **changes):
        """Add an entry that today's decisions would not have made."""
        delivery = entry.delivery.model_copy(update=changes)
        stored = entry.model_copy(update={"delivery": delivery, "awaited_invoices": None})
        self.ledger.restore(entries.ENTRY + delivery.delivery_id, stored.dump())
        self.ledger.commit()
        return delivery

    def open_ids(self):
        return {
            entry.delivery.delivery_id
            for outcome in (Outcome.HELD, Outcome.QUARANTINED)
            for entry in self.ledger.open_entries("DEMO", outcome)
        }

    def _apply(self, item):
        state = State(self.ledger, self.carriers, datetime.now(UTC), self.ignore)
        attempt = Attempt(ledger=self.ledger)
        order = order_for(item, state)
        prepared = order and self.preparer.prepare(order, attempt)
        effect = decide(item, prepared, state)
        self.written += effect.writes
        effect.stage_in(self.ledger)
        self.ledger.commit()
        self._on_effect(effect)
        blocks = effect.publication.blocks(b"") if effect.publication else ()
        self._last_sent = [message for block in blocks for message in block]
        self.published += len(self._last_sent)
        self.topic += [value for _, value, _ in self._last_sent]
        if prepared:
            prepared.close()
        return effect
