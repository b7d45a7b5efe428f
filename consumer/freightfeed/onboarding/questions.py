"""What is still open in a mapping: its `questions`, and a draft's `# TODO` comments."""

from freightfeed.mapping.resolved import Mapping
from freightfeed.onboarding.yaml_text import UNDECIDED, todo_comments

Listed = tuple[str, int, str]
"""A question's file, its line and its words."""


def declared_questions(mapping: Mapping) -> list[Listed]:
    """Those under `questions`, whether they are the mapping's own or inherited."""
    questions = dict.fromkeys(q for each in mapping.each_format for q in each.questions)
    return [(q.file, q.line, f"{UNDECIDED} {q.name}: {q.ask}") for q in questions]


def open_questions(mapping: Mapping, file: str, text: str) -> list[Listed]:
    """`file` and `text` are the name and the content of the mapping's own file."""
    comments = [(file, line, words) for line, words in todo_comments(text)]
    return sorted(declared_questions(mapping) + comments)
