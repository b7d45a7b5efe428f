"""Writing a draft's lines so that a sample's text stays text, and finding its open questions."""

import re
import sys
from typing import Any

import yaml

UNDECIDED = "TODO"
"""As a path it matches nothing, so the field is null and flagged until a person decides."""

_QUESTION = re.compile(r"\s*# (TODO\b.*)")
_EXAMPLE_LENGTH = 40


def entry(key: str, value: Any) -> str:
    """`key: value` on one line."""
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
    return f"{key}: {line}"


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def question(text: str) -> str:
    return comment(f"{UNDECIDED} {text}")


def examples(values: list[str]) -> str:
    return ", ".join(repr(value[:_EXAMPLE_LENGTH]) for value in list(dict.fromkeys(values))[:2])


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def open_questions(text: str) -> list[tuple[int, str]]:
    """Each `# TODO` comment, with its line number."""
    matches = enumerate(map(_QUESTION.match, text.split("\n")), 1)
    return [(number, match[1].rstrip()) for number, match in matches if match]
