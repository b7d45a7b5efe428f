"""Text from outside, made safe to show and to paste into a shell."""

import shlex
from collections.abc import Iterable


def plain(value: object) -> str:
    """With all that a terminal or a browser would act on, or hide, spelt out."""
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
    # Bytes, which mean the same in every locale. All have three digits, so none takes a fourth.
    spelt = (
        c if c.isprintable() and c not in "'\\!" else "".join(f"\\{b:03o}" for b in c.encode())
        for c in word
    )
    return f"$'{''.join(spelt)}'"
