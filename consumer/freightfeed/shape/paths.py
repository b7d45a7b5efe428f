"""Profile paths as a tree."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

# A qualifier's value is the carrier's text, and may hold a slash.
_STEP = re.compile(r"/([^/\[]*(?:\[.*?\](?=/|\Z))?)", re.DOTALL)


def steps(path: str) -> list[str]:
    return _STEP.findall(path)


def last_step(path: str) -> str:
    return path[len(parent(path)) + 1 :]


@lru_cache(maxsize=16_384)
def parent(path: str) -> str:
    """The path one step up; "" above the root."""
    if "[" not in path:
        return path.rpartition("/")[0]
    return "".join(f"/{step}" for step in steps(path)[:-1])


def lineage(path: str) -> Iterator[str]:
    """The path, then its ancestors."""
    while path:
        yield path
        path = parent(path)


def topmost(paths: Collection[str]) -> list[str]:
    """Those whose parent is not among them."""
    return [path for path in paths if parent(path) not in paths]


def subtree(top: str, paths: Iterable[str]) -> list[str]:
    """Those at or below `top`."""
    below = f"{top}/"
    return [path for path in paths if path == top or path.startswith(below)]


def branches(paths: Collection[str]) -> dict[str, list[str]]:
    """Each topmost path, with itself and all of `paths` that hang from it."""
    grouped: dict[str, list[str]] = {}
    for path in paths:
        top = path
        while top and parent(top) in paths:
            top = parent(top)
        grouped.setdefault(top, []).append(path)
    return grouped
