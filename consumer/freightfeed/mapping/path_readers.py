"""Which parts of a mapping reach which paths of a profile.

XPaths are matched by the names that they mention, not evaluated: the file is long gone.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.xpath.analysis import element_names, literals, steps_in
from freightfeed.xpath.syntax import then

_WORD = re.compile(r"[\w.-]+")


class _Mention(NamedTuple):
    """The names and texts that one XPath of the mapping mentions."""

    mapped: MappedPath
    names: frozenset[str]
    """Those of its steps, as a profile writes them."""
    texts: frozenset[str]
    """The words of its quoted texts, in upper case as a profile has qualifiers' values."""
    aliased: frozenset[str]
    """The elements under `named_by`, which a path may call by their qualifier's value."""
    leaves_record: bool
    skips_steps: bool
    """Whether it can pass through elements without naming them."""

    def names_step(self, step: str) -> bool:
        """Whether it can match this step of a profile's path, such as `segment[@Id=B3]`."""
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


def readers(mapping: Mapping, path: str, depth: int | None) -> list[MappedPath]:
    """The XPaths that pass through `path`, which is `depth` steps below a record, or in none."""
    route = path.split("/")
    if depth is None:
        outward = (mention for mention in _mentions(mapping) if mention.leaves_record)
        return [mention.mapped for mention in outward if mention.names_step(route[-1])]
    if depth < 1:
        return []
    return [
        mention.mapped
        for mention in _mentions(mapping)
        if all(map(mention.names_step, route[-1 if mention.skips_steps else -depth :]))
    ]


def field_readers(mapping: Mapping, *fields: str) -> list[MappedPath]:
    return [path for field in fields for path in mapping.paths if path.field == field]
