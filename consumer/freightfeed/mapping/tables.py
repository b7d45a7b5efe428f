"""A mapping's lookups, as the functions `lookup` and `words` read them."""

import re
import unicodedata
from collections.abc import Callable
from itertools import product

from freightfeed.text_cache import cached
from freightfeed.xpath.values import tidied

OTHERWISE = "*"
_OPEN_ENDED = "..."  # An entry for `words`, which marks its list.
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


def _phrases(entry: str) -> list[tuple[str, ...]]:
    """`fuel|diesel surcharge` stands for two phrases."""
    if entry == OTHERWISE:
        return []
    words = _words(entry, r"[$^]|(?:[^\W_]|[*|])+")
    return list(product(*(word.split("|") for word in words)))


def word_reader(entries: dict[str, str]) -> Callable[[str], str]:
    """Gives the value of the earliest entry whose words are in a text, and "" if none is.

    A phrase hides the words within it. An entry without a value, such as `including`, ends the
    text. A lone word may have `*` for the rest of a compound, `^` is the text's start, and
    `^diesel$` is the whole text apart from its numbers.

    One list may be open-ended, as freight is: any words can follow it, such as goods and places.
    If an entry that would win stands among those words, as in "Freight to Toll Bar", the text has
    no clear meaning and gives "". One that follows directly still wins, as in "Freight discount".
    """
    values, open_ended = list(entries.values()), entries.get(_OPEN_ENDED)
    ranked = [(words, rank) for rank, entry in enumerate(entries) for words in _phrases(entry)]
    phrases = dict(reversed(ranked))
    longest = max(map(len, phrases), default=0)
    compounds = [
        (re.compile(words[0].replace("*", ".*")), rank)
        for words, rank in ranked
        if len(words) == 1 and "*" in words[0]
    ]

    @cached
    def rank_of(word: str) -> int | None:
        fitting = (rank for pattern, rank in compounds if pattern.fullmatch(word))
        return phrases[word,] if (word,) in phrases else next(fitting, None)

    def ranks_in(words: tuple[str, ...]) -> list[int | None]:
        """The rank of each word or phrase in turn. An unlisted word has None."""
        ranks: list[int | None] = []
        while words:
            size = next((n for n in range(longest, 1, -1) if words[:n] in phrases), 1)
            size = min(size, len(words))
            rank = phrases[words[:size]] if size > 1 else rank_of(words[0])
            if rank is not None and not values[rank]:
                break
            ranks.append(rank)
            words = words[size:]
        return ranks

    @cached
    def read(text: str) -> str:
        words = _words(text[:_LONGEST_TEXT])
        whole = ("^", *[word for word in words if not word.isdigit()], "$")
        ranks = [phrases.get(whole), *ranks_in(("^", *words))]
        best = min([rank for rank in ranks if rank is not None], default=None)
        if best is None:
            return ""
        is_open = False
        for rank in ranks[: ranks.index(best)]:
            if rank is None and is_open and values[best] != open_ended:
                return ""
            is_open = is_open or (rank is not None and values[rank] == open_ended)
        return values[best]

    return read
