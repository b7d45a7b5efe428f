"""What a replay would change for subscribers: counts, sums and a few examples of each change."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from freightfeed.delivery.local import Invoice
from freightfeed.record.fields import Group
from freightfeed.record.invoice import INVOICE
from freightfeed.record.member_flags import without_indexes

_MOST_EXAMPLES = 3


class FieldChange(NamedTuple):
    name: str
    """Such as `line_items.amount`."""
    place: str
    """Such as `line_items[2].amount`."""
    before: Any
    after: Any


class Unit(NamedTuple):
    """What totals are grouped by, so that amounts in different currencies are never added up."""

    currency: str | None
    carrier: str | None
    """Set only if the currency is unknown, since two carriers may then use different ones."""


@dataclass(slots=True)
class Tally:
    count: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)

    def add(self, example: dict[str, Any], most: int = _MOST_EXAMPLES) -> None:
        self.count += 1
        if len(self.examples) < most:
            self.examples.append(example)


@dataclass(slots=True)
class Sum:
    before: Decimal = Decimal(0)
    after: Decimal = Decimal(0)


class Impact:
    def __init__(self) -> None:
        self.unchanged = self.changed = 0
        self.added, self.withdrawn = Tally(), Tally()
        self.fields: dict[str, Tally] = defaultdict(Tally)
        """How many records change in each field. A record with five changed charges counts once."""
        self.flags_gained, self.flags_lost = Counter[str](), Counter[str]()
        self.totals: dict[Unit, Sum] = defaultdict(Sum)

    def take(self, before: Invoice | None, after: Invoice | None) -> None:
        """Count one record_id: its record on the topic today, and after the replay."""
        if before and before["total_amount"] is not None:
            self.totals[_unit(before)].before += before["total_amount"]
        if after and after["total_amount"] is not None:
            self.totals[_unit(after)].after += after["total_amount"]
        old, new = _flags(before), _flags(after)
        self.flags_gained.update(new - old)
        self.flags_lost.update(old - new)
        if before and after:
            self._take_fields(before, after, has_other_flags=old != new)
        elif record := before or after:
            amount = {name: record[name] for name in ("total_amount", "currency")}
            (self.withdrawn if before else self.added).add(_named(record) | amount)

    def _take_fields(self, before: Invoice, after: Invoice, *, has_other_flags: bool) -> None:
        firsts: dict[str, FieldChange] = {}
        for change in field_changes(before, after):
            firsts.setdefault(change.name, change)
        for name, change in firsts.items():
            values = {"place": change.place, "before": change.before, "after": change.after}
            self.fields[name].add(_named(before) | values)
        if firsts or has_other_flags:
            self.changed += 1
        else:
            self.unchanged += 1


def field_changes(
    before: Invoice, after: Invoice, group: Group = INVOICE, place: str = ""
) -> Iterator[FieldChange]:
    """The fields that differ. If a list's length differs, only the two lengths are reported."""
    for part in group.parts:
        old, new, here = before[part.name], after[part.name], place + part.name
        if old == new:
            continue
        if not isinstance(part, Group):
            yield FieldChange(without_indexes(here), here, old, new)
        elif len(old) != len(new):
            yield FieldChange(f"{without_indexes(here)} (count)", here, len(old), len(new))
        else:
            for index, members in enumerate(zip(old, new, strict=True)):
                yield from field_changes(*members, part, f"{here}[{index}].")


def _unit(record: Invoice) -> Unit:
    return Unit(record["currency"], None if record["currency"] else record["carrier"])


def _flags(record: Invoice | None) -> set[str]:
    flags = record["flags"] if record else ()
    return {f"{without_indexes(flag['field'])}:{flag['code']}" for flag in flags}


def _named(record: Invoice) -> dict[str, Any]:
    return {name: record[name] for name in ("record_id", "invoice_id")}
