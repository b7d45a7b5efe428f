"""Recognising files that are not invoice files by name, such as checksums and partial uploads."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache
from urllib.parse import unquote


def ignoring_pattern(uri: str, patterns: Iterable[str]) -> str | None:
    """An ignore pattern that matches the file, or None.

    A pattern with a slash is matched against the end of the path, and any other against the name.
    """
    path = "/" + (unquote(uri) if uri.lower().startswith("file:") else uri).lower()
    patterns = tuple(patterns)
    for_names, for_paths = _compiled(patterns)
    found = for_names.match(path.rpartition("/")[2]) or for_paths.match(path)
    return patterns[int(found.lastgroup[1:])] if found and found.lastgroup else None


@cache
def _compiled(patterns: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One regular expression for the name patterns, and one for the path patterns.

    The patterns are combined for speed, since every file is checked several times.
    """
    for_names, for_paths = ["(?!)"], ["(?!)"]
    for number, pattern in enumerate(pattern.lower() for pattern in patterns):
        if "/" in pattern:
            for_paths.append(f"(?P<p{number}>{translate('*/' + pattern.lstrip('/'))})")
        else:
            for_names.append(f"(?P<p{number}>{translate(pattern)})")
    return re.compile("|".join(for_names)), re.compile("|".join(for_paths))
