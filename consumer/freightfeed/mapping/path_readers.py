"""Finding the lines of a mapping that read a given path, so that a shape change can name them.

The file is no longer available by then, so the XPaths cannot be evaluated. They are matched by the
names that they mention.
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
    """The names in the XPath's steps, as a profile writes them: `Total` or `@currency`."""
    texts: frozenset[str]
    """The words in the XPath's quoted texts, in upper case like the qualifiers in a profile."""
    aliased: frozenset[str]
    """The elements under `named_by`, which a path may call by their qualifier's value."""
    leaves_record: bool
    skips_steps: bool
    """Whether the XPath can pass through elements without naming them."""

    def names_step(self, step: str) -> bool:
        """Whether the XPath can match this step of a profile's path, such as `segment[@Id=B3]`."""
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
    """The mapping's XPaths that pass through `path`.

    `depth` is how many steps `path` is below a record element, or None if it is not in a record.
    """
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
