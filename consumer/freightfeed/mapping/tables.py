"""A mapping's lookups, as the functions `lookup` and `words` read them."""

import re
import unicodedata
from collections.abc import Callable

from freightfeed.text_cache import cached
from freightfeed.xpath.values import tidied

OTHERWISE = "*"
_LONGEST_TEXT = 500  # `words` reads no further.


@cached
def code_key(text: str) -> str:
    """The same for any letter case, any spacing and either way to encode an accent."""
    return tidied(text).casefold()


def by_code(entries: dict[str, str]) -> dict[str, str]:
    return {code_key(code): ours for code, ours in entries.items()}


def code_reader(entries: dict[str, str]) -> Callable[[str], str]:
    """Gives the value of a listed code, and "" for any other."""
    table = by_code(entries)
    table.pop(OTHERWISE, None)
    return cached(lambda text: table.get(code_key(text), ""))


def _words(text: str, pattern: str = r"[^\W_]+") -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(re.findall(pattern, re.sub("[\u0300-\u036f]", "", letters)))


def word_reader(entries: dict[str, str]) -> Callable[[str], str]:
    """Gives the value of the earliest entry whose words are in a text, and "" if none is.

    A phrase hides the words within it. An entry without a value, such as `including`, ends the
    text. A lone word may have `*` for the rest of a compound, and `^` is the text's start.
    """
    values = list(entries.values())
    keys = [_words(key, r"\^|(?:[^\W_]|\*)+") if key != OTHERWISE else () for key in entries]
    phrases = {words: rank for rank, words in reversed(list(enumerate(keys)))}
    longest = max(map(len, phrases), default=0)
    compounds = [
        (re.compile(words[0].replace("*", ".*")), rank)
        for rank, words in enumerate(keys)
        if len(words) == 1 and "*" in words[0]
    ]

    @cached
    def rank_of(word: str) -> int | None:
        fitting = (rank for pattern, rank in compounds if pattern.fullmatch(word))
        return phrases[word,] if (word,) in phrases else next(fitting, None)

    @cached
    def read(text: str) -> str:
        words, ranks = ("^", *_words(text[:_LONGEST_TEXT])), []
        while words:
            size = next((n for n in range(longest, 1, -1) if words[:n] in phrases), 1)
            size = min(size, len(words))
            rank = phrases[words[:size]] if size > 1 else rank_of(words[0])
            if rank is not None and not values[rank]:
                break
            ranks += [rank] if rank is not None else []
            words = words[size:]
        return values[min(ranks)] if ranks else ""

    return read
