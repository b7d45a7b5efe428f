"""Which parts of a mapping reach which paths of a profile.

XPaths are matched by the names that they mention, not evaluated: the file is long gone.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from freightfeed.mapping.model import Source
from freightfeed.mapping.patterns import path_pattern
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.shape.paths import lineage

_WORD = re.compile(r"@?[\w.-]+")
_PREFIX = re.compile(r"[\w.-]+:(?=[\w*])")
_LEAVES_RECORD = re.compile(r"\.\.|ancestor|preceding|parent::|(?:^|[\s(\[,|=])/")
_SKIPS_STEPS = re.compile(r"//|\*|descendant")


class _Mention(NamedTuple):
    mapped: MappedPath
    words: frozenset[str]
    leaves_record: bool
    skips_steps: bool

    def names(self, step: str) -> bool:
        name, _, qualifier = step.partition("[")
        key, _, value = qualifier.removesuffix("]").partition("=")
        if name not in self.words:
            return False
        # A profile has qualifiers' values in upper case.
        return key not in self.words or {w.upper() for w in self.words} >= set(_WORD.findall(value))


@lru_cache(maxsize=1024)
def _mentions(mapping: Mapping) -> tuple[_Mention, ...]:
    mentions = []
    for mapped in mapping.paths:
        text = _PREFIX.sub("", f"{mapped.scope or ''} {mapped.xpath}".replace("attribute::", "@"))
        leaves, skips = _LEAVES_RECORD.search(text), _SKIPS_STEPS.search(text)
        mentions.append(_Mention(mapped, frozenset(_WORD.findall(text)), bool(leaves), bool(skips)))
    return tuple(mentions)


def readers(mapping: Mapping, path: str, within: Collection[str] | None) -> list[MappedPath]:
    """The XPaths that pass through `path`. `within` is its record's paths; None for an envelope."""
    route = path.split("/")
    if within is None:
        return [m.mapped for m in _mentions(mapping) if m.leaves_record and m.names(route[-1])]
    depth = sum(step in within for step in lineage(path)) - 1
    if depth < 1:
        return []
    return [
        mention.mapped
        for mention in _mentions(mapping)
        if all(map(mention.names, route[-1 if mention.skips_steps else -depth :]))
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
    if group == "line_items" and not part:
        return all(items.optional for items in definition.line_items)
    sources: list[Source | None]
    if group == "line_items":
        # A record may have lines of only one kind.
        sources = [getattr(items, part, None) for items in definition.line_items]
        return any(source is None or source.optional for source in sources)
    sources = [source for name, source in definition.fields.items() if name == field]
    sources += [getattr(shipments, field, None) for shipments in definition.shipments]
    return all(source is None or source.optional for source in sources)


@lru_cache(maxsize=1024)
def ignorer(mapping: Mapping) -> Callable[[str], bool]:
    """A test for being at or below one of `shape.ignore`."""
    patterns = mapping.definition.shape.ignore
    if not patterns:
        return lambda path: False
    matches = path_pattern(patterns).fullmatch
    return lru_cache(maxsize=1024)(lambda path: any(map(matches, lineage(path))))
