"""Without namespaces, padding or small letters, the dialect is XPath 1.0, and libxml2 judges it."""

import random

import pytest
from lxml import etree

from freightfeed.xpath.compiler import Compiler
from freightfeed.xpath.nodes import Attribute, DocumentNode, Naming, Text, Tree, root_node
from freightfeed.xpath.parser import parse
from freightfeed.xpath.types import type_of

AXES = (
    *("child", "child", "child", "parent", "self", "descendant", "descendant-or-self", "ancestor"),
    *("ancestor-or-self", "preceding-sibling", "following-sibling", "preceding", "following"),
)
TEXTS = ("1", "2", "2.5", "-3", "X", "XY", "")


def element(rng, depth):
    made = etree.Element(rng.choice("ABC"))
    for name in rng.sample("km", rng.randint(0, 2)):
        made.set(name, rng.choice(TEXTS))
    made.extend(element(rng, depth - 1) for _ in range(rng.randint(0, 4) if depth else 0))
    if not len(made):
        made.text = rng.choice(TEXTS) or None
    return made


def step(rng, depth):
    if rng.random() < 0.15:
        return rng.choice((".", ".."))
    written = f"{rng.choice(AXES)}::{rng.choice('ABC**')}"
    for _ in range(rng.choice((0, 0, 1, 2)) if depth else 0):
        positions = ("1", "2", "last()", "position() < 3", "last() - 1")
        written += f"[{rng.choice(positions) if rng.random() < 0.4 else value(rng, depth - 1)}]"
    return written


def path(rng, depth):
    written = rng.choice(("", "", "", "/", "//", ".//")) + step(rng, depth)
    for _ in range(rng.randint(0, 2)):
        written += rng.choice(("/", "/", "//")) + step(rng, depth)
    if depth and rng.random() < 0.2:
        written = f"({written} | {path(rng, 0).removesuffix('/@k').removesuffix('/text()')})"
        written += rng.choice(("", "[1]", "[last()]", "[B]", "/A", "/.."))
    return written + rng.choice(("", "", "", "/@k", "/text()"))


def value(rng, depth):
    def inner():
        return value(rng, depth - 1) if depth else path(rng, 0)

    forms = (
        lambda: path(rng, depth),
        lambda: f"{path(rng, depth)} {rng.choice(('=', '!='))} '{rng.choice(TEXTS)}'",
        lambda: f"({inner()}) {rng.choice(('=', '!=', '<', '<=', '>', '>='))} ({inner()})",
        lambda: f"({inner()}) {rng.choice(('and', 'or', '+', '-', '*', 'mod'))} ({inner()})",
        lambda: f"{path(rng, depth)} {rng.choice(('=', '!=', '<', '>='))} 2",
        lambda: f"{rng.choice(('count', 'sum', 'local-name'))}({path(rng, depth)})",
        lambda: f"{rng.choice(('not', 'string', 'round', 'floor', 'string-length'))}({inner()})",
        lambda: f"{rng.choice(('contains', 'concat', 'substring-after'))}({inner()}, 'X')",
        lambda: f"substring({inner()}, {inner()}, 2)",
        lambda: f"translate({inner()}, 'X2.', '7')",
    )
    return rng.choice(forms)()


def ours(result):
    if isinstance(result, float | str | bool):
        return result
    nodes = (node for node in result if type(node) is not DocumentNode)
    return [node.text() if type(node) in (Attribute, Text) else node.element for node in nodes]


def all_below(node):
    return [node, *(inner for child in node.children() for inner in all_below(child))]


@pytest.mark.parametrize("seed", range(20))
def test_random_paths_give_what_libxml2_gives(seed):
    rng = random.Random(seed)
    root = element(rng, 3)
    nodes = all_below(root_node(root, Tree(Naming())))
    compiler = Compiler({}, None)
    for _ in range(150):
        expression = value(rng, 2)
        tree = parse(expression)
        evaluate = compiler.compile(tree, type_of(tree))
        for node in rng.sample(nodes, min(4, len(nodes))):
            expected, actual = node.element.xpath(expression), ours(evaluate(node))
            assert actual == expected or (actual != actual and expected != expected), expression
