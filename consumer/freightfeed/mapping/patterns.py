"""Wildcard patterns over profile paths, as `shape.ignore` and `shape.watch` use them."""

import re
from collections.abc import Iterable


def path_pattern(patterns: Iterable[str]) -> re.Pattern[str]:
    """One expression for all patterns: `*` is any text, and a relative one fits at any depth.

    A name without a qualifier also stands for the name with any.
    """
    alternatives = []
    for pattern in patterns:
        steps = (re.escape(step).replace(r"\*", ".*") for step in pattern.rstrip("/").split("/"))
        body = "/".join(step + r"(?:\[[^\]]*\])?" for step in steps)
        alternatives.append(body if pattern.startswith("/") else f".*/{body}")
    return re.compile(f"(?:{'|'.join(alternatives) or '(?!)'})", re.DOTALL)
