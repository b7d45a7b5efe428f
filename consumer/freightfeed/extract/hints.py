"""Naming a mapping's path in a flag's hint, which operators read who know no XPath."""

import re

_PLAIN_PATH = re.compile(r"[\w@:./\[\]='-]{1,60}")


def at_paths(*paths: object) -> str:
    """Such as "at Header/Total". An expression, or a list of sources, is not spelt out."""
    plain = [path for path in paths if isinstance(path, str) and _PLAIN_PATH.fullmatch(path)]
    return f"at {' or '.join(plain)}" if len(plain) == len(paths) else "at the expected place"
