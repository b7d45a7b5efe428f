"""A baseline as trees of paths, with what the mapping does with each."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from freightfeed.console.path_uses import Use, Uses, decided_by, fed_by, uses_by_path
from freightfeed.console.path_walk import step_parts
from freightfeed.extract.profile.paths import branches, last_step, lineage, parent
from freightfeed.extract.streaming.format_choice import NO_FIT, fit
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline, section
from freightfeed.shape.paths import ENVELOPE
from freightfeed.shape.rates import Rate

_DEEPEST_FOLD = 16
"""Deeper paths are listed flat, since a file may nest elements hundreds of levels deep."""


@dataclass(frozen=True, slots=True)
class Branch:
    path: str
    name: str
    share: float
    """The share of all records that have the path."""
    fields: list[str]
    decides: list[str]
    is_unread: bool
    """The mapping is known, and uses neither this path nor any below it."""
    size: int
    """How many paths lie below it."""
    children: list["Branch"] = field(default_factory=list)

    def matching(self, text: str) -> "Branch | None":
        """Keep only the paths whose name or use has the text, and those above and below them."""
        said = [self.name, *self.fields, *self.decides, *["not read"] * self.is_unread]
        if text.casefold() in " ".join(said).casefold():
            return self
        children = [found for child in self.children if (found := child.matching(text))]
        return replace(self, children=children) if children else None


class PathTree(NamedTuple):
    record_type: str | None
    """None for what lies outside the records."""
    roots: list[Branch]
    fills: dict[str, float]
    is_retired: bool = False
    """The mapping reads no invoice from such records any more."""


def trees(baseline: Baseline, mapping: Mapping | None) -> list[PathTree]:
    """A tree for each type of record, then one for the envelope (all that is outside the records).

    Records that the mapping no longer reads come last.
    """
    start, envelope = section("path"), baseline.rates.get(ENVELOPE, {})
    found, outside = [], defaultdict[str, list[Use]](list)
    for key, rates in baseline.rates.items():
        if not key.startswith(start):
            continue
        name = key.removeprefix(start)
        fills = {f: rate.share for f, rate in baseline.rates.get(section("fill", name), {}).items()}
        current, retired = list[Branch](), list[Branch]()
        for record, paths in branches(rates).items():
            own = {path: rates[path] for path in paths}
            uses = uses_by_path(mapping, frozenset([*envelope, *own]), record) if mapping else {}
            if mapping and not _gives_invoices(mapping, record, uses):
                retired += _roots(own, {}, None)
                continue
            current += _roots(own, uses, mapping)
            for path in envelope.keys() & uses.keys():
                outside[path] += (use for use in uses[path] if use not in outside[path])
        found += [PathTree(name, current, fills), PathTree(name, retired, {}, is_retired=True)]
    # The elements that enclose a record count as read, since the mapping goes through them.
    holders: Uses = {root.path: [] for tree in found if not tree.is_retired for root in tree.roots}
    found.append(PathTree(None, _roots(envelope, holders | outside, mapping), {}))
    return sorted((tree for tree in found if tree.roots), key=lambda tree: tree.is_retired)


def _gives_invoices(mapping: Mapping, record: str, uses: Uses) -> bool:
    """Whether the mapping still reads invoices from the records at this path.

    Many formats call their record `Invoice`, so a matching name is not enough. The record must also
    supply one of the required fields.
    """
    names = [step.partition("[")[0] for step in record.split("/")]
    fed = {name for own in uses.values() for name in fed_by(own)}
    needed = mapping.definition.required or fed
    return fit(mapping, names, ()) < NO_FIT and not fed.isdisjoint(needed)


def _roots(rates: dict[str, Rate], uses: Uses, mapping: Mapping | None) -> list[Branch]:
    needed = {above for path in uses for above in lineage(path)}
    aliased = mapping.definition.named_by if mapping else {}
    shares: dict[str, float] = {}
    for path in sorted(rates, key=len):  # A path's rate is among the records that have its parent.
        shares[path] = shares.get(parent(path), 1) * rates[path].share
    children = defaultdict(list)
    for path in rates:
        # The qualifier in `element[@Id=B302]/@Id` is already shown in its element's name.
        if not (last_step(path).startswith("@") and last_step(path) == step_parts(parent(path))[1]):
            holder = "/".join(parent(path).split("/")[:_DEEPEST_FOLD])
            children[holder if holder in rates else ""].append(path)

    def branch(path: str, holder: str) -> Branch:
        own, (name, key, value) = uses.get(path, []), step_parts(path)
        below = [branch(child, path) for child in _in_order(children[path])]
        rest = path.removeprefix(f"{holder}/") if holder else path
        return Branch(
            path=path,
            name=value if holder and key and aliased.get(name) == key else rest,
            share=shares[path],
            fields=fed_by(own),
            # If paths inside the element are read, their own rows say what it is used for.
            decides=decided_by(own) if all(c.is_unread or c.name[0] == "@" for c in below) else [],
            is_unread=mapping is not None and path not in needed,
            size=sum(1 + child.size for child in below),
            children=below,
        )

    return [branch(path, "") for path in children[""]]


def _in_order(siblings: list[str]) -> list[str]:
    """In the order first seen, but with paths of one name together and sorted by qualifier."""
    places: dict[str, int] = {}
    parts = {path: step_parts(path) for path in siblings}
    for name, _, _ in parts.values():
        places.setdefault(name, len(places))
    return sorted(siblings, key=lambda path: (places[parts[path][0]], parts[path][2]))
