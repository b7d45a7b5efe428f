"""The values at each path of some like elements, with qualifier and value pairs told apart."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from freightfeed.onboarding.clues import is_number
from freightfeed.onboarding.excerpt import Part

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


@dataclass(frozen=True, slots=True)
class Column:
    path: str
    cells: dict[int, list[str]]
    """The values in each element that has any, by its place among those studied."""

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


def sibling_groups(owners: list[Part]) -> dict[str, list[list[Part]]]:
    """By path, each run of like-named elements under one parent."""
    groups: dict[str, list[list[Part]]] = {}
    for owner in owners:
        for path, parent in (("", owner), *owner.walk()):
            siblings: dict[str, list[Part]] = {}
            for part in parent.parts:
                if part.step[0] != "@":
                    siblings.setdefault(part.step, []).append(part)
            for step, parts in siblings.items():
                groups.setdefault(f"{path}/{step}" if path else step, []).append(parts)
    return groups


def qualifiers_of(owners: list[Part]) -> dict[str, str]:
    """By path, the child or attribute that says what each such element means."""
    found = {path: _qualifier(groups) for path, groups in sibling_groups(owners).items()}
    return {path: step for path, step in found.items() if step and not path.endswith("..")}


def _qualifier(groups: list[list[Part]]) -> str | None:
    steps = [part.step for part in groups[0][0].parts if part.text]
    repeats = any(len(group) > 1 for group in groups)
    certain = [step for step in steps if _ALWAYS_QUALIFIES.search(step)]
    certain += [order[0] for order in (steps, steps[::-1]) if _PAIR.fullmatch(" ".join(order))]
    trials = list(certain)
    if repeats:
        trials += [step for step in steps if _MAY_QUALIFY.search(step)]
        # Under any other name, only a short code in first place is told from data.
        attributes = [step for step in steps if step[0] == "@"]
        for step in attributes[:1] + steps[len(attributes) :][:1]:
            if all(len(part.text_at(step)) <= _SHORT_CODE for group in groups for part in group):
                trials.append(step)
    for step in trials:
        codes = [[part.text_at(step) for part in group] for group in groups]
        known = {code for group in codes for code in group}
        tells_apart = all(len(set(group)) == len(group) for group in codes)
        # 1, 2, 3 numbers the elements and says nothing of them.
        counts = all(is_number(code) for code in known) and any(
            [code.lstrip("0") for code in group[:2]] == ["1", "2"] for group in codes
        )
        is_code_list = len(known) <= _MAX_CODES and all(map(_CODE.fullmatch, known))
        if is_code_list and (step in certain or (tells_apart and not counts)):
            return step
    return None


def columns_of(owners: list[Part], apart: Collection[str] = ()) -> list[Column]:
    """The paths in `apart`, and all below them, are left out."""
    qualifiers = qualifiers_of(owners)
    columns: dict[str, dict[int, list[str]]] = {}

    def visit(row: int, part: Part, plain: str, path: str) -> None:
        if part.text:
            columns.setdefault(path or ".", {}).setdefault(row, []).append(part.text)
        for inner in part.parts:
            inner_plain = f"{plain}/{inner.step}" if plain else inner.step
            if inner_plain in apart or inner.step == qualifiers.get(plain):
                continue
            step = inner.step
            if key := qualifiers.get(inner_plain):
                step += f"[{key}='{inner.text_at(key)}']"
            visit(row, inner, inner_plain, f"{path}/{step}" if path else step)

    for row, owner in enumerate(owners):
        visit(row, owner, "", "")
    return [Column(path, cells) for path, cells in columns.items()]
