"""The order of files' names. It decides which of two corrections counts as the later one."""

import re

_DIGITS = re.compile(r"[0-9]+")


def name_order(name: str) -> tuple[str, str]:
    """A sort key that compares numbers by their value, so that `corr2` comes before `corr10`."""
    return _DIGITS.sub(_with_length, name), name


def _with_length(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"{len(digits):04}{digits}"
