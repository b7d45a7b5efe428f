"""Remembering a function's answers for the names, codes and dates that files keep repeating."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_MOST_TEXTS, _LONGEST_TEXT = 2048, 200


class TextCache(dict[str, T]):
    """`cache[text]` is `function(text)`. Unlike `lru_cache`, it never holds on to a long text."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        answer = self._function(text)
        if len(text) <= _LONGEST_TEXT:
            if len(self) >= _MOST_TEXTS:
                self.clear()
            self[text] = answer
        return answer


def cached(function: Callable[[str], T]) -> Callable[[str], T]:
    return TextCache(function).__getitem__
