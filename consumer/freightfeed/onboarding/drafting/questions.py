"""The entries of a draft's `questions`, which withhold values until a person has answered."""

from collections import Counter
from dataclasses import dataclass, field

from freightfeed.onboarding.yaml_text import comment, entry, indented

_LONGEST_PATH = 80


@dataclass(frozen=True, slots=True)
class DraftQuestion:
    name: str
    ask: str
    """It becomes the hint of flags, so it quotes no value of a sample."""
    affects: list[str]
    when: str | None = None
    advice: list[str] = field(default_factory=list)
    """Comments for whoever answers it."""


def shortened(path: str) -> str:
    """A path as a question names it."""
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
        comment("What a question affects is null and flagged. Delete each once it is answered."),
        "questions:",
        *indented(lines),
    ]
