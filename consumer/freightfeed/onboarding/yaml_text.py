"""Writing a draft's lines so that a sample's text stays text, and finding its `# TODO` comments."""

import re
import sys
from typing import Any

import yaml

UNDECIDED = "TODO"
"""As a path it matches nothing, so the field is null and flagged until a person decides."""

_TODO = re.compile(r"\s*# (TODO\b.*)")
_EXAMPLE_LENGTH = 40


def entry(key: str, value: Any) -> str:
    """`key: value` on one line."""
    return f"{key}: {flow(value)}"


def flow(value: Any) -> str:
    """A value on one line."""
    for style in (None, '"'):
        line = yaml.safe_dump(
            [value],
            default_flow_style=True,
            default_style=style,
            allow_unicode=style is None,
            sort_keys=False,
            width=sys.maxsize,
        )[1:-2]
        if line.isprintable():
            break
    if isinstance(value, str) and "'" in value and value.isprintable() and not {*'"\\'} & {*value}:
        line = f'"{value}"'  # Easier to read than doubled apostrophes.
    return line


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def todo(text: str) -> str:
    """For a gap that needs no entry under `questions`, since its value is flagged anyway."""
    return comment(f"{UNDECIDED} {text}")


def examples(values: list[str], most: int = 2) -> str:
    return ", ".join(repr(value[:_EXAMPLE_LENGTH]) for value in list(dict.fromkeys(values))[:most])


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def todo_comments(text: str) -> list[tuple[int, str]]:
    """Each `# TODO` comment, with its line number."""
    matches = enumerate(map(_TODO.match, text.split("\n")), 1)
    return [(number, match[1].rstrip()) for number, match in matches if match]
