"""The flags of many records in a few lines, since they are easy to miss in the records."""

import re
from collections import Counter
from dataclasses import dataclass, field

from freightfeed.extract.batch import NUMBER
from freightfeed.record.values import Values


@dataclass(slots=True)
class FlagSummary:
    records: int = 0
    flagged: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """For each kind of flag, its first hint and the invoice that has it."""

    def count(self, invoices: list[Values], file: str) -> None:
        self.records += len(invoices)
        for invoice in (invoice for invoice in invoices if invoice["flags"]):
            self.flagged += 1
            for flag in invoice["flags"]:
                kind = re.sub(r"\[\d+\]", "", flag["field"]) + f": {flag['code']}"
                self.counts[kind] += 1
                if kind not in self.examples:
                    self.examples[kind] = f"{flag['hint']}; first in {_name(invoice, file)}"

    def add(self, later: "FlagSummary") -> None:
        self.records += later.records
        self.flagged += later.flagged
        self.counts += later.counts
        self.examples = later.examples | self.examples

    def lines(self) -> list[str]:
        if not self.flagged:
            return []
        return [
            f"Flags in {self.flagged} of {self.records} record(s):",
            *(f"  {kind} ({count}): {self.examples[kind]}" for kind, count in self.counts.items()),
        ]


def _name(invoice: Values, file: str) -> str:
    place = f"record {invoice[NUMBER]} of {'/'.join(filter(None, (file, invoice['member'])))}"
    return f"invoice {invoice['invoice_id'][:80]} ({place})" if invoice["invoice_id"] else place
