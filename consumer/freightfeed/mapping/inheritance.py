"""Merging a mapping with the base that it extends. Each key keeps its file and line."""

from typing import Any

from freightfeed.mapping.document import Document, Key
from freightfeed.mapping.tables import code_key
from freightfeed.record.invoice import INVOICE

INHERITED = "inherited"
"""The word that stands for the base's sources in a group's list of sources."""

# These sections are merged with the base's key by key, down to this many levels. Apart from groups
# and lookups, any other section replaces the base's.
_MERGED_DEPTH = dict.fromkeys(("fields", "namespaces", "define", "named_by", "balance"), 1)
_MERGED_DEPTH |= dict.fromkeys(INVOICE.maps, 1) | {"questions": 1, "shape": 3}


def extending(own: Document, base: Document) -> Document:
    merged = Document(dict(base.data), base.places | own.places)
    for name, value in own.data.items():
        inherited = base.data.get(name)
        if name in INVOICE.groups:
            value = _merge_group(name, own, base, merged.places)
        elif name == "lookups":
            value = _merge_lookups(inherited, value)
        else:
            value = _merge(inherited, value, _MERGED_DEPTH.get(name, 0))
        merged.data[name] = value
    return merged


def _merge(base: Any, value: Any, depth: int) -> Any:
    if depth and isinstance(base, dict) and isinstance(value, dict):
        return base | {key: _merge(base.get(key), item, depth - 1) for key, item in value.items()}
    return value


def _merge_lookups(base: Any, own: Any) -> Any:
    """Merge the tables. A code replaces the base's same code, even if the letter case differs.

    The mapping's own codes go first, since `words()` takes the earliest entry that matches.
    """
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    tables = base | own
    for name in base.keys() & own.keys():
        if isinstance(base[name], dict) and isinstance(own[name], dict):
            replaced = {code_key(code) for code in own[name]}
            kept = {c: ours for c, ours in base[name].items() if code_key(c) not in replaced}
            tables[name] = own[name] | kept
    return tables


def _merge_group(
    name: str, own: Document, base: Document, places: dict[Key, tuple[str, int]]
) -> Any:
    """The group's merged sources. If a source moves in the list, its line in `places` moves too."""
    sources, inherited = own.data[name], base.data.get(name)

    def copy_places(document: Document, old: Key, new: Key) -> None:
        for key, place in document.places.items():
            if key[: len(old)] == old:
                places[*new, *key[len(old) :]] = place

    if isinstance(sources, dict) and isinstance(inherited, dict):
        return _merge_source(inherited, sources)
    if isinstance(sources, dict) and inherited and _is_partial(sources, name):
        copy_places(own, (name,), (name, 0))
        return [_merge_source(inherited[0], sources), *inherited[1:]]
    if not isinstance(sources, list) or INHERITED not in sources:
        return sources
    from_base: list[tuple[Key, Any]] = [((name,), inherited)] if isinstance(inherited, dict) else []
    from_base += (
        [((name, i), s) for i, s in enumerate(inherited)] if type(inherited) is list else []
    )
    spliced: list[Any] = []
    for index, source in enumerate(sources):
        for key, entry in from_base if source == INHERITED else [((name, index), source)]:
            copy_places(base if source == INHERITED else own, key, (name, len(spliced)))
            spliced.append(entry)
    return spliced


def _is_partial(source: dict[str, Any], name: str) -> bool:
    """Whether the source only changes some keys of the base's first source of charges."""
    return INVOICE.groups[name].expected and not {"each", "starts_at"} & source.keys()


def _merge_source(base: Any, own: dict[str, Any]) -> Any:
    if not isinstance(base, dict):
        return base  # Validation then reports the base's fault, with its line.
    maps = {name: _merge(base.get(name), own[name], 1) for name in INVOICE.maps if name in own}
    return _merge(base, own | maps, 1)
