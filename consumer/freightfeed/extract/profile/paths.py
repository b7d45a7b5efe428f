"""Navigating a profile's paths, such as `/Batch/Invoice/Total/@currency`."""

from collections.abc import Collection, Iterable, Iterator


def parent(path: str) -> str:
    """The path one step up; "" above the root. No step holds a slash, qualifiers included."""
    return path.rpartition("/")[0]


def last_step(path: str) -> str:
    return path.rpartition("/")[2]


def lineage(path: str) -> Iterator[str]:
    """The path itself, then each of its ancestors."""
    while path:
        yield path
        path = parent(path)


def subtree(top: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path == top or path.startswith(f"{top}/")]


def branches(paths: Collection[str]) -> dict[str, list[str]]:
    """Group the paths into subtrees, each under the path whose parent is not in `paths`."""
    grouped: dict[str, list[str]] = {}
    for path in paths:
        top = next(step for step in lineage(path) if parent(step) not in paths)
        grouped.setdefault(top, []).append(path)
    return grouped


def as_in_a_path(value: str) -> str:
    """A qualifier's value with `/`, `[` and `]` replaced, since those delimit a path's steps."""
    return value.translate(str.maketrans("/[]", "_()"))
