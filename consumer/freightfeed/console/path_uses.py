"""How a mapping uses each path of a baseline: as a field's value, or to decide something else."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from freightfeed.console.path_walk import Paths, Walk, step_parts
from freightfeed.extract.profile.paths import last_step, parent
from freightfeed.extract.values.currency_marks import CurrencyMarks
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.xpath.analysis import steps_in

_DECIDES = {
    "choice": "{}",
    "skip": "whether the record is skipped",
    "sign": "the sign of {}",
    "currency": "the currency of {}",
    "unit": "the unit of {}",
    "members": "which {} there are",
    "flag": "flags on {}",
    "grouping": "which rows make one invoice",
    "type": "the type of record",
    "name": "what the mapping calls its element",
}
_WHOLE_RECORD = {"sign": "all amounts", "flag": "the record"}
_MOST_NAMED = 3
"""If a path decides more fields than this, `line_items.code` is shortened to `line_items`."""


class Use(NamedTuple):
    role: str
    """`value` for a path that feeds the field, and otherwise a key of `_DECIDES`."""
    field: str


Uses = dict[str, list[Use]]


@lru_cache(maxsize=64)  # Cached, because an open page refreshes every few seconds.
def uses_by_path(mapping: Mapping, paths: Paths, record: str) -> Uses:
    """`record` is the path at which the mapping starts."""
    records, found = frozenset([record]), defaultdict[str, dict[Use, None]](dict)
    walk, marks = Walk(paths, records), CurrencyMarks(mapping.language)
    for mapped in mapping.paths:
        for role, own in _roles(mapped, walk, walk.reached(mapped.scope, records), marks):
            for path in own:
                found[path][Use(role, mapped.field)] = None
    for path in paths:
        holder, qualifier, _ = step_parts(parent(path))
        if mapping.definition.named_by.get(holder) == last_step(path) != qualifier:
            found[path][Use("name", "record")] = None
    return {path: list(uses) for path, uses in found.items() if path in paths}


def _roles(
    mapped: MappedPath, walk: Walk, start: Paths, marks: CurrencyMarks
) -> Iterator[tuple[str, Iterable[str]]]:
    is_value = mapped.role in ("value", "amount")
    ends, tested = walk.reached(mapped.tree, start), walk.tested(mapped.tree, start)
    if is_value and mapped.field.endswith("description"):  # Only this field may hold markup.
        inner = walk.along("descendant", ends)
        ends |= {path for path in inner if not step_parts(path)[0].startswith("@")}
    yield "value" if is_value else mapped.role, ends
    # A wildcard in a predicate matches whole groups of elements. Those do not count as used.
    named = {step.name for step in steps_in(mapped.tree)}
    role = "choice" if is_value or mapped.role == "unit" else mapped.role
    yield role, (path for path in tested if _is_leaf(path, walk) or named & {*step_parts(path)})
    for amount in ends if mapped.role == "amount" else ():
        nearby = [*walk.children[amount], *walk.children[parent(amount)]]
        yield "currency", [p for p in nearby if marks.is_name(step_parts(p)[0].lstrip("@"))]


def _is_leaf(path: str, walk: Walk) -> bool:
    return all(step_parts(child)[0].startswith("@") for child in walk.children[path])


def fed_by(uses: Iterable[Use]) -> list[str]:
    return [use.field for use in uses if use.role == "value"]


def decided_by(uses: list[Use]) -> list[str]:
    """Phrases that complete "Decides ...". The fields that the path feeds are not named again."""
    phrases, fed = [], fed_by(uses)
    for role, words in _DECIDES.items():
        fields = [_WHOLE_RECORD.get(role, "") if f == "record" else f for r, f in uses if r == role]
        fields = [field for field in fields if role != "choice" or field not in fed]
        if len(fields) > _MOST_NAMED:
            fields = list(dict.fromkeys(field.partition(".")[0] for field in fields))
        if fields:
            phrases.append(words.format(", ".join(fields)))
    return phrases
