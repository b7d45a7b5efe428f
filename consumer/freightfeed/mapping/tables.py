"""A mapping's lookups, as the functions `lookup` and `words` read them."""

import re
import unicodedata
from collections.abc import Callable
from itertools import product

from freightfeed.text_cache import cached
from freightfeed.xpath.values import tidied

OTHERWISE = "*"
_OPEN_ENDED = "..."  # Marks the open-ended list of a table. See `word_reader`.
_LONGEST_TEXT = 500  # `words` reads only this many characters of a text.


@cached
def code_key(text: str) -> str:
    """The form in which codes are compared, ignoring letter case, spacing and Unicode form."""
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
    """The phrases of an entry. `fuel|diesel surcharge` is fuel surcharge and diesel surcharge."""
    if entry == OTHERWISE:
        return []
    words = _words(entry, r"[$^]|(?:[^\W_]|[*|])+")
    return list(product(*(word.split("|") for word in words)))


def word_reader(entries: dict[str, str]) -> Callable[[str], str]:
    """Gives the value of the earliest entry whose words are in a text, and "" if none is.

    If a phrase matches, its single words are not looked up. An entry without a value, such as
    `including`, makes the rest of the text be ignored. In an entry of one word, `*` stands for the
    rest of a compound word. `^` is the start of the text, and `^diesel$` matches a text that is
    only "diesel", apart from any numbers.

    One list may be open-ended, as the words for freight are: goods and places can follow them.
    Suppose that the winning entry is found among those following words, as "Toll" is in "Freight to
    Toll Bar". The text then has no clear meaning, and gives "". An entry that comes directly after
    the open-ended word still wins, as in "Freight discount".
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
        """The position in the table of each word or phrase, or None for an unlisted word."""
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
