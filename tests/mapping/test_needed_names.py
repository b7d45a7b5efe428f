from itertools import combinations

import pytest
from lxml import etree

from freightfeed.mapping import dialect
from freightfeed.mapping.needed_names import needed_names

NEEDS = {
    "A/p:B/@c": ["AB"],
    ".//A/*/B": ["AB"],
    "A | B/C": ["A", "BC"],
    "(A | B)/C[1]": ["AC", "BC"],
    "A[B or C = 'x']": ["AB", "AC"],
    "A[B] and C < 2": ["ABC"],
    "(A | B) != 'y'": ["A", "B"],
    "A | A/B": ["A"],
    "A[not(B)]": ["A"],
    "A[B or 1]": ["A"],
    "A[count(B) = 0]": ["A"],
    "A[B = false()]": ["A"],
    "A[@B or text()]": ["A"],
    "A = 'x' = false()": [""],
    "not(A)": [""],
    "self::I or A": [""],
    "attribute::A": [""],
}


@pytest.mark.parametrize(("expression", "options"), NEEDS.items())
def test_the_needed_names_are_those_without_which_nothing_matches(expression, options):
    needed = needed_names(expression)
    assert ["".join(sorted(option)) for option in needed] == options
    holds = etree.XPath(f"boolean({dialect.translate(expression, any_namespace=True)})")
    for names in (set(some) for count in range(4) for some in combinations("ABC", count)):
        content = "x"
        for _ in range(3):
            content = "".join(f"<{name} B='' c=''>{content}</{name}>" for name in names)
        if holds(etree.fromstring(f"<I A=''>{content}</I>")):
            assert any(option <= names for option in needed)


def test_many_alternatives_do_not_multiply_without_end():
    assert len(needed_names("/".join(f"(A{n} | B{n})" for n in range(40)))) <= 32
