"""Profile paths as a tree."""

from collections.abc import Collection, Iterable, Iterator


def parent(path: str) -> str:
    """The path one step up; "" above the root. No step holds a slash, qualifiers included."""
    return path.rpartition("/")[0]


def last_step(path: str) -> str:
    return path.rpartition("/")[2]


def lineage(path: str) -> Iterator[str]:
    """The path, then its ancestors."""
    while path:
        yield path
        path = parent(path)


def topmost(paths: Collection[str]) -> list[str]:
    """Those whose parent is not among them."""
    return [path for path in paths if path.rpartition("/")[0] not in paths]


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
