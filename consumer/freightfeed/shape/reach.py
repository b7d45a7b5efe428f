"""Which parts of a mapping reach which paths of a profile.

XPaths are matched by the names that they mention, not evaluated: the file is long gone.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from freightfeed.mapping.model import field_sources, group_sources
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.record.invoice import LINE_ITEMS, SHIPMENTS
from freightfeed.shape.paths import lineage
from freightfeed.xpath.analysis import element_names, literals, steps_in
from freightfeed.xpath.syntax import then

_WORD = re.compile(r"[\w.-]+")


class _Mention(NamedTuple):
    mapped: MappedPath
    names: frozenset[str]
    """Those of its steps, as a profile writes them."""
    texts: frozenset[str]
    """The words of its quoted texts, in upper case as a profile has qualifiers' values."""
    aliased: frozenset[str]
    """The elements that its names may stand for, by their qualifiers."""
    leaves_record: bool
    skips_steps: bool

    def names_step(self, step: str) -> bool:
        name, _, qualifier = step.partition("[")
        key, _, value = qualifier.removesuffix("]").partition("=")
        if name in self.aliased and value in self.names:
            return True
        return name in self.names and (
            key not in self.names or self.texts >= {*_WORD.findall(value)}
        )


@lru_cache(maxsize=1024)
def _mentions(mapping: Mapping) -> tuple[_Mention, ...]:
    mentions, definition = [], mapping.definition
    for mapped in mapping.paths:
        whole = then(mapped.scope, mapped.tree)
        names = ("@" * (step.axis == "attribute") + step.name for step in steps_in(whole))
        mentions.append(
            _Mention(
                mapped,
                frozenset(names),
                frozenset(_WORD.findall(" ".join(literals(whole)).upper())),
                frozenset(definition.named_by),
                mapped.leaves_record(),
                "*" in element_names(whole) or bool(definition.see_through),
            )
        )
    return tuple(mentions)


def readers(mapping: Mapping, path: str, within: Collection[str] | None) -> list[MappedPath]:
    """The XPaths that pass through `path`. `within` is its record's paths; None for an envelope."""
    route = path.split("/")
    if within is None:
        outward = (mention for mention in _mentions(mapping) if mention.leaves_record)
        return [mention.mapped for mention in outward if mention.names_step(route[-1])]
    depth = sum(step in within for step in lineage(path)) - 1
    if depth < 1:
        return []
    return [
        mention.mapped
        for mention in _mentions(mapping)
        if all(map(mention.names_step, route[-1 if mention.skips_steps else -depth :]))
    ]


def fields_of(mapped: Iterable[MappedPath]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.field for path in mapped))


def lines_of(mapped: Iterable[MappedPath]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{path.file}:{path.line}: {path.key}" for path in mapped))


def field_lines(mapping: Mapping, field: str) -> tuple[str, ...]:
    return lines_of(path for path in mapping.paths if path.field == field)


def is_optional(mapping: Mapping, field: str) -> bool:
    """Whether the mapping expects records without this field."""
    definition = mapping.definition
    if field in definition.required:
        return False
    group, _, part = field.partition(".")
    charges = group_sources(definition, LINE_ITEMS)
    if group == LINE_ITEMS.name and not part:
        return all(source.optional for source in charges)
    if group == LINE_ITEMS.name:
        # A record may have lines of only one kind.
        own = (field_sources(source, LINE_ITEMS).get(part) for source in charges)
        return any(source is None or source.optional for source in own)
    shipments = (source for source in group_sources(definition, SHIPMENTS) if not source.optional)
    mapped = [definition.fields, *(field_sources(source, SHIPMENTS) for source in shipments)]
    return all(sources[field].optional for sources in mapped if field in sources)


@lru_cache(maxsize=1024)
def ignorer(mapping: Mapping) -> Callable[[str], bool]:
    """A test for being at or below one of `shape.ignore`."""
    patterns = mapping.definition.shape.ignore
    if not patterns:
        return lambda path: False
    matches = path_pattern(patterns).fullmatch
    return lru_cache(maxsize=1024)(lambda path: any(map(matches, lineage(path))))
