"""An excerpt's invoices, taken apart into their own columns, their charges and their shipments."""

from dataclasses import dataclass, replace
from itertools import permutations

from freightfeed.onboarding.drafting import groups
from freightfeed.onboarding.drafting.columns import Column, amounts_by_mark, columns_of
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.onboarding.drafting.field_choice import Choice, choose_all
from freightfeed.onboarding.drafting.field_patterns import (
    INVOICE_PATTERNS,
    LINE_PATTERNS,
    SHIPMENT_PATTERNS,
    is_money,
)
from freightfeed.onboarding.drafting.groups import RepeatingGroup
from freightfeed.onboarding.drafting.row_excerpt import RowExcerpt
from freightfeed.onboarding.drafting.sums import ChargeColumn, Sums
from freightfeed.onboarding.drafting.vocabulary import normalise

_MAX_AMOUNT_COLUMNS = 40


@dataclass(frozen=True, slots=True)
class InvoiceParts:
    records: list[SampleNode]
    columns: list[Column]
    lines: list[RepeatingGroup]
    shipments: RepeatingGroup | None
    sums: Sums
    charges: list[ChargeColumn]
    """What `sums` may add up. It is empty if some of an invoice's rows were left out."""


def parts_of_records(records: list[SampleNode]) -> InvoiceParts:
    sums, possible = Sums(columns_of(records)), groups.possible_charges(records)
    lines = groups.choose_charges(possible, sums) or groups.named_charges(possible)
    shipments = groups.find_shipments(records, lines)
    columns = columns_of(records, [group.each for group in filter(None, [*lines, shipments])])
    return InvoiceParts(records, columns, lines, shipments, sums, groups.charge_columns(lines))


def parts_of_rows(excerpt: RowExcerpt) -> InvoiceParts:
    """A column is the invoice's if it never differs between the rows of one invoice."""
    rows = [row for invoice in excerpt.invoices for row in invoice]
    owners = [place for place, invoice in enumerate(excerpt.invoices) for _ in invoice]
    each = rows[0].step
    nested = [
        replace(group, each=f"{each}/{group.each}", owners=[owners[row] for row in group.owners])
        for group in groups.named_charges(groups.possible_charges(rows))
        if not _is_cell(group, rows)
    ]
    of_rows = columns_of(rows, [group.each.partition("/")[2] for group in nested])
    of_invoices = [_by_invoice(column, each, owners) for column in of_rows]
    chosen = choose_all(INVOICE_PATTERNS, [c for c in of_invoices if c.is_single], len(rows))
    taken = {choice.column.own_path for choice in chosen.values() if choice.column}
    rest = [c for c in of_rows if c.path not in taken and not c.path.startswith("..")]

    whole_row = RepeatingGroup(each, rest, choose_all(LINE_PATTERNS, rest, len(rows)), owners)
    # If some of an invoice's rows were left out, its charges cannot add up to anything.
    sums = Sums(of_invoices if excerpt.is_whole else [])
    lines = nested or _with_pairs(whole_row, rows) or groups.choose_charges([whole_row], sums)
    lines = lines or [_without_proof(whole_row)]
    choices = choose_all(SHIPMENT_PATTERNS, rest, len(rows))
    shipments = RepeatingGroup(each, rest, choices, owners) if choices else None
    wrappers = [
        SampleNode("rows", "", [_without_headers(row) for row in invoice])
        for invoice in excerpt.invoices
    ]
    charges = groups.charge_columns(lines) if excerpt.is_whole else []
    return InvoiceParts(wrappers, of_invoices, lines, shipments, sums, charges)


def _is_cell(group: RepeatingGroup, rows: list[SampleNode]) -> bool:
    """Whether the group is a plain cell of the row, such as Fee. `_with_pairs` handles those."""
    return "/" not in group.each and not any(
        node.children for row in rows for node in row.children if node.step == group.each
    )


def _without_headers(row: SampleNode) -> SampleNode:
    return replace(row, children=[node for node in row.children if node.step != ".."])


def _by_invoice(column: Column, each: str, owners: list[int]) -> Column:
    cells: dict[int, list[str]] = {}
    for row, texts in column.cells.items():
        cells.setdefault(owners[row], []).extend(texts)
    prefix = "" if column.path.startswith("..") else f"{each}/"
    return Column(prefix + column.path, cells, prefix)


def _without_proof(row: RepeatingGroup) -> RepeatingGroup:
    """When no column adds up, ask a person if several columns are named like an amount."""
    named, is_possible = row.choices["amount"].column, LINE_PATTERNS["amount"].is_possible
    others = [c for c in row.columns if c is not named and is_money(c) and is_possible(c.path)]
    if named and others:
        return replace(row, choices=row.choices | {"amount": Choice(None, [named, *others])})
    return row


def _with_pairs(whole_row: RepeatingGroup, rows: list[SampleNode]) -> list[RepeatingGroup]:
    """Find charges in repeated pairs of columns, as in `Fee Name, Fee, Fee Name, Fee`.

    The amounts must add up to another column of their row. The sum may include one more column,
    since the base freight charge often has a column of its own.
    """
    steps = [node.step for node in rows[0].children]
    money = [c for c in whole_row.columns if is_money(c)][:_MAX_AMOUNT_COLUMNS]
    repeated = [column for column in money if steps.count(column.path) > 1]
    if len(repeated) != 1:
        return []
    [amount] = repeated
    single = [column for column in money if column is not amount]
    pairs = _pairs(whole_row, rows, amount.path)
    if any(_explain([amount], net) for net in single):
        return [pairs]
    bases = {b.path: b for b, net in permutations(single, 2) if _explain([amount, b], net)}
    if len(bases) != 1:
        return []
    return [replace(whole_row, choices={"amount": Choice(bases.popitem()[1])}), pairs]


def _explain(charges: list[Column], net: Column) -> bool:
    def in_row(column: Column, row: int, mark: str) -> int:
        return sum(amounts_by_mark(text).get(mark, 0) for text in column.cells.get(row, ()))

    def holds(mark: str) -> bool:
        stated = [in_row(net, row, mark) for row in net.cells]
        summed = [sum(in_row(column, row, mark) for column in charges) for row in net.cells]
        return any(stated) and stated == summed

    return holds(".") or holds(",")


def _pairs(whole_row: RepeatingGroup, rows: list[SampleNode], amount: str) -> RepeatingGroup:
    """Each amount that is filled in is a charge, and the cell beside it has the charge's name."""
    steps = [node.step for node in rows[0].children]
    first, last = steps.index(amount), len(steps) - 1 - steps[::-1].index(amount)
    found = [
        (row, place)
        for row, node in enumerate(rows)
        for place, cell in enumerate(node.children)
        if cell.step == amount and cell.text
    ]

    def column(path: str, offset: int) -> Column:
        cells = (rows[row].children[place + offset :][:1] for row, place in found)
        return Column(path, {n: [cell[0].text] for n, cell in enumerate(cells) if cell})

    choices = {"amount": Choice(column(".", 0))}
    for axis, offset, label in (
        ("preceding", -1, steps[first - 1]),
        ("following", 1, steps[(last + 1) % len(steps)]),
    ):
        if label != amount and steps.count(label) == steps.count(amount):
            field = "code" if "code" in normalise(label).split() else "description"
            choices[field] = Choice(column(f"{axis}-sibling::{label}[1]", offset))
    each = f"{whole_row.each}/{amount}[. != '']"
    return RepeatingGroup(each, [], choices, [whole_row.owners[row] for row, _ in found])
