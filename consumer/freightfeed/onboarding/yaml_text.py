"""Writes a draft's YAML lines with sample text safely quoted, and finds its `# TODO` comments."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import yaml

UNDECIDED = "TODO"
"""This path matches nothing, so its field is null and flagged until a person replaces it."""

_TODO = re.compile(r"\s*# (TODO\b.*)")
_EXAMPLE_LENGTH = 40
_LONGEST_PATH = 80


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
    """A `# TODO` comment. It suffices where the value is flagged anyway until a person acts."""
    return comment(f"{UNDECIDED} {text}")


def offer(key: str, value: Any, remark: str) -> str:
    """A line that is commented out, for a person to choose."""
    return comment(f"{entry(key, value)}  # {remark}")


def examples(values: list[str], most: int = 2) -> str:
    return ", ".join(repr(value[:_EXAMPLE_LENGTH]) for value in list(dict.fromkeys(values))[:most])


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


@dataclass(frozen=True, slots=True)
class DraftQuestion:
    """An entry under `questions`, which makes some fields null until a person answers it."""

    name: str
    ask: str
    """The question is published as a flag's hint, so it must not quote a sample's values."""
    affects: list[str]
    when: str | None = None
    advice: list[str] = field(default_factory=list)
    """Comments for whoever answers it."""


def shortened(path: str) -> str:
    """The end of a path, if the whole is too long to quote in a question."""
    return path if len(path) <= _LONGEST_PATH else f"...{path[-_LONGEST_PATH:]}"


def question_lines(questions: list[DraftQuestion]) -> list[str]:
    lines, counts = [], Counter[str]()
    for question in questions:
        counts[question.name] += 1
        number = counts[question.name]
        name = f"{question.name}_{number}" if number > 1 else question.name
        keys = [entry("ask", question.ask), entry("affects", question.affects)]
        keys += [entry("when", question.when)] if question.when else []
        lines += [f"{name}:", *indented([*map(comment, question.advice), *keys])]
    return [
        comment("The fields under `affects` are null and flagged until you delete the question."),
        "questions:",
        *indented(lines),
    ]


def todo_comments(text: str) -> list[tuple[int, str]]:
    """Each `# TODO` comment, with its line number."""
    matches = enumerate(map(_TODO.match, text.split("\n")), 1)
    return [(number, match[1].rstrip()) for number, match in matches if match]
