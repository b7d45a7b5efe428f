"""Finding the elements that repeat within an invoice: its line items and its shipments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from freightfeed.onboarding.drafting.columns import Column, columns_of, sibling_groups
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.onboarding.drafting.field_choice import Choice, choose_all, is_money
from freightfeed.onboarding.drafting.field_patterns import LINE_PATTERNS, SHIPMENT_PATTERNS
from freightfeed.onboarding.drafting.value_types import amounts_by_mark
from freightfeed.onboarding.drafting.vocabulary import normalise

_LINE_NAME = re.compile(r"(?!.*\b(total|tax|amount)\b)(.* )?(line|charge)")


@dataclass(frozen=True, slots=True)
class RepeatingGroup:
    each: str
    columns: list[Column]
    choices: dict[str, Choice]
    owners: list[int]
    """For each of its elements, the record that it is in."""

    def sums(self, column: Column, mark: str) -> dict[int, int]:
        """By record, in millionths."""
        totals: dict[int, int] = {}
        for row, cell in column.cells.items():
            owner = self.owners[row]
            totals[owner] = totals.get(owner, 0) + amounts_by_mark(cell[0]).get(mark, 0)
        return totals


def repeating_paths(records: list[SampleNode]) -> list[str]:
    groups = sibling_groups(records)
    return [p for p, runs in groups.items() if p[:2] != ".." and any(len(run) > 1 for run in runs)]


def _members(records: list[SampleNode], each: str) -> tuple[list[SampleNode], list[int]]:
    found = list(enumerate(records))
    for step in each.split("/"):
        found = [
            (row, node) for row, parent in found for node in parent.children if node.step == step
        ]
    return [node for _, node in found], [row for row, _ in found]


def _name(path: str) -> str:
    return normalise(path.rpartition("/")[2])


def _lines(records: list[SampleNode], each: str) -> RepeatingGroup:
    nodes, owners = _members(records, each)
    columns = columns_of(nodes)
    return RepeatingGroup(each, columns, choose_all(LINE_PATTERNS, columns, len(nodes)), owners)


def find_line_items(records: list[SampleNode]) -> list[RepeatingGroup]:
    """By name, or else the repeating element whose amounts add up to one of the invoice's."""
    repeating = repeating_paths(records)
    named = [
        _lines(records, path)
        for path, runs in sibling_groups(records).items()
        if path[:2] != ".."
        and _LINE_NAME.fullmatch(_name(path))
        and (path in repeating or runs[0][0].children)
    ]
    named = [group for group in named if group.choices["amount"].columns]
    settled = [group for group in named if group.choices["amount"].column]
    unsettled = [g for g in named if not any(_nested(g.each, other.each) for other in settled)]
    return _outermost(settled + unsettled) or _adding_up(records, repeating)


def _nested(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def _outermost(groups: list[RepeatingGroup]) -> list[RepeatingGroup]:
    return [g for g in groups if not any(g.each.startswith(f"{other.each}/") for other in groups)]


def _adding_up(records: list[SampleNode], repeating: Iterable[str]) -> list[RepeatingGroup]:
    for each in repeating:
        group = _lines(records, each)
        totals = [column for column in columns_of(records, [each]) if is_money(column)]
        adding = [
            column
            for column in group.columns
            if is_money(column) and any(adds_up(group, column, total) for total in totals)
        ]
        if adding:
            amount = Choice(adding[0]) if len(adding) == 1 else Choice(None, adding)
            return [
                RepeatingGroup(
                    each, group.columns, group.choices | {"amount": amount}, group.owners
                )
            ]
    return []


def amounts(column: Column, mark: str) -> dict[int, int]:
    read = {row: amounts_by_mark(cell[0]) for row, cell in column.cells.items()}
    return {row: found[mark] for row, found in read.items() if mark in found}


def adds_up(group: RepeatingGroup, column: Column, total: Column) -> bool:
    """Whether a column that every element has sums to the total in every record."""
    return len(column.cells) == len(group.owners) and any(
        (stated := amounts(total, mark)) and group.sums(column, mark) == stated for mark in ".,"
    )


def find_shipments(records: list[SampleNode], lines: list[RepeatingGroup]) -> RepeatingGroup | None:
    """Only where an invoice has two or more."""
    for each in repeating_paths(records):
        if _name(each).endswith("shipment"):
            nodes, owners = _members(records, each)
            columns = columns_of(nodes, [line.each.removeprefix(f"{each}/") for line in lines])
            return RepeatingGroup(
                each, columns, choose_all(SHIPMENT_PATTERNS, columns, len(nodes)), owners
            )
    return None
