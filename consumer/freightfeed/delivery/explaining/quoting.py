"""Text from outside, made safe to show and to paste into a shell."""

import shlex
from collections.abc import Iterable


def plain(value: object) -> str:
    """The value as text, with escapes for the characters that a terminal would act on or hide."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def command_line(words: Iterable[str]) -> str:
    """One printable line that a shell splits into these words. None of them may hold a NUL."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Escape the UTF-8 bytes, since they mean the same in every locale. Each escape has three octal
    # digits, so a digit that follows it in the word cannot be read as part of it.
    spelt = (
        c if c.isprintable() and c not in "'\\!" else "".join(f"\\{b:03o}" for b in c.encode())
        for c in word
    )
    return f"$'{''.join(spelt)}'"
