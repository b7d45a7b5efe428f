"""Sample elements as a table: a column for each path, and a row for each element.

Some formats use one element for many things, and a *qualifier* says which is meant, as `type` does
in `<Ref type="PO">`. Each of a qualifier's codes gets a column of its own: `Ref[@type='PO']`.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

from freightfeed.extract.values.dates import date_reader, fitting_formats
from freightfeed.extract.values.numbers import Notation, decimal_reader
from freightfeed.onboarding.drafting.excerpt import SampleNode
from freightfeed.record.flags import Flagged
from freightfeed.record.money import Written, as_amount

_ALWAYS_QUALIFIES = re.compile(r"qual|^@?role$|^@type$", re.IGNORECASE)
_MAY_QUALIFY = re.compile(r"(type|typ|kind|key|code|^@name)$", re.IGNORECASE)
_PAIR = re.compile(  # The two children of an element that is a code and its value.
    r"\S*(type|kind|code|key|name|id|label) \w*(val|value)"
    r"|\S*(type|kind|code) \w*(number|nbr|num|no|date)",
    re.IGNORECASE,
)
_CODE = re.compile(r"\w[\w \-]{0,29}")
_MAX_CODES = 60
_SHORT_CODE = 3
# A draft judges values with the same readers that its mapping will use.
_AMOUNT_READERS = {mark: decimal_reader(Notation(mark)) for mark in ".,"}
_ISO_DATE = date_reader(())


@dataclass(frozen=True, slots=True)
class Column:
    path: str
    cells: dict[int, list[str]]
    """The path's values in each element, by the element's index. Empty cells are left out."""
    prefix: str = ""
    """`row/`, if rows are grouped into invoices. It is ignored when the path's name is judged."""

    @property
    def own_path(self) -> str:
        return self.path.removeprefix(self.prefix)

    @property
    def values(self) -> list[str]:
        return list(dict.fromkeys(text for cell in self.cells.values() for text in cell))

    @property
    def is_single(self) -> bool:
        return all(len(set(cell)) == 1 for cell in self.cells.values())

    def mostly(self, fits: Callable[[str], bool]) -> bool:
        values = self.values[:50]
        return 2 * sum(map(fits, values)) >= len(values)

    @property
    def leaf(self) -> str:
        return self.path.rpartition("/")[2]

    def agrees_with(self, other: "Column") -> bool:
        return all(set(cell) == set(self.cells.get(row, ())) for row, cell in other.cells.items())


@lru_cache(maxsize=4096)
def amounts_by_mark(text: str) -> dict[str, int]:
    """The number in millionths, by each decimal mark that can read it."""
    found = {}
    for mark, read in _AMOUNT_READERS.items():
        try:
            number = read(text)
        except Flagged:
            continue
        amount = as_amount(number.fine) if isinstance(number, Written) else number
        if amount is not None:
            found[mark] = amount
    return found


def is_number(text: str) -> bool:
    return bool(amounts_by_mark(text))


def is_iso_date(text: str) -> bool:
    try:
        _ISO_DATE(text)
    except Flagged:
        return False
    return True


def is_date(text: str) -> bool:
    return is_iso_date(text) or bool(fitting_formats(text))


def is_currency(text: str) -> bool:
    is_code = len(text) == 3 and text.isalpha()
    return is_code and is_number(f"1 {text}") and text.upper() not in ("ALL", "TOP")


def sibling_groups(owners: list[SampleNode]) -> dict[str, list[list[SampleNode]]]:
    """For each path, the elements that it reaches, with a separate list for each parent."""
    groups: dict[str, list[list[SampleNode]]] = {}
    for owner in owners:
        for path, parent in (("", owner), *owner.walk()):
            siblings: dict[str, list[SampleNode]] = {}
            for node in parent.children:
                if node.step[0] != "@":
                    siblings.setdefault(node.step, []).append(node)
            for step, nodes in siblings.items():
                groups.setdefault(f"{path}/{step}" if path else step, []).append(nodes)
    return groups


def qualifiers_of(owners: list[SampleNode]) -> dict[str, str]:
    """For each path that has a qualifier, the child or attribute that is the qualifier."""
    found = {path: _qualifier(groups) for path, groups in sibling_groups(owners).items()}
    return {path: step for path, step in found.items() if step and not path.endswith("..")}


def _qualifier(groups: list[list[SampleNode]]) -> str | None:
    """A child that holds short codes, and is named like a qualifier or tells siblings apart."""
    steps = [node.step for node in groups[0][0].children if node.text]
    repeats = any(len(group) > 1 for group in groups)
    certain = [step for step in steps if _ALWAYS_QUALIFIES.search(step)]
    certain += [order[0] for order in (steps, steps[::-1]) if _PAIR.fullmatch(" ".join(order))]
    candidates = list(certain)
    if repeats:
        candidates += [step for step in steps if _MAY_QUALIFY.search(step)]
        # A first attribute or child with very short values may be a qualifier under any name.
        attributes = [step for step in steps if step[0] == "@"]
        for step in attributes[:1] + steps[len(attributes) :][:1]:
            if all(len(node.text_at(step)) <= _SHORT_CODE for group in groups for node in group):
                candidates.append(step)
    for step in candidates:
        codes = [[node.text_at(step) for node in group] for group in groups]
        known = {code for group in codes for code in group}
        tells_apart = all(len(set(group)) == len(group) for group in codes)
        # A sequence number (1, 2, 3) tells siblings apart too, but has no meaning.
        is_sequence = all(is_number(code) for code in known) and any(
            [code.lstrip("0") for code in group[:2]] == ["1", "2"] for group in codes
        )
        is_code_list = len(known) <= _MAX_CODES and all(map(_CODE.fullmatch, known))
        if is_code_list and (step in certain or (tells_apart and not is_sequence)):
            return step
    return None


def columns_of(owners: list[SampleNode], excluded: Collection[str] = ()) -> list[Column]:
    """The paths in `excluded`, and all below them, are left out."""
    qualifiers = qualifiers_of(owners)
    columns: dict[str, dict[int, list[str]]] = {}

    def visit(row: int, node: SampleNode, plain: str, path: str) -> None:
        if node.text:
            columns.setdefault(path or ".", {}).setdefault(row, []).append(node.text)
        for inner in node.children:
            inner_plain = f"{plain}/{inner.step}" if plain else inner.step
            if inner_plain in excluded or inner.step == qualifiers.get(plain):
                continue
            step = inner.step
            if key := qualifiers.get(inner_plain):
                step += f"[{key}='{inner.text_at(key)}']"
            visit(row, inner, inner_plain, f"{path}/{step}" if path else step)

    for row, owner in enumerate(owners):
        visit(row, owner, "", "")
    return [Column(path, cells) for path, cells in columns.items()]
