"""Where the mappings' XPath differs from the standard's, and what a tree tells."""

import pytest
from lxml import etree

from freightfeed.xpath.analysis import end_depth
from freightfeed.xpath.compiler import Compiler
from freightfeed.xpath.nodes import Naming, Tree, root_node
from freightfeed.xpath.parser import parse
from freightfeed.xpath.syntax import Alike, Runs
from freightfeed.xpath.types import TEXT

RECORD = etree.fromstring(
    """<I xmlns="urn:a" xmlns:b="urn:b" b:kind=" e " xml:lang="fi-FI"><div>4</div><and>x</and>
    <text>t</text><C>eur</C><T c=" EUR">1</T><T c="SEK" xml:id="two">2</T><b:N>Bé  b</b:N>
    <a.b-c>\u00a05</a.b-c></I>"""
)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("N", "Bé  b"),
        ("b:N", "Bé  b"),
        ("b:C", ""),
        ("count(b:*)", "1"),
        ("@kind", " e "),
        ("attribute::kind", " e "),
        ("div div div", "1"),
        ("and and and", "true"),
        ("text/text()", "t"),
        ("*[1] * 2", "8"),
        ("a.b-c - 1", "4"),
        ("T[2]", "2"),
        ("(T | C)[1]", "eur"),
        ("concat('T', \"'/N[\")", "T'/N["),
        ("@kind = 'E'", "true"),
        ("'E' != @kind", "false"),
        ("Nothing != 'E'", "false"),
        ("N = 'BÉ B'", "true"),
        ("N = 'be\u0301\u00a0b'", "true"),
        ("T[@c = 'sek' or @c = 'usd']", "2"),
        ("T[@c = ('sek', 'usd')]", "2"),
        ("T[@c != ('eur', 'usd')]", "2"),
        ("substring(C, 1, 1) = ('A', 'E')", "true"),
        ("T[@c = ../C]", "1"),
        ("T[@c != ../C]", "2"),
        ("T[@c = record()/C]", "1"),
        ("./(C | T)[last()]", "2"),
        ("T/@c = Nothing or Nothing = Nothing", "false"),
        ("string(C) = 'EUR'", "false"),
        ("T = 2.0", "true"),
        ("concat(name(N), name(@kind), namespace-uri(N))", "b:Nb:kindurn:b"),
        ("T[lang('FI')]", "1"),
        ("id('one two')", "2"),
    ],
)
def test_the_dialect_ignores_namespaces_padding_and_letter_case(expression, value):
    tree = Tree(Naming())
    tree.record = root_node(RECORD, tree)
    assert Compiler({"b": "urn:b"}, None).compile(parse(expression), TEXT)(tree.record) == value


@pytest.mark.parametrize(
    "path",
    [
        *("..", "../H", "/B/H", "//H", "A[../../H]", "A | ../H", "(A | .)/..", ".//../.."),
        *("preceding-sibling::H", "A/ancestor::B", "A/preceding::H", "concat(A/B, ../H)"),
        *("A[@x = /B/@x]", "A[B]/../..", "A/text()/../../..", "descendant-or-self::A/.."),
        "A/B/record()/..",
    ],
)
def test_a_path_that_can_leave_the_record_is_known(path):
    assert end_depth(parse(path), 0) < 0


@pytest.mark.parametrize(
    "path",
    [
        ".",
        ".//A",
        "A/..",
        "A/B[@c = ../../C]",
        "A/following-sibling::B",
        "(A | B/C)/..",
        "A = '..'",
    ],
)
def test_a_path_that_stays_in_the_record_needs_no_headers(path):
    assert end_depth(parse(path), 0) >= 0


@pytest.mark.parametrize("members", ["T/@c", "T/text()", "/"])
@pytest.mark.parametrize("wrap", [Runs, lambda members: Alike(members, parse("."))])
def test_only_elements_are_wrapped(wrap, members):
    count = parse("count($wrapped)", lambda name: wrap(parse(members)))
    assert Compiler({}, None).compile(count, TEXT)(root_node(RECORD, Tree(Naming()))) == "0"


@pytest.mark.parametrize(
    ("expression", "value"),
    [("string(6666666666)", "6666666666"), ("name(@kind/following::*)", "div")],
)
def test_where_libxml2_departs_from_the_standard_the_standard_holds(expression, value):
    node = root_node(RECORD, Tree(Naming()))
    assert Compiler({}, None).compile(parse(expression), TEXT)(node) == value


@pytest.mark.parametrize(
    ("text", "problem"), [("$name", "not under `define`"), ("(" * 500, "nested too deeply")]
)
def test_the_parser_names_what_it_cannot_read(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse(text)
