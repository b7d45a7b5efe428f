"""The element names without which an XPath selects nothing, or is false."""

from collections.abc import Iterable, Iterator
from itertools import product

from freightfeed.mapping.syntax import Token, closing, is_path, split, tokens

Options = list[frozenset[str]]
"""Sets of local names, of which one must be wholly present."""

_NO_NEED: Options = [frozenset()]
_MOST_OPTIONS = 32
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")


def needed_names(xpath: str) -> Options:
    return _expression(tokens(xpath))


def _expression(run: list[Token]) -> Options:
    for operator, combine in (("or", _either), ("and", _all), ("|", _either)):
        parts = list(split(run, operator))[::2]
        if len(parts) > 1 and (operator != "|" or is_path(run)):
            return combine(map(_expression, parts))
    if is_path(run):
        return _all(need for step in list(split(run, "/", "//"))[::2] for need in _step(step))
    # No comparison with a constant holds for an empty set of nodes. One with a boolean can.
    sides = list(split(run, *_COMPARISONS))[::2]
    is_constant = len(sides) == 2 and [t.kind for t in sides[1]] in (["literal"], ["number"])
    return _expression(sides[0]) if is_constant and is_path(sides[0]) else _NO_NEED


def _step(run: list[Token]) -> Iterator[Options]:
    if run and run[0].kind == "name" and (name := run[0].text.rpartition(":")[2]) != "*":
        yield [frozenset([name])]
    index = 0
    while index < len(run):
        if run[index].text == "[" or (index == 0 and run[0].text == "("):
            end = closing(run, index)
            yield _expression(run[index + 1 : end])
            index = end
        index += 1


def _either(needs: Iterable[Options]) -> Options:
    return _fewest(option for options in needs for option in options)


def _all(needs: Iterable[Options]) -> Options:
    options = _NO_NEED
    for more in needs:
        if len(options) * len(more) <= _MOST_OPTIONS:  # To leave a need out is always safe.
            options = _fewest(ours | theirs for ours, theirs in product(options, more))
    return options


def _fewest(options: Iterable[frozenset[str]]) -> Options:
    distinct = list(dict.fromkeys(options))
    return [option for option in distinct if not any(other < option for other in distinct)]
