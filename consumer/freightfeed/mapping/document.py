"""A mapping file as plain data, with the line of each key."""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from freightfeed.errors import ConfigError

Key = tuple[str | int, ...]
"""The keys and list indexes that lead to a value, such as `("fields", "total_amount", 0)`."""

_MAX_NESTING = 40
_TOO_DEEP = f"it is nested more than {_MAX_NESTING} levels deep, or an alias holds itself"
# Advice for the YAML parser's common errors. Each key is a part of the parser's message.
_CAUSES = {
    "'\\t'": "indent with spaces, not tabs",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "<block mapping start>": "indent this line as far as its siblings",
    "mapping values are not allowed": "check the indentation, and quote a value that holds `: `",
    "another document": "a file holds one mapping",
}
_QUOTING = "quote a value that starts with @, *, % or a comma, or holds a bracket inside [] or {}"


@dataclass(frozen=True, slots=True)
class Document:
    data: dict[str, Any]
    places: dict[Key, tuple[str, int]]
    """The file and line that set each key."""

    def place(self, key: Key) -> tuple[str, int]:
        """The file and line of the key, or of its nearest parent that is written."""
        while key not in self.places:
            key = key[:-1]
        return self.places[key]

    def is_own(self, key: Key) -> bool:
        """Whether the mapping's own file sets the key, and not a base."""
        return self.place(key)[0] == self.place(())[0]

    def written_key(self, key: Key) -> Key:
        """The key without the steps that the models add to it.

        For example, the models expand `total: T` to `total: {path: T}`. Their key `total.path` was
        written as just `total`.
        """
        found: Key = ()
        data: Any = self.data
        for step in key:
            if step in _keys(data):
                found, data = (*found, step), data[step]
        return found

    def error(self, key: Key, problem: str) -> ConfigError:
        file, line = self.place(key)
        return ConfigError(": ".join(filter(None, (f"{file}:{line}", dotted(key), problem))))


def _keys(data: Any) -> Container[Any]:
    if isinstance(data, list):
        return range(len(data))
    return data if isinstance(data, dict) else ()


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def without_nulls(data: Any) -> Any:
    """Drop the keys whose value is null, since `key: null` removes an inherited key."""
    if isinstance(data, dict):
        return {key: without_nulls(value) for key, value in data.items() if value is not None}
    return [without_nulls(item) for item in data] if isinstance(data, list) else data


@lru_cache(maxsize=32)  # Many carriers extend one format. Callers must not change the result.
def read_document(text: bytes, file: str) -> Document:
    """Parse YAML, keeping each value as text, so that NO is not false and 010 is not a number."""
    places: dict[Key, tuple[str, int]] = {(): (file, 1)}

    def convert(node: yaml.Node, key: Key, depth: int) -> Any:
        where = f"{file}:{node.start_mark.line + 1}"
        if depth > _MAX_NESTING:
            raise ConfigError(f"{where}: {_TOO_DEEP}")
        if isinstance(node, yaml.ScalarNode):
            is_null = node.style is None and node.value in ("null", "~")
            return None if is_null and isinstance(key[-1], str) else node.value
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                places[*key, index] = (file, item.start_mark.line + 1)
            return [convert(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        entries: dict[str, Any] = {}
        for name, value in node.value:
            if name.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= convert(value, key, depth + 1)
        for name, value in node.value:
            if name.value == "<<" and isinstance(value, yaml.MappingNode):
                continue
            line = name.start_mark.line + 1
            if not isinstance(name, yaml.ScalarNode):
                raise ConfigError(f"{file}:{line}: a key must be text")
            if name.value in entries:
                raise ConfigError(f"{file}:{line}: {dotted((*key, name.value))}: given twice")
            places[*key, name.value] = (file, line)
            entries[name.value] = convert(value, (*key, name.value), depth + 1)
        return merged | entries

    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(error, file) from None
    except yaml.YAMLError:
        raise ConfigError(f"{file}: not YAML text in UTF-8") from None
    except RecursionError:
        raise ConfigError(f"{file}: {_TOO_DEEP}") from None
    if not isinstance(root, yaml.MappingNode):
        raise ConfigError(f"{file}:1: a mapping is a set of keys, such as `record` and `fields`")
    return _expand_code_lists(Document(convert(root, (), 0), places))


def _expand_code_lists(document: Document) -> Document:
    """Expand a lookup's entries such as `fuel: [A, B]` to `A: fuel, B: fuel`, keeping the order."""
    tables = document.data.get("lookups")
    if not isinstance(tables, dict):
        return document
    for name, table in tables.items():
        if not isinstance(table, dict):
            continue
        plain = tables[name] = {}
        for key, value in table.items():
            is_list = isinstance(value, list) and all(isinstance(code, str) for code in value)
            for index, code in enumerate(value) if is_list else [(0, key)]:
                place = ("lookups", name, key, index)
                if code in plain:
                    file, line = document.place(place)
                    raise ConfigError(f"{file}:{line}: lookups.{name}.{code}: given twice")
                plain[code] = key if is_list else value
                document.places.setdefault(("lookups", name, code), document.place(place))
    return document


def _not_yaml(error: yaml.MarkedYAMLError, file: str) -> ConfigError:
    problem = (error.problem or "").removeprefix("but ")
    # A key without its colon is noticed only on a later line.
    mark = error.context_mark if "simple key" in (error.context or "") else error.problem_mark
    cause = next((cause for sign, cause in _CAUSES.items() if sign in problem), _QUOTING)
    return ConfigError(f"{file}:{mark.line + 1 if mark else 1}: not YAML: {problem} ({cause})")
