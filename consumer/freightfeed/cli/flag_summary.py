"""The flags of many records in a few lines, since they are easy to miss in the records."""

import re
from collections import Counter
from typing import Any


class FlagSummary:
    def __init__(self) -> None:
        self._records = self._flagged = 0
        self._counts: Counter[str] = Counter()
        self._hints: dict[str, str] = {}

    def count(self, invoice: dict[str, Any]) -> dict[str, Any]:
        self._records += 1
        self._flagged += bool(invoice["flags"])
        for flag in invoice["flags"]:
            kind = re.sub(r"\[\d+\]", "", flag["field"]) + f": {flag['code']}"
            self._counts[kind] += 1
            self._hints.setdefault(kind, flag["hint"])
        return invoice

    def lines(self) -> list[str]:
        if not self._flagged:
            return []
        return [
            f"Flags in {self._flagged} of {self._records} record(s):",
            *(f"  {kind} ({count}): {self._hints[kind]}" for kind, count in self._counts.items()),
        ]
