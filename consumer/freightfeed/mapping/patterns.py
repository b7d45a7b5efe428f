"""Wildcard patterns over profile paths, as `shape.ignore` and `shape.watch` use them."""

import re
from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=1024)
def path_pattern(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One regular expression that matches a path if any of the patterns does.

    `*` is any text, and a pattern without a leading `/` matches at any depth. A plain name also
    matches that name with any qualifier, so `segment` matches `segment[@Id=B3]`.
    """
    alternatives = []
    for pattern in patterns:
        steps = (re.escape(step).replace(r"\*", ".*") for step in pattern.rstrip("/").split("/"))
        body = "/".join(step + r"(?:\[[^\]]*\])?" for step in steps)
        alternatives.append(body if pattern.startswith("/") else f".*/{body}")
    return re.compile(f"(?:{'|'.join(alternatives) or '(?!)'})", re.DOTALL)


@lru_cache(maxsize=1024)
def at_or_below(*patterns: str) -> Callable[[str], bool]:
    """A test for a path that fits one of the patterns, or lies below one that does."""
    matches = re.compile(f"{path_pattern(patterns).pattern}(?:/.*)?", re.DOTALL).fullmatch
    return lru_cache(maxsize=1024)(lambda path: matches(path) is not None)
