"""The worker's decisions without Kafka: each effect's writes go straight to the ledger."""

import uuid
from contextlib import nullcontext
from datetime import UTC, datetime

from freightfeed.delivery import entries
from freightfeed.delivery.arrival import Arrival
from freightfeed.delivery.commands import carry_out
from freightfeed.delivery.intake import take_in
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.reading import Reader
from freightfeed.delivery.work import Announced, Command, Decision
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.sources import Sources
from tests.harness.programs import CHECKOUT


class Desk:
    def __init__(self, inbox):
        self.inbox = inbox
        self.ledger = Ledger(None)
        self.published = 0
        self.spools = []
        self.written = []
        self.reader = Reader(
            mappings=Registry(CHECKOUT / "tests/cases/registry").carriers(),
            storage=Sources([str(inbox)], None, Limits()),
            limits=Limits(),
            spool_dir=None,
            invoice_prefix=b"",
        )

    def close(self):
        self.ledger.close()
        for spool in self.spools:
            spool.close()

    def deliver(self, name, content=None, **more):
        if content is not None:
            (self.inbox / name).write_bytes(content)
        arrival = Arrival(**{"uri": str(self.inbox / name), "carrier": "DEMO"} | more)
        now = datetime.now(UTC)
        item = Announced(origin="t:0:0", sent_at=now, routed_at=now, arrival=arrival, event=b"{}")
        return self._apply(take_in(item, self.reader, self.ledger, self)).delivery

    def command(self, action, delivery, **more):
        decision = Decision(action=action, by="test", at=datetime.now(UTC))
        given = {"id": uuid.uuid4().hex, "decision": decision, "delivery_id": delivery.delivery_id}
        return self.run(Command(**given | more))

    def run(self, command):
        """The command's result; None if it was ignored."""
        effect = self._apply(carry_out(command, self.reader, self.ledger, self))
        for follow_up in effect.follow_ups:
            self.run(follow_up)
        return effect.writes.get(entries.RESULT + command.id)

    def open_ids(self):
        return {entry.delivery.delivery_id for entry in self.ledger.open_entries("DEMO")}

    def _apply(self, effect):
        self.written += effect.writes
        self.ledger.stage(effect.writes)
        self.ledger.commit()
        self.published += effect.invoices.records if effect.invoices else 0
        return effect

    # As an Attempt, it never waits and never interrupts.

    def progress(self):
        pass

    def wait_if_early(self, refusal):
        pass

    def parsing(self, size):
        return nullcontext()

    def own(self, spool):
        self.spools.append(spool)
