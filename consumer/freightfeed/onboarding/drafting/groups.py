"""Finding the elements that repeat within an invoice: its charges and its shipments."""

import re
from dataclasses import dataclass, replace

from freightfeed.onboarding.drafting.columns import Column, columns_of, sibling_groups
from freightfeed.onboarding.drafting.excerpt import SampleNode, is_nested
from freightfeed.onboarding.drafting.field_choice import Choice, choose_all
from freightfeed.onboarding.drafting.field_patterns import (
    LINE_PATTERNS,
    SHIPMENT_PATTERNS,
    is_money,
    may_be_money,
)
from freightfeed.onboarding.drafting.sums import ChargeColumn, Sums, is_telling
from freightfeed.onboarding.drafting.vocabulary import normalise

_CHARGE_NAME = re.compile(r"(?!.*\bamount\b)(.* )?(line|charge)")
_IS_AMOUNT = LINE_PATTERNS["amount"].is_possible
_NO_CHARGE = re.compile(r"\b(total|tax|payment)\b")
"""Names that are not charges, although subtotals, taxes and instalments add up like them."""


@dataclass(frozen=True, slots=True)
class RepeatingGroup:
    each: str
    columns: list[Column]
    choices: dict[str, Choice]
    owners: list[int]
    """The index of the invoice that each of the group's elements is in."""

    @property
    def repeats(self) -> bool:
        return len(set(self.owners)) < len(self.owners)

    @property
    def is_named(self) -> bool:
        return _is_named(self.each)


def repeating_paths(records: list[SampleNode]) -> list[str]:
    groups = sibling_groups(records)
    return [p for p, runs in groups.items() if p[:2] != ".." and any(len(run) > 1 for run in runs)]


def possible_charges(records: list[SampleNode]) -> list[RepeatingGroup]:
    """Each element that repeats, is named like a charge, or is all that its parent holds."""
    repeating, paths = repeating_paths(records), sibling_groups(records)
    parents = [path.rpartition("/")[0] for path in paths]
    found = []
    for (each, runs), parent in zip(paths.items(), parents, strict=True):
        is_listed = _is_named(each) or (parent and parents.count(parent) == 1)
        is_possible = each in repeating or (is_listed and runs[0][0].children)
        if is_possible and each[:2] != ".." and not _NO_CHARGE.search(_name(each)):
            nodes, owners = _members(records, each)
            columns = columns_of(nodes)
            choices = choose_all(LINE_PATTERNS, columns, len(nodes))
            found.append(RepeatingGroup(each, columns, choices, owners))
    return found


def named_charges(groups: list[RepeatingGroup]) -> list[RepeatingGroup]:
    """The groups that are named like charges. An invoice may have several, but not nested ones."""
    named = [g for g in groups if g.is_named and g.choices["amount"].columns]
    settled = [group for group in named if group.choices["amount"].column]
    named = settled + [g for g in named if not any(is_nested(g.each, s.each) for s in settled)]
    return [g for g in named if not any(g.each.startswith(f"{other.each}/") for other in named)]


def choose_charges(groups: list[RepeatingGroup], sums: Sums) -> list[RepeatingGroup]:
    """The groups whose amounts add up best. The result is empty if none adds up."""
    # If a repeating element is named like charges, ignore single elements: they add up by chance.
    has_list = any(group.repeats for group in named_charges(groups))
    candidates = [
        ChargeColumn(group.each, column, group.owners)
        for group in groups
        if group.repeats or not has_list
        for column in group.columns
        if _may_be_charge(column, group)
    ]
    best = [charge for charge in sums.best(candidates) if sums.totals([charge])]
    if not best:
        return []
    # Of groups that add up equally well, prefer one named like charges, then the most columns.
    tied = [group for group in groups if any(group.each == charge.each for charge in best)]
    first = max(tied, key=lambda group: (group.is_named, len(group.columns)))
    # When every quantity is 1, the unit price adds up as well. It usually comes before the amount.
    own = [charge for charge in reversed(best) if charge.each == first.each]
    own.sort(key=lambda c: (not _IS_AMOUNT(c.amount.leaf), c.amount.path.count("/")))
    if first.choices["amount"].column not in [charge.amount for charge in own]:
        # A smaller column that adds up as well may be the same charge in another currency.
        _, weight = sums.fit(own[:1])
        others = [c for c in candidates if c.each == first.each and c not in own]
        others = [c for c in others if "tax" not in _name(c.amount.path).split()]
        amounts = [c.amount for c in own + [c for c in others if sums.fit([c])[1] >= weight]]
        amount = Choice(None, amounts) if amounts[1:] else Choice(amounts[0])
        first = replace(first, choices=first.choices | {"amount": amount})
    # An invoice may have charges in other elements too, such as fees beside its freight.
    chosen = [first]
    for group in named_charges(groups):
        if group.choices["amount"].column and not is_nested(group.each, first.each):
            before, after = charge_columns(chosen), charge_columns([*chosen, group])
            is_free = sums.of_charges(after) == sums.of_charges(before)
            if is_free or sums.fit(after) > sums.fit(before):
                chosen.append(group)
    order = [group.each for group in groups]
    return sorted(chosen, key=lambda group: order.index(group.each))


def _may_be_charge(column: Column, group: RepeatingGroup) -> bool:
    """A lone number often equals another by chance, so it must look like an amount."""
    is_repeated = len({group.owners[place] for place in column.cells}) < len(column.cells)
    looks_right = is_repeated or is_money(column) or _IS_AMOUNT(column.leaf)
    return looks_right and column.is_single and may_be_money(column) and is_telling(column)


def charge_columns(groups: list[RepeatingGroup]) -> list[ChargeColumn]:
    """Each group's amount, or its first candidate for the amount."""
    return [
        ChargeColumn(group.each, column, group.owners)
        for group in groups
        for column in group.choices["amount"].columns[:1]
    ]


def find_shipments(records: list[SampleNode], lines: list[RepeatingGroup]) -> RepeatingGroup | None:
    """Returns None unless some invoice has two or more shipments."""
    for each in repeating_paths(records):
        if _name(each).endswith("shipment"):
            nodes, owners = _members(records, each)
            columns = columns_of(nodes, [line.each.removeprefix(f"{each}/") for line in lines])
            return RepeatingGroup(
                each, columns, choose_all(SHIPMENT_PATTERNS, columns, len(nodes)), owners
            )
    return None


def _members(records: list[SampleNode], each: str) -> tuple[list[SampleNode], list[int]]:
    """The elements at a path, and the index of the record that each is in."""
    found = list(enumerate(records))
    for step in each.split("/"):
        found = [
            (row, node) for row, parent in found for node in parent.children if node.step == step
        ]
    return [node for _, node in found], [row for row, _ in found]


def _name(path: str) -> str:
    return normalise(path.rpartition("/")[2])


def _is_named(path: str) -> bool:
    return _CHARGE_NAME.fullmatch(_name(path)) is not None
